import { KeyRound } from "lucide-react";
import { useState } from "react";
import { type PinService, type RegistryEntry, type RegistryKeys, type RegistryView, useAction } from "../api";
import { Callout, Checkbox, type Choice, Field, FormDialog, Select, TextInput } from "../components";
import { toast } from "../shell";

export const PIN_SERVICES: Record<PinService, string> = { kubo: "Kubo", pinata: "Pinata" };

const PIN_CHOICES: Choice<PinService | "">[] = [
  { value: "", label: "Its own gateway" },
  { value: "kubo", label: "A Kubo node" },
  { value: "pinata", label: "Pinata" },
];
const BLANK: RegistryEntry = { name: "", url: "", gateway: null, pinning: null, checksRevocations: false };

export function RegistryDialog({ saved, onClose }: { saved?: RegistryView; onClose: () => void }) {
  const [entry, setEntry] = useState<RegistryEntry>(saved ?? BLANK);
  const [keys, setKeys] = useState<RegistryKeys>({});
  const change = (changes: Partial<RegistryEntry>) => setEntry({ ...entry, ...changes });
  const save = useAction("save_registry", {
    onSuccess: () => {
      onClose();
      toast("Saved the registry", "ok");
    },
  });
  const { pinning } = entry;
  const isBuiltIn = saved?.url === null;
  const isPinnedElsewhere = pinning?.url !== saved?.pinning?.url || pinning?.service !== saved?.pinning?.service;
  const forgotten = [
    saved?.hasKey && entry.url !== saved.url && !keys.apiKey && "API key",
    saved?.hasPinningToken && isPinnedElsewhere && !keys.pinningToken && "pinning token",
  ]
    .filter(Boolean)
    .join(" and ");
  return (
    <FormDialog
      title={saved ? `Edit ${isBuiltIn ? "the built-in hub" : saved.name}` : "Add a registry"}
      submitLabel={forgotten ? `Save, and forget the ${forgotten}` : "Save"}
      busy={save.isPending}
      error={save.error}
      onSubmit={() => save.mutate({ entry, replaces: saved?.name, keys })}
      onClose={onClose}
    >
      {!isBuiltIn && (
        <>
          <Field label="Name">
            <TextInput value={entry.name} onChange={(name) => change({ name })} />
          </Field>
          <Field label="Registry URL">
            <TextInput mono value={entry.url ?? ""} onChange={(url) => change({ url })} />
          </Field>
          <SecretField
            label="API key"
            isSaved={!!saved?.hasKey && entry.url === saved.url}
            value={keys.apiKey}
            onChange={(apiKey) => setKeys({ ...keys, apiKey })}
          />
          <Field label="IPFS gateway">
            <TextInput
              mono
              placeholder="Its own"
              value={entry.gateway ?? ""}
              onChange={(gateway) => change({ gateway })}
            />
          </Field>
        </>
      )}
      <Field label="Pin manifests at">
        <Select
          value={pinning?.service ?? ""}
          options={PIN_CHOICES}
          onChange={(service) => {
            change({ pinning: service ? { service, url: "" } : null });
            setKeys({ apiKey: keys.apiKey });
          }}
        />
      </Field>
      {pinning && (
        <div className="columns">
          <Field label={`${PIN_SERVICES[pinning.service]} URL`}>
            <TextInput
              mono
              placeholder="Its usual one"
              value={pinning.url}
              onChange={(url) => change({ pinning: { ...pinning, url } })}
            />
          </Field>
          <SecretField
            label={pinning.service === "pinata" ? "JWT" : "Bearer token"}
            isSaved={!!saved?.hasPinningToken && !isPinnedElsewhere}
            value={keys.pinningToken}
            onChange={(pinningToken) => setKeys({ ...keys, pinningToken })}
          />
        </div>
      )}
      {!isBuiltIn && (
        <Checkbox
          label="Ask it about mandates that were issued elsewhere"
          hint="They are denied if it says that they are revoked, or does not answer."
          checked={entry.checksRevocations}
          onChange={(checksRevocations) => change({ checksRevocations })}
        />
      )}
      {forgotten && (
        <Callout tone="waiting" icon={KeyRound}>
          A saved secret is never sent to a new address.
        </Callout>
      )}
    </FormDialog>
  );
}

/** No value keeps the saved secret, and an empty one removes it. */
type SecretProps = { label: string; isSaved: boolean; value?: string; onChange: (value?: string) => void };

function SecretField({ label, isSaved, value, onChange }: SecretProps) {
  return (
    <div className="stack">
      <Field label={label}>
        <TextInput
          type="password"
          placeholder={isSaved ? "Saved. Type to replace it" : "Kept with your other keys"}
          value={value ?? ""}
          onChange={(typed) => onChange(typed.trim() || undefined)}
        />
      </Field>
      {isSaved && !value && (
        <Checkbox
          label="Remove the saved one"
          checked={value === ""}
          onChange={(removes) => onChange(removes ? "" : undefined)}
        />
      )}
    </div>
  );
}
