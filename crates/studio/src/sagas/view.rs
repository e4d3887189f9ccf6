//! Sagas as the window and the CLI show them.

use authority::SagaQuestionKind;
use orchestration::saga::{Money, Note, Saga, SagaState, StepState};
use orchestration::selector::Ranking;
use protocol::{Timestamp, Usd};
use serde::Serialize;
use serde_json::{Map, Value};
use ts_rs::TS;

use super::SagaNode;
use super::journal::{Row, select_sagas};
use crate::identity::Party;
use crate::market::PaymentReceipts;
use crate::{Result, Studio};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SagaSummary {
    pub id: String,
    pub name: String,
    /// The project's folder.
    pub project: String,
    pub state: SagaState,
    /// Why it is rolling back, or did.
    pub reason: Option<String>,
    /// It goes no further until a person answers.
    pub waiting: bool,
    /// Its process has gone, and it has not been resumed yet.
    pub interrupted: bool,
    pub started_at: Timestamp,
    pub changed_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SagaDetail {
    #[serde(flatten)]
    pub summary: SagaSummary,
    /// Who it acts as.
    pub holder: Party,
    pub mandate_id: String,
    pub inputs: Map<String, Value>,
    pub held_usd: Usd,
    pub spent_usd: Usd,
    pub refunded_usd: Usd,
    /// In the order that they commit.
    pub steps: Vec<SagaStep>,
    pub timeline: Vec<Note>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SagaStep {
    /// Its `params` are filled in, once they can be.
    #[serde(flatten)]
    pub node: SagaNode,
    pub state: StepState,
    pub provider: Option<Party>,
    /// Why that provider won, if it was chosen among others.
    pub ranking: Option<Ranking>,
    pub payment: Option<SagaPayment>,
    /// When the provider's hold lapses.
    pub reserved_until: Option<Timestamp>,
    pub question: Option<OpenQuestion>,
    pub result: Option<Value>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SagaPayment {
    pub id: String,
    pub state: Money,
    pub amount_usd: Usd,
    /// Only from [`Studio::saga_with_receipts`].
    pub receipts: Option<PaymentReceipts>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "SagaOpenQuestion")]
pub struct OpenQuestion {
    /// Its id in the inbox.
    pub id: String,
    pub kind: SagaQuestionKind,
    pub reason: String,
    /// Only an approval lapses.
    pub expires_at: Option<Timestamp>,
}

impl Studio {
    /// This project's, newest first. `before` is the id of the last saga of the page before.
    pub async fn sagas(&self, before: Option<&str>, limit: u32) -> Result<Vec<SagaSummary>> {
        let query = select_sagas!(
            "WHERE project = ? AND seq < ifnull((SELECT seq FROM sagas WHERE id = ?), 1 << 62) ORDER BY seq DESC LIMIT ?"
        );
        let rows = query.bind(self.project.key()).bind(before).bind(limit).fetch_all(self.store.reader()).await?;
        rows.into_iter().map(|row| self.summarise_saga(row)).collect()
    }

    /// From any project.
    pub async fn saga(&self, id: &str) -> Result<SagaDetail> {
        let row = self.saga_row(id).await?;
        let (setup, directory) = (self.saga_setup(&row.setup).await?, self.directory().await?);
        let mut entries = self.saga_entries(&row.id).await?;
        let timeline = entries.iter_mut().flat_map(|entry| std::mem::take(&mut entry.notes)).collect();
        let saga = Saga::from_entries(setup.plan.clone(), entries);
        let steps = setup.plan.steps.iter().zip(saga.steps()).enumerate().map(|(index, (step, record))| SagaStep {
            node: SagaNode {
                params: saga.params(step.call()).unwrap_or_else(|_| step.call().params.clone()),
                ..SagaNode::new(&setup.plan, step)
            },
            state: record.state,
            provider: record.provider.as_ref().map(|provider| match directory.party(&provider.did) {
                stranger @ Party { known: false, .. } => Party { name: provider.name.clone(), ..stranger },
                known => known,
            }),
            ranking: record.provider.as_ref().and_then(|provider| provider.ranking.clone()),
            payment: record.money.zip(record.amount).map(|(state, held)| SagaPayment {
                id: record.payment_id(&row.id, index),
                state,
                receipts: None,
                amount_usd: if matches!(state, Money::Held | Money::Released) { held } else { record.cost() },
            }),
            reserved_until: record.reservation.as_ref().filter(|_| record.result.is_none()).map(|hold| hold.expires_at),
            question: record.question.as_ref().map(|question| OpenQuestion {
                id: record.question_id(&row.id, index),
                kind: question.kind,
                reason: question.reason.clone(),
                expires_at: (question.kind == SagaQuestionKind::Approval).then_some(question.expires_at),
            }),
            result: record.result.clone(),
            error: record.error.clone(),
        });
        let steps: Vec<SagaStep> = steps.collect();
        let total = |state| {
            let payments = steps.iter().flat_map(|step| &step.payment).filter(|payment| payment.state == state);
            payments.fold(Usd::ZERO, |total, payment| total + payment.amount_usd)
        };
        Ok(SagaDetail {
            summary: self.summarise_saga(row)?,
            holder: directory.party(&setup.holder),
            mandate_id: setup.mandate_id,
            inputs: setup.plan.inputs.clone(),
            held_usd: total(Money::Held),
            spent_usd: total(Money::Spent),
            refunded_usd: total(Money::Refunded),
            steps,
            timeline,
        })
    }

    /// Receipts are added once nothing is under way. One that cannot be signed, as when the vault is locked, is left out.
    pub async fn saga_with_receipts(&self, id: &str) -> Result<SagaDetail> {
        let mut saga = self.saga(id).await?;
        let is_at_rest = saga.summary.waiting || saga.summary.state.has_ended();
        for payment in saga.steps.iter_mut().flat_map(|step| &mut step.payment) {
            if is_at_rest && matches!(payment.state, Money::Spent | Money::Refunded) {
                payment.receipts = self.payment_receipts(&payment.id).await.ok();
            }
        }
        Ok(saga)
    }

    fn summarise_saga(&self, row: Row) -> Result<SagaSummary> {
        let state = row.state()?;
        Ok(SagaSummary {
            waiting: row.owner.is_none() && !state.has_ended(),
            interrupted: row.owner.is_some_and(|owner| !self.is_running(&owner)),
            started_at: Timestamp::from_millis(row.started_at),
            changed_at: Timestamp::from_millis(row.changed_at),
            id: row.id,
            name: row.name,
            project: row.project,
            reason: row.error,
            state,
        })
    }
}
