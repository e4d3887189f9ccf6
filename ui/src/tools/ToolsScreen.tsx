import "./tools.css";
import { BookOpen, Plug, Plus } from "lucide-react";
import { useState } from "react";
import { type McpServerView, type ProjectOverview, useQueryOf } from "../api";
import {
  Button,
  Callout,
  EmptyState,
  Header,
  IconButton,
  List,
  ListRow,
  Loaded,
  Panes,
  Screen,
  sentence,
} from "../components";
import { navigate, useParams, useShortcut } from "../shell";
import { AddServersDialog } from "./AddServersDialog";
import { ServerPane } from "./ServerPane";
import { ServerBadge } from "./ServerStatus";
import { NewSkillDialog, SkillEditor } from "./Skills";

declare module "../shell/router" {
  interface ScreenParams {
    tools: { server?: string; skill?: string };
  }
}

export function ToolsScreen() {
  const project = useQueryOf("project", {}, ["project", "identities"]);
  const servers = useQueryOf("mcp_servers", {}, ["project", "tools"]);
  return (
    <Screen>
      <Loaded query={project}>
        {(project) => <Loaded query={servers}>{(servers) => <Tools project={project} servers={servers} />}</Loaded>}
      </Loaded>
    </Screen>
  );
}

function Tools({ project, servers }: { project: ProjectOverview; servers: McpServerView[] }) {
  const { server: wanted, skill } = useParams("tools");
  const [adding, setAdding] = useState<"servers" | "skill">();
  const addServers = () => setAdding("servers");
  const close = () => setAdding(undefined);
  useShortcut({ label: "Add MCP servers", shortcut: "create", run: addServers });
  useShortcut({ label: "New skill", run: () => setAdding("skill") });
  const selected = skill ? undefined : (servers.find(({ name }) => name === wanted) ?? servers[0]);
  // One that is about a server is shown on that server.
  const problems = Object.entries(project.fileProblems).filter(([file]) => file !== "mcp.json" || !servers.length);

  const list = (
    <>
      <Header title="Tools">
        <IconButton icon={Plus} label="Add servers" shortcut="create" onClick={addServers} />
      </Header>
      <List label="Servers">
        {servers.map((server) => (
          <ListRow
            key={server.name}
            icon={Plug}
            title={server.name}
            detail={<ServerBadge server={server} />}
            selected={server === selected}
            onSelect={() => navigate({ screen: "tools", server: server.name })}
          />
        ))}
      </List>
      <div className="tools-skills">
        <Header title="Skills" level={2}>
          <IconButton icon={Plus} label="New skill" onClick={() => setAdding("skill")} />
        </Header>
        {project.skills.length === 0 && <p className="muted small">Instructions that agents can share. None yet.</p>}
        <List label="Skills">
          {project.skills.map((name) => (
            <ListRow
              key={name}
              icon={BookOpen}
              title={name}
              selected={name === skill}
              onSelect={() => navigate({ screen: "tools", skill: name })}
            />
          ))}
        </List>
      </div>
    </>
  );
  return (
    <>
      {problems.map(([file, [first]]) => (
        <Callout key={file} tone="refused" title={`${file}, line ${first?.line}`}>
          {sentence(first?.message ?? "")}
        </Callout>
      ))}
      <Panes id="tools" list={list}>
        {skill ? (
          <SkillEditor key={skill} name={skill} project={project} />
        ) : selected ? (
          <ServerPane key={selected.name} server={selected} project={project} />
        ) : (
          <EmptyState
            icon={Plug}
            title="No servers yet"
            action={
              <Button variant="primary" onClick={addServers}>
                Add a server
              </Button>
            }
          >
            Agents get their tools from MCP servers. Give a command or a URL, or bring yours from Claude Desktop, Cursor
            or VS Code.
          </EmptyState>
        )}
      </Panes>
      {adding === "servers" && <AddServersDialog onClose={close} />}
      {adding === "skill" && <NewSkillDialog onClose={close} />}
    </>
  );
}
