//! Jobs that queued up together share one transaction, and each is answered when its result is safe to act on.

use protocol::Timestamp;
use store::Store;
use tokio::sync::oneshot;

use super::batch::{Batch, Closing};
use super::{Hold, Ruling, Used};
use crate::{Action, Decision, Error, Result, TrustedChain};

pub(crate) enum Job {
    Authorise { chain: TrustedChain, action: Box<Action>, approved: bool, now: Timestamp, reply: Reply<Ruling> },
    Count { chain: TrustedChain, used: Used, reply: Reply<()> },
    Hold { chain: TrustedChain, action: Box<Action>, hold: Hold, now: Timestamp, reply: Reply<Decision> },
    Close { payment_id: String, closing: Closing, now: Timestamp, reply: Reply<()> },
}

pub(super) type Reply<T> = oneshot::Sender<Result<T>>;

/// A reply that waits for the commit, and is told whether it happened.
type Deferred = Box<dyn FnOnce(Result<()>) + Send>;

pub(crate) async fn commit(store: Store, jobs: Vec<Job>) {
    let (mut jobs, mut deferred) = (jobs.into_iter(), Vec::new());
    let committed = apply_all(&store, &mut jobs, &mut deferred).await;
    deferred.into_iter().for_each(|reply| reply(committed.clone()));
    if let Err(error) = committed {
        jobs.for_each(|job| job.fail(error.clone()));
    }
}

async fn apply_all(store: &Store, jobs: &mut std::vec::IntoIter<Job>, deferred: &mut Vec<Deferred>) -> Result<()> {
    let chains: Vec<_> = jobs.as_slice().iter().filter_map(Job::chain).collect();
    let payment_ids: Vec<_> = jobs.as_slice().iter().filter_map(Job::payment_id).collect();
    let mut batch = Batch::begin(store, &chains, &payment_ids).await?;
    for job in jobs {
        match job {
            // Its caller was cancelled, and nobody would ever settle what it held.
            Job::Authorise { reply, .. } if reply.is_closed() => {}
            Job::Authorise { chain, action, approved, now, reply } => {
                match batch.authorise(chain, &action, approved, now).await {
                    // Only the audit log grew, and its entry need not reach the disk first.
                    Ok((ruling, false)) => drop(reply.send(Ok(ruling))),
                    result => defer(deferred, reply, result.map(|(ruling, _)| ruling))?,
                }
            }
            Job::Count { chain, used, reply } => {
                batch.count_use(&chain, used);
                defer(deferred, reply, Ok(()))?;
            }
            Job::Hold { chain, action, hold, now, reply } => {
                defer(deferred, reply, batch.hold(&chain, &action, hold, now).await)?;
            }
            Job::Close { payment_id, closing, now, reply } => {
                defer(deferred, reply, batch.close(&payment_id, closing, now))?;
            }
        }
    }
    batch.commit(store).await
}

/// Only a failing database fails the whole batch; any other error belongs to its job.
fn defer<T: Send + 'static>(deferred: &mut Vec<Deferred>, reply: Reply<T>, result: Result<T>) -> Result<()> {
    let batch_outcome = match &result {
        Err(error @ Error::Database(_)) => Err(error.clone()),
        _ => Ok(()),
    };
    deferred.push(Box::new(move |committed| drop(reply.send(committed.and(result)))));
    batch_outcome
}

impl Job {
    fn chain(&self) -> Option<&TrustedChain> {
        match self {
            Self::Authorise { chain, .. } | Self::Count { chain, .. } | Self::Hold { chain, .. } => Some(chain),
            Self::Close { .. } => None,
        }
    }

    fn payment_id(&self) -> Option<&str> {
        match self {
            Self::Hold { hold: Hold { payment_id, .. }, .. } | Self::Close { payment_id, .. } => Some(payment_id),
            Self::Authorise { .. } | Self::Count { .. } => None,
        }
    }

    fn fail(self, error: Error) {
        match self {
            Self::Authorise { reply, .. } => drop(reply.send(Err(error))),
            Self::Hold { reply, .. } => drop(reply.send(Err(error))),
            Self::Count { reply, .. } | Self::Close { reply, .. } => drop(reply.send(Err(error))),
        }
    }
}
