import { useState } from "react";
import { useAction } from "../../api";
import { Field, FormDialog, TextInput } from "../../components";
import { toast } from "../../shell";

export function TemplateDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const [name, setName] = useState("");
  const save = useAction("save_mandate_template", {
    onSuccess: () => {
      toast(`Saved mandates/${name.trim()}.yaml`);
      onClose();
    },
  });
  return (
    <FormDialog
      title="Save as a template"
      onClose={onClose}
      onSubmit={() => save.mutate({ name, id })}
      submitLabel="Save template"
      disabled={!name.trim()}
      busy={save.isPending}
    >
      <Field
        label="Name"
        hint="Its limits and lifetime go, unsigned, into the project's mandates folder."
        error={save.error?.message}
      >
        <TextInput value={name} placeholder="weekend-trip" onChange={setName} />
      </Field>
    </FormDialog>
  );
}
