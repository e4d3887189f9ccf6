import { Eye, FileX, Pencil, Plug, RotateCw, ShieldCheck, Trash2, Unplug } from "lucide-react";
import { useState } from "react";
import { type McpCatalog, type McpServerView, type ProjectOverview, useAction, useQueryOf } from "../api";
import { Button, Callout, ConfirmDialog, EmptyState, Header, Loading, Menu, sentence, Tabs } from "../components";
import { useDraft, useShortcut } from "../shell";
import { AddServersDialog } from "./AddServersDialog";
import { hintedReadOnly, MarkReadOnlyDialog } from "./MarkReadOnly";
import { GuardDialog } from "./McpClientDialog";
import { Prompts, Resources } from "./Offers";
import { ServerLog } from "./ServerLog";
import { ServerSetup } from "./ServerSetup";
import { ServerNotice } from "./ServerStatus";
import { ToolList } from "./ToolDetail";
import { UsedBy, usersOf } from "./UsedBy";

const LISTS = { tools: "Tools", resources: "Resources", prompts: "Prompts" };
type Tab = keyof typeof LISTS | "log" | "setup";
type Props = { server: McpServerView; project: ProjectOverview };

export function ServerPane({ server, project }: Props) {
  const args = { server: server.name };
  const [tab, setTab] = useDraft<Tab>(`tools:tab:${server.name}`, "tools");
  const [dialog, setDialog] = useState<"edit" | "mark" | "guard" | "remove">();
  const close = () => setDialog(undefined);
  useShortcut({ label: "Guard the server for an MCP client", run: () => setDialog("guard"), enabled: !server.problem });
  const catalog = useQueryOf("mcp_catalog", args, ["tools"]).data;
  const connect = useAction("connect_mcp_server");
  const restart = useAction("restart_mcp_server", { onSuccess: connect.reset });
  // A start that is cut short fails, which is no news to whoever stopped it.
  const forgetErrors = () => [connect.reset(), restart.reset()];
  const stop = useAction("stop_mcp_server", { onSuccess: forgetErrors });
  const isOpen = server.state.kind !== "stopped";
  const isRunning = server.state.kind === "running";
  const isStarting = connect.isPending || restart.isPending || server.state.kind === "starting";

  const hinted = hintedReadOnly(server.name, catalog, project.toolRules);
  // A secret in plain text is masked in the definition, and saving that would lose it.
  const canEdit = !server.problem && !server.hasPlainSecret;
  const more = [
    { label: "Edit server", icon: Pencil, disabled: !canEdit, onSelect: () => setDialog("edit") },
    { label: "Mark its read-only tools", icon: Eye, disabled: !hinted.length, onSelect: () => setDialog("mark") },
    { label: "Remove server", icon: Trash2, danger: true, onSelect: () => setDialog("remove") },
  ];
  const tabs = [
    ...(["tools", "resources", "prompts"] as const).map((value) => ({
      value,
      label: catalog ? `${LISTS[value]} ${catalog[value].length}` : LISTS[value],
    })),
    { value: "log", label: "Log" },
    { value: "setup", label: "Setup" },
  ] as const;
  const unconnected = (
    <EmptyState
      icon={Plug}
      title={isRunning ? "It is connected" : "Connect to see what it offers"}
      action={
        <Button
          variant="primary"
          command="Connect to the server"
          onClick={() => (isOpen && !isRunning ? restart : connect).mutate(args)}
        >
          {isRunning ? "List what it offers" : "Connect"}
        </Button>
      }
    >
      {server.trusted ? "It stays connected until you stop it or quit." : "You review its definition before it runs."}
    </EmptyState>
  );

  return (
    <>
      <Header title={server.name} detail={<span className="mono">{server.target}</span>} level={2}>
        {isOpen && (
          <Button variant="ghost" icon={RotateCw} command="Restart the server" onClick={() => restart.mutate(args)}>
            Restart
          </Button>
        )}
        {isOpen && (
          <Button variant="ghost" icon={Unplug} command="Stop the server" onClick={() => stop.mutate(args)}>
            Stop
          </Button>
        )}
        {!server.problem && (
          <Button
            icon={ShieldCheck}
            title="Put it behind a mandate, for Claude Desktop, Cursor and others"
            onClick={() => setDialog("guard")}
          >
            Guard
          </Button>
        )}
        <Menu label="More actions" items={more} />
      </Header>
      {server.problem ? (
        <EmptyState
          icon={FileX}
          title="This entry cannot be used"
          action={<Button onClick={() => setDialog("remove")}>Remove it</Button>}
        >
          {sentence(server.problem)}
        </EmptyState>
      ) : (
        <>
          <UsedBy project={project} capability={`mcp:${server.name}`} />
          <Tabs<Tab> label="View" value={tab} options={tabs} onChange={setTab} />
          <ServerNotice server={server} error={connect.error ?? restart.error} onOpen={setTab} />
          {catalog?.problems.map((problem) => (
            <Callout key={problem} tone="refused">
              {sentence(problem)}
            </Callout>
          ))}
          {tab === "log" ? (
            <ServerLog server={server.name} />
          ) : tab === "setup" ? (
            <ServerSetup server={server} info={catalog?.info} />
          ) : catalog ? (
            <Offered list={tab} server={server} catalog={catalog} project={project} />
          ) : isStarting ? (
            <Loading label={`Starting ${server.name}`} />
          ) : (
            server.state.kind !== "signingIn" && unconnected
          )}
        </>
      )}
      {dialog === "guard" && <GuardDialog server={server.name} onClose={close} />}
      {dialog === "edit" && <AddServersDialog editing={server} onClose={close} />}
      {dialog === "mark" && <MarkReadOnlyDialog hinted={hinted} onClose={close} />}
      {dialog === "remove" && <RemoveDialog server={server.name} project={project} onClose={close} />}
    </>
  );
}

function Offered({ list, server, catalog, project }: Props & { list: keyof typeof LISTS; catalog: McpCatalog }) {
  if (list === "resources") return <Resources server={server.name} resources={catalog.resources} />;
  if (list === "prompts") return <Prompts server={server.name} prompts={catalog.prompts} />;
  return <ToolList server={server.name} tools={catalog.tools} rules={project.toolRules} />;
}

function RemoveDialog({ server, project, onClose }: { server: string; project: ProjectOverview; onClose: () => void }) {
  const remove = useAction("remove_mcp_server", { onSuccess: onClose });
  const users = usersOf(project, `mcp:${server}`);
  return (
    <ConfirmDialog
      title={`Remove ${server}?`}
      confirmLabel="Remove"
      danger
      busy={remove.isPending}
      error={remove.error}
      onConfirm={() => remove.mutate({ server })}
      onClose={onClose}
    >
      <p>
        It is stopped and taken out of mcp.json, and its secrets and sign-in are deleted. Its marks in tools.json stay.
      </p>
      {users.length > 0 && <Callout tone="waiting">It is used by {users.map(({ name }) => name).join(", ")}.</Callout>}
    </ConfirmDialog>
  );
}
