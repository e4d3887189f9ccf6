//! What each job does to the totals, inside one transaction.

use std::collections::HashSet;
use std::time::Duration;

use protocol::mandate::{ComputeLimit, Quantity};
use protocol::{Timestamp, Usd};
use store::{Store, Transaction};

use super::{Permit, Ruling, Used};
use crate::audit::{self, Event, EventKind};
use crate::standing::Standings;
use crate::{Action, Counts, Decision, Error, Origin, Result, Standing, TrustedChain, Verdict};
use crate::{decide, mandates, payments};

pub struct Batch {
    transaction: Transaction,
    standings: Standings,
    changed: HashSet<String>,
    events: Vec<Event>,
}

impl Batch {
    pub async fn begin(store: &Store, chains: &[&TrustedChain]) -> Result<Self> {
        let mut transaction = store.begin().await?;
        let ids: Vec<_> = chains.iter().flat_map(|chain| chain.ids()).collect();
        let standings = Standings::load(&mut *transaction, ids.into_iter()).await?;
        Ok(Self { transaction, standings, changed: HashSet::new(), events: Vec::new() })
    }

    pub async fn commit(mut self) -> Result<()> {
        self.standings.save(&mut self.transaction, self.changed.iter()).await?;
        audit::append(&mut self.transaction, self.events).await?;
        Ok(self.transaction.commit().await?)
    }

    /// Also says whether it stored, held or counted anything.
    pub async fn authorise(
        &mut self,
        chain: TrustedChain,
        action: &Action,
        approved: bool,
        now: Timestamp,
    ) -> Result<(Ruling, bool)> {
        let standings = self.standings.of(&chain)?;
        let is_new = !self.standings.0.contains_key(&chain.leaf().id);
        if is_new {
            self.events.extend(mandates::insert(&mut self.transaction, &chain, Origin::Received, now).await?);
            for (mandate, digest) in chain.mandates().zip(chain.digests()) {
                self.standings.0.entry(mandate.id.clone()).or_insert_with(|| (digest.clone(), Standing::default()));
            }
        }
        let mut decision = decide(&chain, &standings, action, now);
        if approved && decision.verdict == Verdict::Ask {
            decision =
                Decision { verdict: Verdict::Allow, reason: "a person approved it".into(), link: None, field: None };
        }
        let event = |kind, detail: String| Event {
            mandate_id: chain.leaf().id.clone(),
            action: action.id.clone(),
            amount_micros: action.amount().unwrap_or_default().micros(),
            detail,
            ..Event::new(kind, &chain.leaf().grantee, now)
        };
        let detail = decision
            .link
            .map_or_else(|| decision.reason.to_string(), |link| format!("link {}: {}", link + 1, decision.reason));
        self.events.push(event(decision.verdict.into(), detail));
        if decision.verdict != Verdict::Allow {
            return Ok((Ruling { decision, permit: None }, is_new));
        }

        let mut payment_id = None;
        if let Some(amount) = action.amount() {
            let id = payments::hold(&mut self.transaction, &chain, action, amount, now).await?;
            self.update(chain.ids(), |standing| standing.held = standing.held + amount);
            self.events.push(event(EventKind::Hold, id.clone()));
            payment_id = Some(id);
        }
        let changed = self.count_call(&chain, action) || payment_id.is_some() || is_new;
        Ok((Ruling { decision, permit: Some(permit(chain, &standings, payment_id)) }, changed))
    }

    pub fn count_use(&mut self, chain: &TrustedChain, used: Used) {
        let millis = used.time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX);
        self.update(chain.ids(), |Standing { counts, .. }| {
            counts.llm_tokens = counts.llm_tokens.saturating_add(used.tokens);
            counts.execution_time_ms = counts.execution_time_ms.saturating_add(millis);
        });
    }

    /// Counts the call against each link that limits it, and says whether any does.
    fn count_call(&mut self, chain: &TrustedChain, action: &Action) -> bool {
        let mut counted = false;
        for (id, task) in chain.mandates().filter_map(|mandate| Some((&mandate.id, mandate.limits.task.as_ref()?))) {
            let limits = task.constraints.action_limits.as_ref();
            let limited: HashSet<_> =
                action.counted_names().filter(|name| limits.is_some_and(|limits| limits.contains_key(*name))).collect();
            let is_web_request = action.reaches_out && task.compute().web_requests.is_some();
            if is_web_request || !limited.is_empty() {
                counted = true;
                self.update([id].into_iter(), |standing| {
                    standing.counts.web_requests += u64::from(is_web_request);
                    limited.iter().for_each(|name| *standing.counts.actions.entry((*name).clone()).or_default() += 1);
                });
            }
        }
        counted
    }

    pub async fn settle(&mut self, payment_id: &str, spent: Option<Usd>, now: Timestamp) -> Result<()> {
        let (hold, links) = payments::held(&mut self.transaction, payment_id).await?;
        let spent = spent.unwrap_or(hold.amount_usd);
        if spent > hold.amount_usd {
            return Err(Error::MoreThanHeld(hold.amount_usd));
        }
        let unloaded: Vec<&String> = links.iter().filter(|id| !self.standings.0.contains_key(*id)).collect();
        self.standings.0.extend(Standings::load(&mut *self.transaction, unloaded.into_iter()).await?.0);
        payments::close(&mut self.transaction, payment_id, spent).await?;
        self.update(links.iter(), |standing| {
            standing.held = standing.held - hold.amount_usd;
            standing.spent = standing.spent + spent;
        });
        for (kind, amount) in [(EventKind::Spend, spent), (EventKind::Release, hold.amount_usd - spent)] {
            if amount > Usd::ZERO {
                self.events.push(Event {
                    mandate_id: hold.mandate_id.clone(),
                    action: hold.action.clone(),
                    amount_micros: amount.micros(),
                    detail: hold.id.clone(),
                    ..Event::new(kind, &hold.agent, now)
                });
            }
        }
        Ok(())
    }

    fn update<'a>(&mut self, ids: impl Iterator<Item = &'a String>, change: impl Fn(&mut Standing)) {
        for id in ids {
            if let Some((_, standing)) = self.standings.0.get_mut(id) {
                change(standing);
                self.changed.insert(id.clone());
            }
        }
    }
}

fn permit(chain: TrustedChain, standings: &[Standing], payment_id: Option<String>) -> Permit {
    let least_left = |limit: fn(ComputeLimit) -> Option<Quantity>, count: fn(&Counts) -> u64| {
        let left = chain.mandates().zip(standings).filter_map(|(mandate, standing)| {
            Some(limit(mandate.limits.task.as_ref()?.compute())?.count().saturating_sub(count(&standing.counts)))
        });
        left.min()
    };
    let tokens_left = least_left(|limits| limits.llm_tokens, |counts| counts.llm_tokens);
    let millis_left = least_left(|limits| limits.execution_time_ms, |counts| counts.execution_time_ms);
    Permit { chain, payment_id, tokens_left, time_left: millis_left.map(Duration::from_millis) }
}
