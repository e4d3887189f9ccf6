//! Watches a stream's raw frames for what genai misses: its size, errors and cuts that it passes over, and
//! chat-completion tool calls, which it merges by index alone and strips of their extra fields.

use genai::chat::{ChatFrameSink, FrameCtx, RawFrameRef, Usage};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::sync::Notify;

use super::Provider;

pub(super) struct FrameWatcher {
    provider: Provider,
    pub seen: Mutex<Seen>,
    pub arrived: Notify,
}

#[derive(Default)]
pub(super) struct Seen {
    pub bytes: usize,
    pub error: Option<Value>,
    /// genai skips an Anthropic event that has no name, as happens when a read ends between a CR and its LF.
    pub skipped_event: bool,
    pub finish_reason: Option<String>,
    pub usage: Option<Usage>,
    pub reasoning: String,
    pub calls: Vec<StreamedCall>,
}

#[derive(Default)]
pub(super) struct StreamedCall {
    index: Option<u64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    pub extra_fields: Map<String, Value>,
}

impl FrameWatcher {
    pub fn new(provider: Provider) -> Self {
        Self { provider, seen: Mutex::default(), arrived: Notify::new() }
    }
}

impl ChatFrameSink for FrameWatcher {
    fn on_frame(&self, _: &FrameCtx, frame: RawFrameRef<'_>) {
        let mut seen = self.seen.lock();
        seen.bytes += frame.data.len();
        match self.provider {
            Provider::OpenAi => seen.read_chat_completion(&frame.json().unwrap_or_default()),
            Provider::Ollama => seen.read_ollama(frame.json().unwrap_or_default()),
            Provider::Anthropic => seen.skipped_event |= frame.event.is_none() && !frame.data.is_empty(),
            Provider::Gemini => {}
        }
        self.arrived.notify_one();
    }
}

impl Seen {
    fn read_ollama(&mut self, line: Value) {
        if line["done"] == true {
            self.finish_reason = Some(line["done_reason"].as_str().unwrap_or("stop").to_owned());
        } else if !line["error"].is_null() {
            self.error = Some(line);
        }
    }

    fn read_chat_completion(&mut self, chunk: &Value) {
        let choice = &chunk["choices"][0];
        if chunk["usage"].is_object() {
            self.usage = serde_json::from_value(chunk["usage"].clone()).ok();
        }
        if let Some(reason) = text_of(&choice["finish_reason"]) {
            self.finish_reason = Some(reason.to_owned());
        }
        self.reasoning += text_of(&choice["delta"]["reasoning_content"]).unwrap_or_default();
        for fragment in choice["delta"]["tool_calls"].as_array().into_iter().flatten() {
            self.add_fragment(fragment);
        }
    }

    fn add_fragment(&mut self, fragment: &Value) {
        let (index, id) = (fragment["index"].as_u64(), text_of(&fragment["id"]));
        let name = text_of(&fragment["function"]["name"]);
        let arguments = match &fragment["function"]["arguments"] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            whole => whole.to_string(),
        };
        // Servers leave out indexes, give every call index 0, repeat ids and names, or make up an id per fragment.
        let at_index = |call: &StreamedCall| index.is_none() || call.index == index;
        let by_id = self.calls.iter().rposition(|call| at_index(call) && id == Some(call.id.as_str()));
        let open = by_id.or_else(|| self.calls.iter().rposition(at_index)).filter(|&position| {
            let call = &self.calls[position];
            let another_id = id.is_some() && by_id.is_none();
            let second_object = || arguments.starts_with('{') && serde_json::from_str::<Value>(&call.arguments).is_ok();
            name.is_none() || call.name.is_empty() || !(another_id || second_object())
        });
        let position = open.unwrap_or_else(|| {
            self.calls.push(StreamedCall { index, ..StreamedCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[position];
        if call.id.is_empty() {
            call.id += id.unwrap_or_default();
        }
        if let Some(name) = name.filter(|name| *name != call.name) {
            call.name += name;
        }
        call.arguments += &arguments;
        for (key, value) in fragment.as_object().into_iter().flatten() {
            if !value.is_null() && !["index", "id", "type", "function"].contains(&key.as_str()) {
                call.extra_fields.insert(key.clone(), value.clone());
            }
        }
    }
}

fn text_of(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
