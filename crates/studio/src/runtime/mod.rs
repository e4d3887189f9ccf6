//! Running agents.

mod actions;
mod by_hand;
mod calling;
mod default_mandate;
mod delegation;
mod fork;
mod gate;
mod guarded;
mod history;
mod host;
mod inbox;
mod least_privilege;
mod lone_call;
mod permits;
mod policy;
mod pruning;
mod recorded;
mod records;
mod remote;
mod run;
mod sessions;
mod start;
mod target;
mod tools;
mod trace;
mod turn;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use store::{Batcher, Store};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

pub(crate) use actions::caution_if_unlimited;
pub use by_hand::{FilledForm, HandCall, HandCallResult};
pub(crate) use default_mandate::RENEWAL_MARGIN;
pub(crate) use delegation::INHERITED_CONTEXT;
pub use fork::{ForkPoint, ForkRequest, StepEdit};
pub use gate::ApprovalMode;
pub(crate) use guarded::GuardedServer;
pub use history::RunDetail;
pub use inbox::WaitingApproval;
pub use least_privilege::Proposal;
pub(crate) use lone_call::LoneCall;
pub use pruning::Pruning;
pub(crate) use remote::{Callee, DEFAULT_CAPABILITY, bearer_secret};
pub(crate) use run::{Run, RunSetup, Scope};
pub(crate) use start::token_budget;
pub use start::{Overrides, RunRequest, StartedRun};
pub use trace::{Finish, RunKind, RunStatus, RunSummary, Step, TraceEvent};
pub use turn::DEFAULT_MAX_STEPS;
pub(crate) use turn::Turn;

use crate::notices::Notices;
use crate::{Studio, Topic};

/// How long a trace may wait for the disk, so that a busy server writes many runs in one commit.
const TRACE_LAG: std::time::Duration = std::time::Duration::from_millis(50);

pub(crate) struct Runtime {
    records: Batcher<Arc<records::Record>>,
    lifeline: OnceLock<history::Lifeline>,
    /// The runs that this process drives, by id.
    live: Mutex<HashMap<String, (CancellationToken, TaskTrackerToken)>>,
    unfinished: TaskTracker,
    pub connections: crate::mcp::Connections,
    cache: Mutex<policy::ResponseCache>,
    /// By approval id: who answered over HTTP, and the key that vouches for it.
    relayed_answers: Mutex<HashMap<String, (protocol::Did, protocol::PublicKey)>>,
}

impl Runtime {
    pub fn new(store: &Store, notices: &Notices) -> Self {
        let (store, notices, backlog) = (store.clone(), notices.clone(), Arc::new(records::Backlog::default()));
        let write = move |records| {
            let (store, notices, backlog) = (store.clone(), notices.clone(), backlog.clone());
            async move {
                if records::write(&store, &backlog, records).await {
                    notices.changed(Topic::Runs);
                }
            }
        };
        Self {
            records: Batcher::lingering(TRACE_LAG, write),
            lifeline: OnceLock::new(),
            live: Mutex::default(),
            unfinished: TaskTracker::new(),
            connections: Default::default(),
            cache: Mutex::default(),
            relayed_answers: Mutex::default(),
        }
    }

    pub async fn stop_runs(&self) {
        self.live.lock().values().for_each(|(stop, _)| stop.cancel());
        self.unfinished.close();
        self.unfinished.wait().await;
    }

    pub async fn close(&self) {
        self.connections.close().await;
        self.records.flush().await;
    }
}

impl Studio {
    /// Does nothing to a run that has ended, or that another process drives.
    pub fn stop_run(&self, id: &str) {
        if let Some((stop, _)) = self.runtime.live.lock().get(id) {
            stop.cancel();
        }
    }
}
