/**
 * Runs in the page. Does one thing to an element, and gives the milliseconds until the frame that drew the last change
 * which followed from it.
 */
export async function timeAnswer(element, { type, key }) {
  const quietMs = 280;
  const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
  let [calls, framesDue, lastActive, lastPainted] = [0, 0, 0, 0];

  // Tauri's calls are fetches.
  const { fetch } = window;
  window.fetch = async (...request) => {
    calls++;
    try {
      return await fetch(...request);
    } finally {
      calls--;
      lastActive = performance.now();
    }
  };
  const awaitPaint = async () => {
    framesDue++;
    await new Promise(requestAnimationFrame);
    await pause(0);
    lastActive = lastPainted = performance.now();
    framesDue--;
  };
  // A countdown changes by itself, as does an editor's caret, and Approve is held back on purpose.
  const unprompted = "time, .cm-layer, .approval button";
  const isAnswer = ({ target }) => !(target.closest ? target : target.parentElement)?.closest(unprompted);
  const observer = new MutationObserver((changes) => changes.some(isAnswer) && awaitPaint());
  observer.observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });

  const started = performance.now();
  if (key) element.dispatchEvent(new KeyboardEvent("keydown", { key, ctrlKey: true, bubbles: true }));
  else if (!type) element.click();
  else {
    element.focus();
    document.execCommand("insertText", false, type);
  }
  await awaitPaint();
  const isLoading = () => performance.now() - started < 10_000 && document.querySelector(".loading");
  while (calls + framesDue > 0 || isLoading() || performance.now() - lastActive < quietMs) await pause(50);
  observer.disconnect();
  window.fetch = fetch;
  return lastPainted - started;
}
