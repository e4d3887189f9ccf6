import assert from "node:assert/strict";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { waitFor, windowTest } from "./harness/index.mjs";
import { say, writeAgent } from "./harness/playground.mjs";

const ROOT = resolve(import.meta.dirname, "../..");
const PYTHON = join(ROOT, ".venv/bin/python");
const SDK_ENV = { AROHA_REGISTRY_URL: "http://127.0.0.1:9" };
const CHAT = { role: "log", name: "Conversation" };
const inChat = (text) => ({ text, within: CHAT });
const treeItem = (name) => ({ role: "treeitem", name });

async function askSdk(app, script, question) {
  const input = JSON.stringify(question);
  const { stdout, stderr } = await app.desktop.run(PYTHON, [join(ROOT, "tests/sdk", script)], { input, env: SDK_ENV });
  assert.ok(stdout, stderr);
  return JSON.parse(stdout);
}

/** Takes the guided path's next step. */
async function follow(app, button) {
  await app.goTo("Start");
  await app.click({ role: "button", name: button, within: { css: "[aria-current=step]" } });
}

async function send(app) {
  await app.click({ role: "button", name: "Send", within: { css: ".composer-box" } });
}

const steps = {
  async "1. the first launch opens the travel example"(app) {
    await app.find({ text: "Travel example" });
    await app.find({ text: "0 of 8 done" });
    await app.screenshot("job-1-start");
  },

  async "2. a person and an agent get identities, whose keys go to the keychain"(app) {
    await app.fill("Your name", "Traveller");
    await app.click("Create my identity");
    await app.find({ text: "1 of 8 done" });
    await app.goTo("Identities");
    await app.click("Make agent identities");
    await app.click({ role: "option", name: "flights" });
    await app.find({ text: "keychain" });
    await app.screenshot("job-2-identities");
  },

  async "3. $500 is granted and $200 delegated, and no more can be chosen"(app) {
    await follow(app, "Grant a mandate");
    await app.fill("Budget", "$500");
    await app.click({ role: "checkbox", name: "book-flights" });
    await app.fill("Lifetime", "1h");
    await app.find({ text: "Traveller lets orchestrator book flights, up to $500" });
    await app.click("Sign and grant");
    await app.find({ role: "region", name: "Selected mandate" });

    const flights = { role: "button", name: "flights", within: { role: "region", name: "Agents" } };
    await app.drag({ role: "button", name: "Delegate from orchestrator" }, flights);
    assert.equal((await app.text({ css: "fieldset", name: "Actions" })).trim(), "book-flights");
    await app.fill("Budget", "$501");
    await app.find({ role: "alert", name: "the parent has $500" });
    await app.screenshot("job-3-too-much");
    await app.fill("Budget", "$200");
    await app.find({ text: "up to $200" });
    await app.click("Sign and delegate");
    assert.match(await app.text(treeItem("orchestrator lets flights")), /\$500 → \$200/);
  },

  async "4. one fare is booked, the next is refused, and a gated tool waits"(app) {
    await follow(app, "Book a flight");
    await send(app);
    await app.find(inChat("to Auckland for $180"));
    await follow(app, "Book the flight back");
    await send(app);
    await app.find(inChat("link 2 (orchestrator → flights): $180 is more than the $20 left"));
    await app.find(treeItem("Denied by link 2"));
    await app.screenshot("job-4-denied");
    app.desktop.spawn("dbus-monitor", ["interface=org.freedesktop.Notifications"]);
    await follow(app, "Email the itinerary");
    await send(app);
    await app.find({ role: "region", name: "Approval: travel/email_itinerary", within: CHAT });
    await waitFor("the desktop notification", () => app.desktop.log.includes("A step is waiting for your approval"));
    await app.screenshot("job-4-approval");
    await app.click({ role: "button", name: "Approve", within: CHAT });
    await app.find(inChat("The itinerary is ready"));
  },

  async "5. an agent on a model is added, and a remote agent answers by URL"(app) {
    await writeAgent(app, "concierge", { provider: "ollama", model: "small" });
    await app.click("New conversation");
    const remote = app.desktop.spawn(PYTHON, [join(ROOT, "tests/sdk/serve_agent.py"), "--stream"], SDK_ENV);
    const [ready] = await once(createInterface(remote.stdout), "line");
    await app.select("Agent", "by URL or DID");
    await app.fill("URL or DID", JSON.parse(ready).url);
    await say(app, "signed and streamed");
    await app.find(inChat("SDK heard: signed and streamed"));
    await app.screenshot("job-5-remote");
  },

  async "6. an agent is served and published, and the official SDK resolves and calls it"(app) {
    await follow(app, "Serve and publish");
    await app.click("Start serving");
    await app.find({ role: "button", name: "Copy http://127.0.0.1" });
    await app.click("Review and publish");
    await app.click("Publish");
    await app.find({ text: "Verified" });
    await app.screenshot("job-6-hub");

    const { registryUrl, agents } = await app.call("search_hub", { text: "flight", page: 1 });
    const question = { registry: registryUrl, did: agents[0].did, message: "What is there?", seed: "07".repeat(32) };
    const stranger = await askSdk(app, "call_agent.py", question);
    assert.match(stranger.error, /401|not permitted/);
    await app.call("trust_identity", { request: { did: stranger.caller, human: false } });
    assert.match(JSON.stringify((await askSdk(app, "call_agent.py", question)).reply), /cheapest flight to Auckland/);
  },

  async "7. after a restart everything is still there"(app) {
    await app.restart();
    await app.goTo("Start");
    await app.find({ text: "8 of 8 done" });
    await app.goTo("Agents");
    await app.find({ role: "option", name: "concierge" });
    await app.goTo("Hub");
    await app.click({ role: "tab", name: "Registry" });
    await app.find({ role: "option", name: "Flights" });
    await app.goTo("Playground");
    await app.click({ role: "option", name: "Book the flight back" });
    await app.find(treeItem("Denied by link 2"));
    await app.screenshot("job-7-playground");
    await app.goTo("Mandates");
    assert.match(await app.text(treeItem("orchestrator lets flights")), /\$20\s+left of \$200/);
    await app.click(treeItem("orchestrator lets flights"));
    await app.screenshot("job-7-mandates");

    // Signing shows that the keys came back from the keychain; the CLI reads the same data meanwhile.
    const { stdout } = await app.studioctl([
      "--json",
      "run",
      "--project",
      (await app.call("workspace")).projectPath,
      "orchestrator",
      "Book a flight",
    ]);
    assert.match(JSON.parse(stdout).message, /has no budget/);
  },
};

windowTest("a new user follows the travel example to its end", async (app, t) => {
  for (const [name, step] of Object.entries(steps)) {
    await step(app);
    t.diagnostic(name);
  }
});

windowTest(
  "a locked keychain is named, and nothing typed is lost",
  async (app) => {
    await app.fill("Your name", "Traveller");
    await app.click("Create my identity");
    await app.find({ role: "button", name: "Use temporary keys" }, { timeout: 60_000 });
    assert.match(await app.text({ css: "dialog[open]" }), /locked/);
    await app.screenshot("job-locked-keychain");
    await app.keys("Escape");
    assert.equal(await app.value({ label: "Your name" }), "Traveller");
  },
  { keychain: "locked" },
);
