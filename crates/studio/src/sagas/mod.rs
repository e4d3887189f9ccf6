//! Sagas on this data folder: their files, starting and resuming them, and carrying out their steps.

mod driving;
mod executor;
mod files;
mod guard;
mod journal;
mod providers;
mod questions;
mod rehearsal;
mod start;
mod view;

use std::time::Duration;

use store::{Batcher, Store};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use files::{SagaCheck, SagaFileSummary, SagaGraph, SagaNode, SagaSource};
pub use orchestration::saga::{SagaState, StepState};
pub use questions::SagaResolution;
pub(crate) use questions::check_saga_answer;
pub use rehearsal::Rehearsal;
pub use start::{InjectedFault, SagaRequest, Tally};
pub use view::{SagaDetail, SagaStep, SagaSummary};

/// How long closing waits for sagas that are under way. The rest are picked up later.
const CLOSING_GRACE: Duration = Duration::from_secs(2);

pub(crate) struct Sagas {
    journal: Batcher<journal::Write>,
    under_way: TaskTracker,
    closing: CancellationToken,
}

impl Sagas {
    pub fn new(store: &Store) -> Self {
        let (store, under_way) = (store.clone(), TaskTracker::new());
        // A closed tracker still takes tasks, and can be waited on whenever it is empty.
        under_way.close();
        let journal = Batcher::spawn(move |writes| journal::commit(store.clone(), writes));
        Self { journal, under_way, closing: CancellationToken::new() }
    }

    pub async fn close(&self) {
        let _ = tokio::time::timeout(CLOSING_GRACE, self.under_way.wait()).await;
        self.closing.cancel();
        self.under_way.wait().await;
    }
}
