import { useState } from "react";
import { useQueryOf } from "../../api";
import { Field, Select, TextInput } from "../../components";

const OTHER = "did:";

const useAgents = () => useQueryOf("project", {}, ["project", "identities"]).data?.agents;

/** A DID that a project agent runs as becomes that agent's name, which templates and tools are listed by. */
export function useGranteeName(to: string): string {
  return useAgents()?.find(({ identity }) => identity?.party.did === to)?.name ?? to;
}

export function GranteeField({
  value,
  onChange,
  error,
}: {
  value: string;
  onChange: (to: string) => void;
  error?: string;
}) {
  const agents = useAgents();
  const identities = useQueryOf("identities", {}, ["identities"]).data;
  const [choseOther, setChoseOther] = useState(false);
  const known = [
    ...(agents ?? []).filter(({ manifest }) => manifest).map(({ name }) => ({ value: name, label: name })),
    ...(identities ?? [])
      .filter(({ did, revoked }) => !revoked && !agents?.some(({ identity }) => identity?.party.did === did))
      .map(({ did, name, human }) => ({ value: did, label: `${name} (${human ? "person" : "identity"})` })),
  ];
  const isOther =
    choseOther || (!!value && !!agents && !!identities && !known.some((option) => option.value === value));
  return (
    <div className="columns grow">
      <Field label="To" error={isOther ? undefined : error}>
        <Select
          value={isOther ? OTHER : value}
          placeholder="Choose an agent or a person"
          options={[...known, { value: OTHER, label: "Someone else, by DID…" }]}
          onChange={(chosen) => {
            setChoseOther(chosen === OTHER);
            onChange(chosen === OTHER ? "" : chosen);
          }}
        />
      </Field>
      {isOther && (
        <Field label="Their DID" error={error}>
          <TextInput
            mono
            value={value}
            placeholder="did:aroha:…"
            onChange={(typed) => {
              setChoseOther(true);
              onChange(typed);
            }}
          />
        </Field>
      )}
    </div>
  );
}
