//! A saga's steps, in the guard's terms.

use authority::{Action, Effect, Hold, Price, TrustedChain, Verdict};
use orchestration::saga::{Command, Failure, FailureKind, Held, Provider, Report, Step, Target};
use protocol::Usd;
use protocol::mandate::{Chain, Grant, Terms, Typed};
use protocol::money::DecimalMark;
use serde_json::{Value, json};

use super::executor::{Attempt, Executor, STOPPED, params_of};
use crate::identity::Directory;
use crate::mandates::GuardAnswer;
use crate::trial::Observed;
use crate::{Error, Studio, Topic, now};

impl Studio {
    pub(super) fn saga_action(
        &self,
        chain: &TrustedChain,
        step: &Step,
        provider: Option<&Provider>,
        arguments: Value,
    ) -> Action {
        let base = Action { id: action_id(step, provider).to_owned(), arguments, ..Action::default() };
        let Target::Tool { undo, .. } = &step.target else {
            let offered = provider.and_then(Provider::quote).map(|quote| quote.price_usd);
            return Action {
                capabilities: provider.iter().map(|provider| format!("agent:{}", provider.name)).collect(),
                effect: Effect::Reversible,
                price: offered.or(step.amount).map_or(Price::Free, Price::Amount),
                objection: offered.zip(step.amount).and_then(|(offered, most)| above(offered, most)),
                payee: provider.map(|provider| provider.did.clone()),
                reaches_out: !provider.is_some_and(|provider| provider.shares_ledger),
                ..base
            };
        };
        let mut action = self.tool_action(base);
        match (&action.price, step.amount) {
            (Price::Amount(price), Some(most)) => action.objection = above(*price, most),
            (Price::Free, Some(amount)) => action.price = Price::Amount(amount),
            (Price::Unmarked, Some(amount)) => action.price_if_unmarked(amount),
            _ => {}
        }
        let blocks =
            |tool: &String| chain.mandates().flat_map(|link| &link.limits.task).any(|task| task.blocked.contains(tool));
        if let Some(undo) = undo.as_ref().filter(|undo| blocks(&undo.action)) {
            action.objection = Some(format!("its undo is {}, which the mandate blocks", undo.action));
        }
        crate::runtime::caution_if_unlimited(chain, &mut action);
        action
    }
}

/// A provider that won by negotiation may have its own name for the capability.
pub(super) fn action_id<'a>(step: &'a Step, provider: Option<&'a Provider>) -> &'a str {
    provider.and_then(Provider::quote).map_or(&step.call().action, |quote| &quote.capability)
}

fn above(price: Usd, most: Usd) -> Option<String> {
    (price > most).then(|| format!("its price, {price}, is above the step's amountUsd, {most}"))
}

pub(super) type Ruling = Result<Held, Failure>;

pub(super) fn ruling(answer: &GuardAnswer, action: &Action) -> Ruling {
    let (amount, read_only) = (action.amount().unwrap_or_default(), action.effect == Effect::ReadOnly);
    match answer.decision {
        Verdict::Allow => Ok(Held { amount, question: None, read_only }),
        Verdict::Ask => Ok(Held { amount, question: Some(answer.reason.clone()), read_only }),
        Verdict::Deny => Err(FailureKind::Denied.because(format!("denied: {}", answer.reason))),
    }
}

impl Executor {
    pub(super) async fn hold(&self, command: &Command) -> Attempt<Report> {
        let (studio, chain) = (&self.context.studio, self.context.chain.as_ref().map_err(Error::clone)?);
        // Its tool's price and rules may have been changed outside the Studio since the saga began.
        if let Target::Tool { call, .. } = &self.step(command).target {
            studio.require_tool_trust(&[&call.action]).await?;
        }
        let (provider, params) = (command.record.provider.as_ref(), params_of(command)?.clone());
        let action = studio.saga_action(chain, self.step(command), provider, params);
        let action = Action { run_id: Some(self.id.clone()), ..action };
        let hold = Hold { payment_id: self.payment_id(command), is_renewal: command.record.attempt > 0 };
        let decision = studio.authority.hold(chain, &action, hold, now()).await?;
        if decision.verdict == Verdict::Deny {
            // If that was for its age, setting the clock back must not revive the mandate.
            studio.keep_time().await?;
        }
        studio.notices.changed(Topic::Mandates);
        // Only a link that has something to say needs its parties' names.
        let directory = if decision.link.is_some() { studio.directory().await? } else { Directory::default().into() };
        let answer = GuardAnswer::new(decision, chain, &directory);
        if let Some(trial) = &studio.trial {
            trial.harness.observe(Observed::StepGuard {
                step: &self.step(command).name,
                action: &action.id,
                answer: &answer,
            });
        }
        Ok(Report::Held(ruling(&answer, &action)?))
    }

    /// The money is held already. What can have changed is that the mandate has ended, or a person has said stop.
    pub(super) async fn check_may_commit(&self) -> Attempt<()> {
        let (studio, chain) = (&self.context.studio, self.context.chain.as_ref().map_err(Error::clone)?);
        let links = chain.mandates().map(|mandate| mandate.id.clone()).collect();
        let objections = studio.sagas.objections.ask((self.id.clone(), links)).await.map_err(Error::from)??;
        if objections.stopped_sagas.contains(&self.id) {
            return Err(FailureKind::Denied.because(STOPPED).into());
        }
        let has_changed = objections.any_revoked || objections.directory_version != self.context.directory_version;
        let has_ended = chain.mandates().any(|mandate| mandate.check_time(now()).is_err());
        if has_changed || has_ended || self.context.has_foreign_link {
            studio.trusted(Chain::clone(chain)).await?;
        }
        Ok(())
    }

    /// What a Reserve carries in `context.aroha`: a child that allows the provider this one step, for as long as it
    /// holds. The child is not stored, and nothing is held on it: the step's money is held on its parent. `None`
    /// where the chain allows no such child.
    pub(super) async fn child_carrier(&self, command: &Command, provider: &Provider) -> Option<Value> {
        let (chain, signer) = (self.context.chain.as_ref().ok()?, self.context.signer.as_ref().ok()?);
        let (parent, capability) = (chain.leaf(), action_id(self.step(command), Some(provider)));
        let task = parent.limits.task.as_ref()?;
        let names = [capability.to_owned(), format!("agent:{}", provider.name)];
        let amount = format!("{:#}", command.record.amount.unwrap_or_default());
        let terms = Terms {
            allowed: Some(names.into_iter().filter(|name| task.allows(name)).collect()),
            spend_limit_usd: parent.limits.spending.is_some().then_some(Typed::Text(amount)),
            ..Terms::default()
        };
        let grant = terms.resolve(Some(parent), DecimalMark::Point, now()).ok()?;
        let grant = Grant { expires_at: grant.expires_at.min(now() + command.hold + command.timeout), ..grant };
        let child = signer.delegate(chain, provider.did.clone(), grant, now()).ok()?;
        let root_key = self.context.providers.root_key(&self.context.studio, chain).await?;
        Some(json!({"v": 1, "chain": child.tokens(), "rootKeyB64": root_key, "correlationId": self.id}))
    }
}
