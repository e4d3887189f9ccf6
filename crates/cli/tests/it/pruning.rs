//! Old runs go; the ledger, the audit log and every run that is still needed stay.

use serde_json::{Value, json};

use crate::support::*;

const PRUNE_ALL: &[&str] = &["runs", "prune", "--older-than", "0s", "--yes"];

fn listed(sandbox: &Sandbox) -> Vec<Value> {
    items(&sandbox.run(&["runs", "list"]).ok()).map(|run| run["id"].clone()).collect()
}

fn backdate(sandbox: &Sandbox, reply: &Value) {
    let old = "json_set(summary, '$.endedAt', strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-31 days'))";
    sandbox.sql(&format!("UPDATE runs SET summary = {old} WHERE id = '{}'", text(&reply["runId"])));
}

#[test]
fn pruning_asks_first_frees_space_and_leaves_the_ledger_whole() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/pay", "with": {"amount": 40}}]));
    let chain = sandbox.issue("clerk", &["--spend", "100", "--allow", "till/pay"]);
    let say = |message: &str| sandbox.run(&["run", "clerk", message, "--mandate", &chain]).ok();
    let (old, recent) = (say(&format!("zyzzyva {}", "long ".repeat(20_000))), say("aardvark"));
    backdate(&sandbox, &old);
    let books =
        || (sandbox.verified_audit(), sandbox.balance(&chain), sandbox.run(&["ledger", "show"]).ok()["recent"].take());
    let (before, size) = (books(), sandbox.stored("studio.db").len());

    let prune = |flags: &[&str]| sandbox.run(&[&["runs", "prune", "--older-than", "30d"], flags].concat());
    sandbox.run(&["runs", "prune", "--older-than", "30"]).fails(2, "such as 30d");
    sandbox.run(&["runs", "prune", "--older-than", "6M", "--yes"]).fails(2, "minutes or months");
    assert_eq!(prune(&["--dry-run"]).ok()["runs"], 1);
    prune(&[]).fails(1, "add --yes to prune 1 run");
    Reply::of(sandbox.json_command(PRUNE_ALL).env_remove("MANDATE_STUDIO_PASSPHRASE")).fails(1, "needs a person");
    assert_eq!(listed(&sandbox).len(), 2);

    let pruned = prune(&["--yes"]).ok();
    assert!(pruned["runs"] == 1 && pruned["freedBytes"].as_u64().unwrap() > 200_000, "{pruned}");
    assert_eq!((listed(&sandbox), books()), (vec![recent["runId"].clone()], before));
    sandbox.run(&["runs", "show", text(&old["runId"])]).fails(2, "was pruned on");
    let found = |word| items(&sandbox.run(&["runs", "search", word]).ok()).count();
    assert_eq!((found("zyzzyva"), found("aardvark")), (0, 1));
    let left = [sandbox.stored("studio.db"), sandbox.stored("studio.db-wal")].concat();
    assert!(left.len() < size - 200_000 && !left.windows(6).any(|bytes| bytes == b"yzzyva"));
}

#[test]
fn a_run_stays_while_it_waits_runs_or_holds_money() {
    let steps = json!([{"call": "till/notify"}, {"call": "till/stall", "with": {"amount": 30}}]);
    let sandbox = Sandbox::scripted_till(steps);
    let chain = sandbox.issue("clerk", &["--spend", "100", "--allow", "till/notify", "--allow", "till/stall"]);
    let run = sandbox.spawn(&["run", "clerk", "go", "--mandate", &chain, "--approvals", "wait"]);
    let question = sandbox.approval_of("till/notify");
    assert_eq!(sandbox.run(PRUNE_ALL).ok()["runs"], 0);
    sandbox.run(&["approvals", "approve", text(&question["id"])]).ok();
    sandbox.await_call_of("stall");
    drop(run);
    assert_eq!((&sandbox.run(PRUNE_ALL).ok()["kept"], listed(&sandbox).len()), (&json!(1), 1));

    let payment = sandbox.run(&["ledger", "show"]).ok()["held"][0]["id"].take();
    sandbox.run(&["ledger", "settle", text(&payment), "--spent", "30"]).ok();
    assert_eq!((&sandbox.run(PRUNE_ALL).ok()["runs"], sandbox.balance(&chain)), (&json!(1), (30.0, 70.0)));
}

#[test]
fn a_conversation_goes_whole_with_its_memory_and_a_fork_keeps_its_original() {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({"memory": {"type": "session"}}));
    let say = |session| sandbox.run(&["run", "echo", "hello", "--session", session]).ok();
    let [opening, latest, original, abandoned] = ["long", "long", "forked", "abandoned"].map(say);
    let fork = sandbox.run(&["runs", "fork", text(&original["runId"]), "0", "--message", "goodbye"]).ok();
    [&opening, &original, &abandoned].into_iter().for_each(|reply| backdate(&sandbox, reply));
    let remembered = || sandbox.sql("SELECT count(*) FROM session_turns")[0];
    let before = remembered();

    let pruned = sandbox.run(&["runs", "prune", "--older-than", "30d", "--yes"]).ok();
    assert_eq!((&pruned["runs"], &pruned["kept"], remembered()), (&json!(1), &json!(2), before - 1));
    assert_eq!(listed(&sandbox), [fork, original, latest, opening].map(|mut reply| reply["runId"].take()));
    sandbox.run(PRUNE_ALL).ok();
    assert_eq!(remembered(), 0);
}

#[test]
fn a_conversation_that_is_taken_up_during_pruning_stays_and_is_not_counted() {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    let [_, resumed, _] =
        ["kept", "kept", "gone"].map(|session| sandbox.run(&["run", "echo", "hi", "--session", session]).ok());
    // An id sorts by time, so this run seems to begin after the pruning has.
    sandbox.sql(&format!("DELETE FROM run_events WHERE run_id = '{}'", text(&resumed["runId"])));
    sandbox.sql(&format!("UPDATE runs SET id = 'f' || id WHERE id = '{}'", text(&resumed["runId"])));
    assert_eq!((&sandbox.run(PRUNE_ALL).ok()["runs"], listed(&sandbox).len()), (&json!(1), 2));
}

#[test]
fn in_a_released_data_folder_only_the_runs_of_a_waiting_saga_stay() {
    let sandbox = Sandbox::released("schema-10");
    sandbox.sql("UPDATE runs SET summary = json_set(summary, '$.endedAt', '2001-01-01T00:00:00.000Z')");
    let sagas = || sandbox.sql("SELECT count(*) FROM saga_log");
    let before = (sandbox.verified_audit(), sagas());
    assert_eq!(sandbox.run(PRUNE_ALL).ok()["runs"], 0, "they are another project's");
    let pruned = sandbox.run(&[PRUNE_ALL, &["--all-projects"]].concat()).ok();
    assert!(pruned["runs"] == 12 && pruned["kept"] == 2 && pruned["freedBytes"].as_u64().unwrap() > 0, "{pruned}");
    let left = sandbox.sql("SELECT count(*) FROM runs JOIN sagas ON sagas.id = session_id WHERE state = 'APPROVING'");
    assert_eq!((left, sandbox.sql("SELECT count(*) FROM session_turns")), (vec![2], vec![0]));
    assert_eq!((sandbox.verified_audit(), sagas()), before);
}
