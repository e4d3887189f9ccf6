//! Chats with a model, across processes.

use serde_json::{Value, json};

use crate::support::{MockModel, Reply, Sandbox, Turn, items, text};

fn on_a_model(studio: Value) -> Value {
    json!({"provider": "openai", "model": "small", "memory": {"type": "session"}, "studio": studio})
}

fn say(sandbox: &Sandbox, message: &str) -> Reply {
    sandbox.run(&["run", "clerk", message, "--session", "chat"])
}

fn said_in(request: &Value) -> Vec<&str> {
    items(&request["messages"]).filter_map(|message| message["content"].as_str()).collect()
}

#[test]
fn a_session_goes_on_across_processes_with_or_without_memory() {
    for memory in ["session", "none"] {
        let mut sandbox = Sandbox::new();
        let model = MockModel::start(&mut sandbox, ["two", "four", "afresh"].map(Turn::Say));
        sandbox.agent("clerk", json!({"provider": "openai", "model": "small", "memory": {"type": memory}}));
        let first = sandbox.run(&["run", "clerk", "one"]).ok();
        sandbox.run(&["run", "clerk", "three", "--session", text(&first["sessionId"])]).ok();
        assert_eq!(say(&sandbox, "five").ok()["sessionId"], "chat");
        let received = model.received();
        assert_eq!(
            (said_in(&received[1].body), said_in(&received[2].body)),
            (vec!["one", "two", "three"], vec!["five"])
        );
    }
}

#[test]
fn a_providers_opaque_signature_is_sent_back_in_later_turns() {
    let mut sandbox = Sandbox::till(on_a_model(json!({})));
    let signature = json!({"google": {"thought_signature": "opaque"}});
    let function = json!({"name": "till__look", "arguments": "{}"});
    let call = json!({"index": 0, "id": "a", "type": "function", "function": function, "extra_content": signature});
    let turns = [Turn::Deltas(vec![json!({"tool_calls": [call]})]), Turn::Say("Seen"), Turn::Say("Still seen")];
    let model = MockModel::start(&mut sandbox, turns);
    assert_eq!(say(&sandbox, "look").ok()["usage"], json!({"inputTokens": 20, "outputTokens": 10}));
    say(&sandbox, "and now?").ok();
    assert_eq!(sandbox.calls_of("look").len(), 1, "{:#}", model.received()[0].body);
    for request in &model.received()[1..] {
        assert_eq!(request.body["messages"][1]["tool_calls"][0]["extra_content"], signature);
    }
}

#[test]
fn stopping_during_a_tool_leaves_the_chat_usable() {
    let mut sandbox = Sandbox::till(on_a_model(json!({})));
    let model = MockModel::start(&mut sandbox, [Turn::Call(vec![("stall", json!({"amount": 3}))]), Turn::Say("Hello")]);
    let chain = sandbox.issue("clerk", &["--spend", "10", "--allow", "till/stall"]);
    let run = sandbox.spawn(&["run", "clerk", "wait", "--session", "chat", "--mandate", &chain]);
    sandbox.await_call_of("stall");
    assert_eq!(sandbox.trace(&run.interrupt().fails(1, "stopped"))["status"], "stopped");
    assert_eq!(sandbox.balance(&chain), (0.0, 7.0));

    assert_eq!(say(&sandbox, "hi").ok()["message"], "Hello");
    assert!(items(&model.received()[1].body["messages"]).any(|message| message["role"] == "tool"));
}

#[test]
fn a_resent_message_uses_the_fixed_key_and_the_edited_agent() {
    let mut sandbox = Sandbox::till(on_a_model(json!({})));
    let model = MockModel::start(&mut sandbox, [Turn::Fail(401, "Incorrect API key".to_owned()), Turn::Say("Hello")]);
    let failed = say(&sandbox, "hi").fails(1, "key");
    sandbox.set("OPENAI_API_KEY", "sk-fixed");
    sandbox.clerk(json!({"provider": "openai", "model": "large", "memory": {"type": "session"}}));
    let answered = say(&sandbox, "hi").ok();

    let resent = &model.received()[1];
    assert_eq!((resent.authorization.as_str(), &resent.body["model"]), ("Bearer sk-fixed", &json!("large")));
    assert_eq!(said_in(&resent.body), ["hi"]);
    let [before, after] = [failed, answered].map(|run| text(&sandbox.events(&run, "agent")[0]["revision"]).to_owned());
    assert_ne!(before, after);
}

#[test]
fn a_served_agent_follows_its_file() {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    let server = sandbox.serve(&["agent", "serve", "echo"]);
    assert_eq!(sandbox.run(&["run", server.url(), "hello"]).ok()["message"], "hello");
    sandbox.agent("echo", json!({"studio": {"script": [{"steps": [{"say": "edited"}]}]}}));
    assert_eq!(sandbox.run(&["run", server.url(), "hello"]).ok()["message"], "edited");
}

#[test]
fn a_stream_that_is_cut_fails_and_keeps_its_text_with_unknown_usage() {
    let mut sandbox = Sandbox::new();
    let _model = MockModel::start(&mut sandbox, [Turn::Cut("The fare is")]);
    sandbox.agent("clerk", on_a_model(json!({})));
    let failure = say(&sandbox, "hi").fails(1, "");
    let run = sandbox.trace(&failure);
    assert_eq!((&failure["partial"], &run["reply"]), (&json!("The fare is"), &json!("The fare is")));
    assert_eq!([&run["status"], &run["usage"], &run["costUsd"]], [&json!("failed"), &Value::Null, &Value::Null]);
}

#[test]
fn a_model_that_never_stops_meets_the_step_limit_the_token_budget_or_its_mandate() {
    for (studio, limit, cause) in [
        (json!({"maxSteps": 2}), "llmTokens=1000", "maxSteps"),
        (json!({"tokenBudget": 30}), "llmTokens=1000", "tokenBudget"),
        (json!({}), "llmTokens=30", "tokens"),
    ] {
        let mut sandbox = Sandbox::till(on_a_model(studio));
        let model = MockModel::start(&mut sandbox, (0..9).map(|_| Turn::Call(vec![("look", json!({}))])));
        let chain = sandbox.issue("clerk", &["--allow", "till/look", "--set", limit]);
        sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).fails(1, cause);
        assert_eq!(model.received().len(), 2, "{cause}");
    }
}

#[test]
fn a_model_cannot_call_what_its_mandate_or_its_file_leaves_out() {
    let mut sandbox = Sandbox::till(on_a_model(json!({})));
    let calls = vec![("pay", json!({"amount": 1})), ("invented", json!({})), ("look", json!({}))];
    let model = MockModel::start(&mut sandbox, [Turn::Call(calls), Turn::Say("Done")]);
    let chain = sandbox.issue("clerk", &["--spend", "10", "--allow", "till/look"]);
    assert_eq!(sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).ok()["message"], "Done");
    assert_eq!((sandbox.calls_of("pay").len(), sandbox.calls_of("look").len()), (0, 1));
    assert!(said_in(&model.received()[1].body).iter().any(|said| said.contains("denied by link 1")));
}
