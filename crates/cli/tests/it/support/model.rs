use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::{RUNTIME, Sandbox, items};

/// What the mock model does with one request.
pub enum Turn {
    Say(&'static str),
    /// Calls, all at once, the offered tools whose names end like this.
    Call(Vec<(&'static str, Value)>),
    /// Streams these `delta` objects and then ends properly.
    Deltas(Vec<Value>),
    /// Streams this text and then hangs up.
    Cut(&'static str),
    Fail(u16, String),
}

#[derive(Clone, Debug)]
pub struct Received {
    pub authorization: String,
    pub body: Value,
}

#[derive(Default)]
struct Log {
    turns: VecDeque<Turn>,
    received: Vec<Received>,
}

/// An OpenAI-compatible server on loopback. Like the real one, it refuses a history with an unanswered tool call.
pub struct MockModel {
    log: Arc<Mutex<Log>>,
    server: tokio::task::JoinHandle<()>,
}

impl MockModel {
    pub const KEY: &str = "sk-mock-3f9a1c77e0b2d4";

    /// Becomes the sandbox's `openai` provider. Each request takes the next turn, and costs 10 + 5 tokens.
    pub fn start(sandbox: &mut Sandbox, turns: impl IntoIterator<Item = Turn>) -> Self {
        let log = Arc::new(Mutex::new(Log { turns: turns.into_iter().collect(), received: Vec::new() }));
        let router = Router::new().route("/v1/chat/completions", axum::routing::post(complete)).with_state(log.clone());
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        sandbox.set("OPENAI_BASE_URL", &format!("http://{}/v1", listener.local_addr().unwrap()));
        sandbox.set("OPENAI_API_KEY", Self::KEY);
        Self { log, server: RUNTIME.spawn(async { axum::serve(listener, router).await.unwrap() }) }
    }

    pub fn received(&self) -> Vec<Received> {
        self.log.lock().unwrap().received.clone()
    }
}

impl Drop for MockModel {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn complete(State(log): State<Arc<Mutex<Log>>>, headers: HeaderMap, Json(body): Json<Value>) -> Response {
    let authorization = headers.get("authorization").map_or("", |value| value.to_str().unwrap()).to_owned();
    let mut log = log.lock().unwrap();
    log.received.push(Received { authorization, body: body.clone() });
    if has_unanswered_call(&body) {
        return failure(400, "every tool call needs its result");
    }
    let call = |(index, (name, arguments)): (usize, (&str, Value))| {
        let mut offered = items(&body["tools"]).map(|tool| tool["function"]["name"].as_str().unwrap());
        let name = offered.find(|offered| offered.ends_with(name)).unwrap_or(name);
        let id = format!("call_{}_{index}", items(&body["messages"]).count());
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]})
    };
    let words = |text: &str| text.split_inclusive(' ').map(|word| json!({"content": word})).collect::<Vec<_>>();
    let (deltas, is_whole) = match log.turns.pop_front() {
        Some(Turn::Say(text)) => (words(text), true),
        Some(Turn::Cut(text)) => (words(text), false),
        Some(Turn::Call(calls)) => (calls.into_iter().enumerate().map(call).collect(), true),
        Some(Turn::Deltas(deltas)) => (deltas, true),
        Some(Turn::Fail(status, message)) => return failure(status, &message),
        None => return failure(400, "the mock has no turn left"),
    };
    let reason = if deltas.iter().any(|delta| delta.get("tool_calls").is_some()) { "tool_calls" } else { "stop" };
    let mut events: Vec<_> =
        deltas.iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta}]}).to_string()).collect();
    if is_whole {
        let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15});
        events.push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}).to_string());
        events.extend([json!({"choices": [], "usage": usage}).to_string(), "[DONE]".to_owned()]);
    }
    let stream: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    ([("content-type", "text/event-stream")], stream).into_response()
}

fn has_unanswered_call(request: &Value) -> bool {
    let messages = || items(&request["messages"]);
    let answered: BTreeSet<_> = messages().filter_map(|message| message["tool_call_id"].as_str()).collect();
    let mut calls = messages().flat_map(|message| items(&message["tool_calls"]));
    calls.any(|call| !answered.contains(call["id"].as_str().unwrap_or_default()))
}

fn failure(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({"error": {"message": message}}))).into_response()
}
