//! Our request as genai's.

use genai::chat::{self, ChatMessage, ChatOptions, ChatRequest, ContentPart, MessageContent, ReasoningEffort};
use serde_json::{Map, Value, json};

use super::history::{Turn, turns};
use super::names::{ToolNames, plain_characters};
use super::{ModelRequest, Provider, ToolCall, ToolResult, schema};

pub(super) fn translate(provider: Provider, request: &ModelRequest, names: &ToolNames) -> (ChatRequest, ChatOptions) {
    let turns = turns(&request.messages);
    let system = request.system.clone().filter(|system| !system.trim().is_empty());
    let tools = request.tools.iter().map(|tool| {
        chat::Tool::new(names.name(&tool.id))
            .with_description(&tool.description)
            .with_schema(schema::for_provider(&tool.input_schema))
    });
    let mut chat = ChatRequest { tools: (!request.tools.is_empty()).then(|| tools.collect()), ..Default::default() };

    let mut options = ChatOptions::default()
        .with_capture_usage(true)
        .with_capture_tool_calls(provider != Provider::OpenAi)
        .with_capture_reasoning_content(provider == Provider::Anthropic);
    options.temperature = request.temperature;
    options.max_tokens = request.max_tokens;

    let parallel = request.parallel_tool_calls.filter(|_| chat.tools.is_some());
    if provider == Provider::OpenAi {
        let mut body = json!({"messages": chat_completion_messages(system, &turns, names)});
        if let Some(parallel) = parallel {
            body["parallel_tool_calls"] = parallel.into();
        }
        // A budget is not sent, but stops genai from cutting names such as `mistral-medium` down to an effort.
        return (chat, options.with_extra_body(body).with_reasoning_effort(ReasoningEffort::Budget(0)));
    }
    if provider == Provider::Anthropic && parallel == Some(false) {
        options.extra_body = Some(json!({"tool_choice": {"type": "auto", "disable_parallel_tool_use": true}}));
    }
    chat.system = system;
    chat.messages = turns.iter().flat_map(|turn| genai_messages(provider, turn, names)).collect();
    (chat, options)
}

/// Written here because genai has no place for the extra fields of a call.
fn chat_completion_messages(system: Option<String>, turns: &[Turn], names: &ToolNames) -> Vec<Value> {
    let mut messages = Vec::from_iter(system.map(|system| json!({"role": "system", "content": system})));
    for turn in turns {
        let (text, calls) = match turn {
            Turn::Assistant { text, calls } => (text, calls),
            Turn::User(text) => {
                messages.push(json!({"role": "user", "content": text}));
                continue;
            }
        };
        let mut message = json!({"role": "assistant", "content": text});
        let mut tool_calls = Vec::new();
        for (call, _) in calls {
            let data = call.data_for(Provider::OpenAi).unwrap_or(&Value::Null);
            if let Some(reasoning) = data.get("reasoning") {
                message["reasoning_content"] = reasoning.clone();
            }
            let mut entry = Value::from(data["fields"].as_object().cloned().unwrap_or_default());
            entry["id"] = call.id.as_str().into();
            entry["type"] = "function".into();
            entry["function"] = json!({"name": names.name(&call.tool), "arguments": arguments(call).to_string()});
            tool_calls.push(entry);
        }
        if !tool_calls.is_empty() {
            message["tool_calls"] = tool_calls.into();
        }
        messages.push(message);
        for (call, result) in calls {
            messages.push(json!({"role": "tool", "tool_call_id": call.id, "content": labelled(result)}));
        }
    }
    messages
}

fn genai_messages(provider: Provider, turn: &Turn, names: &ToolNames) -> Vec<ChatMessage> {
    let (text, calls) = match turn {
        Turn::User(text) => return vec![ChatMessage::user(*text)],
        Turn::Assistant { text, calls } => (*text, calls),
    };
    let (mut said, mut results) = (Vec::new(), Vec::new());
    if !text.trim().is_empty() {
        said.push(ContentPart::from_text(text));
    }
    for (call, result) in calls {
        let data = call.data_for(provider).cloned();
        let mut sent = chat::ToolCall {
            call_id: call.id.clone(),
            fn_name: names.name(&call.tool),
            fn_arguments: arguments(call),
            thought_signatures: None,
        };
        if provider == Provider::Anthropic {
            // The id may come from another provider, and Anthropic is strict about its characters.
            sent.call_id = plain_characters(&call.id);
            let thinking = data.as_ref().and_then(Value::as_array).into_iter().flatten();
            said.extend(thinking.map(|block| ContentPart::from_custom(block.clone(), None)));
            let block = json!({
                "type": "tool_result",
                "tool_use_id": sent.call_id,
                "content": result.content,
                "is_error": result.is_error,
            });
            results.push(ContentPart::from_custom(block, None));
        } else {
            sent.thought_signatures = data.and_then(|data| serde_json::from_value(data).ok());
            results.push(ContentPart::ToolResponse(chat::ToolResponse::from_tool_call(&sent, labelled(result))));
        }
        said.push(ContentPart::ToolCall(sent));
    }
    // genai keeps only the last result of a message to Ollama.
    let results_per_message = if provider == Provider::Ollama { 1 } else { usize::MAX };
    let results = results.chunks(results_per_message).map(|parts| ChatMessage::tool(MessageContent::from_parts(parts)));
    std::iter::once(ChatMessage::assistant(MessageContent::from_parts(said))).chain(results).collect()
}

/// Providers refuse a history that holds malformed arguments, even their own. The call's result quotes them.
fn arguments(call: &ToolCall) -> Value {
    call.object().cloned().unwrap_or_else(|_| Map::new()).into()
}

/// For providers whose results have no error flag.
fn labelled(result: &ToolResult) -> String {
    if result.is_error { format!("Error: {}", result.content) } else { result.content.clone() }
}
