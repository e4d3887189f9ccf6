//! Reading the runs on disk.

use std::fs::File;

use serde::Serialize;
use serde_json::value::RawValue;
use ts_rs::TS;

use super::trace::{RunStatus, RunSummary, TraceEvent};
use crate::{Error, Result, Studio};

const MOST_SEARCH_WORDS: usize = 32;

#[derive(Debug, Serialize, TS)]
pub struct RunDetail {
    #[serde(flatten)]
    pub summary: RunSummary,
    /// Passed on as they were stored.
    #[ts(as = "Vec<TraceEvent>")]
    pub events: Vec<Box<RawValue>>,
}

/// A file that this process keeps locked. The system frees the lock however the process ends, which is how others
/// tell a run that is going from one that was cut short.
pub(crate) struct Lifeline {
    pub name: String,
    _file: tempfile::NamedTempFile,
}

impl Studio {
    pub(crate) fn lifeline(&self) -> Result<&Lifeline> {
        let make = || -> std::io::Result<Lifeline> {
            let folder = self.options.home.join("running");
            std::fs::create_dir_all(&folder)?;
            let file = tempfile::Builder::new().prefix("").rand_bytes(16).tempfile_in(folder)?;
            file.as_file().lock()?;
            Ok(Lifeline {
                name: file.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
                _file: file,
            })
        };
        if let Some(lifeline) = self.runtime.lifeline.get() {
            return Ok(lifeline);
        }
        let made = make().map_err(|error| Error::failed(format!("cannot write to the data folder: {error}")))?;
        Ok(self.runtime.lifeline.get_or_init(|| made))
    }

    /// Whether the process whose lifeline has this name is still there.
    pub(crate) fn is_running(&self, owner: &str) -> bool {
        File::open(self.options.home.join("running").join(owner)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// Brings the stored runs up to date: ours are written out, and those whose process has gone are closed.
    pub(super) async fn settle_history(&self) -> Result<()> {
        self.runtime.records.flush().await;
        let owners = sqlx::query_scalar::<_, String>("SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL");
        for owner in owners.fetch_all(self.store.reader()).await? {
            if self.is_running(&owner) {
                continue;
            }
            let close = "UPDATE runs SET owner = NULL, summary = json_set(summary, '$.status', json(?), '$.endedAt', summary -> 'startedAt') WHERE owner = ?";
            sqlx::query(close)
                .bind(serde_json::to_string(&RunStatus::Interrupted)?)
                .bind(&owner)
                .execute(self.store.writer())
                .await?;
            let _ = std::fs::remove_file(self.options.home.join("running").join(&owner));
        }
        Ok(())
    }

    /// This project's, newest first. `before` is the id of the last run of the page before.
    pub async fn runs(&self, before: Option<&str>, limit: u32) -> Result<Vec<RunSummary>> {
        self.settle_history().await?;
        let query = "SELECT summary FROM runs WHERE project = ? AND seq < ifnull((SELECT seq FROM runs WHERE id = ?), 1 << 62) ORDER BY seq DESC LIMIT ?";
        read_summaries(
            sqlx::query_scalar(query)
                .bind(self.project.key())
                .bind(before)
                .bind(limit)
                .fetch_all(self.store.reader())
                .await?,
        )
    }

    /// This project's finished runs whose messages, replies, tool calls, results or errors have words that start with
    /// each of those in `text`. Newest first.
    pub async fn search_runs(&self, text: &str, limit: u32) -> Result<Vec<RunSummary>> {
        // Only letters and digits are kept, so nothing typed is read as search syntax.
        let words = text
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(MOST_SEARCH_WORDS);
        let pattern = words.map(|word| format!("\"{word}\"* ")).collect::<String>();
        if pattern.is_empty() {
            return self.runs(None, limit).await;
        }
        self.runtime.records.flush().await;
        let query = "SELECT summary FROM run_words CROSS JOIN runs ON seq = run_words.rowid
                     WHERE run_words MATCH ? AND project = ? ORDER BY run_words.rowid DESC LIMIT ?";
        read_summaries(
            sqlx::query_scalar(query)
                .bind(pattern)
                .bind(self.project.key())
                .bind(limit)
                .fetch_all(self.store.reader())
                .await?,
        )
    }

    /// One conversation, oldest first.
    pub async fn session_runs(
        &self,
        agent: &str,
        caller: Option<&protocol::Did>,
        session_id: &str,
    ) -> Result<Vec<RunSummary>> {
        self.settle_history().await?;
        let query = "SELECT summary FROM runs INDEXED BY runs_by_session WHERE session_id = ? AND project = ? AND agent = ? AND caller = ? ORDER BY seq";
        let query = sqlx::query_scalar(query)
            .bind(session_id)
            .bind(self.project.key())
            .bind(agent)
            .bind(caller.map_or("", |did| did.as_str()));
        read_summaries(query.fetch_all(self.store.reader()).await?)
    }

    pub async fn run_summary(&self, id: &str) -> Result<RunSummary> {
        self.settle_history().await?;
        let found = sqlx::query_scalar("SELECT summary FROM runs WHERE id = ?")
            .bind(id.trim())
            .fetch_all(self.store.reader())
            .await?;
        match read_summaries(found)?.pop() {
            Some(summary) => Ok(summary),
            None => Err(Error::bad_input(self.why_no_run(id.trim()).await?)),
        }
    }

    pub async fn run_detail(&self, id: &str) -> Result<RunDetail> {
        let summary = self.run_summary(id).await?;
        let batches = sqlx::query_scalar::<_, String>("SELECT events FROM run_events WHERE run_id = ? ORDER BY rowid")
            .bind(&summary.id);
        let mut events = Vec::new();
        for batch in batches.fetch_all(self.store.reader()).await? {
            events.extend(serde_json::from_str::<Vec<Box<RawValue>>>(&batch)?);
        }
        Ok(RunDetail { summary, events })
    }
}

fn read_summaries(rows: Vec<String>) -> Result<Vec<RunSummary>> {
    rows.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
}
