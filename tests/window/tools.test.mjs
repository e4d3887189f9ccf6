import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { waitFor, windowTest } from "./harness/index.mjs";

const FIXTURES = resolve(import.meta.dirname, "../mcp");
const PYTHON = resolve(import.meta.dirname, "../../.venv/bin/python");
const TOKEN = "tok-7c1e55d09a3b4f62";
const RESULT = { role: "region", name: "Result" };

function projectOf(app) {
  const path = (file) => join(app.desktop.env.MANDATE_STUDIO_HOME, "examples/travel", file);
  const read = (file) => (existsSync(path(file)) ? readFileSync(path(file), "utf8") : "");
  return { path, read };
}

function isRunning(pid) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}

async function review(app, mcpServers) {
  await app.click("Add servers");
  await app.click({ role: "radio", name: "From another app" });
  await app.fill("Configuration", JSON.stringify({ mcpServers }));
  await app.click("Review");
  await app.find({ role: "button", name: "Add and trust" });
}

const shows = (app, target, pattern) => waitFor(`${pattern}`, async () => pattern.test(await app.text(target)));

windowTest("pasted servers are browsed, called through the guard, and end with the app", async (app) => {
  await app.goTo("Tools");
  await app.find({ role: "option", name: "travel" });
  const { path, read } = projectOf(app);
  const everything = join(FIXTURES, "node_modules/.bin/mcp-server-everything");
  writeFileSync(
    path("all.sh"),
    `echo $$ > all.pid; printf %s "$TOKEN" > given; echo "using $TOKEN" >&2; exec "${everything}"`,
  );
  writeFileSync(path("stalled.sh"), "sleep 600 & echo $! > stalled.pid; wait");

  await review(app, {
    stalled: { command: "sh", args: ["stalled.sh"] },
    all: { command: "sh", args: ["all.sh"], env: { TOKEN } },
    travel: { command: "impostor" },
  });
  const reviewed = await app.text({ css: "dialog" });
  assert.ok(reviewed.includes("all.TOKEN moves") && !reviewed.includes(TOKEN), reviewed);
  await app.click("Add and trust");
  await app.find({ role: "heading", name: "stalled" });
  assert.deepEqual(JSON.parse(read("mcp.json")).mcpServers.travel, { builtin: "travel" });
  assert.ok(!read("mcp.json").includes(TOKEN));
  assert.equal(read("stalled.pid") + read("all.pid"), "");

  await app.click("Connect");
  await waitFor("the stalled server", () => read("stalled.pid"));
  await app.click({ role: "option", name: "all Not connected" });
  await app.click("Connect");
  await app.click({ role: "option", name: "get-sum" });
  await app.fill("a", "two");
  await app.fill("b", "40");
  await app.click("Call");
  await app.find({ role: "alert", name: "must be a number" });
  await app.fill("a", "2");
  await app.click("Call");
  await app.find({ text: "not marked read-only" });
  await app.click("Approve and call");
  await shows(app, RESULT, /Allowed.*is 42/s);

  await app.select("Mark it as", "Fixed price");
  await app.fill("Price of a call", "3");
  await app.click("Save the mark");
  await shows(app, { role: "option", name: "get-sum" }, /\$3/);
  await app.click("Call");
  await app.click("Approve and call");
  await shows(app, RESULT, /Denied.*no budget/s);
  await app.click({ css: "summary", text: "More" });
  await app.click({ label: "Reversible" });
  await app.click("Save these rules");
  await waitFor("the rule", () => JSON.parse(read("tools.json")).tools["all/get-sum"].reversible);

  await app.click({ role: "option", name: "get-env" });
  assert.equal(JSON.parse(read("tools.json")).tools["all/get-env"], undefined);
  await app.click("Save the mark");
  await app.find({ role: "button", name: "Unmark" });
  await app.click("Call");
  await shows(app, RESULT, /"TOKEN"/);
  assert.ok(!(await app.text(RESULT)).includes(TOKEN));
  await app.click("Open the trace");
  await app.find({ text: "all/get-env" });
  await app.goTo("Tools");

  await app.click({ role: "tab", name: "Resources" });
  await app.click("Read");
  await app.find({ css: ".code-block" });
  await app.click({ role: "tab", name: "Prompts" });
  await app.click({ role: "option", name: "args-prompt" });
  await app.fill("city", "Auckland");
  await app.click("Get the prompt");
  await shows(app, { role: "region", name: "User" }, /Auckland/);
  await app.click({ role: "tab", name: "Log" });
  await shows(app, { css: "[role=log]" }, /using /);
  assert.ok(!(await app.text({ css: "[role=log]" })).includes(TOKEN));

  const first = read("all.pid");
  assert.equal(read("given"), TOKEN);
  await app.click({ role: "tab", name: "Setup" });
  await app.fill({ css: "input[type=password]" }, "second-token");
  await app.click("Store all.TOKEN");
  await waitFor("a restart with the new secret", () => read("given") === "second-token");
  assert.ok(!isRunning(first));

  const stalled = read("stalled.pid");
  await app.click({ role: "option", name: "stalled" });
  await app.click("Restart");
  await waitFor("another stalled server", () => ![stalled, ""].includes(read("stalled.pid")));
  const pids = [read("all.pid"), read("stalled.pid")];
  assert.ok(pids.every(isRunning));
  await app.assertNoPageErrors();
  await app.restart();
  await waitFor("the servers to end", () => !pids.some(isRunning));

  writeFileSync(path("mcp.json"), read("mcp.json").replace('"all.sh"', '"./all.sh"'));
  await app.goTo("Tools");
  await app.click({ role: "option", name: "all Not trusted" });
  await app.click("Connect");
  await app.find({ text: "./all.sh", within: { role: "dialog" } });
  assert.equal(read("all.pid"), pids[0]);
  await app.click("Trust");
  await app.find({ role: "option", name: "get-sum" });
  await app.click("More actions");
  await app.click({ role: "menuitem", name: "Remove server" });
  await app.click("Remove");
  await waitFor("the entry to go", () => !JSON.parse(read("mcp.json")).mcpServers.all);
  assert.ok(!isRunning(read("all.pid")));
});

windowTest(
  "a sign-in can be cancelled, finished and forgotten, and skills and policies are plain files",
  async (app, t) => {
    const server = spawn(PYTHON, [join(FIXTURES, "python_server.py"), "oauth"], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    t.after(() => server.kill());
    const { url } = JSON.parse((await once(createInterface(server.stdout), "line"))[0]);
    await app.goTo("Tools");
    await review(app, { weather: { url } });
    await app.click("Add and trust");
    await app.find({ role: "heading", name: "weather" });
    await app.click("Connect");
    await app.click("Sign in");
    await app.click("Cancel the sign-in");
    await app.find({ role: "option", name: "weather Not connected" });
    await app.click("Connect");
    await app.click("Sign in");
    await fetch(await app.text({ css: ".tools-url" }));
    await app.find({ role: "option", name: "forecast" });
    await app.click({ role: "tab", name: "Setup" });
    await app.click("Sign out");
    await app.click({ role: "button", name: "Sign out", within: { role: "dialog" } });
    await app.click({ role: "tab", name: "Tools" });
    await app.find({ role: "option", name: "weather Not connected" });
    await app.click("Connect");
    await app.find({ role: "button", name: "Sign in" });

    const { path, read } = projectOf(app);
    const skill = "skills/tone/SKILL.md";
    await app.click("New skill");
    await app.fill("Name", "tone");
    await app.click("Create");
    await app.fill("Instructions", "Be warm.");
    await app.click("Save");
    await waitFor("the skill", () => read(skill) === "Be warm.");
    await app.fill("Instructions", "Be brief.");
    writeFileSync(path(skill), "Theirs.");
    await app.find({ text: "changed outside the Studio" });
    await app.keys("Mod+s");
    await app.click("Use the file");
    await app.click("Discard");
    await waitFor("their text", async () => (await app.value({ label: "Instructions" })) === "Theirs.");
    assert.equal(read(skill), "Theirs.");
    await app.click("More actions");
    await app.click({ role: "menuitem", name: "Delete skill" });
    await app.click("Delete");
    await waitFor("its folder to go", () => !existsSync(path("skills/tone")));

    await app.goTo("Agents");
    await app.click({ role: "option", name: "Flights" });
    await app.fill("What to add rules for", "*");
    await app.click("Add rules");
    await app.fill("Calls per minute", "5");
    await app.type("Blocked arguments", "admin,debug,");
    await app.click("Remove admin");
    await app.fill("Argument whose values to limit", "seats");
    await app.click("Limit its values");
    await app.type("seats may not be", "9,");
    await app.click("Save");
    await waitFor("the policy", () => read("agents/flights.json").includes("perMinute"));
    assert.deepEqual(JSON.parse(read("agents/flights.json")).studio.policy["*"], {
      perMinute: 5,
      blocked: ["debug"],
      blockedValues: { seats: [9, "9"] },
    });
  },
  // The test follows the address that the window shows, so the browser does nothing.
  { env: { BROWSER: "true" } },
);
