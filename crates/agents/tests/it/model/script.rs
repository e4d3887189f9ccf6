use agents::model::*;
use serde_json::{Value, json};

use super::mock::{calls, complete};

/// Plays a turn, answering calls from `results` in order. Gives each round's calls, then what was said.
async fn play(script: Value, message: &str, results: &[Result<&str, &str>]) -> Result<Value, ModelError> {
    let script: Script = serde_json::from_value(script).unwrap();
    let earlier = ToolCall { id: "1".into(), tool: "old".into(), arguments: json!({}), provider_data: None };
    let earlier = Message::Assistant { text: String::new(), tool_calls: vec![earlier] };
    let messages = vec![Message::user("book earlier"), earlier, Message::user(message)];
    let (mut request, mut results, mut moves) =
        (ModelRequest { messages, ..Default::default() }, results.iter(), vec![]);
    loop {
        let reply = complete(&script, &request).await.map_err(|failure| failure.error)?;
        assert_eq!(reply.usage, Some(TokenUsage::default()));
        if reply.tool_calls.is_empty() {
            moves.push(reply.text.into());
            return Ok(moves.into());
        }
        moves.push(calls(&reply));
        request.messages.push(reply.clone().into());
        request.messages.extend(reply.tool_calls.iter().map(|call| match results.next().unwrap() {
            Ok(content) => call.succeeded(*content),
            Err(reason) => call.failed(*reason),
        }));
    }
}

fn booking() -> Value {
    json!([{"when": "BOOK", "steps": [
        {"call": "travel/search", "with": {"to": "{{message}}"}},
        {"call": "travel/book",
            "with": {"fare": "{{result.flights.0.fare}}", "notes": ["${{ result.flights.0.fare }}"]}},
        {"say": "Done: {{result}}", "ifRefused": "No: {{result}}"},
    ]}])
}

const FLIGHTS: Result<&str, &str> = Ok(r#"{"flights": [{"fare": 180}]}"#);

#[tokio::test]
async fn steps_follow_tool_rounds_and_placeholders_keep_their_type() {
    let moves = play(booking(), "book {{result}}", &[FLIGHTS, Ok("{{message}}")]).await.unwrap();
    let search = json!([["travel/search", {"to": "book {{result}}"}]]);
    assert_eq!(moves, json!([search, [["travel/book", {"fare": 180, "notes": ["$180"]}]], "Done: {{message}}"]));
}

#[tokio::test]
async fn a_refusal_ends_the_turn_with_its_reason() {
    assert_eq!(play(booking(), "book", &[FLIGHTS, Err("over budget")]).await.unwrap()[2], "No: over budget");
    assert_eq!(play(booking(), "book", &[Err("not allowed")]).await.unwrap()[1], "not allowed");
}

#[tokio::test]
async fn a_path_that_leads_nowhere_is_named() {
    let error = play(booking(), "book", &[Ok("{}")]).await.unwrap_err();
    assert!(error.to_string().contains("{{result.flights.0.fare}}"), "{error}");
}

#[tokio::test]
async fn without_a_match_it_echoes_and_without_steps_left_it_says_the_result() {
    assert_eq!(play(json!([]), "hello  there", &[]).await.unwrap(), json!(["hello  there"]));
    assert_eq!(play(booking(), "hello", &[]).await.unwrap(), json!(["hello"]));
    let script = json!([{"steps": [{"calls": [{"call": "a"}, {"call": "b", "with": {"n": "{{other}}"}}]}]}]);
    let moves = play(script, "go", &[Ok("1"), Ok("two")]).await.unwrap();
    assert_eq!(moves, json!([[["a", {}], ["b", {"n": "{{other}}"}]], "[1,\"two\"]"]));
}

#[test]
fn mistakes_are_refused_and_a_good_script_is_kept_as_written() {
    for (step, expected) in [
        (json!({"sey": "hi"}), "unknown field `sey`"),
        (json!({"say": "hi", "call": "a"}), "step 1 of rule 1 needs exactly one"),
        (json!({"say": "hi", "with": {}}), "no \"call\""),
        (json!({"calls": []}), "empty"),
    ] {
        let error = serde_json::from_value::<Script>(json!([{"steps": [step]}])).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert_eq!(json!(serde_json::from_value::<Script>(booking()).unwrap()), booking());
    assert_eq!(json!(schemars::schema_for!(Script))["type"], "array");
}
