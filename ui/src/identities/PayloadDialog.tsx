import { useState } from "react";
import { type Identity, useAction } from "../api";
import { CodeBlock, Field, FormDialog, TextArea } from "../components";

type Props = { identity: Identity; decrypting?: boolean; onClose: () => void };

export function PayloadDialog({ identity, decrypting, onClose }: Props) {
  const [json, setJson] = useState("");
  const action = useAction(decrypting ? "decrypt_payload" : "encrypt_payload");
  const edit = (text: string) => {
    setJson(text);
    action.reset();
  };
  return (
    <FormDialog
      wide
      title={`${decrypting ? "Decrypt as" : "Encrypt to"} ${identity.name}`}
      submitLabel={decrypting ? "Decrypt" : "Encrypt"}
      busy={action.isPending}
      error={action.error}
      onSubmit={() => action.mutate({ who: identity.did, json })}
      onClose={onClose}
    >
      <Field
        label={decrypting ? "Encrypted JSON" : "JSON"}
        hint="Only the identity's current key can read it. Encryption does not say who sent it."
      >
        <TextArea mono rows={6} value={json} onChange={edit} />
      </Field>
      {action.data && <CodeBlock text={action.data} maxHeight={220} />}
    </FormDialog>
  );
}
