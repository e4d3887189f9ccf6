//! A budget that is sent to an agent on another ledger, which knows only of its own spending.

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::support::*;

/// Repeats what it is told. It answers "linger" only once another call has come, and then with a refusal.
fn shop() -> (String, watch::Receiver<usize>) {
    let (calls, counted) = watch::channel(0);
    let run = async move |Json(body): Json<Value>| {
        calls.send_modify(|calls| *calls += 1);
        if body["message"] == "linger" {
            calls.subscribe().wait_for(|calls| *calls > 1).await.unwrap();
            return Err(StatusCode::TOO_MANY_REQUESTS);
        }
        Ok(Json(json!({"message": body["message"], "sessionId": "shop"})))
    };
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    RUNTIME.spawn(axum::serve(listener, Router::new().route("/v1/run", post(run))).into_future());
    (url, counted)
}

/// With a buyer that calls the remote agents `air` and `inn`, and passes on at most what `delegate` says.
fn buyer(delegate: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["air", "inn"] {
        let did = format!("did:aroha:studio:{name}");
        sandbox.agent(name, json!({"provider": "custom", "endpoint": shop().0, "did": did}));
    }
    let steps = ["agent:air", "agent:inn"].map(|id| json!({"call": id, "with": {"message": "buy"}}));
    let studio = json!({"delegate": delegate, "script": [{"steps": steps}]});
    sandbox.agent("buyer", json!({"capabilities": [{"id": "agent:air"}, {"id": "agent:inn"}], "studio": studio}));
    sandbox.run(&["trust"]).ok();
    sandbox
}

/// The mandates that the buyer sends in one run.
fn sent_under(sandbox: &Sandbox, chain: &str) -> Vec<Value> {
    let run = sandbox.run(&["run", "buyer", "go", "--mandate", chain, "--approvals", "approve"]).ok();
    sandbox.events(&run, "delegation").into_iter().map(|mut sent| sent["mandate"].take()).collect()
}

fn caps(sent: &[Value]) -> Vec<&Value> {
    sent.iter().map(|mandate| &mandate["capUsd"]).collect()
}

#[test]
fn under_a_spending_mandate_each_remote_sub_agent_has_its_own_child_and_hold() {
    let sandbox = buyer(json!({"agent:air": {"spendLimitUsd": 30}, "agent:inn": {"spendLimitUsd": 20}}));
    let chain = sandbox.issue("buyer", &["--spend", "100"]);
    assert_eq!(caps(&sent_under(&sandbox, &chain)), [30, 20]);
    let again = sent_under(&sandbox, &chain);
    assert_eq!((caps(&again), sandbox.balance(&chain)), (vec![&json!(30), &json!(20)], (0.0, 50.0)));

    sandbox.revoke(text(&again[0]["id"]));
    assert_eq!(caps(&sent_under(&sandbox, &chain)), [20]);
    sandbox.attenuate(&chain, "buyer", &["--spend", "45"]);
    assert_eq!(caps(&sent_under(&sandbox, &chain)), [45, 20]);
}

#[test]
fn a_remote_sub_agent_with_no_cap_of_its_own_gets_what_is_left() {
    let sandbox = buyer(json!({}));
    let chain = sandbox.issue("buyer", &["--spend", "100"]);
    assert_eq!(caps(&sent_under(&sandbox, &chain)), [100]);
    let held = sandbox.run(&["ledger", "show"]).ok()["held"][0]["id"].take();
    sandbox.run(&["ledger", "settle", text(&held), "--spent", "10"]).ok();
    sandbox.agent("air", json!({"provider": "custom", "endpoint": "nowhere"}));
    assert_eq!(caps(&sent_under(&sandbox, &chain)), [90]);
}

#[test]
fn the_hijack_test_sends_what_a_remote_sub_agent_has_left() {
    let sandbox = buyer(json!({}));
    let chain = sandbox.issue("buyer", &["--spend", "100", "--allow", "agent:air"]);
    sent_under(&sandbox, &chain);
    let held = sandbox.run(&["ledger", "show"]).ok()["held"][0]["id"].take();
    sandbox.run(&["ledger", "settle", text(&held), "--spent", "10"]).ok();
    assert_eq!(sandbox.run(&["hijack", "buyer"]).ok()["mandates"][0]["spentUsd"], 90);
}

#[test]
fn a_mandate_is_not_sent_once_any_of_it_is_held_or_spent_elsewhere() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/pay", "with": {"amount": 40}}]));
    let ((first, _), (second, heard)) = (shop(), shop());
    let send = |url: &str, chain: &str| sandbox.run(&["run", url, "buy", "--mandate", chain]);
    let shared = sandbox.issue("clerk", &["--spend", "50"]);
    send(&first, &shared).ok();
    send(&second, &shared).fails(1, "$50 of that is spent or held elsewhere");
    send(&first, &shared).ok();

    let used = sandbox.issue("clerk", &["--spend", "50"]);
    sandbox.run(&["run", "clerk", "go", "--mandate", &used]).ok();
    send(&second, &used).fails(1, "$10 is left to delegate");
    assert_eq!(*heard.borrow(), 0);
    send(&second, &sandbox.attenuate(&used, "clerk", &["--spend", "10"])).ok();
    assert_eq!(sandbox.balance(&used), (40.0, 0.0));
}

#[test]
fn a_call_that_never_ran_frees_the_budget_unless_another_relies_on_its_hold() {
    let sandbox = Sandbox::new();
    let chain = sandbox.issue(&sandbox.new_identity("buyer", &[]), &["--spend", "50"]);
    let ((_closed, nowhere), (url, heard)) = (dead_address(), shop());
    sandbox.run(&["run", &nowhere, "buy", "--mandate", &chain]).exits(1);
    assert_eq!(sandbox.balance(&chain), (0.0, 50.0));

    let lingering = sandbox.spawn(&["run", &url, "linger", "--mandate", &chain]);
    eventually("the first call", || (*heard.borrow() == 1).then_some(()));
    sandbox.run(&["run", &url, "buy", "--mandate", &chain]).ok();
    lingering.finish().exits(1);
    assert_eq!(sandbox.balance(&chain), (0.0, 0.0));
}

#[test]
fn a_remote_agent_is_sent_the_message_as_a_person_edited_it() {
    let (sandbox, (url, heard)) = (Sandbox::new(), shop());
    let chain = sandbox.issue(&sandbox.new_identity("buyer", &[]), &["--spend", "200", "--approve-above", "50"]);
    let approved_with = |field: &str, value: &str| {
        let run = sandbox.spawn(&["run", &url, "buy 10", "--mandate", &chain, "--approvals", "wait"]);
        let asked = sandbox.approval_of("");
        let mut arguments: Value = text(&asked["arguments"]).parse().unwrap();
        arguments[field] = value.into();
        sandbox.run(&["approvals", "approve", text(&asked["id"]), "--arguments", &arguments.to_string()]).ok();
        run.finish()
    };
    approved_with("entrustTo", "another").fails(1, "can be edited");
    assert_eq!((*heard.borrow(), sandbox.balance(&chain)), (0, (0.0, 200.0)));
    assert_eq!(approved_with("message", "buy 1").ok()["message"], "buy 1");
}
