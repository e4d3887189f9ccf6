//! Removing old runs: their traces, their words in the search index, and what agents remember of them. The ledger, the
//! audit log, approvals, sagas and test results are never touched.

use std::time::Instant;

use chrono::{DateTime, Local};
use protocol::Timestamp;
use serde::Serialize;
use serde_json::json;
use ts_rs::TS;

use super::sessions::memory_key;
use crate::{Error, Result, Studio, Topic, now};

const RUNS_PER_STEP: usize = 250;

/// Each run that ended before `?1` in the project `?2`, or in any, and whether it is still needed. A conversation stays
/// or goes as a whole. A provider files a saga's calls under the saga's id, and a fork reads what its originals did.
const OLD_RUNS: &str = "
    WITH RECURSIVE needed (project, session_id) AS (
        SELECT project, session_id FROM runs
        WHERE (?2 IS NULL OR project = ?2) AND (
            owner IS NOT NULL OR summary ->> 'endedAt' >= ?1
            OR id IN (SELECT run_id FROM payments WHERE state = 'held')
            OR session_id IN (SELECT id FROM sagas WHERE state NOT IN ('COMMITTED', 'FAILED')))
        UNION
        SELECT original.project, original.session_id FROM needed
        CROSS JOIN runs AS fork ON fork.session_id = needed.session_id AND +fork.project = needed.project
        CROSS JOIN runs AS original ON original.id = fork.summary ->> '$.forkedFrom.runId')
    SELECT id, (project, session_id) IN needed FROM runs
    WHERE (?2 IS NULL OR project = ?2) AND summary ->> 'endedAt' < ?1 ORDER BY seq DESC";

/// A run's id sorts by when it began.
const STILL_OLD: &str = "
    SELECT json_group_array(runs.id), count(*) FROM json_each(?1) AS chosen CROSS JOIN runs ON runs.id = chosen.value
    WHERE (project, session_id) NOT IN (SELECT project, session_id FROM runs AS newer WHERE newer.id > ?2)";

/// The turns that agents took in the runs `?`, sub-agents included.
const TURNS: &str = "
    SELECT DISTINCT project, event.value ->> 'agent', event.value ->> '$.envelope.from', event.value ->> '$.envelope.sessionId'
    FROM json_each(?) AS pruned CROSS JOIN runs ON runs.id = pruned.value CROSS JOIN run_events ON run_id = runs.id
    CROSS JOIN json_each(events) AS event
    WHERE EXISTS (SELECT 1 FROM session_turns) AND event.value ->> 'type' = 'agent'";

#[derive(Clone, Debug, Serialize, TS)]
pub struct Pruning {
    /// Runs that ended before this are old.
    pub before: Timestamp,
    /// How many of them can go.
    pub runs: usize,
    /// How many stay: for a hold, an unfinished saga, a later message in their conversation, or a fork.
    pub kept: usize,
}

impl Studio {
    /// Counts, and removes nothing. `older_than` is an age such as `30d`.
    pub async fn preview_pruning(&self, older_than: &str, all_projects: bool) -> Result<Pruning> {
        let age = older_than.trim().to_lowercase();
        if age.split(|letter: char| !letter.is_alphabetic()).any(|unit| unit == "m") {
            return Err(Error::bad_input(format!("{older_than:?} could be minutes or months; write min or months")));
        }
        let age = humantime::parse_duration(&age)
            .map_err(|_| Error::bad_input(format!("{older_than:?} is not an age; write one such as 30d, 12h or 1y")))?;
        let before = now() - age;
        let (prunable, kept) = self.old_runs(before, all_projects).await?;
        Ok(Pruning { before, runs: prunable.len(), kept })
    }

    /// Removes up to `most` of the runs that a preview counted, and says how many. Forks go before their originals, so
    /// it can stop anywhere. Call [`Studio::reclaim_space`] afterwards.
    pub async fn prune_runs(&self, before: Timestamp, all_projects: bool, most: usize) -> Result<usize> {
        self.require_person("pruning runs").await?;
        let began = uuid::Uuid::now_v7().to_string();
        let (mut ids, _) = self.old_runs(before, all_projects).await?;
        ids.truncate(most);
        let mut removed = 0;
        for step in ids.chunks(RUNS_PER_STEP) {
            removed += self.remove_runs(step, &began).await?;
        }
        self.notices.changed(Topic::Runs);
        Ok(removed)
    }

    /// Rewrites the search index without the words of pruned runs, and says how many bytes went back to the disk.
    pub async fn reclaim_space(&self) -> Result<u64> {
        // A negative count of pages starts one merge of the whole index, and a positive one carries it on.
        let mut pages = -200;
        loop {
            let (mut transaction, began) = (self.store.begin().await?, Instant::now());
            let changes = || sqlx::query_scalar::<_, i64>("SELECT total_changes()");
            let earlier = changes().fetch_one(&mut *transaction).await?;
            let merge = sqlx::query("INSERT INTO run_words (run_words, rank) VALUES ('merge', ?)").bind(pages);
            merge.execute(&mut *transaction).await?;
            let is_merged = changes().fetch_one(&mut *transaction).await? - earlier < 2;
            transaction.commit().await?;
            if is_merged {
                return Ok(self.store.shrink().await?);
            }
            pages = 200;
            store::give_way(began).await;
        }
    }

    pub(super) async fn why_no_run(&self, id: &str) -> Result<String> {
        let query = sqlx::query_scalar("SELECT pruned_at FROM pruned_runs WHERE id = ?").bind(id);
        Ok(match query.fetch_optional(self.store.reader()).await?.and_then(DateTime::from_timestamp_millis) {
            Some(at) => format!(
                "this run was pruned on {}, so its trace is gone; its payments and audit entries are kept",
                at.with_timezone(&Local).date_naive()
            ),
            None => format!("there is no run {id}"),
        })
    }

    /// The ids of those that can go, newest first, and how many must stay.
    async fn old_runs(&self, before: Timestamp, all_projects: bool) -> Result<(Vec<String>, usize)> {
        self.settle_history().await?;
        let project = (!all_projects).then(|| self.project.key().into_owned());
        let query = sqlx::query_as(OLD_RUNS).bind(before.to_string()).bind(project);
        let old: Vec<(String, bool)> = query.fetch_all(self.store.reader()).await?;
        let kept = old.iter().filter(|(_, is_needed)| *is_needed).count();
        Ok((old.into_iter().filter_map(|(id, is_needed)| (!is_needed).then_some(id)).collect(), kept))
    }

    /// Passes over any whose conversation has been taken up again, by a run with an id after `latest`. Says how
    /// many went.
    async fn remove_runs(&self, ids: &[String], latest: &str) -> Result<usize> {
        let (mut transaction, began) = (self.store.begin().await?, Instant::now());
        let still_old = sqlx::query_as(STILL_OLD).bind(json!(ids).to_string()).bind(latest);
        let (ids, count): &(String, u32) = &still_old.fetch_one(&mut *transaction).await?;
        let turns: Vec<(String, String, Option<String>, String)> =
            sqlx::query_as(TURNS).bind(ids).fetch_all(&mut *transaction).await?;
        let memories: Vec<_> = turns
            .iter()
            .map(|(project, agent, from, session)| memory_key(project, agent, from.as_deref(), session))
            .collect();
        let memories = json!(memories).to_string();
        for (statement, keys) in [
            (
                "DELETE FROM run_words WHERE rowid IN (SELECT seq FROM runs WHERE id IN (SELECT value FROM json_each(?)))",
                ids,
            ),
            ("DELETE FROM run_events WHERE run_id IN (SELECT value FROM json_each(?))", ids),
            ("DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))", ids),
            ("DELETE FROM session_turns WHERE session_key IN (SELECT value FROM json_each(?))", &memories),
        ] {
            sqlx::query(statement).bind(keys).execute(&mut *transaction).await?;
        }
        let note = sqlx::query("INSERT OR IGNORE INTO pruned_runs SELECT value, ? FROM json_each(?)");
        note.bind(now().millis()).bind(ids).execute(&mut *transaction).await?;
        transaction.commit().await?;
        store::give_way(began).await;
        Ok(*count as usize)
    }
}
