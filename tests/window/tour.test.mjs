import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";

const DIALOG = { css: "dialog[open]" };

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

windowTest("every screen passes the audit, empty in a small window and full in a large one", async (app) => {
  const screens = await screenNames(app);
  assert.ok(screens.length >= 12, screens.join());

  const path = join(app.desktop.home, "blank");
  mkdirSync(join(path, "agents"), { recursive: true });
  await app.call("open_project", { path });
  await app.find({ text: "blank" });
  await app.resize(1024, 700);
  for (const screen of screens) {
    await show(app, screen);
    await app.audit(`tour-empty-${screen}`);
  }

  await fillExample(app);
  await app.resize(1920, 1080);
  for (const screen of screens) {
    await show(app, screen);
    await app.audit(`tour-full-${screen}`);
  }

  await app.keys("Mod+k");
  await app.find(DIALOG);
  await app.audit("tour-palette");
});
