import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { AXE, findBarriers, findSpills } from "./audit.mjs";
import { locate } from "./locate.mjs";
import { waitFor } from "./wait.mjs";
import { ELEMENT } from "./webdriver.mjs";

export const TARGET = resolve(import.meta.dirname, "../../../target");

const KEYS = {
  Backspace: "\uE003",
  Tab: "\uE004",
  Enter: "\uE006",
  Shift: "\uE008",
  Mod: "\uE009",
  Alt: "\uE00A",
  Escape: "\uE00C",
  Space: " ",
  End: "\uE010",
  Home: "\uE011",
  ArrowLeft: "\uE012",
  ArrowUp: "\uE013",
  ArrowRight: "\uE014",
  ArrowDown: "\uE015",
  Delete: "\uE017",
};

/**
 * The app's window, as a user sees it. A target is an element found earlier, or a query:
 * `{ role, name }`, `{ label }`, `{ text }` or `{ css }`, with an optional `within` target.
 */
export class StudioWindow {
  #send;
  #browser;
  #session;
  #flaws = new Map();

  constructor(desktop, send, browser) {
    this.desktop = desktop;
    this.#send = send;
    this.#browser = browser;
  }

  async open() {
    const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": this.#browser } };
    this.#session = (await this.#send("POST", "/session", { capabilities })).sessionId;
  }

  async close() {
    if (this.#session) await this.#command("DELETE", "");
    this.#session = undefined;
    // Until it has left the bus, a new launch would hand over to it and exit.
    const list = ["--session", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames"];
    await waitFor(
      "the app to end",
      async () => !(await this.desktop.run("dbus-send", list)).stdout.includes(".SingleInstance"),
    );
  }

  async restart() {
    await this.assertNoPageErrors();
    await this.close();
    await this.open();
  }

  studioctl(args, options) {
    return this.desktop.run(process.env.STUDIOCTL_BIN ?? join(TARGET, "debug/studioctl"), args, options);
  }

  execute(script, ...args) {
    return this.#command("POST", "/execute/sync", { script: `return (${script})(...arguments)`, args });
  }

  /** Runs one of the window's own commands, to set a scene or read an outcome. */
  call(name, args = {}) {
    return this.execute((request) => window.__TAURI_INTERNALS__.invoke("call", request), { name, args });
  }

  /** What matches now, without waiting. */
  async all(query) {
    // WebKit turns a reference into an element only when it is an argument of its own.
    return this.execute(locate, query, query.within ? await this.find(query.within) : null);
  }

  async find(target, options) {
    if (target[ELEMENT]) return target;
    return waitFor(JSON.stringify(target), async () => (await this.all(target))[0], options);
  }

  async gone(query, options) {
    await waitFor(`${JSON.stringify(query)} to go`, async () => (await this.all(query)).length === 0, options);
  }

  async text(target) {
    return this.execute((element) => element.innerText, await this.find(target));
  }

  async value(target) {
    return this.execute((element) => element.value ?? element.innerText, await this.find(target));
  }

  /** A string means the button of that name. */
  click(target) {
    const query = typeof target === "string" ? { role: "button", name: target } : target;
    return this.#whenReady(query, async (element) => {
      await this.execute(expectClick, element);
      const press = () => this.#command("POST", `/element/${element[ELEMENT]}/click`, {});
      await press();
      // A button that moves between the aim and the press is missed.
      if (await this.execute(() => window.unclickedButton?.isConnected)) await press();
    });
  }

  goTo(screen) {
    return this.click({ role: "button", name: screen, within: { role: "navigation", name: "Screens" } });
  }

  /** Replaces the content of an input, slider or editor in one edit, as a paste does. A string means a label. */
  fill(target, text) {
    return this.#whenReady(byLabel(target), (element) => this.execute(replaceContent, element, String(text)));
  }

  /** Presses one key for each character, after what the field already holds. */
  type(target, text) {
    return this.#whenReady(byLabel(target), (element) =>
      this.#command("POST", `/element/${element[ELEMENT]}/value`, { text }),
    );
  }

  select(target, option) {
    return this.#whenReady(byLabel(target), (element) => this.execute(chooseOption, element, option));
  }

  /** Presses chords in turn, such as `keys("Mod+k", "Enter")`. */
  async keys(...chords) {
    for (const chord of chords) {
      const values = chord.split("+").map((key) => KEYS[key] ?? key.toLowerCase());
      const down = values.map((value) => ({ type: "keyDown", value }));
      const up = values.toReversed().map((value) => ({ type: "keyUp", value }));
      await this.#command("POST", "/actions", { actions: [{ type: "key", id: "keys", actions: [...down, ...up] }] });
    }
  }

  /** Drags to another target, or by `{ x, y }` pixels. */
  async drag(from, to) {
    const start = { type: "pointerMove", origin: await this.find(from), x: 0, y: 0 };
    const end = "x" in to ? { ...start, ...to } : { ...start, origin: await this.find(to) };
    const actions = [
      start,
      { type: "pointerDown", button: 0 },
      { ...start, x: 4, y: 4 },
      { ...end, duration: 100 },
      { type: "pointerUp", button: 0 },
    ];
    await this.#command("POST", "/actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
  }

  /** WebDriver's own resize waits for a window manager, and the test display has none. */
  async resize(width, height) {
    await this.desktop.run("xdotool", [
      "search",
      "--onlyvisible",
      "--maxdepth",
      "1",
      "--class",
      ".",
      "windowsize",
      "%@",
      `${width}`,
      `${height}`,
    ]);
    await waitFor("the window to resize", async () => (await this.execute(() => innerWidth)) === width);
  }

  theme(name) {
    return this.execute((theme) => document.documentElement.setAttribute("data-theme", theme), name);
  }

  /** Checks the whole window with axe-core, and for clipped text. What it finds fails the test at its end. */
  async audit(name, { whole = true } = {}) {
    if (!(await this.execute(() => "axe" in window))) {
      await this.#command("POST", "/execute/sync", { script: AXE, args: [] });
    }
    for (const flaw of [...(await this.execute(findSpills)), ...(await this.execute(findBarriers, whole))]) {
      if (!this.#flaws.has(flaw)) this.#flaws.set(flaw, `${name}: ${flaw}`);
    }
  }

  takeFlaws() {
    const found = [...this.#flaws.values()];
    this.#flaws.clear();
    return found;
  }

  /** Saves a picture of the window, and audits its dialog or screen. */
  async screenshot(name) {
    const path = await this.savePicture(name);
    await this.audit(name, { whole: false });
    return path;
  }

  async savePicture(name) {
    const folder = join(TARGET, "screenshots");
    const path = join(folder, `${name.replace(/[^\w-]+/g, "-")}.png`);
    mkdirSync(folder, { recursive: true });
    await this.execute(() => new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted))));
    writeFileSync(path, await this.#command("GET", "/screenshot"), "base64");
    return path;
  }

  async assertNoPageErrors() {
    assert.deepEqual(await this.execute(() => window.uncaughtErrors ?? []), [], "the page had uncaught errors");
  }

  #command(method, path, body) {
    return this.#send(method, `/session/${this.#session}${path}`, body);
  }

  async #whenReady(target, act) {
    await waitFor(`${JSON.stringify(target)} to be usable`, async () => {
      const element = await this.find(target, { timeout: 0 });
      if (await this.execute((found) => found.matches(":disabled, [aria-busy=true]"), element)) return false;
      await act(element);
      return true;
    });
  }
}

function byLabel(target) {
  return typeof target === "string" ? { label: target, css: "input, textarea, select, .cm-content" } : target;
}

function expectClick(element) {
  // WebKit does not scroll to an element of which a sliver shows, and then cannot click it.
  element.scrollIntoView({ block: "nearest" });
  window.unclickedButton = element.matches("button") ? element : undefined;
  element.addEventListener("click", () => delete window.unclickedButton, { capture: true, once: true });
}

function replaceContent(element, text) {
  element.focus();
  if (element.isContentEditable) {
    element.dispatchEvent(new KeyboardEvent("keydown", { key: "a", ctrlKey: true, bubbles: true }));
    const paste = new Event("paste", { bubbles: true, cancelable: true });
    element.dispatchEvent(Object.assign(paste, { clipboardData: { getData: () => text } }));
    return;
  }
  // React ignores a value that is set through the element's own property.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value").set.call(element, text);
  element.dispatchEvent(new Event("input", { bubbles: true }));
}

function chooseOption(select, label) {
  const options = [...select.options].filter((option) => !option.disabled);
  const chosen = options.find(({ text }) => text === label) ?? options.find(({ text }) => text.includes(label));
  if (!chosen) throw new Error(`no option "${label}" among: ${options.map(({ text }) => text).join(", ")}`);
  select.value = chosen.value;
  select.dispatchEvent(new Event("change", { bubbles: true }));
}
