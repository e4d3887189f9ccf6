import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";

const DIALOG = { css: "dialog[open]" };
const SIZES = [
  [1024, 700],
  [1920, 1080],
];

/** Read from the rail, so that a new screen joins the tour by itself. */
async function screenNames(app) {
  await app.find({ css: "[data-screen]" });
  return app.execute(() => [...document.querySelectorAll("[data-screen]")].map((item) => item.title));
}

async function show(app, screen) {
  await app.goTo(screen);
  await app.find({ css: "main h1" });
  await app.gone({ css: ".loading" });
}

async function command(app, words) {
  await app.keys("Mod+k");
  await app.fill({ css: "dialog input" }, words);
  await app.find({ css: "[cmdk-item][aria-selected=true]", text: words });
  await app.keys("Enter");
}

const focused = (app) => app.execute(() => document.activeElement.innerText.trim());

async function fillExample(app) {
  await app.call("open_example");
  await app.call("create_identity", { identity: { name: "Traveller", human: true } });
  const issue = (draft) => app.call("issue_mandate", { draft });
  const { id } = await issue({ to: "orchestrator", terms: { spendLimitUsd: 2000, ttl: "1h" } });
  const ask = (message) => app.call("start_run", { request: { agent: "orchestrator", message, mandate: id } });
  const booking = await ask("Book a flight");
  await waitFor("the booking", async () => (await app.call("run", { id: booking.id })).endedAt);
  await ask("Email me the itinerary");
  await app.call("start_saga", { request: { file: "holiday", mandate: id } });
  await waitFor("two questions", async () => (await app.call("count_approvals")) >= 2);
}

async function auditEach(app, screens, state) {
  for (const [width, height] of SIZES) {
    await app.resize(width, height);
    for (const screen of screens) {
      await show(app, screen);
      await app.audit(`tour-${state}-${width}-${screen}`);
    }
  }
}

windowTest("every screen passes the audit, empty and full, in a small window and a large one", async (app) => {
  const screens = await screenNames(app);
  assert.ok(screens.length >= 12, screens.join());

  const path = join(app.desktop.home, "blank");
  mkdirSync(join(path, "agents"), { recursive: true });
  await app.call("open_project", { path });
  await app.find({ text: "blank" });
  await auditEach(app, screens, "empty");
  await fillExample(app);
  await auditEach(app, screens, "full");

  await workByKeyboard(app);
  assert.deepEqual(app.takeFlaws(), []);
  await checkThatFlawsAreFound(app);
});

async function workByKeyboard(app) {
  await command(app, "Identities");
  await app.find({ role: "heading", name: "Identities" });
  await app.keys("Mod+k");
  await app.find({ role: "option", name: "Restore a backup", within: DIALOG });
  await app.audit("tour-palette");
  await app.keys("Escape");

  // A menu's item and a button both run from the palette, and the focus returns to where it was.
  await app.click({ role: "option", name: "flights" });
  for (const [words, title] of [
    ["Rename", "Rename flights"],
    ["New identity", "New identity"],
  ]) {
    await command(app, words);
    await app.find({ role: "heading", name: title, within: DIALOG });
    await app.keys("Escape");
    await app.gone(DIALOG);
    assert.match(await focused(app), /^flights/);
  }
  await app.keys("Tab");
  assert.equal(await focused(app), "Make agent identities", "Tab leaves a list in one press");

  await command(app, "Approvals");
  await app.find({ role: "button", name: "Approve" });
  await command(app, "Answer the approval");
  assert.equal(await focused(app), "Reject");
}

async function checkThatFlawsAreFound(app) {
  await app.execute(() => {
    document.querySelector(".body > div").innerHTML = `<button></button>
      <p style="color: #333">Lost in the dark</p>
      <p style="width: 20px; overflow: hidden; white-space: nowrap">Cut off</p>`;
  });
  await app.audit("planted");
  const found = app.takeFlaws().join("\n");
  for (const flaw of [/button-name.*<button>/, /color-contrast \(dark\).*Lost in the dark/, /text-spills: "Cut off"/]) {
    assert.match(found, flaw);
  }
}
