import { Search } from "lucide-react";
import logo from "../../../icons/icon.svg";
import { type ScreenEntry, screens, slots } from "../screens";
import { describeShortcut } from "./actions";
import { revisit, type ScreenId } from "./router";

export function Rail({ current, onOpenPalette }: { current: ScreenId; onOpenPalette: () => void }) {
  const entries = Object.entries(screens) as [ScreenId, ScreenEntry][];
  const item = ([id, { label, icon: Icon, badge: Badge }]: [ScreenId, ScreenEntry]) => (
    <button
      key={id}
      type="button"
      className="rail-item"
      title={label}
      aria-label={label}
      aria-current={id === current ? "page" : undefined}
      onClick={() => revisit(id)}
    >
      <Icon />
      <span className="rail-label">{label}</span>
      <span className="rail-badge">{Badge && <Badge />}</span>
    </button>
  );
  return (
    <nav className="rail" aria-label="Screens">
      <div className="rail-top">
        <img src={logo} alt="" width={24} height={24} />
        {slots.projectSwitcher ? <slots.projectSwitcher /> : <strong className="rail-label">Mandate Studio</strong>}
      </div>
      {entries.filter(([, entry]) => !entry.footer).map(item)}
      <div className="grow" />
      {entries.filter(([, entry]) => entry.footer).map(item)}
      <button type="button" className="rail-item" title="Commands" aria-label="Commands" onClick={onOpenPalette}>
        <Search />
        <span className="rail-label">Commands</span>
        <kbd>{describeShortcut("palette")}</kbd>
      </button>
    </nav>
  );
}
