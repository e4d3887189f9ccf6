import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { windowTest } from "./harness/index.mjs";

windowTest("an agent is exported without replacing a file unasked, and another is brought in", async (app) => {
  const project = join(app.desktop.env.MANDATE_STUDIO_HOME, "examples/travel");
  const read = (path) => readFileSync(join(project, path), "utf8");
  await app.goTo("Agents");
  await app.click({ role: "option", name: "Flight" });
  await app.click("Export");
  await app.find({ text: "the built-in server travel" });
  await app.screenshot("export-python");
  await app.click({ role: "radio", name: "Docker image" });
  await app.find({ text: "Revoking from the Studio" });

  mkdirSync(join(project, "image"));
  writeFileSync(join(project, "image/Dockerfile"), "mine");
  await app.fill("Folder", "image");
  await app.click("Export");
  await app.find({ text: "Files are in the way" });
  await app.screenshot("export-conflict");
  assert.equal(read("image/Dockerfile"), "mine");
  assert.ok(!existsSync(join(project, "image/project")));
  await app.click("Replace");
  await app.find({ text: "docker run --init" });
  await app.screenshot("export-done");
  assert.match(read("image/Dockerfile"), /"agent", "serve", "agents\/flights.json"/);
  const { callers } = JSON.parse(read("image/project/trust.json"));
  await app.click("Done");

  await app.click("Bring your agent");
  await app.select("Framework", "CrewAI");
  await app.fill("Module and object", "research.py");
  await app.click("Add agent");
  await app.find({ role: "alert", name: "is not MODULE:OBJECT" });
  await app.screenshot("wrap-refused");
  await app.fill("Module and object", "research:crew");
  await app.click("Add agent");
  await app.find({ text: "python serve_research.py" });
  await app.screenshot("wrap-done");
  assert.match(read("serve_research.py"), /from research import crew as wrapped/);
  assert.ok(read("serve_research.py").includes(callers[0].did));
  await app.click("Done");
  assert.match(await app.text({ role: "option", name: "research" }), /Remote/);
});
