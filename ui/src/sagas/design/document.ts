import { Document, isCollection, isMap, isNode, isScalar, isSeq, type Node, parseDocument, visit, YAMLSeq } from "yaml";
import type { Step } from "../Diagram";

/** Keys inside one step, such as `["execute", "tool"]`. */
export type Path = string[];
export type Edit = (file: Document) => void;

const LAYOUT = { lineWidth: 0, flowCollectionPadding: false };
const parse = (text: string): Document => parseDocument(text, { intAsBigInt: true });

/** The file, or why the canvas cannot edit it. Whether it is a good saga is for `check_saga` to say. */
export function read(text: string): { file: Document; obstacle?: string } {
  const file = parse(text);
  const [error] = file.errors;
  if (error) return { file, obstacle: `The YAML has a syntax error on line ${error.linePos?.[0].line ?? 1}` };
  const steps = file.get("steps");
  const fits =
    (!file.contents || isMap(file.contents)) && (steps == null || (isSeq(steps) && steps.items.every(isMap)));
  return { file, obstacle: fits ? undefined : "The YAML is not a list of steps, each written out" };
}

/** Throws if the result cannot be written, as when an alias would lose its anchor. */
export function edited(text: string, edit: Edit) {
  const file = parse(text);
  edit(file);
  const written = file.toString(LAYOUT);
  return text.includes("\r\n") ? written.replaceAll("\n", "\r\n") : written;
}

function itemsOf(node: unknown) {
  return isSeq(node) ? node.items : [];
}

export function textAt(file: Document, index: number, path: Path) {
  return String(file.getIn(["steps", index, ...path]) ?? "");
}

export function stepsOf(file: Document): Step[] {
  return itemsOf(file.get("steps")).map((_, index) => {
    const at = (...path: Path) => textAt(file, index, path);
    const isTool = file.hasIn(["steps", index, "execute"]);
    return {
      name: at("name"),
      isTool,
      agent: at("agent") || null,
      action: isTool ? at("execute", "tool") : at("capability"),
      undo: at("compensate", "tool") || null,
      amountUsd: Number(at("amountUsd")) || null,
      approval: at("approval") === "true",
      after: itemsOf(file.getIn(["steps", index, "after"])).map(String),
      needs: [],
    };
  });
}

/** The value at `path` as a YAML document of its own. */
export function yamlAt(file: Document, index: number, path: Path) {
  const node = file.getIn(["steps", index, ...path], true);
  if (!isNode(node) || (isCollection(node) && node.items.length === 0)) return "";
  const part = new Document();
  part.contents = node.clone() as Node;
  if (isCollection(part.contents)) part.contents.flow = false;
  return part.toString({ ...LAYOUT, verifyAliasOrder: false }).trimEnd();
}

/** `undefined` removes the key, and with it a `compensate` that has nothing else. */
export function setField(file: Document, index: number, path: Path, value: unknown) {
  const whole = ["steps", index, ...path];
  const old = file.getIn(whole, true);
  // Empty text has to be quoted, and what fills it need not be.
  if (isScalar(old) && old.value === "") old.type = undefined;
  if (value !== undefined) return file.setIn(whole, value);
  if (!file.hasIn(whole)) return;
  file.deleteIn(whole);
  const parent = file.getIn(whole.slice(0, -1));
  if (path.length > 1 && isMap(parent) && parent.items.length === 0) file.deleteIn(whole.slice(0, -1));
}

export function setYaml(file: Document, index: number, path: Path, text: string) {
  const { contents, errors } = parse(text);
  if (errors[0]) throw new Error(`this has a syntax error on line ${errors[0].linePos?.[0].line ?? 1}`);
  const old = file.getIn(["steps", index, ...path], true);
  if (isCollection(contents) && isCollection(old)) contents.flow = old.flow;
  setField(file, index, path, contents ?? undefined);
}

export function setAfter(file: Document, index: number, names: string[]) {
  const old = file.getIn(["steps", index, "after"]);
  const list = isSeq(old) ? old : Object.assign(new YAMLSeq(), { flow: true });
  list.items = names.map((name) => list.items.find((item) => String(item) === name) ?? file.createNode(name));
  setField(file, index, ["after"], names.length > 0 ? list : undefined);
}

/** The list of steps, ready to change. The parser gives the first step's comment to the list, so it is handed back. */
function listOf(file: Document) {
  if (!isSeq(file.get("steps"))) file.set("steps", new YAMLSeq());
  const list = file.get("steps") as YAMLSeq<Node>;
  const [first] = list.items;
  if (!first) list.flow = false;
  else if (list.commentBefore && !first.commentBefore) {
    first.commentBefore = list.commentBefore;
    list.commentBefore = undefined;
  }
  return list.items;
}

export function addStep(file: Document, index: number, fields: object) {
  const taken = new Set(stepsOf(file).map(({ name }) => name));
  let number = taken.size + 1;
  while (taken.has(`step-${number}`)) number++;
  listOf(file).splice(index, 0, file.createNode({ name: `step-${number}`, ...fields }));
}

export function moveStep(file: Document, from: number, to: number) {
  const list = listOf(file);
  list.splice(to, 0, ...list.splice(from, 1));
}

/** Uses of its result stay, for the check to point at: only their author knows what should replace them. */
export function removeStep(file: Document, index: number) {
  const name = textAt(file, index, ["name"]);
  listOf(file).splice(index, 1);
  const steps = stepsOf(file);
  if (steps.some((step) => step.name === name)) return;
  for (const [place, { after }] of steps.entries()) {
    const others = after.filter((earlier) => earlier !== name);
    if (others.length < after.length) setAfter(file, place, others);
  }
}

/** Also renames it in `after`, in approval rules and in `{{steps.NAME.result}}`. */
export function renameStep(file: Document, index: number, name: string) {
  const old = textAt(file, index, ["name"]);
  const others = stepsOf(file).filter((_, place) => place !== index);
  // Once two steps share a name, their references cannot be told apart again.
  if (others.some((step) => step.name === name)) throw new Error("another step has this name");
  setField(file, index, ["name"], name);
  if (others.some((step) => step.name === old)) return;

  const under = (list: unknown, key: string) => itemsOf(list).map((item) => isMap(item) && item.get(key, true));
  const mentions = [
    ...under(file.get("steps"), "after").flatMap(itemsOf),
    ...under(file.getIn(["approval", "rules"]), "step"),
  ];
  for (const mention of mentions)
    if (isScalar(mention) && String(mention) === old) Object.assign(mention, { value: name, type: undefined });
  visit(file, {
    Scalar(_, scalar) {
      if (typeof scalar.value !== "string") return;
      scalar.value = scalar.value.replace(/(?<=\{\{\s*steps\.).*?(?=\.result\b)/g, (used) =>
        used === old ? name : used,
      );
    },
  });
}
