import { useState } from "react";
import { type Identity, useAction } from "../api";
import { Field, FormDialog, TextInput } from "../components";

export function RenameDialog({ identity, onClose }: { identity: Identity; onClose: () => void }) {
  const [name, setName] = useState(identity.name);
  const rename = useAction("rename_identity", { onSuccess: onClose });
  const hint =
    identity.own && !identity.human
      ? "A project agent whose file states no DID finds its identity by name, and gets a new one if there is none."
      : "The name is used on this machine alone.";
  return (
    <FormDialog
      title={`Rename ${identity.name}`}
      submitLabel="Rename"
      busy={rename.isPending}
      error={rename.error}
      onSubmit={() => rename.mutate({ who: identity.did, name })}
      onClose={onClose}
    >
      <Field label="Name" hint={hint}>
        <TextInput value={name} onChange={setName} />
      </Field>
    </FormDialog>
  );
}
