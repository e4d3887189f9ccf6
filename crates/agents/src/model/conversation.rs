//! A conversation in a form that belongs to no provider, so that it can be stored and continued on another.

use protocol::Usd;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::Provider;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ModelRequest {
    pub system: Option<String>,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    /// `None` leaves it to the provider. Gemini and Ollama have no such setting.
    pub parallel_tool_calls: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ModelReply {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    /// `None` when the provider did not say.
    pub usage: Option<TokenUsage>,
    /// The list price. `None` when the usage or the price is unknown.
    pub cost_usd: Option<Usd>,
    /// The model stopped at its token limit.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "role", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(rename = "ModelMessage")]
pub enum Message {
    User { text: String },
    Assistant { text: String, tool_calls: Vec<ToolCall> },
    Tool(ToolResult),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolSpec {
    pub id: String,
    pub description: String,
    pub input_schema: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    /// Unique within one reply.
    pub id: String,
    /// The id of a [`ToolSpec`], or whatever name the model made up.
    pub tool: String,
    /// An object, unless the model wrote something else: read it with [`ToolCall::object`].
    pub arguments: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub provider_data: Option<ProviderData>,
}

/// Signatures and the like, which a provider attaches to a call and demands back on later turns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ProviderData {
    pub provider: Provider,
    pub data: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    pub call_id: String,
    pub content: String,
    pub is_error: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenUsage {
    #[ts(type = "number")]
    pub input_tokens: u64,
    #[ts(type = "number")]
    pub output_tokens: u64,
}

/// Worded for the model, which can try again.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the tool was not called, because its arguments must be one complete JSON object and were: {0}")]
pub struct MalformedArguments(String);

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into() }
    }

    pub fn assistant(text: impl Into<String>) -> Self {
        Self::Assistant { text: text.into(), tool_calls: Vec::new() }
    }
}

impl From<ModelReply> for Message {
    fn from(reply: ModelReply) -> Self {
        Self::Assistant { text: reply.text, tool_calls: reply.tool_calls }
    }
}

impl ToolCall {
    pub fn object(&self) -> Result<&Map<String, Value>, MalformedArguments> {
        let excerpt = |text: &str| MalformedArguments(text.chars().take(200).collect());
        match &self.arguments {
            Value::Object(arguments) => Ok(arguments),
            Value::String(text) => Err(excerpt(text)),
            other => Err(excerpt(&other.to_string())),
        }
    }

    pub fn succeeded(&self, content: impl Into<String>) -> Message {
        Message::Tool(ToolResult { call_id: self.id.clone(), content: content.into(), is_error: false })
    }

    pub fn failed(&self, reason: impl Into<String>) -> Message {
        Message::Tool(ToolResult { call_id: self.id.clone(), content: reason.into(), is_error: true })
    }

    pub(super) fn fresh_id() -> String {
        format!("call_{}", uuid::Uuid::new_v4().simple())
    }

    pub(super) fn data_for(&self, provider: Provider) -> Option<&Value> {
        self.provider_data.as_ref().filter(|attached| attached.provider == provider).map(|attached| &attached.data)
    }
}

impl TokenUsage {
    pub fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}
