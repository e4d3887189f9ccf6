import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";

const HAND_WRITTEN = `{
  "name": "Scout",
  // Kept for the next reader.
  "description": "Looks around",
  "x-team": { "owner": "search" },
  "arohaProtocolVersion": "1.0",
  "provider": "scripted",
  "capabilities": [{ "id": "agent:flights" }, { "id": "mcp:absent" }]
}
`;

windowTest("agents are edited as plain files, and no edit is lost", async (app) => {
  await app.goTo("Agents");
  await app.find({ role: "heading", name: "Calendar" });
  const project = join(app.desktop.env.MANDATE_STUDIO_HOME, "examples/travel");
  const path = (name) => join(project, "agents", `${name}.json`);
  const read = (name) => readFileSync(path(name), "utf8");
  const shows = (label, text) =>
    waitFor(`${label} to show ${text}`, async () =>
      (await app.value({ label, css: "input, .cm-content" })).includes(text),
    );
  const save = async () => {
    await app.keys("Mod+s");
    await app.gone({ text: "Unsaved", css: ".badge" });
  };

  writeFileSync(path("scout"), HAND_WRITTEN);
  writeFileSync(path("torn"), '{ "name": ');
  assert.match(await app.text({ role: "option", name: "torn" }), /Broken/);
  await app.click({ role: "option", name: "Scout" });
  await app.find({ css: ".cm-lint-marker-warning" });

  await app.fill("Endpoint", "nowhere");
  await app.find({ role: "alert", name: '"nowhere" is not a URL' });
  await app.find({ css: ".cm-lint-marker-error" });
  await app.fill("Endpoint", "");
  await app.fill("Description", "");
  await app.click("Remove mcp:absent");
  await app.type("Name", " two");
  await shows("Agent JSON", '"Scout two"');
  await save();
  const expected = HAND_WRITTEN.replace("Scout", "Scout two")
    .replace('  "description": "Looks around",\n', "")
    .replace(', { "id": "mcp:absent" }', " ");
  assert.equal(read("scout"), expected);

  await app.type("Spend cap for agent:flights", "12.05");
  await app.select("Provider", "Anthropic");
  await app.find({ text: "This provider has no API key yet" });
  await app.restart();
  await shows("Spend cap for agent:flights", "12.05");
  assert.equal(read("scout"), expected);

  const outside = expected.replace("Scout two", "Theirs");
  writeFileSync(path("scout"), outside);
  await app.find({ text: "The file changed outside the Studio" });
  await app.keys("Mod+s");
  await app.find({ role: "button", name: "Overwrite it with mine" });
  assert.equal(read("scout"), outside);
  await app.click("Overwrite it with mine");
  await app.click({ role: "button", name: "Overwrite it with mine", within: { role: "dialog" } });
  await waitFor("the save", () => read("scout").includes('"spendLimitUsd": 12.05'));
  assert.match(read("scout"), /"provider": "anthropic",\n {2}"model": "claude/);
  assert.ok(read("scout").includes('"capabilities": [{ "id": "agent:flights" } ],\n  "studio": {\n    "delegate"'));

  // Raising a cap from outside shows at once, and waits for trust.
  await app.gone({ text: "Unsaved", css: ".badge" });
  writeFileSync(path("scout"), read("scout").replace("12.05", "900"));
  await shows("Spend cap for agent:flights", "900");
  await app.click("Review");
  assert.match(await app.text({ role: "region", name: "agent scout" }), /"spendLimitUsd": 900/);
  writeFileSync(path("scout"), read("scout").replace("900", "9000"));
  await app.click("Trust");
  await app.find({ text: "These changed while you were reading" });
  assert.match(await app.text({ role: "region", name: "agent scout" }), /"spendLimitUsd": 9000/);
  await app.click("Trust");
  await app.gone({ role: "dialog" });
  await app.gone({ role: "button", name: "Review" });

  // Mending a file is no review of the rules that came with the break.
  const raised = read("scout").replace("9000", "90000");
  writeFileSync(path("scout"), `${raised}{`);
  await app.find({ text: "The form returns when the JSON is fixed" });
  await app.fill("Agent JSON", raised);
  await save();
  await app.click("Review");
  await app.click("Trust");
  await app.gone({ role: "dialog" });

  await app.click("Map of agents and tools");
  await app.find({ role: "img", name: "Orchestrator uses Flights" });
  assert.match(await app.text({ role: "region", name: "Map" }), /email_itinerary\s+asks first/);

  await app.click({ role: "option", name: "torn" });
  await app.find({ text: "The form returns when the JSON is fixed" });
  await app.fill("Agent JSON", '{ "arohaProtocolVersion": "1.0", "name": "Mended", "provider": "scripted" }');
  await shows("Name", "Mended");
  await save();
  assert.doesNotMatch(await app.text({ role: "option", name: "Mended" }), /Broken/);

  await app.keys("Mod+n");
  await app.fill("Name", "Hotel Desk");
  await app.click("Create agent");
  await app.find({ role: "heading", name: "Hotel Desk" });
  assert.equal(JSON.parse(read("hotel-desk")).provider, "scripted");
  await app.click("More actions");
  await app.click({ role: "menuitem", name: "Delete agent" });
  await app.click("Delete");
  await waitFor("the file to go", () => !existsSync(path("hotel-desk")));

  writeFileSync(join(project, "tools.json"), '{ "tools": { "travel/book_flight": { "price": true } } }');
  await app.find({ role: "alert", name: "Problems in tools.json" });
});
