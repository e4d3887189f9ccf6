import { useEffect, useEffectEvent } from "react";
import { createStore } from "../state/store";

/** Every shortcut in the window. The palette, the key handler and tooltips all read this table. */
export const shortcuts = {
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
export type Action = { label: string; shortcut?: Shortcut; run: () => void };

export const actions = createStore<Action[]>([]);
const isMac = navigator.userAgent.includes("Mac");

/** Offers an action in the palette, and on its shortcut if it has one, while the caller is mounted. */
export function useShortcut({ label, shortcut, run, enabled = true }: Action & { enabled?: boolean }) {
  const onRun = useEffectEvent(run);
  useEffect(() => {
    if (!enabled) return;
    const action = { label, shortcut, run: () => onRun() };
    actions.set((all) => [action, ...all]);
    return () => actions.set((all) => all.filter((other) => other !== action));
  }, [label, shortcut, enabled]);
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
