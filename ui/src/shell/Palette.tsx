import { Command } from "cmdk";
import { flushSync } from "react-dom";
import { useModal } from "../components/Dialog";
import { screens } from "../screens";
import { useStore } from "../state/store";
import { actions, describeShortcut } from "./actions";
import { revisit, type ScreenId } from "./router";

export function Palette({ onClose }: { onClose: () => void }) {
  const offered = useStore(actions).filter(({ shortcut }) => shortcut !== "palette");
  const modal = useModal(onClose);
  // The page is inert until the palette has closed, and an action may want to move the focus.
  const choose = (run: () => void) => () => {
    flushSync(onClose);
    run();
  };
  return (
    <dialog {...modal} className="palette overlay" aria-label="Commands">
      <Command label="Search commands" loop>
        <Command.Input placeholder="Search commands and screens" />
        <Command.List>
          <Command.Empty>No command matches.</Command.Empty>
          <Command.Group heading="Go to">
            {Object.entries(screens).map(([id, { label, icon: Icon }]) => (
              <Command.Item key={id} onSelect={choose(() => revisit(id as ScreenId))}>
                <Icon />
                {label}
              </Command.Item>
            ))}
          </Command.Group>
          <Command.Group heading="Actions">
            {offered.map(({ label, shortcut, run }) => (
              <Command.Item key={label} value={label} onSelect={choose(run)}>
                <span className="grow">{label}</span>
                {shortcut && <kbd>{describeShortcut(shortcut)}</kbd>}
              </Command.Item>
            ))}
          </Command.Group>
        </Command.List>
      </Command>
    </dialog>
  );
}
