import { Undo2 } from "lucide-react";
import { useState } from "react";
import { type SagaDetail, type SagaStep, useAction, useQueryOf } from "../../api";
import { Button, Callout, ConfirmDialog, Header, Loaded, Money, sentence, Tabs, Time } from "../../components";
import { Link } from "../../shell";
import { Diagram } from "../Diagram";
import { StatusBadge } from "../StatusBadge";
import { STEP_STATES, statusOf } from "../words";
import { Questions } from "./Questions";
import { StepDetail } from "./StepDetail";
import { Timeline } from "./Timeline";

const VIEWS = [
  { value: "step", label: "Step" },
  { value: "timeline", label: "Timeline" },
] as const;

export function SagaRun({ id }: { id: string }) {
  const query = useQueryOf("saga", { id }, ["sagas"]);
  return <Loaded query={query}>{(saga) => <Run saga={saga} />}</Loaded>;
}

/** The step that a person would look at first. */
function mostTelling(steps: SagaStep[]) {
  return (
    steps.find(({ question }) => question) ??
    steps.find(({ state }) => state === "FAILED") ??
    steps.find(({ ranking }) => ranking) ??
    steps[0]
  );
}

function Run({ saga }: { saga: SagaDetail }) {
  const { id, name, state, reason, steps, holder, mandateId } = saga;
  const [chosen, setChosen] = useState<string>();
  const [view, setView] = useState<"step" | "timeline">("step");
  const [stopping, setStopping] = useState(false);
  const stop = useAction("stop_saga", { onSuccess: () => setStopping(false) });
  const step = steps.find((step) => step.name === chosen) ?? mostTelling(steps);
  const choose = (name?: string) => {
    setChosen(name);
    setView("step");
  };
  const totals = { Held: saga.heldUsd, Spent: saga.spentUsd, Refunded: saga.refundedUsd };
  return (
    <div className="saga">
      <Header
        level={2}
        title={name}
        detail={
          <>
            started <Time value={saga.startedAt} />
          </>
        }
      >
        <span role="status" aria-label="Saga state" title={state}>
          <StatusBadge status={statusOf(saga)} />
        </span>
        {!["COMMITTED", "COMPENSATING", "FAILED"].includes(state) && (
          <Button icon={Undo2} command="Roll back the saga" onClick={() => setStopping(true)}>
            Roll back
          </Button>
        )}
      </Header>
      <section className="saga-totals" aria-label="Money">
        {Object.entries(totals).map(([label, value]) => (
          <p key={label} className={value ? undefined : "muted"}>
            <span className="small muted">{label}</span> <Money value={value} />
          </p>
        ))}
        <Link to={{ screen: "mandates", id: mandateId, view: "canvas" }}>Mandate of {holder.name}</Link>
      </section>
      <div className="saga-split">
        <Diagram
          steps={steps}
          statusOf={({ state }) => STEP_STATES[state]}
          selected={step ? steps.indexOf(step) : -1}
          onSelect={(index) => choose(steps[index]?.name)}
        />
        <div className="saga-side">
          {reason && (
            <Callout icon={Undo2} title={state === "FAILED" ? "Why it rolled back" : "Why it is rolling back"}>
              {sentence(reason)}
            </Callout>
          )}
          {steps.some(({ question }) => question) && <Questions saga={saga} />}
          <Tabs label="Details" value={view} options={VIEWS} onChange={setView} />
          {view === "timeline" ? (
            <Timeline saga={saga} onStep={choose} />
          ) : (
            step && <StepDetail key={step.name} step={step} />
          )}
        </div>
      </div>
      {stopping && (
        <ConfirmDialog
          title={`Roll back ${name}?`}
          confirmLabel="Roll back"
          danger
          busy={stop.isPending}
          error={stop.error}
          onConfirm={() => stop.mutate({ id })}
          onClose={() => setStopping(false)}
        >
          <p>It stops before its next Commit. What has been done is undone, last first, and its money is given back.</p>
        </ConfirmDialog>
      )}
    </div>
  );
}
