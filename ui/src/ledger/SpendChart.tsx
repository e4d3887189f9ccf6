import type { SpendSeries } from "../api";
import { formatDay, formatMoney, formatTime, formatTimeOfDay } from "../components";

const COLOURS = 5;
const LABELS = 6;
const HOUR_MS = 3_600_000;

/** The biggest spenders get a colour each, and the rest share grey. */
const colourOf = (rank: number) => (rank < COLOURS ? `var(--series-${rank})` : "var(--border-strong)");

export const Swatch = ({ rank }: { rank: number }) => (
  <span className="ledger-swatch" style={{ background: colourOf(rank) }} />
);

/** Stacked bars, one for each span. The table below it has the same figures. */
export function SpendChart({ spans, series }: { spans: string[]; series: SpendSeries[] }) {
  const bars = spans.map((start, span) => ({
    start,
    parts: series
      .map(({ id, name, amountsUsd }, rank) => ({ id, name, rank, amount: amountsUsd[span] ?? 0 }))
      .filter(({ amount }) => amount > 0),
  }));
  const top = roundUp(Math.max(...bars.map(({ parts }) => parts.reduce((height, { amount }) => height + amount, 0))));
  const isHourly = Date.parse(spans[1] ?? "") - Date.parse(spans[0] ?? "") <= HOUR_MS;
  const label = isHourly ? formatTimeOfDay : formatDay;
  const labelEvery = Math.floor(spans.length / LABELS);
  return (
    <div className="ledger-chart card" role="img" aria-label="Chart of spend over time">
      <div className="ledger-axis numeric">
        {[top, top / 2, 0].map((amount) => (
          <span key={amount}>{formatMoney(amount)}</span>
        ))}
      </div>
      <div className="ledger-bars">
        {bars.map(({ start, parts }, span) => (
          <div
            key={start}
            title={[
              `From ${formatTime(start)}`,
              ...parts.map(({ name, amount }) => `${name}: ${formatMoney(amount)}`),
            ].join("\n")}
          >
            {parts.map(({ id, rank, amount }) => (
              <span key={id} style={{ height: `${(100 * amount) / top}%`, background: colourOf(rank) }} />
            ))}
            {(spans.length - 1 - span) % labelEvery === 0 && <time className="numeric">{label(start)}</time>}
          </div>
        ))}
        {series.length === 0 && <p className="muted">Nothing was spent in this period.</p>}
      </div>
    </div>
  );
}

/** The next figure that an axis can end on. */
function roundUp(amount: number): number {
  if (amount <= 0) return 100;
  const unit = 10 ** Math.floor(Math.log10(amount));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= amount) ?? 10);
}
