import { useState } from "react";
import { type AuditFormat, useAction } from "../api";
import { Button, Callout, CodeBlock, counted, Dialog, FormDialog, PathField, SegmentedControl } from "../components";

const FORMATS = [
  { value: "jsonl", label: "JSON Lines" },
  { value: "csv", label: "CSV" },
] as const;

const shellWord = (path: string) => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

export function ExportDialog({ onClose }: { onClose: () => void }) {
  const [format, setFormat] = useState<AuditFormat>("jsonl");
  const [path, setPath] = useState("");
  const exported = useAction("export_audit");

  if (exported.isSuccess) {
    const { entries, head } = exported.data;
    return (
      <Dialog key="done" title="Audit log exported" onClose={onClose} footer={<Button onClick={onClose}>Done</Button>}>
        <Callout tone="ok">
          {counted(entries, "entry", "entries")} written to {exported.variables.path}
        </Callout>
        <p>This checks the file offline:</p>
        <CodeBlock text={`studioctl audit verify ${shellWord(exported.variables.path)}`} />
        <p>Anyone can recompute the hashes, so keep this head hash somewhere else, and compare:</p>
        <CodeBlock text={head} />
      </Dialog>
    );
  }
  return (
    <FormDialog
      title="Export the audit log"
      onClose={onClose}
      onSubmit={() => exported.mutate({ format, path: path.trim() })}
      submitLabel="Export"
      disabled={!path.trim()}
      busy={exported.isPending}
    >
      <SegmentedControl label="Format" value={format} options={FORMATS} onChange={setFormat} />
      <PathField
        label="File"
        hint="A full path. A file that is already there is replaced."
        error={exported.error?.message}
        placeholder={`/path/to/audit.${format}`}
        wanted={{ newFile: `audit.${format}` }}
        value={path}
        onChange={setPath}
      />
    </FormDialog>
  );
}
