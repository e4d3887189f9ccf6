import "./diagram.css";
import { useVirtualizer } from "@tanstack/react-virtual";
import { Bot, Scale, Wrench } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, useEffect, useMemo, useRef } from "react";
import type { SagaNode, SagaStep, SagaStepState } from "../api";
import { formatMoney } from "../components";
import { moveFocus } from "../components/moveFocus";
import { StatusBadge } from "./StatusBadge";
import { type Drag, useDrag } from "./useDrag";
import type { Status } from "./words";

const TOP = 20;
const CARD = 58;
const GAP = 28;
const ROW = CARD + GAP;
const MOST_ARCS = 6;
const COMMITTING: SagaStepState[] = ["COMMITTING", "COMMITTED", "KEPT"];
const UNDOING: SagaStepState[] = ["CANCELLING", "CANCELLED", "STUCK"];

export type Step = Omit<SagaNode, "line" | "params" | "amountFrom"> & Partial<SagaStep>;
/** Steps are given by their places, since two in a draft may share a name. */
export type Editing = Record<"move" | "connect", (from: number, to: number) => void> & {
  remove: (index: number) => void;
};
type Props<Shown> = {
  steps: Shown[];
  statusOf: (step: Shown, index: number) => Status | undefined;
  /** -1 for none. */
  selected: number;
  onSelect: (index: number) => void;
  editing?: Editing;
};

/** The steps in the order that they commit. Only those in view are drawn. */
export function Diagram<Shown extends Step>({ steps, statusOf, selected, onSelect, editing }: Props<Shown>) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: steps.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    paddingStart: TOP,
    overscan: 6,
  });
  const places = useMemo(() => new Map(steps.map(({ name }, index) => [name, index])), [steps]);
  const { drag, begin } = useDrag(
    (y) => Math.max(0, Math.min(steps.length - 1, Math.floor((y - TOP + GAP / 2) / ROW))),
    ({ kind, from, to }) => editing?.[kind](from, to),
  );
  const inView = drag?.to ?? selected;
  useEffect(() => {
    if (inView >= 0) rows.scrollToIndex(inView);
  }, [rows, inView]);
  // Rows stay in their places when a step moves, so the focus has to follow it.
  useEffect(() => {
    if (selected < 0 || !scroller.current?.contains(document.activeElement)) return;
    scroller.current.querySelector<HTMLElement>("[aria-selected=true]")?.focus();
  }, [selected]);

  const editByKey = (event: KeyboardEvent, index: number) => {
    const by = event.altKey && { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!editing || !(by || ["Delete", "Backspace"].includes(event.key))) return;
    event.preventDefault();
    event.stopPropagation();
    if (by) editing.move(index, index + by);
    else editing.remove(index);
  };

  return (
    <div ref={scroller} className="saga-diagram" data-drag={drag?.kind}>
      <div
        role="listbox"
        aria-label="Steps"
        style={{ height: rows.getTotalSize() }}
        onKeyDown={(event) => moveFocus(event, "option")?.click()}
      >
        {rows.getVirtualItems().map(({ index, start }) => {
          const step = steps[index] as Shown;
          const earlier = [...new Set([...step.needs, ...step.after])].slice(0, MOST_ARCS);
          const own = drag?.from === index ? drag : undefined;
          return (
            <div
              key={index}
              className="saga-row"
              style={{ top: start, height: CARD }}
              data-dragged={own?.kind}
              data-drop={dropAt(index, drag)}
            >
              <svg className="saga-arcs" aria-hidden="true" data-selected={index === selected || !!own || undefined}>
                {earlier.map((name) => (
                  <path key={name} d={arc((places.get(name) ?? index) - index)} />
                ))}
                {own?.kind === "connect" && <path d={`M0 ${CARD / 2}q-40 ${own.y / 2} ${own.x} ${own.y}`} />}
              </svg>
              {index > 0 && <Joint above={steps[index - 1]?.state} below={step.state} />}
              <Node
                step={step}
                status={statusOf(step, index)}
                aria-selected={index === selected}
                style={own?.kind === "move" ? { translate: `0 ${own.y}px` } : undefined}
                // A drop ends in a click too, which would choose the place that the step has left.
                onClick={(event) => (!editing || event.detail === 0) && onSelect(index)}
                onPointerDown={
                  editing &&
                  ((event) => {
                    onSelect(index);
                    begin("move", index)(event);
                  })
                }
                onKeyDown={(event) => editByKey(event, index)}
              />
              {editing && (
                <span
                  className="saga-port"
                  aria-hidden="true"
                  title={`Drag to a step that comes after ${step.name}`}
                  onPointerDown={begin("connect", index)}
                />
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}

function dropAt(index: number, drag?: Drag) {
  if (drag?.to !== index || drag.from === index) return undefined;
  if (drag.kind === "connect") return "onto";
  return index < drag.from ? "above" : "below";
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

type NodeProps = { step: Step; status?: Status } & ComponentProps<"button">;

function Node({ step, status, ...rest }: NodeProps) {
  const Icon = step.isTool ? Wrench : step.agent ? Bot : Scale;
  const who = step.provider?.name ?? step.agent ?? "best offer";
  const amount = step.payment?.amountUsd ?? step.amountUsd;
  return (
    <button
      type="button"
      role="option"
      className="saga-node"
      data-tone={status?.tone}
      data-state={step.state}
      {...rest}
    >
      <span className="saga-node-icon">
        <Icon />
      </span>
      <span className="row">
        <strong className="grow truncate">{step.name}</strong>
        {status && <StatusBadge status={status} />}
      </span>
      <span className="row small muted">
        <span className="grow truncate">
          {step.isTool ? step.action : [who, step.action].filter(Boolean).join(" · ")}
        </span>
        {!!amount && (
          <span className="numeric">
            {formatMoney(amount)} {step.payment?.state}
          </span>
        )}
      </span>
    </button>
  );
}
