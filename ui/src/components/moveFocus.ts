import type { KeyboardEvent } from "react";

/** Moves the focus among the items with `role` on an arrow, Home or End key, and returns the item reached. */
export function moveFocus(event: KeyboardEvent, role: string): HTMLElement | undefined {
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>(`[role=${role}]:enabled`)];
  const at = items.indexOf(document.activeElement as HTMLElement);
  const [back, forward] = role === "tab" ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  const target = { [back]: at - 1, [forward]: at + 1, Home: 0, End: items.length - 1 }[event.key];
  if (target === undefined) return undefined;
  event.preventDefault();
  items[target]?.focus();
  return items[target];
}
