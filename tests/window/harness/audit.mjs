import { readFileSync } from "node:fs";

export const AXE = readFileSync(new URL("../../../ui/node_modules/axe-core/axe.min.js", import.meta.url), "utf8");

// The functions below run in the page, so they can use nothing from this module.

/**
 * What breaks WCAG 2.1 AA or axe's best practices. Contrast is checked in both themes for the `whole` window and for a
 * dialog. Otherwise this covers the screen in the theme shown, without the editor's lines, in a third of the time.
 */
export async function findBarriers(whole) {
  const root = document.documentElement;
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  // A spinner fades in, and could be caught halfway.
  const context = whole
    ? { exclude: [".loading"] }
    : { include: [dialog ?? "main, .toasts"], exclude: [".loading, .cm-line, .cm-gutters"] };
  const check = async (runOnly) => {
    for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
    const { violations } = await window.axe.run(context, {
      runOnly,
      reporter: "no-passes",
      preload: false,
      selectors: false,
    });
    return violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, any, all, none }) => {
        const [{ message }] = [...all, ...none, ...any];
        return `${id} (${root.dataset.theme}): ${html.slice(0, 160)}: ${message}`;
      }),
    );
  };
  const found = await check(["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "best-practice"]);
  if (!whole && !dialog) return found;
  const shown = root.dataset.theme;
  root.dataset.theme = shown === "dark" ? "light" : "dark";
  found.push(...(await check(["color-contrast"])));
  root.dataset.theme = shown;
  return found;
}

/** Text that is cut off with no ellipsis or spills out of its box, and whatever scrolls but should not. */
export function findSpills() {
  const BOXES = "dialog, main, .pane, .card, .callout, .button, .badge, td";
  const SLACK = 2;
  const describe = (element) => element.cloneNode().outerHTML.slice(0, 120);
  const scope = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  const found = [];

  const { scrollWidth, scrollHeight } = document.body;
  if (scrollWidth > innerWidth || scrollHeight > innerHeight) found.push("window-scrolls: the page outgrows it");
  for (const area of scope.querySelectorAll(".body, .dialog-body, .list, .tabs")) {
    if (area.scrollWidth > area.clientWidth + SLACK) found.push(`scrolls-sideways: ${describe(area)}`);
  }

  /** The first box that the text leaves, unless one within it scrolls, pans or ends the text with an ellipsis. */
  const boxLeftBy = (text, [start, end], overflow) => {
    const range = document.createRange();
    range.selectNodeContents(text);
    const extent = range.getBoundingClientRect();
    if (extent.width === 0) return undefined;
    for (let box = text.parentElement; box; box = box.parentElement) {
      const style = getComputedStyle(box);
      const shortens = style.textOverflow === "ellipsis" || style.webkitLineClamp !== "none";
      if (shortens || /auto|scroll/.test(style[overflow])) return undefined;
      if (style[overflow] !== "visible" || box.matches(BOXES)) {
        const edges = box.getBoundingClientRect();
        // A box of one pixel holds text for screen readers.
        if (edges.width <= 1) return undefined;
        if (extent[start] < edges[start] - SLACK || extent[end] > edges[end] + SLACK) return box;
      }
      if (style.position === "fixed") return undefined;
    }
  };
  const texts = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!text.data.trim() || !text.parentElement.checkVisibility({ visibilityProperty: true })) continue;
    const box = boxLeftBy(text, ["left", "right"], "overflowX") ?? boxLeftBy(text, ["top", "bottom"], "overflowY");
    if (box) found.push(`text-spills: "${text.data.slice(0, 60)}" leaves ${describe(box)}`);
  }
  return found;
}
