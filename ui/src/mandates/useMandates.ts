import { useEffect } from "react";
import { call, type MandateView, refetchChanged, useForemostMandates } from "../api";
import { hasEnded } from "./words";

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
const SETTLE_MS = 50;

/** The foremost mandates, read again at the moment when the next one starts or ends. One timer waits for that. */
export function useMandates(limit: number) {
  const query = useForemostMandates(limit);
  const { data, dataUpdatedAt } = query;
  useEffect(() => {
    if (!data || !dataUpdatedAt) return;
    let timer: number | undefined;
    let cancelled = false;
    void nextTurn(data).then((turn) => {
      if (cancelled || turn === Infinity) return;
      const wait = Math.min(LONGEST_TIMEOUT_MS, Math.max(0, turn - Date.now()) + SETTLE_MS);
      timer = setTimeout(() => refetchChanged([{ type: "changed", topic: "mandates" }]), wait);
    });
    return () => {
      cancelled = true;
      clearTimeout(timer);
    };
  }, [data, dataUpdatedAt]);
  return query;
}

async function nextTurn(mandates: MandateView[]): Promise<number> {
  const ends = mandates.filter((mandate) => !hasEnded(mandate)).map(({ endsAt }) => Date.parse(endsAt));
  const waiting = mandates.filter(({ state }) => state === "notYetValid");
  const details = await Promise.allSettled(waiting.map(({ id }) => call("mandate", { id })));
  const starts = details
    .map((detail) => Date.parse((detail.status === "fulfilled" && detail.value.terms.validFrom) || ""))
    .filter((start) => start > Date.now());
  return [...ends, ...starts].reduce((first, time) => Math.min(first, time), Infinity);
}
