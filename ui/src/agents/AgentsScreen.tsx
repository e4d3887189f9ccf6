import "./agents.css";
import { Bot, Import, Network, Plus, ShieldQuestion } from "lucide-react";
import { useRef, useState } from "react";
import { type AgentSummary, type ProjectOverview, useQueryOf } from "../api";
import {
  Badge,
  Button,
  Callout,
  EmptyState,
  Header,
  IconButton,
  List,
  ListRow,
  Loaded,
  onDemand,
  Panes,
  Screen,
  TextInput,
  Toolbar,
} from "../components";
import { useDraftNames } from "../files/drafts";
import { navigate, useDraft, useParams, useShortcut } from "../shell";
import { useWorkspace } from "../workspace/current";
import { askForTrust } from "../workspace/Recoveries";
import { AgentEditor } from "./AgentEditor";
import { ProblemList } from "./JsonPane";
import { NewAgentDialog } from "./NewAgentDialog";

declare module "../shell/router" {
  interface ScreenParams {
    agents: { name?: string; focus?: "provider"; view?: "map" };
  }
}

const AgentMap = onDemand(() => import("./AgentMap"), "AgentMap");
const WrapDialog = onDemand(() => import("./portable/WrapDialog"), "WrapDialog");

export function AgentsScreen() {
  const projectPath = useWorkspace().data?.projectPath;
  const project = useQueryOf("project", {}, ["project", "identities"]);
  return (
    <Screen>
      <Loaded query={project}>
        {(overview) => projectPath && <Agents projectPath={projectPath} project={overview} />}
      </Loaded>
    </Screen>
  );
}

function Agents({ projectPath, project }: { projectPath: string; project: ProjectOverview }) {
  const { name, view } = useParams("agents");
  const [filter, setFilter] = useDraft("agents:filter", "");
  const [creating, setCreating] = useState(false);
  const [wrapping, setWrapping] = useState(false);
  const filterInput = useRef<HTMLInputElement>(null);
  const unsaved = useDraftNames(projectPath);
  useShortcut({ label: "New agent", shortcut: "create", run: () => setCreating(true) });
  useShortcut({ label: "Bring your agent from another framework", run: () => setWrapping(true) });
  useShortcut({ label: "Find an agent", run: () => filterInput.current?.select() });

  const summaries = new Map(project.agents.map((agent) => [agent.name, agent]));
  // An edit outlives its file, so that deleting one outside loses nothing that was typed.
  const names = [...new Set([...summaries.keys(), ...unsaved])].sort();
  const matches = (name: string) =>
    `${name} ${summaries.get(name)?.manifest?.name ?? ""}`.toLowerCase().includes(filter.trim().toLowerCase());
  const shown = names.filter(matches);
  // A file that appears above it must not take the editor away.
  const [firstAtOpening] = useState(names[0]);
  const selected = view === "map" ? undefined : (name ?? names.find((known) => known === firstAtOpening) ?? names[0]);

  const list = (
    <>
      <Header title="Agents">
        <IconButton
          icon={Network}
          label="Map of agents and tools"
          command="Map of agents and tools"
          aria-pressed={view === "map"}
          onClick={() =>
            navigate(view === "map" ? { screen: "agents", name } : { screen: "agents", name, view: "map" })
          }
        />
        <IconButton icon={Import} label="Bring your agent" onClick={() => setWrapping(true)} />
        <IconButton icon={Plus} label="New agent" shortcut="create" onClick={() => setCreating(true)} />
      </Header>
      <Toolbar>
        <TextInput
          ref={filterInput}
          aria-label="Filter agents"
          placeholder="Filter"
          value={filter}
          onChange={setFilter}
        />
      </Toolbar>
      {shown.length === 0 && names.length > 0 && <p className="muted agents-note">Nothing matches “{filter}”.</p>}
      <List label="Agents">
        {shown.map((name) => (
          <AgentRow
            key={name}
            name={name}
            agent={summaries.get(name)}
            unsaved={unsaved.includes(name)}
            selected={name === selected}
          />
        ))}
      </List>
    </>
  );
  return (
    <>
      <ProjectWarnings fileProblems={project.fileProblems} />
      <Panes id="agents" list={list}>
        {view === "map" ? (
          <AgentMap project={project} agents={project.agents.filter(({ name }) => matches(name))} />
        ) : selected ? (
          <AgentEditor key={selected} name={selected} projectPath={projectPath} project={project} />
        ) : (
          <EmptyState
            icon={Bot}
            title="No agents yet"
            action={
              <Button variant="primary" onClick={() => setCreating(true)}>
                Create an agent
              </Button>
            }
          >
            An agent is a model, its tools and its rules, in one JSON file of this project.
          </EmptyState>
        )}
      </Panes>
      {creating && <NewAgentDialog onClose={() => setCreating(false)} />}
      {wrapping && <WrapDialog onClose={() => setWrapping(false)} />}
    </>
  );
}

type RowProps = { name: string; agent?: AgentSummary; unsaved: boolean; selected: boolean };

function AgentRow({ name, agent, unsaved, selected }: RowProps) {
  const title = agent?.manifest?.name ?? name;
  const engine = agent?.scripted ? "Scripted" : agent?.remote ? "Remote" : agent?.manifest?.model;
  const detail = agent ? (agent.error ? `Line ${agent.error.line}: ${agent.error.message}` : engine) : "File deleted";
  return (
    <ListRow
      icon={Bot}
      title={title}
      detail={[unsaved && "Unsaved", detail, title.toLowerCase() !== name.toLowerCase() && name]
        .filter(Boolean)
        .join(" · ")}
      trailing={agent?.error && <Badge tone="refused">Broken</Badge>}
      selected={selected}
      onSelect={() => navigate({ screen: "agents", name })}
    />
  );
}

function ProjectWarnings({ fileProblems }: Pick<ProjectOverview, "fileProblems">) {
  const waiting = useQueryOf("trust_items", {}, ["project"]).data?.filter(({ trusted }) => !trusted).length ?? 0;
  return (
    <div className="stack agents-banners">
      {waiting > 0 && (
        <Callout
          tone="waiting"
          icon={ShieldQuestion}
          action={
            <Button command="Review what waits for trust" onClick={askForTrust}>
              Review
            </Button>
          }
        >
          {waiting === 1 ? "One definition is" : `${waiting} definitions are`} new or changed, and cannot be used until
          you trust {waiting === 1 ? "it" : "them"}.
        </Callout>
      )}
      {Object.entries(fileProblems).map(([file, problems]) => (
        <Callout key={file} tone="refused" title={`Problems in ${file}`}>
          <ProblemList label={file} problems={problems} />
        </Callout>
      ))}
    </div>
  );
}
