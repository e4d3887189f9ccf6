//! Sagas on this data folder: their files, starting and resuming them, and carrying out their steps.

mod driving;
mod executor;
mod files;
mod guard;
mod journal;
mod objections;
mod providers;
mod questions;
mod rehearsal;
mod start;
mod trial;
mod view;

use std::sync::Arc;
use std::time::Duration;

use store::{Pooled, Store};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use files::{SagaCheck, SagaFileSummary, SagaGraph, SagaNode};
pub use orchestration::saga::{SagaState, StepState};
pub use questions::SagaResolution;
pub(crate) use questions::check_saga_answer;
pub use rehearsal::Rehearsal;
pub use start::{InjectedFault, SagaRequest, Tally};
pub use view::{SagaDetail, SagaStep, SagaSummary};

use crate::Result;

/// How long closing waits for sagas that are under way. The rest are picked up later.
const CLOSING_GRACE: Duration = Duration::from_secs(2);

/// After a commit the log pauses this long for each other saga under way. A saga on its own never waits.
const PAUSE: Duration = Duration::from_millis(1);
const MOST_PAUSES: usize = 30;

pub(crate) struct Sagas {
    journal: Pooled<journal::Write, Result<()>>,
    objections: Pooled<objections::Committer, Result<Arc<objections::Objections>>>,
    under_way: TaskTracker,
    /// Counts the sagas that this process is driving.
    drivers: TaskTracker,
    closing: CancellationToken,
}

impl Sagas {
    pub fn new(store: &Store) -> Self {
        let (reader, writer, under_way) = (store.clone(), store.clone(), TaskTracker::new());
        // A closed tracker still takes tasks, and can be waited on whenever it is empty.
        under_way.close();
        let drivers = TaskTracker::new();
        let counted = drivers.clone();
        let pause = move |_| PAUSE * counted.len().saturating_sub(1).min(MOST_PAUSES) as u32;
        Self {
            journal: Pooled::pausing(pause, move |writes| journal::commit(writer.clone(), writes)),
            objections: Pooled::new(move |committers| objections::read(reader.clone(), committers)),
            under_way,
            drivers,
            closing: CancellationToken::new(),
        }
    }

    pub async fn close(&self) {
        let _ = tokio::time::timeout(CLOSING_GRACE, self.under_way.wait()).await;
        self.closing.cancel();
        self.under_way.wait().await;
    }
}
