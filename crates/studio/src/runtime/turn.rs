//! A project agent's turn, with the guard before every step.

use std::sync::Arc;

use agents::model::Message;
use agents::turn::{TurnError, take_turn};
use authority::{Action, TrustedChain};
use futures::future::BoxFuture;
use protocol::Did;
use protocol::envelope::Envelope;
use serde_json::Value;

use super::fork::Replay;
use super::gate::Gate;
use super::run::{Scope, TurnResult, Unfinished, stopped};
use super::sessions::Session;
use super::trace::{Finish, Step};
use crate::Error;
use crate::project::Agent;

pub const DEFAULT_MAX_STEPS: u32 = 25;

/// An agent at work on one request.
pub(crate) struct Turn {
    pub scope: Scope,
    pub agent: Arc<Agent>,
    /// Who the agent is.
    pub did: Did,
    pub chain: TrustedChain,
    pub envelope: Envelope,
}

impl Turn {
    /// Boxed, because the future of a whole turn is too deep for its callers to hold inline.
    pub fn take(self) -> BoxFuture<'static, TurnResult> {
        Box::pin(self.traced())
    }

    async fn traced(mut self) -> TurnResult {
        self.envelope.spending_cap = self.chain.leaf().limits.spending.as_ref().map(|_| self.chain.leaf().limits.cap());
        let speaks_aloud = self.scope.span.is_none();
        let scope = self.scope.open(Step::Agent {
            agent: self.agent.name.clone(),
            revision: self.agent.revision.clone(),
            mandate: self.scope.run.describe(&self.chain),
            envelope: Box::new(self.envelope.clone()),
        });
        let chain = self.chain.clone();
        let result = match scope.unless_revoked(&chain, |scope| Self { scope, ..self }.converse(speaks_aloud)).await {
            (Err(unfinished), Some(revoked)) => Err(Unfinished { error: revoked, ..unfinished }),
            (result, _) => result,
        };
        scope.finish(Finish::from(&result));
        result
    }

    async fn converse(mut self, speaks_aloud: bool) -> TurnResult {
        let (studio, stop) = (self.scope.studio().clone(), self.scope.stop.clone());
        let session = Session::of(&studio, &self.agent, &self.envelope);
        // A fork has a session of its own, which starts with all that it replays.
        let (Replay { mut messages, rounds }, remembered) = match self.scope.replay.take() {
            Some(replay) => (std::mem::take(&mut *replay.lock()), 0),
            None => {
                let mut messages = session.recall().await?;
                let remembered = messages.len();
                messages.push(Message::user(&self.envelope.message));
                (Replay { messages, ..Replay::default() }, remembered)
            }
        };
        let asked = messages.len();
        let max_steps = self.agent.settings.max_steps.unwrap_or(DEFAULT_MAX_STEPS);
        let prepared = stop.run_until_cancelled(self.prepare(speaks_aloud, rounds)).await.ok_or_else(stopped)??;
        let result = take_turn(&prepared, &mut messages, max_steps).await;
        // A message that the model never answered is not remembered, so sending it again does not repeat it.
        if messages.len() > asked {
            session.remember(&messages[remembered..]).await?;
        }
        result.map_err(|error| match error {
            TurnError::Host(unfinished) => unfinished,
            TurnError::StepLimit(steps) => Error::refused(format!(
                "the agent was still calling tools after {steps} steps; raise studio.maxSteps if it needs more"
            ))
            .into(),
        })
    }

    /// Takes a call of a tool or a sub-agent to the guard, in this request's context.
    pub(super) async fn pass(&self, scope: &Scope, id: &str, arguments: Value) -> Gate {
        self.pass_as(scope, id, arguments, |action| action).await
    }

    pub(super) async fn pass_as(
        &self,
        scope: &Scope,
        id: &str,
        arguments: Value,
        adjust: impl Fn(Action) -> Action,
    ) -> Gate {
        // Checked at each call, since an earlier tool of this very turn may have edited the rules.
        let trusted = scope.studio().require_trust(std::slice::from_ref(&self.agent));
        let throttled = match async { trusted.await.and(self.throttle(id).await) }.await {
            Ok(throttled) => throttled,
            Err(error) => return Gate::Closed(Finish::refused(error)),
        };
        let context = |key: &str| self.envelope.context.get(key).and_then(Value::as_str).map(str::to_owned);
        let describe = |arguments| {
            let action = scope.studio().action_of(&self.agent, &self.chain, id, arguments);
            let objection = action.objection.or_else(|| throttled.clone());
            adjust(Action { room_id: context("roomId"), on_behalf_of: context("onBehalfOf"), objection, ..action })
        };
        scope.pass(&self.chain, arguments, describe).await
    }

    pub(super) async fn call(&self, scope: &Scope, id: &str, arguments: Value) -> Finish {
        if let Some(earlier) = scope.run.effects.take(&self.agent.name, id, &arguments) {
            return earlier;
        }
        if id.starts_with("agent:") && self.agent.declares(id) {
            return self.delegate(scope, id, arguments).await;
        }
        match self.pass(scope, id, arguments).await {
            Gate::Open(action, permit) => scope.perform(&action, permit, self.call_or_recall(&action)).await,
            Gate::Closed(refusal) => refusal,
        }
    }
}
