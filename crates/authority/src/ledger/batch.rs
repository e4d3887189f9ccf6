//! What each job does to the totals, inside one transaction.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use protocol::mandate::{ComputeLimit, Quantity};
use protocol::{Timestamp, Usd};
use store::{Store, Transaction};

use super::{Hold, Permit, Ruling, Used};
use crate::audit::{self, Event, EventKind};
use crate::guard::ask_or_allow;
use crate::payments::Payments;
use crate::standing::Standings;
use crate::{Action, Counts, Decision, Error, Origin, PaymentState, Result, Standing, TrustedChain, Verdict};
use crate::{decide, mandates};

pub struct Batch {
    transaction: Transaction,
    standings: Standings,
    changed: HashSet<String>,
    payments: Payments,
    changed_payments: BTreeSet<String>,
    events: Vec<Event>,
}

pub(crate) enum Closing {
    /// `None` for all that was held.
    Settle(Option<Usd>),
    Capture(Usd),
    GiveBack,
}

impl Batch {
    pub async fn begin(store: &Store, chains: &[&TrustedChain], payment_ids: &[&str]) -> Result<Self> {
        let mut transaction = store.begin().await?;
        let payments = Payments::load(&mut *transaction, payment_ids).await?;
        let paying = payments.0.values().flat_map(|(_, links)| links);
        let ids: Vec<_> = chains.iter().flat_map(|chain| chain.ids()).chain(paying).collect();
        let standings = Standings::load(&mut *transaction, ids.into_iter()).await?;
        let (changed, changed_payments, events) = Default::default();
        Ok(Self { transaction, standings, changed, payments, changed_payments, events })
    }

    pub async fn commit(mut self, store: &Store) -> Result<()> {
        self.standings.save(&mut self.transaction, self.changed.iter()).await?;
        self.payments.save(&mut self.transaction, self.changed_payments.iter()).await?;
        audit::commit(store, self.transaction, self.events).await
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
        let is_new = self.store_if_new(&chain, now).await?;
        let mut decision = decide(&chain, &standings, action, now);
        if approved && decision.verdict == Verdict::Ask {
            decision =
                Decision { verdict: Verdict::Allow, reason: "a person approved it".into(), link: None, field: None };
        }
        self.log_decision(&chain, action, &decision, now);
        if decision.verdict != Verdict::Allow {
            return Ok((Ruling { decision, permit: None }, is_new));
        }
        let new_id = || action.payment_id.clone().unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
        let payment_id = action.amount().map(|_| new_id());
        if let Some(id) = &payment_id {
            self.open_payment(id, &chain, action, now);
        }
        let changed = self.count_call(&chain, action) || payment_id.is_some() || is_new;
        Ok((Ruling { decision, permit: Some(permit(chain, &standings, payment_id)) }, changed))
    }

    pub async fn hold(
        &mut self,
        chain: &TrustedChain,
        action: &Action,
        hold: Hold,
        now: Timestamp,
    ) -> Result<Decision> {
        let mut standings = self.standings.of(chain)?;
        if let Some((earlier, _)) = self.payments.0.get(&hold.payment_id) {
            let is_same = earlier.mandate_id == chain.leaf().id
                && (&earlier.action, &earlier.payee) == (&action.id, &action.payee)
                && earlier.amount_usd == action.amount().unwrap_or_default()
                && (earlier.state == PaymentState::Held || action.amount().is_none());
            return if is_same { Ok(ask_or_allow(chain, action)) } else { Err(Error::PaymentTaken(hold.payment_id)) };
        }
        self.store_if_new(chain, now).await?;
        for Standing { counts, .. } in standings.iter_mut().filter(|_| hold.is_renewal) {
            counts.web_requests = counts.web_requests.saturating_sub(action.reaches_out.into());
            let own = counts.actions.iter_mut().filter(|(name, _)| action.counted_names().any(|own| own == *name));
            own.for_each(|(_, count)| *count = count.saturating_sub(1));
        }
        let decision = decide(chain, &standings, action, now);
        self.log_decision(chain, action, &decision, now);
        if decision.verdict != Verdict::Deny {
            let is_counted = !hold.is_renewal && self.count_call(chain, action);
            if is_counted || action.amount().is_some() {
                self.open_payment(&hold.payment_id, chain, action, now);
            }
        }
        Ok(decision)
    }

    async fn store_if_new(&mut self, chain: &TrustedChain, now: Timestamp) -> Result<bool> {
        let is_new = !self.standings.0.contains_key(&chain.leaf().id);
        if is_new {
            self.events.extend(mandates::insert(&mut self.transaction, chain, Origin::Received, now).await?);
            for (mandate, digest) in chain.mandates().zip(chain.digests()) {
                self.standings.0.entry(mandate.id.clone()).or_insert_with(|| (digest.clone(), Standing::default()));
            }
        }
        Ok(is_new)
    }

    fn log_decision(&mut self, chain: &TrustedChain, action: &Action, decision: &Decision, now: Timestamp) {
        let detail = decision
            .link
            .map_or_else(|| decision.reason.to_string(), |link| format!("link {}: {}", link + 1, decision.reason));
        self.events.push(event(decision.verdict.into(), chain, action, detail, now));
    }

    fn open_payment(&mut self, id: &str, chain: &TrustedChain, action: &Action, now: Timestamp) {
        self.payments.open(id, chain, action, now);
        self.changed_payments.insert(id.to_owned());
        if let Some(amount) = action.amount() {
            self.update(chain.ids(), |standing| standing.held = standing.held + amount);
            self.events.push(event(EventKind::Hold, chain, action, id.to_owned(), now));
        }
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

    pub fn close(&mut self, payment_id: &str, closing: Closing, now: Timestamp) -> Result<()> {
        use PaymentState::{Held, Refunded, Released, Spent};
        let Some((payment, links)) = self.payments.0.get_mut(payment_id) else {
            return if matches!(closing, Closing::GiveBack) { Ok(()) } else { Err(Error::NotHeld(payment_id.into())) };
        };
        let (amount, none) = (payment.amount_usd, Usd::ZERO);
        let (held, spent, refunded) = match (closing, payment.state) {
            (Closing::Settle(spent), Held) => (amount, spent.unwrap_or(amount), none),
            (Closing::Capture(spent), Held) => (amount, spent, none),
            (Closing::GiveBack, Held) => (amount, none, none),
            (Closing::GiveBack, Spent) => (none, none, amount),
            (Closing::GiveBack, _) | (Closing::Capture(_), Spent) => return Ok(()),
            (Closing::Capture(Usd::ZERO), Released) => return Ok(()),
            _ => return Err(Error::NotHeld(payment_id.to_owned())),
        };
        if spent > amount {
            return Err(Error::MoreThanHeld(amount));
        }
        (payment.state, payment.amount_usd) = match payment.state {
            Spent => (Refunded, amount),
            _ if spent > none => (Spent, spent),
            _ => (Released, amount),
        };
        let moves = [(EventKind::Spend, spent), (EventKind::Release, held - spent), (EventKind::Refund, refunded)];
        self.events.extend(moves.into_iter().filter(|(_, amount)| *amount > none).map(|(kind, amount)| Event {
            mandate_id: payment.mandate_id.clone(),
            action: payment.action.clone(),
            amount_micros: amount.micros(),
            detail: payment.id.clone(),
            ..Event::new(kind, &payment.agent, now)
        }));
        let links = links.clone();
        self.changed_payments.insert(payment_id.to_owned());
        self.update(links.iter(), |standing| {
            standing.held = standing.held - held;
            standing.spent = standing.spent + spent - refunded;
        });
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

pub(super) fn event(kind: EventKind, chain: &TrustedChain, action: &Action, detail: String, now: Timestamp) -> Event {
    Event {
        mandate_id: chain.leaf().id.clone(),
        action: action.id.clone(),
        amount_micros: action.amount().unwrap_or_default().micros(),
        detail,
        ..Event::new(kind, &chain.leaf().grantee, now)
    }
}

pub(super) fn permit(chain: TrustedChain, standings: &[Standing], payment_id: Option<String>) -> Permit {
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
