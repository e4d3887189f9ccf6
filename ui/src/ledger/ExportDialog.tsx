import { useState } from "react";
import { type AuditFormat, useAction, useChooser } from "../api";
import { Button, Callout, CodeBlock, Dialog, Field, SegmentedControl, TextInput } from "../components";
import { toastError } from "../shell";

const FORMATS = [
  { value: "jsonl", label: "JSON Lines" },
  { value: "csv", label: "CSV" },
] as const;

const shellWord = (path: string) => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

export function ExportDialog({ onClose }: { onClose: () => void }) {
  const [format, setFormat] = useState<AuditFormat>("jsonl");
  const [path, setPath] = useState("");
  const browse = useChooser(setPath, toastError);
  const exported = useAction("export_audit");

  if (exported.isSuccess) {
    const { entries, head } = exported.data;
    return (
      <Dialog key="done" title="Audit log exported" onClose={onClose} footer={<Button onClick={onClose}>Done</Button>}>
        <Callout tone="ok">
          {entries.toLocaleString()} {entries === 1 ? "entry" : "entries"} written to {exported.variables.path}
        </Callout>
        <p>This checks the file offline:</p>
        <CodeBlock text={`studioctl audit verify ${shellWord(exported.variables.path)}`} />
        <p>Anyone can recompute the hashes, so keep this head hash somewhere else, and compare:</p>
        <CodeBlock text={head} />
      </Dialog>
    );
  }
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" disabled={!path.trim()} busy={exported.isPending}>
        Export
      </Button>
    </>
  );
  return (
    <Dialog
      title="Export the audit log"
      onClose={onClose}
      onSubmit={() => exported.mutate({ format, path: path.trim() })}
      footer={footer}
    >
      <SegmentedControl label="Format" value={format} options={FORMATS} onChange={setFormat} />
      <Field label="File" hint="A full path. A file that is already there is replaced." error={exported.error?.message}>
        <div className="row">
          <TextInput mono value={path} placeholder={`/path/to/audit.${format}`} onChange={setPath} />
          <Button busy={browse.isPending} onClick={() => browse.mutate({ newFile: `audit.${format}` })}>
            Browse…
          </Button>
        </div>
      </Field>
    </Dialog>
  );
}
