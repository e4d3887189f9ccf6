import "./List.css";
import type { LucideIcon } from "lucide-react";
import { Children, isValidElement, type KeyboardEvent, type ReactNode } from "react";
import { moveFocus } from "./moveFocus";
import { useGrowing } from "./useGrowing";

export function List({ label, children }: { label: string; children: ReactNode }) {
  const rows = Children.toArray(children);
  const selected = rows.findIndex((row) => isValidElement<{ selected?: boolean }>(row) && row.props.selected);
  const [shown, end] = useGrowing(rows, selected);
  return (
    <div className="list" role="listbox" aria-label={label} onKeyDown={onListKey}>
      {shown}
      {end}
    </div>
  );
}

/** The arrows choose a row, and Tab leaves the list in one press however long it is. */
function onListKey(event: KeyboardEvent) {
  if (event.key !== "Tab") return moveFocus(event, "option")?.click();
  const rows = [...event.currentTarget.querySelectorAll<HTMLElement>("[role=option]")];
  rows.at(event.shiftKey ? 0 : -1)?.focus({ preventScroll: true });
}

type ListRowProps = {
  title: ReactNode;
  detail?: ReactNode;
  icon?: LucideIcon;
  trailing?: ReactNode;
  selected: boolean;
  onSelect: () => void;
};

export function ListRow({ title, detail, icon: Icon, trailing, selected, onSelect }: ListRowProps) {
  return (
    <button type="button" role="option" className="list-row" aria-selected={selected} onClick={onSelect}>
      {Icon && <Icon />}
      <span className="grow">
        <span className="list-title truncate">{title}</span>
        {detail && <span className="list-detail truncate">{detail}</span>}
      </span>
      {trailing}
    </button>
  );
}
