//! A call to another agent over HTTP, whether it is one of ours on loopback or anyone's, anywhere.

mod a2a;
mod callee;
mod credentials;
mod messages;
mod runs;
mod trial;

use std::time::Duration;

use agents::model::TokenUsage;
use authority::{Action, ActionKind, Effect, Outcome, Price, TrustedChain};
use protocol::envelope::Envelope;
use protocol::{Did, Usd};
use serde_json::{Value, json};
use transport::{CallError, RunBody, SentRequest};

pub(crate) use callee::{Callee, DEFAULT_CAPABILITY, bearer_secret};

use super::gate::Gate;
use super::run::Scope;
use super::trace::{Finish, Step};
use crate::{Error, Result};

pub(super) struct Call {
    pub callee: Callee,
    pub caller: Did,
    pub body: RunBody,
    /// Sent along: in `context.aroha` if it was granted to the callee, or as a header if the caller holds it.
    pub chain: Option<TrustedChain>,
    pub speaks_aloud: bool,
}

/// How an exchange ended without a reply.
enum Broken {
    Call(CallError),
    Local(Error),
}

impl From<CallError> for Broken {
    fn from(error: CallError) -> Self {
        Self::Call(error)
    }
}

/// A request that has been sent or is about to be, and what it has said so far.
struct Exchange<'a> {
    call: &'a Call,
    scope: Scope,
    partial: String,
    artifacts: Vec<Value>,
}

struct Ended {
    finish: Finish,
    outcome: Outcome,
    /// The request's correlation id, and the reply's artifacts.
    reply: Option<(String, Vec<Value>)>,
    /// What its receipt has settled the hold at.
    receipted: Option<Usd>,
}

/// The id and the amount of the payment that is held for a chain that is sent away.
type Hold<'a> = (&'a str, Usd);

impl Call {
    pub async fn make(mut self, scope: &Scope) -> Finish {
        // The hold may wait for a person, so the request is signed only after it.
        let held = match self.chain.as_ref().filter(|_| !self.callee.shares_ledger).cloned() {
            None => None,
            Some(chain) => match self.hold_in_full(scope, &chain).await {
                Ok(Gate::Open(action, permit)) => Some((action, permit)),
                Ok(Gate::Closed(refusal)) => return refusal,
                Err(error) => return Finish::refused(error),
            },
        };
        let hold = held.as_ref().and_then(|(action, permit)| permit.payment_id().zip(action.amount()));
        let send = async { Ok(self.take_receipt(scope, hold, self.send(scope).await?).await) };
        let sent = match scope.studio().trial.as_ref().filter(|_| !self.callee.in_process) {
            Some(trial) => Box::pin(self.on_trial(trial, scope, hold, Box::pin(send))).await,
            None => send.await,
        };
        let Ended { finish, outcome, receipted, .. } = sent.unwrap_or_else(|error| Ended {
            finish: Finish::refused(error),
            outcome: Outcome::NotDone,
            reply: None,
            receipted: None,
        });
        match (held, receipted) {
            (None, _) => finish,
            (Some(_), Some(spent)) if scope.span.is_none() => {
                scope.run.add_spent(spent);
                finish
            }
            (Some(_), Some(spent)) => Finish { spent_usd: (spent > Usd::ZERO).then_some(spent), ..finish },
            (Some((action, permit)), None) => {
                let is_relied_on = outcome == Outcome::NotDone && !self.gives_up_hold(scope, permit.payment_id()).await;
                let outcome = if is_relied_on { Outcome::Unknown } else { outcome };
                scope.settle(&action, permit, (finish, outcome), Duration::ZERO).await
            }
        }
    }

    /// Asks the guard about `action`. A person may edit only the message in `offered`, and that is what is then sent.
    pub async fn pass(&mut self, scope: &Scope, chain: &TrustedChain, action: Action, offered: Value) -> Gate {
        let restate = |arguments: Value| {
            let is_understood = arguments["message"].is_string() && arguments["entrustTo"] == offered["entrustTo"];
            let objection = (!is_understood).then(|| "only the text of \"message\" can be edited".to_owned());
            Action { arguments, objection, ..action.clone() }
        };
        let gate = scope.pass(chain, offered.clone(), restate).await;
        if let Gate::Open(approved, _) = &gate
            && let Some(message) = approved.arguments["message"].as_str()
        {
            self.body.message = message.to_owned();
        }
        gate
    }

    async fn gives_up_hold(&self, scope: &Scope, payment_id: Option<&str>) -> bool {
        let Some((chain, payment_id)) = self.chain.as_ref().zip(payment_id) else { return true };
        scope.studio().end_entrusting(chain, payment_id, Usd::ZERO).await.unwrap_or(false)
    }

    async fn take_receipt(&self, scope: &Scope, hold: Option<Hold<'_>>, ended: Ended) -> Ended {
        let (Some(chain), Some(hold), Some((request, artifacts))) = (&self.chain, hold, &ended.reply) else {
            return ended;
        };
        match scope.studio().settle_by_receipt(chain, hold, (request, artifacts)).await {
            Ok(receipted) => Ended { receipted, ..ended },
            Err(error) => {
                scope.open(Step::Warning { message: format!("its receipt was not used: {error}") });
                ended
            }
        }
    }

    async fn send(&self, scope: &Scope) -> Result<Ended> {
        match (&self.callee.a2a, &self.callee.capability) {
            (Some(agent), _) => Box::pin(self.send_a2a(scope, agent)).await,
            (None, Some(capability)) => self.send_message(scope, capability).await,
            (None, None) => self.send_run(scope).await,
        }
    }

    /// We cannot see what the callee spends, so all that it could is held until its receipt or a person settles it.
    async fn hold_in_full(&mut self, scope: &Scope, chain: &TrustedChain) -> Result<Gate> {
        let payment_id = uuid::Uuid::now_v7().to_string();
        // Two servers may state one DID, and each keeps its own count.
        let recipient = self.callee.endpoint.to_string();
        let left = scope.studio().begin_entrusting(chain, &recipient, &payment_id).await?;
        let context = |key: &str| self.body.context.get(key).and_then(Value::as_str).map(str::to_owned);
        let action = Action {
            kind: ActionKind::Entrust,
            // Whether the callee may be called at all was decided before; this is about the money alone.
            effect: Effect::ReadOnly,
            price: Price::Amount(left),
            payment_id: Some(payment_id),
            room_id: context("roomId"),
            on_behalf_of: context("onBehalfOf"),
            ..Action::default()
        };
        let offered = json!({"entrustTo": self.callee.name, "message": self.body.message});
        Ok(self.pass(scope, chain, action, offered).await)
    }

    fn begin(&self, scope: &Scope, request: SentRequest, envelope: Envelope) -> Exchange<'_> {
        let scope = scope.open(Step::Delegation {
            to: self.callee.name.clone(),
            mandate: self.chain.as_ref().map(|chain| scope.run.describe(chain)),
            enforced: self.callee.shares_ledger,
            curl: request.curl(),
            request: Box::new(request),
            envelope: Box::new(envelope),
        });
        Exchange { call: self, scope, partial: String::new(), artifacts: Vec::new() }
    }
}

impl Exchange<'_> {
    fn hear(&mut self, delta: &str) {
        self.partial.push_str(delta);
        if self.call.speaks_aloud {
            self.scope.run.say(self.scope.span.unwrap_or_default(), delta);
        }
    }

    /// Only a receipt says what was spent, so any call that may have run has an unknown outcome.
    fn end(self, result: std::result::Result<Finish, Broken>, request: String) -> Ended {
        if !self.call.callee.in_process {
            let usage = result.as_ref().ok().and_then(|finish| finish.usage);
            self.scope.run.add_usage(usage, usage.map_or(0, TokenUsage::total), None);
        }
        let never_ran = matches!(&result, Err(Broken::Call(error)) if error.never_ran());
        let finish = result.unwrap_or_else(|broken| {
            let error = match broken {
                Broken::Call(error) => error.to_string(),
                Broken::Local(error) => error.message,
            };
            Finish {
                output: self.partial,
                uncertain: !never_ran && !self.call.callee.in_process,
                ..Finish::failed(error)
            }
        });
        self.scope.finish(finish.clone());
        let outcome = if never_ran { Outcome::NotDone } else { Outcome::Unknown };
        Ended { finish, outcome, reply: Some((request, self.artifacts)), receipted: None }
    }
}
