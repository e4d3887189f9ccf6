import "./trace.css";
import { ListFilter, ListTree } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { RunSummary } from "../../api";
import { Badge, EmptyState, Header, IconButton } from "../../components";
import { navigate } from "../../shell";
import { Budgets } from "./Budgets";
import { STATUSES, totalsOf } from "./describe";
import { useLiveRun } from "./liveRuns";
import { StepDetail } from "./StepDetail";
import { Waterfall } from "./Waterfall";

type TracePaneProps = {
  runId?: string;
  span?: number;
  /** Whose budget is shown until there is a run. */
  mandateId?: string;
};

export function TracePane({ runId, span, mandateId }: TracePaneProps) {
  const run = useLiveRun(runId);
  const [onlyNotable, setOnlyNotable] = useState(false);
  if (!run?.summary) {
    return (
      <>
        <Header level={2} title="Trace" />
        <Budgets id={mandateId} />
        <EmptyState icon={ListTree} title="No steps yet">
          Every model call, tool call, delegation and guard decision shows here as it happens.
        </EmptyState>
      </>
    );
  }
  const { summary } = run;
  const step = run.trace.step(span);
  const select = (step?: number) => navigate({ screen: "playground", run: run.id, step }, { replace: true });
  return (
    <>
      <Header level={2} title="Trace" detail={<StatusBadge run={summary} />}>
        <IconButton
          icon={ListFilter}
          label="Only denials, questions and failures"
          aria-pressed={onlyNotable}
          onClick={() => setOnlyNotable(!onlyNotable)}
        />
      </Header>
      <Budgets id={summary.mandateId} />
      <Waterfall key={run.id} run={run} onlyNotable={onlyNotable} selected={span} onSelect={select} />
      {step && <StepDetail key={`${run.id}/${span}`} step={step} onClose={() => select()} />}
      <section className="trace-totals" aria-label="Totals">
        {Object.entries(totalsOf(summary)).map(([label, value]) => (
          <span key={label} className="numeric">
            <span className="muted">{label}</span> {value}
          </span>
        ))}
      </section>
    </>
  );
}

export function StatusBadge({ run }: { run: RunSummary }): ReactNode {
  const { label, ...look } = STATUSES[run.status];
  return <Badge {...look}>{label}</Badge>;
}
