//! Turns the guard's decisions into holds and counts, against every link in one transaction.

mod batch;
mod model_calls;
mod queue;

pub(crate) use model_calls::ModelCalls;

use std::time::Duration;

use protocol::{Timestamp, Usd};
use tokio::sync::oneshot;

use batch::Closing;
pub(crate) use queue::{Job, commit};

use crate::{Action, Approval, Authority, Decision, Error, Result, TrustedChain};

pub struct Ruling {
    pub decision: Decision,
    /// Present exactly when the verdict is to allow.
    pub permit: Option<Permit>,
}

/// Leave to act once. Any money is already held on disk; a permit that is never settled leaves it held.
#[must_use]
pub struct Permit {
    chain: TrustedChain,
    payment_id: Option<String>,
    /// The least that any link has left, where one has a limit.
    pub tokens_left: Option<u64>,
    pub time_left: Option<Duration>,
}

pub struct Hold {
    pub payment_id: String,
    /// It takes the place of an earlier hold for the same action, which has been counted already.
    pub is_renewal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// It certainly had no effect, so the money is released.
    NotDone,
    /// The money stays held until a person settles it.
    Unknown,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Used {
    pub tokens: u64,
    pub time: Duration,
}

impl Permit {
    pub fn payment_id(&self) -> Option<&str> {
        self.payment_id.as_deref()
    }
}

impl Authority {
    /// Asks the guard, against totals that no other thread or process can move meanwhile. An approval answers a
    /// question about exactly this action, and never a denial.
    pub async fn authorise(
        &self,
        chain: &TrustedChain,
        action: &Action,
        approval: Option<Approval>,
        now: Timestamp,
    ) -> Result<Ruling> {
        if action.kind == crate::ActionKind::Model
            && action.amount().is_none()
            && let Some(ruling) = self.model_calls.allow(chain, action, now).await?
        {
            return Ok(ruling);
        }
        let approved = approval.is_some_and(|approval| approval.covers(chain, action));
        let (chain, action) = (chain.clone(), Box::new(action.clone()));
        self.submit(|reply| Job::Authorise { chain, action, approved, now, reply }).await
    }

    pub async fn settle(&self, permit: Permit, outcome: Outcome, used: Used, now: Timestamp) -> Result<()> {
        let used = Used { time: permit.time_left.map_or(Duration::ZERO, |_| used.time), ..used };
        if used.tokens > 0 || !used.time.is_zero() {
            self.submit(|reply| Job::Count { chain: permit.chain, used, reply }).await?;
        }
        match (permit.payment_id, outcome) {
            (Some(payment_id), Outcome::Done) => self.settle_payment(&payment_id, None, now).await,
            (Some(payment_id), Outcome::NotDone) => self.settle_payment(&payment_id, Some(Usd::ZERO), now).await,
            _ => Ok(()),
        }
    }

    /// Ends a hold: `spent` of it (all, if `None`) is charged and the rest released. A payment settles once.
    pub async fn settle_payment(&self, payment_id: &str, spent: Option<Usd>, now: Timestamp) -> Result<()> {
        self.close(payment_id, Closing::Settle(spent), now).await
    }

    /// Asks the guard, and unless it denies, holds the action's money under the caller's own id. Where the guard asks
    /// for a person, the money is held meanwhile, and the caller must have their approval before it acts. Holding the
    /// same id again holds and counts nothing more.
    pub async fn hold(&self, chain: &TrustedChain, action: &Action, hold: Hold, now: Timestamp) -> Result<Decision> {
        let (chain, action) = (chain.clone(), Box::new(action.clone()));
        self.submit(|reply| Job::Hold { chain, action, hold, now, reply }).await
    }

    /// As [`Authority::settle_payment`], but a payment that is already spent stays as it is.
    pub async fn capture(&self, payment_id: &str, spent: Usd, now: Timestamp) -> Result<()> {
        self.close(payment_id, Closing::Capture(spent), now).await
    }

    /// Releases a payment that is held, and refunds one that is spent. It needs no authority, and does nothing to any
    /// other payment, or for an id that was never held.
    pub async fn give_back(&self, payment_id: &str, now: Timestamp) -> Result<()> {
        self.close(payment_id, Closing::GiveBack, now).await
    }

    async fn close(&self, payment_id: &str, closing: Closing, now: Timestamp) -> Result<()> {
        self.submit(|reply| Job::Close { payment_id: payment_id.to_owned(), closing, now, reply }).await
    }

    async fn submit<T>(&self, job: impl FnOnce(queue::Reply<T>) -> Job) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.ledger.push(job(reply));
        answer.await.unwrap_or(Err(Error::Stopped))
    }
}
