//! A saga's questions in the inbox, and what their answers mean.

use authority::{Answer, ApprovalRequest, Resolution, Roots, SagaQuestion, SagaQuestionKind};
use orchestration::saga::{Event, Reply, Saga, StepRecord, Target};
use protocol::Usd;
use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;

use super::executor::Executor;
use crate::{Error, Result, Studio, Topic, now};

/// What a person found to be true of a step that could not be undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum SagaResolution {
    /// Nothing of it remains, so its money is released or refunded.
    Undone,
    /// It stands, so its money is spent.
    Kept,
}

impl Executor {
    /// Worked out from the saga's own log each time, so an answer counts only for exactly this action.
    pub(super) fn question(
        &self,
        index: usize,
        record: &StepRecord,
        params: &std::result::Result<Value, String>,
    ) -> Result<ApprovalRequest> {
        let (setup, step) = (&self.context.setup, &self.plan().steps[index]);
        let question = record.question.as_ref().ok_or_else(|| Error::failed("the step has no question"))?;
        let reason = match (&step.target, question.kind) {
            (Target::Tool { undo: Some(undo), .. }, SagaQuestionKind::Approval) => {
                format!("{}; a rollback calls {} with {}", question.reason, undo.action, undo.params)
            }
            _ => question.reason.clone(),
        };
        Ok(ApprovalRequest {
            id: record.question_id(&self.id, index),
            run_id: None,
            agent: setup.holder.clone(),
            mandate_id: Some(setup.mandate_id.clone()),
            action: super::guard::action_id(step, record.provider.as_ref()).to_owned(),
            arguments: format!("{:#}", params.as_ref().unwrap_or(&step.call().params)),
            amount_usd: record.amount.filter(|amount| *amount > Usd::ZERO),
            uncapped: false,
            reason,
            asked_at: question.asked_at,
            expires_at: question.expires_at,
            saga: Some(SagaQuestion {
                id: self.id.clone(),
                name: setup.name.clone(),
                project: setup.project.clone(),
                step: step.name.clone(),
                kind: question.kind,
                payee: record.provider.as_ref().map(|provider| provider.did.clone()),
                held_usd: question.held,
                held_steps: question.held_steps,
                reserved_until: record.reservation.as_ref().map(|reservation| reservation.expires_at),
            }),
        })
    }

    /// For each open question that has been answered or withdrawn, or has lapsed.
    pub(super) async fn replies(&self, saga: &Saga) -> Result<Vec<Event>> {
        let studio = &self.context.studio;
        let query = "SELECT id FROM approvals INDEXED BY approvals_by_saga
                     WHERE saga_id = ? AND (state != 'waiting' OR expires_at <= ?)";
        let query = sqlx::query_scalar(query).bind(&self.id).bind(now().millis());
        let over: std::collections::HashSet<String> =
            query.fetch_all(studio.store.reader()).await?.into_iter().collect();
        let (mut replies, directory) = (Vec::new(), studio.directory().await?);
        for (index, record) in saga.steps().iter().enumerate() {
            let Some(question) =
                record.question.as_ref().filter(|_| over.contains(&record.question_id(&self.id, index)))
            else {
                continue;
            };
            let request = self.question(index, record, &saga.params(self.plan().steps[index].call()))?;
            let key_of_person = |did: &_| directory.key(did).ok().filter(|_| directory.trusts(did));
            let reply = match studio.authority.take_answer(&request, key_of_person).await {
                Ok(Resolution::Answered { by, answer, .. }) => {
                    reply_of(question.kind, answer, directory.party(&by).name)
                }
                Ok(Resolution::Lapsed) => Reply::Refused("nobody answered in time".to_owned()),
                Err(authority::Error::Damaged(cause)) => Reply::Refused(cause),
                Err(error) => return Err(error.into()),
            };
            studio.notices.changed(Topic::Approvals);
            replies.push(Event::Reply(index, reply));
        }
        Ok(replies)
    }

    /// A question about an undo that is withdrawn has no answer, and so the undo is tried again.
    pub(super) async fn withdraw_failed_undos(&self, saga: &Saga) -> Result<()> {
        for (index, record) in saga.steps().iter().enumerate() {
            if record.question.as_ref().is_some_and(|question| question.kind == SagaQuestionKind::UndoFailed) {
                self.context.studio.authority.withdraw(&record.question_id(&self.id, index)).await?;
            }
        }
        Ok(())
    }
}

fn reply_of(kind: SagaQuestionKind, answer: Answer, by: String) -> Reply {
    match (kind, answer) {
        (SagaQuestionKind::Approval, Answer::Approve) => Reply::Approved(by),
        (SagaQuestionKind::Approval, Answer::Respond { text }) => Reply::Refused(format!("rejected by {by}: {text}")),
        (SagaQuestionKind::Approval, _) => Reply::Refused(format!("rejected by {by}")),
        (_, Answer::Respond { text }) if text == SagaResolution::Undone.word() => Reply::Undone(by),
        (_, Answer::Respond { text }) if text == SagaResolution::Kept.word() => Reply::Kept(by),
        _ => Reply::Retry,
    }
}

impl SagaResolution {
    fn word(self) -> &'static str {
        if self == Self::Kept { "kept" } else { "undone" }
    }
}

/// Refuses an answer that does not suit a saga's question. Approving a failed undo tries it again.
pub(crate) fn check_saga_answer(saga: &SagaQuestion, answer: &Answer) -> Result<()> {
    let resolutions = [SagaResolution::Undone, SagaResolution::Kept].map(SagaResolution::word);
    match (saga.kind, answer) {
        (SagaQuestionKind::Approval, Answer::Edit { .. }) => Err(Error::bad_input(
            "a saga's step is held as it stands, so it cannot be edited; reject it and run the saga with other inputs",
        )),
        (SagaQuestionKind::Approval, _) | (SagaQuestionKind::UndoFailed, Answer::Approve) => Ok(()),
        (_, Answer::Respond { text }) if resolutions.contains(&text.as_str()) => Ok(()),
        _ => Err(Error::refused(format!(
            "{} could not be undone, so say what became of it: `studioctl saga resolve {} --undone` or `--kept`",
            saga.step, saga.id
        ))),
    }
}

impl Studio {
    /// Signs what became of a step that could not be undone, and lets the rollback go on in the background. The step
    /// need not be named if only one waits.
    pub async fn resolve_saga(&self, id: &str, step: Option<&str>, resolution: SagaResolution) -> Result<()> {
        let saga = self.saga(id).await?;
        let is_meant = |name: &str| step.is_none_or(|step| step == name);
        let stuck = saga.steps.iter().filter(|step| step.state == super::StepState::Stuck && is_meant(&step.node.name));
        let stuck: Vec<_> = stuck.filter_map(|step| Some((step.node.name.as_str(), step.question.as_ref()?))).collect();
        match stuck.as_slice() {
            [(_, question)] => {
                self.answer_approval(&question.id, Answer::Respond { text: resolution.word().into() }).await
            }
            [] => Err(Error::refused("no such step of this saga waits to be resolved")),
            several => {
                let names: Vec<_> = several.iter().map(|(name, _)| *name).collect();
                Err(Error::bad_input(format!("name the step: {} are all waiting", names.join(", "))))
            }
        }
    }
}
