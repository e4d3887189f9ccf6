import { Money } from "../components";

/** Amounts in dollars, by their labels. */
export function Totals({ amounts }: { amounts: Record<string, number> }) {
  return (
    <dl className="ledger-totals">
      {Object.entries(amounts).map(([label, value]) => (
        <div key={label}>
          <dt className="muted small">{label}</dt>
          <dd className="figure">
            <Money value={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
