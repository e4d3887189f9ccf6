import { X } from "lucide-react";
import { useId, useMemo } from "react";
import type { ProjectOverview } from "../api";
import { ErrorNote, IconButton, Section, Select } from "../components";
import { Link } from "../shell";
import { CAPABILITIES, capabilityIds } from "./agentFile";
import { Suggestions, TextField, useFile } from "./fields";
import { ONLY_TOOLS, ToolPicker } from "./ToolPicker";

const TYPED = { value: "other", label: "Something that it offers, or an agent by DID…" };
const TRUST_LEVELS = ["low", "medium", "high"];

export function CapabilitiesSection({ name, project }: { name: string; project: ProjectOverview }) {
  const file = useFile();
  const levels = useId();
  const ids = capabilityIds(file);
  const known = useMemo(
    () => [
      ...project.servers.map((server) => ({ value: `mcp:${server}`, label: `The server ${server}` })),
      ...project.skills.map((skill) => ({ value: `skill:${skill}`, label: `The skill ${skill}` })),
      ...project.agents
        .filter((agent) => agent.name !== name)
        .map((agent) => ({ value: `agent:${agent.name}`, label: `The agent ${agent.name}` })),
    ],
    [project, name],
  );
  const problem = file.problem(CAPABILITIES);
  const noServers = (
    <>
      This project has no MCP server yet: <Link to={{ screen: "tools" }}>add one</Link>.
    </>
  );
  return (
    <Section title="Capabilities" hint={<>What it uses, and what it offers. {!project.servers.length && noServers}</>}>
      {/* One on the list or a whole entry has no field to stand on. */}
      <ErrorNote error={problem && problem.field.split(".").length < 3 ? problem : null} />
      {[...ids.entries()].map(([index, id]) => (
        <Capability key={index} id={id} index={index} levels={levels} servers={project.servers} />
      ))}
      <Select
        aria-label="Add a capability"
        placeholder="Add a capability…"
        value=""
        options={[...known.filter(({ value }) => !ids.includes(value)), TYPED]}
        onChange={(id) => file.set([...CAPABILITIES, ids.length], { id: id === TYPED.value ? "" : id })}
      />
      <Suggestions id={levels} values={TRUST_LEVELS} />
    </Section>
  );
}

type CapabilityProps = { id: string; index: number; levels: string; servers: string[] };

function Capability({ id, index, levels, servers }: CapabilityProps) {
  const file = useFile();
  const path = [...CAPABILITIES, index];
  const server = servers.find((name) => id === `mcp:${name}`);
  const remove = () => {
    file.set(path, undefined);
    if (server) file.set([...ONLY_TOOLS, server], undefined);
  };
  return (
    <section className="card stack" aria-label={`Capability ${index + 1}`}>
      <div className="agents-line">
        <TextField label="Id" path={[...path, "id"]} placeholder="book-hotels, or agent:DID" mono required />
        <IconButton icon={X} label={`Remove ${id || "this capability"}`} onClick={remove} />
      </div>
      {server && <ToolPicker server={server} />}
      <div className="agents-pair">
        <TextField label="Display name" path={[...path, "name"]} />
        <TextField label="Trust level" path={[...path, "trustLevel"]} list={levels} placeholder="A label only" />
      </div>
    </section>
  );
}
