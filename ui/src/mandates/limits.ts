import type { Terms } from "../api";

type LimitInput = "amount" | "count" | "text" | "time" | "actions" | "dids" | "flag" | "choice" | "pairs";
export type Limit = { label: string; input: LimitInput; hint?: string; choices?: Record<string, string> };

const DENIES = "The Studio cannot enforce this, so setting it denies every action.";

/** Every field of `Terms` in the words that people read, in the order in which they are shown. */
export const limits: Record<keyof Terms, Limit> = {
  spendLimitUsd: { label: "Budget", input: "amount" },
  allowed: { label: "Actions", input: "actions" },
  ttl: { label: "Lifetime", input: "text" },
  requireHumanApprovalAboveUsd: { label: "Ask me above", input: "amount" },
  sessionLimitUsd: { label: "Session limit", input: "amount", hint: "The lower of this and the budget applies." },
  currency: { label: "Currency", input: "text", hint: "The ledger is in USD, so any other denies every payment." },
  allowedMerchants: { label: "Merchants", input: "dids", hint: "The DIDs that may be paid." },
  merchantCategory: { label: "Merchant category", input: "text" },
  validFrom: { label: "Valid from", input: "time" },
  validUntil: { label: "Valid until", input: "time" },
  actingFor: { label: "Acting for", input: "choice", choices: { payer: "The payer", payee: "The payee" } },
  humanGates: { label: "Always ask before", input: "actions" },
  blocked: { label: "Never allow", input: "actions" },
  actionLimits: { label: "Calls per action", input: "pairs" },
  maxAmount: { label: "Largest single payment", input: "amount" },
  payee: { label: "Payees", input: "dids", hint: "The DIDs that its actions may pay." },
  parameters: {
    label: "Pinned arguments",
    input: "pairs",
    hint: 'Every action that changes something must carry these. Quote a number to mean text: "42".',
  },
  dataAccess: {
    label: "Data access",
    input: "pairs",
    hint: "Once one resource is listed, all others are closed.",
    choices: { none: "None", read: "Read", write: "Write", "read-write": "Read and write" },
  },
  reversibleOnly: { label: "Only actions that can be undone", input: "flag" },
  maxDelegationDepth: { label: "Further delegations", input: "count", hint: "0 means it cannot be passed on." },
  onBehalfOf: { label: "On behalf of", input: "text" },
  roomId: { label: "Room", input: "text" },
  expiry: { label: "Actions end at", input: "time" },
  llmTokens: { label: "Model tokens", input: "count" },
  webRequests: { label: "Web requests", input: "count" },
  executionTimeMs: { label: "Running time (ms)", input: "count" },
  outputHandling: {
    label: "Output goes to",
    input: "choice",
    hint: "The Studio cannot keep output inside the agent, so that choice denies every action.",
    choices: { shareable: "Anyone", "user-only": "The user only", "internal-only": "The agent only" },
  },
  cpuSeconds: { label: "CPU seconds", input: "count", hint: DENIES },
  checkpointIntervalMs: { label: "Checkpoint every (ms)", input: "count", hint: DENIES },
  requireSandbox: { label: "Require a sandbox", input: "flag", hint: DENIES },
};

const OTHER_FIELDS: Record<string, string> = { to: "To", expiresAt: "Ends", invariants: "Fixed terms" };

export function labelOf(field: string): string {
  return limits[field as keyof Terms]?.label ?? OTHER_FIELDS[field] ?? field;
}
