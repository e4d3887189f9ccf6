import { useState } from "react";
import { type Starter, useAction, useChooser } from "../api";
import { Button, type Choice, Dialog, Field, Select, TextInput } from "../components";
import { navigate } from "../shell";
import { followSwitch, useWorkspace } from "./current";

const STARTERS: Choice<Starter>[] = [
  { value: "echo", label: "Echo: one agent to build on" },
  { value: "travel", label: "Travel: agents that delegate and spend" },
];
/** A window has no working folder that the user could know. */
const FULL_PATH = /^([\\/]|[a-z]:[\\/])/i;

export function ProjectDialog({ purpose, onClose }: { purpose: "open" | "create"; onClose: () => void }) {
  const userFolder = useWorkspace().data?.userFolder ?? "~";
  const [typed, setTyped] = useState("");
  const [starter, setStarter] = useState<Starter>("echo");
  const [partial, setPartial] = useState(false);
  const onSuccess = () => followSwitch().then(onClose);
  const open = useAction("open_project", { onSuccess });
  const create = useAction("create_project", {
    onSuccess: () => onSuccess().then(() => navigate({ screen: "start" })),
  });
  const browse = useChooser(setTyped);
  const creating = purpose === "create";
  const action = creating ? create : open;

  const submit = () => {
    const path = typed.trim().replace(/^~(?=$|[\\/])/, () => userFolder);
    setPartial(!FULL_PATH.test(path));
    if (!FULL_PATH.test(path)) return;
    if (creating) create.mutate({ path, starter });
    else open.mutate({ path });
  };
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" busy={action.isPending}>
        {creating ? "Create project" : "Open project"}
      </Button>
    </>
  );
  return (
    <Dialog title={creating ? "Create a project" : "Open a folder"} onClose={onClose} onSubmit={submit} footer={footer}>
      <div className="workspace-folder">
        <Field
          label="Folder"
          hint={creating ? "It is made if it is not there. No file is overwritten." : "Opening a project runs nothing."}
          error={partial ? "start the path with ~/ or /, or browse for it" : (action.error ?? browse.error)?.message}
        >
          <TextInput mono placeholder="~/my-agents" value={typed} onChange={setTyped} />
        </Field>
        <Button busy={browse.isPending} onClick={() => browse.mutate("folder")}>
          Browse…
        </Button>
      </div>
      {creating && (
        <Field label="Starter">
          <Select value={starter} options={STARTERS} onChange={setStarter} />
        </Field>
      )}
      <p className="muted small">Runs and served agents of the current project stop when you switch.</p>
    </Dialog>
  );
}
