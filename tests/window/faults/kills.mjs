// Kills the app at each point where a save, a rotation or an upgrade waits for the disk. `scripts/faults` runs this.
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { APP, waitFor, windowTest } from "../harness/index.mjs";
import { appProcesses } from "../harness/processes.mjs";

const RELEASES = resolve(import.meta.dirname, "../../../crates/cli/tests/fixtures");
const WITH_VAULT = { keychain: "none", env: { MANDATE_STUDIO_PASSPHRASE: "correct horse battery staple" } };

/** Flushes count by thread. */
const killingAt = (flush) => [
  ...["-f", "-o", "/dev/null", "-e", "trace=fsync,fdatasync"],
  ...["-e", `inject=fsync,fdatasync:signal=KILL:when=${flush}`],
];
const ours = (desktop) => appProcesses(desktop).filter(({ name }) => !name.startsWith("WebKit"));

/** Does `act` with the app killed at its first flush, then at its second, until it gets through. */
async function atEachFlush(app, act, check) {
  for (let flush = 1; ; flush++) {
    const processes = ours(app.desktop);
    const strace = app.desktop.spawn("strace", [...killingAt(flush), ...processes.flatMap(({ pid }) => ["-p", pid])]);
    await once(strace.stderr, "data");
    const isTraced = ({ pid }) => !readFileSync(`/proc/${pid}/status`, "utf8").includes("TracerPid:\t0");
    await waitFor("strace", () => processes.every(isTraced));
    const gotThrough = await act().then(
      () => true,
      () => false,
    );
    strace.kill();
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
  const save = () => app.call("save_agent", { name: "flights", text: edited(), revision: before.revision });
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
    const rotate = () => app.call("apply_key_action", { who: "me", action: "rotate" });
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
    const { desktop } = app;
    const reset = async () => {
      await app.close();
      rmSync(desktop.env.MANDATE_STUDIO_HOME, { recursive: true });
      cpSync(join(RELEASES, release), desktop.env.MANDATE_STUDIO_HOME, { recursive: true });
    };
    const reopen = async () => {
      await app.open();
      return app.call("audit_log", { limit: 1000 });
    };
    await reset();
    const expected = await reopen();
    assert.ok(expected.length > 0);

    for (let flush = 1; ; flush++) {
      await reset();
      const launchedAt = desktop.log.length;
      const strace = desktop.spawn("strace", [...killingAt(flush), "-o", "/dev/stderr", APP]);
      // The example is opened only once the database is.
      const isOpen = () => readdirSync(desktop.env.MANDATE_STUDIO_HOME).includes("examples");
      const wasKilled = () => desktop.log.includes("killed by SIGKILL", launchedAt);
      await waitFor("the launch to end or get through", () => wasKilled() || isOpen(), { timeout: 60_000 });
      const gotThrough = !wasKilled();
      await desktop.end(strace);
      await app.close();
      assert.deepEqual(await reopen(), expected);
      assert.ok(flush > 1 || !gotThrough, "nothing was flushed");
      if (gotThrough) return t.diagnostic(`${flush} tries`);
    }
  };
  windowTest(`killed in the upgrade of ${release}, the data folder opens whole`, upgrade, WITH_VAULT);
}
