//! Our agents as providers: they quote, negotiate, reserve, commit and cancel what their files offer.

mod cancel;
mod charge;
mod commit;
mod quote;
mod reservations;

use std::sync::Arc;

use authority::TrustedChain;
use protocol::envelope::Envelope;
use protocol::message::{Message, MessageType};
use protocol::{Did, Usd};
use serde_json::{Value, json};
use transport::{Answering, Inbound, Refusal};

use self::reservations::Reservation;
use super::admission::{ServedAgent, Standing, refusal};
use crate::project::Agent;
use crate::runtime::DEFAULT_CAPABILITY;
use crate::{Code, Error, Studio};

/// One admitted message to a provider.
struct Deal {
    studio: Studio,
    agent: Arc<Agent>,
    provider: Did,
    message: Message,
    /// As the runs that it starts show it.
    envelope: Envelope,
}

/// The authority for a quote or a reservation.
struct Admitted {
    chain: TrustedChain,
    /// The chain is the caller's, so what it pays for is paid to the provider.
    is_callers: bool,
    /// It comes from a saga on this ledger, which has taken the step to the guard under these links.
    is_own_saga: bool,
}

/// An `ArohaError`.
struct Declined {
    code: &'static str,
    message: String,
    retryable: bool,
    outcome_unknown: bool,
}

type Reply = Result<(MessageType, Value), Declined>;

impl Declined {
    fn new(code: &'static str, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), retryable: false, outcome_unknown: false }
    }

    fn for_now(code: &'static str, message: impl ToString) -> Self {
        Self { retryable: true, ..Self::new(code, message) }
    }

    fn unknown_outcome(code: &'static str, what: &str) -> Self {
        let message = format!("the outcome is unknown: {what} was cut short, and it is never run twice");
        Self { outcome_unknown: true, ..Self::new(code, message) }
    }

    fn into_message(self) -> (MessageType, Value) {
        let mut body = json!({"code": self.code, "message": self.message, "retryable": self.retryable});
        if self.outcome_unknown {
            body["details"] = json!({"outcome": "unknown"});
        }
        (MessageType::ArohaError, body)
    }
}

impl From<Error> for Declined {
    fn from(error: Error) -> Self {
        if error.code == Code::Untrusted {
            return Self::for_now("Aroha_SERVICE_UNAVAILABLE", error);
        }
        tracing::error!("a provider cannot answer: {error}");
        Self::for_now("Aroha_INTERNAL_ERROR", "the agent cannot answer right now; its owner's log says why")
    }
}

impl ServedAgent {
    /// `None` for a message that is a request to run the agent.
    pub(super) async fn admit_deal(
        &self,
        message: &Message,
        inbound: Inbound<'_>,
    ) -> Result<Option<Answering>, Refusal> {
        use MessageType::*;
        let agent = self.studio.project.find_agent(&self.reference);
        let is_deal = match message.kind() {
            ArohaRequest => agent.as_ref().is_ok_and(|agent| asks_for_quote(agent, message.body())),
            kind => {
                matches!(
                    kind,
                    ArohaNegotiate | ArohaCounterOffer | ArohaAccept | ArohaReserve | ArohaCommit | ArohaCancel
                )
            }
        };
        if !is_deal {
            return Ok(None);
        }
        let deal = Deal {
            studio: self.studio.clone(),
            agent: agent.map_err(|error| refusal(503)(Error::failed(error)))?,
            provider: self.did.clone(),
            message: message.clone(),
            envelope: inbound.envelope.clone(),
        };
        let answer = |reply: Reply| reply.unwrap_or_else(Declined::into_message);
        if !matches!(message.kind(), ArohaCommit | ArohaCancel) {
            let admitted = self.admit_to_deal(&deal, inbound).await?;
            return Ok(Some(Box::pin(async move { answer(deal.open(admitted).await) })));
        }
        // The reservation is the sender's admission, however its mandate or its standing here has changed since.
        let Some(reservation) = Reservation::find(&deal).await.map_err(refusal(503))? else {
            self.admit_to_deal(&deal, inbound).await?;
            let unknown = Declined::new("Aroha_INVALID_TOKEN", "the sender has no such reservation here");
            return Ok(Some(Box::pin(async { unknown.into_message() })));
        };
        Ok(Some(match message.kind() {
            ArohaCommit => Box::pin(async move { answer(deal.commit(reservation).await) }),
            _ => Box::pin(async move { answer(deal.cancel(reservation).await) }),
        }))
    }

    async fn admit_to_deal(&self, deal: &Deal, inbound: Inbound<'_>) -> Result<Admitted, Refusal> {
        let (studio, caller) = (&self.studio, deal.message.sender());
        let directory = studio.directory().await.map_err(refusal(503))?;
        let is_internal = matches!(self.standing, Standing::DelegationsOnly);
        if is_internal && !directory.holds_key_of(caller) {
            return Err(Refusal::new(401, "Caller not permitted"));
        }
        let sagas = studio.chain_of_saga(deal.message.correlation_id(), caller).await.map_err(refusal(503))?;
        let is_sent = inbound.envelope.context.contains_key("aroha") || inbound.mandate_header.is_some();
        let (chain, is_callers) = match &sagas {
            _ if is_sent || !is_internal => (self.chain_for(&inbound, &directory).await?, is_sent),
            // Its chain allows no child for a provider, as when it limits money alone.
            Some(chain) => (studio.trusted(chain.clone()).await.map_err(refusal(403))?, true),
            None => {
                let default = async { studio.default_mandate(&studio.person().await?, &self.did, &deal.agent).await };
                (default.await.map_err(refusal(403))?, false)
            }
        };
        let is_own_saga = sagas.is_some_and(|sagas| chain.mandates().any(|link| link.id == sagas.leaf().id));
        Ok(Admitted { chain, is_callers, is_own_saga })
    }
}

/// A `message` that the offer does not take is something said to the agent. Without one, a provider that is asked for
/// what it does not offer declines: running its model would pass for a quote, and might act.
fn asks_for_quote(agent: &Agent, body: &Value) -> bool {
    let (settings, capability) = (&agent.settings, body["capability"].as_str().unwrap_or_default());
    let is_talk = body["params"]["message"].is_string();
    match settings.offers.get(capability) {
        Some(offer) => !is_talk || !offer.input_schema()["properties"]["message"].is_null(),
        None if is_talk || capability == DEFAULT_CAPABILITY || settings.provides.contains_key(capability) => false,
        None => !settings.offers.is_empty(),
    }
}

impl Deal {
    async fn open(self, admitted: Admitted) -> Reply {
        self.studio.require_trust(std::slice::from_ref(&self.agent)).await?;
        match self.message.kind() {
            MessageType::ArohaRequest => self.answer_quote(&admitted).await,
            MessageType::ArohaReserve => self.reserve(&admitted).await,
            _ => self.negotiate(&admitted).await,
        }
    }

    fn body(&self) -> &Value {
        self.message.body()
    }

    /// The request's envelope, titled for the list of runs.
    fn titled(&self, verb: &str, capability: &str) -> Envelope {
        Envelope { message: format!("{verb} {capability}"), ..self.envelope.clone() }
    }
}

/// `body`, stating `price`.
fn priced(mut body: Value, price: Usd) -> Value {
    body["price"] = json!(price);
    body["currency"] = "USD".into();
    body
}

/// A tool's output as an object.
fn result_of(output: &str) -> Value {
    serde_json::from_str(output).ok().filter(Value::is_object).unwrap_or_else(|| json!({"text": output}))
}
