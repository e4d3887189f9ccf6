//! Jobs that queued up together share one transaction, and each is answered when its result is safe to act on.

use protocol::{Timestamp, Usd};
use store::Store;
use tokio::sync::oneshot;

use super::batch::Batch;
use super::{Ruling, Used};
use crate::{Action, Error, Result, TrustedChain};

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
    let mut batch = Batch::begin(store, &chains).await?;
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
            Job::Settle { payment_id, spent, now, reply } => {
                defer(deferred, reply, batch.settle(&payment_id, spent, now).await)?;
            }
        }
    }
    batch.commit().await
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
            Self::Authorise { chain, .. } | Self::Count { chain, .. } => Some(chain),
            Self::Settle { .. } => None,
        }
    }

    fn fail(self, error: Error) {
        match self {
            Self::Authorise { reply, .. } => drop(reply.send(Err(error))),
            Self::Count { reply, .. } | Self::Settle { reply, .. } => drop(reply.send(Err(error))),
        }
    }
}
