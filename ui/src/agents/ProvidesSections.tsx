import { X } from "lucide-react";
import { useState } from "react";
import type { ProjectOverview } from "../api";
import { Button, IconButton, Section, TagInput, TextInput } from "../components";
import { type AgentFile, capabilityIds } from "./agentFile";
import { FileField, NumberField, useFile } from "./fields";

const PROVIDES = ["studio", "provides"];
const DELEGATE = ["studio", "delegate"];

const subAgents = (file: AgentFile) => capabilityIds(file).filter((id) => id.startsWith("agent:"));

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
