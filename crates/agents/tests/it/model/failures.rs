use std::time::Duration;

use agents::model::Provider::{Anthropic, Gemini, Ollama, OpenAi};
use agents::model::*;
use axum::response::Response;
use futures::{StreamExt, stream};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::mock::*;

fn with_header(mut response: Response, name: &'static str, value: &str) -> Response {
    response.headers_mut().insert(name, value.parse().unwrap());
    response
}

#[tokio::test]
async fn retries_wait_as_long_as_the_server_says_and_no_longer_than_the_limit() {
    // With this backoff, only a wait that the server names is short enough to be taken.
    let limits = ModelLimits { backoff: Duration::from_secs(3600), ..ModelLimits::default() };
    let busy = |code, wait| with_header(status(code, "busy"), "retry-after", wait);
    let mock = Mock::start([busy(429, "0"), busy(503, "Sun, 06 Nov 1994 08:49:37 GMT"), sample_reply(OpenAi)]).await;
    assert_is_sample(&complete(&mock.model(OpenAi).with_limits(limits), &request()).await.unwrap());

    let mock = Mock::start([busy(429, "900")]).await;
    let failure = complete(&mock.model(OpenAi).with_limits(ModelLimits::default()), &request()).await.unwrap_err();
    assert!(failure.to_string().ends_with("HTTP 429: busy; try again in 900 s"), "{failure}");
}

#[tokio::test]
async fn retries_run_out() {
    let mock = Mock::start([status(500, "a"), whole(""), status(529, "c"), sample_reply(Anthropic)]).await;
    let model = mock.model(Anthropic).with_limits(ModelLimits { backoff: Duration::ZERO, ..ModelLimits::default() });
    assert!(matches!(complete(&model, &request()).await.unwrap_err().error, ModelError::Status { status: 529, .. }));
}

#[tokio::test]
async fn errors_name_the_cause_and_never_the_key() {
    for provider in Provider::ALL {
        for (code, said, expected) in [
            (401, "no", "refused the API key"),
            (400, "API key not valid", "refused the API key"),
            (404, "no such model", "does not know the model \"test-medium\""),
            (400, "too many tokens", "HTTP 400: too many tokens"),
        ] {
            let body = json!({"error": {"message": format!("{said} {KEY}")}});
            let failure = read(provider, status(code, body)).await.unwrap_err();
            assert!(failure.to_string().contains(expected) && !format!("{failure:?}").contains(KEY), "{failure}");
        }
    }
}

#[tokio::test]
async fn a_server_that_is_down_is_named() {
    let unused = tokio::net::TcpSocket::new_v4().unwrap();
    unused.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let base_url = Some(unused.local_addr().unwrap().to_string());
    let model = HostedModel::new(ModelConfig { provider: Ollama, model: "m".into(), base_url, api_key: None }).unwrap();
    assert!(matches!(complete(&model, &request()).await.unwrap_err().error, ModelError::Unreachable { .. }));
    assert!(matches!(model.list_models().await, Err(ModelError::Unreachable { .. })));
}

#[tokio::test]
async fn a_key_follows_no_redirect() {
    let elsewhere = Mock::start([sample_reply(Anthropic)]).await;
    let failure = read(Anthropic, with_header(status(307, ""), "location", &elsewhere.url)).await.unwrap_err();
    assert!(matches!(failure.error, ModelError::Redirected { .. }) && elsewhere.received().is_empty());
}

#[test]
fn unusable_settings_are_refused_before_any_request() {
    let refusal = |base_url: Option<&str>, key: &str| {
        let (base_url, api_key) = (base_url.map(str::to_owned), Some(key.into()));
        HostedModel::new(ModelConfig { provider: OpenAi, model: "m".into(), base_url, api_key })
            .err()
            .unwrap()
            .to_string()
    };
    assert!(refusal(None, " ").contains("OPENAI_API_KEY"));
    assert!(refusal(None, "two\nlines").contains("paste it again"));
    assert!(refusal(Some("http://models.example/v1"), KEY).contains("plain http"));
}

#[tokio::test]
async fn the_model_list_tests_the_connection() {
    let by_id = json!({"data": [{"id": "b"}, {"id": "a"}]});
    let by_name = json!({"models": [{"name": "b"}, {"name": "a"}]});
    for (provider, list) in [(OpenAi, &by_id), (Anthropic, &by_id), (Gemini, &by_name), (Ollama, &by_name)] {
        let model = Mock::start([status(200, list), status(401, "no"), whole("<html>")]).await.model(provider);
        assert_eq!(model.list_models().await.unwrap(), ["a", "b"]);
        assert!(matches!(model.list_models().await, Err(ModelError::KeyRefused { .. })));
        assert!(matches!(model.list_models().await, Err(ModelError::Unreadable(_))));
    }
}

#[tokio::test]
async fn endless_replies_stop_at_the_limit() {
    let arguments = json!({"tool_calls": [{"function": {"arguments": "xxxxxxxx"}}]});
    for event in [json!({"content": "again "}), arguments, json!({})] {
        let mock = Mock::start([pieces(stream::repeat(encode(OpenAi, &[delta(event)])))]).await;
        let model = mock.model(OpenAi).with_limits(ModelLimits { reply_bytes: 600, ..no_retries() });
        let failure = complete(&model, &request()).await.unwrap_err();
        assert!(failure.error == ModelError::TooLarge(600) && failure.partial_text.len() <= 600);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn silence_and_a_reply_that_never_ends_are_given_up_on() {
    let brief = Duration::from_millis(50);
    let (quiet, short) =
        (ModelLimits { silence: brief, ..no_retries() }, ModelLimits { duration: brief, ..no_retries() });
    for (reply, limits, expected) in [
        (pieces(stream::pending::<&str>()), quiet, ModelError::Silent(brief)),
        (pieces(stream::repeat("a line with no end ")), quiet, ModelError::Silent(brief)),
        (pieces(stream::repeat(": keep-alive\n\n")), short, ModelError::TooLong(brief)),
    ] {
        let model = Mock::start([reply]).await.model(OpenAi).with_limits(limits);
        assert_eq!(complete(&model, &request()).await.unwrap_err().error, expected);
    }
}

#[tokio::test]
async fn dropping_the_future_hangs_up() {
    let (spoke, hung_up) = (CancellationToken::new(), CancellationToken::new());
    let held = hung_up.clone().drop_guard();
    let never = stream::once(async move {
        let _held = held;
        std::future::pending().await
    });
    let model = Mock::start([pieces(stream::iter([sample_opening(OpenAi)]).chain(never))]).await.model(OpenAi);
    assert!(spoke.run_until_cancelled(model.complete(&request(), &mut |_| spoke.cancel())).await.is_none());
    tokio::time::timeout(Duration::from_secs(60), hung_up.cancelled()).await.expect("the server sees the close");
}
