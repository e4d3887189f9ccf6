import type { ReactNode } from "react";
import { useChooser } from "../api";
import { Button, Dialog, ErrorNote, Field, TextInput } from "../components";

type FormProps = {
  title: string;
  submitLabel: string;
  action: { isPending: boolean; error: { message: string } | null };
  wide?: boolean;
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
};

export function FormDialog({ submitLabel, action, children, ...rest }: FormProps) {
  const footer = (
    <>
      <Button onClick={rest.onClose}>Cancel</Button>
      <Button type="submit" variant="primary" busy={action.isPending}>
        {submitLabel}
      </Button>
    </>
  );
  return (
    <Dialog {...rest} footer={footer}>
      {children}
      <ErrorNote error={action.error} />
    </Dialog>
  );
}

type PathProps = {
  label: string;
  hint?: string;
  /** The name to suggest for a file that is to be written. Without it, an existing file is chosen. */
  newName?: string;
  value: string;
  onChange: (path: string) => void;
};

export function PathField({ label, hint, newName, value, onChange }: PathProps) {
  const browse = useChooser(onChange);
  return (
    <Field label={label} hint={hint} error={browse.error?.message}>
      <div className="row identities-inline">
        <TextInput mono value={value} onChange={onChange} />
        <Button busy={browse.isPending} onClick={() => browse.mutate(newName ? { newFile: newName } : "file")}>
          Browse…
        </Button>
      </div>
    </Field>
  );
}
