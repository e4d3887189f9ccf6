import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";
import { say, serveModel, writeAgent } from "./harness/playground.mjs";

const CASE = { role: "region", name: "Case" };
const MARKUP = '<img src="x" onerror="throw 1"> **bold**';
const cell = (name) => ({ role: "gridcell", name });
const tab = (name) => ({ role: "tab", name });
const button = (name) => ({ role: "button", name });
const open = (app, name) => app.click({ role: "option", name, within: { role: "listbox", name: "Suites" } });
const newest = async (app) => (await app.call("test_history", { limit: 1 }))[0];

/** Does what starts a run, and returns that run once the window has seen it end. */
async function ran(app, start) {
  const before = await newest(app);
  await start();
  await waitFor("a new run", async () => (await newest(app))?.id !== before?.id);
  await app.gone(button("Stop"), { timeout: 60_000 });
  return newest(app);
}

async function projectFile(app) {
  const { projectPath } = await app.call("workspace");
  return (name) => join(projectPath, name);
}

windowTest("the example's suites run, a playground run becomes a case, and a live run asks first", async (app) => {
  const file = await projectFile(app);
  await app.goTo("Tests");
  await app.find(cell("an email waits for a person, orchestrator: Not run"));
  const all = await ran(app, () => app.click("Run all"));
  assert.ok(all.passed >= 10 && all.failed === 0, JSON.stringify(all));
  await app.find(button(`${all.passed} passed`));
  await app.click(cell("a second flight is over the limit"));
  await app.find({ css: "li", label: "denied: Passed" });
  await app.screenshot("tests-all");
  await app.click(tab("Trace"));
  await app.select("Part of the trace", "Turn 2");
  await app.click({ role: "treeitem", name: "Denied by link 2" });
  assert.match(await app.text({ role: "region", name: "Step details" }), /spendLimitUsd/);
  assert.deepEqual(await app.all(button("on the canvas")), []);
  await app.screenshot("tests-trace");
  await app.click(cell("refunds the room"));
  await app.find({ role: "option", name: "flight Undone", within: CASE });
  await app.screenshot("tests-saga");
  await app.click(tab("Assertions"));

  await app.call("create_identity", { identity: { name: "me", human: true } });
  await app.goTo("Playground");
  await app.select("Agent", "data");
  await say(app, "What is the weather?");
  await app.click("Save as test");
  await app.find({ text: "forecasts/get_forecast", within: { label: "The case" } });
  await app.screenshot("tests-captured");
  assert.match(readFileSync(file("tests/data.yaml"), "utf8"), /called: .*forecasts\/get_forecast/);
  await app.click("Undo");
  await waitFor("the new suite to go", () => !existsSync(file("tests/data.yaml")));
  await app.gone({ css: "dialog[open]" });
  await app.screenshot("tests-playground");
  await app.click("Save as test");
  await app.click("Run it");
  await app.find({ css: "li", label: "called: Passed", within: CASE });
  await app.find(button("Hijack test"));

  mkdirSync(file("tests/more"));
  writeFileSync(file("tests/more/asks.csv"), "text\nweather\n");
  const nested = "agent: data\ncases: [{table: asks.csv, say: '{{text}}', expect: [{contains: Auckland}]}]\n";
  for (const name of ["data.yaml", "two words.YML"]) writeFileSync(file(`tests/more/${name}`), nested);
  await app.click("Close the case");
  await open(app, "two words.YML");
  await app.click(tab("YAML"));
  await app.fill("Suite YAML", `${nested}description: Edited\n`);
  await app.find({ text: "1 case for data" });
  assert.equal((await ran(app, () => app.click("Save and run"))).passed, 1);
  await app.find(cell("weather, data: Passed"));
  await app.screenshot("tests-nested");
  assert.match(readFileSync(file("tests/more/two words.YML"), "utf8"), /Edited/);
  const { stdout } = await app.studioctl(["test", "--json", "--filter", "e"], { cwd: file(".") });
  const listed = (await app.call("suites")).map(({ name }) => name);
  assert.deepEqual(listed, JSON.parse(stdout).suites.toSorted());

  const live = "agent: flights\nlive: [travel/email_itinerary]\n";
  const email = "cases: [{say: email, approvals: {'*': approve}, expect: [{contains: is ready}]}]\n";
  writeFileSync(file("tests/really.yaml"), live + email);
  await open(app, "really");
  assert.equal((await ran(app, () => app.click("Run"))).failed, 1);
  await app.find({ text: "this is not a live run" });
  await app.click({ role: "checkbox", name: "Live" });
  await app.click("Run live");
  await app.find({ css: "code", text: "travel/email_itinerary" });
  await app.screenshot("tests-live");
  await app.click("Cancel");
  assert.equal((await newest(app)).failed, 1);
  await app.click("Run live");
  assert.equal((await ran(app, () => app.click("Call them"))).fixed, 1);
});

windowTest("a suite is written, recorded, replayed, repeated, stopped, reported and deleted", async (app, t) => {
  const file = await projectFile(app);
  let [calls, tosses, colour] = [0, 0, "blue"];
  const model = await serveModel(t, async ({ messages }, write) => {
    const asked = messages.at(-1).content;
    calls++;
    if (asked === "hang") await new Promise(() => {});
    if (asked.includes('"rubric"')) write('{"pass": true, "reason": "It is brief."}');
    else write({ sky: `The sky is ${colour}`, markup: MARKUP }[asked] ?? (tosses++ % 2 ? "tails" : "heads"));
  });
  await app.call("save_provider", { provider: "openai", baseUrl: model, apiKey: "test" });
  await writeAgent(app, "writer", { provider: "openai", model: "small" });
  const suite = (sky, more = "") => `agent: writer
judge: openai/judge
cases:
  - {name: colour, say: ${sky}, expect: [{equals: The sky is blue}, {rubric: It is short}]}
  - {name: markup, say: markup, expect: [{contains: bold}]}
${more}`;

  await app.goTo("Tests");
  await app.click("New suite");
  await app.select("Agent", "writer");
  await app.screenshot("tests-new");
  await app.click("Create suite");
  await app.fill("Suite YAML", suite("sky").replace("contains", "contians"));
  assert.match(await app.text({ label: "Problems" }), /Line 5.*contains/s);
  await app.screenshot("tests-editor");
  await app.fill("Suite YAML", suite("sky"));
  writeFileSync(file("tests/writer.yaml"), "agent: writer # theirs\n");
  await app.find({ text: "The file changed outside the Studio" });
  await app.click("Save and run");
  await app.find({ role: "alert", name: "The tests did not run" });
  assert.match(readFileSync(file("tests/writer.yaml"), "utf8"), /theirs/);
  await app.screenshot("tests-conflict");
  await app.click("Overwrite it with mine");
  await app.click({ role: "button", name: "Overwrite it with mine", within: { role: "dialog" } });
  await app.gone(button("Save and run"));

  await app.click({ role: "radio", name: "Record" });
  assert.equal((await ran(app, () => app.click("Run"))).passed, 2);
  await app.click(cell("markup, writer: Passed"));
  await app.find({ text: MARKUP, within: CASE });
  assert.deepEqual(await app.all({ css: "img, strong", within: CASE }), []);

  await app.click({ role: "radio", name: "Replay" });
  await app.click(tab("YAML"));
  await app.fill("Suite YAML", suite("sea"));
  const callsBefore = calls;
  assert.equal((await ran(app, () => app.click("Save and run"))).regressed, 1);
  assert.equal(calls, callsBefore);
  await app.click(cell("colour, writer: Failed"));
  assert.match(await app.text({ label: "Difference from the recording" }), /^-.*sky.*^\+.*sea/ms);
  await app.screenshot("tests-replay");

  colour = "green";
  writeFileSync(file("tests/writer.yaml"), suite("sky"));
  await app.click({ role: "radio", name: "Normal" });
  const rerun = await ran(app, () => app.click("Rerun failures"));
  assert.deepEqual([rerun.passed, rerun.failed], [0, 1]);
  await app.find(cell("markup, writer: Passed"));
  assert.equal(await app.text({ css: "ins", within: { css: "li", label: "equals: Failed" } }), "green");
  await app.find({ text: "Judged by the model openai/judge" });
  await app.screenshot("tests-failed");

  writeFileSync(file("tests/writer.yaml"), suite("sky", "  - {name: coin, say: toss, expect: [{equals: heads}]}\n"));
  await app.click("Options");
  await app.fill("Repeat each case", 4);
  await app.fill("Cases at once", 1);
  await app.type("Models to compare", "openai/small,openai/large,");
  await app.screenshot("tests-options");
  assert.equal((await ran(app, () => app.click("Run"))).flaky, 2);
  await app.click(cell("coin, writer on openai/large: Flaky"));
  await app.find({ text: "2 of 4 attempts passed" });
  await app.theme("dark");
  await app.screenshot("tests-flaky-dark");
  await app.resize(760, 640);
  await app.screenshot("tests-narrow");
  await app.click("Close the case");
  await app.screenshot("tests-narrow-list");
  await app.resize(1280, 820);
  await app.theme("light");

  await app.click("Save report");
  await app.click("Save");
  await app.gone({ css: "dialog[open]" });
  assert.match(readFileSync(file("test-report.html"), "utf8"), /&lt;img/);
  await app.click("Save report");
  await app.click({ role: "radio", name: "JUnit" });
  await app.screenshot("tests-report");
  await app.click("Save");
  await app.gone({ css: "dialog[open]" });
  assert.match(readFileSync(file("junit.xml"), "utf8"), /tests="6".* failures="4"/);

  await app.click({ role: "option", name: "replayed", within: { role: "listbox", name: "Test runs" } });
  await app.click("1 regressed");
  await app.gone(cell("markup"));
  await app.find(cell("colour, writer: Failed"));
  await app.screenshot("tests-history");

  // The second case never ends, so whatever the grid shows arrived while the run was going.
  const rows = Array.from({ length: 9998 }, (_, number) => `row ${number},hang\n`);
  writeFileSync(file("tests/many.csv"), `name,text\nfirst,markup\n${rows.join("")}last,hang\n`);
  const table = '{table: many.csv, name: "{{name}}", say: "{{text}}", expect: [{contains: bold}]}';
  writeFileSync(file("tests/many.yaml"), `agent: writer\ncases: [${table}]\n`);
  await open(app, "many");
  await app.click("Run");
  await app.click(cell("first, writer: Passed"));
  await app.find({ text: "1 of 10,000" });
  await app.keys("End");
  await app.find(cell("last, writer: Waiting"));
  assert.ok((await app.all({ role: "row" })).length < 60);
  await app.screenshot("tests-running");
  await app.click("Stop");
  await app.find(cell("last, writer: Not run"));
  assert.equal((await newest(app)).stopped, true);

  await app.click("More actions");
  await app.click({ role: "menuitem", name: "Delete suite" });
  await app.click("Delete");
  await app.find({ role: "heading", name: "All suites" });
  assert.ok(!existsSync(file("tests/many.yaml")));
});
