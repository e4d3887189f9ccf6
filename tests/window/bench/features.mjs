// Times what people do in the window, on a new project and on the large one, and reads its CPU while it is idle.
// Usage: features.mjs [SCREEN…]. Each thing is done twice: a first time in that window, and again.
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { windowTest } from "../harness/index.mjs";
import { appProcesses, total } from "../harness/processes.mjs";
import { timeAnswer } from "./answer.mjs";
import { largeScene, WITH_VAULT } from "./scenes.mjs";

const GOAL_MS = 100;
const IDLE_SECONDS = 5;
/** One tick of the kernel's clock in that time. */
const GOAL_IDLE_PERCENT = 0.2;
/** Lets a new window finish starting, which is not what is being timed. */
const STARTUP_MS = 2500;

const row = (list) => ({ css: `[aria-label="${list}"] [role=option][aria-selected=false]` });
const field = (label) => ({ css: "input, textarea", label });
const button = (name) => ({ role: "button", name });
const choice = (name) => ({ css: "[role=tab], [role=radio], label:has([type=radio])", name });
const BODY = { css: "body" };

/** For each screen, what is done after opening it: a name, a target, and what to type or press if it is not a click. */
const SCREENS = {
  Agents: [
    ["select one", row("Agents")],
    ["type in its form", field("Description"), { type: "a" }],
    ["type in its JSON", { css: ".cm-content" }, { type: " " }],
    ["filter", field("Filter agents"), { type: "e" }],
    ["open New agent", button("New agent")],
  ],
  Tools: [["select a server", row("Servers")]],
  Playground: [
    ["type a message", field("Message"), { type: "a" }],
    ["open a run", row("Runs")],
    ["search the runs", field("Search the runs"), { type: "a " }],
  ],
  Mandates: [
    ["select one", { css: "[role=treeitem][data-kind=mandate]:not([aria-selected=true])" }],
    ["search", field("Search mandates"), { type: "e" }],
    ["open New mandate", { css: "button.mandate-grant" }],
  ],
  Sagas: [
    ["select a run", row("Saga runs")],
    ["select a file", row("Saga files")],
  ],
  Approvals: [["select one", row("Waiting approvals")]],
  Tests: [["select a suite", row("Suites")]],
  Hub: [
    ["search", field("Search the registry"), { type: "a" }],
    ["show your project", choice("Your project")],
    ["select an agent", row("Your project")],
    ["show the registry", choice("Registry")],
  ],
  Identities: [
    ["select one", row("Identities")],
    ["open New identity", button("New identity")],
  ],
  Ledger: [
    ["show the statement", choice("Statement")],
    ["show the audit log", choice("Audit log")],
    ["show spending", choice("Spending")],
  ],
  Settings: [],
  Start: [
    ["open the palette", BODY, { key: "k" }],
    ["type in it", { css: "input" }, { type: "a" }],
  ],
};
const chosen = process.argv.slice(2);
const screens = Object.entries(SCREENS).filter(([screen]) => chosen.length === 0 || chosen.includes(screen));

/** By name, the answers in the order that they were timed; one is absent if its target was not there. */
const answers = new Map();
const idle = new Map();
const note = (table, name, value) => table.set(name, [...(table.get(name) ?? []), value]);

async function tour(app) {
  for (const [screen, steps] of screens) {
    const opening = ["open", { css: "nav button", name: screen }];
    for (const [name, target, input = {}] of [opening, ...steps]) {
      const element = await app.find(target, { timeout: 1000 }).catch(() => undefined);
      note(answers, `${screen}: ${name}`, element && (await app.execute(timeAnswer, element, input)));
    }
    if ((await app.all({ role: "dialog" })).length > 0) await app.keys("Escape");
  }
}

/** With nothing focused, since a caret blinks. */
async function measureIdle(app, screen) {
  await app.goTo(screen);
  await setTimeout(1500);
  await app.execute(() => document.activeElement?.blur());
  await setTimeout(500);
  const cpu = () => total(appProcesses(app.desktop), "cpuSeconds");
  const before = cpu();
  await setTimeout(IDLE_SECONDS * 1000);
  note(idle, screen, (100 * (cpu() - before)) / IDLE_SECONDS);
}

/** Gives every list something to select. */
async function use(app, project) {
  const studioctl = async (...args) =>
    JSON.parse((await app.studioctl(["--project", project, "--json", ...args])).stdout);
  const { id } = await studioctl("mandate", "issue", "--template", "trip");
  for (const message of ["Hello", "Book a flight"]) await studioctl("run", "orchestrator", message, "--mandate", id);
  const trip = await studioctl("mandate", "issue", "--template", "whole-trip");
  await studioctl("saga", "run", "holiday", "--mandate", trip.id, "--repeat", "2");
}

async function measure(app) {
  await use(app, (await app.call("workspace")).projectPath);
  await app.restart();
  await app.find({ css: "nav button" });
  // The app loads its screens ahead once a user stirs.
  await app.keys("Shift");
  await setTimeout(STARTUP_MS);
  await tour(app);
  await tour(app);
  for (const screen of ["Start", "Approvals"]) await measureIdle(app, screen);
}

const large = largeScene();
// A new data folder opens on the travel example.
windowTest("a new project", measure, WITH_VAULT);
windowTest("the large project", measure, large);

after(() => {
  const print = (name, cells, isMissed) =>
    console.log(name.padEnd(44) + cells.map((cell) => cell.padStart(14)).join("") + (isMissed ? "  MISSED" : ""));
  print(`To the whole answer (goal ${GOAL_MS} ms), ms`, ["new", "again", "large", "again"]);
  for (const [name, times] of answers) {
    const cells = times.map((ms) => ms?.toFixed(0) ?? "not found");
    print(`  ${name}`, cells, !times.every((ms) => ms <= GOAL_MS));
  }
  print("Idle, all processes, % of a core", ["new", "large"]);
  for (const [screen, shares] of idle) {
    const cells = shares.map((share) => share.toFixed(1));
    print(
      `  ${screen}`,
      cells,
      cells.some((share) => Number(share) > GOAL_IDLE_PERCENT),
    );
  }
});
