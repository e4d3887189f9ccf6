import type { ProviderRanking, SagaStep } from "../../api";
import { CodeBlock, type Column, Details, ErrorNote, Money, Section, Table, Time } from "../../components";
import { ReceiptLink } from "../../ledger/Receipt";
import { Link } from "../../shell";
import { StatusBadge } from "../StatusBadge";
import { asJson, STEP_STATES } from "../words";

export function StepDetail({ step }: { step: SagaStep }) {
  const { name, state, provider, payment, ranking, reservedUntil, result, error } = step;
  return (
    <>
      <Section title={name} actions={<StatusBadge status={STEP_STATES[state]} />}>
        <ErrorNote error={error ? { message: error } : null} />
        <Details
          items={{
            Provider: provider && <Link to={{ screen: "identities", did: provider.did }}>{provider.name}</Link>,
            [step.isTool ? "Tool" : "Capability"]: <code>{step.action}</code>,
            "Undone by": step.undo && <code>{step.undo}</code>,
            Money: !!payment?.amountUsd && (
              <>
                <Money value={payment.amountUsd} /> {payment.state}{" "}
                {["spent", "refunded"].includes(payment.state) && <ReceiptLink id={payment.id} />}
              </>
            ),
            "Reserved until": reservedUntil && ["RESERVED", "APPROVING"].includes(state) && (
              <Time value={reservedUntil} mode="absolute" />
            ),
          }}
        />
      </Section>
      {ranking && <Ranking ranking={ranking} />}
      <Section title="Parameters">
        <CodeBlock text={asJson(step.params)} maxHeight={200} />
      </Section>
      {result !== null && (
        <Section title="Result">
          <CodeBlock text={asJson(result)} />
        </Section>
      )}
    </>
  );
}

const points = (share: number) => (100 * share).toFixed(1);

/** Providers are the columns, so that each factor compares along its row. */
function Ranking({ ranking: { ranked, dropped, reason } }: { ranking: ProviderRanking }) {
  const factors = ranked[0]?.factors.map(({ factor }) => factor) ?? [];
  const columns = ranked.map(
    ({ name, priceUsd, score, factors }, place): Column<string> => ({
      header: `${place + 1}. ${name}`,
      align: "right",
      cell: (row) => {
        if (row === "quote") return <Money value={priceUsd} />;
        const part = factors.find(({ factor }) => factor === row);
        if (!part) return <strong className="numeric">{points(score)}</strong>;
        return (
          <span className="saga-points numeric" title={`${points(part.contribution)} of ${points(part.weight)} points`}>
            <span aria-hidden="true">
              <span style={{ width: `${100 * part.value}%` }} />
            </span>
            {points(part.contribution)}
          </span>
        );
      },
    }),
  );
  return (
    <Section title="Why this provider" hint={reason}>
      {ranked.length > 0 && (
        <Table
          label="Ranking"
          columns={[{ header: "Points", cell: (row) => <span className="saga-factor">{row}</span> }, ...columns]}
          rows={["quote", ...factors, "total"]}
          rowKey={(row) => row}
        />
      )}
      {dropped.map(({ name, reason }) => (
        <p key={name} className="small muted">
          {name} was dropped: {reason}
        </p>
      ))}
    </Section>
  );
}
