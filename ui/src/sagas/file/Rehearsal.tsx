import { Hand, Pin, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { RehearsedStep, SagaFault, SagaRehearsal, SagaScenario } from "../../api";
import { Badge, Body, type Column, Details, Money, Section, sentence, Table, ToneIcon } from "../../components";
import { VERDICTS } from "../../mandates/detail/WhatIf";
import { withLocalTimes } from "../../mandates/words";
import { StatusBadge } from "../StatusBadge";
import type { Status } from "../words";

const FAULTS: Record<SagaFault, string> = {
  reserveFails: "Reserve fails",
  reserveHangs: "Reserve hangs",
  reserveCrashes: "Crash at Reserve",
  rejected: "You reject",
  commitFails: "Commit fails",
  commitHangs: "Commit hangs",
  commitCrashes: "Crash at Commit",
  undoFails: "Undo fails",
};
const OUTCOMES = {
  committed: { word: "Commits", tone: "ok" },
  undone: { word: "Rolls back", tone: "neutral", icon: Undo2 },
  partly: { word: "Something stays", tone: "waiting", icon: Pin },
  stuck: { word: "Needs a person", tone: "refused", icon: Hand },
} satisfies Record<string, Status>;

function outcomeOf({ state, stays }: SagaScenario): Status {
  if (state === "COMMITTED") return OUTCOMES.committed;
  if (state !== "FAILED") return OUTCOMES.stuck;
  return stays.length > 0 ? OUTCOMES.partly : OUTCOMES.undone;
}

/** Its children are the actions beside its title. */
export function Rehearsal({
  rehearsal: { steps, scenarios },
  children,
}: {
  rehearsal: SagaRehearsal;
  children: ReactNode;
}) {
  const [chosen, setChosen] = useState<string>();
  const byFault = new Map(scenarios.map((scenario) => [`${scenario.step} ${scenario.fault}`, scenario]));
  const tried = new Set(scenarios.map(({ step }) => step));
  const shown = byFault.get(chosen ?? "") ?? scenarios[0];

  const guardColumns: Column<RehearsedStep>[] = [
    { header: "Step", cell: ({ name }) => name },
    {
      header: "The guard",
      cell: ({ guard }) => <Badge tone={VERDICTS[guard.decision].tone}>{VERDICTS[guard.decision].title}</Badge>,
    },
    {
      header: "Why",
      cell: ({ name, guard, unknowns }) => {
        const asks = guard.decision === "allow" && byFault.has(`${name} rejected`) ? ["the saga asks you first"] : [];
        return [withLocalTimes(guard.reason), ...asks, ...unknowns].map((part) => `${sentence(part)}.`).join(" ");
      },
    },
    {
      header: "If its Commit fails, undo",
      cell: ({ name }) => {
        const undone = byFault.get(`${name} commitFails`)?.undone;
        return undone && (inOrder(undone) ?? "Nothing");
      },
    },
    { header: "Amount", align: "right", cell: ({ amountUsd }) => <Money value={amountUsd} /> },
  ];
  const faultColumns = Object.entries(FAULTS).map(
    ([fault, header]): Column<RehearsedStep> => ({
      header,
      width: 96,
      cell: ({ name }) => {
        const scenario = byFault.get(`${name} ${fault}`);
        if (!scenario) return null;
        const { word, tone, icon } = outcomeOf(scenario);
        return (
          <button
            type="button"
            className="saga-cell"
            data-tone={tone}
            title={word}
            aria-label={`${name}, ${header}: ${word}`}
            aria-pressed={scenario === shown}
            onClick={() => setChosen(scenario === shown ? undefined : `${name} ${fault}`)}
          >
            <ToneIcon tone={tone} icon={icon} />
          </button>
        );
      },
    }),
  );
  return (
    <Body>
      <Section title="Rehearsal" hint="Nothing was sent or spent." actions={children}>
        <div className="saga-wrapping">
          <Table label="What the guard would say" columns={guardColumns} rows={steps} rowKey={({ name }) => name} />
        </div>
      </Section>
      <Section title="One fault at a time" hint="Choose an outcome to see what is undone and what stays.">
        <div className="saga-wrapping">
          <Table
            label="Outcomes"
            columns={[{ header: "Step", cell: ({ name }) => name }, ...faultColumns]}
            rows={steps.filter(({ name }) => tried.has(name))}
            rowKey={({ name }) => name}
          />
        </div>
        <div className="row wrap">
          {Object.values(OUTCOMES).map((outcome) => (
            <StatusBadge key={outcome.word} status={outcome} />
          ))}
        </div>
        {shown && <Scenario scenario={shown} />}
      </Section>
    </Body>
  );
}

function inOrder(steps: string[]) {
  if (steps.length === 0) return null;
  return steps.length > 12 ? `${steps.slice(0, 10).join(" → ")} and ${steps.length - 10} more` : steps.join(" → ");
}

function Scenario({ scenario }: { scenario: SagaScenario }) {
  const { step, fault, error, undone, stays, needsPerson, spentUsd, heldUsd } = scenario;
  return (
    <section className="card stack saga-scenario" aria-label="Outcome" aria-live="polite">
      <div className="row">
        <h3>{fault ? `${step}: ${FAULTS[fault]}` : "With no fault"}</h3>
        <StatusBadge status={outcomeOf(scenario)} />
      </div>
      <Details
        items={{
          Why: error && sentence(error),
          "Undone, in order": inOrder(undone),
          Stays: stays.join(", ") || null,
          "Waits for you": needsPerson.join(", ") || null,
          Spent: <Money value={spentUsd} />,
          "Still held": heldUsd > 0 && <Money value={heldUsd} />,
        }}
      />
    </section>
  );
}
