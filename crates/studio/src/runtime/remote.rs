//! A call to another agent over HTTP, whether it is one of ours on loopback or anyone's, anywhere.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use agents::model::TokenUsage;
use authority::{Action, ActionKind, Answer, Effect, Outcome, Price, TrustedChain};
use protocol::manifest::AuthKind;
use protocol::presentation::{Presentation, PresentedRequest};
use protocol::{Did, Usd};
use secrecy::SecretString;
use serde_json::{Value, json};
use transport::{
    AgentClient, CallError, Endpoint, PreparedRun, ResumeDecision, RunBody, RunStep, RunStream, StreamEvent,
};

use super::gate::Gate;
use super::run::Scope;
use super::trace::{Finish, Step};
use crate::project::{Agent, Engine};
use crate::serving::LEDGER_MEMBER;
use crate::{Error, Result, Studio, now};

/// One of ours may be waiting for a person, and stops by itself when the run does.
const OWN_SILENCE_LIMIT: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Callee {
    pub name: String,
    pub did: Option<Did>,
    pub endpoint: Endpoint,
    pub auth: AuthKind,
    pub bearer: Option<SecretString>,
    pub wants_history: bool,
    /// Its actions are counted in this ledger, so nothing is held for it in advance.
    pub shares_ledger: bool,
    /// It is served by this process, so its trace joins the caller's.
    pub in_process: bool,
}

pub(super) struct Call {
    pub callee: Callee,
    pub caller: Did,
    pub body: RunBody,
    /// Sent along: in `context.aroha` if it was granted to the callee, or as a header if the caller holds it.
    pub chain: Option<TrustedChain>,
    pub speaks_aloud: bool,
}

pub(super) fn bearer_secret(endpoint: &Endpoint) -> String {
    format!("bearer/{endpoint}")
}

impl Callee {
    pub async fn in_process(studio: &Studio, agent: &Arc<Agent>) -> Result<Self> {
        let (did, endpoint) = studio.serve_for_delegation(agent).await?;
        Ok(Self {
            name: agent.name.clone(),
            did: Some(did),
            endpoint,
            auth: AuthKind::ArohaSig,
            bearer: None,
            wants_history: false,
            shares_ledger: true,
            in_process: true,
        })
    }

    pub async fn of_file(studio: &Studio, agent: &Agent) -> Result<Self> {
        let Engine::Remote(url) = &agent.engine else {
            return Err(Error::failed(format!("{} is not a remote agent", agent.name)));
        };
        let callee = Self::at(studio, url.parse().map_err(Error::bad_input)?, agent.manifest.did.clone()).await?;
        Ok(Self { name: agent.name.clone(), auth: agent.manifest.auth.map_or(callee.auth, |auth| auth.kind), ..callee })
    }

    pub async fn named_by(studio: &Studio, did: &Did) -> Result<Self> {
        let callee = Self::at(studio, studio.locate(did).await?, Some(did.clone())).await?;
        Ok(Self { name: did.to_string(), ..callee })
    }

    /// Reads the agent's well-known document. One that has none, or is down, is called with the defaults, and the
    /// call then says what is wrong.
    pub async fn at(studio: &Studio, endpoint: Endpoint, did: Option<Did>) -> Result<Self> {
        let card = AgentClient::new(endpoint.clone()).card().await.ok();
        let stated = card.as_ref().and_then(|card| card.did.clone());
        if let Some((expected, stated)) =
            did.as_ref().zip(stated.as_ref()).filter(|(expected, stated)| expected != stated)
        {
            return Err(Error::refused(format!("the agent at {endpoint} says that it is {stated}, not {expected}")));
        }
        let (did, directory) = (did.or(stated), studio.directory().await?);
        let shares_ledger = did.as_ref().is_some_and(|did| directory.holds_key_of(did))
            && endpoint.is_loopback()
            && card.as_ref().is_some_and(|card| card.document[LEDGER_MEMBER] == studio.ledger_id());
        let auth = card.as_ref().and_then(|card| serde_json::from_value(json!(card.auth)).ok()).unwrap_or_default();
        let wants_history = card.is_none_or(|card| card.wants_history());
        Ok(Self {
            name: endpoint.to_string(),
            did,
            endpoint,
            auth,
            bearer: None,
            wants_history,
            shares_ledger,
            in_process: false,
        })
    }
}

impl Call {
    pub async fn make(self, scope: &Scope) -> Finish {
        self.try_make(scope).await.unwrap_or_else(Finish::refused)
    }

    async fn try_make(mut self, scope: &Scope) -> Result<Finish> {
        let studio = scope.studio();
        let correlation_id = uuid::Uuid::new_v4().to_string();
        // The hold may wait for a person, so the request is signed only after it.
        let held = match self.chain.as_ref().filter(|_| !self.callee.shares_ledger) {
            None => None,
            Some(chain) => match self.hold_in_full(scope, chain).await? {
                Gate::Open(action, permit) => Some((action, permit)),
                Gate::Closed(refusal) => return Ok(refusal),
            },
        };
        let prepared = self.prepare(scope, &correlation_id).await;
        let exchange = async {
            let prepared = match prepared {
                Ok(prepared) => prepared,
                Err(error) => return (Finish::refused(error), Outcome::NotDone),
            };
            let request = prepared.request();
            let inner = scope.open(Step::Delegation {
                to: self.callee.name.clone(),
                mandate: self.chain.as_ref().map(|chain| scope.run.describe(chain)),
                enforced: self.callee.shares_ledger,
                curl: request.curl(),
                request: Box::new(request),
                envelope: Box::new(prepared.envelope().clone()),
            });
            let _expected =
                self.callee.in_process.then(|| studio.expect_handover(&correlation_id, &self.caller, inner.clone()));
            let (finish, outcome) = self.exchange(&inner, prepared).await;
            inner.finish(finish.clone());
            (finish, outcome)
        };
        // Polled to its end even when stopped, so that its span is closed.
        let (finish, outcome) = exchange.await;
        Ok(match held {
            Some((action, permit)) => scope.settle(&action, permit, (finish, outcome), Duration::ZERO).await,
            None => finish,
        })
    }

    /// We cannot see what the callee spends, so all that it could is held until a person settles it.
    async fn hold_in_full(&self, scope: &Scope, chain: &TrustedChain) -> Result<Gate> {
        let standings = scope.studio().authority.standings(chain).await?;
        let left = standings.last().map_or(Usd::ZERO, |standing| standing.left(chain.leaf()));
        let context = |key: &str| self.body.context.get(key).and_then(Value::as_str).map(str::to_owned);
        let action = Action {
            kind: ActionKind::Entrust,
            // Whether the callee may be called at all was decided before; this is about the money alone.
            effect: Effect::ReadOnly,
            price: Price::Amount(left),
            room_id: context("roomId"),
            on_behalf_of: context("onBehalfOf"),
            ..Action::default()
        };
        let arguments = json!({"entrustTo": self.callee.name, "message": self.body.message});
        Ok(scope.pass(chain, arguments, |arguments| Action { arguments, ..action.clone() }).await)
    }

    async fn prepare(&mut self, scope: &Scope, correlation_id: &str) -> Result<PreparedRun> {
        let (studio, callee) = (scope.studio(), &self.callee);
        let mut client = AgentClient::new(callee.endpoint.clone());
        if callee.in_process {
            client = client.with_silence_limit(OWN_SILENCE_LIMIT);
        }
        let bearer = match &callee.bearer {
            None if callee.auth == AuthKind::Bearer => studio.secret(&bearer_secret(&callee.endpoint)).await?,
            given => given.clone(),
        };
        if let Some(token) = bearer {
            client = client.with_bearer(token);
        }
        // A chain is only good from the one who signs the request.
        let signer = match callee.auth == AuthKind::ArohaSig || self.chain.is_some() {
            true => Some(studio.signer(&self.caller).await?),
            false => None,
        };
        if let Some(signer) = &signer {
            client = client.signed_by(transport::Signer { did: signer.did.clone(), key: signer.key.clone() });
        }
        let presented = self
            .chain
            .as_ref()
            .filter(|chain| chain.leaf().grantee == self.caller && chain.leaf().limits.task.is_none());
        let mut body = RunBody { to: callee.did.clone(), stream: !callee.in_process, ..self.body.clone() };
        if let Some(chain) = self.chain.as_ref().filter(|_| presented.is_none()) {
            let root_key = studio.resolve_key(&chain.root().grantor).await.map_err(Error::refused)?;
            body.context.insert("aroha".to_owned(), json!({"v": 1, "chain": chain.tokens(), "rootKeyB64": root_key.standard_base64(), "correlationId": correlation_id}));
        }
        let prepared = client.prepare(body);
        let Some((chain, signer)) = presented.zip(signer) else { return Ok(prepared) };
        let audience = callee.did.as_ref().map_or_else(|| callee.endpoint.root().to_string(), Did::to_string);
        let present = |parts: protocol::request_signature::RequestParts| {
            Presentation::sign(
                chain,
                &signer,
                &PresentedRequest { audience: &audience, method: parts.method, target: parts.path, body: parts.body },
                now(),
            )
        };
        prepared.with_mandate(present).map_err(Error::refused)
    }

    /// A reply never says what was spent, so any call that may have run has an unknown outcome.
    async fn exchange(&self, scope: &Scope, prepared: PreparedRun) -> (Finish, Outcome) {
        let mut partial = String::new();
        let result = tokio::select! {
            result = self.converse(scope, prepared, &mut partial) => result,
            // Long enough for an approval that is open to be closed.
            () = async { scope.stop.cancelled().await; tokio::time::sleep(Duration::from_millis(100)).await } => Err(Ended::Local(super::run::stopped())),
        };
        if !self.callee.in_process {
            let usage = result.as_ref().ok().and_then(|finish| finish.usage);
            scope.run.add_usage(usage, usage.map_or(0, TokenUsage::total), None);
        }
        match result {
            Ok(finish) => (finish, Outcome::Unknown),
            Err(Ended::Local(error)) => (Finish { output: partial, ..Finish::failed(error) }, Outcome::Unknown),
            Err(Ended::Call(error)) => (
                Finish { output: partial, ..Finish::failed(&error) },
                if error.never_ran() { Outcome::NotDone } else { Outcome::Unknown },
            ),
        }
    }

    async fn converse(
        &self,
        scope: &Scope,
        prepared: PreparedRun,
        partial: &mut String,
    ) -> std::result::Result<Finish, Ended> {
        let (mut stream, mut reported_calls) = (prepared.send().await?, HashMap::new());
        loop {
            match stream.next().await? {
                RunStep::Done(reply) => {
                    let counts =
                        reply.usage.input_tokens.zip(reply.usage.output_tokens).filter(|_| !self.callee.in_process);
                    return Ok(Finish {
                        usage: counts.map(|(input_tokens, output_tokens)| TokenUsage { input_tokens, output_tokens }),
                        ..Finish::with(reply.message)
                    });
                }
                RunStep::Event(StreamEvent::Token { delta }) => {
                    partial.push_str(&delta);
                    if self.speaks_aloud {
                        scope.run.say(scope.span.unwrap_or_default(), &delta);
                    }
                }
                RunStep::Event(StreamEvent::Thinking { .. }) => {}
                RunStep::Event(StreamEvent::ToolCall { id, name, args }) => {
                    reported_calls.insert(
                        id,
                        scope.open(Step::ToolCall { tool: name, arguments: format!("{args:#}"), reported: true }),
                    );
                }
                RunStep::Event(StreamEvent::ToolResult { id, result }) => {
                    if let Some(call) = reported_calls.remove(&id) {
                        call.finish(Finish::with(result.as_str().map_or_else(|| format!("{result:#}"), str::to_owned)));
                    }
                }
                RunStep::Event(StreamEvent::ApprovalRequired { id, action }) => {
                    self.relay_approval(scope, &mut stream, &id, &action).await?
                }
            }
        }
    }

    async fn relay_approval(
        &self,
        scope: &Scope,
        stream: &mut RunStream,
        id: &str,
        action: &Value,
    ) -> std::result::Result<(), Ended> {
        let name = ["tool", "name", "type"]
            .iter()
            .find_map(|key| action[key].as_str())
            .or(action.as_str())
            .unwrap_or("an action");
        let asker = self
            .callee
            .did
            .clone()
            .or_else(|| Did::try_from(self.callee.name.clone()).ok())
            .unwrap_or_else(|| self.caller.clone());
        let reason = format!("{} asks on its own account; the Studio cannot check what it then does", self.callee.name);
        let (decision, payload) =
            match scope.ask(scope.question(&asker, name, action, reason)).await.map_err(Ended::Local)? {
                (Answer::Approve, _) => (ResumeDecision::Approve, Value::Null),
                // An agent that takes every decision for an approval would run what was not approved.
                (Answer::Edit { .. }, Some(approval)) if stream.heeds_decisions() => {
                    (ResumeDecision::Edit, approval.arguments().clone())
                }
                (Answer::Respond { text }, _) if stream.heeds_decisions() => (ResumeDecision::Respond, text.into()),
                _ => (ResumeDecision::Reject, Value::Null),
            };
        Ok(stream.answer(id, decision, payload).await?)
    }
}

enum Ended {
    Call(CallError),
    Local(Error),
}

impl From<CallError> for Ended {
    fn from(error: CallError) -> Self {
        Self::Call(error)
    }
}
