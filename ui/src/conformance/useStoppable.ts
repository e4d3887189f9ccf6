import { useEffect, useRef, useState } from "react";
import { call, type ResultOf } from "../api";

const POLL_MS = 200;

type SoFar = "conformance_so_far" | "hijack_so_far";

/** Ids for long checks in Rust. The one under way is stopped when its caller goes. */
export function useStoppable() {
  const [id, setId] = useState("");
  const [stopped, setStopped] = useState(false);
  const latest = useRef("");
  useEffect(() => () => void call("stop_checking", { id: latest.current }), []);
  const next = () => {
    latest.current = crypto.randomUUID();
    setId(latest.current);
    setStopped(false);
    return latest.current;
  };
  const stop = () => {
    setStopped(true);
    void call("stop_checking", { id });
  };
  return { id, next, stop, stopped };
}

/** How far the check with this id had got when it was last seen under way. */
export function useSoFar<Name extends SoFar>(name: Name, id: string, isOn: boolean) {
  const [seen, setSeen] = useState<{ id: string; soFar: NonNullable<ResultOf<Name>> }>();
  useEffect(() => {
    if (!isOn) return;
    const ask = async () => {
      // The check itself reports whatever has gone wrong.
      const soFar = await call<SoFar>(name, { id }).catch(() => null);
      if (soFar) setSeen({ id, soFar: soFar as NonNullable<ResultOf<Name>> });
    };
    const timer = setInterval(ask, POLL_MS);
    return () => clearInterval(timer);
  }, [name, id, isOn]);
  return seen?.id === id ? seen.soFar : undefined;
}
