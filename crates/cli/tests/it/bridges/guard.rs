//! `mcp guard`, started from the pasted entry alone: in another folder, with no passphrase, `HOME` or `PATH`.

use std::process::Command;

use serde_json::{Value, json};
use testkit::Server;

use super::{MODES, McpClient, assert_fails, pasted, said};
use crate::support::{Outsider, RUNTIME, Sandbox, ask_sdk, eventually, items, text};

fn till() -> Sandbox {
    let sandbox = Sandbox::till(json!({}));
    sandbox.new_identity("desktop", &[]);
    sandbox
}

fn guard(sandbox: &Sandbox, server: &str, chain: &str) -> Value {
    pasted(sandbox, &["mcp", "guard", server, "--mandate", chain])
}

fn await_empty_inbox(sandbox: &Sandbox) {
    eventually("the question to go", || (sandbox.run(&["approvals", "list"]).ok() == json!([])).then_some(()));
}

#[test]
fn the_reference_server_shows_only_allowed_tools_with_their_results_unchanged() {
    let fixtures = testkit::repository().join("tests/mcp");
    let http = Server::start(Command::new("node").arg(fixtures.join("everything-http.mjs")));
    let program = fixtures.join("node_modules/.bin/mcp-server-everything");
    let stdio = json!({"command": program, "args": [], "env": {"PATH": std::env::var("PATH").unwrap()}});
    let calls = [
        ("get-sum", json!({"a": 2, "b": 40})),
        ("get-sum", json!({"a": "two"})),
        ("get-tiny-image", json!({})),
        ("get-annotated-message", json!({"messageType": "success", "includeImage": true})),
        ("get-resource-links", json!({"count": 2})),
        ("get-structured-content", json!({"location": "Chicago"})),
    ];
    let is_allowed = |tool: &&Value| calls.iter().any(|(name, _)| tool["name"] == *name);
    let mut direct = McpClient::connect(&stdio, "legacy");
    let tools = Value::from_iter(items(&direct.ask(json!(["list_tools"]))["tools"]).filter(is_allowed).cloned());
    let resource = direct.ask(json!(["list_resources"]))["resources"][0]["uri"].take();

    for (server, mode) in [stdio, json!({"url": http.url()})].into_iter().zip(MODES) {
        let sandbox = Sandbox::new();
        let ids = calls.each_ref().map(|(name, _)| format!("all/{name}"));
        let rules = Value::from_iter(ids.iter().map(|id| (id.clone(), json!({"readOnly": true}))));
        sandbox.write("mcp.json", json!({"mcpServers": {"all": server}}));
        sandbox.write("tools.json", json!({"tools": rules}));
        sandbox.run(&["trust"]).ok();
        sandbox.new_identity("desktop", &[]);
        let chain = sandbox.issue("desktop", &ids[1..].iter().flat_map(|id| ["--allow", id]).collect::<Vec<_>>());

        let mut guarded = McpClient::connect(&guard(&sandbox, "all", &chain), mode);
        let without_execution = |mut tools: Value| {
            tools.as_array_mut().unwrap().iter_mut().for_each(|tool| tool["execution"] = Value::Null);
            tools
        };
        let listed = guarded.ask(json!(["list_tools"]))["tools"].take();
        assert_eq!(without_execution(listed), without_execution(tools.clone()));
        assert_eq!(guarded.ask(json!(["instructions"])), direct.ask(json!(["instructions"])));
        for (tool, arguments) in &calls {
            let expected = direct.call(tool, arguments.clone());
            assert!(expected["content"].is_array(), "{expected}");
            assert_eq!(guarded.call(tool, arguments.clone()), expected);
        }
        assert_fails(&guarded.call("get-env", json!({})), "does not allow all/get-env");
        let others = [
            json!(["list_resources"]),
            json!(["read_resource", resource]),
            json!(["list_prompts"]),
            json!(["get_prompt", "simple-prompt"]),
        ];
        for order in others {
            assert!(direct.ask(order.clone())["raised"].is_null(), "{order}");
            assert!(guarded.ask(order.clone())["raised"].is_string(), "{order}");
        }
    }
}

#[test]
fn a_cap_holds_across_parallel_calls_processes_and_restarts_and_each_call_is_traced() {
    let sandbox = till();
    let chain = sandbox.issue("desktop", &["--spend", "100", "--allow", "till/pay", "--allow", "till/fail"]);
    let entry = guard(&sandbox, "till", &chain);
    let mut clients = MODES.map(|mode| McpClient::connect(&entry, mode));
    assert_fails(&clients[0].call("fail", json!({"amount": 90})), "the till is jammed");
    assert_fails(&clients[1].call("pay", json!({"amount": -5})), "price cannot be read");
    for _ in 0..6 {
        clients.iter_mut().for_each(|client| drop(client.ask(json!(["start", "pay", {"amount": 30}]))));
    }
    let results = clients.map(|mut client| client.ask(json!(["finish"])));
    assert_eq!(results.iter().flat_map(items).filter(|result| result["isError"] != true).count(), 3);
    assert_eq!((sandbox.calls_of("pay").len(), sandbox.balance(&chain)), (3, (90.0, 10.0)));

    let mut restarted = McpClient::connect(&entry, "auto");
    assert_eq!(restarted.tool_names(), ["pay", "fail"]);
    assert_fails(&restarted.call("pay", json!({"amount": 30})), "more than the $10");
    assert_fails(&restarted.call("pay", json!({"amount": 1, "note": "x".repeat(1 << 20)})), "1 MiB");
    assert_eq!(said(&restarted.call("pay", json!({"amount": 10}))), r#"{"amount": 10}"#);
    drop(restarted);

    let runs = sandbox.run(&["runs", "list"]).ok();
    assert_eq!(items(&runs).filter(|run| run["kind"] == "guarded" && run["caller"]["name"] == "desktop").count(), 16);
    assert_eq!(items(&runs).filter(|run| run["denied"] == 1).count(), 11);
    assert_eq!((&runs[0]["agent"], runs[0]["spentUsd"].as_f64()), (&json!("till/pay"), Some(10.0)));
    assert_eq!(sandbox.events(&json!({"runId": runs[0]["id"]}), "guard")[0]["decision"], "allow");
}

#[test]
fn approvals_wait_in_the_inbox_and_cancelling_or_revoking_ends_what_is_under_way() {
    let sandbox = till();
    let limits = ["--spend", "100", "--allow", "till/notify", "--allow", "till/stall", "--allow", "till/look"];
    let chain = sandbox.issue("desktop", &limits);
    let mut client = McpClient::connect(&guard(&sandbox, "till", &chain), "legacy");
    let mut notify = |answer: &str| {
        client.ask(json!(["start", "notify", {"to": answer}]));
        let asked = sandbox.approval_of("till/notify");
        assert_eq!((&asked["asker"]["name"], said(&client.call("look", json!({})))), (&json!("desktop"), "{}"));
        sandbox.run(&["approvals", answer, text(&asked["id"])]).ok();
        client.ask(json!(["finish"]))[0].take()
    };
    assert_fails(&notify("reject"), "did not get it");
    assert_eq!(said(&notify("approve")), r#"{"to": "approve"}"#);

    client.ask(json!(["start", "notify", {"to": "nobody"}]));
    client.ask(json!(["start", "stall", {"amount": 40}]));
    sandbox.approval_of("till/notify");
    sandbox.await_call_of("stall");
    client.ask(json!(["cancel"]));
    await_empty_inbox(&sandbox);
    sandbox.await_call_of("notifications/cancelled");
    assert_eq!(sandbox.balance(&chain), (0.0, 60.0), "what may have been spent stays held");

    client.ask(json!(["start", "notify", {"to": "late"}]));
    sandbox.approval_of("till/notify");
    sandbox.revoke(&chain);
    assert_fails(&client.call("look", json!({})), "revoked");
    assert_fails(&client.ask(json!(["finish"]))[0], "revoked");
    assert_eq!(client.tool_names(), [""; 0]);
    assert_eq!(sandbox.calls_of("notify"), [json!({"to": "approve"})]);
}

#[test]
fn an_agents_rules_apply_secrets_are_masked_and_a_loosened_rule_or_revoked_holder_stops_the_calls() {
    let policy = json!({"till/environment": {"perMinute": 1}});
    let provides = json!({"audit": ["till/environment", "till/look"]});
    let sandbox = Sandbox::untrusted_till(json!({"studio": {"provides": provides, "policy": policy}}));
    sandbox.define_till(json!({"TILL_TOKEN": "tok-5be1c0de77aa"}));
    sandbox.run(&["trust"]).ok();
    let mut client =
        McpClient::connect(&guard(&sandbox, "till", &sandbox.issue("clerk", &["--allow", "audit"])), "auto");
    assert_eq!(client.tool_names(), ["look", "environment"]);
    let variables = client.call("environment", json!({}));
    assert!(said(&variables).contains("TILL_TOKEN") && !said(&variables).contains("5be1c0de"), "{variables}");
    assert_fails(&client.call("environment", json!({})), "1 calls a minute");

    let rules = sandbox.read("tools.json");
    sandbox.write("tools.json", json!({"tools": {"till/look": {"price": "free"}}}));
    assert_fails(&client.call("look", json!({})), "new or changed");
    sandbox.write("tools.json", rules);
    assert_eq!(said(&client.call("look", json!({}))), "{}");
    sandbox.run(&["identity", "revoke", "clerk", "--yes"]).ok();
    assert_fails(&client.call("look", json!({})), "revoked");
    assert_eq!(sandbox.calls_of("look").len(), 1);
}

#[test]
fn a_server_that_is_pasted_again_with_a_new_token_is_started_again() {
    let sandbox = till();
    sandbox.define_till(json!({"TILL_TOKEN": "tok-the-first-one"}));
    sandbox.write("pasted.json", sandbox.read("mcp.json"));
    let add = || sandbox.run(&["mcp", "add", "pasted.json", "--yes", "--replace", "till"]).ok();
    add();
    let mut server = guard(&sandbox, "till", &sandbox.issue("clerk", &["--allow", "till/look"]));
    server["env"]["MANDATE_STUDIO_PASSPHRASE"] = Sandbox::PASSPHRASE.into();
    let mut client = McpClient::connect(&server, "auto");
    let mut starts = || {
        assert_eq!(said(&client.call("look", json!({}))), "{}");
        sandbox.read("till.log").matches("started").count()
    };
    let before = starts();
    sandbox.write("pasted.json", sandbox.read("pasted.json").replace("the-first-one", "the-second-one"));
    add();
    assert_eq!(starts(), before + 1);
}

#[test]
fn it_does_not_start_on_a_mandate_or_server_that_cannot_be_used() {
    let (sandbox, outsider) = (Sandbox::untrusted_till(json!({})), Outsider(7));
    let desktop = sandbox.new_identity("desktop", &[]);
    let start = |server: &str, chain: &str| sandbox.run(&["mcp", "guard", server, "--mandate", chain]);
    let chain = sandbox.issue("desktop", &["--allow", "till/look"]);
    start("till", &chain).fails(1, "studioctl trust");
    sandbox.run(&["trust"]).ok();
    start("tilt", &chain).fails(1, "did you mean");
    start("till", "-").fails(2, "stdin carries MCP");
    start("till", &sandbox.issue(&outsider.did(), &["--allow", "till/look"])).fails(1, "whose key is not here");

    let links = [60, -60].map(|minutes| outsider.link(&Value::Null, &desktop, &["till/look"], 1, minutes));
    let [live, expired] = ask_sdk("mandates.py", links);
    start("till", text(&live["text"])).fails(1, "trust");
    sandbox.run(&["identity", "trust", &outsider.did(), "--human"]).ok();
    start("till", text(&expired["text"])).fails(1, "expired");
    assert_eq!(sandbox.read("till.log"), "", "the server was never started");

    let left = start("till", text(&live["text"]));
    assert_eq!((left.code, left.stdout.as_str()), (Some(0), ""), "{left:?}");
}

#[test]
fn runs_stored_before_they_had_a_kind_get_the_right_one() {
    let sandbox = till();
    sandbox.run(&["mcp", "call", "till/look"]).ok();
    sandbox.run(&["run", "clerk", "hello"]).ok();
    let (_socket, address) = crate::support::dead_address();
    sandbox.run(&["run", &format!("http://{address}/agent"), "hello"]).exits(1);
    let kinds = || Value::from_iter(items(&sandbox.run(&["runs", "list"]).ok()).map(|run| run["kind"].clone()));
    assert_eq!(kinds(), json!(["agent", "agent", "byHand"]));
    RUNTIME.block_on(async {
        let store = store::Store::open(&sandbox.data().join("studio.db")).await.unwrap();
        let forget = "UPDATE runs SET summary = json_remove(summary, '$.kind')";
        sqlx::query(forget).execute(store.writer()).await.unwrap();
        let migration = include_str!("../../../../store/migrations/0010_run_kinds.sql");
        sqlx::query(migration).execute(store.writer()).await.unwrap();
    });
    assert_eq!(kinds(), json!(["agent", "agent", "byHand"]));
}
