//! What a run did, as events. A step opens a span, and a `finished` event with the same span closes it.

use agents::model::{ModelRequest, TokenUsage, ToolCall};
use authority::{Answer, ApprovalRequest, Verdict};
use protocol::envelope::Envelope;
use protocol::{Timestamp, Usd};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ForkPoint, Overrides};
use crate::Error;
use crate::identity::Party;
use crate::mandates::GuardAnswer;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TraceEvent {
    /// Rises by one with each event of the run.
    pub seq: u32,
    pub at: Timestamp,
    /// The `seq` of the event that opened this span.
    pub span: u32,
    /// The span that this one is inside.
    pub parent: Option<u32>,
    #[serde(flatten)]
    pub step: Step,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[ts(rename = "TraceStep")]
pub enum Step {
    /// An agent of this project takes a turn.
    Agent {
        agent: String,
        /// Of its file.
        revision: String,
        mandate: RunMandate,
        envelope: Box<Envelope>,
    },
    ModelCall {
        provider: String,
        model: Option<String>,
        /// After a turn's first call, only the messages that are new: the system prompt, the tools and the earlier
        /// messages are those of the calls before it. A trace would otherwise grow with the square of its steps.
        request: Box<ModelRequest>,
    },
    ToolCall {
        /// Unique within one reply of the model.
        call_id: String,
        tool: String,
        /// As JSON text, exactly as the tool gets them.
        arguments: String,
        /// A remote agent says that it made this call; the guard never saw it.
        reported: bool,
    },
    /// A request over HTTP, to a sub-agent or a remote agent.
    Delegation {
        to: String,
        /// What was sent along, if anything was.
        mandate: Option<RunMandate>,
        /// Its every action comes back to this guard.
        enforced: bool,
        request: Box<transport::SentRequest>,
        curl: String,
        envelope: Box<Envelope>,
    },
    /// Has no `finished` event.
    Guard {
        /// Empty for a model call.
        action: String,
        amount_usd: Option<Usd>,
        #[serde(flatten)]
        answer: GuardAnswer,
    },
    Approval {
        request: Box<ApprovalRequest>,
    },
    /// Something that the run went on without. Has no `finished` event.
    Warning {
        message: String,
    },
    Finished(Box<Finish>),
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunMandate {
    pub id: String,
    pub grantor: Party,
    pub grantee: Party,
    pub cap_usd: Option<Usd>,
    pub allowed: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TraceFinish")]
pub struct Finish {
    /// Text, a result, or as much as had arrived before `error`.
    pub output: String,
    pub error: Option<String>,
    /// The guard or a person stopped it before it ran.
    pub refused: bool,
    /// It failed in a way that leaves open whether it took effect.
    pub uncertain: bool,
    /// It was not done: the result comes from the run that this one was forked from, an edit, or the cache.
    pub reused: bool,
    pub tool_calls: Vec<ToolCall>,
    pub usage: Option<TokenUsage>,
    /// The list price of a model call; absent when it is not known.
    pub cost_usd: Option<Usd>,
    pub spent_usd: Option<Usd>,
    /// Money that stays held, because the outcome is not known.
    pub held_usd: Option<Usd>,
    /// Of an approval.
    pub answer: Option<Answer>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub id: String,
    #[serde(default)]
    pub kind: RunKind,
    /// A project agent's name, a URL or a DID; or `SERVER/TOOL`, for a call with no agent.
    pub agent: String,
    /// Absent for an unsigned request to a served agent.
    pub caller: Option<Party>,
    /// It came in through a served agent.
    pub inbound: bool,
    pub session_id: String,
    pub mandate_id: String,
    pub status: RunStatus,
    pub message: String,
    /// As much as had arrived, if it did not finish.
    pub reply: String,
    pub error: Option<Error>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// Absent if any model or agent did not say.
    pub usage: Option<TokenUsage>,
    /// Absent if any price is not known.
    pub cost_usd: Option<Usd>,
    pub spent_usd: Usd,
    /// How many actions the guard denied.
    pub denied: u32,
    pub forked_from: Option<ForkPoint>,
    pub overrides: Option<Overrides>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum RunKind {
    #[default]
    Agent,
    /// One tool call that a person made.
    ByHand,
    /// One tool call that an MCP client made through `mcp guard`.
    Guarded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum RunStatus {
    Running,
    Done,
    Failed,
    Stopped,
    /// Its process ended first.
    Interrupted,
}

impl Finish {
    pub(super) fn may_have_run(&self) -> bool {
        self.error.is_none() || self.uncertain
    }

    pub fn with(output: impl Into<String>) -> Self {
        Self { output: output.into(), ..Self::default() }
    }

    pub fn failed(error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..Self::default() }
    }

    pub fn refused(reason: impl ToString) -> Self {
        Self { refused: true, ..Self::failed(reason) }
    }
}

impl Step {
    /// What a search should find it by.
    pub(super) fn words(&self) -> [&str; 2] {
        match self {
            Self::Agent { agent, envelope, .. } => [agent, &envelope.message],
            Self::ModelCall { provider, model, .. } => [provider, model.as_deref().unwrap_or_default()],
            Self::ToolCall { tool, arguments, .. } => [tool, arguments],
            Self::Delegation { to, .. } => [to, ""],
            Self::Guard { answer, .. } => match answer.decision {
                Verdict::Allow => ["", ""],
                Verdict::Ask => ["ask approval", &answer.reason],
                Verdict::Deny => ["deny denied", &answer.reason],
            },
            Self::Approval { .. } => ["", ""],
            Self::Warning { message } => [message, ""],
            Self::Finished(finish) => [&finish.output, finish.error.as_deref().unwrap_or_default()],
        }
    }
}
