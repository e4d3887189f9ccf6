import { findNodeAtLocation, type JSONPath, type Node } from "jsonc-parser";
import type { FileProblem } from "../api";
import { removeValue, setValue } from "./jsonEdits";

export const CAPABILITIES = ["capabilities"];

export type AgentFile = ReturnType<typeof agentFile>;

/** The form's view of the text. It holds no value of its own, so the two cannot drift apart. */
export function agentFile(
  tree: Node | undefined,
  problems: FileProblem[],
  fieldOrder: readonly string[],
  edit: (change: (text: string) => string) => void,
) {
  const nodeAt = (path: JSONPath) => tree && findNodeAtLocation(tree, path);
  const childrenOf = (path: JSONPath, type: Node["type"]) => {
    const node = nodeAt(path);
    return (node?.type === type && node.children) || [];
  };
  return {
    /** Empty where there is nothing, or something that one field cannot show. */
    text: (path: JSONPath) => String(nodeAt(path)?.value ?? ""),
    items: (path: JSONPath) => childrenOf(path, "array").map(({ value }) => String(value ?? "")),
    keys: (path: JSONPath) => childrenOf(path, "object").map(({ children }) => String(children?.[0]?.value)),
    /** `undefined` removes it. */
    set: (path: JSONPath, value: unknown) =>
      edit((text) => (value === undefined ? removeValue(text, path) : setValue(text, path, value, fieldOrder))),
    /** The first on that field or inside it. */
    problem: (path: JSONPath) => problems.find(({ field }) => `${field}.`.startsWith(`${path.join(".")}.`)),
  };
}

export const capabilityIds = (file: AgentFile) =>
  file.items(CAPABILITIES).map((_, index) => file.text([...CAPABILITIES, index, "id"]));
