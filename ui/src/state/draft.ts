import { createStore, type Store, useStore } from "./store";

const drafts = new Map<string, unknown>();

/** `useState` that survives leaving the screen and, with `persist`, a restart. Never persist a secret. */
export function useDraft<T>(key: string, initial: T, { persist = false } = {}): [T, Store<T>["set"]] {
  if (!drafts.has(key)) drafts.set(key, createStore(initial, persist ? `draft:${key}` : undefined));
  const store = drafts.get(key) as Store<T>;
  return [useStore(store), store.set];
}

/** Drops every draft but the widths of panes, which belong to the window and not to a project. */
export function forgetDrafts() {
  for (const key of drafts.keys()) if (!key.startsWith("pane:")) drafts.delete(key);
  for (const key of Object.keys(localStorage)) if (/^draft:(?!pane:)/.test(key)) localStorage.removeItem(key);
}
