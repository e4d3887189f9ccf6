import { TriangleAlert } from "lucide-react";
import { useState } from "react";
import { type Identity, type KeyExport, useAction } from "../api";
import { Callout, Field, FormDialog, PathField, Select } from "../components";
import { toast } from "../shell";

const FORMS = {
  raw: { label: "Public key, raw", extension: "pub", key: { half: "public", format: "raw" } },
  spki: { label: "Public key, SPKI (PEM)", extension: "pub.pem", key: { half: "public", format: "pem" } },
  hex: { label: "Private key, hex seed", extension: "key", key: { half: "private", format: "hex" } },
  env: { label: "Private key, .env file", extension: "env", key: { half: "private", format: "env" } },
  pem: { label: "Private key, PKCS#8 (PEM)", extension: "pem", key: { half: "private", format: "pem" } },
} satisfies Record<string, { label: string; extension: string; key: KeyExport }>;
type Form = keyof typeof FORMS;
type Props = { identity: Identity; onClose: () => void };

export const NEW_FILE = "A new file, which only you can read. Nothing is overwritten.";

const afterSaving = (onClose: () => void) => ({
  onSuccess: (_: unknown, { path }: { path: string }) => {
    toast(`Saved ${path}`, "ok");
    onClose();
  },
});

export function ExportKeyDialog({ identity, onClose }: Props) {
  const [form, setForm] = useState<Form>("raw");
  const [path, setPath] = useState("");
  const save = useAction("export_key", afterSaving(onClose));
  const { key, extension } = FORMS[form];
  const forms = (Object.keys(FORMS) as Form[]).filter((form) => identity.own || FORMS[form].key.half === "public");
  return (
    <FormDialog
      title={`Export the key of ${identity.name}`}
      submitLabel={`Export ${key.half} key`}
      busy={save.isPending}
      error={save.error}
      onSubmit={() => save.mutate({ who: identity.did, export: key, path: path.trim() })}
      onClose={onClose}
    >
      <Field label="Format">
        <Select
          value={form}
          options={forms.map((value) => ({ value, label: FORMS[value].label }))}
          onChange={setForm}
        />
      </Field>
      {key.half === "private" && (
        <Callout tone="waiting" icon={TriangleAlert}>
          The file is not encrypted, and whoever reads it can sign as {identity.name}.
          {identity.kind === "rotatable" && " It holds the current key alone; a backup moves the whole identity."}
        </Callout>
      )}
      <PathField
        label="Save to"
        hint={NEW_FILE}
        wanted={{ newFile: `${identity.name}.${extension}` }}
        value={path}
        onChange={setPath}
      />
    </FormDialog>
  );
}

export function ExportLogDialog({ identity, onClose }: Props) {
  const [path, setPath] = useState("");
  const save = useAction("export_key_log", afterSaving(onClose));
  return (
    <FormDialog
      title={`Export the log of ${identity.name}`}
      submitLabel="Export log"
      busy={save.isPending}
      error={save.error}
      onSubmit={() => save.mutate({ who: identity.did, path: path.trim() })}
      onClose={onClose}
    >
      <p className="muted">It holds no secret. Anyone who has it can check what this identity signs.</p>
      <PathField
        label="Save to"
        hint={NEW_FILE}
        wanted={{ newFile: `${identity.name}.kel.json` }}
        value={path}
        onChange={setPath}
      />
    </FormDialog>
  );
}

export function ImportLogDialog({ onDone, onClose }: { onDone: (did: string) => void; onClose: () => void }) {
  const [path, setPath] = useState("");
  const load = useAction("import_key_log", { onSuccess: ({ did }) => onDone(did) });
  return (
    <FormDialog
      title="Import a key event log"
      submitLabel="Import log"
      busy={load.isPending}
      error={load.error}
      onSubmit={() => load.mutate({ path: path.trim() })}
      onClose={onClose}
    >
      <p className="muted">It is verified, and kept if it is the longest seen. Importing a log trusts nobody.</p>
      <PathField label="Log file" hint="A JSON array of events." wanted="file" value={path} onChange={setPath} />
    </FormDialog>
  );
}
