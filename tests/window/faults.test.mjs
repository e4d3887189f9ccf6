import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";
import { ownProcesses } from "./harness/processes.mjs";

const TILL = join(import.meta.dirname, "../mcp/till.py");
const PYTHON = join(import.meta.dirname, "../../.venv/bin/python");

/** A clerk that pays $10 and, unless told "quick", then waits for ever on a $30 call. */
async function openTill(app) {
  const path = join(app.desktop.home, "till");
  await app.call("create_project", { path, starter: "echo" });
  const write = (file, value) => writeFileSync(join(path, file), JSON.stringify(value));
  write("mcp.json", { mcpServers: { till: { command: PYTHON, args: ["-S", TILL] } } });
  write("tools.json", { tools: { "till/pay": { price: { usd: 10 } }, "till/stall": { price: { usd: 30 } } } });
  const [pay, stall] = [{ call: "till/pay" }, { call: "till/stall" }];
  write("agents/clerk.json", {
    arohaProtocolVersion: "1.0",
    name: "Clerk",
    provider: "scripted",
    capabilities: [{ id: "mcp:till" }],
    studio: { script: [{ when: "quick", steps: [pay] }, { steps: [pay, stall] }] },
  });
  await app.call("open_project", { path });
  await app.call("trust_project", { digests: (await app.call("trust_items")).map(({ digest }) => digest) });
  return path;
}

windowTest("a killed window keeps its hold, old runs are pruned, and a lost write is refused", async (app) => {
  const cwd = await openTill(app);
  const terms = { spendLimitUsd: 100, allowed: ["till/pay", "till/stall"] };
  const { id: mandate } = await app.call("issue_mandate", { draft: { to: "clerk", terms } });
  const cli = async (...args) => JSON.parse((await app.studioctl([...args, "--json"], { cwd })).stdout);
  await app.call("start_run", { request: { agent: "clerk", message: "stall", mandate } });
  await cli("run", "clerk", "quick", "--mandate", mandate);
  await waitFor("the hold", async () => (await cli("mandate", "show", mandate)).remainingUsd === 50);

  for (const { pid } of ownProcesses(app.desktop).toReversed()) process.kill(Number(pid), "SIGKILL");
  await app.close().catch(() => {});
  await app.open();
  const statuses = async () => (await app.call("runs", { limit: 10 })).map(({ status }) => status).sort();
  assert.deepEqual(await statuses(), ["done", "interrupted"]);

  await app.goTo("Settings");
  await app.find({ role: "region", name: "Old runs" });
  await app.keys("Mod+k");
  await app.click({ role: "option", name: "Prune old runs" });
  await app.find({ text: "0 runs ended before" });
  await app.select("Age", "Any age");
  await app.find({ text: "1 run must stay" });
  await app.screenshot("faults-prune");
  await app.click("Prune 1 run");
  await app.find({ text: "Pruned 1 run" });
  assert.deepEqual(await statuses(), ["interrupted"]);
  const { spentUsd, heldUsd } = await cli("mandate", "show", mandate);
  assert.deepEqual([spentUsd, heldUsd], [20, 30]);

  const kept = (await cli("runs", "list"))[0].id;
  const row = (await cli("ledger", "show")).recent.findIndex(({ runId }) => runId !== kept);
  await app.goTo("Ledger");
  const payments = { role: "table", name: "payments" };
  await app.find(payments);
  await app.click((await app.all({ text: "Trace", within: payments }))[row]);
  await app.find({ text: "This run was pruned on" });
  await app.screenshot("faults-pruned-link");

  await app.assertNoPageErrors();
  await app.close();
  for (const file of ["studio.db", "studio.db-wal"]) writeFileSync(join(app.desktop.env.MANDATE_STUDIO_HOME, file), "");
  await app.open();
  await app.find({ text: "may have forgotten spending", within: { role: "alert", name: "could not open" } });
  await app.screenshot("faults-lost-writes");
});
