import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight, ShieldCheck, Waypoints } from "lucide-react";
import { type KeyboardEvent, memo, use, useCallback, useEffect, useEffectEvent, useId, useMemo, useState } from "react";
import { formatDuration } from "../../components";
import { navigate } from "../../shell";
import { useFollow } from "../useFollow";
import { describeStep, isNotable } from "./describe";
import type { LiveRun } from "./liveRuns";
import type { Step } from "./Trace";
import { OnThrowawayLedger } from "./throwaway";

const ROW_HEIGHT = 26;
const TICK_MS = 250;

type WaterfallProps = {
  run: LiveRun;
  onlyNotable: boolean;
  selected?: number;
  onSelect: (span: number) => void;
};

/** Only the rows in view are drawn. */
export function Waterfall({ run, onlyNotable, selected, onSelect }: WaterfallProps) {
  const { trace, isRunning } = run;
  const [collapsed, setCollapsed] = useState<ReadonlySet<number>>(new Set());
  // The trace grows in place, so its length stands for its contents.
  const rows = useMemo(
    () => (onlyNotable ? trace.rows().filter(isNotable) : trace.rows(collapsed)),
    [trace, trace.length, collapsed, onlyNotable],
  );
  const [wasRunning] = useState(isRunning);
  const scroller = useFollow(run, wasRunning && selected === undefined);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
  });
  const id = useId();
  const position = useMemo(() => rows.findIndex(({ event }) => event.span === selected), [rows, selected]);
  const start = trace.roots[0]?.start ?? 0;
  const [now, setNow] = useState(Date.now);
  const end = isRunning ? Math.max(now, trace.latest) : trace.latest;

  useEffect(() => {
    // A run that has long been quiet is waiting for someone, and is drawn less and less often.
    const wait = Math.max(TICK_MS, (now - trace.latest) / 2);
    const timer = isRunning ? setTimeout(() => setNow(Date.now()), wait) : undefined;
    return () => clearTimeout(timer);
  }, [isRunning, now, trace.latest]);

  const reveal = useEffectEvent(() => position >= 0 && virtual.scrollToIndex(position));
  useEffect(() => {
    // The details open below and take part of the height, so this waits for that layout.
    const timer = selected === undefined ? undefined : setTimeout(reveal, 30);
    return () => clearTimeout(timer);
  }, [selected]);

  const toggle = useCallback(
    (span: number) =>
      setCollapsed(
        (spans) => new Set(spans.has(span) ? [...spans].filter((other) => other !== span) : [...spans, span]),
      ),
    [],
  );

  const onKeyDown = (event: KeyboardEvent) => {
    const step = rows[position];
    const isOpen = !!step?.children.length && !collapsed.has(step.event.span);
    const moves: Record<string, Step | undefined> = {
      ArrowDown: rows[position + 1],
      ArrowUp: rows[position - 1],
      Home: rows[0],
      End: rows.at(-1),
      ArrowLeft: step?.parent,
      ArrowRight: step?.children[0],
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    const target = moves[event.key];
    if (step?.children.length && event.key === (isOpen ? "ArrowLeft" : "ArrowRight")) toggle(step.event.span);
    else if (target) onSelect(target.event.span);
  };

  return (
    <div
      ref={scroller}
      className="waterfall"
      role="tree"
      aria-label="Steps"
      aria-activedescendant={position >= 0 ? `${id}-${selected}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtual.getTotalSize() }}>
        {virtual.getVirtualItems().map(({ index, start: top }) => {
          const step = rows[index] as Step;
          const { span } = step.event;
          return (
            <Row
              key={span}
              id={`${id}-${span}`}
              step={step}
              top={top}
              start={start}
              end={end}
              version={run.version}
              isFlat={onlyNotable}
              isSelected={span === selected}
              isCollapsed={collapsed.has(span)}
              onSelect={onSelect}
              onToggle={toggle}
            />
          );
        })}
      </div>
    </div>
  );
}

type RowProps = {
  id: string;
  step: Step;
  top: number;
  start: number;
  end: number;
  /** Steps change in place, so this is what draws the row again. */
  version: number;
  isFlat: boolean;
  isSelected: boolean;
  isCollapsed: boolean;
  onSelect: (span: number) => void;
  onToggle: (span: number) => void;
};

/** Its two buttons are for the pointer: the arrow keys fold, and the details hold the same link. */
const Row = memo(function Row(props: RowProps) {
  const { id, step, top, start, end, isFlat, isSelected, isCollapsed, onSelect, onToggle } = props;
  const { icon: Icon, title, note, tone } = describeStep(step);
  const { event } = step;
  const share = (time: number) => `${(100 * time) / Math.max(1, end - start)}%`;
  const duration = (step.end ?? end) - step.start;
  const isInstant = event.type === "guard" || event.type === "warning";
  const standsOut = event.type === "guard" && event.decision !== "allow";
  const mandateId = standsOut && !use(OnThrowawayLedger) ? event.mandateId : null;
  const folds = !isFlat && step.children.length > 0;
  const Chevron = isCollapsed ? ChevronRight : ChevronDown;
  return (
    // biome-ignore lint/a11y: the tree holds the focus and handles the keys
    <div
      id={id}
      role="treeitem"
      className="step"
      aria-level={step.depth + 1}
      aria-selected={isSelected}
      aria-expanded={folds ? !isCollapsed : undefined}
      data-kind={event.type}
      data-tone={tone}
      data-reused={step.finish?.reused || undefined}
      data-stands-out={standsOut || undefined}
      style={{ top, height: ROW_HEIGHT }}
      onClick={() => onSelect(event.span)}
    >
      <span className="step-name" style={{ paddingLeft: isFlat ? 0 : step.depth * 10 }}>
        <span className="step-fold">
          {folds && (
            <button
              type="button"
              tabIndex={-1}
              aria-label={isCollapsed ? "Expand" : "Collapse"}
              onClick={(click) => {
                click.stopPropagation();
                onToggle(event.span);
              }}
            >
              <Chevron />
            </button>
          )}
        </span>
        <Icon />
        <span className="step-title truncate">{title}</span>
        {step.permit && <ShieldCheck className="step-permit" aria-label="allowed by the guard" />}
        {note && <span className="step-note truncate">{note}</span>}
        {mandateId && (
          <button
            type="button"
            tabIndex={-1}
            className="link"
            title="Show this link on the canvas"
            aria-label="Show this link on the canvas"
            onClick={() => navigate({ screen: "mandates", id: mandateId, view: "canvas" })}
          >
            <Waypoints />
          </button>
        )}
      </span>
      <span className="step-track">
        <span
          data-open={step.end === undefined || undefined}
          style={{ left: share(step.start - start), width: share(duration) }}
        />
      </span>
      <span className="step-time numeric">{!isInstant && formatDuration(duration)}</span>
    </div>
  );
});
