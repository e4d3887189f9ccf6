import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";
import { say, writeAgent } from "./harness/playground.mjs";
import { TARGET } from "./harness/window.mjs";

const STUDIOCTL = process.env.STUDIOCTL_BIN ?? join(TARGET, "debug/studioctl");
const DID = "did:aroha:studio:planner";
const DIALOG = { css: "dialog[open]" };
const option = (name) => ({ role: "option", name });

/** Stands before the hub. It leaves the requests that `hangs` picks unanswered, and fails those that `fails` picks. */
async function startRelay(t, hub) {
  const relay = { hangs: () => false, fails: () => false, hanging: 0 };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    if (relay.fails(request)) return response.writeHead(503).end();
    if (relay.hangs(request)) {
      relay.hanging++;
      return response.on("close", () => relay.hanging--);
    }
    const body = method === "GET" ? undefined : Buffer.concat(await request.toArray());
    const reply = await fetch(hub.url + url, { method, headers, body });
    response.writeHead(reply.status).end(Buffer.from(await reply.arrayBuffer()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(relay, { url: `http://127.0.0.1:${server.address().port}` });
}

/** A team's hub with a data folder of its own, as the window's current registry. */
async function joinTeam(app, t) {
  const serving = app.desktop.spawn(STUDIOCTL, ["hub", "serve", "--port", "0", "--json"], {
    MANDATE_STUDIO_HOME: join(app.desktop.home, "team"),
  });
  const hub = JSON.parse(await once(serving.stdout, "data"));
  const relay = await startRelay(t, hub);
  const entry = { name: "Team", url: relay.url, gateway: null, pinning: null, checksRevocations: false };
  await app.call("save_registry", { entry, keys: { apiKey: hub.apiKey } });
  await app.call("choose_registry", { name: "Team" });
  return { relay, ask: (path) => fetch(`${hub.url}/v1/${path}`) };
}

async function fromPalette(app, action) {
  await app.keys("Mod+k");
  await app.click(option(action));
}

async function publishStopAndRotate(app, { relay, ask }) {
  await app.call("create_identity", { identity: { name: "planner", human: false, did: DID } });
  await writeAgent(app, "planner", { provider: "scripted", did: DID, description: "Plans a week away" });
  const { projectPath } = await app.call("workspace");
  await app.click("Serve and publish an agent");
  await app.click(option("planner"));
  await fromPalette(app, "Start serving");
  await app.click("Review and publish");
  relay.hangs = ({ method, url }) => method === "POST" && url === "/v1/agents";
  await app.click("Publish");
  await app.find({ role: "status", name: "Registering (step 2 of 3)" });
  await waitFor("the registration to arrive", () => relay.hanging === 1);
  await app.screenshot("publish-under-way");
  await app.click("Stop");
  await app.find({ text: "Stopped while registering" });
  await waitFor("the request to be dropped", () => relay.hanging === 0);
  assert.equal((await ask(`agents/${DID}`)).status, 404);
  await app.screenshot("publish-stopped");
  await app.click("Cancel");

  relay.hangs = () => false;
  await app.click("Review and publish");
  await app.find({ text: "The last attempt stopped while registering" });
  await app.click("Publish again");
  await app.find({ text: "Verified" });
  await app.click("Try in playground");
  await say(app, "Anyone there?");
  const lastRun = async () => (await app.studioctl(["runs", "list", "--json"], { cwd: projectPath })).stdout;
  await waitFor("its reply", async () => JSON.parse(await lastRun()).some(({ reply }) => reply === "Anyone there?"));
  await app.goTo("Hub");
  await app.click(option("planner"));

  const registeredKey = async () => (await (await ask(`agents/${DID}`)).json()).publicKeyB64;
  const ownKey = async () => (await app.call("identities")).find(({ did }) => did === DID).publicKeyB64;
  const first = await registeredKey();
  relay.fails = ({ method }) => method !== "GET";
  await app.click("Rotate key");
  await app.click("Rotate");
  await app.find({ role: "alert" });
  await app.screenshot("hub-rotation-failed");
  assert.deepEqual([await registeredKey(), await ownKey()], [first, first]);
  relay.fails = () => false;
  await app.click("Rotate");
  await app.find({ text: "Key changed" });
  const second = await registeredKey();
  assert.notEqual(second, first);
  assert.equal(await ownKey(), second);
  await app.find({ text: "Verified" });
  await app.screenshot("hub-rotated");
}

async function publishServerAndSkill(app, { relay, ask }) {
  const names = async (kind) => (await (await ask(kind)).json()).map(({ name }) => name);
  await app.click({ role: "radio", name: "Skills" });
  await app.find({ text: "No skill is published here yet" });
  await app.click("Publish a skill");
  await app.find({ text: "This project has no skill" });
  await app.screenshot("hub-no-skill");
  const folder = join((await app.call("workspace")).projectPath, "skills/packing");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "SKILL.md"), "---\ndescription: What to <b>pack</b>\n---\nTake a raincoat.\n");
  await app.select("Type", "Data");
  await app.screenshot("hub-own-skill");
  await app.click("Review and publish");
  await app.click("Publish");
  await app.find({ text: "Take a raincoat.", within: { role: "region", name: "Manifest" } });
  assert.match(await app.text(option("packing")), /What to <b>pack<\/b>/);
  assert.deepEqual(await names("skills"), ["packing"]);
  await app.screenshot("hub-skill");

  await app.click({ role: "radio", name: "MCP" });
  await app.click("Publish an MCP server");
  await app.click({ role: "option", name: "hotels MCP server" });
  await app.fill("Endpoint", `${relay.url}/mcp`);
  await app.click("Review and publish");
  await app.screenshot("publish-server");
  await app.click("Publish");
  await app.find({ css: ".hub-chips", text: "book_room" });
  await app.screenshot("hub-server");
  assert.deepEqual(await app.all(option("packing")), []);
  await app.fill("Search the registry", "raincoat");
  await app.find({ text: "Nothing matches" });
  await app.fill("Search the registry", "room");
  await app.find(option("hotels"));
  assert.deepEqual(await names("mcps"), ["hotels"]);
  await fromPalette(app, "Withdraw from the registry");
  await app.click("Withdraw");
  await app.find({ text: "Nothing matches" });
  assert.deepEqual(await names("mcps"), []);
}

async function tellOfRevocations(app, { relay }) {
  const issue = (spendLimitUsd) => app.call("issue_mandate", { draft: { to: "planner", terms: { spendLimitUsd } } });
  const [told, untold] = [await issue(40), await issue(70)];
  const isRevokedThere = async ({ id }) => (await app.call("revocation_statuses", { chain: id }))[0].revoked;
  const revokeAndTell = async (name) => {
    await app.click({ role: "treeitem", name });
    await app.click("Revoke");
    await app.click({ label: "Tell the registry too" });
    await app.click("Revoke");
  };
  await app.goTo("Mandates");
  await revokeAndTell("up to $40");
  await app.gone(DIALOG);
  relay.fails = ({ method }) => method !== "GET";
  await revokeAndTell("up to $70");
  await app.find({ role: "alert", name: "revoked here, but the registry was not told" });
  await app.find({ role: "button", name: "Tell the registry" });
  await app.screenshot("revocation-untold");
  await app.click("Close");
  relay.fails = () => false;
  assert.deepEqual([await isRevokedThere(told), await isRevokedThere(untold)], [true, false]);

  await app.goTo("Hub");
  await fromPalette(app, "Ask the registry whether a mandate is revoked");
  await app.select("Mandate", "up to $70");
  await app.click("Ask the registry");
  await app.find({ text: "Revoked here only" });
  await app.screenshot("hub-revocation");
  await app.click("Tell the registry");
  await app.gone({ text: "Revoked here only" });
  await app.find({ css: "td", text: "Revoked" });
  assert.equal(await isRevokedThere(untold), true);
}

async function moveTheRegistry(app, { relay }) {
  await app.keys("Escape");
  await app.goTo("Settings");
  await app.click("More for Team");
  await app.click({ role: "menuitem", name: "Edit" });
  await app.fill("Registry URL", `${relay.url}/moved`);
  await app.screenshot("registry-moved");
  await app.click("Save, and forget the API key");
  await app.gone({ text: "key saved" });
}

windowTest("at a team's registry, publishing resumes, a key rotates, and revocations are told", async (app, t) => {
  await app.goTo("Hub");
  const team = await joinTeam(app, t);
  await app.call("create_identity", { identity: { name: "me", human: true } });
  await publishStopAndRotate(app, team);
  await publishServerAndSkill(app, team);
  await tellOfRevocations(app, team);
  await moveTheRegistry(app, team);
});
