import assert from "node:assert/strict";
import { waitFor, windowTest } from "./harness/index.mjs";

/** Runs in the page. */
async function grantMany(to, count) {
  const args = { draft: { to, terms: { spendLimitUsd: 5 } } };
  const grant = () => window.__TAURI_INTERNALS__.invoke("call", { name: "issue_mandate", args });
  for (let granted = 0; granted < count; granted += 10) await Promise.all(Array.from({ length: 10 }, grant));
}

windowTest("a mandate behind hundreds of newer ones is still found, offered and revoked whole", async (app) => {
  await app.call("create_identity", { identity: { name: "me", human: true } });
  const issue = (draft) => app.call("issue_mandate", { draft });
  const old = await issue({ to: "orchestrator", terms: { spendLimitUsd: 777, allowed: ["book-flights"] } });
  await issue({ parent: old.id, to: "flights", terms: { spendLimitUsd: 333 } });
  await app.call("make_agent_identity", { name: "hotel" });
  await app.execute(grantMany, "hotel", 210);

  await app.goTo("Playground");
  await app.select("Agent", "orchestrator");
  const picker = { css: "select", label: "Mandate" };
  await waitFor("the old mandate to be chosen", async () => (await app.value(picker)) === old.id);

  await app.goTo("Mandates");
  await app.find({ role: "status", name: "200 live here; 212 stored" });
  await app.fill("Search mandates", "orchestrator");
  await app.click({ css: "[role=treeitem][data-kind=mandate]", name: "orchestrator" });
  await app.click({ role: "button", name: "Revoke" });
  await app.click("Revoke all 2");
  await app.gone({ role: "dialog" });
  assert.equal((await app.call("mandate", { id: old.id })).state, "revoked");

  await app.fill("Search mandates", "");
  await app.click("Show more");
  await app.find({ role: "status", name: "210 live" });
  await app.gone({ role: "button", name: "Show more" });
});
