//! Finding a step's provider, and the three messages to it. A reply that does not verify counts as none.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use authority::TrustedChain;
use orchestration::saga::{Command, FailureKind, Provider, Report, Reservation, Target};
use protocol::manifest::AuthKind;
use protocol::message::{Message, MessageDraft, MessageType};
use protocol::{Did, Timestamp, Usd};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use transport::{AgentClient, CallError, CallFailure, MessageClient, NetError};

use super::executor::{Attempt, Executor, Setback, params_of, within};
use super::files::AgentReference;
use super::guard::action_id;
use crate::market::ProviderSearch;
use crate::project::Agent;
use crate::runtime::{Callee, bearer_secret};
use crate::{Code, Error, Result, Studio, now};

/// The members in which providers state a price.
const PRICE_MEMBERS: [&str; 4] = ["price", "totalPrice", "priceUsd", "amountUsd"];
const LONGEST_REASON: usize = 500;

type Memo<Key, T> = parking_lot::Mutex<HashMap<Key, Arc<OnceCell<T>>>>;

/// Looked up once for all the sagas of one setup in this process.
#[derive(Default)]
pub(super) struct Providers {
    named: Memo<(String, Option<Did>), Provider>,
    clients: Memo<(Did, Option<String>), MessageClient>,
    root_key: OnceCell<String>,
}

impl Providers {
    pub async fn root_key(&self, studio: &Studio, chain: &TrustedChain) -> Option<&String> {
        let resolve = || async { studio.resolve_key(&chain.root().grantor).await.map(|key| key.standard_base64()) };
        self.root_key.get_or_try_init(resolve).await.ok()
    }
}

/// Something that could not be reached just now is worth another try.
fn unreached(error: Error) -> Setback {
    if error.code == Code::Failed { FailureKind::Busy.because(error).into() } else { error.into() }
}

impl Studio {
    /// The project's agent that a step names, if it names one.
    pub(super) fn saga_agent(&self, reference: Option<&str>) -> Option<Arc<Agent>> {
        match AgentReference::read(reference?).ok()? {
            AgentReference::Url => None,
            _ => self.project.sub_agent(reference?).ok().flatten(),
        }
    }

    async fn named_provider(&self, reference: &str, pinned: Option<&Did>) -> Result<Provider> {
        let in_project = self.saga_agent(Some(reference));
        let callee = match (&in_project, AgentReference::read(reference)?) {
            (Some(agent), _) if agent.is_local() => Callee::in_process(self, agent).await?,
            (Some(agent), _) => Callee::of_file(self, agent).await?,
            (None, AgentReference::Url) => Callee::at_url(self, reference, pinned.cloned()).await?,
            (None, AgentReference::Did(did)) => Callee::named_by(self, &did).await?,
            (None, AgentReference::Project) => return Err(Error::refused(format!("there is no agent {reference:?}"))),
        };
        let provider = provider_of(callee)?;
        // A stand-in answers to the DID in its agent's file.
        let in_file = in_project.as_ref().and_then(|agent| agent.manifest.did.as_ref());
        match pinned.filter(|pinned| **pinned != provider.did && Some(*pinned) != in_file) {
            Some(pinned) => Err(Error::refused(format!("{reference} is {}, not {pinned}", provider.did))),
            None => Ok(provider),
        }
    }
}

fn provider_of(callee: Callee) -> Result<Provider> {
    let unknown = format!("{} cannot be reached, or does not say its DID; check that it is running", callee.name);
    Ok(Provider {
        did: callee.did.ok_or_else(|| Error::failed(unknown))?,
        url: (!callee.in_process).then(|| callee.endpoint.to_string()),
        name: callee.name,
        key: callee.stated_key,
        wants_bearer: callee.auth == AuthKind::Bearer,
        shares_ledger: callee.shares_ledger,
        ranking: None,
    })
}

impl Executor {
    pub(super) async fn quote(&self, command: &Command) -> Attempt<Report> {
        let Target::Agent { agent: Some(agent), did, .. } = &self.step(command).target else {
            return Box::pin(self.choose(command)).await;
        };
        let memo = self.context.providers.named.lock().entry((agent.clone(), did.clone())).or_default().clone();
        let find = memo.get_or_try_init(|| Box::pin(self.context.studio.named_provider(agent, did.as_ref())));
        let silent = |_| Err(Error::failed(format!("{agent} could not be found in time")));
        Ok(Report::Quoted(Box::new(within(command, find).await.unwrap_or_else(silent).map_err(unreached)?.clone())))
    }

    async fn choose(&self, command: &Command) -> Attempt<Report> {
        let (studio, step) = (&self.context.studio, self.step(command));
        let chain = self.context.chain.as_ref().map_err(Error::clone)?;
        let action = &studio.saga_action(chain, step, None, params_of(command)?.clone());
        let (selection, caller) = (&step.selection.clone().unwrap_or_default(), &self.context.setup.holder);
        let ranking =
            studio.choose_provider(&ProviderSearch { action, selection, most: step.amount, chain, caller }).await?;
        let Some(winner) = ranking.ranked.first().map(|winner| &winner.quote) else {
            let dropped = ranking.dropped.iter().map(|dropped| format!("; {}: {}", dropped.name, dropped.reason));
            return Err(FailureKind::Refused
                .because(format!("no offer for {}{}", action.id, String::from_iter(dropped)))
                .into());
        };
        let provider = studio.named_provider(&winner.name, Some(&winner.did)).await.map_err(unreached)?;
        Ok(Report::Quoted(Box::new(Provider { ranking: Some(ranking), ..provider })))
    }

    pub(super) async fn reserve(&self, command: &Command) -> Attempt<Report> {
        let (provider, sent_at) = (provider_in(command)?, now());
        let mut body = json!({
            "capability": action_id(self.step(command), Some(provider)),
            "params": params_of(command)?,
            "holdDurationMs": command.hold.as_millis() as u64,
        });
        if let Some(carrier) = self.child_carrier(command, provider).await {
            body["context"]["aroha"] = carrier;
        }
        // A provider on this ledger must not charge again what the saga holds.
        if provider.shares_ledger && command.record.money.is_some() {
            body["context"]["paymentId"] = self.payment_id(command).into();
        }
        let reply = self.exchange(command, MessageType::ArohaReserve, body).await?;
        let token = reply.body()["reservationToken"].as_str().filter(|token| !token.is_empty());
        let token = token.ok_or_else(|| FailureKind::Unknown.because("its ReserveAck has no reservationToken"))?;
        let expires_at = Timestamp::deserialize(&reply.body()["expiresAt"]).unwrap_or(sent_at + command.hold);
        let reservation = Reservation { token: token.to_owned(), expires_at };
        Ok(Report::Reserved { reservation, price: stated_price(reply.body()) })
    }

    pub(super) async fn send_commit(&self, command: &Command) -> Attempt<Report> {
        let reply = self.about_hold(command, MessageType::ArohaCommit, json!({})).await?;
        Ok(Report::Committed { result: reply.body()["result"].clone(), price: stated_price(reply.body()) })
    }

    pub(super) async fn send_cancel(&self, command: &Command) -> Attempt<Report> {
        self.about_hold(command, MessageType::ArohaCancel, json!({"reason": "The saga is rolling back"})).await?;
        Ok(Report::Done)
    }

    async fn about_hold(&self, command: &Command, kind: MessageType, mut body: Value) -> Attempt<Message> {
        let reservation = command.record.reservation.as_ref();
        let token = &reservation.ok_or_else(|| FailureKind::NoSuchHold.because("it has no hold"))?.token;
        body["reservationToken"] = token.as_str().into();
        let reply = self.exchange(command, kind, body).await?;
        if reply.body().get("reservationToken").is_some_and(|other| other != token) {
            return Err(FailureKind::Unknown.because("its answer is about another hold").into());
        }
        let payment_id = self.payment_id(command);
        Box::pin(self.context.studio.keep_provider_receipt(&payment_id, reply.body()))
            .await
            .map_err(Setback::Studio)?;
        Ok(reply)
    }

    /// Each try is a new envelope, or it would be refused as a replay.
    async fn exchange(&self, command: &Command, kind: MessageType, body: Value) -> Attempt<Message> {
        let provider = provider_in(command)?;
        let memo = self
            .context
            .providers
            .clients
            .lock()
            .entry((provider.did.clone(), provider.url.clone()))
            .or_default()
            .clone();
        let client = memo.get_or_try_init(|| Box::pin(self.client_for(provider))).await.map_err(unreached)?;
        let draft = MessageDraft { kind, to: provider.did.clone(), correlation_id: self.id.clone(), body };
        let reply = within(command, async { client.prepare(draft).send().await?.next().await }).await?;
        let reply = reply.map_err(|error| kind_of(&error).because(error))?;
        let reply = reply.ok_or_else(|| FailureKind::Unknown.because("it accepted the message, and did not answer"))?;
        if reply.kind() != MessageType::ArohaError {
            return Ok(reply);
        }
        let text =
            |name| reply.body()[name].as_str().unwrap_or_default().chars().take(LONGEST_REASON).collect::<String>();
        let kind = match text("code").trim_start_matches("Aroha_") {
            _ if reply.body()["details"]["outcome"] == "unknown" => FailureKind::Unknown,
            "RESERVATION_EXPIRED" => FailureKind::Lapsed,
            "INVALID_TOKEN" => FailureKind::NoSuchHold,
            _ if reply.body()["retryable"] == true => FailureKind::Busy,
            _ => FailureKind::Refused,
        };
        Err(kind.because(format!("{} ({})", text("message"), text("code"))).into())
    }

    async fn client_for(&self, provider: &Provider) -> Result<MessageClient> {
        let studio = &self.context.studio;
        let endpoint = match &provider.url {
            Some(url) => url.parse().map_err(Error::refused)?,
            None => studio.serve_for_delegation(&*studio.project.agent(&provider.name)?).await?.1,
        };
        let bearer = if provider.wants_bearer { studio.secret(&bearer_secret(&endpoint)).await? } else { None };
        // The step's own timeout is the only one.
        let client = AgentClient::new(endpoint.clone()).with_silence_limit(Duration::MAX);
        let client = bearer.into_iter().fold(client, AgentClient::with_bearer);
        let callee = Callee {
            stated_key: provider.key,
            ..Callee::new(provider.name.clone(), Some(provider.did.clone()), endpoint)
        };
        Ok(callee.messenger(studio, client, &self.context.setup.holder).await?.1)
    }
}

fn provider_in(command: &Command) -> Attempt<&Provider> {
    command.record.provider.as_ref().ok_or_else(|| FailureKind::Refused.because("it has no provider").into())
}

fn kind_of(error: &CallError) -> FailureKind {
    match error.cause {
        _ if !error.never_ran() => FailureKind::Unknown,
        CallFailure::Net(NetError::Unreachable { .. }) | CallFailure::Refused { status: 408 | 429 | 500.., .. } => {
            FailureKind::Busy
        }
        _ => FailureKind::Refused,
    }
}

/// The highest price that an acknowledgement or its `result` states. One in another currency, or that cannot be read,
/// is above any hold.
fn stated_price(body: &Value) -> Option<Usd> {
    let read = |price: &Value| {
        let (amount, currency) = (price.get("amount").unwrap_or(price), price["currency"].as_str().unwrap_or("USD"));
        let typed = protocol::mandate::Typed::deserialize(amount).ok();
        let usd = amount.as_f64().map_or_else(
            || typed?.usd(protocol::money::DecimalMark::Point).ok(),
            |dollars| Usd::try_from(dollars).ok(),
        );
        usd.filter(|_| currency.eq_ignore_ascii_case("USD")).unwrap_or(Usd::MAX)
    };
    let stated = [body, &body["result"]].into_iter().flat_map(|part| PRICE_MEMBERS.map(|name| &part[name]));
    stated.filter(|price| !price.is_null()).map(read).max()
}
