import { useState } from "react";
import { type LinkStatus, useAction, useStoredMandates } from "../api";
import { Badge, Button, Dialog, ErrorNote, Field, Select, Table, TextArea } from "../components";

export function RevocationDialog({ id, onClose }: { id?: string; onClose: () => void }) {
  const read = useStoredMandates(id ? { including: id } : undefined).mandates;
  const mandates = read.filter((mandate) => mandate.origin !== "default" || mandate.id === id);
  const [stored, setStored] = useState(id ?? "");
  const [pasted, setPasted] = useState("");
  const chain = stored || pasted.trim();
  const ask = useAction("revocation_statuses");
  const publish = useAction("publish_revocation", { onSuccess: () => ask.mutate({ chain }) });
  const edited = (set: (text: string) => void) => (text: string) => {
    set(text);
    ask.reset();
    publish.reset();
  };
  const options = mandates.map(({ id, sentence }) => ({ value: id, label: sentence })).reverse();
  const status = ({ id, revoked, revokedHere }: LinkStatus) => {
    if (revoked) return <Badge tone="refused">Revoked</Badge>;
    if (!revokedHere) return <Badge>Not revoked</Badge>;
    return (
      <span className="row wrap">
        <Badge tone="waiting">Revoked here only</Badge>
        <Button busy={publish.isPending} onClick={() => publish.mutate({ id })}>
          Tell the registry
        </Button>
      </span>
    );
  };
  const footer = (
    <Button type="submit" variant="primary" disabled={!chain} busy={ask.isPending}>
      Ask the registry
    </Button>
  );
  return (
    <Dialog title="Revocation status" wide footer={footer} onSubmit={() => ask.mutate({ chain })} onClose={onClose}>
      <Field label="Mandate" hint="The registry learns each link's id and grantor, and signs its answer.">
        <Select
          value={stored}
          options={[{ value: "", label: "One that I paste" }, ...options]}
          onChange={edited(setStored)}
        />
      </Field>
      {!stored && (
        <Field label="Token">
          <TextArea mono value={pasted} onChange={edited(setPasted)} />
        </Field>
      )}
      <ErrorNote error={ask.error ?? publish.error} />
      {ask.data && (
        <Table
          label="Links"
          rows={ask.data}
          rowKey={({ id }) => id}
          columns={[
            { header: "From", cell: ({ grantor }) => grantor.name },
            { header: "To", cell: ({ grantee }) => grantee.name },
            { header: "At the registry", cell: status },
          ]}
        />
      )}
    </Dialog>
  );
}
