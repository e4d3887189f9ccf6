import type { LimitChange, MandateKind, MandateView, Terms, TokenForm } from "../api";
import { counted, formatDay, formatMoney, formatTime, formatTimeOfDay, shorten } from "../components";
import { labelOf, limits } from "./limits";

export const KINDS: Record<MandateKind, string> = {
  spending: "Spending: limits money",
  task: "Task: limits actions",
  hybrid: "Hybrid: limits actions and money",
};
export const FORMS: Record<TokenForm, string> = { v2: "v2", jwt: "JWT", v1: "v1", v1SnakeCase: "v1, snake case" };

export const hasEnded = ({ state }: MandateView) => state === "expired" || state === "revoked";

export function moneyIn(currency: string): (amount: number) => string {
  return currency === "USD" ? formatMoney : (amount) => `${amount.toLocaleString()} ${currency}`;
}

/** A short time that never goes stale, so nothing has to tick. */
export function clock(time: string | number): string {
  const [date, today] = [new Date(time), new Date()];
  if (date.toDateString() === today.toDateString()) return formatTimeOfDay(time);
  if (date.getFullYear() !== today.getFullYear()) return formatTime(time);
  return `${formatDay(time)}, ${formatTimeOfDay(time)}`;
}

/** Puts the wire timestamps in a message from Rust into local time. */
export const withLocalTimes = (text: string) => text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, clock);

/** One side of a change, or one value of a limit. */
export function valueInWords(field: string, text: string): string {
  if (text === "true") return "yes";
  const choices = limits[field as keyof Terms]?.choices;
  if (choices && Object.hasOwn(choices, text)) return choices[text] ?? text;
  return withLocalTimes(text).replace(/did:[^\s,]+/g, (did) => shorten(did));
}

export function limitInWords(field: keyof Terms, value: Terms[keyof Terms], currency = "USD"): string {
  if (value === undefined) return "";
  if (limits[field].input === "amount" && typeof value === "number") return moneyIn(currency)(value);
  if (typeof value === "number") return value.toLocaleString();
  if (typeof value !== "object") return valueInWords(field, String(value));
  const parts = Array.isArray(value) ? value : Object.entries(value).map(([name, set]) => `${name}: ${set}`);
  return valueInWords(field, parts.join(", ")) || "none";
}

export function changeInFull({ field, parent, child }: LimitChange): string {
  return `${labelOf(field)}: ${valueInWords(field, parent)} → ${valueInWords(field, child)}`;
}

/** Short enough to sit on an edge. */
export function changeInBrief(change: LimitChange): string {
  const { field, parent, child } = change;
  if (change.widens) return `wider ${labelOf(field).toLowerCase()}`;
  if (field === "spendLimitUsd") return `${parent} → ${child}`;
  if (field === "requireHumanApprovalAboveUsd") return `asks above ${child}`;
  if (field === "maxDelegationDepth") return child === "0" ? "last hop" : counted(Number(child), "more hop");
  return BRIEFS[field] ?? labelOf(field).toLowerCase();
}

const BRIEFS: Record<string, string> = {
  allowed: "fewer actions",
  expiresAt: "ends sooner",
  validUntil: "valid for less",
  validFrom: "starts later",
  humanGates: "asks first",
  blocked: "more blocked",
  actionLimits: "fewer calls",
  allowedMerchants: "fewer merchants",
  payee: "fewer payees",
  maxAmount: "smaller payments",
  llmTokens: "fewer tokens",
  reversibleOnly: "undoable only",
};
