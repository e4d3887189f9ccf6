import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  type JSONPath,
  modify,
  type Node,
  type ParseError,
  parseTree,
} from "jsonc-parser";

/** Absent unless the text is one well-formed object. */
export function readTree(text: string): Node | undefined {
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(text, errors, { allowTrailingComma: true });
    return errors.length === 0 && tree?.type === "object" ? tree : undefined;
  } catch {
    // Nested deeper than the parser's stack.
    return undefined;
  }
}

/** Changes one value and leaves the rest as it was written. A new key goes where `order` puts it, or last. */
export function setValue(text: string, path: JSONPath, value: unknown, order: readonly string[] = []): string {
  const tree = readTree(text);
  if (!tree) return text;
  const key = path.at(-1) as JSONPath[number];
  const parent = findNodeAtLocation(tree, path.slice(0, -1));
  if (parent?.type !== (typeof key === "number" ? "array" : "object")) {
    return setValue(text, path.slice(0, -1), typeof key === "number" ? [value] : { [key]: value }, order);
  }
  const earlier = order.slice(0, Math.max(0, order.indexOf(String(key))));
  const getInsertionIndex = (keys: string[]) =>
    keys.findLastIndex((other) => earlier.includes(other)) + 1 || keys.length;
  const edits = modify(text, path, value, { getInsertionIndex });
  const [edit] = edits;
  const first = parent.children?.[0];
  if (!edit?.content.startsWith(",") || !first) return applyEdits(text, edits);

  // A new member is laid out like its neighbours. The library's formatting would redo the line before it too.
  const newLine = /\r?\n[ \t]*$/.exec(text.slice(parent.offset, first.offset))?.[0];
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const label = typeof key === "string" ? `${JSON.stringify(key)}: ` : "";
  const member = label + JSON.stringify(value, null, newLine && indent).replaceAll("\n", newLine ?? "");
  return applyEdits(text, [{ ...edit, content: `,${newLine ?? " "}${member}` }]);
}

/** Removes a value, and any object that holds nothing else. `modify` would take the comments beside it too. */
export function removeValue(text: string, path: JSONPath): string {
  const tree = readTree(text);
  const value = tree && findNodeAtLocation(tree, path);
  const member = value?.parent?.type === "property" ? value.parent : value;
  const siblings = member?.parent?.children;
  if (!member || !siblings) return text;
  if (siblings.length === 1 && member.type === "property" && typeof path.at(-2) === "string") {
    return removeValue(text, path.slice(0, -1));
  }

  const end = member.offset + member.length;
  const after = commaAfter(text, member);
  const previous = siblings[siblings.indexOf(member) - 1];
  const before = after === undefined && previous ? commaAfter(text, previous) : undefined;
  const head = without(text.slice(0, member.offset), before);
  const tail = without(text, after).slice(end);
  const hadOwnLine = /\n[ \t]*$/.test(head) && /^[ \t]*\r?\n/.test(tail);
  return (hadOwnLine ? head.replace(/\r?\n[ \t]*$/, "") : head) + tail.replace(/^[ \t]+/, "");
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(node.offset + node.length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function without(text: string, at: number | undefined) {
  return at === undefined ? text : text.slice(0, at) + text.slice(at + 1);
}
