import { BookOpen, Bot, Globe, Plug } from "lucide-react";
import { type AgentSummary, type RecordKind, type Serving, useQueryOf } from "../../api";
import { Badge, Body, Button, EmptyState, Header, List, ListRow, Loaded } from "../../components";
import { navigate } from "../../shell";
import { ServeSection } from "../ServeSection";
import { PublishSection } from "./PublishSection";

type Props = { kind: RecordKind; name: string };

function useOwn(kind: RecordKind, name: string) {
  const project = useQueryOf("project", {}, ["project", "identities"]);
  const serving = useQueryOf("serving", {}, ["serving"]);
  const servingOf = (agent: string) => serving.data?.find((served) => served.agent === agent);
  // An agent whose file broke or went while it was served must still be there to stop.
  const names = [
    ...new Set([
      ...(project.data?.agents ?? []).filter(({ manifest }) => manifest).map((agent) => agent.name),
      ...(serving.data ?? []).map(({ agent }) => agent),
    ]),
  ];
  const summaries = new Map(project.data?.agents.map((agent) => [agent.name, agent]));
  const ofKind = { agent: names, mcp: project.data?.servers, skill: project.data?.skills }[kind];
  return { project, names, summaries, servingOf, selected: name || ofKind?.[0] };
}

export function OwnList({ kind, name }: Props) {
  const { project, names, summaries, servingOf, selected } = useOwn(kind, name);
  const row = (of: RecordKind, agent: string) => ({
    selected: of === kind && agent === selected,
    onSelect: () => navigate({ screen: "hub", kind: of, agent }),
  });
  return (
    <List label="Your project">
      {names.map((agent) => (
        <ListRow
          key={agent}
          icon={summaries.get(agent)?.remote ? Globe : Bot}
          title={summaries.get(agent)?.manifest?.name ?? agent}
          detail={servingOf(agent)?.url ?? (summaries.get(agent)?.remote ? "Remote" : "Not served")}
          trailing={servingOf(agent) && <Badge tone="ok">Serving</Badge>}
          {...row("agent", agent)}
        />
      ))}
      {project.data?.servers.map((server) => (
        <ListRow key={server} icon={Plug} title={server} detail="MCP server" {...row("mcp", server)} />
      ))}
      {project.data?.skills.map((skill) => (
        <ListRow key={skill} icon={BookOpen} title={skill} detail="Skill" {...row("skill", skill)} />
      ))}
    </List>
  );
}

export function OwnItem({ kind, name }: Props) {
  const { project, names, summaries, servingOf, selected } = useOwn(kind, name);
  if (kind !== "agent") return <Loaded query={project}>{() => <OwnResource kind={kind} name={selected} />}</Loaded>;
  return (
    <Loaded query={project}>
      {() =>
        selected && names.includes(selected) ? (
          <OwnAgent key={selected} name={selected} agent={summaries.get(selected)} serving={servingOf(selected)} />
        ) : (
          <EmptyState
            icon={Bot}
            title={selected ? `${selected} cannot be served` : "No agent to serve"}
            action={<Button onClick={() => navigate({ screen: "agents", name: selected })}>Open Agents</Button>}
          >
            Serving and publishing need an agent file without errors.
          </EmptyState>
        )
      }
    </Loaded>
  );
}

function OwnResource({ kind, name }: { kind: "mcp" | "skill"; name?: string }) {
  if (name) {
    return (
      <>
        <Header level={2} title={name} detail={kind === "mcp" ? "MCP server" : "Skill"} />
        <Body narrow>
          <PublishSection key={kind + name} kind={kind} name={name} />
        </Body>
      </>
    );
  }
  const openTools = <Button onClick={() => navigate({ screen: "tools" })}>Open Tools</Button>;
  return kind === "mcp" ? (
    <EmptyState icon={Plug} title="This project has no MCP server" action={openTools}>
      Add one under Tools, and it can be published from here.
    </EmptyState>
  ) : (
    <EmptyState icon={BookOpen} title="This project has no skill">
      Write its instructions in <code>skills/NAME/SKILL.md</code>, and it can be published from here.
    </EmptyState>
  );
}

function OwnAgent({ name, agent, serving }: { name: string; agent?: AgentSummary; serving?: Serving }) {
  const statedAuth = agent?.manifest?.auth?.type ?? "aroha-sig";
  return (
    <>
      <Header level={2} title={agent?.manifest?.name ?? name} detail={agent?.manifest?.description}>
        <Button variant="ghost" onClick={() => navigate({ screen: "agents", name })}>
          Edit agent
        </Button>
      </Header>
      <Body narrow>
        {(serving || !agent?.remote) && (
          <ServeSection name={name} did={agent?.identity?.party.did} statedAuth={statedAuth} serving={serving} />
        )}
        <PublishSection
          kind="agent"
          name={name}
          title={agent?.manifest?.name}
          knownEndpoint={serving?.url ?? agent?.manifest?.endpoint}
        />
      </Body>
    </>
  );
}
