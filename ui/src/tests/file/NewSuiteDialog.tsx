import { useState } from "react";
import { useAction, useQueryOf } from "../../api";
import { Field, FormDialog, Select, TextInput } from "../../components";
import { navigate } from "../../shell";

const REMOTE = "/remote";

export function NewSuiteDialog({ taken, onClose }: { taken: string[]; onClose: () => void }) {
  const agents = useQueryOf("project", {}, ["project", "identities"]).data?.agents.map(({ name }) => name) ?? [];
  const [picked, setPicked] = useState<string>();
  const [address, setAddress] = useState("");
  const [typed, setTyped] = useState<string>();
  const choice = picked ?? agents.find((name) => !taken.includes(name)) ?? agents[0] ?? REMOTE;
  const agent = choice === REMOTE ? address.trim() : choice;
  const shownName = typed ?? (choice === REMOTE || taken.includes(choice) ? "" : choice);
  const name = shownName.trim().replace(/\s+/g, "-");
  const create = useAction("create_suite", {
    onSuccess: (saved) => {
      navigate({ screen: "tests", suite: saved.name, view: "yaml" });
      onClose();
    },
  });
  const options = [...agents.map((value) => ({ value, label: value })), { value: REMOTE, label: "A remote agent" }];
  return (
    <FormDialog
      title="New suite"
      onClose={onClose}
      onSubmit={() => create.mutate({ name, agent })}
      submitLabel="Create suite"
      disabled={!name || !agent}
      busy={create.isPending}
    >
      <Field label="Agent" hint="To test a saga, write saga: NAME in place of the agent once the suite is made.">
        <Select value={choice} options={options} onChange={setPicked} />
      </Field>
      {choice === REMOTE && (
        <Field label="URL or DID">
          <TextInput mono value={address} onChange={setAddress} />
        </Field>
      )}
      <Field label="Name" hint={`Saved as tests/${name || "…"}.yaml.`} error={create.error?.message}>
        <TextInput value={shownName} onChange={setTyped} />
      </Field>
    </FormDialog>
  );
}
