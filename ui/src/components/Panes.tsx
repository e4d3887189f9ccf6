import "./Panes.css";
import { type PointerEvent, type ReactNode, useRef } from "react";
import { useDraft } from "../state/draft";

type PanesProps = {
  id: string;
  list?: ReactNode;
  inspector?: ReactNode;
  listWidth?: number;
  inspectorWidth?: number;
  children: ReactNode;
};

const MIN_WIDTH = 150;
const MAX_WIDTH = 900;
const KEY_STEPS: Record<string, number> = { ArrowLeft: -16, ArrowRight: 16 };

/** List, work area and inspector. Widths are remembered under `id`, and give way in a narrow window. */
export function Panes({ id, list, inspector, listWidth = 232, inspectorWidth = 340, children }: PanesProps) {
  return (
    <div className="panes">
      {list && (
        <SidePane id={id} side="list" initial={listWidth}>
          {list}
        </SidePane>
      )}
      <div className="pane" data-side="work">
        {children}
      </div>
      {inspector && (
        <SidePane id={id} side="inspector" initial={inspectorWidth}>
          {inspector}
        </SidePane>
      )}
    </div>
  );
}

function SidePane({
  id,
  side,
  initial,
  children,
}: {
  id: string;
  side: "list" | "inspector";
  initial: number;
  children: ReactNode;
}) {
  const [width, setWidth] = useDraft(`pane:${id}:${side}`, initial, { persist: true });
  const pane = useRef<HTMLDivElement>(null);
  const resize = (wanted: number) => setWidth(Math.round(Math.min(MAX_WIDTH, Math.max(MIN_WIDTH, wanted))));
  const drag = (event: PointerEvent) => {
    if (!pane.current || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const { left, right } = pane.current.getBoundingClientRect();
    resize(side === "list" ? event.clientX - left : right - event.clientX);
  };
  return (
    <div ref={pane} className="pane" data-side={side} style={{ flexBasis: width }}>
      {children}
      <hr
        tabIndex={0}
        aria-label={`Resize the ${side}`}
        aria-orientation="vertical"
        aria-valuenow={width}
        aria-valuemin={MIN_WIDTH}
        aria-valuemax={MAX_WIDTH}
        onPointerDown={(event) => {
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={drag}
        onDoubleClick={() => setWidth(initial)}
        onKeyDown={({ key }) => resize(width + (KEY_STEPS[key] ?? 0) * (side === "list" ? 1 : -1))}
      />
    </div>
  );
}
