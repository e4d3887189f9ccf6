import type { Branch } from "./forest";

export const NODE_WIDTH = 248;
export const HEIGHTS = { person: 52, mandate: 124, fold: 36 };
export const WIDTHS = { person: NODE_WIDTH, mandate: NODE_WIDTH, fold: 132 };
const GUTTER = 24;
const MARGIN = 28;
const GAP_BELOW = { person: 60, mandate: 84 };
/** How far a parent may sit from its first child. Centred over a wide family, it would have nobody in view. */
const REACH = (NODE_WIDTH + GUTTER) * 1.5;

/** A branch, or the stub that stands for the folded children of one. `x` is its centre and `y` its top. */
export type Placed = {
  key: string;
  item: Branch | { kind: "fold"; hidden: Branch[] };
  x: number;
  y: number;
  depth: number;
  parent?: Placed;
  children: Placed[];
};
export type Layout = { rows: Placed[][]; byKey: Map<string, Placed>; width: number; height: number };
export type Visibility = (branch: Branch) => "shown" | "folded" | "omitted";

/** One pass: each leaf takes the next free column, and each parent sits over its children. */
export function layOut(people: Branch[], visibility: Visibility): Layout {
  const layout: Layout = { rows: [], byKey: new Map(), width: 0, height: 0 };
  let free = MARGIN;
  const add = (node: Placed) => {
    const row = layout.rows[node.depth] ?? [];
    row.push(node);
    layout.rows[node.depth] = row;
    layout.byKey.set(node.key, node);
    node.parent?.children.push(node);
    layout.height = Math.max(layout.height, bottomOf(node) + MARGIN);
    free = Math.max(free, node.x + WIDTHS[node.item.kind] / 2 + GUTTER);
  };
  const place = (item: Branch, y: number, parent?: Placed) => {
    const node: Placed = { key: item.key, item, x: 0, y, depth: parent ? parent.depth + 1 : 0, parent, children: [] };
    const below = y + HEIGHTS[item.kind] + GAP_BELOW[item.kind];
    const hidden: Branch[] = [];
    for (const child of item.children) {
      const seen = visibility(child);
      if (seen === "shown") place(child, below, node);
      if (seen === "folded") hidden.push(child);
    }
    const [first, last] = [node.children[0], node.children.at(-1)];
    node.x = first && last ? Math.min((first.x + last.x) / 2, first.x + REACH) : free + NODE_WIDTH / 2;
    if (hidden.length > 0) {
      // The stub tucks in beside the last child, and does not pull the parent off centre.
      const x = last ? last.x + (NODE_WIDTH + WIDTHS.fold) / 2 + GUTTER : node.x;
      const stub = { kind: "fold", hidden } as const;
      add({ key: `fold:${item.key}`, item: stub, x, y: below, depth: node.depth + 1, parent: node, children: [] });
    }
    add(node);
  };
  for (const person of people) if (visibility(person) === "shown") place(person, MARGIN);
  layout.width = free - GUTTER + MARGIN;
  return layout;
}

export const bottomOf = (node: Placed) => node.y + HEIGHTS[node.item.kind];

export function neighbour({ rows }: Layout, node: Placed, key: string): Placed | undefined {
  const row = rows[node.depth] ?? [];
  const beside = (step: number) => row[row.indexOf(node) + step];
  const moves: Record<string, Placed | undefined> = {
    ArrowUp: node.parent,
    ArrowDown: node.children[0],
    ArrowLeft: beside(-1),
    ArrowRight: beside(1),
    Home: row[0],
    End: row.at(-1),
  };
  return moves[key];
}
