import "./canvas.css";
import { Maximize, Minus, Plus, Search, SearchX } from "lucide-react";
import { type KeyboardEvent, useCallback, useDeferredValue, useLayoutEffect, useMemo, useRef, useState } from "react";
import { type Identity, useQueryOf, useStoredMandates } from "../../api";
import { Button, counted, EmptyState, IconButton, TextInput, Toolbar } from "../../components";
import { useShortcut } from "../../shell";
import { MANDATE_TOPICS } from "../detail/MandatePane";
import type { Deciding } from "../detail/WhatIf";
import type { GrantStart } from "../form/GrantDialog";
import { hasEnded } from "../words";
import { FirstGrant } from "./FirstGrant";
import { growForest, lineage, search } from "./forest";
import { layOut, neighbour, type Placed } from "./layout";
import { type Command, edgePath, elementId, TreeNode } from "./Nodes";
import { Tray } from "./Tray";
import { useFolds } from "./useFolds";
import { useViewport, ZOOM } from "./useViewport";

type CanvasProps = {
  /** How many mandates are read, beside those that are selected or searched for. */
  limit: number;
  /** How many there are in all. */
  stored: number;
  onShowMore: () => void;
  identities: Identity[];
  selected?: string;
  deciding?: Deciding;
  onSelect: (id?: string) => void;
  onGrant: (start: GrantStart) => void;
  onRevoke: (id: string) => void;
};

const KEYS: Record<string, Command> = {
  Enter: "choose",
  " ": "choose",
  d: "grant",
  f: "fold",
  r: "revoke",
  Delete: "revoke",
};

export function Canvas({
  limit,
  stored,
  onShowMore,
  identities,
  selected,
  deciding,
  onSelect,
  onGrant,
  onRevoke,
}: CanvasProps) {
  const [query, setQuery] = useState("");
  const sought = useDeferredValue(query);
  const chosen = { enabled: !!selected, keepPrevious: true };
  const root = useQueryOf("mandate", { id: selected ?? "" }, MANDATE_TOPICS, chosen).data?.links[0]?.id;
  const family = selected ? { only: { under: root ?? selected }, including: selected } : undefined;
  const wanted = sought.trim() ? { only: { search: sought } } : family;
  const { mandates } = useStoredMandates(wanted, limit);
  const isPartial = mandates.length >= limit && stored > mandates.length;
  const searchBox = useRef<HTMLInputElement>(null);
  const forest = useMemo(() => growForest(mandates, identities), [mandates, identities]);
  const found = useMemo(() => search(forest, sought), [forest, sought]);
  const { isFolded, ...folds } = useFolds(forest, selected);
  const layout = useMemo(
    () =>
      layOut(forest.people, (branch) => {
        if (found) return found.kept.has(branch.key) ? "shown" : "omitted";
        return isFolded(branch) ? "folded" : "shown";
      }),
    [forest, found, isFolded],
  );

  // The cursor is on the selection, unless the keyboard has since moved it to a person or a fold.
  const [aside, setAside] = useState<{ key: string; selected?: string }>();
  const cursorKey = aside && aside.selected === selected ? aside.key : selected;
  const cursor = layout.byKey.get(cursorKey ?? "") ?? layout.rows[0]?.[0];
  const { zoom, zoomTo, fit, left, right, scroller } = useViewport(layout, cursor, () => onSelect());

  const moveTo = ({ key, item }: Pick<Placed, "key" | "item">) => {
    setAside(item.kind === "mandate" ? undefined : { key, selected });
    if (item.kind === "mandate") onSelect(key);
  };
  const perform = (command: Command, node: Placed, to?: string) => {
    const { item, parent } = node;
    scroller.ref.current?.focus({ preventScroll: true });
    if (item.kind === "fold") {
      if (command === "grant" || command === "revoke" || !parent || parent.item.kind === "fold") return;
      folds.unfold(parent.item);
      if (item.hidden[0]) moveTo({ key: item.hidden[0].key, item: item.hidden[0] });
    } else if (command === "choose") moveTo(node);
    else if (command === "fold") {
      folds.toggle(item);
      moveTo(node);
    } else if (item.kind === "person") {
      if (command === "grant" && item.canGrant) onGrant({ from: item.isUser ? undefined : item.party.did, to });
    } else if (command === "grant" && item.mandate.canDelegate) onGrant({ parent: item.key, to });
    else if (command === "revoke" && !hasEnded(item.mandate)) onRevoke(item.key);
  };
  // A stable function, so that panning re-renders no node that is already drawn.
  const latest = useRef(perform);
  useLayoutEffect(() => {
    latest.current = perform;
  });
  const run = useCallback<typeof perform>((...args) => latest.current(...args), []);

  const findBox = () => searchBox.current?.select();
  useShortcut({ label: "Search mandates", shortcut: "find", run: findBox });
  const onKeyDown = (event: KeyboardEvent) => {
    if (!cursor || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const [next, command] = [neighbour(layout, cursor, key), KEYS[key]];
    if (next) moveTo(next);
    else if (command) perform(command, cursor);
    else if (key === "/") findBox();
    else if (key === "Escape") onSelect();
    else if (key === "+" || key === "=") zoomTo(zoom * ZOOM.step);
    else if (key === "-") zoomTo(zoom / ZOOM.step);
    else if (!key.startsWith("Arrow")) return;
    event.preventDefault();
  };
  const onSearchKey = (event: KeyboardEvent) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown" && event.key !== "Escape") return;
    event.preventDefault();
    const matches = search(forest, query)?.matches;
    const first = [...layout.byKey.keys()].find((key) => matches?.has(key)) ?? [...(matches ?? [])][0];
    if (event.key === "Escape") setQuery("");
    else if (first) onSelect(first);
    setAside(undefined);
    scroller.ref.current?.focus({ preventScroll: true });
  };

  const all = useMemo(() => layout.rows.flat(), [layout]);
  const chain = new Set(lineage(forest.byKey.get(selected ?? "")));
  const inView = ({ x }: Placed) => x > left && x < right;
  const drawn = all.filter((node) => inView(node) || node === cursor);
  const edges = (wanted: (node: Placed, parent: Placed) => boolean) =>
    all
      .map((node) => (node.parent && wanted(node, node.parent) ? edgePath(node, node.parent, left, right) : ""))
      .join("");
  const passesThrough = (node: Placed, { x, children }: Placed) =>
    (node === children[0] || node === children.at(-1)) && Math.min(x, node.x) < right && Math.max(x, node.x) > left;
  const live = useMemo(() => mandates.filter(({ state, trusted }) => state === "live" && trusted).length, [mandates]);
  const hasFolds = all.some(({ item }) => item.kind === "fold");
  const selection = forest.byKey.get(selected ?? "");
  const source = selection?.kind === "mandate" && selection.mandate.canDelegate ? selection.mandate : undefined;

  return (
    <div className="canvas">
      {mandates.length > 0 && (
        <Toolbar>
          <div className="canvas-search">
            <Search />
            <TextInput
              ref={searchBox}
              aria-label="Search mandates"
              placeholder="Holder, action or id"
              value={query}
              onChange={setQuery}
              onKeyDown={onSearchKey}
            />
          </div>
          <span className="grow truncate muted small" role="status">
            {found
              ? `${found.matches.size} of ${counted(mandates.length, "mandate")}`
              : `${live.toLocaleString()} live`}
            {isPartial && ` here; ${stored.toLocaleString()} stored`}
          </span>
          {isPartial && (
            <Button variant="ghost" command="Show more mandates" onClick={onShowMore}>
              Show more
            </Button>
          )}
          {!found && (hasFolds || mandates.some(hasEnded)) && (
            <Button
              variant="ghost"
              command={hasFolds ? "Unfold all mandates" : "Fold the ended mandates"}
              onClick={
                hasFolds
                  ? folds.unfoldAll
                  : () => {
                      folds.foldEnded();
                      onSelect();
                    }
              }
            >
              {hasFolds ? "Unfold all" : "Fold ended"}
            </Button>
          )}
        </Toolbar>
      )}
      <div className="canvas-stage">
        <div
          {...scroller}
          className="canvas-scroller"
          role="tree"
          tabIndex={0}
          aria-label="Mandates"
          aria-describedby="canvas-keys"
          aria-activedescendant={cursor && elementId(cursor.key)}
          onKeyDown={onKeyDown}
        >
          <div className="canvas-ground">
            <div style={{ width: layout.width * zoom, height: layout.height * zoom }}>
              <div className="canvas-world" style={{ scale: zoom }}>
                <svg
                  className="canvas-edges"
                  aria-hidden="true"
                  viewBox={`${left} 0 ${right - left} ${layout.height}`}
                  style={{ left, width: right - left, height: layout.height }}
                >
                  <path d={edges((node, parent) => inView(node) || passesThrough(node, parent))} />
                  <path data-on-chain d={edges(({ key }) => chain.has(key))} />
                </svg>
                {drawn.map((node) => (
                  <TreeNode
                    key={node.key}
                    node={node}
                    current={node === cursor}
                    selected={node.key === selected}
                    onChain={chain.has(node.key)}
                    dimmed={!!found && !found.matches.has(node.key)}
                    verdict={deciding?.id === node.key ? deciding.verdict : undefined}
                    run={run}
                  />
                ))}
              </div>
            </div>
          </div>
        </div>
        {mandates.length === 0 && <FirstGrant onGrant={onGrant} />}
        {found?.matches.size === 0 && (
          <EmptyState
            icon={SearchX}
            title="No mandate matches"
            action={<Button onClick={() => setQuery("")}>Clear the search</Button>}
          />
        )}
        <p id="canvas-keys" className="canvas-keys small muted">
          <kbd>←↑↓→</kbd> move <kbd>D</kbd> delegate <kbd>R</kbd> revoke <kbd>F</kbd> fold <kbd>/</kbd> search
        </p>
      </div>
      <Tray source={source} onChoose={(to) => onGrant({ parent: source?.id, to })}>
        <IconButton icon={Minus} label="Zoom out" command="Zoom out" onClick={() => zoomTo(zoom / ZOOM.step)} />
        <IconButton icon={Plus} label="Zoom in" command="Zoom in" onClick={() => zoomTo(zoom * ZOOM.step)} />
        <IconButton icon={Maximize} label="Zoom to fit" command="Zoom to fit" onClick={() => zoomTo(fit)} />
      </Tray>
    </div>
  );
}
