import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";

/** An MCP server that dies when its tool is called, so nobody knows whether it was paid. */
const DYING_SERVER = `
require("node:readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "tools/call") process.exit(1);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } },
    "tools/list": { tools: [{ name: "pay", inputSchema: { type: "object" } }] },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: "no such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});`;

async function openShop(app) {
  const path = join(app.desktop.home, "shop");
  await app.call("create_project", { path, starter: "echo" });
  const write = (file, value) => writeFileSync(join(path, file), JSON.stringify(value));
  writeFileSync(join(path, "server.cjs"), DYING_SERVER);
  write("mcp.json", { mcpServers: { shop: { command: process.execPath, args: ["server.cjs"] } } });
  write("tools.json", { tools: { "shop/pay": { price: { usd: 40 } } } });
  write("agents/buyer.json", {
    arohaProtocolVersion: "1.0",
    name: "Buyer",
    provider: "scripted",
    capabilities: [{ id: "mcp:shop" }],
    studio: { script: [{ steps: [{ call: "shop/pay", with: {} }, { say: "done" }] }] },
  });
  await app.call("open_project", { path });
  await app.call("trust_project", { digests: (await app.call("trust_items")).map(({ digest }) => digest) });
}

async function runUnder(app, agent, message, terms) {
  const { id } = await app.call("issue_mandate", { draft: { to: agent, terms } });
  const run = await app.call("start_run", { request: { agent, message, mandate: id } });
  await waitFor("the run to end", async () => (await app.call("run", { id: run.id })).endedAt);
  return id;
}

windowTest("the ledger shows spending, settles a hold and exports a log that verifies", async (app) => {
  await app.goTo("Ledger");
  await app.find({ role: "heading", name: "Nothing has been spent" });
  await runUnder(app, "orchestrator", "Book a flight", { spendLimitUsd: 500, allowed: ["book-flights"] });
  await app.find({ role: "row", name: "flights $180", within: { role: "table", name: "Spend" } });

  await openShop(app);
  const mandate = await runUnder(app, "buyer", "pay", { spendLimitUsd: 100, allowed: ["shop/pay"] });
  await app.goTo("Ledger");
  await app.click("Settle");
  await app.fill("How much", "41");
  await app.click("Settle");
  await app.find({ role: "alert" });
  await app.screenshot("ledger-settle");
  await app.fill("How much", "$12.50");
  await app.click("Settle");
  await app.find({ text: "$192.50" });
  await app.gone({ role: "table", name: "Held" });
  await app.click({ role: "button", name: mandate.slice(0, 8), within: { role: "table", name: "Recent payments" } });
  await app.find({ text: "$87.50 left of $100", within: { role: "region", name: "Selected mandate" } });

  await app.goTo("Ledger");
  await app.click({ role: "radio", name: "Audit log" });
  await app.find({ role: "row", name: "Released" });
  await app.screenshot("ledger-audit");
  await app.click("Export audit log");
  await app.click({ role: "radio", name: "CSV" });
  await app.fill("File", join(app.desktop.home, "missing/audit.csv"));
  await app.click("Export");
  await app.find({ role: "alert", name: "Cannot write" });
  const file = join(app.desktop.home, "audit.csv");
  await app.fill("File", file);
  await app.click("Export");
  await app.find({ role: "heading", name: "Audit log exported" });
  const verified = await app.studioctl(["audit", "verify", file, "--json"]);
  assert.equal(verified.code, 0, verified.stderr);
  await app.find({ text: JSON.parse(verified.stdout).head });
});
