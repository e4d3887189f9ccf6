import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { waitFor, windowTest } from "./harness/index.mjs";
import { say } from "./harness/playground.mjs";

const PYTHON = resolve(import.meta.dirname, "../../.venv/bin/python");
const CONFIG = { css: "dialog pre" };

/** Runs a script of tests/sdk until the test ends, and gives its lines of JSON. */
function python(t, script) {
  const child = spawn(PYTHON, [resolve(import.meta.dirname, "../sdk", script)], { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => child.kill());
  const lines = createInterface({ input: child.stdout });
  return {
    send: (value) => child.stdin.write(`${JSON.stringify(value)}\n`),
    read: async () => JSON.parse((await once(lines, "line"))[0]),
  };
}

windowTest("a pasted entry guards a server, and an A2A agent streams and stops", async (app, t) => {
  const [client, parrot] = [python(t, "mcp_client.py"), python(t, "serve_a2a.py")];
  const served = parrot.read();
  await app.goTo("Tools");
  await app.click({ role: "option", name: "travel" });
  await app.click("Guard");
  await app.click("Grant a mandate");
  await app.click({ label: "travel/cancel_flight" });
  await app.click("Sign and grant");
  const { travel } = JSON.parse(await app.text(CONFIG)).mcpServers;
  await app.screenshot("bridges-guard");
  await app.click({ role: "tab", name: "ZeroClaw" });
  await waitFor("ZeroClaw's format", async () => (await app.text(CONFIG)).startsWith("[[mcp.servers]]"));
  await app.click("Done");

  client.send({ server: travel, mode: "auto" });
  client.send(["list_tools"]);
  assert.deepEqual(
    (await client.read()).tools.map(({ name }) => name),
    ["cancel_flight"],
  );
  client.send(["call_tool", "search_flights", { to: "AKL" }]);
  assert.match((await client.read()).content[0].text, /claude-desktop.*does not allow travel\/search_flights/);
  await app.goTo("Playground");
  await app.click({ role: "option", name: "guarded" });
  await app.find({ text: "through the guard, from claude-desktop" });
  await app.gone({ role: "region", name: "Setup" });

  await app.click("New conversation");
  await app.select("Agent", "Another, by URL or DID…");
  await app.fill("URL or DID", (await served).url);
  await say(app, "stall");
  await app.find({ text: "A2A heard: stall" });
  await app.find({ text: "not enforced there" });
  await app.click("Stop");
  const log = async () => (await app.studioctl(["run", (await served).url, "log"])).stdout;
  await waitFor("its task to be cancelled", async () => (await log()).includes("cancelled"));

  await app.goTo("Agents");
  await app.click({ role: "option", name: "Flights" });
  await app.click("More actions");
  await app.click({ role: "menuitem", name: "Use from an MCP client" });
  await app.click({ role: "tab", name: "Cursor" });
  await waitFor("the agent's entry", async () => /"mcp",\s+"serve",\s+"flights"/.test(await app.text(CONFIG)));
});
