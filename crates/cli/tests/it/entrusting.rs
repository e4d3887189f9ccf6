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

#[test]
fn under_a_spending_mandate_each_remote_sub_agent_has_its_own_child_and_hold() {
    let sandbox = Sandbox::new();
    for name in ["air", "inn"] {
        sandbox.agent(name, json!({"provider": "custom", "endpoint": shop().0}));
    }
    let [air, inn] = ["agent:air", "agent:inn"].map(|id| json!({"call": id, "with": {"message": "buy"}}));
    let studio = json!({
        "delegate": {"agent:air": {"spendLimitUsd": 30}, "agent:inn": {"spendLimitUsd": 20}},
        "script": [{"steps": [air, inn]}],
    });
    sandbox.agent("buyer", json!({"capabilities": [{"id": "agent:air"}, {"id": "agent:inn"}], "studio": studio}));
    sandbox.run(&["trust"]).ok();
    let chain = sandbox.issue("buyer", &["--spend", "100"]);
    for _ in 0..2 {
        let run = sandbox.run(&["run", "buyer", "go", "--mandate", &chain, "--approvals", "approve"]).ok();
        let sent = sandbox.events(&run, "delegation");
        assert_eq!(sent.iter().map(|sent| &sent["mandate"]["capUsd"]).collect::<Vec<_>>(), [30, 20]);
        assert_eq!(sandbox.balance(&chain), (0.0, 50.0));
    }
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
