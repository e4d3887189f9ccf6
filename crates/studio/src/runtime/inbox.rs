//! The questions that wait for a person, and the ways to answer them.

use std::collections::hash_map::Entry;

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
use crate::{Error, Result, Studio, Topic, now};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WaitingApproval {
    #[serde(flatten)]
    pub request: ApprovalRequest,
    pub asker: Party,
    /// With its chain and what is already held.
    pub mandate: Option<MandateDetail>,
}

impl Studio {
    /// Across all projects; the first to lapse comes first.
    pub async fn approvals(&self) -> Result<Vec<WaitingApproval>> {
        let (mut waiting, directory) = (Vec::new(), self.directory().await?);
        for request in
            self.authority.waiting_approvals(now()).await?.into_iter().filter(|request| !request.id.ends_with(RELAYED))
        {
            if let Some(run_id) = &request.run_id
                && !self.run_summary(run_id).await.is_ok_and(|run| run.ended_at.is_none())
            {
                continue;
            }
            let mandate = match &request.mandate_id {
                Some(id) => self.mandate(id).await.ok(),
                None => None,
            };
            waiting.push(WaitingApproval { asker: directory.party(&request.agent), mandate, request });
        }
        Ok(waiting)
    }

    /// Signs the answer with the user's key. The run that waits for it may be in any process.
    pub async fn answer_approval(&self, id: &str, answer: Answer) -> Result<()> {
        self.require_person("answering an approval").await?;
        if let Answer::Edit { arguments } = &answer {
            read_arguments(arguments)?;
        }
        self.authority.answer(id.trim(), &self.signer(&self.person().await?).await?, answer, now()).await?;
        self.notices.changed(Topic::Approvals);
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
