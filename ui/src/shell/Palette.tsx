import { Command } from "cmdk";
import { flushSync } from "react-dom";
import { useModal } from "../components/Dialog";
import { screens } from "../screens";
import { useStore } from "../state/store";
import { type Action, actions, describeShortcut } from "./actions";
import { revisit, type ScreenId } from "./router";

const HERE = "This screen";
/** These follow the screens. Whatever else is offered belongs to the current screen, and comes first. */
const EVERYWHERE = ["Switch project", "Window"];

export function Palette({ onClose }: { onClose: () => void }) {
  const groups = groupActions(useStore(actions));
  const modal = useModal(onClose);
  // The page is inert until the palette has closed, and an action may want to move the focus.
  const choose = (run: () => void) => () => {
    flushSync(onClose);
    run();
  };
  const group = (heading: string) => (
    <Command.Group key={heading} heading={heading}>
      {groups.get(heading)?.map(({ label, shortcut, run }) => (
        <Command.Item key={label} value={`${label} ${heading === HERE ? "" : heading}`} onSelect={choose(run)}>
          <span className="grow truncate">{label}</span>
          {shortcut && <kbd>{describeShortcut(shortcut)}</kbd>}
        </Command.Item>
      ))}
    </Command.Group>
  );
  return (
    <dialog {...modal} className="palette overlay" aria-label="Commands">
      <Command label="Search commands" loop>
        <Command.Input placeholder="Search commands and screens" />
        <Command.Empty>No command matches.</Command.Empty>
        <Command.List label="Commands">
          {[...groups.keys()].filter((heading) => !EVERYWHERE.includes(heading)).map(group)}
          <Command.Group heading="Go to">
            {Object.entries(screens).map(([id, { label, icon: Icon }]) => (
              <Command.Item key={id} onSelect={choose(() => revisit(id as ScreenId))}>
                <Icon />
                {label}
              </Command.Item>
            ))}
          </Command.Group>
          {EVERYWHERE.map(group)}
        </Command.List>
      </Command>
    </dialog>
  );
}

/** By heading, in the order in which they were offered. A menu's item gives way to an action of the same name. */
function groupActions(newestFirst: Action[]): Map<string, Action[]> {
  const offered = newestFirst.filter(({ shortcut }) => shortcut !== "palette").reverse();
  const here = offered.filter(({ group }) => !group);
  const groups = new Map(here.length > 0 ? [[HERE, [] as Action[]]] : []);
  for (const action of offered) {
    const { label, group = HERE } = action;
    if (group !== HERE && here.some((other) => other.label === label.replace(/…$/, ""))) continue;
    groups.set(group, [...(groups.get(group) ?? []).filter((other) => other.label !== label), action]);
  }
  return groups;
}
