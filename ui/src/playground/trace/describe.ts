import * as icons from "lucide-react";
import type { RunStatus, RunSummary, TokenUsage, TraceFinish } from "../../api";
import { formatDuration, formatMoney, type Tone } from "../../components";
import type { EventOf, Step } from "./Trace";

/** A step in one line. `note` says how it went, and `tone` is set when that deserves attention. */
export type Line = { icon: icons.LucideIcon; title: string; note?: string; tone?: Tone };

export const STATUSES: Record<RunStatus, { label: string; tone: Tone; icon: icons.LucideIcon }> = {
  running: { label: "Running", tone: "neutral", icon: icons.CircleDashed },
  done: { label: "Done", tone: "ok", icon: icons.CircleCheck },
  failed: { label: "Failed", tone: "refused", icon: icons.CircleX },
  stopped: { label: "Stopped", tone: "neutral", icon: icons.CircleStop },
  interrupted: { label: "Interrupted", tone: "waiting", icon: icons.Unplug },
};

const ANSWERS = { approve: "Approved", edit: "Approved with edits", reject: "Rejected", respond: "Answered instead" };

export function describeStep({ event, finish }: Step): Line {
  const outcome = outcomeOf(finish);
  switch (event.type) {
    case "agent":
      return { icon: icons.Bot, title: event.agent, ...outcome };
    case "model_call": {
      const tokens = finish?.usage && finish.usage.inputTokens + finish.usage.outputTokens;
      const note = tokens ? `${tokens.toLocaleString("en-US")} tokens` : undefined;
      return { icon: icons.Sparkles, title: event.model ?? event.provider, note, ...outcome };
    }
    case "tool_call":
      return {
        icon: icons.Wrench,
        title: event.tool,
        note: event.reported ? "reported by the agent" : undefined,
        ...outcome,
      };
    case "delegation":
      return {
        icon: icons.Send,
        title: `To ${event.to}`,
        note: event.enforced ? undefined : "not enforced there",
        ...outcome,
      };
    case "guard":
      return describeDecision(event);
    case "approval":
      if (!finish) return { icon: icons.Hand, title: "Waiting for a person", tone: "waiting" };
      if (!finish.answer) return { icon: icons.Hand, title: "Not answered", tone: "refused" };
      return {
        icon: icons.Hand,
        title: `${ANSWERS[finish.answer.decision]} by ${finish.output}`,
        tone: finish.refused ? "refused" : "ok",
      };
    case "warning":
      return { icon: icons.TriangleAlert, title: event.message, tone: "waiting" };
  }
}

function describeDecision({ decision, amountUsd, link }: EventOf<"guard">): Line {
  const note = amountUsd ? formatMoney(amountUsd) : undefined;
  const decider = link === null ? "the project" : `link ${link}`;
  if (decision === "deny") return { icon: icons.ShieldX, title: `Denied by ${decider}`, note, tone: "refused" };
  if (decision === "ask") return { icon: icons.ShieldAlert, title: `Asked by ${decider}`, note, tone: "waiting" };
  return { icon: icons.ShieldCheck, title: "Allowed", note, tone: "ok" };
}

function outcomeOf(finish?: TraceFinish): Partial<Line> {
  if (finish?.reused) return { note: "reused" };
  if (finish?.heldUsd) return { note: `${formatMoney(finish.heldUsd)} held`, tone: "waiting" };
  if (finish?.error)
    return { note: finish.refused ? "not run" : finish.uncertain ? "outcome unknown" : "failed", tone: "refused" };
  return finish?.spentUsd ? { note: `${formatMoney(finish.spentUsd)} spent` } : {};
}

export const isNotable = ({ event, finish }: Step) =>
  event.type === "guard"
    ? event.decision !== "allow"
    : event.type === "approval" || event.type === "warning" || !!finish?.error;

export function formatTokens(usage: TokenUsage | null): string {
  if (!usage) return "unknown";
  return `${usage.inputTokens.toLocaleString("en-US")} in, ${usage.outputTokens.toLocaleString("en-US")} out`;
}

export const formatCost = (dollars: number | null) => (dollars === null ? "unknown" : formatMoney(dollars));

/** An interrupted run's totals were never written down. */
export function totalsOf(run: RunSummary): Record<string, string> {
  const totals = {
    Time: formatDuration(Date.parse(run.endedAt ?? run.startedAt) - Date.parse(run.startedAt)),
    Tokens: formatTokens(run.usage),
    "Model cost": formatCost(run.costUsd),
    Spent: formatMoney(run.spentUsd),
    Denied: String(run.denied),
  };
  const blank = { running: "…", interrupted: "unknown" }[run.status as string];
  return blank ? Object.fromEntries(Object.keys(totals).map((label) => [label, blank])) : totals;
}
