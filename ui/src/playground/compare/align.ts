import { diffArrays } from "diff";
import { describeStep } from "../trace/describe";
import type { Step } from "../trace/Trace";

/** Runs that share almost nothing take long to align, and gain nothing by it. */
export const DIFF_TIMEOUT_MS = 200;

/** A step of each run, or of only one. */
export type Pair = { left?: Step; right?: Step; differs: boolean };

/** Pairs the steps that stand for the same thing in both runs. */
export function align(left: Step[], right: Step[]): Pair[] {
  const changes = diffArrays(left.map(placeOf), right.map(placeOf), { timeout: DIFF_TIMEOUT_MS }) ?? [
    { count: left.length, added: false, removed: true },
    { count: right.length, added: true, removed: false },
  ];
  let [nextLeft, nextRight] = [0, 0];
  return changes.flatMap(({ count, added, removed }) =>
    Array.from({ length: count }, () => {
      const pair = { left: added ? undefined : left[nextLeft++], right: removed ? undefined : right[nextRight++] };
      return { ...pair, differs: added || removed || contentOf(pair.left) !== contentOf(pair.right) };
    }),
  );
}

/** Another model, or another decision, is still the same step. */
function placeOf(step: Step): string {
  const { event, depth } = step;
  const isNamed = event.type === "agent" || event.type === "tool_call" || event.type === "delegation";
  return `${depth} ${event.type} ${isNamed ? describeStep(step).title : ""}`;
}

/** What went in and came out, without the times, ids and signatures that always differ. */
export function contentOf(step?: Step): string {
  if (!step) return "";
  return [...inputsOf(step), step.finish?.output, step.finish?.error].filter(Boolean).join("\n");
}

function inputsOf(step: Step): (string | null)[] {
  const { event } = step;
  switch (event.type) {
    case "agent":
    case "delegation":
      return [event.envelope.message];
    case "model_call":
      return [describeStep(step).title, ...step.calls.flatMap((call) => [describeStep(call).title, ...inputsOf(call)])];
    case "tool_call":
      return [event.arguments];
    case "guard":
      return [describeStep(step).title, describeStep(step).note ?? null, event.reason];
    case "approval":
      return [describeStep(step).title, event.request.arguments];
    case "warning":
      return [event.message];
  }
}
