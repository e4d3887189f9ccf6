//! The bodies of `/v1/run` and `/v1/resume`, for both ends.

use protocol::Did;
use protocol::envelope::{Envelope, HistoryTurn};
use protocol::request_signature::RequestSignature;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use crate::identity::now;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunBody {
    pub message: String,
    /// Who the request is for. It is inside the signed body, so it cannot be replayed to another agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Did>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    /// Leave it empty unless `AgentCard::wants_history`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<HistoryTurn>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub context: Map<String, Value>,
    #[serde(default)]
    pub stream: bool,
}

impl RunBody {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// `signature` was made here or has been verified.
    pub(crate) fn into_envelope(self, signature: Option<RequestSignature>) -> Envelope {
        let mut envelope = Envelope { to: self.to, history: self.history, ..Envelope::new(self.message, now()) };
        for (field, given) in [(&mut envelope.session_id, self.session_id), (&mut envelope.message_id, self.message_id)]
        {
            if let Some(id) = given.filter(|id| !id.is_empty()) {
                *field = id;
            }
        }
        if let Some(signature) = signature {
            envelope.timestamp = signature.timestamp.parse().unwrap_or(envelope.timestamp);
            envelope.from = Some(signature.did);
            envelope.nonce = Some(signature.nonce);
            envelope.signature = Some(signature.signature);
        }
        envelope.with_context(self.context)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunReply {
    pub message: String,
    /// An agent may leave it empty; the server then answers with the request's.
    pub session_id: String,
    pub artifacts: Vec<Value>,
    pub usage: ReportedUsage,
}

impl RunReply {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// Only `message` is required: agents differ in the rest, and a reply is not lost over its trimmings.
    pub(crate) fn read(mut json: Value, session_id: &str) -> Option<Self> {
        Some(Self {
            message: json["message"].as_str()?.to_owned(),
            session_id: json["sessionId"].as_str().unwrap_or(session_id).to_owned(),
            usage: ReportedUsage::deserialize(&json["usage"]).unwrap_or_default(),
            artifacts: serde_json::from_value(json["artifacts"].take()).unwrap_or_default(),
        })
    }
}

/// A count that is absent is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReportedUsage {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "number")]
    pub input_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "number")]
    pub output_tokens: Option<u64>,
}

/// What an agent reports while it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum StreamEvent {
    Token {
        delta: String,
    },
    Thinking {
        delta: String,
    },
    ToolCall {
        #[serde(default)]
        id: String,
        name: String,
        #[serde(default)]
        args: Value,
    },
    ToolResult {
        #[serde(default)]
        id: String,
        #[serde(default)]
        result: Value,
    },
    ApprovalRequired {
        id: String,
        #[serde(default)]
        action: Value,
    },
}

impl StreamEvent {
    pub(crate) const TYPES: [&str; 5] = ["token", "thinking", "tool_call", "tool_result", "approval_required"];
}

/// A caller's answer to `approval_required`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResumeBody {
    pub session_id: String,
    pub approval_id: String,
    pub decision: ResumeDecision,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub payload: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Did>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ResumeDecision {
    Approve,
    Edit,
    Reject,
    Respond,
}
