import { Scale } from "lucide-react";
import { type Obligation, useQueryOf } from "../api";
import { Body, Button, type Column, EmptyState, Loaded, Money, Section, Table } from "../components";
import { Link, navigate } from "../shell";
import { ReceiptLink } from "./Receipt";
import { Totals } from "./Totals";

const RECEIPTS_SHOWN = 5;

const COLUMNS: Column<Obligation>[] = [
  { header: "Who owes", cell: ({ payer }) => <Link to={{ screen: "identities", did: payer.did }}>{payer.name}</Link> },
  {
    header: "Whom",
    cell: ({ payee, payeeName }) =>
      payee ? <Link to={{ screen: "identities", did: payee.did }}>{payeeName}</Link> : payeeName,
  },
  {
    header: "Latest receipts",
    cell: ({ payments }) => (
      <div className="row wrap">
        {payments.slice(0, RECEIPTS_SHOWN).map((id, index) => (
          <ReceiptLink key={id} id={id} label={`Receipt ${index + 1}`} />
        ))}
      </div>
    ),
  },
  { header: "Charged", align: "right", cell: ({ paidUsd }) => <Money value={paidUsd} /> },
  { header: "Refunded", align: "right", cell: ({ refundedUsd }) => <Money value={refundedUsd} /> },
  { header: "Owed", align: "right", cell: ({ owedUsd }) => <Money value={owedUsd} /> },
];

export function Statement() {
  const query = useQueryOf("ledger_statement", {}, ["mandates", "identities"]);
  return (
    <Loaded query={query}>
      {({ obligations, owedUsd, note }) =>
        obligations.length === 0 ? (
          <EmptyState
            icon={Scale}
            title="Nobody owes anything"
            action={<Button onClick={() => navigate({ screen: "sagas" })}>Run a saga</Button>}
          >
            {note}
          </EmptyState>
        ) : (
          <Body>
            <Totals amounts={{ "Owed, in all projects": owedUsd }} />
            <Section title="Who owes whom" hint={note}>
              <Table
                label="Statement"
                columns={COLUMNS}
                rows={obligations}
                rowKey={({ payer, payee, payeeName }) => `${payer.did} ${payee?.did ?? payeeName}`}
              />
            </Section>
          </Body>
        )
      }
    </Loaded>
  );
}
