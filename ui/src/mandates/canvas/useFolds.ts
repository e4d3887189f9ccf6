import { useCallback, useEffect, useState } from "react";
import { type Branch, type Forest, lineage } from "./forest";

type Folds = {
  /** What expires after this stays in view, so that nothing vanishes while it is being read. */
  since: number;
  revealed: ReadonlySet<string>;
  collapsed: ReadonlySet<string>;
};

const fresh = (): Folds => ({ since: Date.now(), revealed: new Set(), collapsed: new Set() });

function isQuiet(branch: Branch | undefined, since: number): boolean {
  if (branch?.kind !== "mandate") return false;
  const { state, origin, endsAt } = branch.mandate;
  return state === "revoked" || origin === "default" || (state === "expired" && Date.parse(endsAt) < since);
}

/** Ended and automatic branches start folded. Selecting a mandate unfolds the way to it. */
export function useFolds(forest: Forest, selected: string | undefined) {
  const [folds, setFolds] = useState(fresh);
  const reveal = useCallback((keys: string[], under: string[]) => {
    setFolds(({ since, revealed, collapsed }) => ({
      since,
      revealed: new Set([...revealed, ...keys]),
      collapsed: new Set([...collapsed].filter((key) => !under.includes(key))),
    }));
  }, []);
  const way = JSON.stringify(lineage(forest.byKey.get(selected ?? "")));
  useEffect(() => {
    const keys: string[] = JSON.parse(way);
    if (keys.length > 0) reveal(keys, keys.slice(1));
  }, [way, reveal]);

  const isFolded = useCallback(
    (branch: Branch) =>
      folds.collapsed.has(branch.parent?.key ?? "") ||
      (isQuiet(branch, folds.since) && !isQuiet(branch.parent, folds.since) && !folds.revealed.has(branch.key)),
    [folds],
  );
  const unfold = ({ key, children }: Branch) => {
    const liveOnesFirst = folds.collapsed.has(key) && children.some((child) => !isQuiet(child, folds.since));
    reveal(liveOnesFirst ? [] : children.map((child) => child.key), [key]);
  };
  const toggle = (branch: Branch) => {
    if (branch.children.every(isFolded)) return unfold(branch);
    setFolds({ ...folds, collapsed: new Set([...folds.collapsed, branch.key]) });
  };
  return {
    isFolded,
    unfold,
    toggle,
    unfoldAll: () => setFolds({ ...fresh(), revealed: new Set(forest.byKey.keys()) }),
    foldEnded: () => setFolds(fresh()),
  };
}
