import "./useGrowing.css";
import { useState } from "react";

/** Up to this many are all drawn at once. */
const FEW = 100;
const STEP = 30;

/**
 * The start of a long list, and an element to put after it which brings more whenever it is scrolled into view. The
 * item at `needed` is always among them.
 */
export function useGrowing<Item>(items: readonly Item[], needed = 0) {
  const [reached, setReached] = useState(0);
  const count = items.length <= FEW ? items.length : Math.max(reached, needed) + STEP;
  const watch = (end: HTMLDivElement) => {
    const observer = new IntersectionObserver((seen) => seen.some((it) => it.isIntersecting) && setReached(count));
    observer.observe(end);
    return () => observer.disconnect();
  };
  // It reaches back over the last rows, so that more are there before the end is.
  const end = count < items.length && <div ref={watch} className="growing-end" aria-hidden="true" />;
  return [items.slice(0, count), end] as const;
}
