//! What is stored of a saga. A step's record is all that is needed to carry on with it.

use authority::SagaQuestionKind;
use protocol::{Did, PublicKey, Timestamp, Usd};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::selector::{Quote, Ranking};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum SagaState {
    #[default]
    Pending,
    Reserving,
    Approving,
    Committing,
    Committed,
    Compensating,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[ts(rename = "SagaStepState")]
pub enum StepState {
    #[default]
    Pending,
    Reserving,
    Reserved,
    /// Its hold ran out, so it will be quoted again.
    Lapsed,
    Approving,
    Committing,
    Committed,
    Cancelling,
    Cancelled,
    /// It caused the rollback, and nothing of it remains.
    Failed,
    /// It could not be undone, and waits for a person.
    Stuck,
    /// It stands although the saga failed: it only read, or a person said so.
    Kept,
}

/// One thing to do about one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    /// Finds the provider. It changes nothing anywhere.
    Quote,
    /// Passes the guard and holds the money.
    Hold,
    Reserve,
    /// Puts the step's question in the inbox.
    Ask,
    Withdraw,
    /// Sends Commit, or calls `execute`.
    Commit,
    Spend,
    /// Sends Cancel, or calls `compensate`.
    Undo,
    /// Releases or refunds the money.
    GiveBack,
}

/// Whether the step has been carried out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    #[default]
    None,
    Unknown,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "SagaMoney")]
pub enum Money {
    Held,
    Spent,
    Released,
    Refunded,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepRecord {
    pub state: StepState,
    /// The intent: it is on disk before the work starts.
    pub doing: Option<Work>,
    /// How many of its holds have lapsed.
    pub attempt: u32,
    /// How many tries at the current work have failed, and when the first began.
    pub tries: u32,
    pub first_try_at: Option<Timestamp>,
    pub provider: Option<Provider>,
    /// What the guard allowed; absent until it has.
    pub amount: Option<Usd>,
    /// What the provider says it costs.
    pub price: Option<Usd>,
    pub money: Option<Money>,
    pub read_only: bool,
    pub reservation: Option<Reservation>,
    /// Why it needs an approval that it does not have yet.
    pub gate: Option<String>,
    pub question: Option<Question>,
    pub questions_asked: u32,
    pub effect: Effect,
    pub result: Option<Value>,
    pub error: Option<String>,
    /// The provider refused, did not answer or overcharged, the last time that it was asked to reserve or commit.
    pub let_down: bool,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provider {
    pub name: String,
    pub did: Did,
    /// Absent for an agent of the project, which is served by whichever process drives the saga.
    pub url: Option<String>,
    /// The key that its DID document stated, for a DID that is known nowhere else.
    pub key: Option<PublicKey>,
    pub wants_bearer: bool,
    pub shares_ledger: bool,
    /// Why it won, if it was chosen among others.
    pub ranking: Option<Ranking>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reservation {
    pub token: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub kind: SagaQuestionKind,
    pub reason: String,
    pub asked_at: Timestamp,
    pub expires_at: Timestamp,
    pub held: Usd,
    pub held_steps: usize,
    pub is_posted: bool,
}

/// A line of the timeline.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(rename = "SagaNote")]
pub struct Note {
    pub at: Timestamp,
    /// The step's index; absent for the saga as a whole.
    pub step: Option<usize>,
    pub text: String,
}

/// What changed since the entry before. Replaying a saga's entries in order gives it back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub state: SagaState,
    pub failure: Option<String>,
    pub steps: Vec<(usize, StepRecord)>,
    pub notes: Vec<Note>,
}

impl SagaState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Committed | Self::Failed)
    }
}

impl Provider {
    /// Its price and its own name for the capability, if it was chosen among others.
    pub fn quote(&self) -> Option<&Quote> {
        Some(&self.ranking.as_ref()?.ranked.first()?.quote)
    }
}

impl StepRecord {
    /// What is spent when it commits: never more than was held.
    pub fn cost(&self) -> Usd {
        let held = self.amount.unwrap_or_default();
        self.price.map_or(held, |price| price.min(held))
    }

    /// The same after a crash, so that the ledger can tell a repeat from a new payment.
    pub fn payment_id(&self, saga_id: &str, step: usize) -> String {
        format!("{saga_id}.{step}.{}", self.attempt)
    }

    pub fn question_id(&self, saga_id: &str, step: usize) -> String {
        format!("{saga_id}.{step}.q{}", self.questions_asked)
    }

    pub fn has_lapsed(&self, now: Timestamp) -> bool {
        self.reservation.as_ref().is_some_and(|reservation| reservation.expires_at <= now)
    }
}
