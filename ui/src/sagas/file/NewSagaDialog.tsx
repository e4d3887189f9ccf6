import { useState } from "react";
import { useAction } from "../../api";
import { Field, FormDialog, TextInput } from "../../components";
import { navigate } from "../../shell";

const OUTLINE = `# yaml-language-server: $schema=../.schemas/saga.json
inputs:
  city: Auckland
steps:
  # With no "agent", the project's agents that offer the capability quote, and the best offer wins.
  - name: flight
    capability: book-flights
    params: {to: "{{inputs.city}}"}
    amountUsd: 250
    approval: true
`;

export function NewSagaDialog({ onClose }: { onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const name = typed.trim().replace(/\s+/g, "-");
  const create = useAction("save_saga", {
    onSuccess: (_, { name }) => {
      navigate({ screen: "sagas", file: name });
      onClose();
    },
  });
  return (
    <FormDialog
      title="New saga"
      onClose={onClose}
      onSubmit={() => create.mutate({ name, text: OUTLINE })}
      submitLabel="Create saga"
      disabled={!name}
      busy={create.isPending}
    >
      <Field label="Name" hint={`Saved as sagas/${name || "…"}.yaml.`} error={create.error?.message}>
        <TextInput value={typed} onChange={setTyped} />
      </Field>
    </FormDialog>
  );
}
