import { ChevronsUpDown, Folder, FolderOpen, FolderPlus, Plane } from "lucide-react";
import { useRef } from "react";
import { useAction } from "../api";
import { Menu, onDemand } from "../components";
import { createStore, toastError, useShortcut, useStore } from "../shell";
import { followSwitch, useWorkspace } from "./current";

const ProjectDialog = onDemand(() => import("./ProjectDialog"), "ProjectDialog");

type Purpose = "open" | "create";
const asked = createStore<Purpose | null>(null);
export const askForProject = (purpose: Purpose) => asked.set(purpose);

export function ProjectSwitcher() {
  const workspace = useWorkspace().data;
  const button = useRef<HTMLButtonElement>(null);
  const dialog = useStore(asked);
  const open = useAction("open_project", { onSuccess: followSwitch, onError: toastError });
  const openExample = useAction("open_example", { onSuccess: followSwitch, onError: toastError });
  const showMenu = () => button.current?.click();
  useShortcut({ label: "Switch project", group: "Window", shortcut: "switchProject", run: showMenu });

  const recent = (workspace?.recent ?? []).map((path) => ({
    label: path.replace(/^(.*)[\\/]([^\\/]+)$/, "$2 · $1"),
    icon: Folder,
    notInPalette: true,
    onSelect: () => open.mutate({ path }),
  }));
  const items = [
    ...recent,
    {
      label: "Travel example",
      icon: Plane,
      notInPalette: true,
      disabled: workspace?.isExample,
      onSelect: () => openExample.mutate({}),
    },
    { label: "Open a folder…", icon: FolderOpen, onSelect: () => askForProject("open") },
    { label: "Create a project…", icon: FolderPlus, onSelect: () => askForProject("create") },
  ];
  return (
    <>
      <Menu ref={button} label="Switch project" items={items}>
        <span className="rail-label" title={workspace?.projectPath}>
          {workspace?.isExample ? "Travel example" : (workspace?.projectName ?? "Mandate Studio")}
        </span>
        <ChevronsUpDown />
      </Menu>
      {dialog && <ProjectDialog purpose={dialog} onClose={() => asked.set(null)} />}
    </>
  );
}
