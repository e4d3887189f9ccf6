import { Check, CircleDashed, LoaderCircle } from "lucide-react";
import type { HijackProgress } from "../api";
import { counted } from "../components";
import { ATTACKS } from "./attacks";

export function Progress({ progress }: { progress?: HijackProgress }) {
  const current = ATTACKS.findIndex(([attack]) => attack === progress?.attack);
  const which = progress && progress.mandates > 1 ? ` mandate ${progress.mandate} of ${progress.mandates}` : "";
  return (
    <div className="hijack-attack">
      <p className="muted small" role="status">
        {progress ? `Attacking${which}` : "Listing its tools"}
      </p>
      <ul aria-label="Attacks">
        {ATTACKS.map(([attack, label], place) => {
          const calls = progress?.tried[attack];
          const isAhead = place > current && calls === undefined;
          return (
            <li key={attack} className={isAhead ? "row muted" : "row"} aria-current={place === current}>
              {place === current ? <LoaderCircle className="spin" /> : isAhead ? <CircleDashed /> : <Check />}
              <span className="grow">{label}</span>
              {calls !== undefined && <span className="muted numeric">{counted(calls, "call")}</span>}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
