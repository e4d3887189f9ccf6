const FIRST_AFTER_MS = 400;
const PAUSE_MS = 50;

const pause = (ms: number) => new Promise((resume) => setTimeout(resume, ms));

/**
 * Loads code that a click may soon need. It waits for the first sign of a user, so that start-up pays nothing, and
 * pauses to let input through, since WebKit has no `requestIdleCallback`.
 */
export async function loadAhead(parts: { preload?: () => Promise<void> }[]) {
  await new Promise((stirred) => {
    for (const input of ["pointermove", "pointerdown", "keydown"]) addEventListener(input, stirred, { once: true });
  });
  await pause(FIRST_AFTER_MS);
  for (const { preload } of parts) {
    await preload?.();
    await pause(PAUSE_MS);
  }
}
