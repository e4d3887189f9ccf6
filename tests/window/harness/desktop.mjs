import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { waitFor } from "./wait.mjs";

const LOGIN_KEYRING = "/org/freedesktop/secrets/collection/login";

/** A private display, session bus and home folder, and the processes started on them. */
export class Desktop {
  home = mkdtempSync(join(tmpdir(), "studio-window-"));
  log = "";
  #children = [];
  #abandon = () => {
    for (const child of this.#children) killGroup(child);
  };

  /** Nothing else is inherited, so a test never sees the developer's keys, registry or display. */
  env = {
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    HOME: this.home,
    XDG_RUNTIME_DIR: join(this.home, "run"),
    XDG_DATA_HOME: join(this.home, "data"),
    XDG_CONFIG_HOME: join(this.home, "config"),
    XDG_CACHE_HOME: join(this.home, "cache"),
    MANDATE_STUDIO_HOME: join(this.home, "studio"),
    MANDATE_STUDIO_UI: process.env.MANDATE_STUDIO_UI,
    NO_AT_BRIDGE: "1",
  };

  async start(keychain) {
    process.once("exit", this.#abandon);
    mkdirSync(this.env.XDG_RUNTIME_DIR, { mode: 0o700 });
    const display = this.spawn("Xvfb", [
      "-displayfd",
      "1",
      "-screen",
      "0",
      "1920x1080x24",
      "-nolisten",
      "tcp",
      "-noreset",
    ]);
    this.env.DISPLAY = `:${await this.#firstLine(display)}`;
    const bus = this.spawn("dbus-daemon", [
      `--config-file=${join(import.meta.dirname, "bus.conf")}`,
      "--print-address",
    ]);
    this.env.DBUS_SESSION_BUS_ADDRESS = await this.#firstLine(bus);
    if (keychain === "none") return;

    this.spawn("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"]).stdin.end("test");
    await waitFor("the keychain", async () =>
      (await this.#askKeychain("ReadAlias", "string:default")).stdout.includes(LOGIN_KEYRING),
    );
    if (keychain === "locked") await this.#askKeychain("Lock", `array:objpath:${LOGIN_KEYRING}`);
  }

  /** Starts a process in its own group, which `stop` ends. */
  spawn(command, args, env = {}) {
    const child = spawn(command, args, { env: { ...this.env, ...env }, cwd: this.home, detached: true });
    const record = (text) => {
      this.log += text;
    };
    child.on("error", record);
    child.stdout.on("data", record);
    child.stderr.on("data", record);
    this.#children.push(child);
    return child;
  }

  /** Runs a command to its end and resolves to `{ code, stdout, stderr }`. */
  async run(command, args, { input = "", env = {}, cwd = this.home } = {}) {
    const running = promisify(execFile)(command, args, { env: { ...this.env, ...env }, cwd, timeout: 120_000 });
    // A command may exit without reading its input.
    running.child.stdin.on("error", () => {}).end(input);
    const {
      code = 0,
      stdout,
      stderr,
    } = await running.catch((error) => {
      if (typeof error.code !== "number") throw error;
      return error;
    });
    return { code, stdout, stderr };
  }

  /** Ends what `spawn` started. */
  async end(child, signal) {
    if (killGroup(child, signal)) await once(child, "exit");
    child.stdout.destroy();
    child.stderr.destroy();
  }

  async stop() {
    process.off("exit", this.#abandon);
    for (const child of this.#children.toReversed()) await this.end(child);
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  #askKeychain(method, argument) {
    const target = [
      "--dest=org.freedesktop.secrets",
      "/org/freedesktop/secrets",
      `org.freedesktop.Secret.Service.${method}`,
    ];
    return this.run("dbus-send", ["--session", "--print-reply", ...target, argument]);
  }

  #firstLine(child) {
    return new Promise((resolve, reject) => {
      createInterface(child.stdout).once("line", resolve);
      child.once("close", () => reject(new Error(`${child.spawnfile} did not start:\n${this.log}`)));
    });
  }
}

function killGroup(child, signal = "SIGTERM") {
  const running = child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  return running && process.kill(-child.pid, signal);
}
