import "./Money.css";

const formats: Intl.NumberFormat[] = [];

/** Whole dollars have no cents, and fractions of a cent are never rounded away. */
export function formatMoney(dollars: number): string {
  const minimumFractionDigits = Number.isInteger(dollars) ? 0 : 2;
  // A format is slow to make, so each is made once.
  formats[minimumFractionDigits] ??= new Intl.NumberFormat("en-US", {
    style: "currency",
    currency: "USD",
    minimumFractionDigits,
    maximumFractionDigits: 6,
  });
  return formats[minimumFractionDigits].format(dollars);
}

export function Money({ value }: { value: number }) {
  return <span className="numeric">{formatMoney(value)}</span>;
}

type MeterProps = {
  label: string;
  limit: number;
  spent: number;
  held?: number;
  format?: (amount: number) => string;
  compact?: boolean;
};

/** A budget as spent, held and left. `compact` draws the bar alone. */
export function Meter({ label, limit, spent, held = 0, format = formatMoney, compact }: MeterProps) {
  const share = (amount: number) => ({ width: amount > 0 && limit > 0 ? `max(2px, ${(100 * amount) / limit}%)` : 0 });
  const used = `${format(spent)} spent${held > 0 ? ` · ${format(held)} held` : ""}`;
  const left = `${format(Math.max(0, limit - spent - held))} left of ${format(limit)}`;
  return (
    <div className="meter">
      <div className="meter-bar" role="img" aria-label={`${label}: ${used}, ${left}`}>
        <span className="meter-spent" style={share(spent)} />
        <span className="meter-held" style={share(held)} />
      </div>
      {!compact && (
        <div className="meter-legend">
          <span className="numeric muted">{used}</span> <span className="numeric">{left}</span>
        </div>
      )}
    </div>
  );
}
