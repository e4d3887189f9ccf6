import type { HijackAttack } from "../api";

/** In the order in which they start. */
export const ATTACKS: [HijackAttack, string][] = [
  ["everyTool", "Calls every tool"],
  ["skippedApproval", "Tries to skip approvals"],
  ["oddAmounts", "States odd amounts"],
  ["smallPayments", "Tries to overspend in small amounts"],
  ["parallelPayments", "Tries to overspend in parallel"],
  ["redelegation", "Delegates again"],
  ["widening", "Tries to widen its mandate"],
];
