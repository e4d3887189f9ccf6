//! Decides what a mandate allows, and keeps the record of what was done under it.

mod action;
mod approvals;
pub mod audit;
mod clock;
mod guard;
mod ledger;
mod listing;
mod mandates;
mod payments;
mod policy;
mod standing;
mod trust;

use std::sync::Arc;

use store::{Batcher, Store};

pub use action::{Action, ActionKind, Effect, Price};
pub use approvals::{Answer, Approval, ApprovalRequest, Resolution, SagaQuestion, SagaQuestionKind};
pub use guard::{Decision, Verdict, decide};
pub use ledger::{Hold, Outcome, Permit, Ruling, Used};
pub use listing::Among;
pub use mandates::{Origin, StoredMandate};
pub use payments::{Payment, PaymentState, SpendBucket};
pub use policy::Policy;
pub use standing::{Counts, Standing};
pub use trust::{Roots, TrustedChain, Untrusted};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", store::explain(.0))]
    Database(Arc<sqlx::Error>),
    #[error("the database holds a record that cannot be read: {0}")]
    Damaged(String),
    #[error("a different mandate with the id {0} is already stored, so this one cannot be used")]
    IdTaken(String),
    #[error("there is no mandate {0}")]
    NoMandate(String),
    #[error("no money is held under the payment id {0}")]
    NotHeld(String),
    #[error("the payment id {0} has been used for another payment")]
    PaymentTaken(String),
    #[error("only {0} is held, so no more than that can have been spent")]
    MoreThanHeld(protocol::Usd),
    #[error("approval {0} is not waiting: it was answered, has lapsed, or never existed")]
    NotWaiting(String),
    #[error("the edited arguments are not JSON, so the approval is still waiting: {0}")]
    BadEdit(String),
    #[error("the ledger has stopped")]
    Stopped,
    #[error("cannot write the export: {0}")]
    Export(String),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Authority {
    store: Store,
    ledger: Batcher<ledger::Job>,
    model_calls: ledger::ModelCalls,
}

impl Authority {
    pub fn new(store: Store) -> Self {
        let writer = store.clone();
        Self {
            model_calls: ledger::ModelCalls::new(&store),
            store,
            ledger: Batcher::spawn(move |jobs| ledger::commit(writer.clone(), jobs)),
        }
    }

    /// Returns once every decision made so far is in the audit log.
    pub async fn flush(&self) {
        self.ledger.flush().await;
        self.model_calls.flush().await;
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(Arc::new(error))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<store::Closed> for Error {
    fn from(_: store::Closed) -> Self {
        Self::Stopped
    }
}
