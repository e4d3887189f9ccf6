use protocol::PublicKey;
use serde_json::{Value, json};

use crate::support::*;

const PERSON: &[&str] = &["--human", "--rotatable"];
const CONTROLLED: &[&str] = &["--rotatable", "--controller", "alice"];

/// What the SDK makes of a log: its current key in multibase, or `revoked`.
fn sdk_verdict(home: &Sandbox, did: &str, controller: Value) -> Value {
    let case = json!({"did": did, "log": home.key_log(did), "controller": controller});
    testkit::ask_sdk("key_event_logs.py", &json!({"cases": [case]}))[0]["verdict"].take()
}

fn multibase(identity: &Value) -> String {
    text(&identity["publicKeyB64"]).parse::<PublicKey>().unwrap().multibase()
}

#[test]
fn a_rotation_lists_and_voids_what_the_old_key_signed_here_and_in_the_sdk() {
    let home = Sandbox::new();
    let before = home.identity(&[&["new", "alice"], PERSON].concat()).ok();
    home.new_identity("planner", &[]);
    let root = home.issue("planner", &["--spend", "500"]);
    let child = home.attenuate(&root, &Outsider(1).did(), &["--spend", "200"]);
    let (root_id, old_log) = (home.mandate(&root)["id"].take(), home.key_log("alice"));

    let rotation = home.identity(&["rotate", "alice"]);
    let after = rotation.ok();
    assert!(rotation.stderr.contains(&format!("{} (and 1 below it)", text(&root_id))), "{rotation:?}");
    assert_eq!((&after["name"], &after["did"]), (&before["name"], &before["did"]));
    assert_ne!(after["publicKeyB64"], before["publicKeyB64"]);
    assert_eq!(home.verify_chain(&child).exits(1)["valid"], false);
    assert_eq!(home.mandate(&child)["state"], "revoked");

    let keys = home.stored_keys();
    assert_eq!(keys.len(), 3, "the planner's, and alice's current and next");
    assert!(!keys.iter().any(|key| before["publicKeyB64"] == *key));

    let (fresh, log) = (home.issue("planner", &["--spend", "5"]), home.key_log("alice"));
    home.verify_chain(&fresh).ok();
    let judge = |token: &str, log: &Value| json!({"call": "refusal", "token": token, "logs": [log]});
    let refusals =
        ask_sdk("rotatable_mandates.py", [judge(&child, &old_log), judge(&fresh, &log), judge(&child, &log)]);
    assert_eq!(refusals.each_ref().map(Value::is_null), [true, true, false], "{refusals:?}");
}

#[test]
fn rotations_at_the_same_moment_follow_one_another() {
    let home = Sandbox::new();
    let did = home.new_identity("alice", PERSON);
    for running in [(); 3].map(|()| home.spawn(&["identity", "rotate", "alice"])) {
        running.finish().ok();
    }
    assert_eq!(items(&home.key_log("alice")).count(), 4);
    assert_eq!(sdk_verdict(&home, &did, Value::Null), multibase(&home.listed("alice")));
    assert_eq!(home.stored_keys().len(), 2);
    home.verify_chain(&home.issue(&Outsider(1).did(), &["--spend", "5"])).ok();
}

#[test]
fn a_controller_recovers_and_revokes_its_agents() {
    let home = Sandbox::new();
    home.new_identity("alice", PERSON);
    let (planner, booker) = (home.new_identity("planner", CONTROLLED), home.new_identity("booker", CONTROLLED));
    let held = home.issue("planner", &["--spend", "50"]);
    let signed = home.attenuate(&held, "booker", &["--spend", "5"]);

    home.identity(&["recover", "planner"]).ok();
    home.verify_chain(&held).ok();
    assert_eq!(home.mandate(&signed)["state"], "revoked");
    let rotated = home.identity(&["rotate", "planner"]).ok();
    assert_eq!(sdk_verdict(&home, &planner, home.key_log("alice")), multibase(&rotated));

    home.identity(&["revoke", "planner", "--reason", "retired"]).ok();
    assert_eq!(home.mandate(&held)["state"], "revoked");
    assert_eq!(sdk_verdict(&home, &planner, home.key_log("alice")), "revoked");
    home.identity(&["rotate", "planner"]).fails(1, "has been revoked");

    let ending = home.identity(&["revoke", "alice"]);
    assert!(ending.ok()["revoked"] == true && ending.stderr.contains("Ends booker"), "{ending:?}");
    assert_eq!(home.listed("booker")["revoked"], true);
    assert_eq!(sdk_verdict(&home, &booker, home.key_log("alice")), "revoked");
    assert_eq!(home.stored_keys(), [""; 0]);
}

#[test]
fn an_identity_that_cannot_rotate_can_still_be_revoked() {
    let home = Sandbox::new();
    home.new_identity("alice", &["--human"]);
    home.new_identity("planner", &[]);
    let held = home.issue("planner", &["--spend", "50"]);
    home.identity(&["rotate", "planner"]).fails(1, "not rotatable");
    home.identity(&[&["new", "booker"], CONTROLLED].concat()).fails(1, "must be a rotatable person");
    home.identity(&["revoke", "planner", "--send"]).fails(1, "no key event log");
    home.verify_chain(&held).ok();

    home.identity(&["revoke", "planner"]).ok();
    assert_eq!(home.mandate(&held)["state"], "revoked");
    home.identity(&["export", "planner"]).fails(1, "has been revoked");
}

#[test]
fn the_sdks_log_gives_a_key_until_it_rotates_and_a_fork_blocks_it_for_good() {
    let home = Sandbox::new();
    let [theirs] = ask_sdk("rotatable_mandates.py", [json!({"call": "issue", "grantee": Outsider(1).did()})]);
    let (did, token) = (text(&theirs["did"]), text(&theirs["token"]));
    home.identity(&["trust", did, "--human", "--name", "bob"]).ok();
    assert!(text(&home.verify_chain(token).exits(1)["reason"]).contains("no key event log"));
    home.import_log(&theirs["log"]).ok();
    home.verify_chain(token).ok();

    home.import_log(&theirs["rotated"]).ok();
    assert_eq!(items(&home.import_log(&theirs["log"]).ok()["entries"]).count(), 2, "the longer log stays");
    assert_eq!(home.verify_chain(token).exits(1)["valid"], false);

    let mut altered = theirs["rival"].clone();
    altered[1]["at"] = "2020-01-01T00:00:00.000Z".into();
    home.import_log(&altered).fails(1, "event 1 of the key event log is invalid");
    home.import_log(&json!({})).fails(2, "not a key event log");
    assert_eq!(home.listed("bob")["forked"], false);

    home.import_log(&theirs["rival"]).fails(1, "has forked");
    assert_eq!(home.identity(&["log", "show", "bob"]).ok()["forkedAt"], 1);
    home.identity(&["untrust", "bob"]).ok();
    home.import_log(&theirs["rotated"]).fails(1, "has forked");
    home.identity(&["resolve", did]).fails(1, "has forked");
}
