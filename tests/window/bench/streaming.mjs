// Streams run after run in the playground, and samples the heap of each of the app's processes.
// Usage: streaming.mjs [MINUTES [PAUSE_SECONDS]]. It takes an hour to tell a slow leak from warming up.
import { setTimeout } from "node:timers/promises";
import { windowTest } from "../harness/index.mjs";
import { say, serveModel, writeAgent } from "../harness/playground.mjs";
import { appProcesses, total } from "../harness/processes.mjs";
import { DRAWING_DIRECTLY } from "./options.mjs";

const MINUTES = Number(process.argv[2] ?? 60);
/** Between a reply and the next message. */
const PAUSE_SECONDS = Number(process.argv[3] ?? 10);
const TOKENS_PER_SECOND = 80;
/** Providers send a few tokens at a time. */
const CHUNKS_PER_SECOND = 4;
const TOKENS_PER_REPLY = 400;
const TURNS_PER_CONVERSATION = 5;
const ROWS = 20;
const GOAL_MIB_PER_HOUR = 10;

const TOKENS = "Some **bold** words, `code` and plain prose make up paragraph N.\n\n".split(/(?<= )/);

async function streamReply(write, run) {
  for (let sent = 0; sent < TOKENS_PER_REPLY; await setTimeout(1000 / CHUNKS_PER_SECOND)) {
    const due = sent + TOKENS_PER_SECOND / CHUNKS_PER_SECOND;
    while (sent < due) write(TOKENS[sent++ % TOKENS.length].replace("N", `${run}-${sent}`));
  }
}

/** The slope of the least-squares line through the samples, in MiB an hour. */
function growth(samples, heapOf) {
  const mean = (of) => samples.reduce((sum, sample) => sum + of(sample), 0) / samples.length;
  const middle = mean(({ minute }) => minute);
  return (60 * mean((it) => (it.minute - middle) * heapOf(it))) / mean(({ minute }) => (minute - middle) ** 2);
}

windowTest(
  "streaming benchmark",
  async (app, t) => {
    let runs = 0;
    let replied;
    const baseUrl = await serveModel(t, (_request, write) => streamReply(write, runs).then(replied));
    await app.call("create_identity", { identity: { name: "me", human: true } });
    await app.call("save_provider", { provider: "openai", baseUrl, apiKey: "test" });
    await writeAgent(app, "talker", { provider: "openai", model: "fast" });
    await app.goTo("Playground");
    await app.select("Agent", "talker");

    const started = performance.now();
    const samples = [];
    const columns = (cells) => console.log(cells.map((cell) => String(cell).padStart(16)).join(""));
    columns(["minute", "runs", "CPU seconds", ...appProcesses(app.desktop).map(({ name }) => name)]);
    for (let minute = 0, rows = 0; minute < MINUTES; ) {
      const reply = new Promise((resolve) => {
        replied = resolve;
      });
      await say(app, `Message ${++runs}`);
      await reply;
      await app.gone({ css: ".chat-turn .loading" });
      await setTimeout(PAUSE_SECONDS * 1000);
      if (runs % TURNS_PER_CONVERSATION === 0) await app.click("New conversation");

      minute = (performance.now() - started) / 60_000;
      const processes = appProcesses(app.desktop);
      samples.push({ minute, processes });
      if (minute < (rows * MINUTES) / ROWS) continue;
      rows++;
      const heaps = processes.map(({ heapMib }) => `${heapMib.toFixed(1)} MiB`);
      columns([minute.toFixed(1), runs, total(processes, "cpuSeconds").toFixed(0), ...heaps]);
    }

    const secondHalf = samples.slice(samples.length / 2);
    const slope = growth(secondHalf, ({ processes }) => total(processes, "heapMib"));
    const verdict = slope > GOAL_MIB_PER_HOUR ? "  MISSED" : "";
    console.log(`growth over the second half: ${slope.toFixed(1)} MiB an hour (goal ${GOAL_MIB_PER_HOUR})${verdict}`);
  },
  DRAWING_DIRECTLY,
);
