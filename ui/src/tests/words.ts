import { Circle, CircleDashed, type LucideIcon, Shuffle, TrendingDown, TrendingUp } from "lucide-react";
import type { CaseChange, TestRunSummary, TestTraffic } from "../api";
import type { Tone } from "../components";

export type State = "passed" | "failed" | "flaky" | "waiting" | "notRun";
type Look = { word: string; tone: Tone; icon?: LucideIcon };

export const LOOKS: Record<State | CaseChange, Look> = {
  passed: { word: "Passed", tone: "ok" },
  failed: { word: "Failed", tone: "refused" },
  flaky: { word: "Flaky", tone: "waiting", icon: Shuffle },
  waiting: { word: "Waiting", tone: "neutral", icon: CircleDashed },
  notRun: { word: "Not run", tone: "neutral", icon: Circle },
  regressed: { word: "Regressed", tone: "refused", icon: TrendingDown },
  fixed: { word: "Fixed", tone: "ok", icon: TrendingUp },
};

const TRAFFIC: Record<TestTraffic, string | false> = { real: false, record: "recorded", replay: "replayed" };

const numbers = new Intl.NumberFormat("en-US");
export const formatCount = (count: number) => numbers.format(count);

export const outcomeOf = ({ passed, failed }: TestRunSummary) =>
  [failed > 0 && `${formatCount(failed)} failed`, (passed > 0 || !failed) && `${formatCount(passed)} passed`]
    .filter(Boolean)
    .join(", ");

/** What sets a run apart from an ordinary, complete one. */
export const notesOf = ({ traffic, stopped }: TestRunSummary) =>
  [TRAFFIC[traffic], stopped && "unfinished"].filter((note) => note !== false);
