use serde_json::{Value, json};

use super::assert_error;
use crate::support::Sandbox;

fn refunding() -> Value {
    json!({"studio": {"script": [{"steps": [{"call": "till/reimburse", "with": {}}, {"say": "done"}]}]}})
}

fn suite(live: &[&str]) -> Value {
    let case = json!({"say": "go", "approvals": {"*": "approve"}, "expect": [{"equals": "done"}]});
    json!({"agent": "clerk", "live": live, "cases": [case]})
}

#[test]
fn a_tool_that_changes_things_runs_only_if_it_is_listed_as_live_and_live_is_passed() {
    let sandbox = Sandbox::till(refunding());
    for (listed, flags, cause) in [
        (&[][..], &[][..], "no stub"),
        (&[], &["--live"], "no stub"),
        (&["till/pay"], &["--live"], "no stub"),
        (&["till/reimburse"], &[], "not a live run"),
        (&["till/reimburse"], &["--record"], "not a live run"),
    ] {
        assert_error(&sandbox.test(suite(listed), flags).exits(1)["cases"][0], cause);
    }
    assert!(sandbox.calls_of("reimburse").is_empty());
    sandbox.test(suite(&["till/reimburse"]), &["--live"]).ok();
    assert_eq!(sandbox.calls_of("reimburse").len(), 1);
}

#[test]
fn a_test_starts_no_untrusted_server_and_believes_no_untrusted_rule() {
    let sandbox = Sandbox::untrusted_till(refunding());
    assert_error(&sandbox.test(suite(&[]), &[]).exits(1)["cases"][0], "studioctl trust");
    assert_eq!(sandbox.read("till.log"), "");
    sandbox.run(&["trust"]).ok();
    sandbox.write("tools.json", json!({"tools": {"till/reimburse": {"readOnly": true}}}));
    assert_error(&sandbox.test(suite(&[]), &[]).exits(1)["cases"][0], "studioctl trust");
    assert!(sandbox.calls_of("reimburse").is_empty());
}

#[test]
fn cases_share_no_budget_rate_limit_or_stub() {
    let script = json!([{"steps": [{"call": "till/pay", "with": {"amount": 60}}]}]);
    let sandbox = Sandbox::till(json!({"studio": {"script": script, "policy": {"till/pay": {"perMinute": 1}}}}));
    sandbox.write("tests/numbers.csv", (0..20).fold("n".to_owned(), |table, number| format!("{table}\n{number}")));
    let stubs = json!({"till/pay": {"returns": "paid {{arguments.amount}} for {{n}}"}});
    let expect = json!([{"equals": "paid 60 for {{n}}"}, {"spentUsd": 60}]);
    let case = json!({"table": "numbers.csv", "say": "go", "stubs": stubs, "expect": expect});
    let mandate = json!({"spendLimitUsd": 100, "allowed": ["till/pay"]});
    assert_eq!(sandbox.test(json!({"agent": "clerk", "mandate": mandate, "cases": [case]}), &[]).ok()["passed"], 20);
}

#[test]
fn an_interrupted_run_fails_and_keeps_what_had_ended() {
    let sandbox = Sandbox::till(
        json!({"studio": {"script": [{"when": "hang", "steps": [{"call": "till/stall", "with": {"amount": 0}}]}]}}),
    );
    let case = |say| json!({"say": say, "approvals": {"*": "approve"}, "expect": [{"equals": say}]});
    sandbox
        .write("tests/a.yaml", json!({"agent": "clerk", "live": ["till/stall"], "cases": [case("hi"), case("hang")]}));
    let running = sandbox.spawn(&["test", "--live", "--concurrency", "1"]);
    sandbox.await_call_of("stall");
    let run = running.interrupt().exits(1);
    assert_eq!((&run["passed"], &run["failed"], &run["stopped"]), (&json!(1), &json!(0), &json!(true)));
}
