//! Noticing that the clock has been set back.

use std::time::Duration;

use protocol::Timestamp;
use tokio::sync::Mutex;

use crate::{Result, Studio, Topic, now};

/// While the clock moves forwards, a busy process goes to the database about it this often.
const INTERVAL: Duration = Duration::from_secs(1);

/// When this process last did each.
#[derive(Default)]
pub(crate) struct Clock {
    compared: Mutex<Option<Timestamp>>,
    noted: Mutex<Option<Timestamp>>,
}

fn is_recent(last: Option<Timestamp>) -> bool {
    last.is_some_and(|last| (last..last + INTERVAL).contains(&now()))
}

impl Studio {
    /// Call before judging by the time. It writes only if the clock has gone back.
    pub(crate) async fn heed_clock(&self) -> Result<()> {
        let mut compared = self.clock.compared.lock().await;
        if self.trial.is_some() || is_recent(*compared) {
            return Ok(());
        }
        let (reached, now) = (self.authority.noted_time().await?, now());
        if now < reached {
            let revoked = self.authority.set_time_back(now).await?;
            if revoked > 0 {
                tracing::warn!(
                    "the clock was set back from {reached}; mandates that had expired by then stay ended ({revoked} revoked), so issue any that you need again"
                );
            }
            sqlx::query("DELETE FROM registry_answers").execute(self.store.writer()).await?;
            [Topic::Mandates, Topic::Approvals].into_iter().for_each(|topic| self.notices.changed(topic));
        }
        *compared = Some(now);
        Ok(())
    }

    /// Call before acting. It also fails on a full disk, where what follows could not be recorded.
    pub(crate) async fn keep_time(&self) -> Result<()> {
        self.heed_clock().await?;
        // Others wait their turn, or parallel calls would reach the guard out of order.
        let mut noted = self.clock.noted.lock().await;
        if self.trial.is_none() && !is_recent(*noted) {
            let now = now();
            self.authority.note_time(now).await?;
            *noted = Some(now);
        }
        Ok(())
    }
}
