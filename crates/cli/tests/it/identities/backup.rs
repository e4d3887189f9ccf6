use serde_json::Value;

use crate::support::*;

const VARIABLE: &str = "MANDATE_STUDIO_BACKUP_PASSPHRASE";

fn home() -> Sandbox {
    let mut home = Sandbox::new();
    home.set(VARIABLE, "the backup's own");
    home
}

/// Gives the file's path.
#[track_caller]
fn back_up(home: &Sandbox, name: &str) -> String {
    home.identity(&["backup", name]).ok();
    home.project().join(name).to_str().unwrap().to_owned()
}

#[test]
fn a_backup_restores_beside_what_another_home_already_has() {
    let (first, mut second) = (home(), Sandbox::new());
    let alice = first.new_identity("alice", &["--human", "--rotatable"]);
    first.new_identity("planner", &["--rotatable", "--controller", "alice"]);
    first.identity(&["recover", "planner"]).ok();
    first.new_identity("shop", &["--did", "did:aroha:studio:shop"]);
    first.identity(&["trust", &Outsider(1).did(), "--name", "bob"]).ok();
    let file = back_up(&first, "backup");
    first.identity(&["backup", "backup"]).fails(1, "already exists");

    let namesake = second.new_identity("alice", &["--human"]);
    let shop = second.identity(&["new", "my shop", "--did", "did:aroha:studio:shop"]).ok();
    second.identity(&["trust", &Outsider(1).did(), "--human", "--name", "robert"]).ok();
    let before = second.identity(&["list"]).ok();
    second.identity(&["restore", &file]).fails(2, VARIABLE);
    second.set(VARIABLE, "a guess");
    second.identity(&["restore", &file]).fails(1, "passphrase is wrong");
    second.write("other", "not a backup");
    second.identity(&["restore", "other"]).fails(2, "cannot be read");
    assert_eq!(second.identity(&["list"]).ok(), before);

    second.set(VARIABLE, "the backup's own");
    let notes = second.identity(&["restore", &file]).ok()["notes"].to_string();
    assert!(notes.contains("restored as alice 2") && notes.contains("already here with another key"), "{notes}");
    assert_eq!([&second.listed("alice")["did"], &second.listed("alice 2")["did"]], [&namesake, &alice]);
    assert_eq!(second.listed("my shop"), shop);
    assert_eq!(second.listed("robert")["human"], true);
    first.verify_chain(&second.issue("planner", &["--as", "alice 2", "--spend", "5"])).ok();
    second.identity(&["rotate", "planner"]).ok();
}

#[test]
fn an_old_backup_undoes_nothing_and_a_newer_one_catches_up() {
    let (first, second) = (home(), home());
    first.new_identity("alice", &["--human", "--rotatable"]);
    first.new_identity("planner", &[]);
    let old = back_up(&first, "old");
    second.identity(&["restore", &old]).ok();
    first.identity(&["rotate", "alice"]).ok();
    first.identity(&["revoke", "planner"]).ok();
    let state = |home: &Sandbox| -> (Value, Vec<String>) { (home.identity(&["list"]).ok(), home.stored_keys()) };
    let current = state(&first);

    first.identity(&["restore", &old]).ok();
    assert_eq!(state(&first), current);
    second.identity(&["restore", &back_up(&first, "new")]).ok();
    assert_eq!(state(&second), current);

    // Each home now rotates on its own, which is how an honest user forks a log.
    first.identity(&["rotate", "alice"]).ok();
    second.identity(&["rotate", "alice"]).ok();
    first.import_log(&second.key_log("alice")).fails(1, "differ at event 2");
    let third = home();
    third.identity(&["restore", &back_up(&first, "forked")]).ok();
    assert_eq!(third.listed("alice")["forked"], true);
    third.identity(&["rotate", "alice"]).fails(1, "has forked");
    assert_eq!(third.identity(&["revoke", "alice"]).ok()["revoked"], true);
}
