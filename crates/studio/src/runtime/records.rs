//! Writing runs to disk, many in one commit.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use store::{Batcher, RowValues, Store, Trouble, insert_rows};

use super::trace::{RunSummary, TraceEvent};
use crate::Studio;

/// Room for the trace of a short run, so that it is not copied as it grows.
const USUAL_TRACE_BYTES: usize = 2560;
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// A run's way to the disk. It is in the writer's queue whenever it has something unsaved, and then only once.
pub(super) struct Record {
    run_id: String,
    project: String,
    queue: Batcher<Arc<Record>>,
    unsaved: Mutex<Option<Unsaved>>,
}

#[derive(Default)]
struct Unsaved {
    /// With the run's owner, which is set until it ends.
    summary: Option<(Arc<RunSummary>, Option<String>)>,
    /// A JSON list, still open.
    events: Vec<u8>,
    /// What a finished run is found by.
    words: Option<String>,
}

impl Record {
    pub fn new(studio: &Studio, run_id: &str) -> Arc<Self> {
        let (project, queue) = (studio.project.key().into_owned(), studio.runtime.records.clone());
        Arc::new(Self { run_id: run_id.to_owned(), project, queue, unsaved: Mutex::default() })
    }

    pub fn set_summary(self: &Arc<Self>, summary: Arc<RunSummary>, owner: Option<String>) {
        self.change(|unsaved| unsaved.summary = Some((summary, owner)));
    }

    pub fn set_words(self: &Arc<Self>, words: String) {
        self.change(|unsaved| unsaved.words = Some(words));
    }

    pub fn add_event(self: &Arc<Self>, event: &TraceEvent) {
        self.change(|Unsaved { events, .. }| {
            let is_first = events.is_empty();
            events.reserve(if is_first { USUAL_TRACE_BYTES } else { 0 });
            events.push(if is_first { b'[' } else { b',' });
            serde_json::to_writer(events, event).expect("a trace has only text keys");
        });
    }

    fn change(self: &Arc<Self>, change: impl FnOnce(&mut Unsaved)) {
        change(self.unsaved.lock().get_or_insert_with(|| {
            self.queue.push(self.clone());
            Unsaved::default()
        }));
    }
}

/// What the disk would not take. It goes first in the next write.
#[derive(Default)]
pub(super) struct Backlog(Mutex<Vec<(Arc<Record>, Unsaved)>>);

/// Says whether a run began or ended. Traces may lag their effects, so a failure here is logged and the run goes on.
pub(super) async fn write(store: &Store, backlog: &Backlog, records: Vec<Arc<Record>>) -> bool {
    let mut changes = std::mem::take(&mut *backlog.0.lock());
    let is_retry = !changes.is_empty();
    changes.extend(records.into_iter().filter_map(|record| {
        let mut unsaved = record.unsaved.lock().take()?;
        if !unsaved.events.is_empty() {
            unsaved.events.push(b']');
        }
        Some((record, unsaved))
    }));
    let error = match try_write(store, &changes).await {
        Ok(has_summary) => return has_summary,
        Err(error) => error,
    };
    let may_pass = matches!(Trouble::of(&error), Some(Trouble::Full | Trouble::Disk | Trouble::Locked));
    if !(is_retry && may_pass) {
        tracing::error!("cannot store a trace: {}", store::explain(&error));
    }
    if let Some((record, _)) = changes.first().filter(|_| may_pass) {
        let record = record.clone();
        *backlog.0.lock() = changes;
        tokio::spawn(async move {
            tokio::time::sleep(RETRY_PAUSE).await;
            record.queue.push(record.clone());
        });
    }
    false
}

async fn try_write(store: &Store, changes: &[(Arc<Record>, Unsaved)]) -> sqlx::Result<bool> {
    let (mut summaries, mut traces, mut all_words) = (Vec::new(), Vec::new(), Vec::new());
    for (record, Unsaved { summary, events, words }) in changes {
        summaries.extend(summary.as_ref().map(|(summary, owner)| (&**record, &**summary, owner.as_deref())));
        all_words.extend(words.as_deref().map(|words| (&**record, words)));
        if !events.is_empty() {
            traces.push((&**record, str::from_utf8(events).expect("JSON is written as UTF-8")));
        }
    }
    let has_summary = !summaries.is_empty();
    let mut transaction = store.begin().await?;
    let upsert = (
        "INSERT INTO runs (id, project, agent, caller, session_id, owner, summary)",
        "ON CONFLICT (id) DO UPDATE SET owner = excluded.owner, summary = excluded.summary",
    );
    insert_rows(&mut transaction, upsert, summaries, bind_summary).await?;
    insert_rows(&mut transaction, ("INSERT INTO run_events", ""), traces, bind_text).await?;
    // In the order of their rowids, or the index is flushed at each step back.
    let index = (
        "INSERT INTO run_words (rowid, words) SELECT seq, column2 FROM (",
        ") CROSS JOIN runs ON runs.id = column1 ORDER BY seq",
    );
    insert_rows(&mut transaction, index, all_words, bind_text).await?;
    transaction.commit().await?;
    Ok(has_summary)
}

fn bind_summary(values: &mut RowValues, (record, summary, owner): (&Record, &RunSummary, Option<&str>)) {
    let caller = summary.caller.as_ref().map_or("", |caller| caller.did.as_str());
    let text = serde_json::to_string(summary).expect("a summary has only text keys");
    values.push_bind(&record.run_id).push_bind(&record.project).push_bind(&summary.agent).push_bind(caller);
    values.push_bind(&summary.session_id).push_bind(owner).push_bind(text);
}

fn bind_text(values: &mut RowValues, (record, text): (&Record, &str)) {
    values.push_bind(&record.run_id).push_bind(text);
}
