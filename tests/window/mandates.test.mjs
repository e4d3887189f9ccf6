import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { windowTest } from "./harness/index.mjs";

const node = (name) => ({ role: "treeitem", name });
const isDisabled = async (app, name) =>
  app.execute((button) => button.disabled, await app.find({ role: "button", name }));

windowTest("a person grants, delegates, questions and revokes on the canvas", async (app) => {
  await app.goTo("Mandates");
  const agent = (name) => ({ role: "button", name, within: { role: "region", name: "Agents" } });
  await app.drag({ role: "button", name: "Grant from" }, agent("orchestrator"));
  await app.click("Use “trip”");
  await app.find({ text: "lets orchestrator book flights, up to $500" });
  await app.click("Sign and grant");
  await app.find({ role: "region", name: "Selected mandate" });

  await app.drag({ role: "button", name: "Delegate from orchestrator" }, agent("flights"));
  const slider = await app.find({ role: "slider" });
  assert.equal(await app.execute((range) => range.max, slider), "500");
  assert.equal(await app.text({ css: "fieldset", name: "Actions" }).then((text) => text.trim()), "book-flights");
  await app.fill("Budget", "$501");
  await app.find({ role: "alert", name: "the parent has $500 and this has $501" });
  assert.ok(await isDisabled(app, "Sign and delegate"));
  await app.screenshot("mandates-too-much");
  await app.fill("Budget", "$200");
  await app.fill("Ask me above", "190");
  await app.find({ text: "up to $200, asking first above $190" });
  await app.click("Sign and delegate");
  assert.match(await app.text(node("orchestrator lets flights")), /\$500 → \$200 · asks above \$190/);
  const [root, child] = await app.call("mandates");
  assert.deepEqual([child.parentId, child.capUsd, child.allowed], [root.id, 200, ["book-flights"]]);

  await app.click({ role: "tab", name: "What if" });
  for (const [amount, answer] of [
    ["180", "Allowed"],
    ["195", "Asks you first"],
    ["201", "Denied"],
  ]) {
    await app.fill("Amount", amount);
    await app.find({ text: answer, within: { label: "The guard's answer" } });
  }
  await app.find({ text: "Denies", within: node("orchestrator lets flights") });
  await app.screenshot("mandates-what-if");
  await app.click({ role: "tab", name: "Worst case" });
  await app.find({ text: "$200", within: { role: "region", name: "Most it can spend" } });

  await app.click("More actions");
  await app.click({ role: "menuitem", name: "Save as a template" });
  await app.fill("Name", "one-flight");
  await app.click("Save template");
  const toast = await app.find({ css: ".toast", text: "Saved mandates/one-flight.yaml" });
  assert.ok((await app.execute((shown) => shown.offsetHeight, toast)) < 60, "the toast is as high as its text");
  await app.gone({ role: "dialog" });
  const { projectPath } = await app.call("workspace");
  assert.match(readFileSync(join(projectPath, "mandates/one-flight.yaml"), "utf8"), /spendLimitUsd: 200/);

  // By keyboard from here on.
  await app.keys("Mod+f");
  await app.type("Search mandates", "flights $200");
  await app.find({ role: "status", name: "1 of 2 mandates" });
  await app.keys("Escape", "ArrowUp", "f");
  await app.find(node("1 folded"));
  await app.keys("ArrowDown", "Enter", "d");
  await app.find({ role: "heading", name: "Delegate from flights" });
  await app.select("To", "orchestrator");
  await app.fill("Budget", "5");
  await app.fill("Lifetime", "3s");
  await app.find({ text: "flights lets orchestrator book flights, up to $5," });
  await app.keys("Enter");
  await app.find({ text: "Expired", within: node("flights lets orchestrator") });
  await app.keys("ArrowUp", "ArrowUp", "r");
  await app.find({ text: "1 mandate delegated from it goes with it" });
  await app.screenshot("mandates-revoke");
  await app.click("Revoke all 2");
  await app.find({ text: "Revoked", within: node("orchestrator lets flights") });
  await app.click("Fold ended");
  await app.find(node("1 revoked"));
  await app.gone(node("lets flights"));
});

windowTest("the inspector tells trusted, untrusted, expired and altered chains apart", async (app) => {
  await app.goTo("Mandates");
  const issue = (draft) => app.call("issue_mandate", { draft });
  const root = await issue({ to: "orchestrator", terms: { spendLimitUsd: 500 } });
  const child = await issue({ parent: root.id, to: "flights", terms: { spendLimitUsd: 200 } });
  const selfMade = await issue({ from: "flights", to: "orchestrator", terms: { spendLimitUsd: 9000 } });
  await app.find({ text: "Not trusted", within: node("up to $9,000") });

  await app.click({ role: "radio", name: "Inspector" });
  await app.fill("Token", `Bearer "${child.chain.replace(/.{60}/g, "$&\n")}"`);
  await app.find({ role: "heading", name: "Valid and trusted" });
  await app.fill("Clock", Date.now() + 63 * 60_000);
  await app.find({ label: "In date: failed", within: { role: "region", name: "Link 1" } });
  await app.click("Back to now");
  await app.find({ role: "heading", name: "Valid and trusted" });

  const altered = JSON.parse(Buffer.from(child.chain, "base64url"));
  altered.mandate.constraints.spendLimitUsd = 900;
  await app.fill("Token", Buffer.from(JSON.stringify(altered)).toString("base64url"));
  await app.find({ role: "alert", name: "spendLimitUsd", within: { role: "region", name: "Link 2" } });
  await app.find({ label: "Signature: failed", within: { role: "region", name: "Link 2" } });
  await app.find({ label: "Signature: passed", within: { role: "region", name: "Link 1" } });
  await app.screenshot("mandates-altered");

  await app.fill("Token", selfMade.chain);
  await app.find({ role: "heading", name: "Valid, but not trusted" });
  assert.deepEqual(await app.all({ css: "main [data-tone=ok]" }), []);
  await app.fill("Token", "not a token");
  await app.find({ role: "heading", name: "Cannot be read" });
});

windowTest("further limits are signed as a JWT and enforced, and the inspector reads JWTs and headers", async (app) => {
  await app.goTo("Mandates");
  await app.click("New mandate");
  await app.select("To", "orchestrator");
  await app.click("Use “trip”");
  await app.click({ css: "summary", text: "More limits" });
  await app.click("Add to Pinned arguments");
  await app.fill("Argument", "account");
  // Starting from the template again drops the row, as it does the limit.
  await app.click({ role: "button", name: "Start from a template" });
  await app.click({ role: "menuitem", name: "trip" });
  await app.click({ css: "summary", text: "More limits" });
  await app.find({ role: "button", name: "Add to Pinned arguments" });
  assert.deepEqual(await app.all({ css: ".grant-pair" }), []);
  await app.fill("Model tokens", "2000");
  await app.fill("Further delegations", "0");
  await app.click({ role: "checkbox", name: "Sign as a JWT" });
  await app.click("Sign and grant");
  await app.find({ role: "region", name: "Selected mandate" });
  const [{ id }] = await app.call("mandates");
  const { form, terms, chain, grantee } = await app.call("mandate", { id });
  assert.deepEqual([form, terms.llmTokens, terms.maxDelegationDepth], ["jwt", 2000, 0]);
  const { problems } = await app.call("preview_mandate", { draft: { parent: id, to: "flights", terms: {} } });
  assert.equal(problems[0].field, "maxDelegationDepth");

  await app.click({ role: "radio", name: "Inspector" });
  await app.fill("Token", chain);
  await app.find({ role: "heading", name: "Valid and trusted" });
  const expires = new Date(Date.now() + 60_000).toISOString();
  const header = { token: chain, holder: grantee.did, nonce: "n".repeat(16), expires, proof: "unchecked" };
  await app.fill("Token", `Aroha-Mandate: ${Buffer.from(JSON.stringify(header)).toString("base64url")}`);
  await app.find({ text: "Presented by orchestrator, who holds the last link" });
});
