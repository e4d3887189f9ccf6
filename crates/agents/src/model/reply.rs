//! The end of a stream as our reply.

use std::collections::HashSet;

use genai::chat::{ContentPart, StopReason, StreamEnd, Usage};
use serde_json::{Map, Value, json};

use super::frames::Seen;
use super::names::ToolNames;
use super::{ModelError, ModelReply, Provider, ProviderData, TokenUsage, ToolCall};

/// `end` is absent when the connection closed without the provider's closing event. The usage is returned in
/// genai's form too, whose cache counts are needed for the price.
pub(super) fn assemble(
    provider: Provider,
    names: &ToolNames,
    text: &str,
    mut seen: Seen,
    end: Option<StreamEnd>,
) -> Result<(ModelReply, Option<Usage>), ModelError> {
    // For the other two, genai reports an end however the connection closes.
    let closed_properly = end.is_some() && matches!(provider, Provider::OpenAi | Provider::Anthropic);
    let end = end.unwrap_or_default();
    let reason = seen.finish_reason.take().map(StopReason::from).or(end.captured_stop_reason);
    let usage = seen.usage.take().or(end.captured_usage);
    let mut tool_calls = match provider {
        Provider::OpenAi => streamed_calls(seen),
        _ => captured_calls(provider, end.captured_content.map(|content| content.into_parts()).unwrap_or_default()),
    };
    let truncated = match reason {
        None if !closed_properly => return Err(ModelError::Cut),
        Some(StopReason::ContentFilter(reason)) => return Err(ModelError::Stopped(reason)),
        Some(StopReason::Other(reason)) if reason == "error" || (text.is_empty() && tool_calls.is_empty()) => {
            return Err(ModelError::Stopped(reason));
        }
        reason => matches!(reason, Some(StopReason::MaxTokens(_))),
    };
    // A call that the token limit stopped before its first argument must not run as a call without any.
    if let Some(last) = tool_calls.last_mut().filter(|last| truncated && last.arguments == json!({})) {
        last.arguments = "".into();
    }
    let mut ids = HashSet::new();
    for call in &mut tool_calls {
        call.tool = names.id(&call.tool);
        // The ids that genai makes up for Gemini repeat.
        if call.id.is_empty() || call.id.starts_with("call#") || !ids.insert(call.id.clone()) {
            call.id = ToolCall::fresh_id();
        }
    }
    let tokens = usage.as_ref().and_then(token_usage);
    Ok((ModelReply { text: text.to_owned(), tool_calls, usage: tokens, cost_usd: None, truncated }, usage))
}

fn streamed_calls(seen: Seen) -> Vec<ToolCall> {
    let mut reasoning = Some(seen.reasoning).filter(|reasoning| !reasoning.is_empty());
    let calls = seen.calls.into_iter().map(|call| {
        let mut data = Map::from_iter(reasoning.take().map(|reasoning| ("reasoning".to_owned(), reasoning.into())));
        if !call.extra_fields.is_empty() {
            data.insert("fields".to_owned(), call.extra_fields.into());
        }
        let arguments = match call.arguments.trim() {
            "" | "null" => json!({}),
            text => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        };
        let provider_data = (!data.is_empty()).then(|| ProviderData { provider: Provider::OpenAi, data: data.into() });
        ToolCall { id: call.id, tool: call.name, arguments, provider_data }
    });
    calls.collect()
}

/// Anthropic's signed thinking travels with the first call after it. Gemini signs calls themselves.
fn captured_calls(provider: Provider, parts: Vec<ContentPart>) -> Vec<ToolCall> {
    let (mut calls, mut thinking) = (Vec::new(), Vec::<Value>::new());
    for part in parts {
        match part {
            ContentPart::ThoughtSignature(signature) => {
                thinking.push(json!({"type": "thinking", "thinking": "", "signature": signature}));
            }
            ContentPart::ReasoningContent(text) => {
                if let Some(block) = thinking.last_mut() {
                    block["thinking"] = text.into();
                }
            }
            ContentPart::Custom(block) => thinking.push(block.data),
            ContentPart::ToolCall(call) => {
                let data = match provider {
                    Provider::Anthropic => (!thinking.is_empty()).then(|| std::mem::take(&mut thinking).into()),
                    _ => call.thought_signatures.map(Value::from),
                };
                calls.push(ToolCall {
                    id: call.call_id,
                    tool: call.fn_name,
                    arguments: if call.fn_arguments.is_null() { json!({}) } else { call.fn_arguments },
                    provider_data: data.map(|data| ProviderData { provider, data }),
                });
            }
            _ => {}
        }
    }
    calls
}

/// No request has no input, so a count of zero means that the server does not count.
fn token_usage(usage: &Usage) -> Option<TokenUsage> {
    let input = usage.prompt_tokens.filter(|tokens| *tokens > 0)?;
    let output = usage.completion_tokens.or_else(|| usage.total_tokens?.checked_sub(input))?;
    Some(TokenUsage { input_tokens: input.try_into().ok()?, output_tokens: output.try_into().ok()? })
}
