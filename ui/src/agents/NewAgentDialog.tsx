import { useState } from "react";
import { useAction, useQueryOf } from "../api";
import { Field, FormDialog, Select, TextInput } from "../components";
import { navigate } from "../shell";

export function NewAgentDialog({ onClose }: { onClose: () => void }) {
  const [title, setTitle] = useState("");
  const name = title
    .toLowerCase()
    .match(/[\p{L}\p{N}_]+/gu)
    ?.join("-");
  const templates = useQueryOf("agent_templates", {}, []).data ?? [];
  const [chosen, setChosen] = useState("");
  const template = templates.find(({ name }) => name === chosen);
  const onSuccess = (_: unknown, { name }: { name: string }) => {
    navigate({ screen: "agents", name });
    onClose();
  };
  const save = useAction("save_agent", { onSuccess });
  const copy = useAction("add_agent_from_template", { onSuccess });
  const create = template ? copy : save;
  const needs = template ? [...template.servers, ...template.agents] : [];
  const manifest = {
    $schema: "../.schemas/agent.json",
    arohaProtocolVersion: "1.0",
    name: title.trim(),
    provider: "scripted",
  };
  const submit = () => {
    if (!name) return;
    if (template) copy.mutate({ name, template: template.name });
    else save.mutate({ name, text: `${JSON.stringify(manifest, null, 2)}\n`, revision: null });
  };
  return (
    <FormDialog
      title="New agent"
      onClose={onClose}
      onSubmit={submit}
      submitLabel="Create agent"
      disabled={!name}
      busy={create.isPending}
    >
      <Field
        label="Name"
        hint={`Saved as agents/${name ?? "…"}.json.${template ? "" : " It echoes until you choose a model."}`}
        error={create.error?.message}
      >
        <TextInput value={title} onChange={setTitle} />
      </Field>
      <Field
        label="Start from"
        hint={
          template && `${template.description}${needs.length ? ` (also adds, if missing: ${needs.join(", ")})` : ""}`
        }
      >
        <Select
          value={chosen}
          options={[
            { value: "", label: "A blank agent" },
            ...templates.map(({ name }) => ({ value: name, label: name })),
          ]}
          onChange={setChosen}
        />
      </Field>
    </FormDialog>
  );
}
