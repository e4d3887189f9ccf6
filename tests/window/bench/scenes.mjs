// The projects that the benchmarks open, as options for `windowTest`.
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { TARGET } from "../harness/window.mjs";
import { DRAWING_DIRECTLY } from "./options.mjs";

export const SEED = process.env.BENCH_SEED ?? "1";
export const LARGE = join(TARGET, `large-${SEED}`);
export const STUDIOCTL = process.env.STUDIOCTL_BIN ?? join(TARGET, "release/studioctl");
export const WITH_VAULT = { keychain: "none", env: { ...DRAWING_DIRECTLY.env, MANDATE_STUDIO_PASSPHRASE: "bench" } };

/** The large project, made if need be, over a copy of its data folder. */
export function largeScene() {
  execFileSync(process.execPath, [join(import.meta.dirname, "large.mjs")], { stdio: ["ignore", "ignore", "inherit"] });
  const prepare = (desktop) => cpSync(join(LARGE, "home"), desktop.env.MANDATE_STUDIO_HOME, { recursive: true });
  return { ...WITH_VAULT, prepare, args: [join(LARGE, "project")] };
}
