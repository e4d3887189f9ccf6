import { useState } from "react";
import { type BackupSummary, useAction } from "../api";
import { Button, Callout, counted, Dialog, Field, FormDialog, PathField, sentence, TextInput } from "../components";
import { NEW_FILE } from "./FileDialogs";

export function BackupDialog({ restoring, onClose }: { restoring?: boolean; onClose: () => void }) {
  const [path, setPath] = useState("");
  const [passphrase, setPassphrase] = useState("");
  const [repeated, setRepeated] = useState("");
  const [differs, setDiffers] = useState(false);
  const action = useAction(restoring ? "restore_identities" : "back_up_identities");
  if (action.data)
    return <Summary title={restoring ? "Restored" : "Backed up"} summary={action.data} onClose={onClose} />;

  const submit = () => {
    const mistyped = !restoring && passphrase !== repeated;
    setDiffers(mistyped);
    if (!mistyped) action.mutate({ path: path.trim(), passphrase });
  };
  return (
    <FormDialog
      title={restoring ? "Restore a backup" : "Back up identities"}
      submitLabel={restoring ? "Restore" : "Back up"}
      busy={action.isPending}
      error={action.error}
      onSubmit={submit}
      onClose={onClose}
    >
      <p className="muted">
        {restoring
          ? "It is merged with what is here, and nothing here is lost. Everyone that the backup trusts becomes trusted."
          : "One encrypted file holds your identities with their keys and logs, and everyone you trust."}
      </p>
      {restoring ? (
        <PathField label="Backup file" wanted="file" value={path} onChange={setPath} />
      ) : (
        <PathField
          label="Save to"
          hint={NEW_FILE}
          wanted={{ newFile: "identities.backup" }}
          value={path}
          onChange={setPath}
        />
      )}
      <Field label="Backup passphrase" hint={!restoring && "It is for this file alone, and cannot be recovered."}>
        <TextInput type="password" value={passphrase} onChange={setPassphrase} />
      </Field>
      {!restoring && (
        <Field label="Repeat the passphrase" error={differs ? "the two passphrases differ" : null}>
          <TextInput type="password" value={repeated} onChange={setRepeated} />
        </Field>
      )}
    </FormDialog>
  );
}

function Summary({ title, summary, onClose }: { title: string; summary: BackupSummary; onClose: () => void }) {
  const { own, trusted, logs, notes } = summary;
  const footer = (
    <Button type="submit" variant="primary">
      Done
    </Button>
  );
  return (
    <Dialog title={title} onClose={onClose} onSubmit={onClose} footer={footer}>
      <Callout tone="ok">
        The backup holds {counted(own, "identity", "identities")} of yours, {trusted} that you trust and{" "}
        {counted(logs, "key event log")}.
      </Callout>
      {notes.map((note) => (
        <Callout key={note} tone="waiting">
          {sentence(note)}
        </Callout>
      ))}
    </Dialog>
  );
}
