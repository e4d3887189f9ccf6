import { useEffect, useSyncExternalStore } from "react";
import { act, type FileSource, queryClient, useAction, useQueryOf } from "../api";
import { createStore, useStore } from "../shell";

type FileKind = "agent" | "saga" | "suite" | "skill";
export type FileText = ReturnType<typeof useFileText>;
/** `base` is the revision of the file that the edit began from. */
type Draft = { text: string; base: string | null };

/** By folder, then by name. Each belongs to a file, so it waits there while another project is open. */
const drafts = createStore<Record<string, Record<string, Draft>>>({}, "agent-drafts");

const draftsIn = (project: string) => new Map(Object.entries(drafts.get()[project] ?? {}));

function setDraft(project: string, name: string, draft: Draft | undefined) {
  const kept = draftsIn(project);
  if (draft) kept.set(name, draft);
  else kept.delete(name);
  drafts.set((all) => ({ ...all, [project]: Object.fromEntries(kept) }));
}

/** The files with unsaved edits. It changes only when they do, not with each key that is pressed. */
export function useDraftNames(project: string): string[] {
  return JSON.parse(useSyncExternalStore(drafts.subscribe, () => JSON.stringify([...draftsIn(project).keys()])));
}

/** Saves the edits of those files, or of all, whether or not their editors are open. */
export async function saveDrafts(kind: FileKind, project: string, names?: string[]) {
  for (const [name, { text, base }] of draftsIn(project)) {
    if (names && !names.includes(name)) continue;
    const saved = await act(`save_${kind}`, { name, text, revision: base });
    queryClient.setQueryData([`${kind}_source`, { name }], saved);
    const typed = draftsIn(project).get(name)?.text ?? text;
    setDraft(project, name, typed === text ? undefined : { text: typed, base: saved.revision });
  }
}

/** A project file's text: the file's while there is no edit, and the edit's until it is saved or discarded. */
export function useFileText(kind: FileKind, project: string, name: string) {
  const source = useQueryOf(`${kind}_source`, { name }, ["project"]);
  const file = source.error ? undefined : source.data;
  useStore(drafts);
  const current = () => draftsIn(project).get(name);
  const draft = current();
  const keep = (text: string, base: string | null, onDisk?: FileSource) =>
    setDraft(project, name, text === onDisk?.text ? undefined : { text, base });

  const isOnDisk = draft !== undefined && draft.text === file?.text && !source.isFetching;
  useEffect(() => {
    if (isOnDisk) setDraft(project, name, undefined);
  }, [isOnDisk, project, name]);

  const saving = useAction(`save_${kind}`, {
    onSuccess: (saved) => {
      queryClient.setQueryData([`${kind}_source`, { name }], saved);
      // More may have been typed while it was being saved.
      keep(current()?.text ?? saved.text, saved.revision, saved);
    },
    onError: () => source.refetch(),
  });
  const saveOver = (revision: string | null) => draft && saving.mutate({ name, text: draft.text, revision });

  return {
    kind,
    name,
    /** From the project's folder. */
    path: source.data?.pathInProject ?? name,
    text: draft?.text ?? file?.text,
    dirty: draft !== undefined,
    readError: source.error,
    /** The file as it now is, if it changed underneath the edit. */
    theirs: draft && file && draft.base !== file.revision && !saving.isPending ? file : undefined,
    saving,
    edit(change: (text: string) => string) {
      const { text, base } = current() ?? { text: file?.text ?? "", base: file?.revision ?? null };
      keep(change(text), base, file);
    },
    save: () => saveOver(draft?.base ?? null),
    saveOver,
    /** Saves any edit, and goes on only if that worked. */
    saveAnd(next: () => void) {
      if (draft) saving.mutate({ name, text: draft.text, revision: draft.base }, { onSuccess: next });
      else next();
    },
    discard() {
      saving.reset();
      setDraft(project, name, undefined);
    },
  };
}
