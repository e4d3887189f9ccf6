// Kills the app at each point where a save, a rotation or an upgrade waits for the disk. `scripts/faults` runs this.
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { APP, waitFor, windowTest } from "../harness/index.mjs";
import { ownProcesses } from "../harness/processes.mjs";

const RELEASES = resolve(import.meta.dirname, "../../../crates/cli/tests/fixtures");
const TIME_TO_END_MS = 3000;
const WITH_VAULT = { keychain: "none", env: { MANDATE_STUDIO_PASSPHRASE: "correct horse battery staple" } };

/** Flushes count by thread. */
const killingAt = (flush) => ["-f", "--trace=fsync,fdatasync", `--inject=fsync,fdatasync:signal=KILL:when=${flush}`];
/** Asked politely, strace may wait for ever on a process that it has killed. */
const endTracer = (desktop, strace) => desktop.end(strace, "SIGKILL");
const hasEnded = ({ pid }) => !existsSync(`/proc/${pid}/exe`);

function start(request) {
  window.setTimeout(async () => {
    await window.__TAURI_INTERNALS__.invoke("call", request);
    window.outcome = "done";
  }, 100);
}

/** Runs a command with the app killed at its first flush, then at its second, until it gets through. */
async function atEachFlush(app, command, check) {
  for (let flush = 1; ; flush++) {
    const processes = ownProcesses(app.desktop);
    const strace = app.desktop.spawn("strace", [...killingAt(flush), ...processes.flatMap(({ pid }) => ["-p", pid])]);
    await once(strace.stderr, "data");
    const isTraced = ({ pid }) => !readFileSync(`/proc/${pid}/status`, "utf8").includes("TracerPid:\t0");
    await waitFor("strace", () => processes.every(isTraced));
    // WebDriver never answers if the app dies during a script, so this one returns at once.
    await app.execute(start, command()).catch(() => {});
    await setTimeout(TIME_TO_END_MS);
    const gotThrough = !processes.some(hasEnded);
    if (gotThrough) await waitFor("the command to end", () => app.execute(() => window.outcome));
    await endTracer(app.desktop, strace);
    await app.close().catch(() => {});
    await app.open();
    await check(gotThrough);
    assert.ok(flush > 1 || !gotThrough, "nothing was flushed");
    if (gotThrough) return `${flush} tries`;
  }
}

windowTest("killed in a save, an agent's file is the old one or the new", async (app, t) => {
  const read = () => app.call("agent_source", { name: "flights" });
  let before = await read();
  const edited = () => `${before.text}\n`;
  const save = () => ({ name: "save_agent", args: { name: "flights", text: edited(), revision: before.revision } });
  const check = async (gotThrough) => {
    const after = await read();
    assert.ok([edited(), !gotThrough && before.text].includes(after.text));
    before = after;
  };
  t.diagnostic(await atEachFlush(app, save, check));
});

for (const [store, options] of Object.entries({ keychain: {}, vault: WITH_VAULT })) {
  const rotateAndSign = async (app, t) => {
    await app.call("create_identity", { identity: { name: "me", human: true, rotatable: true } });
    const rotate = () => ({ name: "apply_key_action", args: { who: "me", action: "rotate" } });
    const check = async () => {
      const { id } = await app.call("issue_mandate", { draft: { to: "flights", terms: { spendLimitUsd: 1 } } });
      assert.ok(JSON.parse((await app.studioctl(["--json", "mandate", "verify", id])).stdout).trusted);
    };
    t.diagnostic(await atEachFlush(app, rotate, check));
  };
  windowTest(`killed in a rotation, an identity in the ${store} still signs`, rotateAndSign, options);
}

for (const release of readdirSync(RELEASES)) {
  const upgrade = async (app, t) => {
    const [{ desktop }, began] = [app, Date.now()];
    const reset = async () => {
      await app.close();
      rmSync(desktop.env.MANDATE_STUDIO_HOME, { recursive: true });
      cpSync(join(RELEASES, release), desktop.env.MANDATE_STUDIO_HOME, { recursive: true });
    };
    const reopen = async () => {
      await app.open();
      // Its sagas go on at launch, and add to the log.
      return (await app.call("audit_log", { limit: 1000 })).filter(({ at }) => Date.parse(at) < began);
    };
    await reset();
    const expected = await reopen();
    assert.ok(expected.length > 0);

    for (let flush = 1; ; flush++) {
      await reset();
      const launchedAt = desktop.log.length;
      const strace = desktop.spawn("strace", [...killingAt(flush), APP]);
      // The example is opened only once the database is.
      const isOpen = () => readdirSync(desktop.env.MANDATE_STUDIO_HOME).includes("examples");
      const wasKilled = () => desktop.log.includes("killed by SIGKILL", launchedAt);
      await waitFor("the launch to end or get through", () => wasKilled() || isOpen(), { timeout: 60_000 });
      const gotThrough = !wasKilled();
      await endTracer(desktop, strace);
      await app.close();
      assert.deepEqual(await reopen(), expected);
      assert.ok(flush > 1 || !gotThrough, "nothing was flushed");
      if (gotThrough) return t.diagnostic(`${flush} tries`);
    }
  };
  windowTest(`killed in the upgrade of ${release}, the data folder opens whole`, upgrade, WITH_VAULT);
}
