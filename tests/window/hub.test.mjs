import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { freePort, waitFor, windowTest } from "./harness/index.mjs";

const API_KEY = "sk-window-test";

/** Answers as an OpenAI-compatible server does when asked for its models. */
async function startProvider(t) {
  const server = createServer(({ headers }, response) => {
    const known = headers.authorization === `Bearer ${API_KEY}`;
    response.writeHead(known ? 200 : 401, { "content-type": "application/json" });
    response.end(
      JSON.stringify(
        known ? { data: [{ id: "small-one" }, { id: "large-one" }] } : { error: { message: "unknown key" } },
      ),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/v1`;
}

windowTest("an agent is served, published and withdrawn, and settings take effect", async (app, t) => {
  await app.goTo("Hub");
  await app.find({ text: "Nothing is published here yet" });
  const [, registry, gateway] = (await app.text({ text: "AROHA_REGISTRY_URL=" })).match(
    /URL=(\S+) AROHA_IPFS_GATEWAY=(\S+)/,
  );
  assert.equal(new URL(registry).hostname, "127.0.0.1");
  await app.screenshot("hub-empty");

  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const run = (token) =>
    fetch(`${url}/v1/run`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${token}` },
      body: JSON.stringify({ message: "What is there?" }),
    });
  await app.click("Serve and publish an agent");
  await app.click({ role: "option", name: "Flights" });
  await app.select("Authentication", "Bearer token");
  await app.fill("Port", port);
  await app.click("Start serving");
  await app.find({ role: "alert", name: "Choose the token" });
  await app.screenshot("hub-serve");
  await app.fill("Bearer token", "let-me-in");
  await app.click("Start serving");
  await app.find({ role: "button", name: `Copy ${url}` });
  assert.equal((await run("guess")).status, 401);
  assert.match(await (await run("let-me-in")).text(), /cheapest flight to Auckland/);
  await app.screenshot("hub-serving");

  assert.equal(await app.value({ label: "Endpoint" }), url);
  await app.click("Review and publish");
  assert.match(await app.text({ css: ".hub-checks" }), /served with bearer authentication/);
  const bytes = await app.execute((shown) => shown.textContent, await app.find({ css: "dialog pre" }));
  const cid = (await app.text({ role: "button", name: "Copy Qm" })).trim();
  assert.doesNotMatch(bytes, /systemPrompt|script"/);
  await app.screenshot("publish-review");
  await app.click("Publish");
  await app.find({ text: "Verified" });
  assert.equal(await (await fetch(`${gateway}/${cid}`)).text(), bytes);
  await app.screenshot("hub-agent");

  await app.click("Add as sub-agent");
  await app.select("The agent that will call it", "Hotel");
  await app.screenshot("hub-sub-agent");
  await app.click("Add");
  await app.find({ text: "Added Flights as a sub-agent" });
  assert.match((await app.call("agent_source", { name: "hotel" })).text, /"id": "agent:did:aroha:z/);

  await app.goTo("Hub");
  await app.fill("Search the registry", "submarine");
  await app.find({ text: "Nothing matches" });
  await app.fill("Search the registry", "flight");
  await app.click({ role: "option", name: "Flights" });
  await app.click({ role: "radio", name: "Private" });
  await app.fill("Share with", createHash("sha256").update("their key").digest("hex"));
  await app.click("Share");
  await app.find({ role: "button", name: "Stop sharing" });
  await app.screenshot("hub-private");
  const record = `${registry}/v1/agents/${JSON.parse(bytes).did}`;
  const statusFor = async (key) => (await fetch(record, { headers: { authorization: `Bearer ${key}` } })).status;
  assert.deepEqual([await statusFor("their key"), await statusFor("another")], [200, 404]);
  await app.click("Withdraw");
  await app.click("Withdraw");
  await app.find({ text: "Nothing matches" });
  await app.click({ role: "tab", name: "Your project" });
  await app.click({ role: "option", name: "Flights" });
  await app.click("Stop serving");
  await app.find({ role: "button", name: "Start serving" });
  await assert.rejects(run("let-me-in"));

  await app.goTo("Settings");
  await app.find({ role: "heading", name: "System keychain" });
  const within = { role: "region", name: "OpenAI or compatible" };
  const baseUrl = await startProvider(t);
  const saveAndTest = async (key) => {
    await app.fill({ label: "API key", within }, key);
    await app.click({ role: "button", name: "Save", within });
    await waitFor("the key to leave the page", async () => (await app.value({ label: "API key", within })) === "");
    await app.click({ role: "button", name: "Test connection", within });
  };
  await app.fill({ label: "Base URL", within }, baseUrl);
  await saveAndTest("sk-mistyped");
  assert.match(await app.text({ role: "alert", within }), /key/);
  await saveAndTest(API_KEY);
  await app.find({ text: "large-one, small-one" });

  await app.click("Add a registry");
  await app.fill("Name", "Team");
  await app.fill("Registry URL", "http://registry.example");
  await app.click("Save");
  await app.find({ role: "alert", name: "https://" });
  await app.fill("Registry URL", `http://127.0.0.1:${await freePort()}`);
  await app.click("Save");
  await app.click({ role: "button", name: "Use", within: { role: "region", name: "Team" } });
  await app.find({ text: "Current", within: { role: "region", name: "Team" } });

  await app.goTo("Agents");
  await app.select("Provider", "OpenAI or compatible");
  await app.click("List models");
  await app.select("Available models", "small-one");
  assert.equal(await app.value({ label: "Model", css: "input" }), "small-one");

  await app.click("Serve or publish");
  await app.fill("Endpoint", url);
  await app.click({ role: "checkbox", name: "Include the system prompt" });
  await app.click("Review and publish");
  await app.find({ text: "Publishing is public and permanent" });
  assert.match(await app.text({ css: "dialog pre" }), /systemPrompt/);
  await app.find({ role: "button", name: "Skip the endpoint check" });
  assert.deepEqual(await app.all({ role: "button", name: "Publish" }), []);
  await app.screenshot("publish-refused");
  await app.click("Cancel");
  await app.click({ role: "tab", name: "Registry" });
  await app.find({ role: "button", name: "Change registry" });
  await app.screenshot("hub-unreachable");
});
