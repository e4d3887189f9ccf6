import type { McpCatalogTool, ProjectOverview, ToolRule } from "../api";
import { Callout, CodeBlock, describeMark, sentence } from "../components";
import { Browser } from "./Browser";
import { CallSection } from "./CallSection";
import { MarkSection } from "./MarkSection";

type Props = { server: string; tools: McpCatalogTool[]; rules: ProjectOverview["toolRules"] };

export function ToolList({ server, tools, rules }: Props) {
  const idOf = ({ name }: McpCatalogTool) => `${server}/${name}`;
  return (
    <Browser
      server={server}
      noun="tools"
      items={tools}
      row={(tool) => ({
        id: tool.name,
        title: tool.name,
        description: tool.description,
        detail: tool.problem ? "has a problem" : describeRule(rules[idOf(tool)]),
      })}
    >
      {(tool) => <ToolDetail id={idOf(tool)} tool={tool} rule={rules[idOf(tool)]} />}
    </Browser>
  );
}

function describeRule(rule?: ToolRule) {
  const mark = describeMark(rule);
  if (!mark) return "unmarked, so it asks";
  return rule?.approval ? `${mark}, and asks first` : mark;
}

function ToolDetail({ id, tool, rule }: { id: string; tool: McpCatalogTool; rule?: ToolRule }) {
  return (
    <>
      {tool.problem && (
        <Callout tone="refused" title="Agents are not offered this tool">
          {sentence(tool.problem)}.
        </Callout>
      )}
      <CallSection id={id} form={tool.form} rule={rule} />
      <MarkSection key={JSON.stringify(rule)} id={id} tool={tool} rule={rule} />
      <details className="tools-more">
        <summary>Input schema</summary>
        <CodeBlock text={JSON.stringify(tool.inputSchema, null, 2)} />
      </details>
    </>
  );
}
