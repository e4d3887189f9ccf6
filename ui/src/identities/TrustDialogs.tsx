import { useState } from "react";
import { type Identity, useAction } from "../api";
import { Checkbox, ConfirmDialog, Field, FormDialog, TextArea, TextInput } from "../components";
import { toast } from "../shell";

type TrustProps = { did?: string; known?: Identity; onDone: (identity: Identity) => void; onClose: () => void };

export function TrustDialog({ known, onDone, onClose, ...initial }: TrustProps) {
  const [did, setDid] = useState(known?.did ?? initial.did ?? "");
  const [name, setName] = useState("");
  const [key, setKey] = useState("");
  const [human, setHuman] = useState(known?.human ?? false);
  const trust = useAction("trust_identity", { onSuccess: onDone });
  return (
    <FormDialog
      title={known ? `Trust in ${known.name}` : "Trust someone"}
      submitLabel={human ? "Trust as a person" : "Trust as a caller"}
      busy={trust.isPending}
      error={trust.error}
      onSubmit={() => trust.mutate({ request: { did, human, name, key } })}
      onClose={onClose}
    >
      {!known && (
        <>
          <Field label="DID" hint="The agents that you serve will take its calls.">
            <TextInput mono placeholder="did:aroha:…" value={did} onChange={setDid} />
          </Field>
          <Field label="Name (optional)">
            <TextInput value={name} onChange={setName} />
          </Field>
        </>
      )}
      <Checkbox
        label="This is a person"
        hint="Mandates that start at them will let your agents act and spend."
        checked={human}
        disabled={known?.human}
        onChange={setHuman}
      />
      {(!known || known.kind === "named" || known.kind === "web") && (
        <Field
          label="Public key to pin (optional)"
          hint="For a named or web DID: raw or SPKI. A named person without one is pinned to the key that the registry has now."
        >
          <TextArea mono rows={2} value={key} onChange={setKey} />
        </Field>
      )}
    </FormDialog>
  );
}

export function UntrustDialog({ identity, onClose }: { identity: Identity; onClose: () => void }) {
  const untrust = useAction("untrust_identity", {
    onSuccess: () => {
      toast(`No longer trusting ${identity.name}`);
      onClose();
    },
  });
  return (
    <ConfirmDialog
      danger
      title={`Stop trusting ${identity.name}?`}
      confirmLabel="Stop trusting"
      busy={untrust.isPending}
      error={untrust.error}
      onConfirm={() => untrust.mutate({ who: identity.did })}
      onClose={onClose}
    >
      <p>
        The agents that you serve will refuse its calls, unless it brings a mandate from someone you trust.
        {identity.human && " Nothing new will start under the mandates that it granted."}
      </p>
    </ConfirmDialog>
  );
}
