//! Asking one candidate for its price, in signed messages whose replies are verified.

use std::time::{Duration, Instant};

use orchestration::negotiation::{Position, proposal};
use orchestration::selector::quoted_price;
use protocol::manifest::AuthKind;
use protocol::message::{Message, MessageDraft, MessageType};
use protocol::{Did, Usd};
use serde_json::{Value, json};
use transport::net::one_line;
use transport::{AgentClient, MessageClient};

use crate::runtime::{Callee, bearer_secret};
use crate::{Error, Result, Studio};

const PATIENCE: Duration = Duration::from_secs(5);
/// One of ours may first have to start its MCP server.
const PATIENCE_WITH_OUR_OWN: Duration = Duration::from_secs(30);

pub(super) struct Candidate {
    /// A project agent's name, a URL or a DID.
    pub name: String,
    pub did: Did,
    pub is_in_process: bool,
    client: MessageClient,
    correlation_id: String,
}

pub(super) struct Bid {
    pub capability: String,
    pub price: Usd,
    pub latency: Duration,
    pub counter_offer: Option<Value>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Unusable {
    #[error("{0}")]
    NotAsked(String),
    /// No reply that verifies.
    #[error("it gave no quote: {0}")]
    Silent(String),
    #[error("{0}")]
    Declined(String),
}

type Asked<T> = std::result::Result<T, Unusable>;

impl Candidate {
    pub async fn reach(studio: &Studio, name: &str, caller: &Did) -> Result<Self> {
        let callee = match studio.project.find_agent(name) {
            Ok(agent) if agent.is_local() => {
                studio.require_trust(std::slice::from_ref(&agent)).await?;
                Callee::in_process(studio, &agent).await?
            }
            found => {
                let finding = async {
                    match found {
                        Ok(agent) => Callee::of_file(studio, &agent).await,
                        Err(_) if name.starts_with("did:") => {
                            Callee::named_by(studio, &name.parse().map_err(Error::bad_input)?).await
                        }
                        Err(_) if name.contains("://") => Callee::at_url(studio, name, None).await,
                        Err(error) => Err(error),
                    }
                };
                tokio::time::timeout(PATIENCE, finding).await.map_err(|_| Error::failed(too_slow(PATIENCE)))??
            }
        };
        let mut client = AgentClient::new(callee.endpoint.clone());
        if callee.auth == AuthKind::Bearer
            && let Some(token) = studio.secret(&bearer_secret(&callee.endpoint)).await?
        {
            client = client.with_bearer(token);
        }
        let (did, client) = callee.messenger(studio, client, caller).await?;
        let correlation_id = uuid::Uuid::new_v4().to_string();
        Ok(Self { name: name.to_owned(), did, is_in_process: callee.in_process, client, correlation_id })
    }

    pub async fn quote(&self, capability: &str, params: &Value) -> Asked<Bid> {
        let body = json!({"capability": capability, "params": params});
        let (reply, latency) = self.ask(MessageType::ArohaRequest, body).await?;
        let price = quoted_price(&reply.body()["result"]).map_err(Unusable::Declined)?;
        Ok(Bid { capability: capability.to_owned(), price, latency, counter_offer: None })
    }

    /// Hears the provider's own price first: some accept whatever is proposed, so opening at `most` would pay `most`.
    pub async fn negotiate(&self, capability: &str, params: &Value, most: Option<Usd>) -> Asked<Bid> {
        let opening = self.propose(capability, params, None).await?;
        match most.filter(|most| opening.price > *most) {
            Some(most) => self.propose(&opening.capability, params, Some(most)).await,
            None => Ok(opening),
        }
    }

    pub async fn accept(&self, capability: &str, terms: Value) -> Asked<()> {
        self.send(MessageType::ArohaAccept, json!({"capability": capability, "acceptedTerms": terms})).await.map(drop)
    }

    async fn propose(&self, capability: &str, params: &Value, price: Option<Usd>) -> Asked<Bid> {
        let (reply, latency) = self.ask(MessageType::ArohaNegotiate, proposal(capability, params, price)).await?;
        let Position { capability, price, counter_offer } =
            Position::read(reply.kind(), reply.body(), params).map_err(Unusable::Declined)?;
        match price {
            Some(price) => Ok(Bid { capability, price, latency, counter_offer }),
            None => Ok(Bid { counter_offer, ..self.quote(&capability, params).await? }),
        }
    }

    async fn ask(&self, kind: MessageType, body: Value) -> Asked<(Message, Duration)> {
        let started = Instant::now();
        let reply = self.send(kind, body).await?.ok_or_else(|| Unusable::Silent("it sent no reply".to_owned()))?;
        Ok((reply, started.elapsed()))
    }

    async fn send(&self, kind: MessageType, body: Value) -> Asked<Option<Message>> {
        let draft = MessageDraft { kind, to: self.did.clone(), correlation_id: self.correlation_id.clone(), body };
        let patience = if self.is_in_process { PATIENCE_WITH_OUR_OWN } else { PATIENCE };
        let exchange = async { self.client.prepare(draft).send().await?.next().await };
        match tokio::time::timeout(patience, exchange).await {
            Err(_) => Err(Unusable::Silent(too_slow(patience))),
            Ok(Err(error)) => Err(Unusable::Silent(error.to_string())),
            Ok(Ok(Some(reply))) if reply.kind() == MessageType::ArohaError => {
                let reason = reply.body()["message"].as_str().unwrap_or("it gave no reason");
                Err(Unusable::Declined(format!("it declined: {}", one_line(reason))))
            }
            Ok(Ok(reply)) => Ok(reply),
        }
    }
}

fn too_slow(patience: Duration) -> String {
    format!("it did not answer within {} s", patience.as_secs())
}
