import { useMemo, useState } from "react";
import { type Edit, edited, read, stepsOf } from "./document";

const MOST_UNDOS = 100;

type Change = { what: string; before: string; after: string };
export type Editor = ReturnType<typeof useEditor>;

/** Edits the text as a document. While it cannot be read, `steps` are the last that could. */
export function useEditor(text: string, onText: (text: string) => void) {
  const { file, obstacle } = useMemo(() => read(text), [text]);
  const current = useMemo(() => (obstacle ? undefined : stepsOf(file)), [file, obstacle]);
  const [steps, setSteps] = useState(current ?? []);
  if (current && current !== steps) setSteps(current);

  const [changes, setChanges] = useState<Change[]>([]);
  // Undoing across an edit that was made in the text would throw that edit away.
  const history = changes.at(-1)?.after === text ? changes : [];
  const last = history.at(-1);
  return {
    text,
    file,
    steps: current ?? steps,
    obstacle,
    lastChange: last?.what,
    /** Changes in a row with the same `what` are undone as one. */
    apply(what: string, edit: Edit): { text: string; error?: string } {
      if (obstacle) return { text, error: obstacle };
      try {
        const after = edited(text, edit);
        const [earlier, before] = last?.what === what ? [history.slice(0, -1), last.before] : [history, text];
        setChanges([...earlier, { what, before, after }].slice(-MOST_UNDOS));
        onText(after);
        return { text: after };
      } catch (error) {
        return { text, error: error instanceof Error ? error.message : String(error) };
      }
    },
    undo() {
      if (!last) return;
      setChanges(history.slice(0, -1));
      onText(last.before);
    },
  };
}
