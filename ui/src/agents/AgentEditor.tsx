import { FileX, Play, Plug, Radio, ScrollText, ShieldAlert } from "lucide-react";
import { useMemo, useState } from "react";
import { type FileProblem, type ProjectOverview, useQueryOf } from "../api";
import {
  Badge,
  Body,
  Button,
  Callout,
  EmptyState,
  ErrorNote,
  Header,
  Loading,
  sentence,
  Tabs,
  Toolbar,
} from "../components";
import { ConformanceButton } from "../conformance/ConformanceButton";
import { type FileText, useFileText } from "../files/drafts";
import { FileMenu, SaveButton, SaveProblem } from "../files/FileControls";
import { navigate, useDraft } from "../shell";
import { AgentToolDialog } from "../tools/McpClientDialog";
import { AgentForm } from "./AgentForm";
import { agentFile } from "./agentFile";
import { FileContext } from "./fields";
import { JsonPane } from "./JsonPane";
import { readTree } from "./jsonEdits";
import { ExportButton } from "./portable/ExportButton";

type Props = { name: string; projectPath: string; project: ProjectOverview };

const NO_PROBLEMS: FileProblem[] = [];

function useCheck(text: string, enabled = true) {
  return useQueryOf("check_agent", { text }, ["project"], { enabled, keepPrevious: true, gcTime: 0 });
}

export function AgentEditor({ name, projectPath, project }: Props) {
  const source = useFileText("agent", projectPath, name);
  const { text, dirty, readError } = source;
  const saved = project.agents.find((agent) => agent.name === name);
  const [offering, setOffering] = useState(false);

  const offer = {
    label: "Use from an MCP client",
    icon: Plug,
    disabled: !saved?.manifest,
    onSelect: () => setOffering(true),
  };
  return (
    <>
      <Header title={saved?.manifest?.name ?? name} detail={source.path} level={2}>
        {dirty && <Badge>Unsaved</Badge>}
        <ExportButton agent={saved} unsaved={dirty} />
        <SaveButton source={source} />
        <FileMenu source={source} items={[offer]} />
      </Header>
      <Links source={source} isValid={!!saved?.manifest} remote={!!saved?.remote} />
      <SaveProblem source={source} />
      {dirty && readError && (
        <Callout tone="waiting" icon={FileX} title="Only your unsaved edit is left">
          {sentence(readError.message)}
        </Callout>
      )}
      {text !== undefined ? (
        <Sides name={name} project={project} text={text} edit={source.edit} />
      ) : readError ? (
        <EmptyState icon={FileX} title="This agent cannot be opened">
          {sentence(readError.message)}
        </EmptyState>
      ) : (
        <Loading />
      )}
      {offering && <AgentToolDialog agent={name} did={saved?.identity?.party.did} onClose={() => setOffering(false)} />}
    </>
  );
}

/** Each leads to a screen that reads the file, so any edit is saved on the way. */
function Links({ source, isValid, remote }: { source: FileText; isValid: boolean; remote: boolean }) {
  const { name, text = "", dirty, saveAnd } = source;
  const check = useCheck(text, dirty);
  const disabled = dirty ? !check.data || check.data.problems.some(({ warning }) => !warning) : !isValid;
  const links = [
    ["Try in playground", Play, { screen: "playground", agent: name }],
    ["Grant a mandate", ScrollText, { screen: "mandates", grantTo: name }],
    ["Worst case", ShieldAlert, { screen: "mandates", view: "worstCase", agent: name }],
    ["Serve or publish", Radio, { screen: "hub", agent: name }],
  ] as const;
  return (
    <Toolbar>
      {links.map(([label, icon, route]) => (
        <Button
          key={label}
          variant="ghost"
          icon={icon}
          disabled={disabled}
          title={disabled ? "Fix its errors first" : dirty ? "Saves it first" : undefined}
          command={label}
          onClick={() => saveAnd(() => navigate(route))}
        >
          {label}
        </Button>
      ))}
      {remote && <ConformanceButton url={name} variant="ghost" inPalette />}
    </Toolbar>
  );
}

/** Form and JSON side by side. Where only one fits, the style sheet shows the tabs. */
function Sides({
  name,
  project,
  text,
  edit,
}: {
  name: string;
  project: ProjectOverview;
  text: string;
  edit: FileText["edit"];
}) {
  const [tab, setTab] = useDraft<"form" | "json">("agents:tab", "form");
  const check = useCheck(text);
  const problems = check.data?.problems.length ? check.data.problems : NO_PROBLEMS;
  // A check that finds nothing leaves the form as it is.
  const form = useMemo(() => {
    const tree = readTree(text);
    return (
      tree && (
        <FileContext value={agentFile(tree, problems, project.agentFields, edit)}>
          <AgentForm name={name} saved={project.agents.find((agent) => agent.name === name)} project={project} />
        </FileContext>
      )
    );
  }, [name, project, text, problems, edit]);
  const tabs = [
    { value: "form", label: "Form" },
    { value: "json", label: problems.length > 0 ? `JSON (${problems.length} to look at)` : "JSON" },
  ] as const;
  return (
    <div className="agents-editor" data-tab={tab}>
      <Tabs label="View" value={tab} options={tabs} onChange={setTab} />
      <div className="agents-sides">
        <Body>
          <ErrorNote error={check.error} />
          {form ?? (
            <EmptyState icon={FileX} title="The form returns when the JSON is fixed">
              {problems[0] && `Line ${problems[0].line}: ${problems[0].message}`}
            </EmptyState>
          )}
        </Body>
        <JsonPane text={text} problems={problems} onChange={(edited) => edit(() => edited)} />
      </div>
    </div>
  );
}
