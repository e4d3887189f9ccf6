//! Running on from an edited step of an earlier run. What came before it is replayed, not done again.

use std::collections::{HashMap, VecDeque};

use agents::model::{Message, ModelReply, ToolCall};
use authority::Origin;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::recorded::{Recorded, RecordedStep};
use super::start::{Overrides, RunRequest, StartedRun};
use super::{ApprovalMode, Finish};
use crate::{Error, Result, Studio};

#[derive(Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ForkRequest {
    pub run_id: String,
    /// The step to edit, at any depth.
    pub span: u32,
    pub edit: StepEdit,
    /// The original run's, unless set.
    pub mandate: Option<String>,
    pub overrides: Option<Overrides>,
    pub approvals: Option<ApprovalMode>,
}

#[derive(Clone, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum StepEdit {
    /// For an `agent` step: what the agent was asked.
    Message { text: String },
    /// For a `model_call` step: ask the model again.
    Again,
    /// For a `model_call` step: the model says this in its place, and calls no tool.
    Reply { text: String },
    /// For a `tool_call` step: call it with this JSON object, through the guard.
    Arguments { json: String },
    /// For a `tool_call` step: do not call it, and tell the model this.
    Result { text: String },
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ForkPoint {
    pub run_id: String,
    pub span: u32,
}

pub(crate) struct Fork {
    pub point: ForkPoint,
    pub replay: Replay,
    pub effects: Effects,
}

/// The start of one agent's turn, as it went before.
#[derive(Default)]
pub(crate) struct Replay {
    /// The conversation, ending in the request.
    pub messages: Vec<Message>,
    pub rounds: VecDeque<Round>,
}

/// A model's reply, and by call id what came of its calls. One that is not listed is made afresh.
pub(crate) struct Round {
    pub reply: ModelReply,
    pub calls: HashMap<String, Replayed>,
}

pub(crate) enum Replayed {
    Result(Box<Finish>),
    /// A person's text in place of the result. If the model then tries the call again, it gets the real one.
    Edited(String),
    /// The edited step is inside this delegation.
    Delegation(Replay),
}

/// What the original run, and those that it was forked from, did to the world. If the fork makes the very same call
/// after its edit, it gets that result, so that nothing is paid or sent twice.
#[derive(Default)]
pub(crate) struct Effects(Mutex<HashMap<String, Vec<Finish>>>);

impl Effects {
    fn key(agent: &str, tool: &str, arguments: &Value) -> String {
        protocol::canonical::jcs(&serde_json::json!([agent, tool, arguments]))
    }

    /// Each earlier call stands in for one call of the fork.
    pub fn take(&self, agent: &str, tool: &str, arguments: &Value) -> Option<Finish> {
        let mut effects = self.0.lock();
        if effects.is_empty() { None } else { effects.get_mut(&Self::key(agent, tool, arguments))?.pop() }
    }

    fn note(&self, recorded: &Recorded) {
        for call in recorded.steps().filter(|step| step.kind == "tool_call") {
            let inside = || recorded.children(Some(call.span));
            let was_allowed = inside().any(|step| step.decision == "allow");
            // A delegation to one of our agents is not itself an effect; its tool calls are.
            let is_ours = inside().any(|step| {
                step.kind == "delegation" && recorded.children(Some(step.span)).any(|step| step.kind == "agent")
            });
            let may_have_run = call.finish.as_ref().is_none_or(|finish| !finish.reused && finish.may_have_run());
            let agent = recorded.lineage(call.span).find(|step| step.kind == "agent");
            if let (Some(agent), Ok(arguments), true) =
                (agent, serde_json::from_str(&call.arguments), was_allowed && may_have_run && !is_ours)
            {
                self.0.lock().entry(Self::key(&agent.agent, &call.tool, &arguments)).or_default().push(result_of(call));
            }
        }
    }
}

/// Without its money, which was counted when it ran.
fn result_of(call: &RecordedStep) -> Finish {
    match &call.finish {
        Some(finish) => Finish { reused: true, spent_usd: None, held_usd: None, ..finish.clone() },
        None => Finish {
            reused: true,
            uncertain: true,
            ..Finish::failed("the original run ended during this call, so whether it took effect is not known")
        },
    }
}

impl Studio {
    /// The fork is a new run in a new session, and everything after the edit passes the guard as usual.
    pub async fn fork_run(&self, request: ForkRequest) -> Result<StartedRun> {
        let original = self.run_detail(&request.run_id).await?;
        let (recorded, summary) = (Recorded::read(&original)?, original.summary);
        if summary.ended_at.is_none() {
            return Err(Error::refused("the run is still going; stop it first"));
        }
        let top = recorded.children(None).find(|step| step.kind == "agent");
        let top =
            top.ok_or_else(|| Error::refused("a remote agent's steps cannot be replayed; send it another message"))?;
        let mut path: Vec<&RecordedStep> = recorded.lineage(request.span).collect();
        path.reverse();
        let effects = Effects::default();
        effects.note(&recorded);
        let mut ancestor = summary.forked_from.clone();
        while let Some(point) = ancestor {
            let run = self.run_detail(&point.run_id).await?;
            effects.note(&Recorded::read(&run)?);
            ancestor = run.summary.forked_from;
        }
        let replay = plan(&recorded, &path, &request.edit)?;

        let was_default = self
            .authority
            .mandates_starting(&summary.mandate_id)
            .await?
            .first()
            .is_none_or(|stored| stored.origin == Origin::Default);
        let run = RunRequest {
            agent: summary.agent,
            message: match request.edit {
                StepEdit::Message { text } if request.span == top.span => text,
                _ => summary.message,
            },
            caller: summary.caller.filter(|_| !summary.inbound).map(|caller| caller.did.to_string()),
            mandate: request.mandate.or((!was_default).then_some(summary.mandate_id)),
            context: top.envelope["context"].as_object().cloned(),
            overrides: request.overrides.or(summary.overrides),
            approvals: request.approvals,
            ..RunRequest::default()
        };
        self.launch(run, Some(Fork { point: ForkPoint { run_id: summary.id, span: request.span }, replay, effects }))
            .await
    }
}

/// `path` runs from an `agent` step down to the edited one.
fn plan(recorded: &Recorded, path: &[&RecordedStep], edit: &StepEdit) -> Result<Replay> {
    let misfit = || {
        Error::bad_input(
            "that edit does not fit that step: edit an agent's message, a model's reply, or a tool's arguments or result",
        )
    };
    let (turn, below) = path.split_first().filter(|(turn, _)| turn.kind == "agent").ok_or_else(misfit)?;
    let steps = || recorded.children(Some(turn.span));
    let messages = match steps().find(|step| step.kind == "model_call") {
        Some(first) => Vec::deserialize(&first.request["messages"])?,
        None => vec![Message::user(turn.envelope["message"].as_str().unwrap_or_default())],
    };
    let mut replay = Replay { messages, ..Replay::default() };
    let Some(target) = below.first() else {
        let StepEdit::Message { text } = edit else { return Err(misfit()) };
        replay.messages.pop();
        replay.messages.push(Message::user(text));
        return Ok(replay);
    };

    // The calls that were made alongside the edited one belong to its round, and are kept.
    for step in steps().take_while(|step| step.kind != "model_call" || step.span < target.span) {
        match (step.kind.as_str(), &step.finish, replay.rounds.back_mut()) {
            ("model_call", Some(finish), _) => {
                replay.rounds.push_back(Round::saying(finish.output.clone(), finish.tool_calls.clone()))
            }
            ("tool_call", _, Some(round)) if step.span != target.span => {
                drop(round.calls.insert(step.call_id.clone(), Replayed::Result(result_of(step).into())))
            }
            _ => {}
        }
    }
    match (target.kind.as_str(), &below[1..], edit, replay.rounds.back_mut()) {
        ("model_call", [], StepEdit::Again, _) => {}
        ("model_call", [], StepEdit::Reply { text }, _) => {
            replay.rounds.push_back(Round::saying(text.clone(), Vec::new()))
        }
        ("tool_call", [], StepEdit::Result { text }, Some(round)) => {
            round.calls.insert(target.call_id.clone(), Replayed::Edited(text.clone()));
        }
        ("tool_call", [], StepEdit::Arguments { json }, Some(round)) => {
            let call = round.reply.tool_calls.iter_mut().find(|call| call.id == target.call_id).ok_or_else(misfit)?;
            call.arguments = super::inbox::read_arguments(json)?;
        }
        ("tool_call", [_delegation, inside @ ..], _, Some(round)) => {
            round.calls.insert(target.call_id.clone(), Replayed::Delegation(plan(recorded, inside, edit)?));
        }
        _ => return Err(misfit()),
    }
    Ok(replay)
}

impl Round {
    fn saying(text: String, tool_calls: Vec<ToolCall>) -> Self {
        Self {
            reply: ModelReply { text, tool_calls, usage: None, cost_usd: None, truncated: false },
            calls: HashMap::new(),
        }
    }
}
