import { parse } from "jsonc-parser";
import { type AgentSummary, useQueryOf } from "../../api";

type AgentFile = { studio?: { script?: { when?: string; steps: { say?: string }[] }[] } } | undefined;

/** A script's catch-all reply lists the messages that it understands, in quotation marks. */
export function useSuggestions(agent?: AgentSummary): string[] {
  const enabled = !!agent?.scripted && !agent.error;
  const source = useQueryOf("agent_source", { name: agent?.name ?? "" }, ["project"], { enabled }).data;
  if (!enabled || !source) return [];
  const catchAll = (parse(source.text) as AgentFile)?.studio?.script?.find?.((rule) => rule.when === undefined);
  const quoted = catchAll?.steps?.[0]?.say?.match(/"[^"{}]+"/g) ?? [];
  return [...new Set(quoted)].map((text) => text.slice(1, -1));
}
