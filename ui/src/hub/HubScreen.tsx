import "./hub.css";
import { Globe, ShieldQuestion } from "lucide-react";
import { useState } from "react";
import type { RecordKind } from "../api";
import { Body, Button, EmptyState, Header, IconButton, Panes, Tabs } from "../components";
import { navigate, useParams, useShortcut } from "../shell";
import { AgentCard } from "./card/AgentCard";
import { ResourceCard } from "./card/ResourceCard";
import { OwnItem, OwnList } from "./publish/OwnPanes";
import { RegistryAddress } from "./RegistryAddress";
import { RevocationDialog } from "./RevocationDialog";
import { SearchPane, useHubSearch } from "./SearchPane";

declare module "../shell/router" {
  interface ScreenParams {
    /** `agent` names something of the project, and `did` something in the registry. Both are of `kind`. */
    hub: { agent?: string; did?: string; kind?: RecordKind };
  }
}

const TABS = [
  { value: "registry", label: "Registry" },
  { value: "own", label: "Your project" },
] as const;

/** An empty name opens the tab on the first of that kind. */
const showOwn = (kind?: RecordKind) => navigate({ screen: "hub", kind, agent: "" });

export function HubScreen() {
  const { agent, did, kind = "agent" } = useParams("hub");
  const [checking, setChecking] = useState(false);
  useShortcut({ label: "Ask the registry whether a mandate is revoked", run: () => setChecking(true) });
  useShortcut({ label: "Serve or publish", run: () => showOwn() });
  const own = agent !== undefined;
  const tabs = (
    <Tabs
      label="Hub"
      value={own ? "own" : "registry"}
      options={TABS}
      onChange={(tab) => (tab === "own" ? showOwn() : navigate({ screen: "hub" }))}
    />
  );
  return (
    <Panes
      id="hub"
      list={
        <>
          <Header title="Hub">
            <IconButton icon={ShieldQuestion} label="Revocation status" onClick={() => setChecking(true)} />
          </Header>
          {tabs}
          {own ? <OwnList kind={kind} name={agent} /> : <SearchPane kind={kind} selected={did} />}
        </>
      }
    >
      {own && <OwnItem kind={kind} name={agent} />}
      {!own && !did && <RegistryHome kind={kind} />}
      {!own && did && kind === "agent" && <AgentCard key={did} did={did} />}
      {!own && did && kind !== "agent" && <ResourceCard key={kind + did} kind={kind} did={did} />}
      {checking && <RevocationDialog onClose={() => setChecking(false)} />}
    </Panes>
  );
}

const HOMES: Record<RecordKind, { find: string; none: string; publish: string; about: string }> = {
  agent: {
    find: "Find an agent, or publish your own",
    none: "Nothing is published here yet",
    publish: "Serve and publish an agent",
    about: "A published agent can be found by its DID, checked against its key, and called by any Aroha client.",
  },
  mcp: {
    find: "Find an MCP server, or publish your own",
    none: "No MCP server is published here yet",
    publish: "Publish an MCP server",
    about: "Its record lists its tools, and where callers can reach it.",
  },
  skill: {
    find: "Find a skill, or publish your own",
    none: "No skill is published here yet",
    publish: "Publish a skill",
    about: "Its record holds its instructions, for any agent to take up.",
  },
};

function RegistryHome({ kind }: { kind: RecordKind }) {
  const { agents, query, text } = useHubSearch(kind);
  const { find, none, publish, about } = HOMES[kind];
  return (
    <Body narrow>
      <EmptyState
        icon={Globe}
        title={query.data?.total === 0 && !text ? none : find}
        action={
          <Button variant="primary" onClick={() => showOwn(kind)}>
            {publish}
          </Button>
        }
      >
        {about}
      </EmptyState>
      {agents.data && !agents.error && <RegistryAddress found={agents.data} />}
    </Body>
  );
}
