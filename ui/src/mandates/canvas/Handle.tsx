import { Plus } from "lucide-react";
import { type PointerEvent, useRef, useState } from "react";
import { createPortal } from "react-dom";

type Point = { x: number; y: number };
type Drag = { from: Point; to: Point; holder?: string; name?: string };

const DRAG_THRESHOLD = 6;

/** Pressed, or dragged onto the canvas or anything with `data-holder`, it starts a mandate. */
export function Handle({ label, verb, onStart }: { label: string; verb: string; onStart: (to?: string) => void }) {
  const [drag, setDrag] = useState<Drag>();
  const dragged = useRef(false);
  const under = ({ clientX, clientY }: PointerEvent) => document.elementFromPoint(clientX, clientY);

  const move = (event: PointerEvent) => {
    const handle = event.currentTarget;
    if (!handle.hasPointerCapture(event.pointerId)) return;
    const { left, top, width, height } = handle.getBoundingClientRect();
    const [from, to] = [
      { x: left + width / 2, y: top + height / 2 },
      { x: event.clientX, y: event.clientY },
    ];
    dragged.current ||= Math.hypot(from.x - to.x, from.y - to.y) > width / 2 + DRAG_THRESHOLD;
    const target = under(event)?.closest<HTMLElement>("[data-holder]");
    const { holder, name } = target && !target.contains(handle) ? target.dataset : ({} as DOMStringMap);
    if (dragged.current) setDrag({ from, to, holder, name });
  };
  const drop = (event: PointerEvent) => {
    const target = under(event);
    const isBackHome = event.currentTarget.closest("[role=treeitem]")?.contains(target);
    if (drag && !isBackHome && target?.closest(".canvas")) onStart(drag.holder);
  };

  return (
    <>
      <button
        type="button"
        className="canvas-handle"
        tabIndex={-1}
        aria-label={label}
        title={`Drag or click to ${verb.toLowerCase()}`}
        data-dragging={drag && ""}
        onPointerDown={(event) => {
          dragged.current = false;
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={move}
        onPointerUp={drop}
        onLostPointerCapture={() => setDrag(undefined)}
        onClick={(event) => {
          event.stopPropagation();
          if (!dragged.current) onStart();
          dragged.current = false;
        }}
      >
        <Plus />
      </button>
      {drag && createPortal(<Thread drag={drag} verb={verb} />, document.body)}
    </>
  );
}

function Thread({ drag: { from, to, name }, verb }: { drag: Drag; verb: string }) {
  const middle = (from.y + to.y) / 2;
  return (
    <div className="canvas-thread">
      <svg aria-hidden="true">
        <path d={`M${from.x} ${from.y}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${to.y}`} />
        <circle cx={to.x} cy={to.y} r={4} />
      </svg>
      <span style={{ left: to.x, top: to.y }}>{name ? `${verb} to ${name}` : `${verb}…`}</span>
    </div>
  );
}
