// Types and scrolls while a model streams 2,000 tokens a second, and in a trace of 10,000 events.
// Meant for a release build:
//   MANDATE_STUDIO_BIN=target/release/mandate-studio node tests/window/bench/playground.mjs [ROUNDS]
import { setTimeout } from "node:timers/promises";
import { windowTest } from "../harness/index.mjs";
import { say, serveModel, writeAgent } from "../harness/playground.mjs";
import { DRAWING_DIRECTLY } from "./options.mjs";

const TOKENS_PER_SECOND = 2000;
const STREAM_SECONDS = 12;
const SAMPLE_MS = 4000;
/** A round is three events for the model call and three for each tool call. Each request repeats all before it. */
const ROUNDS = Number(process.argv[2] ?? 100);
const CALLS_PER_ROUND = Math.ceil(10_000 / 3 / ROUNDS) - 1;
const TOKENS =
  `## A heading\n\n${"Some **bold** words, `code` and plain prose follow here. ".repeat(8)}\n\n- one\n- two\n\n`.split(
    /(?<= )/,
  );

async function streamTokens(_request, write) {
  const started = performance.now();
  for (let sent = 0; sent < TOKENS_PER_SECOND * STREAM_SECONDS; await setTimeout(5)) {
    const due = ((performance.now() - started) * TOKENS_PER_SECOND) / 1000;
    while (sent < due) write(TOKENS[sent++ % TOKENS.length]);
  }
}

/**
 * Runs in the page. A key is due every 100 ms, and its latency runs from then, so that it includes waiting for a busy
 * page, to the end of the frame that draws it. With a `selector`, that element is scrolled on every frame too.
 */
async function sample(duration, selector) {
  const field = document.querySelector("[aria-label=Message]");
  const scroller = selector && document.querySelector(selector);
  const frame = () => new Promise(requestAnimationFrame);
  const pause = (ms) => new Promise((resume) => window.setTimeout(resume, ms));
  const [keys, frames, end] = [[], [], performance.now() + duration];
  const type = async () => {
    field.focus();
    while (performance.now() < end) {
      const due = performance.now() + 100;
      await pause(100);
      document.execCommand("insertText", false, "a");
      await frame();
      await pause(0);
      keys.push(performance.now() - due);
    }
  };
  const watch = async () => {
    for (let last = await frame(), step = -60; last < end; ) {
      if (scroller) {
        const top = scroller.scrollTop;
        scroller.scrollTop += step;
        if (scroller.scrollTop === top) step = -step;
      }
      const now = await frame();
      frames.push(now - last);
      last = now;
    }
  };
  await Promise.all([type(), watch()]);
  return { keys, frames, wasRunning: !!document.querySelector(".chat-turn .loading") };
}

async function report(app, what, selector) {
  const { keys, frames, wasRunning } = await app.execute(sample, SAMPLE_MS, selector);
  const spread = (times) => {
    const at = (share) => times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))].toFixed(0);
    return `median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, worst ${at(1)} ms`;
  };
  console.log(`${what}${wasRunning ? " (still running at the end)" : ""}`);
  console.log(`  keystrokes: ${spread(keys)}\n  frames:     ${spread(frames)}`);
}

windowTest(
  "playground benchmark",
  async (app, t) => {
    await app.call("create_identity", { identity: { name: "me", human: true } });
    await app.call("save_provider", { provider: "openai", baseUrl: await serveModel(t, streamTokens), apiKey: "test" });
    await writeAgent(app, "talker", { provider: "openai", model: "fast" });
    const calls = Array(CALLS_PER_ROUND).fill({ call: "travel/search_flights", with: { from: "SYD", to: "AKL" } });
    await writeAgent(app, "searcher", {
      provider: "scripted",
      capabilities: [{ id: "mcp:travel" }],
      studio: { maxSteps: ROUNDS + 1, script: [{ steps: [...Array(ROUNDS).fill({ calls }), { say: "Searched." }] }] },
    });
    const finished = () => app.find({ role: "region", name: "Totals" }, { timeout: 600_000 });

    await app.goTo("Playground");
    await app.select("Agent", "talker");
    // Without a GPU, the first keystrokes wait for shaders to compile.
    await app.execute(sample, SAMPLE_MS);
    await report(app, "idle");
    await say(app, "Talk");
    await app.find({ css: ".chat-reply" });
    await report(app, `typing at ${TOKENS_PER_SECOND} tokens a second`);
    await report(app, "typing and scrolling the reply", ".chat");
    await finished();

    await app.select("Agent", "searcher");
    await say(app, "Search");
    await app.find({ role: "treeitem" });
    await report(app, "typing and scrolling while the trace grows", ".waterfall");
    await finished();
    const [{ id, status }] = await app.call("runs", { limit: 1 });
    const count = (id) =>
      window.__TAURI_INTERNALS__.invoke("call", { name: "run", args: { id } }).then((run) => run.events.length);
    await report(
      app,
      `typing and scrolling a trace of ${await app.execute(count, id)} events (${status})`,
      ".waterfall",
    );

    await app.click("New conversation");
    await app.restart();
    const row = await app.find({ role: "option", name: "Search" });
    const started = performance.now();
    await app.click(row);
    await app.find({ css: "[role=treeitem]" });
    console.log(`opening that trace in a new window: ${Math.round(performance.now() - started)} ms`);
  },
  DRAWING_DIRECTLY,
);
