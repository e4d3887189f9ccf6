//! What a saga would do, found out without sending, storing or spending anything.

use std::time::Duration;

use authority::{Standing, TrustedChain, Verdict, decide};
use orchestration::saga::{Plan, Provider, Saga, Scenario, Step, Target, rehearse};
use protocol::mandate::{Form, Grant, Limits, Signer, TaskConstraints, TaskLimits};
use protocol::{Did, Usd};
use serde::Serialize;
use ts_rs::TS;

use super::SagaRequest;
use super::guard::{Ruling, ruling};
use crate::identity::Directory;
use crate::mandates::GuardAnswer;
use crate::{Error, Result, Studio, now};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "SagaRehearsal")]
pub struct Rehearsal {
    pub name: String,
    pub steps: Vec<RehearsedStep>,
    /// The run with no fault, and then one for each fault that a step can meet.
    pub scenarios: Vec<Scenario>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RehearsedStep {
    pub name: String,
    pub action: String,
    pub amount_usd: Usd,
    /// With the money of the steps before it held.
    pub guard: GuardAnswer,
    /// What a real run would know and this does not, such as an earlier result, or who makes the best offer.
    pub unknowns: Vec<String>,
}

impl Studio {
    pub async fn rehearse_saga(&self, request: SagaRequest) -> Result<Rehearsal> {
        let (plan, name) = self.bound_plan(&request)?;
        let chain = match self.chosen_saga_chain(&request).await? {
            Some(chain) => chain,
            None => self.throwaway_default(&plan)?,
        };
        let (steps, rulings): (Vec<_>, Vec<_>) = self.rule_on_paper(&plan, &chain).await?.into_iter().unzip();
        let scenarios = tokio::task::spawn_blocking(move || rehearse(&plan, &rulings, now()));
        Ok(Rehearsal { name, steps, scenarios: scenarios.await.map_err(Error::failed)? })
    }

    /// A step that waits for others to commit meets the guard only then. If it is sure to be denied whatever their
    /// results, there is no point in committing them.
    pub(super) async fn refuse_foreseen_denial(&self, plan: &Plan, chain: &TrustedChain) -> Result<()> {
        if plan.steps.iter().all(|step| step.needs.is_empty()) {
            return Ok(());
        }
        let is_chosen = |step: &Step| matches!(step.target, Target::Agent { agent: None, .. });
        for (step, (RehearsedStep { guard, .. }, _)) in plan.steps.iter().zip(self.rule_on_paper(plan, chain).await?) {
            let is_sure = match guard.field.as_deref() {
                Some("allowed" | "blocked") => !is_chosen(step),
                Some("spendLimitUsd" | "sessionLimitUsd") => !plan.steps.iter().any(is_chosen),
                _ => false,
            };
            if is_sure && !step.needs.is_empty() {
                return Err(Error::refused(format!(
                    "line {}: step {} is denied: {}",
                    step.line, step.name, guard.reason
                )));
            }
        }
        Ok(())
    }

    /// What the guard says to each step, against a copy of the totals.
    async fn rule_on_paper(&self, plan: &Plan, chain: &TrustedChain) -> Result<Vec<(RehearsedStep, Ruling)>> {
        let (mut standings, directory) = (self.authority.standings(chain).await?, self.directory().await?);
        let (unstarted, stranger) = (Saga::from_entries(plan.clone().into(), []), Signer::generate().did);
        let rule = |step: &Step| {
            let (params, provider) =
                (unstarted.params(step.call()), self.provider_on_paper(step, &directory, &stranger));
            let mut unknowns: Vec<_> = params.as_ref().err().map(|cause| format!("{cause} yet")).into_iter().collect();
            if !step.is_tool() && provider.as_ref().is_none_or(|it| it.did == stranger && !it.shares_ledger) {
                unknowns.push("its payee is not known until the saga runs".to_owned());
            }
            let params = params.unwrap_or_else(|_| step.call().params.clone());
            let action = self.saga_action(chain, step, provider.as_ref(), params);
            let guard = GuardAnswer::new(decide(chain, &standings, &action, now()), chain, &directory);
            let (amount_usd, ruling) = (action.amount().unwrap_or_default(), ruling(&guard, &action));
            for Standing { held, counts, .. } in standings.iter_mut().filter(|_| guard.decision != Verdict::Deny) {
                *held = *held + amount_usd;
                counts.web_requests += u64::from(action.reaches_out);
                action.names().for_each(|name| *counts.actions.entry(name.clone()).or_default() += 1);
            }
            (RehearsedStep { name: step.name.clone(), action: action.id, amount_usd, guard, unknowns }, ruling)
        };
        Ok(plan.steps.iter().map(rule).collect())
    }

    /// The default mandate's terms, signed by a key that is forgotten at once.
    fn throwaway_default(&self, plan: &Plan) -> Result<TrustedChain> {
        let ((allowed, gated), signer) = (self.default_saga_terms(plan), Signer::generate());
        let constraints = TaskConstraints { human_gates: Some(gated), ..TaskConstraints::default() };
        let limits =
            Limits { task: Some(TaskLimits { allowed, constraints, ..TaskLimits::default() }), ..Limits::default() };
        let grant = Grant { limits, expires_at: now() + Duration::from_secs(3600) };
        let chain = signer.issue(signer.did.clone(), grant, Form::V2, now()).map_err(Error::failed)?;
        TrustedChain::new(chain, &signer.did).map_err(Error::failed)
    }

    /// As far as the files say. `stranger` stands for a DID that they do not give.
    fn provider_on_paper(&self, step: &Step, directory: &Directory, stranger: &Did) -> Option<Provider> {
        let Target::Agent { agent: Some(reference), did, .. } = &step.target else { return None };
        let agent = self.saga_agent(Some(reference));
        let own = agent.as_ref().and_then(|agent| directory.identity_of(agent)).map(|identity| identity.party.did);
        let (url, key, wants_bearer, ranking) = Default::default();
        Some(Provider {
            did: own.or(did.clone()).or_else(|| reference.parse().ok()).unwrap_or_else(|| stranger.clone()),
            name: agent.as_ref().map_or(reference, |agent| &agent.name).clone(),
            shares_ledger: agent.is_some_and(|agent| agent.is_local()),
            url,
            key,
            wants_bearer,
            ranking,
        })
    }
}
