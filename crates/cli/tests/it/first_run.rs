//! What a new user can do with no account, key or network.

use serde_json::json;

use crate::support::{MockModel, Reply, Sandbox, Turn, text};

#[test]
fn the_demo_needs_no_keychain_passphrase_or_data_folder() {
    let sandbox = Sandbox::new();
    let demo = Reply::of(sandbox.json_command(&["demo"]).env_remove("MANDATE_STUDIO_PASSPHRASE")).ok();
    assert!(demo["runId"].is_string() && demo["didHash"].is_string(), "{demo}");
    assert_eq!(demo["denied"].as_array().unwrap().len(), 1);
    assert!(!sandbox.data().exists());

    let verdict = sandbox.run(&["mandate", "verify", text(&demo["chain"])]).exits(1);
    assert_eq!((&verdict["valid"], &verdict["trusted"]), (&json!(true), &json!(false)));
}

#[test]
fn an_agent_moves_from_scripted_to_a_model_by_its_provider_field() {
    let mut sandbox = Sandbox::new();
    let model = MockModel::start(&mut sandbox, [Turn::Say("Kia ora to you")]);
    sandbox.agent("greeter", json!({}));
    assert!(text(&sandbox.run(&["run", "greeter", "hello"]).ok()["message"]).contains("hello"));

    sandbox.agent("greeter", json!({"provider": "openai", "model": "small", "systemPrompt": "Be brief."}));
    let reply = sandbox.run(&["run", "greeter", "hello"]).ok();
    assert_eq!(reply["message"], "Kia ora to you");
    assert_eq!(reply["usage"], json!({"inputTokens": 10, "outputTokens": 5}));
    let request = &model.received()[0];
    assert_eq!(request.authorization, format!("Bearer {}", MockModel::KEY));
    assert_eq!((&request.body["model"], &request.body["stream"]), (&json!("small"), &json!(true)));
    assert_eq!(request.body["messages"][0]["content"], "Be brief.");
}
