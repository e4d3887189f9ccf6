//! Who a served agent works for, and under which mandate. A signature only says who is calling.

use async_trait::async_trait;
use authority::{Roots, TrustedChain};
use protocol::envelope::Envelope;
use protocol::mandate::Chain;
use protocol::presentation::{Presentation, PresentedRequest};
use protocol::{Did, DidKind, PublicKey, SecretKey};
use std::sync::Arc;
use tokio_util::task::task_tracker::TaskTrackerToken;
use transport::{Endpoint, Events, Inbound, KeyResolver, NonceStore, Refusal, ReportedUsage, ResumeBody, RunReply};

use crate::identity::Directory;
use crate::runtime::{ApprovalMode, RENEWAL_MARGIN, Run, RunKind, RunSetup, Scope, Turn, token_budget};
use crate::{Code, Error, Result, Studio, now};

pub(super) struct ServedAgent {
    pub studio: Studio,
    /// As it was named when serving began. Its file is read again for each request.
    pub reference: String,
    pub did: Did,
    /// Set once the port is bound.
    pub url: Arc<std::sync::OnceLock<Endpoint>>,
    pub standing: Standing,
    /// Unsigned requests got this far only if the server was started to take them.
    pub signed_only: bool,
}

/// What callers who bring no chain run under.
pub(super) enum Standing {
    /// Nothing: this server is there for the project's own agents alone.
    DelegationsOnly,
    Chosen(TrustedChain),
    /// With the key that its person had when they signed it.
    Default(Box<tokio::sync::Mutex<(TrustedChain, Option<PublicKey>)>>),
}

pub(super) struct Ticket {
    chain: TrustedChain,
    directory: Arc<Directory>,
    /// The run that this request is part of, kept from ending meanwhile.
    handover: Option<(Scope, TaskTrackerToken)>,
}

pub(super) fn refusal(status: u16) -> impl Fn(Error) -> Refusal {
    move |error| match error.code {
        Code::Refused | Code::BadInput => Refusal::new(status, error.message),
        _ => {
            tracing::error!("cannot admit a request: {error}");
            Refusal::new(503, "The agent cannot check mandates right now")
        }
    }
}

impl ServedAgent {
    /// The chain that came with the request, or else, for a caller who is admitted, the standing one.
    pub(super) async fn chain_for(
        &self,
        inbound: &Inbound<'_>,
        directory: &Directory,
    ) -> std::result::Result<TrustedChain, Refusal> {
        let chain = match (inbound.envelope.context.get("aroha"), inbound.mandate_header) {
            (Some(carrier), _) => Box::pin(self.granted_chain(inbound, carrier, directory)).await?,
            (None, Some(header)) => Box::pin(self.presented_chain(inbound, header, directory)).await?,
            (None, None) if self.signed_only && !inbound.caller.is_some_and(|caller| directory.admits(caller)) => {
                return Err(Refusal::new(401, "Caller not permitted"));
            }
            (None, None) => self.standing_chain(directory).await.map_err(refusal(403))?,
        };
        if !directory.trusts(&chain.root().grantor) {
            return Err(Refusal::new(403, "This agent's mandate comes from a person who is no longer trusted"));
        }
        Ok(chain)
    }

    /// The chain in `context.aroha`: its last grantor signed the request, and it was granted to this agent.
    async fn granted_chain(
        &self,
        inbound: &Inbound<'_>,
        carrier: &serde_json::Value,
        directory: &Directory,
    ) -> std::result::Result<TrustedChain, Refusal> {
        let tokens: Vec<String> = serde_json::from_value(carrier["chain"].clone())
            .map_err(|_| Refusal::new(400, "context.aroha.chain must be a list of tokens"))?;
        let chain = Chain::from_tokens(&tokens).map_err(|fault| refusal(400)(fault.into()))?;
        if inbound.caller != Some(&chain.leaf().grantor) {
            return Err(Refusal::new(
                403,
                "A mandate in context.aroha must be sent, in a signed request, by its last grantor",
            ));
        }
        if chain.leaf().grantee != self.did {
            return Err(Refusal::new(
                403,
                format!("The mandate was granted to {}, not to this agent", chain.leaf().grantee),
            ));
        }
        self.trusted(chain, directory).await
    }

    /// The chain in `Aroha-Mandate`: its holder signed this very request.
    async fn presented_chain(
        &self,
        inbound: &Inbound<'_>,
        header: &str,
        directory: &Directory,
    ) -> std::result::Result<TrustedChain, Refusal> {
        let unauthorised = |error: &dyn std::fmt::Display| Refusal::new(401, error.to_string());
        let presentation = Presentation::parse(header).map_err(|error| unauthorised(&error))?;
        if inbound.caller.is_some_and(|caller| *caller != presentation.holder) {
            return Err(unauthorised(&"The request and its Aroha-Mandate header are signed by different identities"));
        }
        let chain = self.trusted(presentation.chain().map_err(|fault| unauthorised(&fault))?, directory).await?;
        let key = self.studio.resolve_key(&chain.leaf().grantee).await.map_err(|error| unauthorised(&error))?;
        let check = |audience: &str| {
            presentation.check(
                &chain,
                &key,
                &PresentedRequest { audience, method: inbound.method, target: inbound.target, body: inbound.body },
                now(),
            )
        };
        check(self.did.as_str())
            .or_else(|_| check(self.url.get().map_or("", Endpoint::as_str)))
            .map_err(|error| unauthorised(&error))?;
        // A signed request has a nonce of its own, which the server spends; this one stops the header being moved.
        let nonce = format!("{} {}", presentation.holder, presentation.nonce);
        match self.studio.servers.nonces.claim(&nonce, presentation.expires_at()).await {
            Ok(true) => Ok(chain),
            Ok(false) => Err(unauthorised(&"Replayed nonce")),
            Err(error) => Err(refusal(503)(Error::failed(error))),
        }
    }

    async fn trusted(&self, chain: Chain, directory: &Directory) -> std::result::Result<TrustedChain, Refusal> {
        // First, so that a stranger's chain costs no signature check and no look-up.
        if !directory.trusts(&chain.root().grantor) {
            return Err(Refusal::new(403, "The mandate does not start at a person whom this agent trusts"));
        }
        self.studio.trusted(chain).await.map_err(refusal(403))
    }

    async fn standing_chain(&self, directory: &Directory) -> Result<TrustedChain> {
        match &self.standing {
            Standing::DelegationsOnly => Err(Error::refused("This server takes only delegations from its own Studio")),
            Standing::Chosen(chain) => Ok(chain.clone()),
            Standing::Default(current) => {
                let (current, signed_with) = &mut *current.lock().await;
                let person = current.root().grantor.clone();
                let key =
                    if person.kind() == DidKind::SelfCertifying { *signed_with } else { directory.key(&person).ok() };
                if current.leaf().expires_at < now() + RENEWAL_MARGIN || key != *signed_with {
                    let agent = self.studio.project.find_agent(&self.reference)?;
                    *current = Box::pin(self.studio.default_mandate(&person, &self.did, &agent)).await?;
                    *signed_with = key;
                }
                Ok(current.clone())
            }
        }
    }

    async fn answer(&self, ticket: Ticket, envelope: Envelope, events: &Events) -> Result<RunReply> {
        let Ticket { chain, directory, handover } = ticket;
        let (agent, did) = (self.studio.project.find_agent(&self.reference)?, self.did.clone());
        if let Some((scope, _at_work)) = handover {
            return Turn { scope, agent, did, chain, envelope }
                .take()
                .await
                .map(RunReply::new)
                .map_err(|unfinished| unfinished.error);
        }
        // A caller that sent a budget holds it in full, until a receipt says how much was spent.
        let request = envelope.context.get("aroha").and_then(|carrier| carrier["correlationId"].as_str());
        let budget = match request.filter(|_| chain.leaf().limits.spending.is_some()) {
            Some(request) => Some((chain.clone(), request.to_owned(), self.studio.leaf_standing(&chain).await?)),
            None => None,
        };
        let (listener, mut told) = tokio::sync::mpsc::unbounded_channel();
        let setup = RunSetup {
            kind: RunKind::Agent,
            agent: agent.name.clone(),
            envelope: &envelope,
            chain: &chain,
            directory,
            inbound: true,
            approvals: ApprovalMode::Wait,
            token_budget: token_budget(&agent),
            stop: events.cancellation().child_token(),
            listener: events.is_streamed().then_some(listener),
            overrides: None,
            fork: None,
        };
        let scope = Run::begin(&self.studio, setup)?;
        let run = scope.run.clone();
        // The run owns the sender, so its events end when it is dropped.
        let working = async move { run.end(Turn { scope, agent, did, chain, envelope }.take().await).await };
        let relaying = async {
            while events.is_streamed()
                && let Some(event) = told.recv().await
            {
                events.send(event).await;
            }
        };
        let (summary, ()) = tokio::join!(working, relaying);
        let usage = ReportedUsage {
            input_tokens: summary.usage.map(|usage| usage.input_tokens),
            output_tokens: summary.usage.map(|usage| usage.output_tokens),
        };
        let artifacts = match budget {
            Some((chain, request, before)) => {
                Box::pin(self.studio.spending_artifact(&chain, &request, &before)).await?
            }
            None => None,
        };
        match summary.error {
            None => Ok(RunReply { usage, artifacts: Vec::from_iter(artifacts), ..RunReply::new(summary.reply) }),
            Some(error) if error.code == Code::Refused => Err(error),
            // The cause may name this machine's files or its model's address; the owner finds it in the trace.
            Some(_) => Err(Error::failed(format!("the agent failed; its owner can see why in run {}", summary.id))),
        }
    }
}

#[async_trait]
impl transport::Agent for ServedAgent {
    type Ticket = Ticket;

    async fn current_key(&self) -> std::result::Result<Option<SecretKey>, Refusal> {
        if self.did.kind() == DidKind::SelfCertifying {
            return Ok(None);
        }
        Ok(Some(self.studio.signer(&self.did).await.map_err(refusal(403))?.key))
    }

    async fn admit(&self, inbound: Inbound<'_>) -> std::result::Result<Ticket, Refusal> {
        let directory = self.studio.directory_for_request().await.map_err(refusal(503))?;
        let carrier = inbound.envelope.context.get("aroha");
        let handover = carrier.and_then(|carrier| carrier["correlationId"].as_str()).zip(inbound.caller);
        let handover = handover.and_then(|(id, caller)| self.studio.servers.handover(id, caller));
        if matches!(self.standing, Standing::DelegationsOnly) && handover.is_none() {
            return Err(Refusal::new(403, "Caller not permitted"));
        }
        let chain = self.chain_for(&inbound, &directory).await?;
        Ok(Ticket { chain, directory, handover })
    }

    async fn admit_message(
        &self,
        message: &protocol::message::Message,
        inbound: Inbound<'_>,
    ) -> std::result::Result<Option<transport::Answering>, Refusal> {
        self.admit_deal(message, inbound).await
    }

    async fn run(&self, ticket: Ticket, envelope: Envelope, events: Events) -> std::result::Result<RunReply, String> {
        self.answer(ticket, envelope, &events).await.map_err(|error| error.message)
    }

    async fn resume(&self, caller: Option<&Did>, answer: ResumeBody) -> std::result::Result<(), Refusal> {
        let resumed = self.studio.resume(&self.did, caller, answer).await;
        resumed.map_err(|error| refusal(if error.code == Code::BadInput { 404 } else { 403 })(error))
    }
}

/// Callers' keys. A stranger's claim to a web DID does not make us fetch anything.
pub(super) struct CallerKeys(pub Studio);

#[async_trait]
impl KeyResolver for CallerKeys {
    async fn keys(&self, did: &Did) -> Vec<PublicKey> {
        if did.kind() == DidKind::Web && !self.0.directory().await.is_ok_and(|directory| directory.admits(did)) {
            return Vec::new();
        }
        self.0.accepted_keys(did).await.into_iter().flat_map(|(key, earlier)| [Some(key), earlier]).flatten().collect()
    }
}
