//! Nonces on disk, so that a replay fails after a restart too, and in every process.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use async_trait::async_trait;
use protocol::Timestamp;
use serde_json::json;
use store::{Batcher, Store};
use tokio::sync::oneshot;
use transport::{NonceStore, NonceStoreError};

use crate::now;

const SWEEP_INTERVAL_MS: i64 = 60_000;

pub(super) struct StoredNonces(Batcher<Claim>);

struct Claim {
    key: String,
    keep_until: Timestamp,
    reply: oneshot::Sender<Result<bool, String>>,
}

impl StoredNonces {
    pub fn new(store: &Store) -> Self {
        let (store, swept_at) = (store.clone(), Arc::new(AtomicI64::new(0)));
        Self(Batcher::spawn(move |claims| claim_all(store.clone(), swept_at.clone(), claims)))
    }
}

async fn claim_all(store: Store, swept_at: Arc<AtomicI64>, claims: Vec<Claim>) {
    let rows =
        json!(claims.iter().map(|claim| (&claim.key, claim.keep_until.millis())).collect::<Vec<_>>()).to_string();
    let insert = sqlx::query_scalar(
        "INSERT OR IGNORE INTO nonces SELECT value ->> 0, value ->> 1 FROM json_each(?) RETURNING key",
    );
    let mut fresh = insert.bind(rows).fetch_all(store.writer()).await.map(HashSet::<String>::from_iter);
    for claim in claims {
        // Taken out, so that of two equal claims in one batch only the first wins.
        let _ =
            claim.reply.send(fresh.as_mut().map(|fresh| fresh.remove(&claim.key)).map_err(|error| error.to_string()));
    }
    let now = now().millis();
    if now - swept_at.load(Ordering::Relaxed) > SWEEP_INTERVAL_MS {
        swept_at.store(now, Ordering::Relaxed);
        // If this fails, the next sweep takes them.
        let _ = sqlx::query("DELETE FROM nonces WHERE keep_until < ?").bind(now).execute(store.writer()).await;
    }
}

#[async_trait]
impl NonceStore for StoredNonces {
    async fn claim(&self, key: &str, keep_until: Timestamp) -> Result<bool, NonceStoreError> {
        let (reply, answer) = oneshot::channel();
        self.0.push(Claim { key: key.to_owned(), keep_until, reply });
        Ok(answer.await??)
    }
}
