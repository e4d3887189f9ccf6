import { useEffect, useReducer } from "react";

/** Milliseconds since 1970, or an ISO 8601 string. */
type Instant = number | string;

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export function formatTime(value: Instant): string {
  return new Date(value).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < MINUTE) return `${Number((ms / 1000).toFixed(1))} s`;
  if (ms < HOUR) return `${Math.round(ms / MINUTE)} min`;
  if (ms < 2 * DAY) return `${Number((ms / HOUR).toFixed(1))} h`;
  return `${Math.round(ms / DAY)} days`;
}

/** Only a running countdown keeps a timer. */
export function Time({ value, mode = "relative" }: { value: Instant; mode?: "relative" | "absolute" | "countdown" }) {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const date = new Date(value);
  const ahead = date.getTime() - Date.now();
  useEffect(() => {
    if (mode !== "countdown" || !(ahead > 0)) return;
    const timer = setTimeout(redraw, ahead > HOUR + MINUTE ? MINUTE : 1000);
    return () => clearTimeout(timer);
  });
  const text = mode === "absolute" ? formatTime(value) : mode === "countdown" ? countdown(ahead) : relative(ahead);
  return (
    <time className="numeric" dateTime={date.toJSON()} title={formatTime(value)}>
      {text}
    </time>
  );
}

function relative(ahead: number): string {
  if (Math.abs(ahead) < MINUTE) return ahead > 1000 ? "in under a minute" : "just now";
  return ahead > 0 ? `in ${formatDuration(ahead)}` : `${formatDuration(-ahead)} ago`;
}

function countdown(ahead: number): string {
  if (ahead >= HOUR) return formatDuration(ahead);
  const seconds = Math.max(0, Math.ceil(ahead / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
