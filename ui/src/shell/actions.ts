import { useEffect, useEffectEvent } from "react";
import { createStore } from "../state/store";

/** Every shortcut in the window. The palette, the key handler and tooltips all read this table. */
const shortcuts = {
  palette: "Mod+K",
  switchProject: "Mod+P",
  create: "Mod+N",
  save: "Mod+S",
  run: "Mod+Enter",
  stop: "Mod+.",
  find: "Mod+F",
  back: "Mod+[",
  forward: "Mod+]",
} as const;

export type Shortcut = keyof typeof shortcuts;
/** `group` is its heading in the palette. */
export type Action = { label: string; shortcut?: Shortcut; group?: string; run: () => void };
type Offer = Action & { enabled?: boolean };

export const actions = createStore<Action[]>([]);
const isMac = navigator.userAgent.includes("Mac");

/** Offers an action in the palette, and on its shortcut if it has one, while the caller is mounted. */
export function useShortcut({ label, shortcut, group, run, enabled = true }: Offer) {
  const onRun = useEffectEvent(run);
  useEffect(() => {
    if (!enabled) return;
    const action = { label, shortcut, group, run: () => onRun() };
    actions.set((all) => [action, ...all]);
    return () => actions.set((all) => all.filter((other) => other !== action));
  }, [label, shortcut, group, enabled]);
}

/** `useShortcut` as an element, for an action in a list or under a condition. */
export function OfferedAction(offer: Offer) {
  useShortcut(offer);
  return null;
}

export function describeShortcut(shortcut: Shortcut): string {
  return shortcuts[shortcut].replace("Mod+", isMac ? "⌘" : "Ctrl+");
}

export function runShortcut(event: KeyboardEvent) {
  if (!(isMac ? event.metaKey : event.ctrlKey) || event.altKey || document.querySelector("dialog[open]")) return;
  const pressed = `Mod+${event.key}`.toLowerCase();
  const action = actions.get().find(({ shortcut }) => shortcut && shortcuts[shortcut].toLowerCase() === pressed);
  // Inside an editor the brackets indent.
  if (!action || ("[]".includes(event.key) && (event.target as HTMLElement).isContentEditable)) return;
  event.preventDefault();
  event.stopPropagation();
  action.run();
}
