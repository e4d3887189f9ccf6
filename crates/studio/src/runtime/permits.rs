//! Doing what a permit allows, and telling the ledger how it went.

use std::time::{Duration, Instant};

use authority::{Action, Outcome, Permit, Used};

use super::run::{Scope, stopped};
use super::trace::{Finish, Step};
use crate::{Error, Result, Topic, now};

impl Scope {
    /// Does what a permit allows, within its time and until the run is stopped, and then settles it.
    pub(super) async fn perform(
        &self,
        action: &Action,
        permit: Permit,
        work: impl Future<Output = (Finish, Outcome)>,
    ) -> Finish {
        let started = Instant::now();
        let ended = match self.stop.is_cancelled() {
            true => (Finish::refused(stopped()), Outcome::NotDone),
            false => self
                .within(permit.time_left, work)
                .await
                .unwrap_or_else(|error| (Finish::failed(error), Outcome::Unknown)),
        };
        let (finish, outcome) = ended;
        let finish = Finish { uncertain: outcome == Outcome::Unknown, ..finish };
        self.settle(action, permit, (finish, outcome), started.elapsed()).await
    }

    /// Tells the ledger how an action ended, and the trace what became of its money.
    pub(super) async fn settle(
        &self,
        action: &Action,
        permit: Permit,
        (mut finish, outcome): (Finish, Outcome),
        time: Duration,
    ) -> Finish {
        let settled = self.studio().authority.settle(permit, outcome, Used { tokens: 0, time }, now()).await;
        if action.amount().is_some() {
            self.studio().notices.changed(Topic::Mandates);
        }
        match (settled, outcome) {
            (Ok(()), Outcome::Done) => finish.spent_usd = action.amount(),
            (Ok(()), Outcome::NotDone) => {}
            (Ok(()), Outcome::Unknown) => finish.held_usd = action.amount(),
            (Err(error), _) => {
                self.open(Step::Warning { message: format!("the ledger could not record how this ended: {error}") });
                finish.held_usd = action.amount();
            }
        }
        finish
    }

    pub(super) async fn within<T>(&self, time_left: Option<Duration>, work: impl Future<Output = T>) -> Result<T> {
        let timed = tokio::time::timeout(time_left.unwrap_or(Duration::MAX), work);
        let finished = self.stop.run_until_cancelled(timed).await.ok_or_else(stopped)?;
        finished.map_err(|_| Error::refused("the mandate's executionTimeMs ran out"))
    }
}
