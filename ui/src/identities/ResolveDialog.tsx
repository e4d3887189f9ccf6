import { useState } from "react";
import { type KeySource, type ResolvedDid, useAction } from "../api";
import { Badge, Button, Callout, CodeBlock, Details, Dialog, Field, Id, sentence, TextInput } from "../components";
import { KINDS } from "./kinds";

const SOURCES: Record<KeySource, string> = {
  did: "The DID itself",
  own: "Your own identities",
  pinned: "The key that you pinned",
  storedLog: "The key event log stored here",
  registryLog: "Its key event log, compared with the registry's",
  registry: "The registry's word",
  web: "Its HTTPS document and DNS records",
};

type Props = { did?: string; onTrust: (did: string) => void; onClose: () => void };

export function ResolveDialog({ onTrust, onClose, ...initial }: Props) {
  const [did, setDid] = useState(initial.did ?? "");
  const resolve = useAction("resolve_did");
  const found = resolve.data;
  const edit = (text: string) => {
    setDid(text);
    resolve.reset();
  };
  const footer = (
    <>
      {found && !found.known && <Button onClick={() => onTrust(found.did)}>Trust…</Button>}
      <Button type="submit" variant="primary" busy={resolve.isPending}>
        Resolve
      </Button>
    </>
  );
  return (
    <Dialog wide title="Resolve a DID" onSubmit={() => resolve.mutate({ did })} onClose={onClose} footer={footer}>
      <Field
        label="DID"
        hint="Rotatable and named DIDs are looked up at your registry, and web DIDs at their own domain."
        error={resolve.error?.message}
      >
        <TextInput mono placeholder="did:aroha:…" value={did} onChange={edit} />
      </Field>
      {found && <Resolved found={found} />}
    </Dialog>
  );
}

function Resolved({ found }: { found: ResolvedDid }) {
  return (
    <>
      <Details
        items={{
          Who: found.known ? found.name : <Badge tone="waiting">Not trusted here</Badge>,
          Kind: KINDS[found.kind].label,
          "Public key": <Id value={found.publicKeyB64} length={64} />,
          "Earlier key, still accepted": found.predecessorKey && <Id value={found.predecessorKey} length={64} />,
          "Key comes from": SOURCES[found.source],
        }}
      />
      {found.warning && (
        <Callout tone="waiting" title="It may be out of date">
          {sentence(found.warning)}
        </Callout>
      )}
      <CodeBlock text={JSON.stringify(found.document, null, 2)} maxHeight={200} />
    </>
  );
}
