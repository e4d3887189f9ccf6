//! Signed messages, approvals over HTTP, and what goes to a remote sub-agent.

use serde_json::json;
use testkit::{Server, sdk_command};

use crate::support::{Sandbox, items, text};

#[test]
fn signed_messages_reach_our_agents_on_a_websocket_and_the_sdks_over_http() {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    let ours = sandbox.serve(&["agent", "serve", "echo"]);
    let run = sandbox.run(&["run", &format!("{}/aroha/v1", ours.url()), "kia ora"]).ok();
    assert_eq!(run["message"], "kia ora");
    assert!(text(&sandbox.events(&run, "delegation")[0]["request"]["body"]).contains("ArohaRequest"));

    let theirs = Server::start(&mut sdk_command("serve_messages.py"));
    let echoed = sandbox.run(&["run", theirs.url(), r#"{"city": "Paris"}"#, "--capability", "weather"]).ok();
    assert_eq!(serde_json::from_str::<serde_json::Value>(text(&echoed["message"])).unwrap(), json!({"city": "Paris"}));
    assert_eq!(sandbox.run(&["run", theirs.url(), "plain"]).ok()["message"], "plain");
}

#[test]
fn a_caller_may_reject_its_own_step_but_only_a_trusted_person_may_approve_it() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/notify", "with": {}}]));
    sandbox.new_identity("bot", &[]);
    let server = sandbox.serve(&["agent", "serve", "clerk"]);
    let call = |caller, answer| sandbox.run(&["run", server.url(), "go", "--as", caller, "--approvals", answer]);
    call("bot", "approve").fails(1, "Only a person");
    assert!(text(&call("bot", "reject").ok()["message"]).contains("not run"));
    assert!(sandbox.calls_of("notify").is_empty());
    call("me", "approve").ok();
    assert_eq!(sandbox.calls_of("notify").len(), 1);
}

#[test]
fn the_owner_can_answer_while_our_own_caller_waits_and_sees_the_question_once() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/notify", "with": {}}]));
    let server = sandbox.serve(&["agent", "serve", "clerk"]);
    let waiting = sandbox.spawn(&["run", server.url(), "go", "--approvals", "wait"]);
    let asked = sandbox.approval_of("till/notify");
    assert_eq!(items(&sandbox.run(&["approvals", "list"]).ok()).count(), 1);
    sandbox.run(&["approvals", "approve", text(&asked["id"])]).ok();
    waiting.finish().ok();
    assert_eq!(sandbox.calls_of("notify").len(), 1);
}

#[test]
fn a_remote_sub_agent_gets_a_capped_child_held_once_with_a_spending_chain_that_the_sdk_accepts() {
    let sandbox = Sandbox::new();
    let person = sandbox.new_identity("owner", &["--human"]);
    let shop = Server::start(sdk_command("serve_paid_agent.py").args([&person, "did:aroha:studio:shop"]));
    sandbox.agent("shop", json!({"provider": "custom", "endpoint": shop.url(), "did": "did:aroha:studio:shop"}));
    let studio = json!({
        "delegate": {"agent:shop": {"spendLimitUsd": 30}},
        "script": [{"steps": [{"call": "agent:shop", "with": {"message": "buy"}}]}],
    });
    sandbox.agent("buyer", json!({"capabilities": [{"id": "agent:shop"}], "studio": studio}));
    sandbox.run(&["trust"]).ok();
    let chain = sandbox.issue("buyer", &["--spend", "100", "--allow", "agent:shop"]);
    for _ in 0..2 {
        let run = sandbox.run(&["run", "buyer", "go", "--mandate", &chain]).ok();
        assert_eq!(run["message"], "the mandate is good");
        let sent = sandbox.events(&run, "delegation").remove(0);
        assert_eq!((&sent["enforced"], &sent["mandate"]["capUsd"]), (&json!(false), &json!(30)));
        assert_eq!(sandbox.balance(&chain), (0.0, 70.0));
    }
}
