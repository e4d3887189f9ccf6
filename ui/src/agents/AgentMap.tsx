import { BookOpen, Bot, Globe, Network, Wrench } from "lucide-react";
import type { CSSProperties } from "react";
import type { AgentSummary, ProjectOverview, ToolRule } from "../api";
import { Callout, EmptyState, Header } from "../components";
import { navigate } from "../shell";
import { layOut, type MapNode } from "./mapLayout";

/** More would be slow to lay out, and nobody could read it. */
const MOST_AGENTS = 60;

export function AgentMap({ project, agents }: { project: ProjectOverview; agents: AgentSummary[] }) {
  return (
    <>
      <Header title="Map" detail="Who can call whom. A mandate narrows this further." level={2} />
      {agents.length > MOST_AGENTS && (
        <Callout>
          These are the first {MOST_AGENTS} of {agents.length} agents. Filter the list to map others.
        </Callout>
      )}
      {agents.length > 0 ? (
        <Drawing project={project} agents={agents.slice(0, MOST_AGENTS)} />
      ) : (
        <EmptyState icon={Network} title="No agents to map" />
      )}
    </>
  );
}

function Drawing({ project, agents }: { project: ProjectOverview; agents: AgentSummary[] }) {
  const { size, nodes, edges } = layOut(project, agents);
  return (
    <section className="agents-map" aria-label="Map">
      <div style={size}>
        <svg {...size} role="img" aria-label={edges.map(({ label }) => label).join(". ") || "No agent calls anything"}>
          <marker id="agents-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
            <path d="M0 0 8 4 0 8z" />
          </marker>
          {edges.map(({ key, path }) => (
            <path key={key} d={path} markerEnd="url(#agents-arrow)" />
          ))}
        </svg>
        {nodes.map((node) => (
          <Box key={node.id} node={node} box={node.box} rules={project.toolRules} />
        ))}
      </div>
    </section>
  );
}

function Box({ node, box, rules }: { node: MapNode; box: CSSProperties; rules: ProjectOverview["toolRules"] }) {
  const { kind, title, agent, tools, missing } = node;
  const Icon = { agent: agent && !agent.remote ? Bot : Globe, server: Wrench, skill: BookOpen }[kind];
  const heading = (
    <>
      <Icon />
      <span className="grow">
        <span className="list-title truncate">{title}</span>
        <span className="list-detail truncate">{describe(node)}</span>
      </span>
    </>
  );
  return (
    <div className="agents-node" style={box} data-broken={missing || !!agent?.error || undefined}>
      {agent ? (
        <button type="button" className="row" onClick={() => navigate({ screen: "agents", name: agent.name })}>
          {heading}
        </button>
      ) : (
        <div className="row" title={title}>
          {heading}
        </div>
      )}
      {tools.length > 0 && (
        <ul>
          {tools.map((tool) => (
            <li key={tool} className="row">
              <span className="grow truncate mono">{tool.slice(title.length + 1)}</span>
              <span className="muted small">{marking(rules[tool])}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

function describe({ kind, agent, missing }: MapNode) {
  if (missing) return "Not in this project";
  if (kind !== "agent") return kind === "server" ? "MCP server" : "Skill";
  if (agent?.error) return "Broken";
  return agent?.scripted ? "Scripted" : agent && !agent.remote ? agent.manifest?.model : "Remote";
}

function marking(rule?: ToolRule) {
  if (rule?.approval) return "asks first";
  if (rule?.price) return rule.price === "free" ? "free" : "costs money";
  return rule?.readOnly ? "read-only" : "not capped";
}
