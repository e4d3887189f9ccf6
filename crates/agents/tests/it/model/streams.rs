use agents::model::Provider::{Anthropic, Gemini, Ollama, OpenAi};
use agents::model::*;
use protocol::Usd;
use serde_json::{Value, json};

use super::mock::*;

#[tokio::test]
async fn every_provider_streams_text_parallel_calls_and_usage() {
    for (provider, path, header) in [
        (OpenAi, "/chat/completions", "authorization"),
        (Anthropic, "/v1/messages", "x-api-key"),
        (Gemini, "/v1beta/models/test:streamGenerateContent?alt=sse", "x-goog-api-key"),
        (Ollama, "/api/chat", "authorization"),
    ] {
        let mock = Mock::start([sample_reply(provider)]).await;
        let model = HostedModel::new(ModelConfig { model: "test".into(), ..mock.config(provider) }).unwrap();
        let reply = complete(&model, &request()).await.unwrap();
        assert_is_sample(&reply);
        assert_eq!(reply.usage, Some(TokenUsage { input_tokens: 1000, output_tokens: 100 }));
        assert_eq!(reply.cost_usd, None);
        assert_eq!(mock.received()[0].path, path);
        assert!(mock.received()[0].headers[header].to_str().unwrap().ends_with(KEY));
    }
}

#[tokio::test]
async fn a_stream_split_at_every_byte_is_read_exactly() {
    for provider in Provider::ALL {
        let stream = encode(provider, &sample(provider));
        assert_is_sample(&read(provider, bytewise(&stream)).await.unwrap());
        assert_is_sample(&read(provider, whole(stream.replace('\n', "\r\n"))).await.unwrap());
        match read(provider, bytewise(&stream.replace('\n', "\r\n"))).await {
            Ok(reply) => assert_is_sample(&reply),
            Err(failure) => assert_eq!((provider, failure.partial_text.as_str()), (Anthropic, "")),
        }
    }
}

#[tokio::test]
async fn a_stream_cut_at_any_byte_is_whole_or_fails_with_its_partial_text() {
    for provider in Provider::ALL {
        let stream = encode(provider, &sample(provider)).into_bytes();
        let cuts = (0..stream.len()).map(|end| axum::response::Response::new(stream[..end].to_vec().into()));
        let model = Mock::start(cuts).await.model(provider);
        let mut longest = String::new();
        for _ in 0..stream.len() {
            match complete(&model, &request()).await {
                Ok(reply) => assert_is_sample(&reply),
                Err(failure) => {
                    assert!(TEXT.starts_with(&failure.partial_text) && failure.partial_text.len() >= longest.len());
                    longest = failure.partial_text;
                }
            }
        }
        assert_eq!(longest, TEXT);
    }
}

#[tokio::test]
async fn an_error_midway_keeps_the_text_and_is_not_retried() {
    for provider in Provider::ALL {
        let error = json!({"type": "error", "error": {"message": format!("overloaded, says {KEY}")}});
        let mock = Mock::start([whole(sample_opening(provider) + &encode(provider, &[error]))]).await;
        let failure = complete(&HostedModel::new(mock.config(provider)).unwrap(), &request()).await.unwrap_err();
        assert_eq!(failure.error, ModelError::Reported("overloaded, says ********".into()), "{provider}");
        assert_eq!((failure.partial_text.as_str(), mock.received().len()), ("Kia ", 1));
    }
}

async fn assemble(fragments: Value, finish_reason: &str) -> ModelReply {
    let mut events = Vec::from_iter(fragments.as_array().unwrap().iter().map(|row| {
        let function = json!({"name": row[2], "arguments": row[3]});
        delta(json!({"tool_calls": [{"index": row[0], "id": row[1], "function": function}]}))
    }));
    events.push(json!({"choices": [{"finish_reason": finish_reason}]}));
    read(OpenAi, whole(encode(OpenAi, &events))).await.unwrap()
}

#[tokio::test]
async fn fragments_land_on_their_own_call_however_the_server_labels_them() {
    let (head, one, two) = ("{\"n\":", "1}", "2}");
    for fragments in [
        json!([[0, "a", "f", head], [1, "b", "g", head], [0, null, null, one], [1, null, null, two]]),
        json!([
            [7, "a", "f", head],
            [4_000_000_000u32, "b", "g", head],
            [7, "", "", one],
            [4_000_000_000u32, "", "", two]
        ]),
        json!([[0, "a", "f", head], [0, null, null, one], [0, "b", "g", head], [0, null, null, two]]),
        json!([[null, "a", "f", head], [null, "b", "g", head], [null, "a", null, one], [null, "b", null, two]]),
        json!([[0, "a", "f", head], [0, "a", "f", one], [1, "a", "g", head], [1, "a", "g", two]]),
        json!([[0, "a", "f", head], [0, "x", null, one], [1, "b", "g", head], [1, "y", null, two]]),
        json!([[0, null, "f", "{\"n\":1}"], [0, null, "g", {"n": 2}]]),
    ] {
        let reply = assemble(fragments.clone(), "tool_calls").await;
        assert_eq!(calls(&reply), json!([["f", {"n": 1}], ["g", {"n": 2}]]), "{fragments}");
        assert_ne!(reply.tool_calls[0].id, reply.tool_calls[1].id);
        assert_eq!(reply.usage, None);
    }
}

#[tokio::test]
async fn malformed_arguments_become_a_message_for_the_model() {
    let reply = assemble(json!([[0, "a", "f", "{\"n\":"], [1, "b", "f", "[1]"], [2, "c", "f", ""]]), "length").await;
    assert!(reply.truncated);
    assert_eq!(reply.tool_calls.iter().filter(|call| call.object().is_err()).count(), 3);
    assert!(reply.tool_calls[0].object().unwrap_err().to_string().ends_with("{\"n\":"));
}

#[tokio::test]
async fn a_filtered_reply_is_a_failure() {
    let stream = sample_opening(Gemini) + &encode(Gemini, &[json!({"candidates": [{"finishReason": "SAFETY"}]})]);
    assert_eq!(read(Gemini, whole(stream)).await.unwrap_err().error, ModelError::Stopped("SAFETY".into()));
}

#[tokio::test]
async fn known_models_have_their_list_price() {
    for (provider, model, micros) in
        [(OpenAi, "gpt-4o", 3500), (Anthropic, "claude-sonnet-4-5", 4500), (Gemini, "gemini-2.5-flash", 550)]
    {
        let mock = Mock::start([sample_reply(provider)]).await;
        let model = HostedModel::new(ModelConfig { model: model.into(), ..mock.config(provider) }).unwrap();
        assert_eq!(complete(&model, &request()).await.unwrap().cost_usd, Some(Usd::from_micros(micros)));
    }
}
