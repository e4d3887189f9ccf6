//! Questions for a person. An answer is signed, covers one exact action and is used once; silence is a rejection.

use protocol::mandate::Signer;
use protocol::{Did, PublicKey, Timestamp, Usd, sha256_hex};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::audit::{self, Event, EventKind};
use crate::{Action, Authority, Error, Result, TrustedChain};

const PURPOSE: &str = "mandate-studio.approval/v1";

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalRequest {
    pub id: String,
    pub run_id: Option<String>,
    pub agent: Did,
    /// Absent when a remote agent asks on its own account.
    pub mandate_id: Option<String>,
    pub action: String,
    /// As JSON text, so that no reader rounds a number or reorders a key before the person sees it.
    pub arguments: String,
    pub amount_usd: Option<Usd>,
    /// The tool is not marked, so nothing caps what it costs.
    pub uncapped: bool,
    pub reason: String,
    pub asked_at: Timestamp,
    pub expires_at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub saga: Option<SagaQuestion>,
}

/// Where in a saga a question arose.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SagaQuestion {
    pub id: String,
    pub name: String,
    /// The project's folder.
    pub project: String,
    pub step: String,
    pub kind: SagaQuestionKind,
    /// The provider, for an agent's step.
    pub payee: Option<Did>,
    /// What the whole saga held when it asked, and for how many steps.
    pub held_usd: Usd,
    pub held_steps: usize,
    /// When the provider's hold lapses. After that the step is quoted, and asked about, again.
    pub reserved_until: Option<Timestamp>,
}

/// Only an approval lapses. The others wait until a person retries or resolves them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum SagaQuestionKind {
    Approval,
    UndoFailed,
    /// The step ran, or may have, and there is nothing to undo it by.
    NoUndo,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "decision", rename_all = "lowercase")]
#[ts(rename = "ApprovalAnswer")]
pub enum Answer {
    Approve,
    /// Approves the action with these arguments, as JSON text, in place of the agent's.
    Edit {
        arguments: String,
    },
    Reject,
    /// Does not run the action, and tells the agent this in its place.
    Respond {
        text: String,
    },
}

/// Proof that a person approved one action. It cannot be cloned, and the ledger consumes it.
pub struct Approval {
    mandate_id: Option<String>,
    action: String,
    arguments: Value,
    /// The most that it may cost: what the person saw, unless they wrote the arguments that set the price.
    most: Usd,
}

pub enum Resolution {
    Lapsed,
    /// `approval` is set for an approval or an edit.
    Answered {
        by: Did,
        answer: Answer,
        approval: Option<Approval>,
    },
}

#[derive(Serialize, Deserialize)]
struct SignedAnswer {
    by: Did,
    answer: Answer,
    signature: String,
}

impl Approval {
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    pub(crate) fn covers(&self, chain: &TrustedChain, action: &Action) -> bool {
        self.mandate_id.as_ref() == Some(&chain.leaf().id)
            && self.action == action.id
            && self.arguments == action.arguments
            && action.amount().unwrap_or_default() <= self.most
    }
}

impl ApprovalRequest {
    fn signed_text(&self, answer: &Answer) -> String {
        protocol::canonical::jcs(
            &json!({"purpose": PURPOSE, "requestSha256": sha256_hex(json!(self).to_string()), "answer": answer}),
        )
    }
}

impl Authority {
    /// A question that has been asked stays as it is.
    pub async fn ask(&self, request: &ApprovalRequest) -> Result<()> {
        sqlx::query("INSERT INTO approvals VALUES (?, 'waiting', ?, ?, NULL, ?) ON CONFLICT DO NOTHING")
            .bind(&request.id)
            .bind(request.expires_at.millis())
            .bind(json!(request).to_string())
            .bind(request.saga.as_ref().map(|saga| &saga.id))
            .execute(self.store.writer())
            .await?;
        Ok(())
    }

    /// The questions of runs. The first to lapse comes first.
    pub async fn waiting_approvals(&self, now: Timestamp) -> Result<Vec<ApprovalRequest>> {
        let query = sqlx::query_scalar(
            "SELECT request FROM approvals WHERE saga_id IS NULL AND state = 'waiting' AND expires_at > ? ORDER BY expires_at",
        );
        let requests: Vec<String> = query.bind(now.millis()).fetch_all(self.store.reader()).await?;
        requests.iter().map(|request| Ok(serde_json::from_str(request)?)).collect()
    }

    /// A page of the questions of sagas. The first to lapse comes first.
    pub async fn saga_approvals(&self, now: Timestamp, skip: u32, limit: u32) -> Result<Vec<ApprovalRequest>> {
        let query = sqlx::query_scalar(
            "SELECT request FROM approvals WHERE saga_id IS NOT NULL AND state = 'waiting' AND expires_at > ?
             ORDER BY expires_at LIMIT ? OFFSET ?",
        );
        let requests: Vec<String> =
            query.bind(now.millis()).bind(limit).bind(skip).fetch_all(self.store.reader()).await?;
        requests.iter().map(|request| Ok(serde_json::from_str(request)?)).collect()
    }

    pub async fn count_saga_approvals(&self, now: Timestamp) -> Result<u32> {
        let query = "SELECT count(*) FROM approvals WHERE saga_id IS NOT NULL AND state = 'waiting' AND expires_at > ?";
        Ok(sqlx::query_scalar(query).bind(now.millis()).fetch_one(self.store.reader()).await?)
    }

    /// In any state.
    pub async fn approval(&self, id: &str) -> Result<Option<ApprovalRequest>> {
        let query = sqlx::query_scalar("SELECT request FROM approvals WHERE id = ?").bind(id);
        let request: Option<String> = query.fetch_optional(self.store.reader()).await?;
        Ok(request.as_deref().map(serde_json::from_str).transpose()?)
    }

    /// Takes a question out of the inbox, whatever its answer.
    pub async fn withdraw(&self, id: &str) -> Result<()> {
        sqlx::query("UPDATE approvals SET state = 'closed' WHERE id = ?").bind(id).execute(self.store.writer()).await?;
        Ok(())
    }

    /// Records a person's answer. The first answer wins.
    pub async fn answer(&self, id: &str, person: &Signer, answer: Answer, now: Timestamp) -> Result<ApprovalRequest> {
        if let Answer::Edit { arguments } = &answer {
            serde_json::from_str::<Value>(arguments).map_err(|error| Error::BadEdit(error.to_string()))?;
        }
        let mut transaction = self.store.begin().await?;
        let waiting =
            sqlx::query_scalar("SELECT request FROM approvals WHERE id = ? AND state = 'waiting' AND expires_at > ?");
        let request: Option<String> = waiting.bind(id).bind(now.millis()).fetch_optional(&mut *transaction).await?;
        let request: ApprovalRequest = serde_json::from_str(&request.ok_or_else(|| Error::NotWaiting(id.to_owned()))?)?;
        let kind = if matches!(answer, Answer::Approve | Answer::Edit { .. }) {
            EventKind::Approve
        } else {
            EventKind::Reject
        };
        let signed =
            SignedAnswer { by: person.did.clone(), signature: person.key.sign(request.signed_text(&answer)), answer };
        sqlx::query("UPDATE approvals SET state = 'answered', answer = ? WHERE id = ?")
            .bind(json!(signed).to_string())
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        let event = Event {
            mandate_id: request.mandate_id.clone().unwrap_or_default(),
            action: request.action.clone(),
            amount_micros: request.amount_usd.unwrap_or_default().micros(),
            detail: format!("{id}; signature {}", signed.signature),
            ..Event::new(kind, &person.did, now)
        };
        audit::commit(&self.store, transaction, vec![event]).await?;
        Ok(request)
    }

    /// Whether there is anything for [`Authority::take_answer`] to take, without waiting for the write lock.
    pub async fn is_answered(&self, id: &str) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT count(*) FROM approvals WHERE id = ? AND state = 'answered'");
        Ok(query.bind(id).fetch_one(self.store.reader()).await?)
    }

    /// Closes the question and returns its answer, once. The answer counts only if it is signed over `request` as the
    /// asker remembers it, by someone whose key `key_of_person` gives. A saga may read its answer again after a crash:
    /// the question belongs to one attempt at one step, and the saga's own log records that it was used.
    pub async fn take_answer(
        &self,
        request: &ApprovalRequest,
        key_of_person: impl Fn(&Did) -> Option<PublicKey>,
    ) -> Result<Resolution> {
        let close = sqlx::query_scalar(
            "UPDATE approvals SET state = 'closed' WHERE id = ? AND (state != 'closed' OR saga_id IS NOT NULL) RETURNING answer",
        );
        let stored: Vec<Option<String>> = close.bind(&request.id).fetch_all(self.store.writer()).await?;
        let Some(Some(stored)) = stored.first() else { return Ok(Resolution::Lapsed) };
        let SignedAnswer { by, answer, signature } = serde_json::from_str(stored)?;
        if !key_of_person(&by).is_some_and(|key| key.verifies(request.signed_text(&answer), &signature)) {
            return Err(Error::Damaged(format!(
                "the answer to approval {} is not signed by a person you trust",
                request.id
            )));
        }
        let approved = match &answer {
            Answer::Approve => {
                Some((serde_json::from_str(&request.arguments)?, request.amount_usd.unwrap_or_default()))
            }
            Answer::Edit { arguments } => Some((serde_json::from_str(arguments)?, Usd::MAX)),
            Answer::Reject | Answer::Respond { .. } => None,
        };
        let approval = approved.map(|(arguments, most)| Approval {
            mandate_id: request.mandate_id.clone(),
            action: request.action.clone(),
            arguments,
            most,
        });
        Ok(Resolution::Answered { by, answer, approval })
    }
}
