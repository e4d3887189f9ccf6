import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { Desktop } from "./desktop.mjs";
import { startDriver } from "./webdriver.mjs";
import { StudioWindow, TARGET } from "./window.mjs";

export { waitFor } from "./wait.mjs";
export { freePort } from "./webdriver.mjs";

export const APP = resolve(process.env.MANDATE_STUDIO_BIN ?? join(TARGET, "debug/mandate-studio"));

/**
 * A test with the app open on a desktop of its own. `keychain` is "unlocked", "locked" or "none",
 * and `prepare(desktop)` runs before the app starts.
 */
export function windowTest(name, body, { keychain = "unlocked", registryUrl, env = {}, args = [], prepare } = {}) {
  test(name, async (t) => {
    assert.ok(existsSync(APP), `${APP} is missing: build the app first`);
    if (registryUrl) assert.match(new URL(registryUrl).hostname, /^(127\.0\.0\.1|localhost|\[::1\])$/);

    const desktop = new Desktop();
    Object.assign(desktop.env, { AROHA_REGISTRY_URL: registryUrl }, env);
    let app;
    try {
      await desktop.start(keychain);
      await prepare?.(desktop);
      app = new StudioWindow(desktop, await startDriver(desktop), { binary: APP, args });
      await app.open();
      await body(app, t);
      await app.assertNoPageErrors();
      const flaws = app.takeFlaws();
      assert.ok(flaws.length === 0, ["the audit found flaws", ...flaws].join("\n"));
    } catch (error) {
      t.diagnostic(`screenshot: ${await app?.savePicture(`failed-${name}`).catch(String)}`);
      await app?.assertNoPageErrors().catch((pageErrors) => t.diagnostic(String(pageErrors.actual ?? pageErrors)));
      t.diagnostic(desktop.log.slice(-2000));
      throw error;
    } finally {
      await app?.close().catch((error) => t.diagnostic(`the window did not close: ${error.message}`));
      await desktop.stop();
    }
  });
}
