//! What has once expired stays so, wherever the clock is set afterwards.

use protocol::Timestamp;
use sqlx::SqliteExecutor;

use crate::audit::{self, Event, EventKind};
use crate::{Authority, Result};

impl Authority {
    /// The latest time that was noted. Read the clock after this, or another process's note may seem to be ahead of it.
    pub async fn noted_time(&self) -> Result<Timestamp> {
        noted(self.store.reader()).await
    }

    pub async fn note_time(&self, now: Timestamp) -> Result<()> {
        let note = "INSERT INTO settings VALUES ('clock', ?1)
                    ON CONFLICT DO UPDATE SET value = ?1 WHERE CAST(value AS INTEGER) < ?1";
        sqlx::query(note).bind(now.millis()).execute(self.store.writer()).await?;
        Ok(())
    }

    /// Goes back from the noted time to `now`, and ends for good each mandate and question that would come back to
    /// life. Says how many mandates those were. Later ones are unaffected, so a clock that was far ahead blocks nothing.
    pub async fn set_time_back(&self, now: Timestamp) -> Result<usize> {
        let mut transaction = self.store.begin().await?;
        let reached = noted(&mut *transaction).await?;
        if reached <= now {
            return Ok(0);
        }
        let (from, to) = (now.millis(), reached.millis());
        // A default mandate has no money, and a server that is using one would only need another.
        let revoke = "UPDATE mandates SET revoked_at = ?1
                      WHERE revoked_at IS NULL AND ends_at >= ?1 AND ends_at < ?2 AND origin != 'default'
                      RETURNING id, grantor";
        let revoked: Vec<(String, String)> =
            sqlx::query_as(revoke).bind(from).bind(to).fetch_all(&mut *transaction).await?;
        let lapse = "UPDATE approvals SET expires_at = 0 WHERE state = 'waiting' AND expires_at <= ?";
        sqlx::query(lapse).bind(to).execute(&mut *transaction).await?;
        sqlx::query("UPDATE settings SET value = ? WHERE key = 'clock'").bind(from).execute(&mut *transaction).await?;
        let count = revoked.len();
        let event = |(mandate_id, grantor)| Event {
            mandate_id,
            detail: format!("it had expired when the clock was set back from {reached}"),
            ..Event::new(EventKind::Revoke, &grantor, now)
        };
        audit::commit(&self.store, transaction, revoked.into_iter().map(event).collect()).await?;
        Ok(count)
    }
}

async fn noted(database: impl SqliteExecutor<'_>) -> Result<Timestamp> {
    let query = sqlx::query_scalar("SELECT CAST(value AS INTEGER) FROM settings WHERE key = 'clock'");
    Ok(Timestamp::from_millis(query.fetch_optional(database).await?.unwrap_or(0)))
}
