import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";

function steps(app) {
  const pick = (menu) => async (name) => {
    await app.click(menu);
    await app.click({ role: "menuitem", name });
  };
  return {
    file: (name) => join(app.desktop.home, name),
    task: pick("More identity tasks"),
    act: pick("Identity actions"),
    closed: () => app.gone({ css: "dialog[open]" }),
    opened: (name) => app.find({ role: "heading", name }),
    refuses: (cause) =>
      waitFor(`an error about ${cause}`, async () => (await app.text({ role: "alert" })).includes(cause)),
    cli: async (args, env) => {
      const { stdout } = await app.studioctl([...args, "--json"], { env });
      return JSON.parse(stdout);
    },
  };
}

/** A second data folder, with a vault of its own. */
const elsewhere = (app) => ({
  MANDATE_STUDIO_HOME: join(app.desktop.home, "elsewhere"),
  MANDATE_STUDIO_PASSPHRASE: "another machine",
  MANDATE_STUDIO_BACKUP_PASSPHRASE: "the backup's own",
});

windowTest(
  "identities are made, rotated, exported, revoked and backed up",
  async (app) => {
    const { file, task, act, closed, opened, refuses, cli } = steps(app);
    await app.goTo("Identities");
    await opened("No identities yet");
    await app.screenshot("identities-empty");
    await app.click("Create your identity");
    await app.fill("Name", "Alice");
    await app.click({ role: "radio", name: "Rotatable" });
    await app.click("Create identity");
    await closed();

    await app.click("New identity");
    await app.fill("Name", "Alice");
    await app.click({ role: "radio", name: "Rotatable" });
    await app.select("Controller", "Alice");
    await app.click("Create identity");
    await refuses("already an identity named Alice");
    await app.screenshot("identities-new");
    await app.fill("Name", "Planner");
    await app.click("Create identity");
    await closed();
    await app.click("Make agent identities");
    await app.gone({ role: "button", name: "Make agent identities" });
    await app.find({ role: "option", name: "orchestrator" });

    const root = await cli(["mandate", "issue", "--to", "Planner", "--spend", "500"]);
    const child = await cli(["mandate", "attenuate", root.id, "--to", "flights", "--spend", "200"]);
    await app.click({ role: "option", name: "Alice" });
    await app.click("Rotate key…");
    await app.find({ text: "This voids 2 live mandates" });
    await app.screenshot("identities-rotate");
    await app.click({ role: "button", name: "Rotate key" });
    await closed();
    await app.find({ text: "Key rotated" });
    assert.equal((await cli(["mandate", "show", child.id])).state, "revoked");
    await app.screenshot("identities-detail");

    await app.click({ role: "option", name: "Planner" });
    await act("Recover");
    await app.find({ text: "No live mandate stored here is affected" });
    await app.click("Recover agent");
    await closed();
    await act("Export key");
    await app.select("Format", "Private key, hex seed");
    await app.fill("Save to", file("planner.key"));
    await app.click("Export private key");
    await closed();
    const seed = readFileSync(file("planner.key"), "utf8").trim();
    assert.equal(seed, (await cli(["identity", "export", "Planner"])).privateKey);
    await act("Revoke");
    await app.find({ text: "No live mandate stored here is affected" });
    await app.fill("Reason", "Replaced by the orchestrator");
    await app.click("Revoke for good");
    await closed();
    await app.find({ text: "Revoked by its controller" });

    await task("Back up identities");
    await app.fill("Save to", file("backup"));
    for (const label of ["Backup passphrase", "Repeat the passphrase"]) await app.fill(label, "the backup's own");
    await app.click({ role: "button", name: "Back up" });
    await app.click("Done");
    await cli(["identity", "restore", file("backup")], elsewhere(app));
    assert.deepEqual(await cli(["identity", "list"], elsewhere(app)), await cli(["identity", "list"]));
  },
  { env: { MANDATE_STUDIO_PASSPHRASE: "this machine" } },
);

windowTest(
  "a stranger is resolved, trusted and blocked by a fork; keys and backups come in",
  async (app) => {
    const { file, task, act, closed, opened, refuses, cli } = steps(app);
    const theirs = elsewhere(app);
    const twin = { ...theirs, MANDATE_STUDIO_HOME: file("twin") };
    const bob = await cli(["identity", "new", "Bob", "--human", "--rotatable"], theirs);
    await cli(["identity", "backup", file("backup")], theirs);
    await cli(["identity", "restore", file("backup")], twin);
    for (const [name, env] of Object.entries({ theirs, twin })) {
      await cli(["identity", "rotate", "Bob"], env);
      await cli(["identity", "log", "export", "Bob", file(`${name}.json`)], env);
    }
    const importLog = async (name) => {
      await task("Import a key event log");
      await app.fill("Log file", file(name));
      await app.click("Import log");
    };

    await app.goTo("Identities");
    await importLog("theirs.json");
    await closed();
    await app.click("Resolve…");
    await app.click({ role: "button", name: "Resolve" });
    await app.find({ text: "The key event log stored here" });
    await app.screenshot("identities-resolve");
    await app.click("Trust…");
    await app.fill("Name", "Robert");
    await app.click({ label: "This is a person" });
    await app.click("Trust as a person");
    await closed();
    const [trusted] = await cli(["identity", "list"]);
    assert.deepEqual([trusted.name, trusted.did, trusted.human, trusted.own], ["Robert", bob.did, true, false]);

    await importLog("twin.json");
    await refuses("has forked");
    await app.click("Cancel");
    await opened("Fork alarm");
    await app.theme("dark");
    await app.screenshot("identities-fork-dark");
    await app.resize(760, 700);
    await app.screenshot("identities-fork-narrow");
    await act("Stop trusting");
    await app.click({ role: "button", name: "Stop trusting" });
    await opened("Not yours, and not trusted");

    writeFileSync(file("shop.env"), `AROHA_PRIVATE_KEY=${"07".repeat(32)}\n`);
    await task("Import a key…");
    await app.fill("Name", "Shop");
    await app.fill("Key file", file("shop.env"));
    await app.click({ role: "radio", name: "Named" });
    await app.select("Prefix", "did:aroha:hub:");
    await app.screenshot("identities-import");
    await app.click("Import key");
    await app.find({ role: "button", name: "Copy did:aroha:hub:shop" });
    await act("Encrypt to it");
    await app.fill("JSON", '{"seat": "12A"}');
    await app.click({ role: "button", name: "Encrypt" });
    writeFileSync(file("sealed.json"), await app.text({ css: "pre" }));
    assert.deepEqual(await cli(["identity", "decrypt", "--as", "Shop", file("sealed.json")]), { seat: "12A" });
    await app.click("Close");

    await task("Restore a backup");
    await app.fill("Backup file", file("backup"));
    await app.fill("Backup passphrase", "a guess");
    await app.click({ role: "button", name: "Restore" });
    await refuses("passphrase is wrong");
    await app.fill("Backup passphrase", "the backup's own");
    await app.click({ role: "button", name: "Restore" });
    await app.click("Done");
    assert.match(await app.text({ role: "option", name: "Bob" }), /Forked/);
  },
  { env: { MANDATE_STUDIO_PASSPHRASE: "this machine" } },
);
