import { useVirtualizer } from "@tanstack/react-virtual";
import { type CSSProperties, type KeyboardEvent, memo, useEffect, useEffectEvent, useId, useMemo, useRef } from "react";
import { Badge, formatDuration, ToneIcon } from "../../components";
import type { Place } from "../route";
import { LOOKS, type State } from "../words";
import { type Frame, locate, type Row } from "./board";
import type { Result } from "./runCells";

const ROW_HEIGHT = 28;
const PAGE = 20;

type GridProps = { rows: Row[]; selected?: Place; onSelect: (place?: Place) => void };

/** Cases by agent or model. Only the rows in view are drawn. */
export function Grid({ rows, selected, onSelect }: GridProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
    overscan: 8,
  });
  const id = useId();
  const [atRow, atColumn] = useMemo(() => locate(rows, selected), [rows, selected]);
  const widest = useMemo(() => rows.reduce((most, { slots }) => Math.max(most, slots.length), 1), [rows]);
  const reveal = useEffectEvent(() => {
    if (atRow < 0) return;
    virtual.scrollToIndex(atRow);
    scroller.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  useEffect(() => void (selected && reveal()), [selected]);

  const select = (row: number, column: number) => {
    const slots = rows[row]?.slots ?? [];
    const slot = slots[Math.max(0, Math.min(column, slots.length - 1))];
    if (slot) onSelect(slot.place);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const firstFrom = (start: number) => rows.findIndex(({ slots }, index) => index >= start && slots.length > 0);
    const lastUpTo = (end: number) => rows.findLastIndex(({ slots }, index) => index <= end && slots.length > 0);
    const moves: Record<string, () => void> = {
      ArrowDown: () => select(firstFrom(atRow + 1), atColumn),
      ArrowUp: () => select(lastUpTo(atRow - 1), atColumn),
      ArrowLeft: () => select(atRow, atColumn - 1),
      ArrowRight: () => select(atRow, atColumn + 1),
      PageDown: () => select(lastUpTo(atRow + PAGE), atColumn),
      PageUp: () => select(firstFrom(atRow - PAGE), atColumn),
      Home: () => select(firstFrom(0), atColumn),
      End: () => select(lastUpTo(rows.length), atColumn),
      Escape: () => onSelect(undefined),
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    moves[event.key]?.();
  };

  const items = virtual.getVirtualItems();
  const topFrame = rows[virtual.range?.startIndex ?? 0]?.frame;
  return (
    // biome-ignore lint/a11y/useSemanticElements: a table's rows cannot be placed one by one
    <div
      ref={scroller}
      className="tests-grid"
      role="grid"
      aria-label="Results"
      aria-rowcount={rows.length}
      aria-activedescendant={atColumn >= 0 ? `${id}-${atRow}-${atColumn}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtual.getTotalSize(), "--widest": widest } as CSSProperties}>
        {topFrame && (
          <div className="tests-row tests-heading" data-pinned aria-hidden="true" style={{ height: ROW_HEIGHT }}>
            <Heading frame={topFrame} />
          </div>
        )}
        {items.map(({ index, start }) => {
          const { frame, name, slots } = rows[index] as Row;
          return (
            // biome-ignore lint/a11y: the grid holds the focus and handles the keys
            <div
              key={index}
              role="row"
              aria-rowindex={index + 1}
              className={name === undefined ? "tests-row tests-heading" : "tests-row"}
              data-current={index === atRow || undefined}
              style={{ top: start, height: ROW_HEIGHT }}
            >
              {name === undefined ? (
                <Heading frame={frame} />
              ) : (
                // biome-ignore lint/a11y: as above
                <span role="rowheader" className="tests-name" title={name} onClick={() => select(index, 0)}>
                  <span className="truncate">{name}</span>
                </span>
              )}
              {slots.map(({ place: { column }, state, result }, place) => (
                // biome-ignore lint/a11y: as above
                <span
                  key={column}
                  id={`${id}-${index}-${place}`}
                  role="gridcell"
                  className="tests-cell"
                  aria-selected={index === atRow && place === atColumn}
                  data-tone={LOOKS[state].tone}
                  onClick={() => select(index, place)}
                >
                  <span className="unseen">{`${name}, ${column}: `}</span>
                  <Verdict state={state} result={result} />
                </span>
              ))}
            </div>
          );
        })}
      </div>
    </div>
  );
}

const Heading = memo(function Heading({ frame: { suite, columns, problem } }: { frame: Frame }) {
  const titles = problem ? [problem] : columns;
  // Where every column is one agent's, its models alone tell them apart.
  const agent = `${columns[0]?.split(" on ")[0]} on `;
  const isOneAgent = columns.length > 1 && columns.every((column) => `${column} on `.startsWith(agent));
  const brief = (title: string) => (isOneAgent && title.startsWith(agent) ? title.slice(agent.length) : title);
  return [suite, ...titles].map((title, place) => (
    // biome-ignore lint/a11y: the grid holds the focus and handles the keys
    <span
      key={place === 0 ? "" : title}
      role="columnheader"
      className={place === 0 ? "tests-name" : "tests-cell"}
      data-tone={place > 0 && problem ? "refused" : undefined}
      title={title}
    >
      {place > 0 && problem && <ToneIcon tone="refused" />}
      <span className="truncate">{brief(title)}</span>
    </span>
  ));
});

const Verdict = memo(function Verdict({ state, result }: { state: State; result?: Result }) {
  const { word, tone, icon } = LOOKS[state];
  const change = result?.change && LOOKS[result.change];
  return (
    <>
      <ToneIcon tone={tone} icon={icon} />
      <span className="tests-word numeric">
        {word}
        {result && result.attempts > 1 && ` ${result.passes}/${result.attempts}`}
      </span>
      {change && (
        <Badge tone={change.tone} icon={change.icon} title={`${change.word} since it last ran`}>
          {change.word}
        </Badge>
      )}
      <span className="tests-reason truncate">{result?.reason}</span>
      {result && <span className="tests-time numeric">{formatDuration(result.durationMs)}</span>}
    </>
  );
});
