import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";

const within = (name) => ({ role: "listbox", name });
const step = (name) => ({ role: "option", name, within: within("Steps") });
const openFile = (app, name) => app.click({ role: "option", name, within: within("Saga files") });
const reaches = (app, text) => app.find({ text, within: { role: "status", name: "Saga state" } }, { timeout: 45_000 });
const showsMoney = (app, text) => app.find({ text, within: { role: "region", name: "Money" } });

async function run(app, file) {
  await openFile(app, file);
  await app.click("Run");
  await app.click("Run the saga");
}

async function newest(app) {
  const [{ id }] = await app.call("sagas", { limit: 1 });
  return app.call("saga", { id });
}

windowTest("sagas commit when approved, and roll back when rejected or when a step fails", async (app) => {
  await app.goTo("Sagas");
  await openFile(app, "holiday");
  await app.click(step("calendar"));
  await app.click("Rehearse");
  await app.click("Issue whole-trip");
  await waitFor("the new mandate to be chosen", () => app.value({ role: "combobox", name: "Mandate" }));
  await app.screenshot("sagas-dialog");
  await app.click("Rehearse the saga");
  await app.click("hotel, Commit fails");
  assert.match(await app.text({ role: "region", name: "Outcome" }), /Undone, in order.*flight/s);
  assert.deepEqual(await app.call("sagas", { limit: 1 }), []);
  await app.screenshot("sagas-rehearsal");

  await run(app, "holiday");
  await reaches(app, "Needs approval");
  await app.find({ role: "region", name: "Approval: book-flights" });
  await app.screenshot("sagas-approving");
  await app.click("Approve");
  await reaches(app, "Committed");
  const committed = await newest(app);
  assert.equal(committed.state, "COMMITTED");
  await showsMoney(app, `Held $0 Spent $${committed.spentUsd} Refunded $0`);
  assert.match(await app.text({ role: "table", name: "Ranking" }), /1\. .*2\. /s);

  await run(app, "holiday");
  await reaches(app, "Needs approval");
  await app.goTo("Approvals");
  await app.find({ text: "holiday, step flight" });
  await app.screenshot("sagas-inbox");
  await app.click("Reject");
  await app.find({ role: "heading", name: "Nothing is waiting for you" });
  await app.goTo("Sagas");
  await reaches(app, "Rolled back");
  await showsMoney(app, "Held $0 Spent $0 Refunded $0");

  await run(app, "penthouse");
  await reaches(app, "Rolled back");
  const { refundedUsd, mandateId } = await newest(app);
  assert.ok(refundedUsd > 0);
  await showsMoney(app, `Held $0 Spent $0 Refunded $${refundedUsd}`);
  await app.find(step("hotel Failed"));
  const mandate = await app.call("mandate", { id: mandateId });
  assert.deepEqual([mandate.heldUsd, mandate.spentUsd], [0, committed.spentUsd]);
  await app.theme("dark");
  await app.click({ role: "tab", name: "Timeline" });
  await app.screenshot("sagas-refunded-dark");
  await app.click(step("flight Undone"));
  await app.click("Receipt");
  await app.find({ role: "region", name: "Refund" });
  await app.screenshot("sagas-receipt-dark");
  await app.click("Close");
  await app.theme("light");

  await app.goTo("Ledger");
  await app.click({ text: "Statement" });
  await app.find({ text: `$${refundedUsd}`, within: { role: "table", name: "Statement" } });
  await app.find({ text: "moves no real money" });
  await app.screenshot("sagas-statement");

  await app.goTo("Sagas");
  await app.resize(760, 640);
  await openFile(app, "penthouse");
  await app.fill("Saga YAML", "steps:\n  - name: flight\n    agent: nobody\n    capability: book-flights\n");
  assert.match(await app.text({ label: "Problems" }), /Line 3.*nobody/s);
  const path = join((await app.call("workspace")).projectPath, "sagas/penthouse.yaml");
  writeFileSync(path, "steps: [");
  await app.find({ role: "heading", name: "The file changed outside the Studio" });
  await app.find({ text: "Broken", within: within("Saga files") });
  await app.keys("Mod+s");
  await app.screenshot("sagas-failing");
  assert.equal(readFileSync(path, "utf8"), "steps: [");
});

const DESIGNED = `# yaml-language-server: $schema=../.schemas/saga.json
inputs:
  city: Auckland
steps:
  # With no "agent", the project's agents that offer the capability quote, and the best offer wins.
  - name: plane
    capability: book-flights
    params: {to: "{{inputs.city}}"}
    amountUsd: 250
  - name: diary
    agent: calendar
    capability: add-event
    params:
      title: "Flight {{steps.plane.result.flight}}"
    timeout: 2s
    retries: 1
    after: [plane]
`;

windowTest("a saga is designed on the canvas, and meets each injected fault", async (app) => {
  const add = async (kind) => {
    await app.click("Add a step");
    await app.click({ role: "menuitem", name: kind });
  };
  const fill = async (fields) => {
    for (const [label, text] of Object.entries(fields)) await app.fill(label, text);
  };
  const shows = (pattern) =>
    waitFor(`YAML like ${pattern}`, async () => pattern.test(await app.value({ label: "Saga YAML" })));

  await app.goTo("Sagas");
  await app.click("New saga");
  await app.fill("Name", "outing");
  await app.click("Create saga");
  await app.find({ role: "heading", name: "outing" });
  await add("Ask an agent");
  await app.find(step("To fix"));
  await app.fill("Name", "flight");
  await app.find({ role: "alert", name: "Another step has this name" });
  await fill({
    Name: "diary",
    Agent: "calendar",
    Capability: "add-event",
    Parameters: 'title: "Flight {{steps.flight.result.flight}}"',
    Timeout: "2s",
    Retries: "1",
  });
  await app.drag({ css: ".saga-port" }, step("diary"));
  await app.find({ role: "button", name: "Remove flight" });
  await app.drag(step("flight"), step("diary"));
  await shows(/name: diary.*# With no.*name: flight/s);
  await app.keys("Alt+ArrowUp");
  await shows(/name: flight.*name: diary/s);
  await app.fill("Name", "plane");
  await app.click({ role: "checkbox", name: "A person approves it first" });

  await add("Call a tool");
  await fill({ Tool: "calendar/add_event", "Undo tool": "calendar/remove_event" });
  await shows(/execute:\s+tool: calendar\/add_event\s+compensate:\s+tool: calendar\/remove_event/);
  await app.screenshot("sagas-design-tool");
  await app.click("Remove the step");
  await app.click(step("plane"));
  await app.keys("Delete");
  await app.gone(step("plane"));
  await app.click("Undo");
  await app.click(step("diary"));
  await app.click("Save");
  await app.gone({ role: "button", name: "Save" });
  const path = join((await app.call("workspace")).projectPath, "sagas/outing.yaml");
  assert.equal(readFileSync(path, "utf8"), DESIGNED);

  await app.click("Run");
  await app.click("Issue whole-trip");
  await waitFor("the new mandate to be chosen", () => app.value({ role: "combobox", name: "Mandate" }));
  await app.click("Run the saga");
  await reaches(app, "Committed");
  const price = (await newest(app)).spentUsd;
  assert.ok(price > 0);

  for (const [fault, state, story, states, money] of [
    [
      "Fail",
      "Rolled back",
      /reserved\nfailed: it was made to fail.*undone\nundone$/s,
      ["CANCELLED", "FAILED"],
      [0, 0, price],
    ],
    ["Hang", "Rolled back", /made to hang; trying again.*undone\nundone$/s, ["CANCELLED", "FAILED"], [0, 0, price]],
    ["Crash", "Committed", /picked up after an interruption\ncommitted$/, ["COMMITTED", "COMMITTED"], [0, price, 0]],
  ]) {
    await openFile(app, "outing");
    await app.click(step("diary"));
    await app.click({ text: fault, within: { label: "What diary does in the next run" } });
    await app.click("Run");
    await app.find({ text: `diary will ${fault.toLowerCase()}` });
    await app.click("Run the saga");
    await reaches(app, state);
    const saga = await newest(app);
    assert.match(saga.timeline.map(({ text }) => text).join("\n"), story);
    assert.deepEqual(
      saga.steps.map(({ state }) => state),
      states,
      fault,
    );
    assert.deepEqual([saga.heldUsd, saga.spentUsd, saga.refundedUsd], money, fault);
  }

  await openFile(app, "outing");
  await app.fill("Saga YAML", `${DESIGNED}  - [`);
  await app.find({ text: "The YAML has a syntax error" });
  await app.click(step("diary"));
  await app.keys("Delete");
  await shows(/name: diary/);
  assert.deepEqual(await app.all({ role: "region", name: "Step" }), []);
  await app.screenshot("sagas-design-broken");
  await app.fill("Saga YAML", DESIGNED);
  await app.click(step("diary"));
  await app.theme("dark");
  await app.resize(760, 640);
  await app.screenshot("sagas-design-narrow-dark");
});
