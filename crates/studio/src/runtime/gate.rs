//! Every step of a run passes the guard here, and waits for a person where the guard asks for one.

use std::time::Duration;

use authority::{
    Action, Answer, Approval, ApprovalRequest, Effect, Permit, Price, Resolution, Roots, TrustedChain, Verdict,
};
use protocol::Did;
use serde::Deserialize;
use serde_json::Value;
use transport::StreamEvent;
use ts_rs::TS;

use super::run::{Scope, stopped};
use super::trace::{Finish, RunKind, Step};
use crate::mandates::GuardAnswer;
use crate::{Result, Topic, now};

/// After this, silence is a rejection.
const PATIENCE: Duration = Duration::from_secs(600);
/// A run begins by reading whom the user trusts, so a step taken this soon need not read it again.
const JUST_BEGUN: Duration = Duration::from_millis(5);
const CHECK_INTERVAL: Duration = Duration::from_millis(50);
const LONGEST_CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Ends the id of a question that repeats one which an agent on this ledger has put in the inbox itself.
pub(super) const RELAYED: &str = "/relayed";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalMode {
    /// For an answer from the window or the CLI.
    #[default]
    Wait,
    Approve,
    Reject,
}

pub(super) enum Gate {
    /// The action is as a person may have edited it.
    Open(Box<Action>, Permit),
    Closed(Finish),
}

impl Scope {
    /// `describe` gives the action for a set of arguments, since a person may edit them.
    pub(super) async fn pass(
        &self,
        chain: &TrustedChain,
        arguments: Value,
        describe: impl Fn(Value) -> Action,
    ) -> Gate {
        self.try_pass(chain, arguments, describe).await.unwrap_or_else(|error| Gate::Closed(Finish::refused(error)))
    }

    async fn try_pass(
        &self,
        chain: &TrustedChain,
        mut arguments: Value,
        describe: impl Fn(Value) -> Action,
    ) -> Result<Gate> {
        let (studio, mut approval) = (self.studio(), None);
        loop {
            if self.stop.is_cancelled() {
                return Err(stopped());
            }
            studio.keep_time().await?;
            if self.run.began.elapsed() > JUST_BEGUN {
                studio.heed_trust(chain, self.run.caller.as_ref(), &self.run.directory).await?;
            }
            studio.heed_revocations(chain, &self.run.directory).await?;
            let action = Action { run_id: Some(self.run.id.clone()), ..describe(arguments) };
            let ruling = studio.authority.authorise(chain, &action, approval.take(), now()).await?;
            let answer = GuardAnswer::new(ruling.decision, chain, &self.run.directory);
            self.open(Step::Guard { action: action.id.clone(), amount_usd: action.amount(), answer: answer.clone() });
            // Each of these makes the window read the mandates again, and most steps change no total.
            if action.amount().is_some() || answer.decision != Verdict::Allow {
                studio.notices.changed(Topic::Mandates);
            }
            if let Some(permit) = ruling.permit {
                // If the process dies during an effect, the trace shows what it was doing. A guarded call has no
                // fork that could repeat it, and its client should wait for no commit but the ledger's.
                let has_effect = action.effect != Effect::ReadOnly || action.amount().is_some();
                if has_effect && self.run.summary().kind != RunKind::Guarded {
                    studio.runtime.records.flush().await;
                }
                return Ok(Gate::Open(Box::new(action), permit));
            }
            if answer.decision == Verdict::Deny {
                return Ok(Gate::Closed(Finish::refused(format!("denied by {}", by_whom(&answer)))));
            }
            let request = ApprovalRequest {
                mandate_id: Some(chain.leaf().id.clone()),
                amount_usd: action.amount(),
                uncapped: action.price == Price::Unmarked,
                expires_at: (now() + PATIENCE).min(chain.leaf().ends_at()),
                ..self.question(&chain.leaf().grantee, &action.id, &action.arguments, answer.reason)
            };
            match self.ask(request).await? {
                (_, Some(approved)) => (arguments, approval) = (approved.arguments().clone(), Some(approved)),
                (Answer::Respond { text }, None) => {
                    return Ok(Gate::Closed(Finish::refused(format!("not run; a person answered instead: {text}"))));
                }
                _ => {
                    return Ok(Gate::Closed(Finish::refused(
                        "not run: it needed a person's approval, and did not get it",
                    )));
                }
            }
        }
    }

    pub(super) fn question(&self, agent: &Did, action: &str, arguments: &Value, reason: String) -> ApprovalRequest {
        ApprovalRequest {
            id: uuid::Uuid::new_v4().to_string(),
            run_id: Some(self.run.id.clone()),
            agent: agent.clone(),
            mandate_id: None,
            action: action.to_owned(),
            arguments: format!("{arguments:#}"),
            amount_usd: None,
            uncapped: false,
            reason,
            asked_at: now(),
            expires_at: now() + PATIENCE,
            saga: None,
        }
    }

    /// Silence, and a run that is stopped meanwhile, give a rejection.
    pub(super) async fn ask(&self, request: ApprovalRequest) -> Result<(Answer, Option<Approval>)> {
        let studio = self.studio();
        // The inbox shows only the questions of runs that it can see to be alive.
        studio.runtime.records.flush().await;
        studio.authority.ask(&request).await?;
        let scope = self.open(Step::Approval { request: Box::new(request.clone()) });
        studio.notices.changed(Topic::Approvals);
        let action = serde_json::json!({"tool": request.action, "arguments": serde_json::from_str::<Value>(&request.arguments)?, "amountUsd": request.amount_usd, "reason": request.reason});
        self.run.tell_caller(|| StreamEvent::ApprovalRequired { id: request.id.clone(), action });
        let resolution = self.await_answer(&request).await;
        studio.notices.changed(Topic::Approvals);
        let (finish, result) = match resolution {
            Ok(Resolution::Answered { by, answer, approval }) => {
                let by = studio.directory().await?.party(&by).name;
                (
                    Finish { answer: Some(answer.clone()), refused: approval.is_none(), ..Finish::with(by) },
                    Ok((answer, approval)),
                )
            }
            Ok(Resolution::Lapsed) if self.run.approvals == ApprovalMode::Reject => {
                (Finish::refused("this run rejects every approval"), Ok((Answer::Reject, None)))
            }
            Ok(Resolution::Lapsed) if self.stop.is_cancelled() => {
                (Finish::refused(stopped()), Ok((Answer::Reject, None)))
            }
            Ok(Resolution::Lapsed) => (Finish::refused("nobody answered in time"), Ok((Answer::Reject, None))),
            Err(error) => (Finish::failed(&error), Err(error)),
        };
        scope.finish(finish);
        result
    }

    async fn await_answer(&self, request: &ApprovalRequest) -> Result<Resolution> {
        let studio = self.studio();
        match self.run.approvals {
            ApprovalMode::Reject => {}
            ApprovalMode::Approve => studio.answer_approval(&request.id, Answer::Approve).await?,
            ApprovalMode::Wait if let Some(trial) = &studio.trial => {
                studio.answer_approval(&request.id, trial.harness.answer(request)).await?
            }
            ApprovalMode::Wait => self.wait_for_person(request).await?,
        }
        let directory = studio.directory().await?;
        let relay_key = studio.runtime.relayed_answers.lock().remove(&request.id);
        let key_of_person = |did: &Did| match &relay_key {
            Some((caller, key)) if caller == did => Some(*key),
            _ => directory.key(did).ok().filter(|_| directory.trusts(did)),
        };
        Ok(studio.authority.take_answer(request, key_of_person).await?)
    }

    /// An answer in this process is heard. One in another is looked for, less often the longer the wait has been.
    async fn wait_for_person(&self, request: &ApprovalRequest) -> Result<()> {
        let (studio, since) = (self.studio(), tokio::time::Instant::now());
        loop {
            let changed = studio.notices.approvals.notified();
            let is_over = now() >= request.expires_at || self.stop.is_cancelled();
            if is_over || studio.authority.is_answered(&request.id).await? {
                return Ok(());
            }
            let heard = tokio::time::timeout((since.elapsed() / 10).min(LONGEST_CHECK_INTERVAL), changed);
            self.stop.run_until_cancelled(futures::future::join(tokio::time::sleep(CHECK_INTERVAL), heard)).await;
        }
    }
}

fn by_whom(answer: &GuardAnswer) -> String {
    if answer.link.is_some() { answer.reason.clone() } else { format!("the project's rules: {}", answer.reason) }
}
