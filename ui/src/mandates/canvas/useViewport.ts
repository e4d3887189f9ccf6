import { type PointerEvent, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { bottomOf, type Layout, NODE_WIDTH, type Placed } from "./layout";

export const ZOOM = { least: 0.4, readable: 0.8, most: 1.5, step: 1.2 };
/** The drawn area moves in steps of this many pixels, so most frames of a pan render nothing. */
const TILE = 300;
const CLEARANCE = 48;
const DRAG_THRESHOLD = 4;

/** Pans by the browser's own scrolling, and says which part of the layout is worth drawing. */
export function useViewport(layout: Layout, focus: Placed | undefined, onClickBackground: () => void) {
  const ref = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [tile, setTile] = useState(0);
  const [chosenZoom, setChosenZoom] = useState<number>();
  const fitHeight = Math.min(1, (size.height - CLEARANCE) / layout.height);
  const fit = Math.min(fitHeight, size.width / layout.width);
  const zoom = chosenZoom ?? (fit >= ZOOM.readable ? fit : Math.max(ZOOM.readable, fitHeight));
  const centre = useRef<{ x: number; y: number }>(undefined);
  const grip = useRef<{ x: number; y: number; left: number; top: number }>(undefined);

  const onScroll = () => setTile(Math.floor((ref.current?.scrollLeft ?? 0) / zoom / TILE));
  const zoomTo = (wanted: number) => {
    const { scrollLeft = 0, scrollTop = 0 } = ref.current ?? {};
    const next = Math.min(ZOOM.most, Math.max(ZOOM.least, wanted));
    if (next === zoom) return;
    centre.current = { x: (scrollLeft + size.width / 2) / zoom, y: (scrollTop + size.height / 2) / zoom };
    setChosenZoom(next);
  };
  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomTo(zoom * Math.exp(-event.deltaY / 400));
  });

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => setSize({ width: element.offsetWidth, height: element.offsetHeight });
    const observer = new ResizeObserver(measure);
    // Measured before the first paint, so that the forest does not jump to its zoom.
    measure();
    const wheel = (event: WheelEvent) => onWheel(event);
    observer.observe(element);
    // React's own wheel listener is passive, and so cannot stop the page from zooming.
    element.addEventListener("wheel", wheel, { passive: false });
    return () => {
      observer.disconnect();
      element.removeEventListener("wheel", wheel);
    };
  }, []);

  const { x, y } = focus ?? {};
  const bottom = focus && bottomOf(focus);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element || size.width === 0) return;
    if (centre.current) {
      element.scrollTo(centre.current.x * zoom - size.width / 2, centre.current.y * zoom - size.height / 2);
      centre.current = undefined;
    } else if (x !== undefined && y !== undefined && bottom !== undefined) {
      const offCentre = Math.abs(x * zoom - element.scrollLeft - size.width / 2);
      if (offCentre + (NODE_WIDTH / 2) * zoom > size.width / 2) element.scrollLeft = x * zoom - size.width / 2;
      const lowest = bottom * zoom + CLEARANCE - size.height;
      element.scrollTop = Math.min(Math.max(element.scrollTop, lowest), y * zoom - CLEARANCE);
    }
    setTile(Math.floor(element.scrollLeft / zoom / TILE));
  }, [x, y, bottom, zoom, size]);

  const onPointerDown = ({ target, currentTarget, button, pointerId, clientX, clientY }: PointerEvent) => {
    // The scrollbars belong to the container itself, and the background to what it scrolls.
    if (button !== 0 || target === currentTarget || (target as Element).closest("[role=treeitem], button")) return;
    grip.current = { x: clientX, y: clientY, left: currentTarget.scrollLeft, top: currentTarget.scrollTop };
    currentTarget.setPointerCapture(pointerId);
  };
  const onPointerMove = ({ currentTarget, clientX, clientY }: PointerEvent) => {
    const from = grip.current;
    if (from) currentTarget.scrollTo(from.left + from.x - clientX, from.top + from.y - clientY);
  };
  const onPointerUp = ({ clientX, clientY }: PointerEvent) => {
    const from = grip.current;
    if (from && Math.hypot(from.x - clientX, from.y - clientY) < DRAG_THRESHOLD) onClickBackground();
  };
  const onLostPointerCapture = () => {
    grip.current = undefined;
  };

  return {
    zoom,
    zoomTo,
    fit,
    left: (tile - 1) * TILE,
    right: (tile + 2) * TILE + size.width / zoom,
    scroller: { ref, onScroll, onPointerDown, onPointerMove, onPointerUp, onLostPointerCapture },
  };
}
