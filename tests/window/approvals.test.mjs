import assert from "node:assert/strict";
import { windowTest } from "./harness/index.mjs";

const SHOWN = { css: "[role=option][aria-selected=true]" };

windowTest("a question that arrives does not take the place of the one being read", async (app) => {
  await app.call("create_identity", { identity: { name: "me", human: true } });
  const { id } = await app.call("issue_mandate", { draft: { to: "orchestrator", terms: { spendLimitUsd: 2000 } } });
  await app.call("start_saga", { request: { file: "holiday", mandate: id } });
  await app.goTo("Approvals");
  await app.find({ css: "button:enabled", name: "Approve", within: { css: ".approval" } });

  // A run's questions are listed before a saga's.
  await app.call("start_run", { request: { agent: "orchestrator", message: "Email me the itinerary", mandate: id } });
  await app.find({ text: "2 waiting" });
  assert.match(await app.text(SHOWN), /holiday/);
  await app.screenshot("approvals-arrival");
});
