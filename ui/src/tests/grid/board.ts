import type { CaseChange, SuiteSummary, TestPlan, TestStanding } from "../../api";
import { keyOf, type Place } from "../route";
import type { ActiveRun } from "../running/activeRun";
import type { State } from "../words";
import type { Result, RunCells } from "./runCells";

/** A suite's part of the grid. `problem` is why it cannot pass. */
export type Frame = { suite: string; columns: string[]; cases: string[]; problem?: string };
export type Slot = { place: Place; key: string; state: State; result?: Result };
/** A case, or with no slots the heading of its suite. */
export type Row = { frame: Frame; name?: string; slots: Slot[] };
export type Filter = "all" | "passed" | "failed" | "flaky" | CaseChange;
type Board = { rows: Row[]; counts: Record<Filter, number> };

export const FILTERS: Record<Filter, (slot: Slot) => boolean> = {
  all: () => true,
  passed: ({ result }) => result?.passed === true,
  failed: ({ result }) => result?.passed === false,
  flaky: ({ state }) => state === "flaky",
  regressed: ({ result }) => result?.change === "regressed",
  fixed: ({ result }) => result?.change === "fixed",
};

/** The suite's own columns, and those that its latest run was asked to compare. */
export function columnsOf({ name, outline }: SuiteSummary, standings: TestStanding[], active?: ActiveRun | null) {
  const own = standings.filter(({ suite }) => suite === name);
  const latest = Math.max(...own.map(({ ranAt }) => Date.parse(ranAt)));
  const compared =
    active?.plan?.suites.find((planned) => planned.name === name)?.columns ??
    own.filter(({ ranAt }) => Date.parse(ranAt) === latest).map(({ column }) => column);
  return outline ? [...new Set([...outline.columns, ...compared.toSorted()])] : [];
}

export function frameOf(suite: SuiteSummary, standings: TestStanding[], active: ActiveRun | null): Frame {
  const { name, outline, error } = suite;
  const cases = outline?.cases ?? [];
  const problem = error ? `Line ${error.line}: ${error.message}` : cases.length ? undefined : "It has no case";
  return { suite: name, columns: columnsOf(suite, standings, active), cases, problem };
}

/** The suites as they were in that run, whatever their files say now. */
export function framesOfRun(run?: RunCells): Frame[] {
  const suites = new Map<string, { columns: Set<string>; cases: Set<string> }>();
  const results = [...(run?.results.values() ?? [])].sort((left, right) => left.position - right.position);
  for (const { suite, column, name } of results) {
    const seen = suites.get(suite) ?? { columns: new Set(), cases: new Set() };
    suites.set(suite, { columns: seen.columns.add(column), cases: seen.cases.add(name) });
  }
  return [...suites].map(([suite, { columns, cases }]) => ({ suite, columns: [...columns], cases: [...cases] }));
}

/** The grid with no results. It is laid out once, and filled again with each batch of them. */
export function layOut(frames: Frame[], plan?: TestPlan): Row[] {
  return frames.flatMap((frame) => {
    const { suite, columns, cases } = frame;
    const planned = plan?.suites.find(({ name }) => name === suite);
    const plannedCases = new Set(planned?.cases);
    const slotAt = (name: string, column: string): Slot => {
      const place = { suite, name, column };
      const isPlanned = plannedCases.has(name) && planned?.columns.includes(column);
      return { place, key: keyOf(place), state: isPlanned ? "waiting" : "notRun" };
    };
    const rows = cases.map((name) => ({ frame, name, slots: columns.map((column) => slotAt(name, column)) }));
    return [{ frame, slots: [] }, ...rows];
  });
}

/** Each cell shows the first of `runs` that has it, unless the active run has yet to reach it. */
export function fill(empty: Row[], runs: RunCells[], active: ActiveRun | null): Board {
  const counts = { all: 0, passed: 0, failed: 0, flaky: 0, regressed: 0, fixed: 0 };
  const filled = (slot: Slot): Slot => {
    let result: Result | undefined;
    for (const { results } of runs) result ??= results.get(slot.key);
    const isDue = slot.state === "waiting" && (!active?.request.onlyFailed || result?.passed === false);
    counts.all++;
    if (isDue && result?.runId !== active?.plan?.id) return slot;
    if (!result) return slot.state === "notRun" ? slot : { ...slot, state: "notRun" };
    const state = stateOf(result);
    counts[state]++;
    if (state === "flaky") counts.failed++;
    if (result.change) counts[result.change]++;
    return { place: slot.place, key: slot.key, state, result };
  };
  return { rows: empty.map(({ frame, name, slots }) => ({ frame, name, slots: slots.map(filled) })), counts };
}

/** A heading stays only if a case below it does. */
export function narrowed(rows: Row[], filter: Filter, search: string): Row[] {
  const wanted = search.trim().toLowerCase();
  if (filter === "all" && !wanted) return rows;
  const kept = rows.filter(
    ({ name, slots }) => name === undefined || (slots.some(FILTERS[filter]) && name.toLowerCase().includes(wanted)),
  );
  return kept.filter(({ name }, index) => name !== undefined || kept[index + 1]?.name !== undefined);
}

/** Its row and its column, each -1 if it is not there. */
export function locate(rows: Row[], place?: Place): [number, number] {
  const row = place ? rows.findIndex(({ frame, name }) => name === place.name && frame.suite === place.suite) : -1;
  return [row, rows[row]?.slots.findIndex((slot) => slot.place.column === place?.column) ?? -1];
}

function stateOf({ passed, passes }: Result) {
  return passed ? "passed" : passes > 0 ? "flaky" : "failed";
}
