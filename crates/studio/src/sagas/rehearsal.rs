//! What a saga would do, found out without sending, storing or spending anything.

use std::time::Duration;

use authority::{Standing, TrustedChain, Verdict, decide};
use orchestration::saga::{Plan, Provider, Saga, Scenario, Step, Target, rehearse};
use protocol::Usd;
use protocol::mandate::{Form, Grant, Limits, Signer, TaskConstraints, TaskLimits};
use serde::Serialize;
use ts_rs::TS;

use super::SagaRequest;
use super::guard::ruling;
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
        let (mut standings, directory) = (self.authority.standings(&chain).await?, self.directory().await?);
        let unstarted = Saga::from_entries(plan.clone().into(), []);
        let (mut steps, mut rulings) = (Vec::new(), Vec::new());
        for step in &plan.steps {
            let (params, provider) = (unstarted.params(step.call()), self.provider_on_paper(step, &directory));
            let mut unknowns: Vec<String> =
                params.as_ref().err().map(|cause| format!("{cause} yet")).into_iter().collect();
            if provider.is_none() && !step.is_tool() {
                unknowns.push("its provider is not known until the saga runs".to_owned());
            }
            let params = params.unwrap_or_else(|_| step.call().params.clone());
            let action = self.saga_action(&chain, step, provider.as_ref(), params);
            let guard = GuardAnswer::new(decide(&chain, &standings, &action, now()), &chain, &directory);
            let amount_usd = action.amount().unwrap_or_default();
            for Standing { held, counts, .. } in standings.iter_mut().filter(|_| guard.decision != Verdict::Deny) {
                *held = *held + amount_usd;
                counts.web_requests += u64::from(action.reaches_out);
                action.names().for_each(|name| *counts.actions.entry(name.clone()).or_default() += 1);
            }
            rulings.push(ruling(&guard, &action));
            steps.push(RehearsedStep { name: step.name.clone(), action: action.id, amount_usd, guard, unknowns });
        }
        let scenarios = tokio::task::spawn_blocking(move || rehearse(&plan, &rulings, now()));
        Ok(Rehearsal { name, steps, scenarios: scenarios.await.map_err(Error::failed)? })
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

    /// As far as the files say.
    fn provider_on_paper(&self, step: &Step, directory: &Directory) -> Option<Provider> {
        let Target::Agent { agent: Some(reference), did, .. } = &step.target else { return None };
        let agent = self.saga_agent(Some(reference));
        let own = agent.as_ref().and_then(|agent| directory.identity_of(agent)).map(|identity| identity.party.did);
        let (url, key, wants_bearer, ranking) = Default::default();
        Some(Provider {
            did: own.or(did.clone()).or_else(|| reference.parse().ok())?,
            name: agent.as_ref().map_or(reference, |agent| &agent.name).clone(),
            shares_ledger: agent.is_some_and(|agent| agent.is_local()),
            url,
            key,
            wants_bearer,
            ranking,
        })
    }
}
