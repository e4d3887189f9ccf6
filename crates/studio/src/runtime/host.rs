//! What the agent loop is given for a turn: its model and tools, each call of them guarded and traced.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use agents::model::{Message, ModelReply, ModelRequest, Script, ToolCall, ToolSpec};
use agents::turn::Host;
use async_trait::async_trait;
use authority::{Outcome, Used};
use parking_lot::Mutex;
use serde_json::Value;

use super::Turn;
use super::actions::model_action;
use super::fork::{Replayed, Round};
use super::gate::Gate;
use super::run::{Scope, Unfinished};
use super::trace::{Finish, Step};
use crate::project::Engine;
use crate::trial::Mind;
use crate::{Error, Result, now};

/// Errs high, since it is charged against a limit when a provider reports no usage.
const BYTES_PER_TOKEN: usize = 3;
/// Providers refuse a `max_tokens` above their model's own, so a roomy budget is not passed on as one.
const SMALLEST_REPLY_LIMIT: u64 = 4096;

/// What the loop needs, made ready once for the turn.
pub(super) struct Prepared {
    turn: Turn,
    model: Mind,
    /// With no messages.
    request: ModelRequest,
    /// A sub-agent's words go to its caller, not to the person.
    speaks_aloud: bool,
    traced_messages: AtomicUsize,
    /// In a fork: the model's replies that are still to be replayed, and what came of the current one's calls.
    rounds: Mutex<VecDeque<Round>>,
    replayed_calls: Mutex<HashMap<String, Replayed>>,
}

impl Turn {
    pub(super) async fn prepare(self, speaks_aloud: bool, rounds: VecDeque<Round>) -> Result<Prepared> {
        let (studio, agent) = (self.scope.studio(), &self.agent);
        studio.require_trust(std::slice::from_ref(agent)).await?;
        let model = match (&agent.engine, &studio.trial) {
            (Engine::Remote(_), _) => {
                return Err(Error::refused(format!("{} runs elsewhere, and cannot be served from here", agent.name)));
            }
            (_, Some(trial)) => Mind::OnTrial(trial.clone(), agent.clone()),
            (Engine::Hosted(provider), None) => {
                let name = agent.manifest.model.as_deref().unwrap_or_default();
                Mind::Own(Box::new(studio.hosted_model(*provider, name).await?))
            }
            (Engine::Scripted, None) => {
                Mind::Own(Box::new(agent.settings.script.clone().unwrap_or_else(Script::default)))
            }
        };
        let toolbox = studio.toolbox(agent).await;
        let mut warnings = toolbox.problems;
        let skills = agent
            .skills()
            .filter_map(|skill| studio.project.skill(skill).map_err(|error| warnings.push(error.message)).ok());
        let system: Vec<String> = agent.manifest.system_prompt.iter().cloned().chain(skills).collect();
        for message in warnings {
            self.scope.open(Step::Warning { message });
        }
        let tools: Vec<ToolSpec> =
            toolbox.tools.into_iter().chain(agent.sub_agents().map(|callee| self.sub_agent_tool(callee))).collect();
        let request = ModelRequest {
            system: (!system.is_empty()).then(|| system.join("\n\n")),
            messages: Vec::new(),
            tools,
            temperature: agent.settings.temperature,
            max_tokens: agent.settings.max_tokens,
            parallel_tool_calls: agent.settings.parallel_tool_calls,
        };
        Ok(Prepared {
            turn: self,
            model,
            request,
            speaks_aloud,
            rounds: rounds.into(),
            replayed_calls: Mutex::default(),
            traced_messages: AtomicUsize::new(0),
        })
    }
}

impl Prepared {
    fn open_model_call(&self, request: &ModelRequest) -> Scope {
        let Turn { scope, agent, .. } = &self.turn;
        let provider = agent.manifest.provider.clone().unwrap_or_default();
        let model = agent.manifest.model.clone().filter(|_| agent.engine != Engine::Scripted);
        let request = match self.traced_messages.swap(request.messages.len(), Ordering::Relaxed) {
            0 => request.clone(),
            traced => ModelRequest {
                system: None,
                messages: request.messages[traced..].to_vec(),
                tools: Vec::new(),
                ..*request
            },
        };
        scope.open(Step::ModelCall { provider, model, request: Box::new(request) })
    }

    fn replay_round(&self, messages: &[Message]) -> Option<ModelReply> {
        let round = self.rounds.lock().pop_front();
        let (reply, calls) = round.map(|round| (round.reply, round.calls)).unzip();
        *self.replayed_calls.lock() = calls.unwrap_or_default();
        let reply = reply?;
        let scope = self.open_model_call(&ModelRequest { messages: messages.to_vec(), ..self.request.clone() });
        scope.finish(Finish { reused: true, tool_calls: reply.tool_calls.clone(), ..Finish::with(&reply.text) });
        Some(reply)
    }
}

#[async_trait]
impl Host for Prepared {
    type Error = Unfinished;

    async fn complete(&self, messages: &[Message]) -> std::result::Result<ModelReply, Unfinished> {
        if let Some(reply) = self.replay_round(messages) {
            return Ok(reply);
        }
        let Turn { scope, chain, .. } = &self.turn;
        let run = &scope.run;
        if run.tokens_left() == 0 {
            return Err(Error::refused(format!(
                "the run has used its {} tokens; raise studio.tokenBudget if it needs more",
                run.token_budget
            ))
            .into());
        }
        let permit = match scope.pass(chain, Value::Null, |_| model_action()).await {
            Gate::Open(_, permit) => permit,
            Gate::Closed(refusal) => return Err(Error::refused(refusal.error.unwrap_or_default()).into()),
        };
        let tokens_left = permit.tokens_left.unwrap_or(u64::MAX).min(run.tokens_left());
        let max_tokens =
            self.request.max_tokens.map(u64::from).or((tokens_left < SMALLEST_REPLY_LIMIT).then_some(tokens_left));
        let request = ModelRequest {
            messages: messages.to_vec(),
            max_tokens: max_tokens.map(|most| most.min(tokens_left) as u32),
            ..self.request.clone()
        };
        let scope = self.open_model_call(&request);

        let (started, mut partial) = (Instant::now(), String::new());
        let mut on_text = |delta: &str| {
            partial.push_str(delta);
            if self.speaks_aloud {
                run.say(scope.span.unwrap_or_default(), delta);
            }
        };
        let result = scope.within(permit.time_left, self.model.complete(&request, &mut on_text)).await;
        let result = result.flatten();

        let reply = result.as_ref().ok();
        let (usage, cost_usd) = (reply.and_then(|reply| reply.usage), reply.and_then(|reply| reply.cost_usd));
        let tool_calls = reply.map(|reply| reply.tool_calls.clone()).unwrap_or_default();
        let estimate =
            || ((serde_json::json!([request, tool_calls]).to_string().len() + partial.len()) / BYTES_PER_TOKEN) as u64;
        let tokens = usage
            .map_or_else(|| if reply.is_some() || !partial.is_empty() { estimate() } else { 0 }, |usage| usage.total());
        run.add_usage(usage, tokens, cost_usd);
        scope.finish(Finish {
            error: result.as_ref().err().map(ToString::to_string),
            tool_calls,
            usage,
            cost_usd,
            ..Finish::with(reply.map_or(&partial, |reply| &reply.text))
        });
        if reply.is_some_and(|reply| reply.truncated) {
            scope.open(Step::Warning {
                message: "the model stopped at its token limit, so this reply is cut short".to_owned(),
            });
        }
        let used = Used { tokens, time: started.elapsed() };
        run.studio.authority.settle(permit, Outcome::Done, used, now()).await.map_err(Error::from)?;
        result.map_err(|error| Unfinished { error, partial })
    }

    async fn call(&self, call: &ToolCall) -> Message {
        let turn = &self.turn;
        let arguments = format!("{:#}", call.arguments);
        let scope = turn.scope.open(Step::ToolCall {
            call_id: call.id.clone(),
            tool: call.tool.clone(),
            arguments,
            reported: false,
        });
        let replayed = self.replayed_calls.lock().remove(&call.id);
        let finish = match (replayed, call.object()) {
            (Some(Replayed::Result(finish)), _) => {
                // It has stood in for one call, and must not for a second.
                if finish.may_have_run() {
                    scope.run.effects.take(&turn.agent.name, &call.tool, &call.arguments);
                }
                *finish
            }
            (Some(Replayed::Edited(text)), _) => Finish { reused: true, ..Finish::with(text) },
            (Some(Replayed::Delegation(replay)), _) => {
                turn.call(
                    &Scope { replay: Some(Arc::new(replay.into())), ..scope.clone() },
                    &call.tool,
                    call.arguments.clone(),
                )
                .await
            }
            (None, Err(malformed)) => Finish::refused(malformed),
            (None, Ok(_)) => turn.call(&scope, &call.tool, call.arguments.clone()).await,
        };
        let result = finish.error.as_ref().map_or_else(|| call.succeeded(&finish.output), |error| call.failed(error));
        scope.finish(finish);
        result
    }
}
