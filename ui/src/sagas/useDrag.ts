import { type PointerEvent as ReactPointerEvent, useEffect, useEffectEvent, useState } from "react";

const SLACK = 6;

type Kind = "move" | "connect";
/** `x` and `y` are how far the pointer has gone, and `to` is the row that it is over. */
export type Drag = { kind: Kind; from: number; to: number; x: number; y: number };
type Press = { kind: Kind; from: number; x: number; y: number; list: Element };

/** Drags from one row of a listbox to another. Escape gives it up. */
export function useDrag(rowAt: (y: number) => number, onDrop: (drag: Drag) => void) {
  const [press, setPress] = useState<Press>();
  const [drag, setDrag] = useState<Drag>();
  const follow = useEffectEvent((event: PointerEvent | KeyboardEvent) => {
    if (!press) return;
    if (event instanceof PointerEvent && event.type !== "pointercancel") {
      const top = event.clientY - press.list.getBoundingClientRect().top;
      const now = { kind: press.kind, from: press.from, to: rowAt(top), x: event.clientX - press.x, y: top - press.y };
      const hasBegun = drag || Math.hypot(now.x, now.y) > SLACK;
      if (event.type === "pointermove") return setDrag(hasBegun ? now : undefined);
      if (hasBegun) onDrop(now);
    } else if (event instanceof KeyboardEvent && event.key !== "Escape") return;
    setPress(undefined);
    setDrag(undefined);
  });
  useEffect(() => {
    if (!press) return;
    const listening = new AbortController();
    for (const type of ["pointermove", "pointerup", "pointercancel", "keydown"] as const) {
      window.addEventListener(type, (event) => follow(event), { signal: listening.signal });
    }
    return () => listening.abort();
  }, [press]);

  const begin = (kind: Kind, from: number) => (event: ReactPointerEvent) => {
    const list = event.currentTarget.closest("[role=listbox]");
    if (event.button !== 0 || !list) return;
    setPress({ kind, from, list, x: event.clientX, y: event.clientY - list.getBoundingClientRect().top });
  };
  return { drag, begin };
}
