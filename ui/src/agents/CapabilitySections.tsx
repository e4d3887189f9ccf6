import { Plus, X } from "lucide-react";
import { useId, useMemo, useState } from "react";
import type { ProjectOverview } from "../api";
import { Button, ErrorNote, IconButton, Section, TagInput, TextInput } from "../components";
import type { AgentFile } from "./agentFile";
import { FileField, NumberField, Suggestions, TextField, useFile } from "./fields";

const CAPABILITIES = ["capabilities"];
const PROVIDES = ["studio", "provides"];
const DELEGATE = ["studio", "delegate"];

const capabilityIds = (file: AgentFile) =>
  file.items(CAPABILITIES).map((_, index) => file.text([...CAPABILITIES, index, "id"]));
const subAgents = (file: AgentFile) => capabilityIds(file).filter((id) => id.startsWith("agent:"));

export function CapabilitiesSection({ name, project }: { name: string; project: ProjectOverview }) {
  const file = useFile();
  const [idsList, levelsList] = [useId(), useId()];
  const rows = capabilityIds(file).map((id, index) => ({ id, index, path: [...CAPABILITIES, index] }));
  const known = useMemo(
    () => [
      ...project.servers.map((server) => `mcp:${server}`),
      ...project.skills.map((skill) => `skill:${skill}`),
      ...project.agents.filter((agent) => agent.name !== name).map((agent) => `agent:${agent.name}`),
    ],
    [project, name],
  );
  const problem = file.problem(CAPABILITIES);
  return (
    <Section
      title="Capabilities"
      hint="What it uses (mcp:SERVER, agent:NAME, skill:NAME) and what it offers."
      actions={
        <IconButton
          icon={Plus}
          label="Add a capability"
          onClick={() => file.set([...CAPABILITIES, rows.length], { id: "" })}
        />
      }
    >
      {/* One on the list or a whole entry has no field to stand on. */}
      <ErrorNote error={problem && problem.field.split(".").length < 3 ? problem : null} />
      {rows.map(({ id, index, path }) => (
        <section key={index} className="card stack" aria-label={`Capability ${index + 1}`}>
          <div className="agents-line">
            <TextField label="Id" path={[...path, "id"]} list={idsList} mono required />
            <IconButton
              icon={X}
              label={`Remove ${id || "this capability"}`}
              onClick={() => file.set(path, undefined)}
            />
          </div>
          <div className="agents-pair">
            <TextField label="Display name" path={[...path, "name"]} />
            <TextField
              label="Trust level"
              path={[...path, "trustLevel"]}
              list={levelsList}
              placeholder="A label only"
            />
          </div>
        </section>
      ))}
      <Suggestions id={idsList} values={known} />
      <Suggestions id={levelsList} values={["low", "medium", "high"]} />
    </Section>
  );
}

export function ProvidesSection({ project }: { project: ProjectOverview }) {
  const file = useFile();
  const [typed, setTyped] = useState("");
  const provided = file.keys(PROVIDES);
  const ids = capabilityIds(file);
  const tools = Object.keys(project.toolRules).filter((tool) => ids.includes(`mcp:${tool.split("/")[0]}`));
  const canAdd = typed.trim() !== "" && !provided.includes(typed.trim());
  return (
    <Section
      title="Provides"
      hint="A mandate that allows one of these allows its tools and agents, for this agent only."
    >
      {provided.map((capability) => (
        <div key={capability} className="agents-line">
          <FileField label={`${capability} uses`} path={[...PROVIDES, capability]}>
            <TagInput
              value={file.items([...PROVIDES, capability])}
              suggestions={[...tools, ...subAgents(file)]}
              placeholder="Add…"
              onChange={(used) => file.set([...PROVIDES, capability], used)}
            />
          </FileField>
          <IconButton
            icon={X}
            label={`Stop providing ${capability}`}
            onClick={() => file.set([...PROVIDES, capability], undefined)}
          />
        </div>
      ))}
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          file.set([...PROVIDES, typed.trim()], []);
          setTyped("");
        }}
      >
        <TextInput
          aria-label="Capability to provide"
          placeholder="A capability, such as book-hotels"
          value={typed}
          onChange={setTyped}
        />
        <Button type="submit" disabled={!canAdd}>
          Provide
        </Button>
      </form>
    </Section>
  );
}

export function DelegationSection() {
  const file = useFile();
  const callees = [...new Set([...subAgents(file), ...file.keys(DELEGATE)])];
  if (callees.length === 0) return null;
  return (
    <Section title="Delegation" hint="The most that it passes on in a mandate that it signs. No model can raise it.">
      {callees.map((callee) => (
        <NumberField
          key={callee}
          label={`Spend cap for ${callee}, in dollars`}
          path={[...DELEGATE, callee, "spendLimitUsd"]}
          problemAt={[...DELEGATE, callee]}
          placeholder="As much as its own mandate"
        />
      ))}
    </Section>
  );
}
