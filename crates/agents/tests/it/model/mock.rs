//! A model server on loopback that plays back replies and keeps what it was sent.

use std::convert::Infallible;
use std::sync::Arc;

use agents::model::*;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use futures::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};

pub const KEY: &str = "key-that-must-stay-hidden";

#[derive(Clone)]
pub struct Received {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct Mock {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Mock {
    pub async fn start(replies: impl IntoIterator<Item = Response>) -> Self {
        let replies = Arc::new(Mutex::new(Vec::from_iter(replies).into_iter()));
        let received = Arc::<Mutex<Vec<Received>>>::default();
        let record = received.clone();
        let answer = move |uri: Uri, headers, body: Bytes| async move {
            let body = serde_json::from_slice(&body).unwrap_or_default();
            record.lock().push(Received { path: uri.to_string(), headers, body });
            replies.lock().next().unwrap_or_else(|| status(418, "no reply is left"))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        Self { url, received }
    }

    pub fn config(&self, provider: Provider) -> ModelConfig {
        let base_url = Some(self.url.clone());
        ModelConfig { provider, model: "test-medium".into(), base_url, api_key: Some(KEY.into()) }
    }

    pub fn model(&self, provider: Provider) -> HostedModel {
        HostedModel::new(self.config(provider)).unwrap().with_limits(no_retries())
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().clone()
    }
}

pub fn no_retries() -> ModelLimits {
    ModelLimits { retries: 0, ..ModelLimits::default() }
}

/// Also checks that the streamed pieces add up to the text that is returned.
pub async fn complete(model: &dyn Model, request: &ModelRequest) -> Result<ModelReply, ModelFailure> {
    let mut streamed = String::new();
    let outcome = model.complete(request, &mut |piece| streamed.push_str(piece)).await;
    assert_eq!(&streamed, outcome.as_ref().map_or_else(|failure| &failure.partial_text, |reply| &reply.text));
    outcome
}

pub async fn read(provider: Provider, reply: Response) -> Result<ModelReply, ModelFailure> {
    complete(&Mock::start([reply]).await.model(provider), &request()).await
}

pub fn request() -> ModelRequest {
    let tool = |id: &str| ToolSpec { id: id.into(), description: "A tool".into(), input_schema: json!({}) };
    let tools = vec![tool("travel/book"), tool("agent:hotels")];
    ModelRequest { messages: vec![Message::user("hi")], tools, ..ModelRequest::default() }
}

pub fn status(code: u16, body: impl ToString) -> Response {
    let response = Response::builder().status(code).header("content-type", "application/json");
    response.body(Body::from(body.to_string())).unwrap()
}

pub fn whole(text: impl Into<String>) -> Response {
    Response::new(Body::from(text.into()))
}

pub fn pieces<Piece: Into<Bytes> + Send + 'static>(pieces: impl Stream<Item = Piece> + Send + 'static) -> Response {
    Response::new(Body::from_stream(pieces.then(|piece| async {
        tokio::task::yield_now().await;
        Ok::<Bytes, Infallible>(piece.into())
    })))
}

pub fn bytewise(text: &str) -> Response {
    pieces(stream::iter(Vec::from_iter(text.bytes().map(|byte| vec![byte]))))
}

pub fn encode(provider: Provider, events: &[Value]) -> String {
    let encode = |event: &Value| match (provider, event.as_str()) {
        (_, Some(word)) => format!("data: {word}\n\n"),
        (Provider::Ollama, _) => format!("{event}\n"),
        (Provider::Anthropic, _) => format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()),
        _ => format!("data: {event}\n\n"),
    };
    events.iter().map(encode).collect()
}

pub fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

pub fn block(start: Value, deltas: &[Value]) -> Vec<Value> {
    let mut events = vec![json!({"type": "content_block_start", "content_block": start})];
    events.extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "delta": delta})));
    events.push(json!({"type": "content_block_stop"}));
    events
}

pub const TEXT: &str = "Kia ora 🌏";

/// Says [`TEXT`], then calls both tools, the second without arguments. The first call is signed where calls can be.
pub fn sample(provider: Provider) -> Vec<Value> {
    let call = |call: Value| delta(json!({"tool_calls": [call]}));
    let part = |part: Value| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
    match provider {
        Provider::OpenAi => vec![
            delta(json!({"content": "Kia ", "reasoning_content": "hmm"})),
            delta(json!({"content": "ora 🌏"})),
            call(json!({"index": 0, "id": "a", "function": {"name": "travel__book", "arguments": "{\"to\":"},
                "extra_content": {"google": {"thought_signature": "signed"}}})),
            call(json!({"index": 1, "id": "b", "function": {"name": "agent__hotels", "arguments": ""}})),
            call(json!({"index": 0, "function": {"arguments": "\"AKL\"}"}})),
            json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}),
            json!({"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}),
            json!("[DONE]"),
        ],
        Provider::Anthropic => [
            vec![json!({"type": "message_start", "message": {"usage": {"input_tokens": 1000}}})],
            block(json!({"type": "thinking"}), &[json!({"thinking": "hmm"}), json!({"signature": "signed"})]),
            block(json!({"type": "text"}), &[json!({"text": "Kia "}), json!({"text": "ora 🌏"})]),
            block(
                json!({"type": "tool_use", "id": "a", "name": "travel__book"}),
                &[json!({"partial_json": "{\"to\":"}), json!({"partial_json": "\"AKL\"}"})],
            ),
            block(json!({"type": "tool_use", "id": "b", "name": "agent__hotels"}), &[json!({"partial_json": ""})]),
            vec![
                json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 100}}),
            ],
            vec![json!({"type": "message_stop"})],
        ]
        .concat(),
        Provider::Gemini => vec![
            part(json!({"text": "Kia "})),
            part(json!({"text": "ora 🌏"})),
            part(
                json!({"functionCall": {"name": "travel__book", "args": {"to": "AKL"}}, "thoughtSignature": "signed"}),
            ),
            part(json!({"functionCall": {"name": "agent__hotels"}})),
            json!({"candidates": [{"finishReason": "STOP"}],
                "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100}}),
        ],
        Provider::Ollama => vec![
            json!({"message": {"content": "Kia "}}),
            json!({"message": {"content": "ora 🌏"}}),
            json!({"message": {"tool_calls": [
                {"function": {"name": "travel__book", "arguments": {"to": "AKL"}}},
                {"function": {"name": "agent__hotels", "arguments": {}}},
            ]}}),
            json!({"done": true, "prompt_eval_count": 1000, "eval_count": 100}),
        ],
    }
}

pub fn sample_reply(provider: Provider) -> Response {
    whole(encode(provider, &sample(provider)))
}

/// The sample up to and including its first text.
pub fn sample_opening(provider: Provider) -> String {
    let events = sample(provider);
    encode(provider, &events[..=events.iter().position(|event| event.to_string().contains("Kia ")).unwrap()])
}

pub fn calls(reply: &ModelReply) -> Value {
    reply.tool_calls.iter().map(|call| json!([call.tool, call.arguments])).collect()
}

pub fn assert_is_sample(reply: &ModelReply) {
    assert_eq!(reply.text, TEXT);
    assert_eq!(calls(reply), json!([["travel/book", {"to": "AKL"}], ["agent:hotels", {}]]));
    assert_ne!(reply.tool_calls[0].id, reply.tool_calls[1].id);
}
