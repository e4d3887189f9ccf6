import { Search } from "lucide-react";
import logo from "../../../icons/icon.svg";
import { type ScreenEntry, screens } from "../screens";
import { ProjectSwitcher } from "../workspace/ProjectSwitcher";
import { describeShortcut } from "./actions";
import { revisit, type ScreenId } from "./router";

export function Rail({ current, onOpenPalette }: { current: ScreenId; onOpenPalette: () => void }) {
  const entries = Object.entries(screens) as [ScreenId, ScreenEntry][];
  const item = ([id, { label, icon: Icon, badge: Badge, view }]: [ScreenId, ScreenEntry]) => (
    <button
      key={id}
      type="button"
      className="rail-item"
      data-screen={id}
      title={label}
      aria-current={id === current ? "page" : undefined}
      onPointerEnter={view.preload}
      onFocus={view.preload}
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
        <ProjectSwitcher />
      </div>
      {entries.filter(([, entry]) => !entry.footer).map(item)}
      <div className="grow" />
      {entries.filter(([, entry]) => entry.footer).map(item)}
      <button type="button" className="rail-item" title="Commands" onClick={onOpenPalette}>
        <Search />
        <span className="rail-label">Commands</span>
        <kbd>{describeShortcut("palette")}</kbd>
      </button>
    </nav>
  );
}
