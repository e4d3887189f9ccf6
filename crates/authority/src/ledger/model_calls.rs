//! Allowing a model call holds and counts nothing, so it is decided from a read and waits for no commit.

use std::sync::Arc;
use std::time::Duration;

use protocol::Timestamp;
use store::{Batcher, Store};
use tokio::sync::oneshot;

use super::Ruling;
use super::batch::{event, permit};
use crate::audit::{self, Event, EventKind};
use crate::standing::Standings;
use crate::{Action, Error, Result, TrustedChain, Verdict, decide};

/// How long such a decision may wait to reach the audit log.
const AUDIT_LAG: Duration = Duration::from_millis(100);

type Read = (TrustedChain, oneshot::Sender<Result<Arc<Standings>>>);

#[derive(Clone)]
pub(crate) struct ModelCalls {
    /// Those who ask at the same moment share one query.
    reads: Batcher<Read>,
    allowed: Batcher<Event>,
}

impl ModelCalls {
    pub fn new(store: &Store) -> Self {
        let (reader, writer) = (store.clone(), store.clone());
        Self {
            reads: Batcher::spawn(move |reads| read(reader.clone(), reads)),
            allowed: Batcher::lingering(AUDIT_LAG, move |events| log(writer.clone(), events)),
        }
    }

    /// `None` if the ledger must have its say: the call is not allowed, or its chain is not stored yet.
    pub async fn allow(&self, chain: &TrustedChain, action: &Action, now: Timestamp) -> Result<Option<Ruling>> {
        let (reply, answer) = oneshot::channel();
        self.reads.push((chain.clone(), reply));
        let stored = answer.await.unwrap_or(Err(Error::Stopped))?;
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

async fn read(store: Store, reads: Vec<Read>) {
    let ids: Vec<_> = reads.iter().flat_map(|(chain, _)| chain.ids()).collect();
    let standings = Standings::load(store.reader(), ids.into_iter()).await.map(Arc::new);
    reads.into_iter().for_each(|(_, reply)| drop(reply.send(standings.clone())));
}

async fn log(store: Store, events: Vec<Event>) {
    let append = async {
        let mut transaction = store.begin().await?;
        audit::append(&mut transaction, events).await?;
        Ok::<_, Error>(transaction.commit().await?)
    };
    if let Err(error) = append.await {
        tracing::error!("cannot add model calls to the audit log: {error}");
    }
}
