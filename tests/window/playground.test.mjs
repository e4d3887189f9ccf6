import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { freePort, waitFor, windowTest } from "./harness/index.mjs";
import { say, serveModel, writeAgent } from "./harness/playground.mjs";

const ROOT = resolve(import.meta.dirname, "../..");
const CHAT = { role: "log", name: "Conversation" };
const DETAILS = { role: "region", name: "Step details" };
const inChat = (text) => ({ text, within: CHAT });
const step = (name) => ({ role: "treeitem", name });

async function grantTrip(app) {
  await app.call("create_identity", { identity: { name: "me", human: true } });
  const draft = { to: "orchestrator", terms: { spendLimitUsd: 500, allowed: ["book-flights"], ttl: "1h" } };
  await app.call("issue_mandate", { draft });
}

async function serveSdkAgent(app, ...options) {
  const script = join(ROOT, "tests/sdk/serve_agent.py");
  const server = app.desktop.spawn(join(ROOT, ".venv/bin/python"), [script, ...options], {
    AROHA_REGISTRY_URL: `http://127.0.0.1:${await freePort()}`,
  });
  const [line] = await once(createInterface(server.stdout), "line");
  return JSON.parse(line).url;
}

windowTest("a mandate books one fare, denies the next and asks before a gated tool", async (app) => {
  await grantTrip(app);
  await app.goTo("Playground");
  await app.find({ text: "$500 left of $500" });
  await app.screenshot("playground-empty");
  await app.click("Book a flight to Auckland");
  await app.find(inChat("to Auckland for $180"));
  await app.find({ role: "img", name: "$180 spent, $20 left of $200" });
  await app.click(step("To flights"));
  assert.match(await app.text({ role: "region", name: "Raw request" }), /POST http:\/\/127\.0\.0\.1:\d+\/v1\/run/);
  assert.match(await app.text({ role: "region", name: "Envelope" }), /"message": "Book a flight to Auckland"/);
  await app.screenshot("playground-delegation");

  await app.click("Book the flight back");
  await app.find(inChat("Denied: travel/book_flight"));
  await app.find(inChat("Show link 2 on the canvas"));
  await app.click(step("Denied by link 2"));
  assert.match(await app.text(DETAILS), /spendLimitUsd/);
  await app.screenshot("playground-denied");

  await app.click("Email me the itinerary");
  await app.find({ role: "region", name: "Approval: travel/email_itinerary", within: CHAT });
  await app.find({ text: "1", within: { role: "button", name: "Approvals" } });
  await app.screenshot("playground-approval");
  await app.click("Edit");
  await app.fill("Edited arguments", "{ broken");
  await app.click("Approve as edited");
  await app.find({ role: "alert", name: "not valid JSON" });
  await app.fill("Edited arguments", '{"to": "other@example.com", "text": "Edited"}');
  await app.click("Approve as edited");
  await app.find(inChat("The itinerary is ready"));
  await app.find(inChat("Approved with edits by me"));

  await app.restart();
  await app.goTo("Playground");
  await app.click({ role: "option", name: "Book the flight back" });
  await app.find(step("Denied by link 2"));
  assert.match(await app.text(CHAT), /for \$180.*was not booked.*itinerary is ready/s);

  // With its mark gone, the tool is not capped, and is marked again from the inbox.
  const { projectPath } = await app.call("workspace");
  await app.call("mark_tool", { id: "travel/search_flights", rule: null });
  await app.click("Book a flight to Auckland");
  await app.find(inChat("not capped"));
  await app.goTo("Approvals");
  await app.select("Mark it as", "Priced by an argument");
  await app.screenshot("approvals-unmarked");
  await app.select("Mark it as", "Read-only");
  await app.click("Save the mark");
  await app.find({ text: "Now marked read-only" });
  const { tools } = JSON.parse(readFileSync(join(projectPath, "tools.json"), "utf8"));
  assert.deepEqual(tools["travel/search_flights"], { readOnly: true });
  await app.click("Respond");
  await app.fill("Your response", "Take the ferry");
  await app.click("Send the response");
  await app.find({ text: "Nothing is waiting for you" });
  await app.goTo("Playground");
  await app.find(inChat("a person answered instead: Take the ferry"));
});

windowTest("remote agents and streamed models fail, stop and are rejected without losing anything", async (app, t) => {
  const [guarded, asking] = await Promise.all([
    serveSdkAgent(app, "--auth", "bearer", "--token", "open-sesame", "--stream"),
    serveSdkAgent(app, "--approval"),
  ]);
  await app.call("create_identity", { identity: { name: "me", human: true } });
  await app.goTo("Playground");
  await app.select("Agent", "by URL or DID");
  await app.fill("URL or DID", "nobody");
  await say(app, "hello");
  await app.find({ role: "alert", name: "The message was not sent" });
  assert.equal(await app.value({ role: "textbox", name: "Message" }), "hello");

  await app.fill("URL or DID", guarded);
  await app.select("Auth", "Bearer token");
  await app.fill("Token", "open-sesame");
  await app.click({ role: "checkbox", name: "Keep it" });
  await app.click("Send");
  await app.find(inChat("SDK heard: hello"));
  await app.click(step("not enforced there"));
  const details = await app.text(DETAILS);
  assert.match(details, /Model cost\s+unknown/);
  assert.doesNotMatch(details, /open-sesame/);
  await app.fill("Token", "");
  await say(app, "fail");
  await app.find({ role: "alert", name: "Failed", within: CHAT });
  await app.find(inChat("About to"));
  await app.screenshot("playground-remote");

  await app.fill("URL or DID", asking);
  await app.select("Auth", "As the agent asks");
  const actionsTaken = async () => {
    await say(app, "actions");
    return waitFor(
      "the count",
      async () => (await app.text({ css: ".chat-turn:last-child" })).match(/^actions\s+(\d+)/)?.[1],
    );
  };
  await say(app, "first");
  await app.click("Reject");
  await app.find(inChat("The action was rejected"));
  assert.equal(await actionsTaken(), "0");
  await say(app, "second");
  await app.click("Approve");
  await app.find(inChat("SDK heard: second"));
  assert.equal(await actionsTaken(), "1");

  const model = await serveModel(t, async ({ messages }, write) => {
    write(`**Heard** ${messages.at(-1).content}`);
    if (messages.at(-1).content === "hang") await new Promise(() => {});
  });
  await app.call("save_provider", { provider: "openai", baseUrl: model, apiKey: "test" });
  await writeAgent(app, "writer", { provider: "openai", model: "small" });
  await app.select("Agent", "writer");
  await say(app, "hang");
  await app.find({ css: "strong", text: "Heard", within: CHAT });
  await app.click("Stop");
  await app.find(inChat("The run was stopped"));
  await app.find(inChat("Heard hang"));
  await say(app, "again");
  await app.find(inChat("Heard again"));

  const { url } = await app.call("serve", { request: { agent: "writer", auth: "none" } });
  await fetch(`${url}/v1/run`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ message: "knock" }),
  });
  await app.click({ role: "option", name: "knock inbound" });
  await app.find(inChat("Heard knock"));
  await app.find(inChat("inbound from an unsigned caller"));
});

windowTest("runs are forked without paying twice, compared, searched and narrowed to a mandate", async (app) => {
  await grantTrip(app);
  await app.goTo("Playground");
  await app.click("Book a flight to Auckland");
  await app.find(inChat("to Auckland for $180"));

  await app.click(step("travel/book_flight"));
  await app.click("Edit and fork");
  await app.click({ text: "Result", css: ".segments label" });
  await app.fill({ role: "textbox", name: "Result" }, '{"flight": "XX1", "fareUsd": 1, "confirmation": "EDITED"}');
  await app.screenshot("playground-fork");
  await app.click("Run from here");
  await app.find(inChat("Confirmation EDITED"));
  await app.find(step("travel/search_flights reused"));
  await app.theme("dark");
  await app.screenshot("playground-forked-dark");
  await app.click("Compare");
  await app.find({ css: "ins", text: "EDITED" });
  await app.click({ role: "button", name: "travel/book_flight reused differs" });
  await app.screenshot("playground-compare-dark");
  await app.theme("light");

  await app.click({ role: "button", name: "orchestrator", within: { css: ".compare-pair" } });
  await app.click("Run actions");
  await app.click({ role: "menuitem", name: "Run again" });
  await app.fill("System prompt", "You plan trips. Be brief.");
  await app.screenshot("playground-again");
  await app.click("Run and compare");
  await app.find({ css: "ins", text: "brief", within: { role: "region", name: "System prompt" } });
  await app.find({ role: "region", name: "Steps" });
  await app.screenshot("playground-compare");
  assert.equal((await app.call("ledger", { period: "day" })).spentUsd, 180);

  await app.fill("Search the runs", "edited");
  await waitFor("one match", async () => (await app.all({ role: "option" })).length === 1);
  await app.fill("Search the runs", "");
  await app.click("Choose runs");
  await app.click({ role: "checkbox", name: "Auckland orchestrator" });
  await app.click("Least privilege");
  await app.click("Save as a template");
  await app.find({ text: "Saved as mandates/orchestrator-least.yaml" });
  await app.screenshot("playground-least-privilege");
  await app.click("Sign and issue");
  await app.find({ text: "$180 left of $180" });
  await app.click("Book a flight to Auckland");
  await app.find({ role: "img", name: "orchestrator: $180 spent, $0 left of $180" });
  const template = (await app.call("mandate_templates")).find(({ name }) => name === "orchestrator-least");
  assert.equal(template.contents.terms.spendLimitUsd, 180);

  await app.click("Run history");
  await app.resize(760, 600);
  await app.click(step("To flights"));
  await app.screenshot("playground-narrow");
});
