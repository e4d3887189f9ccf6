import "./hub.css";
import { Bot, Globe, TriangleAlert } from "lucide-react";
import { type AgentSummary, type Serving, useQueryOf } from "../api";
import { Badge, Body, Button, Callout, EmptyState, Header, List, ListRow, Loaded, Panes, Tabs } from "../components";
import { navigate, useParams } from "../shell";
import { PublishSection } from "./PublishSection";
import { RegistryAddress } from "./RegistryAddress";
import { ResultCard } from "./ResultCard";
import { SearchPane, useHubSearch } from "./SearchPane";
import { ServeSection } from "./ServeSection";

declare module "../shell/router" {
  interface ScreenParams {
    hub: { agent?: string; did?: string };
  }
}

const TABS = [
  { value: "registry", label: "Registry" },
  { value: "own", label: "Your agents" },
] as const;

/** An empty name opens the tab on its first agent. */
const showOwnAgents = () => navigate({ screen: "hub", agent: "" });

export function HubScreen() {
  const { agent, did } = useParams("hub");
  const own = agent !== undefined;
  const tabs = (
    <Tabs
      label="Hub"
      value={own ? "own" : "registry"}
      options={TABS}
      onChange={(tab) => (tab === "own" ? showOwnAgents() : navigate({ screen: "hub" }))}
    />
  );
  return (
    <Panes
      id="hub"
      listWidth={280}
      list={
        <>
          {tabs}
          {own ? <OwnAgents name={agent} /> : <SearchPane selected={did} />}
        </>
      }
    >
      {own ? <OwnAgent name={agent} /> : did ? <ResultCard key={did} did={did} /> : <RegistryHome />}
    </Panes>
  );
}

function useOwnAgents(name: string) {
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
  return { project, names, summaries, servingOf, selected: name || names[0] };
}

function OwnAgents({ name }: { name: string }) {
  const { names, summaries, servingOf, selected } = useOwnAgents(name);
  return (
    <List label="Your agents">
      {names.map((agent) => (
        <ListRow
          key={agent}
          icon={summaries.get(agent)?.remote ? Globe : Bot}
          title={summaries.get(agent)?.manifest?.name ?? agent}
          detail={servingOf(agent)?.url ?? (summaries.get(agent)?.remote ? "Remote" : "Not served")}
          trailing={servingOf(agent) && <Badge tone="ok">Serving</Badge>}
          selected={agent === selected}
          onSelect={() => navigate({ screen: "hub", agent })}
        />
      ))}
    </List>
  );
}

function OwnAgent({ name }: { name: string }) {
  const { project, names, summaries, servingOf, selected } = useOwnAgents(name);
  return (
    <Loaded query={project}>
      {() =>
        selected && names.includes(selected) ? (
          <Publishing key={selected} name={selected} agent={summaries.get(selected)} serving={servingOf(selected)} />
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

function Publishing({ name, agent, serving }: { name: string; agent?: AgentSummary; serving?: Serving }) {
  const statedAuth = agent?.manifest?.auth?.type ?? "aroha-sig";
  return (
    <>
      <Header title={agent?.manifest?.name ?? name} detail={agent?.manifest?.description}>
        <Button variant="ghost" onClick={() => navigate({ screen: "agents", name })}>
          Edit agent
        </Button>
      </Header>
      <Body narrow>
        {(serving || !agent?.remote) && (
          <ServeSection name={name} did={agent?.identity?.party.did} statedAuth={statedAuth} serving={serving} />
        )}
        {serving && serving.auth !== statedAuth && (
          <Callout tone="waiting" icon={TriangleAlert}>
            It is served with {serving.auth} authentication, but its manifest tells callers to use {statedAuth}. Make
            them agree before you publish.
          </Callout>
        )}
        <PublishSection name={name} knownEndpoint={serving?.url ?? agent?.manifest?.endpoint} />
      </Body>
    </>
  );
}

function RegistryHome() {
  const { query, text } = useHubSearch();
  const isEmpty = query.data?.total === 0 && !text;
  return (
    <>
      <Header title="Hub" />
      <Body narrow>
        <EmptyState
          icon={Globe}
          title={isEmpty ? "Nothing is published here yet" : "Find an agent, or publish your own"}
          action={
            <Button variant="primary" onClick={showOwnAgents}>
              Serve and publish an agent
            </Button>
          }
        >
          A published agent can be found by its DID, checked against its key, and called by any Aroha client.
        </EmptyState>
        <RegistryAddress />
      </Body>
    </>
  );
}
