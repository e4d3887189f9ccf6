//! The questions that wait for a person, and the ways to answer them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use authority::{Answer, ApprovalRequest, Roots};
use protocol::mandate::Signer;
use protocol::{Did, SecretKey};
use serde::Serialize;
use serde_json::Value;
use transport::{ResumeBody, ResumeDecision};
use ts_rs::TS;

use super::gate::RELAYED;
use crate::identity::Party;
use crate::mandates::MandateDetail;
use crate::sagas::check_saga_answer;
use crate::{Error, Result, Studio, Topic, now};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WaitingApproval {
    #[serde(flatten)]
    pub request: ApprovalRequest,
    pub asker: Party,
    /// With its chain and what is already held.
    pub mandate: Option<Arc<MandateDetail>>,
}

impl Studio {
    /// A page of the inbox, across all projects. Runs come before sagas, and of each, the first to lapse comes first.
    pub async fn approvals(&self, skip: u32, limit: u32) -> Result<Vec<WaitingApproval>> {
        let of_runs = self.questions_of_runs().await?;
        let skip_sagas = skip.saturating_sub(of_runs.len() as u32);
        let mut page: Vec<_> = of_runs.into_iter().skip(skip as usize).take(limit as usize).collect();
        page.extend(self.authority.saga_approvals(now(), skip_sagas, limit - page.len() as u32).await?);
        let (mut waiting, mut mandates, directory) = (Vec::new(), HashMap::new(), self.directory().await?);
        for request in page {
            let mandate = match request.mandate_id.clone().map(|id| mandates.entry(id)) {
                None => None,
                Some(Entry::Occupied(known)) => Option::clone(known.get()),
                Some(Entry::Vacant(slot)) => {
                    let mandate = self.mandate(slot.key()).await.ok().map(Arc::new);
                    slot.insert(mandate).clone()
                }
            };
            waiting.push(WaitingApproval { asker: directory.party(&request.agent), mandate, request });
        }
        Ok(waiting)
    }

    pub async fn count_approvals(&self) -> Result<u32> {
        Ok(self.questions_of_runs().await?.len() as u32 + self.authority.count_saga_approvals(now()).await?)
    }

    /// A run's question ends with the run.
    async fn questions_of_runs(&self) -> Result<Vec<ApprovalRequest>> {
        let mut live = Vec::new();
        for request in self.authority.waiting_approvals(now()).await? {
            if let Some(run_id) = &request.run_id
                && !self.run_summary(run_id).await.is_ok_and(|run| run.ended_at.is_none())
            {
                continue;
            }
            live.extend(Some(request).filter(|request| !request.id.ends_with(RELAYED)));
        }
        Ok(live)
    }

    /// Signs the answer with the user's key. The run that waits for it may be in any process. A saga that no process
    /// drives goes on in this one, in the background.
    pub async fn answer_approval(&self, id: &str, answer: Answer) -> Result<()> {
        self.require_person("answering an approval").await?;
        self.keep_time().await?;
        if let Answer::Edit { arguments } = &answer {
            read_arguments(arguments)?;
        }
        let saga = self.authority.approval(id.trim()).await?.and_then(|request| request.saga);
        saga.as_ref().map(|saga| check_saga_answer(saga, &answer)).transpose()?;
        self.authority.answer(id.trim(), &self.signer(&self.person().await?).await?, answer, now()).await?;
        self.notices.changed(Topic::Approvals);
        saga.into_iter().for_each(|saga| self.wake_saga_soon(saga.id));
        Ok(())
    }

    /// `/v1/resume`. Whoever started a run may refuse its steps; approving one takes a person whom the user trusts,
    /// or an agent could approve its own requests.
    pub(crate) async fn resume(&self, agent: &Did, caller: Option<&Did>, resume: ResumeBody) -> Result<()> {
        let unknown = || Error::bad_input("Unknown approvalId");
        let waiting =
            self.authority.waiting_approvals(now()).await?.into_iter().find(|request| request.id == resume.approval_id);
        let run_id = waiting
            .and_then(|request| request.run_id)
            .filter(|id| self.runtime.live.lock().contains_key(id))
            .ok_or_else(unknown)?;
        let run = self.run_summary(&run_id).await?;
        if !run.inbound || run.session_id != resume.session_id || run.caller.as_ref().map(|party| &party.did) != caller
        {
            return Err(unknown());
        }
        let answer = match resume.decision {
            ResumeDecision::Approve => Answer::Approve,
            ResumeDecision::Edit => {
                Answer::Edit { arguments: read_arguments(&resume.payload.to_string())?.to_string() }
            }
            ResumeDecision::Reject => Answer::Reject,
            ResumeDecision::Respond => Answer::Respond {
                text: resume.payload.as_str().map_or_else(|| resume.payload.to_string(), str::to_owned),
            },
        };
        let directory = self.directory().await?;
        if matches!(answer, Answer::Approve | Answer::Edit { .. })
            && !caller.is_some_and(|caller| directory.trusts(caller))
        {
            return Err(Error::refused(
                "Only a person whom this agent's owner trusts can approve; the step waits in the owner's inbox",
            ));
        }
        // The caller signed the request and not our record of it, so a key that only this process knows vouches for that.
        let relay = Signer { did: caller.unwrap_or(agent).clone(), key: SecretKey::generate() };
        let is_first = match self.runtime.relayed_answers.lock().entry(resume.approval_id.clone()) {
            Entry::Vacant(slot) => {
                slot.insert((relay.did.clone(), relay.key.public()));
                true
            }
            Entry::Occupied(_) => false,
        };
        if !is_first {
            return Err(unknown());
        }
        self.authority.answer(&resume.approval_id, &relay, answer, now()).await.map_err(|_| unknown())?;
        Ok(())
    }
}

/// A tool's arguments, as a person has typed them.
pub(crate) fn read_arguments(text: &str) -> Result<Value> {
    let arguments = protocol::json::parse_strict(text.as_bytes())
        .map_err(|error| Error::bad_input(format!("the arguments are not valid JSON: {error}")))?;
    if arguments.is_object() {
        Ok(arguments)
    } else {
        Err(Error::bad_input("the arguments must be a JSON object, in { }"))
    }
}
