import { useSyncExternalStore } from "react";
import { call, listenToNotices, type Notice, type RunSummary, type StudioError, toStudioError } from "../../api";
import { Trace } from "./Trace";

/** Drawing more often than this would not be seen, and would take time from typing. */
const REDRAW_MS = 80;
const RUNS_KEPT = 40;

/** One run, kept up to date from notices and from what is stored. */
export class LiveRun {
  readonly trace = new Trace();
  summary?: RunSummary;
  error?: StudioError;
  /** It was started by this process, so its events arrive as notices. */
  isHeard = false;
  /** Rises with every change except streamed text. */
  version = 0;
  readonly #listeners = new Set<() => void>();
  #redraw?: ReturnType<typeof setTimeout>;
  #reading: "no" | "yes" | "again" = "no";
  #isWhole = false;

  constructor(readonly id: string) {}

  get isRunning() {
    return this.summary?.status === "running";
  }

  get isWatched() {
    return this.#listeners.size > 0;
  }

  subscribe = (listener: () => void) => {
    if (!this.isWatched) void this.read();
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  /** A run never goes back to running, however late a reply arrives. */
  update(summary: RunSummary) {
    if (!this.summary || this.isRunning) this.summary = summary;
  }

  hear(notice: Exclude<Notice, { type: "changed" }>) {
    if (notice.type === "text") {
      this.trace.say(notice.span, notice.delta);
    } else if (notice.type === "trace") {
      this.trace.add(notice.event);
    } else {
      this.update(notice.run);
      if (notice.run.status === "running") this.isHeard = true;
      else this.#isWhole ||= this.isHeard && !this.trace.hasGap;
    }
    if (notice.type !== "text") this.version++;
    this.#redraw ??= setTimeout(() => this.#tell(), REDRAW_MS);
  }

  /** Merges in what is stored, unless nothing can be missing. */
  async read() {
    if (this.#isWhole) return;
    if (this.#reading !== "no") {
      this.#reading = "again";
      return;
    }
    this.#reading = "yes";
    try {
      const { events, ...summary } = await call("run", { id: this.id });
      for (const event of events) this.trace.add(event);
      this.update(summary);
      this.#isWhole ||= summary.status !== "running";
      this.error = undefined;
    } catch (thrown) {
      this.error = toStudioError(thrown);
    }
    const isStale = this.#reading !== "yes";
    this.#reading = "no";
    this.version++;
    this.#tell();
    if (isStale) await this.read();
  }

  #tell() {
    clearTimeout(this.#redraw);
    this.#redraw = undefined;
    for (const listener of this.#listeners) listener();
  }
}

const runs = new Map<string, LiveRun>();

export function liveRun(id: string): LiveRun {
  const known = runs.get(id);
  if (known) return known;
  for (const old of runs.values()) {
    if (runs.size < RUNS_KEPT) break;
    if (!old.isWatched && !(old.isRunning && old.isHeard)) runs.delete(old.id);
  }
  const run = new LiveRun(id);
  runs.set(id, run);
  return run;
}

const never = () => () => {};

/** Draws again when `select` changes: by default, on everything but streamed text. */
export function useLiveRun(id: string, select?: (run: LiveRun) => unknown): LiveRun;
export function useLiveRun(id: string | undefined, select?: (run: LiveRun) => unknown): LiveRun | undefined;
export function useLiveRun(id: string | undefined, select: (run: LiveRun) => unknown = (run) => run.version) {
  const run = id === undefined ? undefined : liveRun(id);
  useSyncExternalStore(run?.subscribe ?? never, () => run && select(run));
  return run;
}

// This outlives the screen, since streamed text is not stored until its step ends.
listenToNotices((notices) => {
  for (const notice of notices) {
    if (notice.type === "run") liveRun(notice.run.id).hear(notice);
    else if (notice.type !== "changed") runs.get(notice.runId)?.hear(notice);
  }
  const topics = notices.flatMap((notice) => (notice.type === "changed" ? [notice.topic] : []));
  if (topics.length === 0) return;
  // Another process's run shows its progress only by what it changes.
  for (const run of runs.values()) {
    if (run.isWatched && (topics.includes("runs") || !run.isHeard)) void run.read();
  }
});
