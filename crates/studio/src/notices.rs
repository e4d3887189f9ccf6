//! Tells whoever is watching what has changed, in this process and in others on the same data folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{EventKind, RecursiveMode, Watcher};
use serde::{Deserialize, Serialize};
use store::Batcher;
use tokio::sync::{Notify, broadcast};
use tokio_util::task::AbortOnDropHandle;
use ts_rs::TS;

use crate::runtime::{RunSummary, TraceEvent};
use crate::{Error, Result, Studio};

/// A busy server signals other processes at most this often.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);
const BACKLOG: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Topic {
    Project,
    Identities,
    /// Mandates, their totals and the audit log.
    Mandates,
    Approvals,
    Runs,
    Sagas,
    Serving,
    /// MCP servers: their state, secrets and sign-ins.
    Tools,
    Hub,
    Settings,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Notice {
    Changed {
        topic: Topic,
    },
    /// A run of this process has started or ended.
    Run {
        run: Arc<RunSummary>,
    },
    Trace {
        run_id: String,
        event: Arc<TraceEvent>,
    },
    /// A piece of what the run's own agent is saying. The whole is in the trace once the step ends.
    Text {
        run_id: String,
        span: u32,
        delta: String,
    },
}

#[derive(Clone)]
pub(crate) struct Notices {
    sender: broadcast::Sender<Notice>,
    /// Other processes watch this folder, which has a file for each topic.
    folder: PathBuf,
    unsignalled: Arc<parking_lot::Mutex<BTreeSet<Topic>>>,
    signaller: Batcher<()>,
    /// Wakes the runs that wait for a person, which have no use for other notices.
    pub approvals: Arc<Notify>,
}

/// Reports edits to the project's files, and changes made by other processes, until it is dropped.
pub struct Watch(#[expect(dead_code, reason = "dropping it stops the watch")] AbortOnDropHandle<()>);

impl Topic {
    pub const ALL: [Self; 10] = [
        Self::Project,
        Self::Identities,
        Self::Mandates,
        Self::Approvals,
        Self::Runs,
        Self::Sagas,
        Self::Serving,
        Self::Tools,
        Self::Hub,
        Self::Settings,
    ];
}

impl Notices {
    pub fn new(home: &Path) -> Self {
        let (folder, unsignalled) = (home.join("signals"), Arc::<parking_lot::Mutex<BTreeSet<Topic>>>::default());
        let (signals, topics) = (folder.clone(), unsignalled.clone());
        let signaller = Batcher::spawn(move |_| {
            signal(&signals, &topics);
            tokio::time::sleep(SIGNAL_INTERVAL)
        });
        Self { sender: broadcast::channel(BACKLOG).0, folder, unsignalled, signaller, approvals: Arc::default() }
    }

    pub fn changed(&self, topic: Topic) {
        self.send(|| Notice::Changed { topic });
        if topic == Topic::Approvals {
            self.approvals.notify_waiters();
        }
        if self.unsignalled.lock().insert(topic) {
            self.signaller.push(());
        }
    }

    /// The notice is only built if someone listens.
    pub fn send(&self, notice: impl FnOnce() -> Notice) {
        if self.sender.receiver_count() > 0 {
            let _ = self.sender.send(notice());
        }
    }

    pub fn flush(&self) {
        signal(&self.folder, &self.unsignalled);
    }
}

fn signal(folder: &Path, topics: &parking_lot::Mutex<BTreeSet<Topic>>) {
    for topic in std::mem::take(&mut *topics.lock()) {
        // The folder exists once a window has watched it; until then there is nobody to tell.
        let _ = std::fs::write(folder.join(format!("{topic:?}")), "changed");
    }
}

impl Studio {
    pub fn notices(&self) -> broadcast::Receiver<Notice> {
        self.notices.sender.subscribe()
    }

    pub fn watch(&self) -> Result<Watch> {
        let failed = |error: &dyn std::fmt::Display| Error::failed(format!("cannot watch for changes: {error}"));
        let (sender, signals) = (self.notices.sender.clone(), self.notices.folder.clone());
        std::fs::create_dir_all(&signals).map_err(|error| failed(&error))?;
        let (report, mut changed_paths) = tokio::sync::mpsc::unbounded_channel();
        let handler = move |event: notify::Result<notify::Event>| {
            let changes = event.into_iter().filter(|event| !matches!(event.kind, EventKind::Access(_)));
            changes.flat_map(|event| event.paths).for_each(|path| drop(report.send(path)));
        };
        let mut watcher = notify::recommended_watcher(handler).map_err(|error| failed(&error))?;
        // A project may sit in a repository of any size, so only its own folders are watched in depth.
        let folders = crate::project::FOLDERS.map(|folder| self.project.root().join(folder));
        for folder in [&signals, self.project.root()] {
            watcher.watch(folder, RecursiveMode::NonRecursive).map_err(|error| failed(&error))?;
        }
        // One that does not exist yet is watched when it appears.
        folders.iter().for_each(|folder| drop(watcher.watch(folder, RecursiveMode::Recursive)));
        Ok(Watch(AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(path) = changed_paths.recv().await {
                if folders.contains(&path) {
                    let _ = watcher.watch(&path, RecursiveMode::Recursive);
                }
                let signalled = Topic::ALL.into_iter().find(|topic| path == signals.join(format!("{topic:?}")));
                let _ = sender.send(Notice::Changed { topic: signalled.unwrap_or(Topic::Project) });
            }
        }))))
    }
}
