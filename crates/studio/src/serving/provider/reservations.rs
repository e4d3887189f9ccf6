//! Reservations on disk. Each stage is written before the work that it names, so that no tool runs twice.

use std::time::{Duration, Instant};

use protocol::{Timestamp, Usd};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Deal, Declined};
use crate::project::OfferCall;
use crate::{Result, Studio, now};

/// An unused reservation is kept this long after it lapses, so that a late message is told what became of it.
const KEPT_AFTER_LAPSE: Duration = Duration::from_secs(30 * 24 * 3600);
pub(super) const CHECK_INTERVAL: Duration = Duration::from_millis(25);
/// Under the 30 seconds that the SDK's engine waits.
const LONGEST_WAIT: Duration = Duration::from_secs(25);

pub(super) struct Reservation {
    pub token: String,
    pub expires_at: Timestamp,
    pub promise: Promise,
    pub stage: Stage,
}

/// Fixed at Reserve, so that editing the agent's file changes neither what is committed nor how it is undone.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Promise {
    pub capability: String,
    pub price: Usd,
    pub tool: String,
    pub arguments: Value,
    pub undo: Option<OfferCall>,
    /// The commit tool is read-only and free.
    pub needs_no_undo: bool,
    /// What the undo's placeholders stand for.
    pub known: Value,
    pub chain: String,
    pub chain_is_callers: bool,
    pub is_own_saga: bool,
    /// The caller's word, until the ledger confirms it.
    pub payment_id: Option<String>,
    /// What binds a mandate to a conversation.
    pub context: Map<String, Value>,
}

/// An `owner` is the process at work. With none, or one that has gone, the work's outcome is unknown. A `charge` is
/// the id under which the commit tool's own payment is made, if it needs one.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Stage {
    Held,
    /// With the guard or a person; the tool has not been called.
    Checking {
        owner: String,
        charge: String,
    },
    Committing {
        owner: Option<String>,
        charge: String,
    },
    Committed {
        charge: String,
        ack: Value,
    },
    /// The tool certainly did nothing.
    Failed {
        reason: String,
    },
    Undoing {
        owner: Option<String>,
    },
    Cancelled {
        charge: Option<String>,
        ack: Value,
    },
}

impl Reservation {
    /// The one that the message names, if its sender made it with this provider.
    pub async fn find(deal: &Deal) -> Result<Option<Self>> {
        let token = deal.body()["reservationToken"].as_str().unwrap_or_default();
        let query =
            "SELECT expires_at, promise, stage FROM reservations WHERE token = ? AND provider = ? AND holder = ?";
        let row: Option<(i64, String, String)> = sqlx::query_as(query)
            .bind(token)
            .bind(deal.provider.as_str())
            .bind(deal.message.sender().as_str())
            .fetch_optional(deal.studio.store.reader())
            .await?;
        let Some((expires_at, promise, stage)) = row else { return Ok(None) };
        let (promise, stage) = (serde_json::from_str(&promise)?, serde_json::from_str(&stage)?);
        Ok(Some(Self { token: token.to_owned(), expires_at: Timestamp::from_millis(expires_at), promise, stage }))
    }

    pub async fn insert(&self, deal: &Deal) -> Result<()> {
        let statements = r#"DELETE FROM reservations WHERE stage = '"held"' AND expires_at < ?;
                            INSERT INTO reservations VALUES (?, ?, ?, ?, ?, ?, NULL)"#;
        sqlx::query(statements)
            .bind((now() - KEPT_AFTER_LAPSE).millis())
            .bind(&self.token)
            .bind(deal.provider.as_str())
            .bind(deal.message.sender().as_str())
            .bind(self.expires_at.millis())
            .bind(json!(self.promise).to_string())
            .bind(json!(self.stage).to_string())
            .execute(deal.studio.store.writer())
            .await?;
        Ok(())
    }

    pub fn has_lapsed(&self) -> bool {
        self.expires_at <= now()
    }

    /// Moves on to `next`, unless someone else moved first: then it says no, and has their stage. A reservation that
    /// will never run its tool gives up the payment that was to cover it.
    pub async fn advance(&mut self, studio: &Studio, next: Stage) -> Result<bool> {
        let is_unused = matches!(next, Stage::Failed { .. })
            || matches!((&self.stage, &next), (Stage::Checking { .. }, Stage::Cancelled { .. }));
        let update =
            "UPDATE reservations SET stage = ?, covered_by = iif(?, NULL, covered_by) WHERE token = ? AND stage = ?";
        let updated = sqlx::query(update)
            .bind(json!(next).to_string())
            .bind(is_unused)
            .bind(&self.token)
            .bind(json!(self.stage).to_string())
            .execute(studio.store.writer())
            .await?;
        let has_moved = updated.rows_affected() == 1;
        self.stage = if has_moved { next } else { self.stored_stage(studio).await? };
        Ok(has_moved)
    }

    pub async fn stored_stage(&self, studio: &Studio) -> Result<Stage> {
        let query = sqlx::query_scalar::<_, String>("SELECT stage FROM reservations WHERE token = ?").bind(&self.token);
        Ok(serde_json::from_str(&query.fetch_one(studio.store.reader()).await?)?)
    }

    /// Lets another message's work on it go a little further, for a message that arrived at `since`.
    pub async fn wait(&mut self, studio: &Studio, since: Instant) -> std::result::Result<(), Declined> {
        if since.elapsed() > LONGEST_WAIT {
            return Err(Declined::for_now("Aroha_SERVICE_UNAVAILABLE", "it is still in progress; ask again"));
        }
        tokio::time::sleep(CHECK_INTERVAL).await;
        self.stage = self.stored_stage(studio).await?;
        Ok(())
    }

    /// Takes the payment for this reservation alone. Says no if another has taken it.
    pub async fn take_cover(&self, studio: &Studio, payment_id: &str) -> Result<bool> {
        let update = "UPDATE OR IGNORE reservations SET covered_by = ? WHERE token = ? AND stage = ?";
        let update = sqlx::query(update).bind(payment_id).bind(&self.token).bind(json!(self.stage).to_string());
        Ok(update.execute(studio.store.writer()).await?.rows_affected() == 1)
    }

    pub async fn covered_by(&self, studio: &Studio) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT covered_by FROM reservations WHERE token = ?").bind(&self.token);
        Ok(query.fetch_one(studio.store.reader()).await?)
    }
}
