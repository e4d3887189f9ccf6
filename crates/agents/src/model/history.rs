//! Puts a stored conversation in the shape that providers insist on: each call followed by exactly one result.

use super::{Message, ToolCall, ToolResult};

const NO_RESULT: &str = "the run was stopped before this call returned, so it may or may not have taken effect";

pub(super) enum Turn<'a> {
    User(&'a str),
    Assistant { text: &'a str, calls: Vec<(&'a ToolCall, ToolResult)> },
}

/// Calls that were never answered get an error as their result. Stray results and empty replies are left out.
pub(super) fn turns(messages: &[Message]) -> Vec<Turn<'_>> {
    let turns = messages.iter().enumerate().filter_map(|(index, message)| match message {
        Message::User { text } => Some(Turn::User(text)),
        Message::Assistant { text, tool_calls } if !text.trim().is_empty() || !tool_calls.is_empty() => {
            let calls = tool_calls.iter().map(|call| (call, result_of(call, &messages[index + 1..]))).collect();
            Some(Turn::Assistant { text, calls })
        }
        _ => None,
    });
    turns.collect()
}

fn result_of(call: &ToolCall, later: &[Message]) -> ToolResult {
    let mut same_round = later.iter().take_while(|message| !matches!(message, Message::Assistant { .. }));
    let found = same_round.find_map(|message| match message {
        Message::Tool(result) if result.call_id == call.id => Some(result.clone()),
        _ => None,
    });
    found.unwrap_or_else(|| ToolResult { call_id: call.id.clone(), content: NO_RESULT.to_owned(), is_error: true })
}
