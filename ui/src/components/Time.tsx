import { useEffect, useReducer } from "react";

/** Milliseconds since 1970, or an ISO 8601 string. */
type Instant = number | string;

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const formats = new Map<string, Intl.DateTimeFormat>();

/** On the 24-hour clock, as the sentences from Rust are. A format is slow to make, so each is made once. */
function format(value: Instant, options: Intl.DateTimeFormatOptions): string {
  const [key, date] = [JSON.stringify(options), new Date(value)];
  if (Number.isNaN(date.getTime())) return String(value);
  const made = formats.get(key) ?? new Intl.DateTimeFormat(undefined, { ...options, hourCycle: "h23" });
  formats.set(key, made);
  return made.format(date);
}

export const formatTime = (value: Instant) => format(value, { dateStyle: "medium", timeStyle: "short" });
export const formatTimeOfDay = (value: Instant) => format(value, { timeStyle: "short" });
export const formatDay = (value: Instant) => format(value, { day: "numeric", month: "short" });

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < MINUTE) return `${Number((ms / 1000).toFixed(1))} s`;
  if (ms < HOUR) return `${Math.round(ms / MINUTE)} min`;
  if (ms < 2 * DAY) return `${Number((ms / HOUR).toFixed(1))} h`;
  return `${Math.round(ms / DAY)} days`;
}

/** Only a countdown keeps a timer, which ticks by the minute until the last one. */
export function Time({ value, mode = "relative" }: { value: Instant; mode?: "relative" | "absolute" | "countdown" }) {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const date = new Date(value);
  const ahead = date.getTime() - Date.now();
  useEffect(() => {
    if (mode !== "countdown" || !(ahead > 0)) return;
    const timer = setTimeout(redraw, (ahead % (ahead > MINUTE ? MINUTE : 1000)) + 1);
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
  if (ahead >= MINUTE) return formatDuration(ahead - (ahead % MINUTE));
  return `${Math.max(0, Math.ceil(ahead / 1000))} s`;
}
