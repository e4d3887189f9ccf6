//! What stands between a trial and the world.

use agents::mcp::McpTool;
use agents::model::{ModelReply, ModelRequest, TokenUsage};
use async_trait::async_trait;
use authority::{Answer, ApprovalRequest};
use protocol::Usd;
use protocol::envelope::HistoryTurn;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use std::sync::Arc;

use crate::Result;
use crate::mandates::GuardAnswer;
use crate::runtime::{Callee, RunSummary, TraceEvent};

/// The real thing. Nothing happens, and no key or trust is needed, unless it is awaited.
pub type Live<'a, T> = futures::future::BoxFuture<'a, T>;

/// Each call reaches it only after the guard has allowed that call.
#[async_trait]
pub trait Harness: Send + Sync {
    async fn complete(&self, call: ModelCall<'_>, live: Live<'_, Result<ModelReply>>) -> Result<ModelReply>;

    async fn list_tools(&self, server: &str, live: Live<'_, Result<Vec<McpTool>>>) -> Result<Vec<McpTool>>;

    /// `live` fails if the tool is not trusted. What the tool itself says, good or bad, is a [`Reply`].
    async fn call_tool(&self, call: ToolUse<'_>, live: Live<'_, Result<Reply>>) -> Reply;

    /// Looks up an agent that runs elsewhere, by its name in the project, its URL or its DID. With `None` it is taken
    /// to be there, and only the harness can answer for it.
    async fn find_remote(&self, _name: &str, _live: Live<'_, Result<Remote>>) -> Result<Option<Remote>> {
        Ok(None)
    }

    async fn call_remote(&self, call: RemoteCall<'_>, live: Live<'_, Reply>) -> Reply;

    /// A saga's message to a provider that runs elsewhere.
    async fn call_provider(&self, call: ProviderCall<'_>, _live: Live<'_, Reply>) -> Reply {
        Reply::failed(format!("{} is not part of this trial", call.provider))
    }

    /// Plays the person in a run whose approvals are set to wait. A saga's questions are answered from the inbox.
    fn answer(&self, request: &ApprovalRequest) -> Answer;

    /// A trial's runs are not stored: this is their only record.
    fn observe(&self, observed: Observed<'_>);

    /// The conversation so far, for an agent that does not remember it.
    fn earlier_turns(&self) -> Vec<HistoryTurn> {
        Vec::new()
    }
}

pub enum Observed<'a> {
    /// A run has started or ended.
    Run(&'a RunSummary),
    Event {
        run_id: &'a str,
        event: &'a Arc<TraceEvent>,
    },
    /// What the guard said to a saga's step.
    StepGuard {
        step: &'a str,
        action: &'a str,
        answer: &'a GuardAnswer,
    },
    /// A saga tells one of the project's own agents to commit.
    Commit {
        provider: &'a str,
        params: &'a Value,
    },
    /// A saga's step that had taken effect, or may have, was undone.
    Undone {
        step: &'a str,
    },
}

pub struct ModelCall<'a> {
    /// The name of the project agent whose turn it is.
    pub agent: &'a str,
    /// `PROVIDER/MODEL`. Absent for a script, which costs nothing and needs nothing.
    pub model: Option<&'a str>,
    pub request: &'a ModelRequest,
}

pub struct ToolUse<'a> {
    /// `SERVER/TOOL`.
    pub id: &'a str,
    pub arguments: &'a Value,
    /// As `tools.json` marks it.
    pub read_only: bool,
}

/// Where an agent is and how it wants to be called. It holds no secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct Remote(pub(crate) Callee);

pub struct RemoteCall<'a> {
    /// As it was given to [`Harness::find_remote`].
    pub name: &'a str,
    pub message: &'a str,
    pub history: &'a [HistoryTurn],
    /// The span of the tool call that hands work over. Absent when the run itself is of this agent.
    pub within: Option<u32>,
}

pub struct ProviderCall<'a> {
    pub provider: &'a str,
    pub capability: &'a str,
    /// `reserve`, `commit` or `cancel`.
    pub message: &'static str,
    pub params: &'a Value,
}

/// What a tool, a remote agent or a provider said.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Reply {
    pub output: String,
    pub error: Option<String>,
    /// It failed in a way that leaves open whether it took effect.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uncertain: bool,
    /// A tool's structured content, or the result of a provider's commit.
    pub structured: Option<Value>,
    pub price_usd: Option<Usd>,
    /// What a remote agent's receipt said that it spent, once that receipt had been verified.
    pub receipted_usd: Option<Usd>,
    pub usage: Option<TokenUsage>,
    /// What a remote agent said along the way. A live reply has none: they are in the trace already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reported: Vec<Reported>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reported {
    Call { tool: String, arguments: Value, output: String },
    Question { action: String, arguments: Value },
}

impl Reply {
    pub fn with(output: impl Into<String>) -> Self {
        Self { output: output.into(), ..Self::default() }
    }

    pub fn failed(error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..Self::default() }
    }
}
