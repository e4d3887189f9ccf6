import { useMemo } from "react";
import type { MandateSelection, MandateView } from "./bindings";
import { useQueryOf } from "./queries";

export const FOREMOST_MANDATES = 200;

/** Those in force first, then the newest, each with its ancestors. In most data folders that is all of them. */
export function useForemostMandates(limit = FOREMOST_MANDATES) {
  return useQueryOf("mandates", { selection: { limit } }, ["mandates", "identities"], { keepPrevious: true });
}

/** The foremost mandates and, if there are more than those, the ones that `wanted` selects. Parents come first. */
export function useStoredMandates(wanted?: Omit<MandateSelection, "limit">, limit = FOREMOST_MANDATES) {
  const foremost = useForemostMandates(limit);
  const enabled = !!wanted && (foremost.data?.length ?? 0) >= limit;
  const selection = { ...wanted, limit: FOREMOST_MANDATES };
  const others = useQueryOf("mandates", { selection }, ["mandates", "identities"], { enabled, keepPrevious: true });
  const added = enabled ? others.data : undefined;
  const mandates = useMemo(() => join(foremost.data ?? [], added), [foremost.data, added]);
  const reads = enabled ? [foremost, others] : [foremost];
  const isReady = reads.every(({ isSuccess, isPlaceholderData }) => isSuccess && !isPlaceholderData);
  return { mandates, isReady, error: reads.find(({ error }) => error)?.error };
}

function join(first: MandateView[], second?: MandateView[]): MandateView[] {
  return second ? [...new Map([...first, ...second].map((mandate) => [mandate.id, mandate])).values()] : first;
}
