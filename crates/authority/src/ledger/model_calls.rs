//! Allowing a model call holds and counts nothing, so it is decided from a read and waits for no commit.

use std::sync::Arc;
use std::time::Duration;

use protocol::Timestamp;
use store::{Batcher, Pooled, Store};

use super::Ruling;
use super::batch::{event, permit};
use crate::audit::{self, Event, EventKind};
use crate::standing::Standings;
use crate::{Action, Result, TrustedChain, Verdict, decide};

/// How long such a decision may wait to reach the audit log.
const AUDIT_LAG: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(crate) struct ModelCalls {
    reads: Pooled<TrustedChain, Result<Arc<Standings>>>,
    allowed: Batcher<Event>,
}

impl ModelCalls {
    pub fn new(store: &Store) -> Self {
        let (reader, writer) = (store.clone(), store.clone());
        Self {
            reads: Pooled::new(move |reads| read(reader.clone(), reads)),
            allowed: Batcher::lingering(AUDIT_LAG, move |events| log(writer.clone(), events)),
        }
    }

    /// `None` if the ledger must have its say: the call is not allowed, or its chain is not stored yet.
    pub async fn allow(&self, chain: &TrustedChain, action: &Action, now: Timestamp) -> Result<Option<Ruling>> {
        let stored = self.reads.ask(chain.clone()).await??;
        let standings = stored.of(chain)?;
        let decision = decide(chain, &standings, action, now);
        if decision.verdict != Verdict::Allow || !stored.0.contains_key(&chain.leaf().id) {
            return Ok(None);
        }
        self.allowed.push(event(EventKind::Allow, chain, action, decision.reason.to_string(), now));
        Ok(Some(Ruling { decision, permit: Some(permit(chain.clone(), &standings, None)) }))
    }

    pub async fn flush(&self) {
        self.allowed.flush().await;
    }
}

async fn read(store: Store, chains: Vec<TrustedChain>) -> Result<Arc<Standings>> {
    let ids: Vec<_> = chains.iter().flat_map(|chain| chain.ids()).collect();
    Standings::load(store.reader(), ids.into_iter()).await.map(Arc::new)
}

async fn log(store: Store, events: Vec<Event>) {
    let append = async { audit::commit(&store, store.begin().await?, events).await };
    if let Err(error) = append.await {
        tracing::error!("cannot add model calls to the audit log: {error}");
    }
}
