//! Asking the guard without acting.

use std::sync::Arc;

use authority::{Action, Decision, Price, TrustedChain, Verdict, decide};
use protocol::{Did, Usd};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::identity::Directory;
use crate::project::Agent;
use crate::{Code, DECIMAL_MARK, Error, Result, Studio, now};

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields, rename = "WhatIfQuestion")]
pub struct Question {
    pub action: Option<String>,
    /// As typed.
    pub amount: Option<String>,
    /// A name or a DID.
    pub payee: Option<String>,
    pub merchant_category: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GuardAnswer {
    pub decision: Verdict,
    /// Names the deciding link.
    pub reason: String,
    /// The deciding link, counted from 1 at the root. Absent when all agree or a rule of the project decided.
    pub link: Option<usize>,
    pub mandate_id: Option<String>,
    pub field: Option<String>,
}

impl GuardAnswer {
    pub(crate) fn new(decision: Decision, chain: &TrustedChain, directory: &Directory) -> Self {
        let deciding = decision.link.map(|index| (index + 1, &chain.links()[index].mandate));
        let reason = match deciding {
            None => decision.reason.into_owned(),
            Some((number, link)) => {
                format!(
                    "link {number} ({} → {}): {}",
                    directory.party(&link.grantor).name,
                    directory.party(&link.grantee).name,
                    decision.reason
                )
            }
        };
        Self {
            decision: decision.verdict,
            reason,
            link: deciding.map(|(number, _)| number),
            mandate_id: deciding.map(|(_, link)| link.id.clone()),
            field: decision.field.map(Into::into),
        }
    }
}

impl Studio {
    /// What the guard would say to the chain's holder now. Spends and stores nothing.
    pub async fn what_if(&self, reference: &str, question: Question) -> Result<GuardAnswer> {
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let amount = given(question.amount)
            .map(|amount| Usd::from_typed(&amount, *DECIMAL_MARK))
            .transpose()
            .map_err(Error::bad_input)?;
        let chain = match async { self.trusted(self.chain(reference).await?).await }.await {
            Ok(chain) => chain,
            Err(Error { code: Code::Refused, message }) => {
                return Ok(GuardAnswer {
                    decision: Verdict::Deny,
                    reason: message,
                    link: None,
                    mandate_id: None,
                    field: None,
                });
            }
            Err(error) => return Err(error),
        };
        let (id, directory) = (given(question.action).unwrap_or_default(), self.directory().await?);
        let priced = |mut action: Action| {
            if let Some(amount) = amount {
                if action.price == Price::Unmarked {
                    action.caution =
                        Some(format!("{} is not marked in tools.json, so its cost is not capped", action.id));
                }
                action.price = Price::Amount(amount);
            }
            action
        };
        let mut action = match self.agent_holding(&chain.leaf().grantee, &directory).filter(|agent| agent.declares(&id))
        {
            Some(agent) => self.supposed_action(&agent, &chain, &id, priced),
            None => priced(Action { id, ..Action::default() }),
        };
        if let Some(payee) = given(question.payee) {
            action.payee = Some(self.who(&payee).await?);
        }
        action.merchant_category = given(question.merchant_category).or(action.merchant_category);
        let decision = decide(&chain, &self.authority.standings(&chain).await?, &action, now());
        Ok(GuardAnswer::new(decision, &chain, &directory))
    }

    /// The project's agent that runs as `holder`, if there is one.
    pub(crate) fn agent_holding(&self, holder: &Did, directory: &Directory) -> Option<Arc<Agent>> {
        let runs_as_holder =
            |agent: &Arc<Agent>| directory.identity_of(agent).is_some_and(|identity| identity.party.did == *holder);
        let namesake = self.project.agent(&directory.party(holder).name).ok().filter(runs_as_holder);
        namesake.or_else(|| self.project.agents().find(runs_as_holder))
    }
}
