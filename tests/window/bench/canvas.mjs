// Times drawing 2,000 of the large project's mandates on the canvas, and panning across them.
import { windowTest } from "../harness/index.mjs";
import { timeAnswer } from "./answer.mjs";
import { describeFrames, timeFrames } from "./frames.mjs";
import { largeScene } from "./scenes.mjs";

const GOAL_MS = 1000;

windowTest(
  "canvas benchmark",
  async (app) => {
    await app.goTo("Mandates");
    const ms = await app.execute(timeAnswer, await app.find({ role: "button", name: "Show more" }), {});
    const live = await app.text({ role: "status", name: "live" });
    console.log(`showing ${live}: ${Math.round(ms)} ms (goal ${GOAL_MS} ms)${ms > GOAL_MS ? "  MISSED" : ""}`);

    const pan = async (what) => {
      const times = await app.execute(timeFrames, "[role=tree]", "scrollLeft");
      console.log(`frames panning ${what}: ${describeFrames(times)}`);
    };
    await pan("the forest");
    // What this display takes to scroll anything at all.
    await app.execute(() => document.querySelector(".canvas-world").style.setProperty("display", "none"));
    await pan("an empty canvas");
  },
  largeScene(),
);
