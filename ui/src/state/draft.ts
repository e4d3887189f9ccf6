import { createStore, type Store, useStore } from "./store";

const drafts = new Map<string, unknown>();

/** `useState` that survives leaving the screen and, with `persist`, a restart. Never persist a secret. */
export function useDraft<T>(key: string, initial: T, { persist = false } = {}): [T, Store<T>["set"]] {
  if (!drafts.has(key)) drafts.set(key, createStore(initial, persist ? `draft:${key}` : undefined));
  const store = drafts.get(key) as Store<T>;
  return [useStore(store), store.set];
}
