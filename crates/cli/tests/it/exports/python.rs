//! The Python export, run on the official SDK.

use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::{Json, Router, routing};
use serde_json::{Value, json};
use testkit::Server;

use super::{AWKWARD, OTHER_LOOPBACK, card, free_port, listening, mock};
use crate::support::{MockModel, Running, Sandbox, Turn, items, post};

fn start(sandbox: &Sandbox, folder: &Path) -> (Running, String) {
    let (mut command, port) = (sandbox.python(&folder.join("agent.py")), free_port(OTHER_LOOPBACK));
    listening(command.args(["--host", OTHER_LOOPBACK, "--port", &port]), OTHER_LOOPBACK, &port)
}

#[test]
fn it_runs_with_its_prompt_model_and_tools_for_its_callers_alone() {
    let script = testkit::repository().join("tests/mcp/python_server.py");
    let remote = Server::start(std::process::Command::new(testkit::python()).arg(&script).arg("oauth"));
    let (mut sandbox, stranger) = (Sandbox::new(), Sandbox::new());
    let forecast = ("local__forecast", json!({"place": {"city": "Auckland"}}));
    let calls = vec![forecast, ("remote__forecast", json!({"place": {"city": "Sydney"}})), ("invented", json!({}))];
    let model = MockModel::start(&mut sandbox, [Turn::Call(calls), Turn::Say("Fine in both."), Turn::Say("Still.")]);
    // Named like a generated module, which it must not replace.
    sandbox.write("tools.py", std::fs::read_to_string(script).unwrap().replace("standing-token", "unused"));
    let local =
        json!({"command": testkit::python(), "args": ["tools.py", "${MODE:-stdio}"], "env": {"NOTE": "a\"\n{b}"}});
    let remote = json!({"url": remote.url(), "headers": {"Authorization": "Bearer standing-token"}});
    sandbox.write("mcp.json", json!({"mcpServers": {"local": local, "remote": remote}}));
    sandbox.write("tools.json", json!({"tools": {"local/forecast": {"price": {"usd": 1}, "approval": true}}}));
    sandbox.write("skills/brief/SKILL.md", "---\nname: brief\n---\nBe brief.");
    let prompt = format!("{AWKWARD} {}", "and so on ".repeat(40));
    let capabilities = json!([{"id": "mcp:local"}, {"id": "mcp:remote"}, {"id": "skill:brief"}]);
    sandbox.agent(
        "weather",
        json!({
            "name": AWKWARD, "description": AWKWARD, "systemPrompt": prompt, "provider": "openai", "model": "mock",
            "memory": {"type": "session"}, "auth": {"type": "none"}, "capabilities": capabilities,
            "studio": {"temperature": 0.25, "onlyTools": {"local": ["forecast"], "remote": ["forecast"]}},
        }),
    );
    sandbox.run(&["trust"]).ok();
    let (folder, result) = sandbox.export("weather", "python", &[]);
    let lost = |topic: &str| items(&result["notEnforced"]).map(Value::to_string).find(|line| line.contains(topic));
    assert!(["Spending caps", "Approvals"].iter().all(|topic| lost(topic).unwrap().contains("local/forecast")));

    sandbox.set("MCP_REMOTE_AUTHORIZATION", "standing-token");
    let (_agent, url) = start(&sandbox, &folder);
    assert_eq!((&card(&url)["name"], &card(&url)["description"]), (&json!(AWKWARD), &json!(AWKWARD)));
    stranger.run(&["run", &url, "hello"]).fails(1, "not permitted");
    assert_eq!(post(&url, &json!({"body": r#"{"message": "hello"}"#})).0, 401);
    assert_eq!(sandbox.run(&["run", &url, "Weather?", "--session", "s"]).ok()["message"], "Fine in both.");
    assert_eq!(sandbox.run(&["run", &url, "And now?", "--session", "s"]).ok()["message"], "Still.");

    let received = model.received();
    let said = |request: usize| -> Vec<String> {
        let contents = items(&received[request].body["messages"]).filter_map(|message| message["content"].as_str());
        contents.map(str::to_owned).collect()
    };
    assert_eq!(received[0].authorization, format!("Bearer {}", MockModel::KEY));
    assert_eq!((&received[0].body["model"], &received[0].body["temperature"]), (&json!("mock"), &json!(0.25)));
    assert_eq!(items(&received[0].body["tools"]).count(), 2);
    assert_eq!(said(0), [format!("{prompt}\n\nBe brief."), "Weather?".to_owned()]);
    let results = &said(1)[2..];
    assert!(results[0].contains("Auckland") && results[1].contains("Sydney"), "{results:?}");
    assert_eq!(results[2], "Error: there is no tool invented");
    assert_eq!(said(2)[1..], ["Weather?", "Fine in both.", "And now?"]);
}

#[test]
fn a_script_says_the_same_there_as_in_the_studio() {
    let look = |with: Value| json!({"call": "till/look", "with": with});
    let script = json!([
        {"when": "LOOK", "steps": [
            look(json!({"at": ["{{message}}", 2]})),
            {"calls": [look(json!({"n": "{{ result.at.1 }}"})), look(json!({"text": "<{{result.at.0}}> {{other}}"}))]},
            {"say": "{{result.0.n}} {{result.1.text}} {{result.0}}"},
        ]},
        {"when": "break", "steps": [{"call": "till/fail", "with": {"amount": 0}}, {"say": "fine", "ifRefused": "No: {{result}}"}]},
    ]);
    let mut sandbox = Sandbox::till(json!({"auth": {"type": "bearer"}, "studio": {"script": script}}));
    let (folder, _) = sandbox.export("clerk", "python", &[]);
    sandbox.set("AROHA_BEARER_TOKEN", "a-token-for-this-test");
    let (_agent, url) = start(&sandbox, &folder);
    for message in ["look {{result}} é", "break", "anything else"] {
        let there = sandbox.run(&["run", &url, message, "--bearer", "a-token-for-this-test"]).ok();
        assert_eq!(there["message"], sandbox.run(&["run", "clerk", message, "--approvals", "approve"]).ok()["message"]);
    }
    sandbox.run(&["run", &url, "hello", "--bearer", "another"]).fails(1, "");
}

#[test]
fn an_anthropic_agent_calls_its_tools_over_the_messages_api() {
    let requests = Arc::new(Mutex::new(Vec::<Value>::new()));
    let seen = requests.clone();
    let reply = async move |Json(request): Json<Value>| {
        let (block, delta, reason) = match items(&request["messages"]).count() {
            1 => (
                json!({"type": "tool_use", "id": "use_1", "name": "till__look", "input": {}}),
                json!({"type": "input_json_delta", "partial_json": r#"{"at": "shelf"}"#}),
                "tool_use",
            ),
            _ => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Looked."}), "end_turn"),
        };
        seen.lock().unwrap().push(request);
        let usage = json!({"input_tokens": 1, "output_tokens": 1});
        let message =
            json!({"id": "m", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
        let events = [
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ];
        let frames = events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
        ([("content-type", "text/event-stream")], frames.concat())
    };
    let settings = json!({"temperature": 0.5, "parallelToolCalls": false});
    let mut sandbox =
        Sandbox::till(json!({"provider": "anthropic", "model": "mock", "systemPrompt": AWKWARD, "studio": settings}));
    sandbox.set("ANTHROPIC_BASE_URL", &mock(Router::new().route("/v1/messages", routing::post(reply))));
    sandbox.set("ANTHROPIC_API_KEY", MockModel::KEY);
    let (folder, _) = sandbox.export("clerk", "python", &[]);
    let (_agent, url) = start(&sandbox, &folder);
    assert_eq!(sandbox.run(&["run", &url, "Look."]).ok()["message"], "Looked.");
    let last = requests.lock().unwrap().pop().unwrap();
    assert_eq!((&last["system"], &last["temperature"]), (&json!(AWKWARD), &json!(0.5)));
    assert_eq!(last["messages"][1]["content"][0]["input"], json!({"at": "shelf"}));
    assert_eq!(last["messages"][2]["content"][0]["content"], r#"{"at": "shelf"}"#);
}
