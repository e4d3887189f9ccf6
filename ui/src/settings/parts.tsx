import { Callout, ConfirmButton, Field, TextInput } from "../components";

type KeyFieldProps = {
  value: string;
  onChange: (value: string) => void;
  hasKey: boolean;
  optional: boolean;
  fromEnvironment: boolean;
  autoFocus?: boolean;
};

/** Write-only: Rust says whether there is a key, and never what it is. */
export function ApiKeyField({ hasKey, optional, fromEnvironment, ...input }: KeyFieldProps) {
  const unset = optional ? "Optional" : "Paste a key";
  const placeholder = fromEnvironment ? "From the environment" : hasKey ? "Saved. Type to replace it" : unset;
  return (
    <Field label="API key">
      <TextInput type="password" placeholder={placeholder} disabled={fromEnvironment} {...input} />
    </Field>
  );
}

export function RemoveKey({ owner, onConfirm }: { owner: string; onConfirm: () => void }) {
  return (
    <ConfirmButton
      variant="ghost"
      question="Remove this API key?"
      consequence={`The key for ${owner} is deleted from this machine. It stays valid until you revoke it where it was issued.`}
      command={`Remove the key for ${owner}`}
      onConfirm={onConfirm}
    >
      Remove key
    </ConfirmButton>
  );
}

export function Overrides({ variables }: { variables: string[] }) {
  if (variables.length === 0) return null;
  return (
    <Callout>
      The environment overrides what is saved here: <code>{variables.join(", ")}</code>
    </Callout>
  );
}

export const isKeyVariable = (name: string) => name.endsWith("_KEY");

/** Enter in a field saves. These cards are not forms, because the dialogs inside them are. */
export const onEnter = (save: () => void) => (event: React.KeyboardEvent) => {
  if (event.key === "Enter" && event.target instanceof HTMLInputElement) save();
};
