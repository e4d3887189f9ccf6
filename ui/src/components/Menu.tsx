import "./Menu.css";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { type ReactNode, type Ref, type ToggleEvent, useId, useRef } from "react";
import { OfferedAction } from "../shell/actions";
import { Button, IconButton } from "./Button";
import { moveFocus } from "./moveFocus";

export type MenuItem = {
  label: string;
  onSelect: () => void;
  icon?: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  /** For one that a stray match and Enter must not set off. */
  notInPalette?: boolean;
};
type MenuProps = { label: string; items: MenuItem[]; children?: ReactNode; ref?: Ref<HTMLButtonElement> };

const GAP = 4;

/** Its button shows `children`, or three dots when there are none. Its items are in the command palette too. */
export function Menu({ label, items, children, ref }: MenuProps) {
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const trigger = { ref, popoverTarget: id, "aria-haspopup": "menu" } as const;
  return (
    <>
      {children ? (
        <Button variant="ghost" title={label} {...trigger}>
          {children}
        </Button>
      ) : (
        <IconButton icon={Ellipsis} label={label} {...trigger} />
      )}
      <div
        ref={menu}
        id={id}
        popover="auto"
        role="menu"
        aria-label={label}
        className="menu overlay"
        onToggle={place}
        onKeyDown={(event) => moveFocus(event, "menuitem")}
      >
        {items.map(({ label, icon: Icon, danger, disabled, onSelect }) => (
          <button
            key={label}
            type="button"
            role="menuitem"
            data-tone={danger ? "refused" : undefined}
            disabled={disabled}
            onClick={() => {
              menu.current?.hidePopover();
              onSelect();
            }}
          >
            {Icon && <Icon />}
            <span className="truncate">{label}</span>
          </button>
        ))}
      </div>
      {items
        .filter((item) => !item.notInPalette)
        .map((item) => (
          <OfferedAction
            key={item.label}
            label={item.label}
            group={label}
            enabled={!item.disabled}
            run={item.onSelect}
          />
        ))}
    </>
  );
}

function place({ currentTarget: menu, newState }: ToggleEvent<HTMLDivElement>) {
  const anchor = menu.previousElementSibling?.getBoundingClientRect();
  menu.toggleAttribute("data-placed", newState === "open");
  if (newState !== "open" || !anchor) return;
  const fitsBelow = anchor.bottom + GAP + menu.offsetHeight < innerHeight;
  menu.style.top = `${fitsBelow ? anchor.bottom + GAP : Math.max(GAP, anchor.top - GAP - menu.offsetHeight)}px`;
  menu.style.left = `${anchor.left + menu.offsetWidth < innerWidth ? anchor.left : anchor.right - menu.offsetWidth}px`;
  menu.querySelector<HTMLElement>("button:enabled")?.focus();
}
