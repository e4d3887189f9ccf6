import { useState } from "react";
import { useAction } from "../api";
import { Button, Dialog, Field, TextInput } from "../components";
import { navigate } from "../shell";

export function NewAgentDialog({ onClose }: { onClose: () => void }) {
  const [title, setTitle] = useState("");
  const name = title
    .toLowerCase()
    .match(/[\p{L}\p{N}_]+/gu)
    ?.join("-");
  const create = useAction("save_agent", {
    onSuccess: (_, { name }) => {
      navigate({ screen: "agents", name });
      onClose();
    },
  });
  const manifest = {
    $schema: "../.schemas/agent.json",
    arohaProtocolVersion: "1.0",
    name: title.trim(),
    provider: "scripted",
  };
  const submit = () => name && create.mutate({ name, text: `${JSON.stringify(manifest, null, 2)}\n`, revision: null });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" disabled={!name} busy={create.isPending}>
        Create agent
      </Button>
    </>
  );
  return (
    <Dialog title="New agent" onClose={onClose} onSubmit={submit} footer={footer}>
      <Field
        label="Name"
        hint={`Saved as agents/${name ?? "…"}.json. It echoes until you choose a model.`}
        error={create.error?.message}
      >
        <TextInput value={title} onChange={setTitle} />
      </Field>
    </Dialog>
  );
}
