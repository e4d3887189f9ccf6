//! Each test leaves in the database what a clock that ran ahead would have.

use serde_json::json;

use super::{paid_once, pay};
use crate::support::*;

const HOUR: i64 = 3_600_000;

#[test]
fn a_mandate_that_had_expired_stays_ended_and_others_work() {
    let (sandbox, brief) = paid_once();
    let lasting = sandbox.issue("clerk", &["--spend", "100", "--allow", "till/pay", "--ttl", "3h"]);
    let moved = sandbox.sql(&format!("UPDATE settings SET value = value + 2 * {HOUR} WHERE key = 'clock' RETURNING 1"));
    assert_eq!(moved, [1], "a run notes the time");

    let refusal = pay(&sandbox, &brief);
    refusal.fails(1, "revoked");
    assert!(refusal.stderr.contains("the clock was set back"), "{refusal:#?}");
    assert!(sandbox.run(&["audit", "list", "--limit", "1"]).stdout.contains("when the clock was set back"));
    pay(&sandbox, &lasting).ok();
    pay(&sandbox, &sandbox.issue("clerk", &["--spend", "100", "--allow", "till/pay"])).ok();
    assert_eq!(sandbox.calls_of("pay").len(), 3);
}

#[test]
fn an_approval_that_had_lapsed_cannot_be_given() {
    let sandbox = Sandbox::travel();
    let actions = ["book-flights", "book-hotel", "get-forecast", "add-event"].map(|action| ["--allow", action]);
    let chain = sandbox.issue("personal", &[actions.as_flattened(), &["--spend", "1000", "--ttl", "3h"]].concat());
    let saga = sandbox.run(&["saga", "run", "holiday", "--mandate", &chain]).exits(3);
    let question = sandbox.approval_of("book-flights");
    sandbox.sql(&format!("REPLACE INTO settings VALUES ('clock', unixepoch() * 1000 + {HOUR})"));

    sandbox.run(&["approvals", "approve", text(&question["id"])]).fails(1, "lapsed");
    sandbox.run(&["saga", "resume"]);
    assert_eq!(
        sandbox.run(&["saga", "show", text(&saga["id"])]).stdout.parse::<serde_json::Value>().unwrap()["state"],
        "FAILED"
    );
    assert_eq!(sandbox.balance(&chain), (0.0, 1000.0));
}

#[test]
fn a_request_whose_nonce_was_swept_is_not_replayed() {
    let (sandbox, caller) = (Sandbox::new(), Outsider(7));
    sandbox.agent("echo", json!({}));
    sandbox.run(&["identity", "trust", &caller.did()]).ok();
    let [request] = ask_sdk("sign_runs.py", [caller.request(json!({"message": "once"}))]);
    let send = || post(sandbox.serve(&["agent", "serve", "echo"]).url(), &request).0;
    assert_eq!(send(), 200);
    sandbox
        .sql("INSERT INTO nonce_log (keep_until, nonces) VALUES (0, '[]'); DELETE FROM nonce_log WHERE keep_until > 0");
    assert_eq!(send(), 401);
}
