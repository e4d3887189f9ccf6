use std::collections::BTreeSet;

use protocol::kel::{KelError, KelRole, KeyChange, KeyEventLog, MAX_LOG_BYTES, MAX_LOG_EVENTS, Standing, VerifiedLog};
use protocol::{Did, PublicKey, SecretKey, Timestamp};
use serde_json::{Value, json};
use testkit::{ask_sdk, outside_vectors};

fn key(byte: u8) -> SecretKey {
    SecretKey::from_seed(&[byte; 32])
}

fn public(byte: u8) -> PublicKey {
    key(byte).public()
}

fn now() -> Timestamp {
    "2027-01-01T00:00:00Z".parse().unwrap()
}

/// Has key 2 and next key 3, after one rotation.
fn person() -> KeyEventLog {
    let incepted = KeyEventLog::incept(KelRole::Person, None, &key(1), &public(2), now()).unwrap();
    incepted.rotate(&key(2), &public(3), now()).unwrap()
}

/// Has key 4 and next key 5.
fn agent() -> KeyEventLog {
    KeyEventLog::incept(KelRole::Agent, Some(person().did()), &key(4), &public(5), now()).unwrap()
}

fn verified(log: &KeyEventLog, controller: Option<&KeyEventLog>) -> VerifiedLog {
    log.clone().verify(log.did(), controller).unwrap()
}

/// In the SDK's words.
fn verdict(case: &Value) -> String {
    let read = |log: &Value| KeyEventLog::parse(log.to_string().as_bytes());
    let did: Did = case["did"].as_str().unwrap().parse().unwrap();
    let controller = (!case["controller"].is_null()).then(|| read(&case["controller"]).unwrap());
    match read(&case["log"]).and_then(|log| log.verify(&did, controller.as_ref())?.key()) {
        Ok(key) => return key.multibase(),
        Err(KelError::Revoked(_) | KelError::ControllerRevoked(_)) => "revoked",
        Err(KelError::ControllerUnavailable(_)) => "controller-unavailable",
        Err(KelError::Stale(_)) => "stale",
        Err(KelError::Duplicity(_)) => "duplicity",
        Err(_) => "invalid",
    }
    .to_owned()
}

#[test]
fn we_agree_with_the_sdk_on_its_logs_sound_and_faulty() {
    let cases = ask_sdk("key_event_logs.py", &json!({"seed": 7, "count": 500}));
    let mut seen = BTreeSet::new();
    for case in cases.as_array().unwrap() {
        let ours = verdict(case);
        assert_eq!(ours, case["verdict"], "{case:#}");
        seen.insert(if ours.starts_with('z') { "a key".to_owned() } else { ours });
    }
    assert_eq!(Vec::from_iter(seen), ["a key", "controller-unavailable", "duplicity", "invalid", "revoked", "stale"]);
}

#[test]
fn the_sdk_agrees_with_us_on_our_logs() {
    let (person, agent) = (person(), agent());
    let recovered = person.recover_agent(&key(2), &agent, &public(6), &public(7), now()).unwrap();
    let revoked = person.revoke_agent(&key(2), &agent, Some("stolen in Tāmaki"), now()).unwrap();
    let rotated = agent.rotate(&key(5), &public(8), now()).unwrap();
    let table = [
        (&person, None, public(2).multibase()),
        (&rotated, Some(&person), public(5).multibase()),
        (&recovered.agent, Some(&recovered.controller), public(6).multibase()),
        (
            &recovered.agent.rotate(&key(7), &public(8), now()).unwrap(),
            Some(&recovered.controller),
            public(7).multibase(),
        ),
        (&revoked.agent, Some(&revoked.controller), "revoked".into()),
        (&agent.revoke(&key(5), None, now()).unwrap(), Some(&person), "revoked".into()),
        (&agent, Some(&person.revoke(&key(3), Some("left"), now()).unwrap()), "revoked".into()),
        (&agent, None, "controller-unavailable".into()),
        (&agent, Some(&revoked.controller), "stale".into()),
        (&rotated, Some(&revoked.controller), "duplicity".into()),
        (&recovered.agent, Some(&person), "invalid".into()),
    ];
    let cases = table.each_ref().map(|(log, controller, _)| {
        json!({"did": log.did(), "log": log.events(), "controller": controller.map(KeyEventLog::events)})
    });
    let answers = ask_sdk("key_event_logs.py", &json!({"cases": cases}));
    for (index, (_, _, expected)) in table.iter().enumerate() {
        assert_eq!(answers[index]["verdict"], *expected, "case {index}");
        assert_eq!(verdict(&cases[index]), *expected, "case {index}");
    }
}

#[test]
fn the_worked_example_is_reproduced() {
    let Some(examples) = outside_vectors("examples.json") else { return };
    let example = &examples["keyEventLogs"];
    let logs = person().recover_agent(&key(2), &agent(), &public(6), &public(7), now()).unwrap();
    assert_eq!(json!(logs.controller.events()), example["personLog"]);
    assert_eq!(json!(logs.agent.events()), example["agentLog"]);
    assert_eq!(json!(logs.agent.did()), example["agentDid"]);
    let revocation = &example["personRevokeEvent"];
    let revoked = logs.controller.revoke(&key(3), revocation["reason"].as_str(), now()).unwrap();
    assert_eq!(revoked.events().last(), Some(revocation));
}

#[test]
fn an_event_without_authority_is_never_written() {
    let (person, agent) = (person(), agent());
    let stranger = KeyEventLog::incept(KelRole::Person, None, &key(8), &public(9), now()).unwrap();
    let recovered = person.recover_agent(&key(2), &agent, &public(6), &public(7), now()).unwrap();
    let refusals = [
        (KeyEventLog::incept(KelRole::Person, None, &key(1), &public(1), now()).err(), "must differ"),
        (KeyEventLog::incept(KelRole::Person, Some(person.did()), &key(1), &public(2), now()).err(), "no controller"),
        (person.rotate(&key(2), &public(9), now()).err(), "not the next key"),
        (person.revoke(&key(2), None, now()).err(), "not the next key"),
        (person.revoke(&key(3), None, now()).unwrap().rotate(&key(3), &public(9), now()).err(), "follow a revocation"),
        (person.revoke_agent(&key(1), &agent, None, now()).err(), "not signed by the current key"),
        (person.revoke_agent(&key(2), &stranger, None, now()).err(), "needs a controller"),
        (stranger.revoke_agent(&key(8), &agent, None, now()).err(), "belongs to"),
        (agent.revoke_agent(&key(4), &agent, None, now()).err(), "only a person"),
        (recovered.controller.revoke_agent(&key(2), &agent, None, now()).err(), "forked"),
    ];
    for (refusal, cause) in refusals {
        let message = refusal.expect(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_log_is_compared_with_the_stored_one() {
    let short = person();
    let [long, fork] = [8, 9].map(|next| short.rotate(&key(3), &public(next), now()).unwrap());
    assert_eq!(verified(&short, None).compare(&short), Standing::Same);
    assert_eq!(verified(&long, None).compare(&short), Standing::Longer);
    assert_eq!(verified(&short, None).compare(&long), Standing::Stale);
    let longer_fork = fork.rotate(&key(9), &public(10), now()).unwrap();
    assert_eq!(verified(&longer_fork, None).compare(&long), Standing::Duplicity { seq: 2 });
}

#[test]
fn the_timeline_tells_each_event() {
    let logs = person().revoke_agent(&key(2), &agent(), Some("lost"), now()).unwrap();
    let changes: Vec<_> = verified(&logs.controller, None).timeline().entries.into_iter().map(|at| at.change).collect();
    let anchored = KeyChange::Anchored { agents: vec![agent().did().clone()] };
    assert_eq!(changes, [KeyChange::Created { key: public(1) }, KeyChange::Rotated { key: public(2) }, anchored]);
    let timeline = json!(verified(&logs.agent, Some(&logs.controller)).timeline());
    assert_eq!(timeline["currentKey"], Value::Null);
    assert_eq!(timeline["entries"][1]["change"], json!({"type": "revoked", "byController": true, "reason": "lost"}));
}

#[test]
fn oversized_and_ambiguous_logs_are_refused() {
    assert_eq!(KeyEventLog::parse(&vec![b' '; MAX_LOG_BYTES + 1]).err(), Some(KelError::TooLarge));
    assert_eq!(KeyEventLog::from_events(&vec![Value::Null; MAX_LOG_EVENTS + 1]).err(), Some(KelError::TooLarge));
    assert_eq!(person().revoke(&key(3), Some(&"x".repeat(MAX_LOG_BYTES)), now()).err(), Some(KelError::TooLarge));
    let repeated_key = person().to_json().replacen("\"v\":1", "\"v\":1,\"v\":1", 1);
    for text in ["", "{}", "[]", &"[".repeat(10_000), &repeated_key] {
        assert!(matches!(KeyEventLog::parse(text.as_bytes()), Err(KelError::Unreadable(_))));
    }
}
