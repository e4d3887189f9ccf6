import { useSyncExternalStore } from "react";

type Update<T> = T | ((current: T) => T);
export type Store<T> = {
  get: () => T;
  set: (update: Update<T>) => void;
  subscribe: (listener: () => void) => () => void;
};

/** A value that outlives components. With a `storageKey` it also outlives the window. */
export function createStore<T>(initial: T, storageKey?: string): Store<T> {
  const saved = storageKey && localStorage.getItem(storageKey);
  let value: T = saved ? JSON.parse(saved) : initial;
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(update) {
      value = update instanceof Function ? update(value) : update;
      for (const listener of listeners) listener();
      if (storageKey) localStorage.setItem(storageKey, JSON.stringify(value) ?? "");
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}
