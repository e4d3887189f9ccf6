import { useState } from "react";
import { type Starter, useAction } from "../api";
import { type Choice, Field, FormDialog, PathField, Select } from "../components";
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
  const creating = purpose === "create";
  const action = creating ? create : open;

  const submit = () => {
    const path = typed.trim().replace(/^~(?=$|[\\/])/, () => userFolder);
    setPartial(!FULL_PATH.test(path));
    if (!FULL_PATH.test(path)) return;
    if (creating) create.mutate({ path, starter });
    else open.mutate({ path });
  };
  return (
    <FormDialog
      title={creating ? "Create a project" : "Open a folder"}
      onClose={onClose}
      onSubmit={submit}
      submitLabel={creating ? "Create project" : "Open project"}
      busy={action.isPending}
    >
      <PathField
        label="Folder"
        hint={creating ? "It is made if it is not there. No file is overwritten." : "Opening a project runs nothing."}
        error={partial ? "start the path with ~/ or /, or browse for it" : action.error?.message}
        placeholder="~/my-agents"
        wanted="folder"
        value={typed}
        onChange={setTyped}
      />
      {creating && (
        <Field label="Starter">
          <Select value={starter} options={STARTERS} onChange={setStarter} />
        </Field>
      )}
      <p className="muted small">Runs and served agents of the current project stop when you switch.</p>
    </FormDialog>
  );
}
