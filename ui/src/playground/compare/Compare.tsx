import "./compare.css";
import { Square, X } from "lucide-react";
import { type RunSummary, useAction } from "../../api";
import { Body, Button, ErrorNote, Header, IconButton, Loading, Section, Time } from "../../components";
import { Link, navigate, toastError } from "../../shell";
import { Speech, Waiting } from "../chat/Turn";
import { describeOverrides } from "../setup/OverrideFields";
import { totalsOf } from "../trace/describe";
import { useLiveRun } from "../trace/liveRuns";
import type { Trace } from "../trace/Trace";
import { StatusBadge } from "../trace/TracePane";
import { AlignedSteps } from "./AlignedSteps";
import { TextPair } from "./TextPair";

export function Compare({ leftId, rightId }: { leftId: string; rightId: string }) {
  const [left, right] = [useLiveRun(leftId), useLiveRun(rightId)];
  const [first, second] = [left.summary, right.summary];
  const prompts = { left: promptOf(left.trace), right: promptOf(right.trace) };
  const hasEnded = !left.isRunning && !right.isRunning;
  return (
    <>
      <Header title="Compare">
        <IconButton
          icon={X}
          label="Close the comparison"
          command="Close the comparison"
          onClick={() => navigate({ screen: "playground", run: rightId })}
        />
      </Header>
      <ErrorNote error={left.error ?? right.error} />
      {first && second ? (
        <Body>
          <div className="compare-pair">
            <Heading run={first} other={second} />
            <Heading run={second} other={first} />
          </div>
          <Section title="Message">
            <TextPair left={first.message} right={second.message} />
          </Section>
          <Section title="Reply">
            {hasEnded ? (
              <TextPair left={endingOf(first)} right={endingOf(second)} />
            ) : (
              <div className="compare-pair">
                <Progress run={first} />
                <Progress run={second} />
              </div>
            )}
          </Section>
          {(prompts.left || prompts.right) && (
            <Section title="System prompt" hint={prompts.left === prompts.right && "The same in both."}>
              {prompts.left !== prompts.right && <TextPair {...prompts} />}
            </Section>
          )}
          {hasEnded && <AlignedSteps left={left.trace} right={right.trace} />}
        </Body>
      ) : (
        !left.error && !right.error && <Loading />
      )}
    </>
  );
}

function Heading({ run, other }: { run: RunSummary; other: RunSummary }) {
  const othersTotals = totalsOf(other);
  return (
    <div className="card stack">
      <div className="row wrap">
        <h2>
          <Link to={{ screen: "playground", run: run.id }}>{run.agent}</Link>
        </h2>
        <span className="grow muted small">
          {run.forkedFrom?.runId === other.id && "fork · "}
          {run.overrides && `${describeOverrides(run.overrides)} · `}
          <Time value={run.startedAt} />
        </span>
        <StatusBadge run={run} />
      </div>
      <dl className="compare-totals">
        {Object.entries(totalsOf(run)).map(([label, value]) => (
          <div key={label}>
            <dt className="muted small">{label}</dt>
            <dd className="numeric">{value === othersTotals[label] ? value : <strong>{value}</strong>}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

function Progress({ run }: { run: RunSummary }) {
  const stopping = useAction("stop_run", { onError: toastError });
  return (
    <div className="stack">
      <Speech run={run} />
      {run.status === "running" && (
        <>
          <Waiting runId={run.id} />
          <div>
            <Button icon={Square} command="Stop the run" onClick={() => stopping.mutate({ id: run.id })}>
              Stop
            </Button>
          </div>
        </>
      )}
    </div>
  );
}

const endingOf = ({ reply, error }: RunSummary) => [reply, error && `[${error.message}]`].filter(Boolean).join("\n");

function promptOf(trace: Trace): string {
  const call = trace.roots[0]?.children.find(({ event }) => event.type === "model_call")?.event;
  return (call?.type === "model_call" && call.request.system) || "";
}
