import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { APP, waitFor, windowTest } from "./harness/index.mjs";

windowTest("a second launch turns to the first window, which remembers its size and project", async (app) => {
  const { desktop } = app;
  const xdotool = async (...args) => (await desktop.run("xdotool", args)).stdout.trim();
  const size = () => app.execute(() => [window.innerWidth, window.innerHeight].join("x"));
  const project = { role: "button", name: "Switch project" };
  await app.find({ label: "Your name" });
  assert.equal((await app.studioctl(["init", "second"])).code, 0);

  const [window, ...others] = (await xdotool("search", "--onlyvisible", "--name", "^Mandate Studio$")).split("\n");
  assert.deepEqual(others, []);
  await xdotool("windowfocus", await xdotool("search", "--maxdepth", "0", "--name", ""));
  assert.notEqual(await xdotool("getwindowfocus", "-f"), window);

  assert.equal((await desktop.run(APP, ["--hlep"])).code, 2);
  assert.equal((await desktop.run(APP, ["second"])).code, 0);
  await waitFor("the named project", async () => (await app.text(project)).includes("second"));
  await waitFor("the focus", async () => (await xdotool("getwindowfocus")) === window);

  await app.resize(1100, 720);
  const placement = join(desktop.env.XDG_CONFIG_HOME, "dev.mandate-studio.app/.window-state.json");
  await waitFor("the size to be saved", () => JSON.parse(readFileSync(placement)).main.width === 1100);
  await app.restart();
  await waitFor("the same size", async () => (await size()) === "1100x720");
  assert.equal((await app.call("workspace")).projectPath, join(desktop.home, "second"));
});
