import { ListTree, ShieldX } from "lucide-react";
import { memo } from "react";
import type { RunSummary } from "../../api";
import { ApprovalCard } from "../../approvals/ApprovalCard";
import { useWaitingApprovals } from "../../approvals/waiting";
import { Badge, Callout, CopyButton, formatMoney, IconButton, Loading, sentence, Time } from "../../components";
import { Link, navigate } from "../../shell";
import { SaveAsCase } from "../../tests/capture/SaveAsCase";
import { describeOverrides } from "../setup/OverrideFields";
import { describeStep, STATUSES } from "../trace/describe";
import { useLiveRun } from "../trace/liveRuns";
import type { Step } from "../trace/Trace";
import { Reply } from "./Reply";

const MOMENTS_SHOWN = 12;

/** One message, and what came of it. */
export const Turn = memo(function Turn({ listed, isSelected }: { listed: RunSummary; isSelected: boolean }) {
  const live = useLiveRun(listed.id);
  const run = live.summary ?? listed;
  const { moments } = live.trace;
  const status = STATUSES[run.status];
  return (
    <article className="chat-turn" aria-current={isSelected || undefined}>
      <p className="chat-message">{run.message}</p>
      {moments.length > MOMENTS_SHOWN && (
        <p className="muted small">{moments.length - MOMENTS_SHOWN} earlier notes are in the trace.</p>
      )}
      {moments.slice(-MOMENTS_SHOWN).map((step) => (
        <Moment key={step.event.span} runId={run.id} step={step} />
      ))}
      <Speech run={run} />
      {run.status === "running" && <Waiting runId={run.id} />}
      {run.status !== "running" && run.status !== "done" && (
        <Callout tone={status.tone} icon={status.icon} title={status.label}>
          {sentence(run.error?.message ?? "the process that ran it ended first")}
        </Callout>
      )}
      <footer className="row wrap small muted">
        <IconButton
          icon={ListTree}
          label="Show its trace"
          aria-pressed={isSelected}
          onClick={() => navigate({ screen: "playground", run: run.id }, { replace: true })}
        />
        {run.reply && <CopyButton text={run.reply} label="Copy the reply" />}
        {run.kind === "agent" && (run.status === "done" || run.status === "failed") && (
          <SaveAsCase runId={run.id} inPalette={isSelected} />
        )}
        <Time value={run.startedAt} />
        {run.spentUsd > 0 && <Badge>{formatMoney(run.spentUsd)} spent</Badge>}
        {run.overrides && <Badge>{describeOverrides(run.overrides)}</Badge>}
        {run.kind === "guarded" && <Badge>through the guard, from {run.caller?.name}</Badge>}
        {run.inbound && <Badge>inbound from {run.caller?.name ?? "an unsigned caller"}</Badge>}
      </footer>
    </article>
  );
});

export function Speech({ run }: { run: RunSummary }) {
  const { speech } = useLiveRun(run.id, ({ trace }) => trace.speech).trace;
  const isStreaming = run.status === "running";
  const text = isStreaming ? speech : run.reply;
  return text ? <Reply text={text} isStreaming={isStreaming} /> : null;
}

export function Waiting({ runId }: { runId: string }) {
  const questions = useWaitingApprovals().data?.filter((approval) => approval.runId === runId) ?? [];
  if (questions.length === 0) return <Loading label="Working" />;
  return questions.map((approval) => <ApprovalCard key={approval.id} approval={approval} />);
}

function Moment({ runId, step }: { runId: string; step: Step }) {
  const { event, finish } = step;
  const { icon: Icon, title, tone } = describeStep(step);
  const inTrace = { screen: "playground", run: runId, step: event.span } as const;
  if (event.type === "model_call") return <Reply text={finish?.output ?? ""} />;
  if (event.type === "guard") {
    const price = event.amountUsd ? ` for ${formatMoney(event.amountUsd)}` : "";
    return (
      <Callout
        tone="refused"
        icon={ShieldX}
        title={event.action ? `Denied: ${event.action}${price}` : `Denied${price}`}
      >
        <p>{sentence(event.reason)}</p>
        <p className="row wrap small chat-links">
          {event.mandateId && (
            <Link to={{ screen: "mandates", id: event.mandateId, view: "canvas" }}>
              Show link {event.link} on the canvas
            </Link>
          )}
          <Link to={inTrace}>Show in the trace</Link>
        </p>
      </Callout>
    );
  }
  // A question that is still open has its card.
  if (event.type === "approval" && !finish) return null;
  return (
    <button type="button" className="chat-note small" data-tone={tone} onClick={() => navigate(inTrace)}>
      <Icon />
      <span>
        {sentence(title)}
        {event.type === "approval" && event.request.action && (
          <>
            : <code>{event.request.action}</code>
          </>
        )}
      </span>
    </button>
  );
}
