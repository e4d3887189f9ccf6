//! Limits are totals, across calls, processes and crashes.

use serde_json::{Value, json};

use crate::support::{Sandbox, eventually, text};

fn pay(amount: Value) -> Value {
    json!({"call": "till/pay", "with": {"amount": amount}})
}

fn stalling_clerk() -> (Sandbox, String) {
    let sandbox =
        Sandbox::scripted_till(json!([pay(json!(10)), {"call": "till/stall", "with": {"amount": 30}}, pay(json!(1))]));
    let chain = sandbox.issue("clerk", &["--spend", "100", "--allow", "till/pay", "--allow", "till/stall"]);
    (sandbox, chain)
}

#[test]
fn of_five_parallel_calls_only_those_that_fit_run() {
    let sandbox = Sandbox::scripted_till(json!([{"calls": vec![pay(json!(0.3)); 5]}]));
    let chain = sandbox.issue("clerk", &["--spend", "1", "--allow", "till/pay"]);
    sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).ok();
    assert_eq!((sandbox.calls_of("pay").len(), sandbox.balance(&chain)), (3, (0.9, 0.1)));
}

#[test]
fn processes_racing_on_two_children_never_pass_their_parent() {
    let sandbox = Sandbox::scripted_till(json!([{"calls": vec![pay(json!(50)); 4]}]));
    let root = sandbox.issue(&sandbox.new_identity("planner", &[]), &["--spend", "500", "--allow", "till/pay"]);
    let children = [(); 2].map(|()| sandbox.attenuate(&root, "clerk", &["--spend", "300"]));
    let start = |index: usize| sandbox.spawn(&["run", "clerk", "go", "--mandate", &children[index % 2]]);
    let runs: Vec<_> = (0..6).map(start).collect();
    let spent: f64 = runs.into_iter().map(|run| run.finish().ok()["spentUsd"].as_f64().unwrap()).sum();
    assert_eq!((spent, sandbox.calls_of("pay").len(), sandbox.balance(&root)), (500.0, 10, (500.0, 0.0)));
    assert!(children.iter().all(|child| sandbox.balance(child).0 <= 300.0));
    sandbox.run(&["audit", "export", "audit.jsonl"]).ok();
    sandbox.run(&["audit", "verify", "audit.jsonl"]).ok();
}

#[test]
fn an_amount_that_cannot_be_read_denies() {
    let amounts = [json!(-5), json!("1,200"), json!(null), json!([1]), json!(1e30)];
    let calls: Vec<_> = amounts.into_iter().map(pay).chain([json!({"call": "till/pay"})]).collect();
    let sandbox = Sandbox::scripted_till(json!([{"calls": calls}]));
    let chain = sandbox.issue("clerk", &["--spend", "5000", "--allow", "till/pay"]);
    let reply = sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).ok();
    assert_eq!(sandbox.trace(&reply)["denied"], 6);
    assert_eq!((sandbox.calls_of("pay").len(), sandbox.balance(&chain)), (0, (0.0, 5000.0)));
}

#[test]
fn a_tool_that_fails_costs_nothing_and_its_error_stays_in_the_trace() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/fail", "with": {"amount": 5}}]));
    let chain = sandbox.issue("clerk", &["--spend", "10", "--allow", "till/fail"]);
    let reply = sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).ok();
    assert_eq!(sandbox.balance(&chain), (0.0, 10.0));
    let call = &sandbox.events(&reply, "tool_call")[0];
    let ending = sandbox.events(&reply, "finished").into_iter().find(|event| event["span"] == call["span"]);
    assert_eq!(ending.unwrap()["error"], "the till is jammed");
}

#[test]
fn a_killed_run_shows_as_interrupted_with_its_money_still_held() {
    let (sandbox, chain) = stalling_clerk();
    let run = sandbox.spawn(&["run", "clerk", "go", "--mandate", &chain]);
    sandbox.await_call_of("stall");
    eventually("the run to be listed", || (sandbox.latest_run()["status"] == "running").then_some(()));
    drop(run);
    assert_eq!(sandbox.latest_run()["status"], "interrupted");
    assert_eq!(sandbox.balance(&chain), (10.0, 60.0));
    assert_eq!(sandbox.run(&["ledger", "show"]).ok()["heldUsd"], 30);
}

#[test]
fn revoking_an_ancestor_stops_a_run_in_another_process() {
    let (sandbox, root) = stalling_clerk();
    let run = sandbox.spawn(&["run", "clerk", "go", "--mandate", &sandbox.attenuate(&root, "clerk", &[])]);
    sandbox.await_call_of("stall");
    sandbox.revoke(&root);
    let failure = run.finish().fails(1, "revoked");
    assert_eq!((sandbox.calls_of("pay").len(), &sandbox.mandate(&root)["heldUsd"]), (1, &json!(30)));
    assert!(text(&sandbox.trace(&failure)["error"]["message"]).contains("link 1"));
}

#[test]
fn an_agent_cannot_sign_its_callee_a_fresh_budget_after_a_revocation() {
    let sandbox = Sandbox::travel();
    let trip = sandbox.issue("orchestrator", &["--spend", "500", "--allow", "book-flights"]);
    let book = || sandbox.run(&["run", "orchestrator", "Book a flight", "--mandate", &trip]).ok();
    sandbox.revoke(text(&sandbox.events(&book(), "delegation")[0]["mandate"]["id"]));
    assert!(text(&book()["message"]).contains("new mandate from a person"));
    assert_eq!(sandbox.balance(&trip), (180.0, 320.0));
}

#[test]
fn a_nested_price_cannot_be_hidden_behind_an_argument_with_a_dot_in_its_name() {
    let pay = |with| json!({"call": "till/pay", "with": with});
    let sandbox = Sandbox::scripted_till(json!([
        pay(json!({"order": {"total": 7}})),
        pay(json!({"order.total": 1, "order": {"total": 5000}})),
    ]));
    sandbox.run(&["mcp", "mark", "till/pay", "--priced-by", "order.total"]).ok();
    let chain = sandbox.issue("clerk", &["--spend", "100", "--allow", "till/pay"]);
    let run = sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).ok();
    assert!(text(&run["message"]).contains("given twice"), "{run}");
    assert_eq!((sandbox.calls_of("pay").len(), sandbox.balance(&chain)), (1, (7.0, 93.0)));
}
