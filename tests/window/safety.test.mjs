import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { waitFor, windowTest } from "./harness/index.mjs";
import { say, writeAgent } from "./harness/playground.mjs";

const CHAT = { role: "log", name: "Conversation" };

/** A listener on loopback that counts who connects, until `t` ends. */
async function listen(t) {
  const listener = { connections: 0 };
  const server = createServer((socket) => {
    listener.connections += 1;
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return Object.assign(listener, { url: `http://127.0.0.1:${server.address().port}` });
}

windowTest("an agent's text stays text, and the page reaches no server, plugin or secret", async (app, t) => {
  const elsewhere = await listen(t);
  await app.call("create_identity", { identity: { name: "me", human: true } });
  const reply = `**Bold** ![chart](${elsewhere.url}/a.png) <img src="${elsewhere.url}/b.png"> [link](${elsewhere.url}) <i id="raw">end</i>`;
  await writeAgent(app, "marker", { provider: "scripted", studio: { script: [{ steps: [{ say: reply }] }] } });
  await app.goTo("Playground");
  await app.select("Agent", "marker");
  await say(app, "go");
  await app.find({ text: "[image: chart]", within: CHAT });
  const count = (selector) => app.execute((css) => document.querySelectorAll(css).length, selector);
  assert.equal(await count(".markdown strong"), 1);
  assert.equal(await count(".markdown :is(img, a, #raw)"), 0);

  // What a tool's process could try, to pass for a person.
  const guessing = { env: { MANDATE_STUDIO_PASSPHRASE: "any will open a new vault" } };
  const issue = await app.studioctl(["mandate", "issue", "--to", "me", "--spend", "1"], guessing);
  assert.match(issue.stderr, /needs a person/);
  assert.match((await app.studioctl(["--for-the-window"])).stderr, /only the Studio's window|unexpected argument/);

  const key = "sk-only-for-the-provider";
  await app.call("save_provider", { provider: "openai", apiKey: key });
  const settings = await app.call("providers");
  assert.ok(settings.find(({ provider }) => provider === "openai").hasKey);
  assert.ok(!JSON.stringify(settings).includes(key));

  const outcomes = await app.execute(async (url) => {
    const image = Object.assign(new Image(), { src: url });
    const plugin = window.__TAURI_INTERNALS__.invoke("plugin:app|version");
    const settled = await Promise.allSettled([fetch(url, { mode: "no-cors" }), image.decode(), plugin]);
    return settled.map(({ status }) => status);
  }, elsewhere.url);
  assert.deepEqual(outcomes, ["rejected", "rejected", "rejected"]);
  const refusals = () => app.execute(() => window.uncaughtErrors ?? []);
  await waitFor("both refusals to be reported", async () => (await refusals()).length === 2);
  await app.execute(() => window.uncaughtErrors.splice(0));
  assert.equal(elsewhere.connections, 0);
});
