/** Runs in the page, so it can use nothing from this module. An open dialog hides everything behind it. */
export function locate({ role, name, label, text, css }, within) {
  const implicit = {
    button: "button:not([role]), summary",
    textbox: "textarea, input:not([type=checkbox], [type=radio], [type=range])",
    checkbox: "input[type=checkbox]",
    radio: "input[type=radio]",
    slider: "input[type=range]",
    combobox: "select",
    heading: "h1, h2, h3, h4",
    dialog: "dialog",
    navigation: "nav",
    region: "section[aria-label]",
    table: "table",
    row: "tr",
    separator: "hr",
  };
  const clean = (words) => (words ?? "").replace(/\s+/g, " ").trim();
  const labelOf = (element) => clean(element.getAttribute("aria-label") ?? element.labels?.[0]?.innerText);
  const textOf = (element) => clean(element.innerText ?? element.textContent);
  // A control that shows text is named by it, and says the rest in a description or a tooltip.
  const aboutOf = (element) => element.getAttribute("aria-description") ?? (element.ariaHasPopup && element.title);
  const nameOf = (element) => labelOf(element) || clean(`${aboutOf(element) || ""} ${textOf(element)}`);

  const scope = within ?? [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  const selector = css ?? (role ? [`[role=${role}]`, implicit[role]].filter(Boolean).join() : "*");
  const visible = [scope, ...scope.querySelectorAll(selector)].filter(
    (element) => element.matches(selector) && element.getClientRects().length > 0,
  );

  const [wanted, read] = label ? [label, labelOf] : text ? [text, textOf] : [name, nameOf];
  if (!wanted) return visible;
  const matching = visible.filter((element) => read(element).includes(wanted));
  const innermost = matching.filter((outer) => !matching.some((inner) => inner !== outer && outer.contains(inner)));
  const exact = innermost.filter((element) => read(element) === wanted);
  return [...new Set([...exact, ...innermost])];
}
