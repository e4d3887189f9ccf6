import type { Inspection } from "../../api";
import { Button, formatTime, Slider } from "../../components";
import { clock } from "../words";

const LEAST_MARGIN_MS = 60_000;
const ASSUMED_LIFE_MS = 3_600_000;

type ClockProps = { inspection: Inspection; at?: number; onChange: (at?: number) => void };

/** Moves the time of the checks from before the first link was issued to after the last one ends. */
export function Clock({ inspection, at, onChange }: ClockProps) {
  const lives = inspection.links.map(({ view }, position) => {
    const end = Date.parse(view.endsAt);
    return { position, view, end, start: view.issuedAt ? Date.parse(view.issuedAt) : end - ASSUMED_LIFE_MS };
  });
  const times = lives.flatMap(({ start, end }) => [start, end]);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const margin = Math.max(LEAST_MARGIN_MS, Math.round((last - first) / 10));
  const [min, max] = [first - margin, last + margin];
  const shown = at ?? Date.parse(inspection.at);
  const percent = (span: number) => `${(100 * span) / (max - min)}%`;
  return (
    <div className="card inspected-clock">
      <div className="row">
        <p className="grow numeric truncate">
          <span className="muted">Checked {at === undefined ? "now, " : "as of "}</span>
          <strong>{formatTime(shown)}</strong>
        </p>
        <Button command="Set the clock back to now" disabled={at === undefined} onClick={() => onChange()}>
          Back to now
        </Button>
      </div>
      <Slider
        aria-label="Clock"
        aria-valuetext={formatTime(shown)}
        min={min}
        max={max}
        step="any"
        value={shown}
        onChange={onChange}
      />
      <div className="inspected-lives">
        {lives.map(({ position, view, start, end }) => (
          <div
            key={position}
            className="truncate"
            data-live={view.state === "live" || undefined}
            style={{ marginLeft: percent(start - min), width: percent(Math.max(0, end - start)) }}
          >
            {position + 1} · {view.grantee.name}, until {clock(end)}
          </div>
        ))}
      </div>
    </div>
  );
}
