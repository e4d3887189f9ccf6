import { useQueryOf } from "../../api";
import { Button, Dialog, Field, TagInput, TextInput } from "../../components";
import { PROVIDERS } from "../../settings/providers";
import type { Runner } from "./useRunner";

const MODELS = Object.entries(PROVIDERS).flatMap(([name, { firstModel }]) =>
  firstModel ? [`${name}/${firstModel}`] : [],
);
const NONE = { repeat: undefined, concurrency: undefined, agents: [], models: [], bearer: undefined };

/** What is chosen here holds for every later run of the same suite, until the window closes. */
export function OptionsDialog({ runner, onClose }: { runner: Runner; onClose: () => void }) {
  const { options, change, active, run } = runner;
  const agents = useQueryOf("project", {}, ["project", "identities"]).data?.agents.map(({ name }) => name);
  const count = (name: "repeat" | "concurrency", max: number, placeholder: string) => (
    <TextInput
      type="number"
      min={1}
      max={max}
      placeholder={placeholder}
      value={`${options[name] ?? ""}`}
      onChange={(text) => change({ [name]: Math.min(max, Math.max(0, Number.parseInt(text, 10))) || undefined })}
    />
  );
  const footer = (
    <>
      <Button variant="ghost" onClick={() => change(NONE)}>
        Reset
      </Button>
      <span className="grow" />
      <Button onClick={onClose}>Done</Button>
      <Button type="submit" variant="primary" disabled={!!active}>
        Run
      </Button>
    </>
  );
  const submit = () => {
    onClose();
    run();
  };
  return (
    <Dialog title="Options for running" onClose={onClose} onSubmit={submit} footer={footer}>
      <div className="tests-fields">
        <Field label="Repeat each case" hint="One that passes only sometimes is flaky, and fails.">
          {count("repeat", 1000, "1")}
        </Field>
        <Field label="Cases at once" hint="Lower it if a provider limits your rate.">
          {count("concurrency", 256, "8")}
        </Field>
      </div>
      <Field label="Agents to compare" hint="Names, URLs or DIDs, in place of the suite's own. Each gets a column.">
        <TagInput value={options.agents ?? []} suggestions={agents} onChange={(agents) => change({ agents })} />
      </Field>
      <Field label="Models to compare" hint="As PROVIDER/MODEL, in place of the agent's own. Each gets a column.">
        <TagInput
          value={options.models ?? []}
          suggestions={[...MODELS, "scripted"]}
          onChange={(models) => change({ models })}
        />
      </Field>
      <Field label="Bearer token" hint="For a remote agent under test. It is not saved.">
        <TextInput
          type="password"
          value={options.bearer ?? ""}
          onChange={(bearer) => change({ bearer: bearer || undefined })}
        />
      </Field>
    </Dialog>
  );
}
