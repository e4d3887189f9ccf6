import { setTimeout as sleep } from "node:timers/promises";

/** Retries `attempt` until it returns something truthy, and returns that. */
export async function waitFor(what, attempt, { timeout = 20_000 } = {}) {
  const deadline = Date.now() + timeout;
  let cause;
  do {
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(80);
  } while (Date.now() < deadline);
  throw new Error(`timed out waiting for ${what}${cause ? `: ${cause.message}` : ""}`, { cause });
}
