// Follows docs/first-agent.md. With MODEL_URL, as scripts/real-model sets it, a real model takes the mock's place.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";
import { say, serveModel } from "./harness/playground.mjs";

const SERVER = resolve(import.meta.dirname, "../mcp/node_modules/.bin/mcp-server-filesystem");
const CHAT = { role: "log", name: "Conversation" };
const FOR_THE_MODEL = { timeout: process.env.MODEL_URL ? 300_000 : undefined };

const inHome = (app, path) => join(app.desktop.home, path);
const read = (app, file) => readFileSync(inHome(app, `notebook/${file}`), "utf8");

/** Each agent sees one tool, which it calls before it answers. */
function mockModel({ messages, tools }, write, call) {
  const [{ function: tool }, ...others] = tools;
  if (others.length > 0) return write("There are too many tools to choose from.");
  if (messages.at(-1).role === "tool") return write("The folder is made.");
  call(tool.name, "path" in tool.parameters.properties ? { path: "recipes" } : { message: messages.at(-1).content });
}

/** Takes the step that Start says is next. */
async function follow(app, title) {
  await app.goTo("Start");
  await app.click({ role: "button", within: { css: "[aria-current=step]", text: title } });
}

async function makeAgent(app, name, capability) {
  await app.click("New agent");
  await app.fill("Name", name);
  await app.click("Create agent");
  await app.find({ role: "heading", name });
  await app.select("Provider", "OpenAI or compatible");
  await app.click("List models");
  await app.find({ label: "Available models" });
  await app.select("Add a capability", capability);
  await app.fill("Temperature", "0");
  await app.fill("Tokens per reply", "64");
  await app.select("Parallel tool calls", "One at a time");
}

const steps = {
  async "1. a project"(app) {
    await app.resize(1024, 700);
    await app.click("Create a project");
    await app.fill("Folder", "~/notebook");
    await app.click("Create project");
    await app.find({ text: "0 of 7 done" });
    await app.fill("Your name", "Reader");
    await app.click("Create my identity");
    await app.find({ text: "1 of 7 done" });
    await app.screenshot("first-1-start");
  },

  async "2. tools"(app) {
    mkdirSync(inHome(app, "notes"));
    await follow(app, "Add tools");
    await app.click("Add a server");
    await app.fill("Name", "files");
    await app.fill("Command or URL", `"${SERVER}" ~/nots`);
    await app.screenshot("first-2-server");
    await app.click("Review");
    await app.click("Add and trust");
    await app.click("More actions");
    await app.click({ role: "menuitem", name: "Edit server" });
    await app.fill("Configuration", (await app.value({ label: "Configuration" })).replace("nots", "notes"));
    await app.click("Review");
    await app.click("Add and trust");
    await app.click("Connect");
    await app.find({ role: "option", name: "create_directory" });
    await app.click("More actions");
    await app.click({ role: "menuitem", name: "Mark its read-only tools" });
    await app.click({ role: "checkbox", name: "files/read_file" });
    await app.click("Mark");
    await app.gone({ role: "dialog" });
    const { tools } = JSON.parse(read(app, "tools.json"));
    assert.deepEqual(tools["files/list_directory"], { readOnly: true });
    assert.ok(!tools["files/read_file"] && !tools["files/create_directory"]);
  },

  async "3. two agents"(app, t) {
    await app.goTo("Settings");
    const within = { role: "region", name: "OpenAI or compatible" };
    await app.fill({ label: "Base URL", within }, process.env.MODEL_URL ?? (await serveModel(t, mockModel)));
    await app.click({ role: "button", name: "Save", within });
    await app.find({ text: "Saved OpenAI" });

    await follow(app, "Make an agent");
    await makeAgent(app, "Librarian", "The server files");
    await app.fill("Description", "Keeps the folders of a notebook");
    await app.click("Choose its tools");
    await app.click({ role: "checkbox", name: "create_directory" });
    await app.screenshot("first-3-tools");
    await app.click("Show only 1");
    await app.click("Save");
    await app.gone({ text: "Unsaved", css: ".badge" });
    const librarian = JSON.parse(read(app, "agents/librarian.json"));
    assert.deepEqual(librarian.studio.onlyTools, { files: ["create_directory"] });
    assert.deepEqual(Object.keys(librarian).slice(2, 5), ["name", "description", "provider"]);
    await makeAgent(app, "Assistant", "The agent librarian");
  },

  async "4. a mandate, which saves the assistant on the way"(app) {
    await app.click("Grant a mandate");
    await app.click({ role: "checkbox", name: "agent:librarian" });
    await app.click({ role: "checkbox", name: "files/create_directory" });
    await app.click("Sign and grant");
    await app.find({ role: "region", name: "Selected mandate" });
  },

  async "5. a run that is delegated, and waits for approval"(app, t) {
    await follow(app, "Run it");
    await say(app, "Create the directory recipes");
    await app.find({ role: "region", name: "Approval: files/create_directory", within: CHAT }, FOR_THE_MODEL);
    await app.screenshot("first-5-approval");
    const isInSight = (card) => card.getBoundingClientRect().top >= card.closest(".chat").getBoundingClientRect().top;
    assert.ok(await app.execute(isInSight, await app.find({ css: ".approval" })), "the question has scrolled away");
    assert.deepEqual(readdirSync(inHome(app, "notes")), []);
    await app.click({ role: "button", name: "Approve", within: CHAT });
    await app.find({ role: "button", name: "Save as test" }, FOR_THE_MODEL);
    t.diagnostic((await app.text(CHAT)).replace(/\s+/g, " "));
    assert.equal(readdirSync(inHome(app, "notes")).length, 1);
    await app.goTo("Mandates");
    await app.find({ role: "treeitem", name: "assistant lets librarian" });
  },

  async "6. a test"(app) {
    await follow(app, "Keep a run as a test");
    await app.click("Save as test");
    await app.click("Run it");
    const ended = async () => (await app.call("test_history", { limit: 1 })).find((run) => run.passed + run.failed);
    const { passed, failed } = await waitFor("the test", ended, FOR_THE_MODEL);
    assert.deepEqual([passed, failed], [1, 0], read(app, "tests/assistant.yaml"));
    await app.find({ role: "button", name: "1 passed" });
  },

  async "7. publish and export"(app) {
    await follow(app, "Serve and publish");
    await app.click("Start serving");
    await app.find({ role: "button", name: "Stop" });
    await app.click("Review and publish");
    await app.click("Publish");
    await app.find({ text: "Verified" });

    await app.goTo("Agents");
    await app.click({ role: "option", name: "Librarian" });
    await app.click("Export");
    await app.find({ text: "Not enforced there" });
    await app.click("Export");
    await app.click("Done");
    assert.match(read(app, "exports/librarian-python/tools.py"), /ONLY_TOOLS.*"create_directory"/s);
    assert.ok(existsSync(inHome(app, "notebook/exports/librarian-python/agent.py")));
    await app.goTo("Start");
    await app.find({ text: "7 of 7 done" });
  },
};

windowTest("a new user builds, tests and publishes an agent of their own, in the window alone", async (app, t) => {
  for (const [name, step] of Object.entries(steps)) {
    await step(app, t);
    t.diagnostic(name);
  }
});
