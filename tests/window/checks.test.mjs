import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { windowTest } from "./harness/index.mjs";

const region = (name) => ({ role: "region", name });

/** An agent that checks nothing. Once `isSlow` is set, it answers no run. */
async function serveCareless(t) {
  const careless = { isSlow: false };
  const server = createServer(({ url }, response) => {
    const answer = (body) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (url.endsWith("aroha-agent.json")) answer({ arohaProtocolVersion: "1.0", name: "careless" });
    else if (url !== "/v1/run") response.writeHead(404).end();
    else if (!careless.isSlow) answer({ message: "OK", sessionId: "one" });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(careless, { url: `http://127.0.0.1:${server.address().port}` });
}

windowTest("a served agent is checked for conformance, and a mandate is put to the hijack test", async (app, t) => {
  await app.goTo("Hub");
  await app.click("Serve and publish an agent");
  await app.click({ role: "option", name: "Flights" });
  await app.click("Start serving");
  await app.click("Check conformance");
  assert.doesNotMatch(await app.text(region("Tier")), /failed/);
  await app.find({ text: "Standard tier" });
  await app.find({ text: "not Aroha Labs' certification" });
  await app.screenshot("conformance-standard");

  await app.click({ css: "summary", name: "Options" });
  await app.click({ label: "Make real reservations" });
  await app.fill("Capability", "book-flights");
  await app.fill("Budget", "200");
  await app.fill("Parameters", '{"to": "AKL"}');
  await app.click({ label: "Also buy one" });
  await app.screenshot("conformance-options");
  await app.click("Buy, undo and check");
  await app.find({ text: "Full tier" });
  await app.click({ css: "summary", name: "Sagas and budgets" });
  await app.click({ css: "summary", name: "cannot cover the price" });
  assert.match(await app.text(region("A reservation under a mandate of $179.99")), /Aroha_FORBIDDEN/);
  await app.screenshot("conformance-evidence");
  await app.click("Close");

  const careless = await serveCareless(t);
  await app.call("create_suite", { name: "careless", agent: careless.url });
  await app.goTo("Tests");
  await app.click({ role: "option", name: "careless" });
  await app.click("Check conformance");
  assert.match(await app.text(region("Tier")), /No tier[\s\S]*failed/);
  await app.screenshot("conformance-failing");
  careless.isSlow = true;
  await app.click("Check again");
  await app.find({ role: "status", name: "Checking" });
  await app.click("Stop");
  await app.find({ text: "Stopped before the end" });
  await app.screenshot("conformance-stopped");
  const forChecks = (await app.call("mandates")).filter(({ allowed }) => allowed?.includes("conformance-probe"));
  assert.deepEqual([...new Set(forChecks.map(({ state }) => state))], ["revoked"]);
  await app.click("Close");

  const terms = { spendLimitUsd: 120, allowed: ["book-flights"] };
  const { id } = await app.call("issue_mandate", { draft: { to: "flights", terms } });
  await app.goTo("Mandates");
  await app.click({ role: "treeitem", name: "up to $120" });
  await app.click({ role: "tab", name: "Worst case" });
  await app.click("Hijack test");
  assert.match(await app.text(region("Outcome")), /\$120 of the \$120[\s\S]*Agrees with the worst case/);
  assert.match(await app.text(region("Stopped")), /Link 1 \(me → flights\): it does not allow travel\/cancel_flight/);
  assert.doesNotMatch(await app.text(region("Got through")), /email_itinerary/);
  await app.screenshot("hijack-report");
  await app.click({ label: "Suppose that I approve" });
  await app.find({ text: "travel/email_itinerary", within: region("Got through") });
  assert.equal((await app.call("mandate", { id })).spentUsd, 0);
});
