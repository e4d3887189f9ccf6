// Makes the large project and its data folder through the product itself, in target/large-SEED.
// Usage: large.mjs. BENCH_SEED chooses the seed. One that is there and still fresh is kept.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { windowTest } from "../harness/index.mjs";
import { LARGE, SEED, STUDIOCTL, WITH_VAULT } from "./scenes.mjs";

const [AGENTS, MANDATES, RUNS, SAGAS] = [500, 20_000, 100_000, 10_000];
/** Of the runs, each of which calls two tools and leaves a payment. The rest only talk. */
const BOOKINGS = 5000;
const SERVED_OF_EACH_KIND = 10;
const CONNECTIONS = 32;
/** Its waiting sagas lapse after twelve hours. */
const FRESH_MS = 10 * 3600_000;
const PROJECT = join(LARGE, "project");
const FINISHED = join(LARGE, "finished");

const WORDS =
  `amber atlas basalt birch cedar cobalt coral delta ember fern flint garnet harbour indigo juniper kelp lagoon
  maple nickel onyx pebble quartz raven saffron tundra umber velvet willow yarrow zephyr`.split(/\s+/);

let state = [...SEED].reduce((hash, letter) => Math.imul(hash, 31) + letter.codePointAt(0), 7);
/** A whole number below `limit`, from a linear congruential generator. */
function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}
const pick = (items) => items[below(items.length)];
const words = (count) => Array.from({ length: count }, () => pick(WORDS)).join(" ");

async function studioctl(desktop, ...args) {
  const { stdout, stderr } = await desktop.run(STUDIOCTL, ["--project", PROJECT, "--json", ...args]);
  const reply = JSON.parse(stdout || "null");
  assert.ok(reply && !reply.error, `studioctl ${args.join(" ")}: ${stdout}${stderr}`);
  return reply;
}

/** Beside the travel example's seven: agents that talk, agents that book, and leads that hire those. */
function writeAgents() {
  const example = (name) => JSON.parse(readFileSync(join(PROJECT, `agents/${name}.json`), "utf8"));
  const [flights, orchestrator] = [example("flights"), JSON.stringify(example("orchestrator"))];
  const team = { talker: [], booker: [], lead: [] };
  const manifests = {
    talker: () => ({ arohaProtocolVersion: "1.0", provider: "scripted" }),
    booker: () => ({ ...flights, studio: { ...flights.studio, offers: undefined } }),
    lead: () => JSON.parse(orchestrator.replaceAll("agent:flights", `agent:${pick(team.booker)}`)),
  };
  for (let number = 0; number < AGENTS - 7; number++) {
    const kind = Object.keys(team)[number % 3];
    const name = `${pick(WORDS)}-${kind}-${number}`;
    const manifest = { ...manifests[kind](), name, description: words(6), systemPrompt: words(40) };
    writeFileSync(join(PROJECT, `agents/${name}.json`), JSON.stringify(manifest, null, 2));
    team[kind].push(name);
  }
  return team;
}

/** Runs in the page. A family is a root, three children, and two grandchildren under each. */
async function issueFamilies(families) {
  const call = (name, args) => window.__TAURI_INTERNALS__.invoke("call", { name, args });
  for (const { holders, budget, fate } of families) {
    const issue = async (parent, spendLimitUsd, ttl) => {
      const draft = { parent, to: holders.pop(), terms: { spendLimitUsd, allowed: ["book-flights"], ttl } };
      return (await call("issue_mandate", { draft })).id;
    };
    const root = await issue(undefined, budget, fate === "expires" ? "30s" : "30d");
    const branch = async (share) => {
      const child = await issue(root, budget * share);
      await Promise.all([issue(child, (budget * share) / 2), issue(child, (budget * share) / 4)]);
    };
    await Promise.all([1, 0.5, 0.25].map(branch));
    if (fate === "revoked") await call("revoke_mandate", { id: root });
  }
}

async function issueMandates(app, names) {
  const family = () => ({
    holders: Array.from({ length: 10 }, () => pick(names)),
    budget: 100 * (1 + below(20)),
    fate: pick(["live", "live", "revoked", "expires", "expires", "expires", "expires", "expires"]),
  });
  for (let issued = 0; issued < MANDATES; issued += 100) {
    await app.execute(issueFamilies, Array.from({ length: 10 }, family));
  }
}

async function grant(app, to, allowed) {
  const terms = { spendLimitUsd: 10_000_000, allowed, ttl: "30d" };
  return (await app.call("issue_mandate", { draft: { to, terms } })).id;
}

async function serveRuns(desktop, name, mandate, count, message) {
  const serve = ["--project", PROJECT, "--json", "agent", "serve", name, "--port", "0", "--auth", "none"];
  const server = desktop.spawn(STUDIOCTL, [...serve, "--mandate", mandate]);
  const { url, error } = JSON.parse(await once(createInterface(server.stdout), "line"));
  assert.ifError(error);
  const options = {
    method: "POST",
    agent: new Agent({ keepAlive: true }),
    headers: { "content-type": "application/json" },
  };
  let left = count;
  const send = async () => {
    while (left-- > 0) {
      const [reply] = await once(
        request(`${url}/v1/run`, options).end(JSON.stringify({ message: message() })),
        "response",
      );
      assert.equal(reply.statusCode, 200, await text(reply));
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, send));
  options.agent.destroy();
  server.kill();
  await once(server, "exit");
}

async function runSagas(desktop, mandate) {
  const stay = { city: "Auckland", nights: 2 };
  const room = {
    name: "room",
    execute: { tool: "hotels/book_room", params: { ...stay, totalUsd: 120, reference: "stay" } },
    compensate: { tool: "hotels/cancel_room", params: { reference: "stay" } },
  };
  const hired = { name: "room", agent: "hotel", capability: "book-hotel", params: stay, amountUsd: 120 };
  const kinds = [
    ["hired", 0.05, "committed", { steps: [hired] }],
    ["direct", 0.45, "committed", { steps: [room] }],
    ["gated", 0.5, "waiting", { approval: { timeout: "12h" }, steps: [{ ...room, approval: true }] }],
  ];
  for (const [name, share, outcome, saga] of kinds) {
    writeFileSync(join(PROJECT, `sagas/${name}.yaml`), JSON.stringify(saga, null, 2));
    const repeat = ["--repeat", `${SAGAS * share}`, "--concurrency", `${CONNECTIONS}`];
    const counts = await studioctl(desktop, "saga", "run", name, "--mandate", mandate, ...repeat);
    assert.equal(counts[outcome], SAGAS * share, JSON.stringify(counts));
  }
}

async function stage(what, work) {
  const started = performance.now();
  await work();
  console.log(`${what}: ${((performance.now() - started) / 1000).toFixed(0)} s`);
}

let team;

async function prepare(desktop) {
  rmSync(LARGE, { recursive: true, force: true });
  mkdirSync(LARGE, { recursive: true });
  await studioctl(desktop, "init", "--template", "travel");
  team = writeAgents();
  await studioctl(desktop, "identity", "new", "me", "--human");
  await studioctl(desktop, "trust");
}

async function fill(app) {
  const names = Object.values(team).flat();
  // Settings reads nothing that the seeding changes.
  await app.goTo("Settings");
  await stage(`${AGENTS} agents`, async () => {
    for (const name of names) await app.call("make_agent_identity", { name });
  });
  await stage(`${MANDATES} mandates`, () => issueMandates(app, names));

  const served = [];
  for (const name of team.talker.slice(0, SERVED_OF_EACH_KIND)) {
    served.push([name, await grant(app, name, ["talk"]), (RUNS - BOOKINGS) / SERVED_OF_EACH_KIND, "Where is"]);
  }
  for (const name of team.booker.slice(0, SERVED_OF_EACH_KIND)) {
    served.push([name, await grant(app, name, ["book-flights"]), BOOKINGS / SERVED_OF_EACH_KIND, "Book a flight for"]);
  }
  const forSagas = await grant(app, "personal", ["book-hotel", "hotels/book_room", "hotels/cancel_room"]);
  await stage(`${SAGAS} sagas`, () => runSagas(app.desktop, forSagas));
  await stage(`${RUNS} runs`, async () => {
    for (const [name, mandate, count, opening] of served) {
      await serveRuns(app.desktop, name, mandate, count, () => `${opening} ${words(3)} ${below(1e6)}`);
    }
  });
  writeFileSync(FINISHED, "");
}

if (!existsSync(FINISHED) || Date.now() - statSync(FINISHED).mtimeMs > FRESH_MS) {
  const env = { ...WITH_VAULT.env, MANDATE_STUDIO_HOME: join(LARGE, "home") };
  windowTest("the large project", fill, { ...WITH_VAULT, env, prepare, args: [PROJECT] });
} else console.log(`the large project is in ${LARGE}`);
