import "./trace.css";
import { Columns2, GitFork, ListFilter, ListTree, RefreshCw, ShieldCheck } from "lucide-react";
import { useState } from "react";
import type { RunSummary } from "../../api";
import { Badge, Button, EmptyState, Header, IconButton, Menu } from "../../components";
import { Link, navigate } from "../../shell";
import { editsOf, ForkDialog } from "../fork/ForkDialog";
import { LeastPrivilege } from "../history/LeastPrivilege";
import type { Setup } from "../setup/useSetup";
import { Budgets } from "./Budgets";
import { STATUSES, totalsOf } from "./describe";
import { useLiveRun } from "./liveRuns";
import { StepDetail } from "./StepDetail";
import { Waterfall } from "./Waterfall";

export function TracePane({ runId, span, setup }: { runId?: string; span?: number; setup: Setup }) {
  const run = useLiveRun(runId);
  const [onlyNotable, setOnlyNotable] = useState(false);
  const [dialog, setDialog] = useState<"fork" | "again" | "leastPrivilege">();
  if (!run?.summary) {
    return (
      <>
        <Header level={2} title="Trace" />
        <Budgets id={setup.mandate?.id} />
        <EmptyState icon={ListTree} title="No steps yet">
          Every model call, tool call, delegation and guard decision shows here as it happens.
        </EmptyState>
      </>
    );
  }
  const { summary, trace } = run;
  const { forkedFrom } = summary;
  const step = trace.step(span);
  // A remote agent's steps are not ours to replay, or to narrow a mandate to.
  const turn = run.isRunning ? undefined : trace.roots.find(({ event }) => event.type === "agent");
  const select = (step?: number) => navigate({ screen: "playground", run: run.id, step }, { replace: true });
  const close = () => setDialog(undefined);
  const actions = [
    {
      label: "Run again with another model or prompt",
      icon: RefreshCw,
      disabled: !turn,
      onSelect: () => setDialog("again"),
    },
    {
      label: "Least privilege for this run",
      icon: ShieldCheck,
      disabled: !turn,
      onSelect: () => setDialog("leastPrivilege"),
    },
  ];
  return (
    <>
      <Header level={2} title="Trace" detail={<StatusBadge run={summary} />}>
        <IconButton
          icon={ListFilter}
          label="Only denials, questions and failures"
          command="Filter the trace to denials, questions and failures"
          aria-pressed={onlyNotable}
          onClick={() => setOnlyNotable(!onlyNotable)}
        />
        <Menu label="Run actions" items={actions} />
      </Header>
      {forkedFrom && (
        <div className="trace-origin row small">
          <GitFork />
          <span className="grow">
            Forked from{" "}
            <Link to={{ screen: "playground", run: forkedFrom.runId, step: forkedFrom.span }}>
              a step of the original
            </Link>
          </span>
          <Button
            variant="ghost"
            icon={Columns2}
            command="Compare the fork with its original"
            onClick={() => navigate({ screen: "playground", run: run.id, compare: forkedFrom.runId })}
          >
            Compare
          </Button>
        </div>
      )}
      <Budgets id={summary.mandateId} />
      <Waterfall key={run.id} run={run} onlyNotable={onlyNotable} selected={span} onSelect={select} />
      {step && (
        <StepDetail key={`${run.id}/${span}`} step={step} onClose={() => select()}>
          {turn && Object.keys(editsOf(step)).length > 0 && (
            <Button variant="ghost" icon={GitFork} command="Edit the step and fork" onClick={() => setDialog("fork")}>
              Edit and fork
            </Button>
          )}
        </StepDetail>
      )}
      {!run.isRunning && (
        <section className="trace-totals" aria-label="Totals">
          {Object.entries(totalsOf(summary)).map(([label, value]) => (
            <span key={label} className="numeric">
              <span className="muted">{label}</span> {value}
            </span>
          ))}
        </section>
      )}
      {dialog === "fork" && step && <ForkDialog run={summary} step={step} setup={setup} onClose={close} />}
      {dialog === "again" && turn && <ForkDialog compares run={summary} step={turn} setup={setup} onClose={close} />}
      {dialog === "leastPrivilege" && <LeastPrivilege runIds={[run.id]} onClose={close} />}
    </>
  );
}

export function StatusBadge({ run }: { run: RunSummary }) {
  const { label, ...look } = STATUSES[run.status];
  return <Badge {...look}>{label}</Badge>;
}
