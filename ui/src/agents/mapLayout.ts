import { graphlib, layout } from "@dagrejs/dagre";
import type { AgentSummary, ProjectOverview } from "../api";

export type MapNode = {
  /** As a capability names it. */
  id: string;
  kind: "agent" | "server" | "skill";
  title: string;
  /** Absent for an agent that is not one of the project's. */
  agent?: AgentSummary;
  tools: string[];
  missing: boolean;
};

const NODE = { agentWidth: 170, serverWidth: 250, height: 54, toolHeight: 22, toolsPadding: 9 };

/** Places `agents` and everything that they call, callers on the left. */
export function layOut(project: ProjectOverview, agents: AgentSummary[]) {
  const graph = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 20, ranksep: 56, marginx: 24, marginy: 24 });
  const nodes = new Map<string, MapNode>();
  const add = (node: MapNode) => {
    const width = node.kind === "server" ? NODE.serverWidth : NODE.agentWidth;
    const tools = node.tools.length && node.tools.length * NODE.toolHeight + NODE.toolsPadding;
    nodes.set(node.id, node);
    graph.setNode(node.id, { width, height: NODE.height + tools });
  };
  for (const agent of agents) {
    const caller = agentNode(agent);
    add(caller);
    for (const { id } of (!agent.remote && agent.manifest?.capabilities) || []) {
      const callee = nodeFor(id, project);
      if (!callee) continue;
      add(callee);
      graph.setEdge(caller.id, callee.id, {});
    }
  }
  layout(graph);

  const { width, height } = graph.graph();
  return {
    size: { width, height },
    nodes: [...nodes.values()].map((node) => {
      const { x, y, width, height } = graph.node(node.id);
      return { ...node, box: { left: x - width / 2, top: y - height / 2, width, height } };
    }),
    edges: graph.edges().map((edge) => ({
      label: `${nodes.get(edge.v)?.title} uses ${nodes.get(edge.w)?.title}`,
      key: JSON.stringify(edge),
      path: curve(graph.edge(edge).points),
    })),
  };
}

function agentNode(agent: AgentSummary): MapNode {
  const title = agent.manifest?.name ?? agent.name;
  return { id: `agent:${agent.name}`, kind: "agent", title, agent, tools: [], missing: false };
}

/** Absent for a capability that is offered, not used. */
function nodeFor(id: string, project: ProjectOverview): MapNode | undefined {
  const [, prefix, title = ""] = /^(\w+):(.*)$/s.exec(id) ?? [];
  if (prefix === "agent") {
    const agent = project.agents.find(({ name, manifest }) => name === title || manifest?.did === title);
    return agent ? agentNode(agent) : { id, kind: "agent", title, tools: [], missing: !title.startsWith("did:") };
  }
  if (prefix === "skill") return { id, kind: "skill", title, tools: [], missing: !project.skills.includes(title) };
  if (prefix !== "mcp") return undefined;
  // Asking the server for its tools would run it, so these are the ones that the files name.
  const named = [
    ...Object.keys(project.toolRules),
    ...project.agents.flatMap(({ provides }) => Object.values(provides).flat()),
  ];
  const tools = [...new Set(named)].filter((tool) => tool.startsWith(`${title}/`));
  return { id, kind: "server", title, tools, missing: !project.servers.includes(title) };
}

/** Rounds each bend, between the middles of the stretches that meet there. */
function curve(points: { x: number; y: number }[]) {
  const pieces = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return pieces.join(" ");
}
