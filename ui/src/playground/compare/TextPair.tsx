import { diffWordsWithSpace } from "diff";
import { memo } from "react";
import { DIFF_TIMEOUT_MS } from "./align";

/** Two texts side by side, with the words that only one of them has marked. */
export const TextPair = memo(function TextPair({ left, right, mono }: { left: string; right: string; mono?: boolean }) {
  const changes = diffWordsWithSpace(left, right, { timeout: DIFF_TIMEOUT_MS }) ?? [
    { value: left, added: false, removed: true },
    { value: right, added: true, removed: false },
  ];
  const side = (Mark: "del" | "ins", absent: "added" | "removed") => (
    <p className={mono ? "compare-text mono" : "compare-text"}>
      {Object.entries(changes).map(([position, change]) => {
        if (change[absent]) return null;
        return change.added || change.removed ? <Mark key={position}>{change.value}</Mark> : change.value;
      })}
    </p>
  );
  return (
    <div className="compare-pair">
      {side("del", "added")}
      {side("ins", "removed")}
    </div>
  );
});
