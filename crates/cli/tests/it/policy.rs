//! An agent's own rules for its tools.

use serde_json::{Value, json};

use crate::support::{Sandbox, items, text};

fn clerk(policy: Value, calls: Value) -> (Sandbox, String) {
    let steps: Vec<_> = items(&calls).map(|call| json!({"call": call[0], "with": call[1]})).collect();
    let studio =
        json!({"provides": {"shop": ["till/look", "till/pay"]}, "policy": policy, "script": [{"steps": steps}]});
    let sandbox = Sandbox::till(json!({"studio": studio}));
    let chain = sandbox.issue("clerk", &["--spend", "100", "--allow", "shop"]);
    (sandbox, chain)
}

fn denials(sandbox: &Sandbox, run: &Value) -> Vec<String> {
    let denied = sandbox.events(run, "guard").into_iter().filter(|decision| decision["decision"] == "deny");
    denied.map(|decision| text(&decision["reason"]).to_owned()).collect()
}

#[test]
fn arguments_and_the_price_of_one_call_are_held_to_every_policy_that_matches() {
    let policy = json!({
        "*": {"blocked": ["admin"]},
        "shop": {"blockedValues": {"to": ["crook"]}, "allowedValues": {"unit": ["usd"]}},
        "till/pay": {"required": ["to"], "allowed": ["amount", "unit"], "maxSpendUsd": 5},
    });
    let good = json!({"to": "baker", "amount": 5, "unit": "usd"});
    let (sandbox, chain) = clerk(
        policy,
        json!([
            ["till/look", {"admin": true}],
            ["till/pay", {"amount": 1}],
            ["till/pay", {"to": "baker", "amount": 1, "tip": 9}],
            ["till/pay", {"to": ["baker", "crook"], "amount": 1}],
            ["till/pay", {"to": "baker", "amount": 1, "unit": "btc"}],
            ["till/pay", {"to": "baker", "amount": 5.01}],
            ["till/pay", good],
        ]),
    );
    let run = sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).ok();
    assert_eq!(
        denials(&sandbox, &run),
        [
            "the policy for * does not allow the argument admin",
            "the policy for till/pay requires the argument to",
            "the policy for till/pay does not allow the argument tip",
            r#"the policy for shop does not allow to to be ["baker","crook"]"#,
            r#"the policy for shop does not allow unit to be "btc""#,
            "the policy for till/pay allows $5 for one call, and this costs $5.01",
        ]
    );
    assert_eq!((sandbox.calls_of("look"), sandbox.calls_of("pay")), (vec![], vec![good]));
    sandbox.run(&["mandate", "can", &chain, "--action", "till/pay", "--amount", "5"]).ok();
    sandbox.run(&["mandate", "can", &chain, "--action", "till/pay", "--amount", "6"]).exits(1);
}

#[test]
fn a_rate_limit_holds_across_processes_for_each_caller_and_a_policy_can_ask() {
    let policy = json!({"till/look": {"perMinute": 2}, "till/pay": {"approval": true}});
    let (sandbox, chain) =
        clerk(policy, json!([["till/look", {}], ["till/look", {}], ["till/look", {}], ["till/pay", {"amount": 1}]]));
    sandbox.new_identity("first", &["--human"]);
    sandbox.new_identity("second", &["--human"]);
    let denied = |caller| {
        denials(&sandbox, &sandbox.run(&["run", "clerk", "go", "--mandate", &chain, "--as", caller]).ok()).len()
    };
    assert_eq!([denied("first"), denied("first"), denied("second")], [1, 3, 1]);
    assert_eq!((sandbox.calls_of("look").len(), sandbox.calls_of("pay").len()), (4, 0));

    // As if the clock were set back a day, and a minute then passed.
    sandbox.sql("UPDATE recent_calls SET at = at + 86400000");
    assert_eq!(denied("first"), 3);
    sandbox.sql("UPDATE recent_calls SET at = at - 61000");
    assert_eq!(denied("first"), 1);
}

#[test]
fn only_read_only_results_are_cached_and_never_across_callers() {
    let calls = json!([["till/look", {"at": 1}], ["till/look", {"at": 1}], ["till/look", {"at": 2}], ["till/pay", {"amount": 1}], ["till/pay", {"amount": 1}]]);
    let (sandbox, chain) = clerk(json!({"*": {"cacheSeconds": 600}}), calls);
    sandbox.new_identity("other", &[]);
    let server = sandbox.serve(&["agent", "serve", "clerk", "--mandate", &chain]);
    for caller in ["me", "me", "other"] {
        sandbox.run(&["run", server.url(), "go", "--as", caller]).ok();
    }
    assert_eq!((sandbox.calls_of("look").len(), sandbox.calls_of("pay").len()), (4, 6));
}

#[test]
fn a_misspelt_policy_is_an_error_and_a_removed_one_needs_trust() {
    let (sandbox, _) = clerk(json!({"till/pay": {"approval": true}}), json!([["till/look", {}]]));
    sandbox.clerk(json!({"studio": {"policy": {"til/pay": {"approval": true}}}}));
    sandbox.run(&["agent", "check", "clerk"]).fails(1, "studio.policy.til/pay");
    sandbox.clerk(json!({}));
    sandbox.run(&["run", "clerk", "go"]).fails(1, "agent clerk");
}

#[test]
fn a_long_id_is_not_taken_for_its_neighbour() {
    let id: u64 = 1_234_567_890_123_456_789;
    let calls = json!([["till/look", {"at": id}], ["till/look", {"at": id + 1}]]);
    let (sandbox, chain) = clerk(json!({"till/look": {"allowedValues": {"at": [id]}}}), calls);
    sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).ok();
    assert_eq!(sandbox.calls_of("look"), [json!({"at": id})]);
}
