//! Nonces on disk, so that a replay fails after a restart too, and in every process. Each process appends to one log,
//! and keeps in memory all that the log holds.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::TryStreamExt;
use protocol::Timestamp;
use protocol::nonce::NonceSet;
use store::{Batcher, Store};
use tokio::sync::{Mutex, oneshot};
use transport::{NonceStore, NonceStoreError};

use crate::{Result, now};

const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
const MINUTE_MILLIS: i64 = 60_000;

pub(super) struct StoredNonces(Batcher<Claim>);

struct Claim {
    key: String,
    keep_until: Timestamp,
    reply: oneshot::Sender<Result<bool>>,
}

struct Log {
    store: Store,
    seen: NonceSet,
    /// The last row that `seen` holds.
    read_to: i64,
    swept_at: Timestamp,
    judged_at: Timestamp,
    /// Minutes whose nonces were swept, and that the clock has yet to pass. There are none unless it was set back.
    swept_minutes: HashSet<i64>,
}

impl StoredNonces {
    pub fn new(store: &Store) -> Self {
        let log = Arc::new(Mutex::new(Log::unread(store.clone())));
        Self(Batcher::spawn(move |claims| {
            let log = log.clone();
            async move { log.lock().await.judge(claims).await }
        }))
    }
}

impl Log {
    fn unread(store: Store) -> Self {
        let (never, seen) = (Timestamp::from_millis(0), NonceSet::default());
        Self { store, seen, read_to: 0, swept_at: never, judged_at: never, swept_minutes: HashSet::new() }
    }

    async fn judge(&mut self, mut claims: Vec<Claim>) {
        if now() < self.judged_at {
            // The clock was set back, so nonces that were let go as lapsed count again.
            *self = Self::unread(self.store.clone());
        }
        self.judged_at = now();
        // Known replays are not written, so that repeating one request cannot fill the disk.
        for replay in claims.extract_if(.., |claim| self.seen.contains(&claim.key, now())) {
            let _ = replay.reply.send(Ok(false));
        }
        let appended = self.append(&claims).await;
        for Claim { key, keep_until, reply } in claims {
            let is_forgotten = self.swept_minutes.contains(&(keep_until.millis() / MINUTE_MILLIS));
            if is_forgotten {
                tracing::warn!("a request was refused: since the clock was set back, it cannot be told from a replay");
            }
            let _ = reply.send(appended.clone().map(|()| !is_forgotten && self.seen.claim(&key, keep_until, now())));
        }
        if appended.is_ok() && now().since(self.swept_at) > SWEEP_INTERVAL {
            self.swept_at = now();
            // The last row stays, so that no number is used twice. If this fails, the next sweep takes them.
            let sweep = sqlx::query("DELETE FROM nonce_log WHERE keep_until < ? AND seq < ?");
            let _ = sweep
                .bind(now().millis() / MINUTE_MILLIS * MINUTE_MILLIS)
                .bind(self.read_to)
                .execute(self.store.writer())
                .await;
        }
    }

    /// Afterwards `seen` holds every row before the new one, whichever process wrote it.
    async fn append(&mut self, claims: &[Claim]) -> Result<()> {
        let nonces: Vec<_> = claims.iter().map(|claim| (&claim.key, claim.keep_until.millis())).collect();
        let Some(last_expiry) = nonces.iter().map(|(_, keep_until)| *keep_until).max() else { return Ok(()) };
        let insert = sqlx::query("INSERT INTO nonce_log (keep_until, nonces) VALUES (?, ?)");
        let insert = insert.bind(last_expiry).bind(serde_json::to_string(&nonces)?);
        let seq = insert.execute(self.store.writer()).await?.last_insert_rowid();
        if seq != self.read_to + 1 {
            let missed = "SELECT nonces FROM nonce_log WHERE seq > ? AND seq < ? AND keep_until >= ?";
            let missed = sqlx::query_scalar::<_, String>(missed).bind(self.read_to).bind(seq).bind(now().millis());
            let mut rows = missed.fetch(self.store.reader());
            while let Some(row) = rows.try_next().await? {
                for (key, keep_until) in serde_json::from_str::<Vec<(String, i64)>>(&row)? {
                    self.seen.claim(&key, Timestamp::from_millis(keep_until), now());
                }
            }
            drop(rows);
            let swept = sqlx::query_scalar("SELECT minute FROM swept_minutes WHERE minute >= ?");
            let swept = swept.bind(now().millis() / MINUTE_MILLIS).fetch_all(self.store.reader()).await?;
            self.swept_minutes = swept.into_iter().collect();
        }
        self.read_to = seq;
        Ok(())
    }
}

#[async_trait]
impl NonceStore for StoredNonces {
    async fn claim(&self, key: &str, keep_until: Timestamp) -> std::result::Result<bool, NonceStoreError> {
        let (reply, answer) = oneshot::channel();
        self.0.push(Claim { key: key.to_owned(), keep_until, reply });
        Ok(answer.await??)
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;

    const LIFE: Duration = Duration::from_secs(300);

    #[tokio::test]
    async fn of_many_claims_in_many_processes_one_wins() {
        let home = tempfile::tempdir().unwrap();
        let open = async || StoredNonces::new(&Store::open(&home.path().join("studio.db")).await.unwrap());
        let processes = [open().await, open().await, open().await];
        for round in 0..20 {
            let key = format!("nonce {round}");
            let claims = processes.iter().chain(&processes).map(|nonces| nonces.claim(&key, now() + LIFE));
            assert_eq!(join_all(claims).await.into_iter().filter(|won| *won.as_ref().unwrap()).count(), 1);
        }
        let restarted = open().await;
        assert!(!restarted.claim("nonce 0", now() + LIFE).await.unwrap());
        assert!(restarted.claim("another", now() + LIFE).await.unwrap());
    }

    #[tokio::test]
    async fn a_sweep_hides_nothing_from_a_process_that_was_idle() {
        let home = tempfile::tempdir().unwrap();
        let open = async || StoredNonces::new(&Store::open(&home.path().join("studio.db")).await.unwrap());
        let idle = open().await;
        assert!(idle.claim("lapsed", now() - LIFE).await.unwrap());
        assert!(open().await.claim("lapsed too", now() - LIFE).await.unwrap());
        assert!(open().await.claim("live", now() + LIFE).await.unwrap());
        assert!(!idle.claim("live", now() + LIFE).await.unwrap());
    }
}
