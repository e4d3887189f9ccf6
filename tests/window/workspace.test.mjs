import assert from "node:assert/strict";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor, windowTest } from "./harness/index.mjs";

const nextStep = (title) => ({ css: "[aria-current=step]", text: title });
const PASSPHRASE = "a long passphrase";

windowTest(
  "with no keychain: temporary keys, a vault, other projects and a damaged database",
  async (app) => {
    await app.find({ label: "Your name" });
    await app.fill("Your name", "Visitor");
    await app.click("Create my identity");
    await app.find({ text: "There is no usable keychain" });
    await app.click("Try again");
    await app.find({ text: "Still out of reach" });
    await app.click("Use temporary keys");
    await app.find(nextStep("Grant $500 to the orchestrator"));

    await app.click("Leave temporary keys");
    await app.click("Leave and forget");
    await app.gone({ label: "Temporary keys" });
    assert.equal(await app.value({ label: "Your name" }), "", "a draft outlived its workspace");

    await app.fill("Your name", "Owner");
    await app.click("Create my identity");
    await app.fill("Passphrase", PASSPHRASE);
    await app.fill("Repeat the passphrase", "a slip");
    await app.click("Create vault");
    await app.find({ role: "alert", name: "The two passphrases differ" });
    await app.fill("Repeat the passphrase", PASSPHRASE);
    await app.click("Create vault");
    await app.find(nextStep("Grant $500 to the orchestrator"));

    await app.restart();
    await app.goTo("Agents");
    await app.click({ role: "option", name: "Orchestrator" });
    await app.click("Make its identity");
    await app.fill("Passphrase", "not the passphrase");
    await app.click("Unlock");
    await app.find({ role: "alert", name: "The passphrase is wrong" });
    await app.fill("Passphrase", PASSPHRASE);
    await app.keys("Enter");
    await app.find({ role: "button", name: "Copy did:aroha:" });

    const folder = join(app.desktop.home, "second");
    await app.keys("Mod+p");
    await app.click({ role: "menuitem", name: "Open a folder" });
    await app.fill("Folder", folder);
    await app.click("Open project");
    await app.find({ role: "alert", name: "Cannot open the project" });
    await app.click("Cancel");
    await app.click("Switch project");
    await app.click({ role: "menuitem", name: "Create a project" });
    await app.fill("Folder", folder);
    await app.click("Create project");
    await app.find(nextStep("Add tools"));
    assert.ok(existsSync(join(folder, "agents/echo.json")));
    // The route named the orchestrator, which this project lacks.
    await app.goTo("Agents");
    await app.find({ role: "heading", name: "Echo" });
    await app.goTo("Start");
    await app.click("Switch project");
    await app.click({ role: "menuitem", name: "Travel example" });
    await app.find(nextStep("Grant $500 to the orchestrator"));

    await app.assertNoPageErrors();
    await app.close();
    const home = app.desktop.env.MANDATE_STUDIO_HOME;
    const database = readdirSync(home).find((file) => file.endsWith(".db"));
    for (const companion of ["-wal", "-shm"]) rmSync(join(home, database + companion), { force: true });
    writeFileSync(join(home, database), "not a database ".repeat(100));
    await app.open();
    await waitFor("the cause", async () =>
      (await app.text({ role: "alert", name: "could not open" })).includes(database),
    );
  },
  { keychain: "none" },
);
