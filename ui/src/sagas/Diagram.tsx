import { useVirtualizer } from "@tanstack/react-virtual";
import { Bot, Scale, Wrench } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import type { SagaNode, SagaStep, SagaStepState } from "../api";
import { formatMoney } from "../components";
import { moveFocus } from "../components/moveFocus";
import { StatusBadge } from "./StatusBadge";
import type { Status } from "./words";

const CARD = 58;
const GAP = 28;
const ROW = CARD + GAP;
const MOST_ARCS = 6;
const COMMITTING: SagaStepState[] = ["COMMITTING", "COMMITTED", "KEPT"];
const UNDOING: SagaStepState[] = ["CANCELLING", "CANCELLED", "STUCK"];

type Step = SagaNode & Partial<SagaStep>;
type Props<Shown> = {
  steps: Shown[];
  statusOf: (step: Shown) => Status | undefined;
  selected?: string;
  onSelect: (name: string) => void;
};

/** The steps in the order that they commit. Only those in view are drawn. */
export function Diagram<Shown extends Step>({ steps, statusOf, selected, onSelect }: Props<Shown>) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: steps.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    paddingStart: 20,
    overscan: 6,
  });
  const places = useMemo(() => new Map(steps.map(({ name }, index) => [name, index])), [steps]);
  const selectedPlace = places.get(selected ?? "");
  useEffect(() => {
    if (selectedPlace !== undefined) rows.scrollToIndex(selectedPlace);
  }, [rows, selectedPlace]);

  return (
    <div ref={scroller} className="saga-diagram">
      <div
        role="listbox"
        aria-label="Steps"
        style={{ height: rows.getTotalSize() }}
        onKeyDown={(event) => moveFocus(event, "option")?.click()}
      >
        {rows.getVirtualItems().map(({ index, start }) => {
          const step = steps[index] as Shown;
          const earlier = [...new Set([...step.needs, ...step.after])].slice(0, MOST_ARCS);
          return (
            <div key={step.name} className="saga-row" style={{ top: start, height: CARD }}>
              <svg className="saga-arcs" aria-hidden="true" data-selected={step.name === selected || undefined}>
                {earlier.map((name) => (
                  <path key={name} d={arc((places.get(name) ?? index) - index)} />
                ))}
              </svg>
              {index > 0 && <Joint above={steps[index - 1]?.state} below={step.state} />}
              <Node step={step} status={statusOf(step)} selected={step.name === selected} onSelect={onSelect} />
            </div>
          );
        })}
      </div>
    </div>
  );
}

/** From a step to one that it waits for, `rows` away. */
function arc(rows: number) {
  const [from, to, bulge] = [CARD / 2, CARD / 2 + rows * ROW, -Math.min(40, 10 + 9 * Math.abs(rows))];
  return `M0 ${from}C${bulge} ${from} ${bulge} ${to} 0 ${to}`;
}

/** The arrow down lights as the commits pass, and one up appears as the rollback does. */
function Joint({ above, below }: { above?: SagaStepState; below?: SagaStepState }) {
  const isUndone = above && UNDOING.includes(above);
  const tone = below && COMMITTING.includes(below) ? "ok" : undefined;
  return (
    <svg className="saga-joint" aria-hidden="true" width={16} height={GAP} data-tone={isUndone ? "waiting" : tone}>
      <path d={isUndone ? `M8 ${GAP - 3}V3m-4 5l4-5 4 5` : `M8 3V${GAP - 3}m-4-5l4 5 4-5`} />
    </svg>
  );
}

type NodeProps = { step: Step; status?: Status; selected: boolean; onSelect: (name: string) => void };

function Node({ step, status, selected, onSelect }: NodeProps) {
  const Icon = step.isTool ? Wrench : step.agent ? Bot : Scale;
  const who = step.provider?.name ?? step.agent ?? "best offer";
  const amount = step.payment?.amountUsd ?? step.amountUsd;
  return (
    <button
      type="button"
      role="option"
      className="saga-node"
      aria-selected={selected}
      data-tone={status?.tone}
      data-state={step.state}
      onClick={() => onSelect(step.name)}
    >
      <span className="saga-node-icon">
        <Icon />
      </span>
      <strong className="truncate">{step.name}</strong>
      <span className="saga-node-end">{status && <StatusBadge status={status} />}</span>
      <span className="truncate small muted">{step.isTool ? step.action : `${who} · ${step.action}`}</span>
      <span className="saga-node-end small numeric muted">
        {amount ? `${formatMoney(amount)} ${step.payment?.state ?? ""}` : ""}
      </span>
    </button>
  );
}
