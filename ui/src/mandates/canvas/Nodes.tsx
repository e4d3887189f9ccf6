import "./nodes.css";
import { ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { memo } from "react";
import type { Verdict } from "../../api";
import { Badge } from "../../components";
import { VERDICTS } from "../detail/WhatIf";
import { Avatar, MandateCard, Narrowed, NotTrusted } from "../MandateCard";
import { hasEnded } from "../words";
import type { Branch } from "./forest";
import { Handle } from "./Handle";
import { bottomOf, HEIGHTS, NODE_WIDTH, type Placed, WIDTHS } from "./layout";

export type Command = "choose" | "grant" | "fold" | "revoke";
type NodeProps = {
  node: Placed;
  current: boolean;
  selected: boolean;
  onChain: boolean;
  dimmed: boolean;
  verdict?: Verdict;
  run: (command: Command, node: Placed, to?: string) => void;
};

export const elementId = (key: string) => `canvas-${key}`;

export const TreeNode = memo(function TreeNode({ node, current, selected, onChain, dimmed, verdict, run }: NodeProps) {
  const { item } = node;
  const mandate = item.kind === "mandate" ? item.mandate : undefined;
  const holder = item.kind === "person" ? item.party : mandate?.grantee;
  const isOpen = node.children.some((child) => child.item.kind !== "fold");
  const start = (to?: string) => run("grant", node, to);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the tree handles the keys for its current item
    <div
      id={elementId(node.key)}
      role="treeitem"
      tabIndex={-1}
      aria-level={node.depth + 1}
      aria-selected={selected}
      aria-expanded={node.children.length > 0 ? isOpen : undefined}
      aria-description={describe(item)}
      className="canvas-node"
      data-kind={item.kind}
      data-current={current || undefined}
      data-on-chain={onChain || undefined}
      data-dimmed={dimmed || undefined}
      data-ended={(mandate && hasEnded(mandate)) || undefined}
      data-untrusted={(item.kind === "person" ? !item.trusted : mandate?.trusted === false) || undefined}
      data-tone={verdict && VERDICTS[verdict].tone}
      data-holder={holder?.did || undefined}
      data-name={holder?.name}
      style={{ left: node.x, top: node.y, height: HEIGHTS[item.kind], maxWidth: WIDTHS[item.kind] }}
      onClick={() => run("choose", node)}
    >
      {item.kind === "fold" && (
        <>
          <ChevronsUpDown />
          <span className="truncate" title={kindsOf(item.hidden).join(", ")}>
            {summarise(item.hidden)}
          </span>
        </>
      )}
      {item.kind === "person" && (
        <>
          <Avatar party={item.party} />
          <strong className="truncate">{item.party.name}</strong>
          {item.trusted ? <span className="muted small">{roleOf(item)}</span> : <NotTrusted />}
          {item.canGrant && <Handle label={`Grant from ${item.party.name}`} verb="Grant" onStart={start} />}
        </>
      )}
      {mandate && (
        <>
          {mandate.parentId && (
            <div className="canvas-edge-label">
              <Narrowed changes={mandate.changes} />
            </div>
          )}
          <MandateCard mandate={mandate} />
          {mandate.canDelegate && (
            <Handle label={`Delegate from ${mandate.grantee.name}`} verb="Delegate" onStart={start} />
          )}
          {verdict && (
            <span className="canvas-verdict">
              <Badge tone={VERDICTS[verdict].tone}>{VERDICTS[verdict].byLink}</Badge>
            </span>
          )}
        </>
      )}
      {isOpen && (
        <button
          type="button"
          className="canvas-fold"
          tabIndex={-1}
          aria-label={`Fold what is under ${holder?.name}`}
          title="Fold"
          onClick={(event) => {
            event.stopPropagation();
            run("fold", node);
          }}
        >
          <ChevronsDownUp />
        </button>
      )}
    </div>
  );
});

function roleOf({ isUser, party }: Extract<Branch, { kind: "person" }>): string {
  if (!isUser) return "trusted root";
  return party.did ? "root" : "all authority starts here";
}

function describe(item: Placed["item"]): string {
  if (item.kind === "fold") return kindsOf(item.hidden).join(", ");
  if (item.kind === "person") return `${item.party.name}, ${item.trusted ? roleOf(item) : "not trusted"}`;
  const { sentence, state, trusted } = item.mandate;
  return `${sentence} ${state === "notYetValid" ? "Not yet valid" : state}${trusted ? "" : ", not trusted"}`;
}

function summarise(hidden: Branch[]): string {
  const [only, other] = kindsOf(hidden);
  return only && !other ? only : `${hidden.length} folded`;
}

function kindsOf(hidden: Branch[]): string[] {
  const counts = new Map<string, number>();
  for (const branch of hidden) {
    if (branch.kind !== "mandate") continue;
    const { state, origin } = branch.mandate;
    const word = hasEnded(branch.mandate) ? state : origin === "default" ? "automatic" : "folded";
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  return [...counts].map(([word, count]) => `${count} ${word}`);
}

const STEM = 28;
const CORNER = 12;

/** An elbow from the parent to `node`, cut to the drawn area so that no path is a forest wide. */
export function edgePath(node: Placed, parent: Placed, left: number, right: number): string {
  const within = (x: number) => Math.min(right + NODE_WIDTH, Math.max(left - NODE_WIDTH, x));
  const [from, to, top] = [within(parent.x), within(node.x), bottomOf(parent)];
  const turn = Math.sign(to - from) * Math.min(CORNER, Math.abs(to - from) / 2);
  const bus = top + STEM;
  const out = `M${from} ${top}V${bus - CORNER}Q${from} ${bus} ${from + turn} ${bus}`;
  return `${out}H${to - turn}Q${to} ${bus} ${to} ${bus + CORNER}V${node.y}`;
}
