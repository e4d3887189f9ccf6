//! What providers are sent.

use agents::model::Provider::{Anthropic, Gemini, Ollama, OpenAi};
use agents::model::*;
use serde_json::{Value, json};

use super::mock::*;

async fn sent(provider: Provider, request: &ModelRequest) -> Value {
    let mock = Mock::start([sample_reply(provider)]).await;
    complete(&mock.model(provider), request).await.unwrap();
    mock.received().remove(0).body
}

/// The turn after the sample, as read back from storage. Only the first call was answered before a stop.
async fn stopped_conversation(provider: Provider) -> ModelRequest {
    let reply = read(provider, sample_reply(provider)).await.unwrap();
    let booked = reply.tool_calls[0].succeeded("booked");
    let mut request = request();
    request.messages.extend([reply.into(), booked, Message::assistant(""), Message::user("hi")]);
    serde_json::from_value(json!(request)).unwrap()
}

#[tokio::test]
async fn chat_completions_get_extra_content_back_and_a_result_for_every_call() {
    let messages = sent(OpenAi, &stopped_conversation(OpenAi).await).await["messages"].take();
    let first_call = json!({
        "extra_content": {"google": {"thought_signature": "signed"}},
        "id": "a", "type": "function", "function": {"name": "travel__book", "arguments": "{\"to\":\"AKL\"}"},
    });
    assert_eq!(messages[1]["tool_calls"][0], first_call);
    assert_eq!(messages[1]["reasoning_content"], "hmm");
    assert_eq!(messages[2], json!({"role": "tool", "tool_call_id": "a", "content": "booked"}));
    assert_eq!(messages[3]["tool_call_id"], "b");
    assert!(messages[3]["content"].as_str().unwrap().starts_with("Error: the run was stopped"));
    assert_eq!(messages[4], json!({"role": "user", "content": "hi"}));
}

#[tokio::test]
async fn anthropic_gets_its_thinking_back_and_all_results_in_one_message() {
    let messages = sent(Anthropic, &stopped_conversation(Anthropic).await).await["messages"].take();
    assert_eq!(messages[1]["content"][0], json!({"type": "thinking", "thinking": "hmm", "signature": "signed"}));
    assert_eq!(messages[1]["content"][3], json!({"type": "tool_use", "id": "b", "name": "agent__hotels", "input": {}}));
    let results = messages[2]["content"].as_array().unwrap().iter();
    let results: Value = results.map(|result| json!([result["tool_use_id"], result["is_error"]])).collect();
    assert_eq!(results, json!([["a", false], ["b", true]]));
    assert_eq!(messages[3], json!({"role": "user", "content": "hi"}));
}

#[tokio::test]
async fn gemini_gets_its_signature_back_on_the_same_call() {
    let contents = sent(Gemini, &stopped_conversation(Gemini).await).await["contents"].take();
    assert_eq!(contents[1]["parts"][1]["thoughtSignature"], "signed");
    assert_eq!(contents[1]["parts"][2]["thoughtSignature"], Value::Null);
    assert_eq!(contents[2]["parts"][1]["functionResponse"]["name"], "agent__hotels");
}

#[tokio::test]
async fn ollama_gets_every_result() {
    let messages = sent(Ollama, &stopped_conversation(Ollama).await).await["messages"].take();
    assert_eq!(messages[2], json!({"role": "tool", "content": "booked"}));
    assert_eq!((&messages[3]["role"], &messages[4]["role"]), (&json!("tool"), &json!("user")));
}

#[tokio::test]
async fn a_conversation_moves_to_another_provider_without_what_it_would_refuse() {
    let mut request = stopped_conversation(OpenAi).await;
    let Message::Assistant { tool_calls, .. } = &mut request.messages[1] else { panic!("the reply comes second") };
    (tool_calls[0].id, tool_calls[0].arguments) = ("functions.book:0".into(), "{broken".into());
    let body = sent(Anthropic, &request).await;
    let call = json!({"type": "tool_use", "id": "functions_book_0", "name": "travel__book", "input": {}});
    assert_eq!(body["messages"][1]["content"][1], call);
    assert_eq!(body["messages"][2]["content"][0]["tool_use_id"], "functions_book_0");
    assert!(!body.to_string().contains("signed") && !body.to_string().contains("booked"));
}

#[tokio::test]
async fn references_in_a_schema_still_resolve() {
    let schema =
        json!({"type": "object", "properties": {"f": {"$ref": "#/$defs/F"}}, "$defs": {"F": {"type": "string"}}});
    let mut request = request();
    request.tools[0].input_schema = schema.clone();
    for (provider, place) in [
        (OpenAi, "/tools/0/function/parameters"),
        (Anthropic, "/tools/0/input_schema"),
        (Gemini, "/tools/0/functionDeclarations/0/parametersJsonSchema"),
        (Ollama, "/tools/0/function/parameters"),
    ] {
        assert_eq!(sent(provider, &request).await.pointer(place), Some(&schema), "{provider}");
    }
}

#[tokio::test]
async fn alternatives_at_the_root_become_a_plain_object() {
    let mut request = request();
    request.tools[0].input_schema = json!({"anyOf": [
        {"properties": {"email": {"type": "string"}}},
        {"properties": {"sms": {"$ref": "#/anyOf/0/properties/email"}}},
    ]});
    let schema = sent(Anthropic, &request).await["tools"][0]["input_schema"].take();
    assert_eq!((&schema["type"], &schema["anyOf"]), (&json!("object"), &Value::Null));
    let target = &schema["properties"]["sms"]["$ref"].as_str().unwrap()[1..];
    assert_eq!(schema.pointer(target), Some(&schema["properties"]["email"]));
}

#[tokio::test]
async fn settings_reach_a_compatible_server_that_has_no_key() {
    let mock = Mock::start([sample_reply(OpenAi)]).await;
    let model = HostedModel::new(ModelConfig { api_key: None, ..mock.config(OpenAi) }).unwrap();
    let (system, parallel_tool_calls) = (Some("Be brief.".into()), Some(false));
    let request =
        ModelRequest { system, temperature: Some(0.5), max_tokens: Some(9), parallel_tool_calls, ..request() };
    complete(&model, &request).await.unwrap();
    let Received { headers, mut body, .. } = mock.received().remove(0);
    assert!(!headers.contains_key("authorization"));
    body.as_object_mut().unwrap().remove("tools");
    let expected = json!({
        "model": "test-medium", "stream": true, "stream_options": {"include_usage": true},
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hi"}],
        "temperature": 0.5, "max_tokens": 9, "parallel_tool_calls": false,
    });
    assert_eq!(body, expected);
    assert_eq!(sent(Anthropic, &request).await["tool_choice"]["disable_parallel_tool_use"], true);
}
