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
    pub async fn ask(&self, request: &ApprovalRequest) -> Result<()> {
        sqlx::query("INSERT INTO approvals VALUES (?, 'waiting', ?, ?, NULL)")
            .bind(&request.id)
            .bind(request.expires_at.millis())
            .bind(json!(request).to_string())
            .execute(self.store.writer())
            .await?;
        Ok(())
    }

    /// The first to lapse comes first.
    pub async fn waiting_approvals(&self, now: Timestamp) -> Result<Vec<ApprovalRequest>> {
        let query = sqlx::query_scalar(
            "SELECT request FROM approvals WHERE state = 'waiting' AND expires_at > ? ORDER BY expires_at",
        );
        let requests: Vec<String> = query.bind(now.millis()).fetch_all(self.store.reader()).await?;
        requests.iter().map(|request| Ok(serde_json::from_str(request)?)).collect()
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
        audit::append(&mut transaction, vec![event]).await?;
        transaction.commit().await?;
        Ok(request)
    }

    /// Whether there is anything for [`Authority::take_answer`] to take, without waiting for the write lock.
    pub async fn is_answered(&self, id: &str) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT count(*) FROM approvals WHERE id = ? AND state = 'answered'");
        Ok(query.bind(id).fetch_one(self.store.reader()).await?)
    }

    /// Closes the question and returns its answer, once. The answer counts only if it is signed over `request` as the
    /// asker remembers it, by someone whose key `key_of_person` gives.
    pub async fn take_answer(
        &self,
        request: &ApprovalRequest,
        key_of_person: impl Fn(&Did) -> Option<PublicKey>,
    ) -> Result<Resolution> {
        let close = sqlx::query_scalar(
            "UPDATE approvals SET state = 'closed' WHERE id = ? AND state != 'closed' RETURNING answer",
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
