//! Turns the guard's decisions into holds and counts, against every link in one transaction.

use std::collections::HashSet;
use std::time::Duration;

use protocol::mandate::{ComputeLimit, Quantity};
use protocol::{Timestamp, Usd};
use store::{Store, Transaction};
use tokio::sync::oneshot;

use crate::audit::{self, Event, EventKind};
use crate::standing::Standings;
use crate::{Action, Approval, Authority, Counts, Decision, Error, Origin, Result, Standing, TrustedChain, Verdict};
use crate::{decide, mandates, payments};

pub struct Ruling {
    pub decision: Decision,
    /// Present exactly when the verdict is to allow.
    pub permit: Option<Permit>,
}

/// Leave to act once. Any money is already held on disk; a permit that is never settled leaves it held.
#[must_use]
pub struct Permit {
    chain: TrustedChain,
    payment_id: Option<String>,
    /// The least that any link has left, where one has a limit.
    pub tokens_left: Option<u64>,
    pub time_left: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// It certainly had no effect, so the money is released.
    NotDone,
    /// The money stays held until a person settles it.
    Unknown,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Used {
    pub tokens: u64,
    pub time: Duration,
}

pub(crate) enum Job {
    Authorise {
        chain: TrustedChain,
        action: Box<Action>,
        approved: bool,
        now: Timestamp,
        reply: Reply<Ruling>,
    },
    Count {
        chain: TrustedChain,
        used: Used,
        reply: Reply<()>,
    },
    /// `spent` is `None` for all that was held.
    Settle {
        payment_id: String,
        spent: Option<Usd>,
        now: Timestamp,
        reply: Reply<()>,
    },
}

type Reply<T> = oneshot::Sender<Result<T>>;

impl Permit {
    pub fn payment_id(&self) -> Option<&str> {
        self.payment_id.as_deref()
    }
}

impl Authority {
    /// Asks the guard, against totals that no other thread or process can move meanwhile. An approval answers a
    /// question about exactly this action, and never a denial.
    pub async fn authorise(
        &self,
        chain: &TrustedChain,
        action: &Action,
        approval: Option<Approval>,
        now: Timestamp,
    ) -> Result<Ruling> {
        let approved = approval.is_some_and(|approval| approval.covers(chain, action));
        self.submit(|reply| Job::Authorise {
            chain: chain.clone(),
            action: Box::new(action.clone()),
            approved,
            now,
            reply,
        })
        .await
    }

    pub async fn settle(&self, permit: Permit, outcome: Outcome, used: Used, now: Timestamp) -> Result<()> {
        let used = Used { time: permit.time_left.map_or(Duration::ZERO, |_| used.time), ..used };
        if used.tokens > 0 || !used.time.is_zero() {
            self.submit(|reply| Job::Count { chain: permit.chain, used, reply }).await?;
        }
        match (permit.payment_id, outcome) {
            (Some(payment_id), Outcome::Done) => self.settle_payment(&payment_id, None, now).await,
            (Some(payment_id), Outcome::NotDone) => self.settle_payment(&payment_id, Some(Usd::ZERO), now).await,
            _ => Ok(()),
        }
    }

    /// Ends a hold: `spent` of it (all, if `None`) is charged and the rest released. A payment settles once.
    pub async fn settle_payment(&self, payment_id: &str, spent: Option<Usd>, now: Timestamp) -> Result<()> {
        self.submit(|reply| Job::Settle { payment_id: payment_id.to_owned(), spent, now, reply }).await
    }

    async fn submit<T>(&self, job: impl FnOnce(Reply<T>) -> Job) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.ledger.push(job(reply));
        answer.await.unwrap_or(Err(Error::Stopped))
    }
}

/// A reply that waits for the commit, and is told whether it happened.
type Deferred = Box<dyn FnOnce(Result<()>) + Send>;

fn defer<T: Send + 'static>(reply: Reply<T>, value: Result<T>) -> Deferred {
    Box::new(move |committed| drop(reply.send(committed.and(value))))
}

pub(crate) async fn commit(store: Store, jobs: Vec<Job>) {
    let (mut jobs, mut deferred) = (jobs.into_iter(), Vec::new());
    let committed = apply_all(&store, &mut jobs, &mut deferred).await;
    deferred.into_iter().for_each(|reply| reply(committed.clone()));
    if let Err(error) = committed {
        for job in jobs {
            match job {
                Job::Authorise { reply, .. } => drop(reply.send(Err(error.clone()))),
                Job::Count { reply, .. } | Job::Settle { reply, .. } => drop(reply.send(Err(error.clone()))),
            }
        }
    }
}

async fn apply_all(store: &Store, jobs: &mut std::vec::IntoIter<Job>, deferred: &mut Vec<Deferred>) -> Result<()> {
    let mut transaction = store.begin().await?;
    let mut ids = Vec::new();
    for job in jobs.as_slice() {
        if let Job::Authorise { chain, .. } | Job::Count { chain, .. } = job {
            ids.extend(chain.mandates().map(|mandate| &mandate.id));
        }
    }
    let standings = Standings::load(&mut *transaction, ids.into_iter()).await?;
    let mut batch = Batch { transaction, standings, changed: HashSet::new(), events: Vec::new() };
    for job in jobs {
        // Only a failing database fails the whole batch; any other error belongs to its job.
        let failure = |error: Option<&Error>| error.filter(|error| matches!(error, Error::Database(_))).cloned();
        let failed = match job {
            Job::Authorise { chain, action, approved, now, reply } => {
                match batch.authorise(chain, &action, approved, now).await {
                    // Nothing was held or counted, so the audit entry need not reach the disk first.
                    Ok((ruling, false)) => reply.send(Ok(ruling)).ok().and(None),
                    result => {
                        let failed = failure(result.as_ref().err());
                        deferred.push(defer(reply, result.map(|(ruling, _)| ruling)));
                        failed
                    }
                }
            }
            Job::Count { chain, used, reply } => {
                batch.update(chain.mandates().map(|mandate| &mandate.id), |standing| {
                    standing.counts.llm_tokens = standing.counts.llm_tokens.saturating_add(used.tokens);
                    standing.counts.execution_time_ms += used.time.as_nanos().div_ceil(1_000_000) as u64;
                });
                deferred.push(defer(reply, Ok(())));
                None
            }
            Job::Settle { payment_id, spent, now, reply } => {
                let result = batch.settle(&payment_id, spent, now).await;
                let failed = failure(result.as_ref().err());
                deferred.push(defer(reply, result));
                failed
            }
        };
        failed.map_or(Ok(()), Err)?;
    }
    batch.standings.save(&mut batch.transaction, batch.changed.iter()).await?;
    audit::append(&mut batch.transaction, batch.events).await?;
    Ok(batch.transaction.commit().await?)
}

struct Batch {
    transaction: Transaction,
    standings: Standings,
    changed: HashSet<String>,
    events: Vec<Event>,
}

impl Batch {
    /// Also says whether the ledger changed.
    async fn authorise(
        &mut self,
        chain: TrustedChain,
        action: &Action,
        approved: bool,
        now: Timestamp,
    ) -> Result<(Ruling, bool)> {
        let standings = self.standings.of(&chain)?;
        if !self.standings.0.contains_key(&chain.leaf().id) {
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
            return Ok((Ruling { decision, permit: None }, false));
        }

        let mut payment_id = None;
        if let Some(amount) = action.amount() {
            let id = payments::hold(&mut self.transaction, &chain, action, amount, now).await?;
            self.update(chain.mandates().map(|mandate| &mandate.id), |standing| standing.held = standing.held + amount);
            self.events.push(event(EventKind::Hold, id.clone()));
            payment_id = Some(id);
        }
        let changed = self.count_call(&chain, action) || payment_id.is_some();
        let least_left = |limit: fn(ComputeLimit) -> Option<Quantity>, count: fn(&Counts) -> u64| {
            let left = chain.mandates().zip(&standings).filter_map(|(mandate, standing)| {
                Some(limit(mandate.limits.task.as_ref()?.compute())?.count().saturating_sub(count(&standing.counts)))
            });
            left.min()
        };
        let tokens_left = least_left(|limits| limits.llm_tokens, |counts| counts.llm_tokens);
        let time_left =
            least_left(|limits| limits.execution_time_ms, |counts| counts.execution_time_ms).map(Duration::from_millis);
        Ok((Ruling { decision, permit: Some(Permit { chain, payment_id, tokens_left, time_left }) }, changed))
    }

    /// Counts the call against each link that limits it, and says whether any does.
    fn count_call(&mut self, chain: &TrustedChain, action: &Action) -> bool {
        let mut counted = false;
        for (id, task) in chain.mandates().filter_map(|mandate| Some((&mandate.id, mandate.limits.task.as_ref()?))) {
            let limits = task.constraints.action_limits.as_ref();
            let limited: Vec<_> =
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

    async fn settle(&mut self, payment_id: &str, spent: Option<Usd>, now: Timestamp) -> Result<()> {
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
