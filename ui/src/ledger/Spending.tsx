import { Wallet } from "lucide-react";
import { useState } from "react";
import { type LedgerOverview, type PaymentRow, type SpendPeriod, useQueryOf } from "../api";
import {
  Body,
  Button,
  type Column,
  EmptyState,
  formatMoney,
  Loaded,
  Money,
  Section,
  SegmentedControl,
  Table,
  Time,
} from "../components";
import { Link, navigate, useDraft } from "../shell";
import { MandateLink } from "./MandateLink";
import { ReceiptLink } from "./Receipt";
import { SettleDialog } from "./SettleDialog";
import { SpendChart, Swatch } from "./SpendChart";
import { Totals } from "./Totals";

const PERIODS = [
  { value: "day", label: "24 hours" },
  { value: "week", label: "7 days" },
  { value: "month", label: "30 days" },
  { value: "year", label: "Year" },
] as const;
const GROUPINGS = [
  { value: "byAgent", label: "By agent" },
  { value: "byMandate", label: "By mandate" },
] as const;
const MOVES_NO_MONEY = "The ledger records and limits what agents spend. It moves no money itself.";

const PAYMENT_COLUMNS: Column<PaymentRow>[] = [
  { header: "When", cell: ({ at }) => <Time mode="absolute" value={at} /> },
  { header: "Agent", cell: ({ agentName }) => agentName },
  { header: "Action", cell: ({ action }) => <code>{action}</code> },
  { header: "Mandate", cell: ({ mandateId }) => <MandateLink id={mandateId} /> },
  { header: "Run", cell: ({ runId }) => runId && <RunLink id={runId} /> },
  { header: "Amount", align: "right", cell: ({ amountUsd }) => <Money value={amountUsd} /> },
];

const RECEIPT_COLUMN: Column<PaymentRow> = {
  header: "Proof",
  cell: ({ id, state }) => (state === "spent" || state === "refunded") && <ReceiptLink id={id} />,
};

function RunLink({ id }: { id: string }) {
  return id.startsWith("saga-") ? (
    <Link to={{ screen: "sagas", id }}>Saga</Link>
  ) : (
    <Link to={{ screen: "playground", run: id }}>Trace</Link>
  );
}

export function Spending() {
  const [period, setPeriod] = useDraft<SpendPeriod>("ledger:period", "day", { persist: true });
  const query = useQueryOf("ledger", { period }, ["mandates", "identities", "runs"], { keepPrevious: true });
  return (
    <Loaded query={query}>
      {(ledger) =>
        ledger.recent.length + ledger.held.length === 0 ? (
          <EmptyState
            icon={Wallet}
            title="Nothing has been spent"
            action={<Button onClick={() => navigate({ screen: "mandates" })}>Give an agent a budget</Button>}
          >
            {MOVES_NO_MONEY}
          </EmptyState>
        ) : (
          <Body>
            <OverTime ledger={ledger} period={period} onPeriod={setPeriod} />
            {ledger.held.length > 0 && <Held payments={ledger.held} />}
            {ledger.recent.length > 0 && (
              <Section title="Recent payments">
                <Table
                  label="Recent payments"
                  columns={PAYMENT_COLUMNS.toSpliced(-1, 0, RECEIPT_COLUMN)}
                  rows={ledger.recent}
                  rowKey={({ id }) => id}
                />
              </Section>
            )}
          </Body>
        )
      }
    </Loaded>
  );
}

type OverTimeProps = { ledger: LedgerOverview; period: SpendPeriod; onPeriod: (period: SpendPeriod) => void };

function OverTime({ ledger, period, onPeriod }: OverTimeProps) {
  const [grouping, setGrouping] = useDraft<"byAgent" | "byMandate">("ledger:grouping", "byAgent");
  const rows = ledger[grouping].map((series, rank) => ({ ...series, rank }));
  const columns: Column<(typeof rows)[number]>[] = [
    {
      header: grouping === "byAgent" ? "Agent" : "Mandate",
      cell: ({ id, name, rank }) => (
        <span className="row">
          <Swatch rank={rank} />
          {name}
          {grouping === "byMandate" && <MandateLink id={id} />}
        </span>
      ),
    },
    { header: "Spent", align: "right", cell: ({ totalUsd }) => <Money value={totalUsd} /> },
  ];
  return (
    <section className="stack" aria-label="Spend over time">
      <div className="row wrap">
        <Totals amounts={{ "Spent in this period": ledger.spentUsd, "Held now": ledger.heldUsd }} />
        <SegmentedControl label="Group" value={grouping} options={GROUPINGS} onChange={setGrouping} />
        <SegmentedControl label="Period" value={period} options={PERIODS} onChange={onPeriod} />
      </div>
      <SpendChart spans={ledger.spans} series={ledger[grouping]} />
      {rows.length > 0 && <Table label="Spend" columns={columns} rows={rows} rowKey={({ id }) => id} />}
      <p className="muted small">{MOVES_NO_MONEY}</p>
    </section>
  );
}

function Held({ payments }: { payments: PaymentRow[] }) {
  const [settling, setSettling] = useState<PaymentRow>();
  const settle: Column<PaymentRow> = {
    header: "Outcome",
    align: "right",
    width: 90,
    cell: (payment) => (
      <Button
        command={`Settle ${formatMoney(payment.amountUsd)} held for ${payment.action} (…${payment.id.slice(-6)})`}
        onClick={() => setSettling(payment)}
      >
        Settle
      </Button>
    ),
  };
  return (
    <Section title="Held" hint="The outcome is not known, so this money counts as used until it is settled.">
      <Table label="Held" columns={[...PAYMENT_COLUMNS, settle]} rows={payments} rowKey={({ id }) => id} />
      {settling && <SettleDialog payment={settling} onClose={() => setSettling(undefined)} />}
    </Section>
  );
}
