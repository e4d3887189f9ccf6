//! Past runs of suites, in the data folder.

use std::collections::HashMap;

use protocol::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use sqlx::QueryBuilder;
use studio::runtime::{RunDetail, RunSummary};
use studio::{Error, Result, Studio, Topic};
use ts_rs::TS;

use crate::plan::Grid;
use crate::results::{CaseResult, CaseTrace, TestRun, TestRunSummary};

const RUNS_KEPT: u32 = 50;
const RUNS_WITH_TRACES: u32 = 5;

/// Of the cases of an agent on its own model, as each last ended.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LatestResults {
    pub passed: u32,
    pub failed: u32,
    pub ran_at: Timestamp,
}

pub(crate) fn project(studio: &Studio) -> String {
    studio.project_root().to_string_lossy().into_owned()
}

/// This project's, newest first.
pub async fn test_history(studio: &Studio, limit: u32) -> Result<Vec<TestRunSummary>> {
    let query = sqlx::query_scalar("SELECT summary FROM test_runs WHERE project = ? ORDER BY seq DESC LIMIT ?");
    let rows: Vec<String> = query.bind(project(studio)).bind(limit).fetch_all(studio.database().reader()).await?;
    rows.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
}

pub async fn test_run(studio: &Studio, id: &str) -> Result<TestRun> {
    let reader = studio.database().reader();
    let found =
        sqlx::query_as("SELECT seq, summary FROM test_runs WHERE id = ?").bind(id.trim()).fetch_optional(reader);
    let (seq, summary): (i64, String) =
        found.await?.ok_or_else(|| Error::bad_input(format!("there is no test run {id}")))?;
    let results = sqlx::query_scalar::<_, String>("SELECT result FROM test_results WHERE run = ? ORDER BY position");
    let cases = results.bind(seq).fetch_all(reader).await?.into_iter().map(|row| Ok(serde_json::from_str(&row)?));
    Ok(TestRun { summary: serde_json::from_str(&summary)?, cases: cases.collect::<Result<_>>()? })
}

pub async fn case_trace(studio: &Studio, run_id: &str, position: u32) -> Result<CaseTrace> {
    #[derive(Deserialize)]
    struct Stored {
        runs: Vec<(RunSummary, Vec<Box<RawValue>>)>,
        saga: Option<Box<RawValue>>,
    }
    let query = "SELECT trace FROM test_traces WHERE run = (SELECT seq FROM test_runs WHERE id = ?) AND position = ?";
    let found =
        sqlx::query_scalar::<_, String>(query).bind(run_id).bind(position).fetch_optional(studio.database().reader());
    let gone = || {
        Error::bad_input(format!("only the last {RUNS_WITH_TRACES} test runs keep their traces; run the case again"))
    };
    let Stored { runs, saga } = serde_json::from_str(&found.await?.ok_or_else(gone)?)?;
    Ok(CaseTrace { runs: runs.into_iter().map(|(summary, events)| RunDetail { summary, events }).collect(), saga })
}

/// `None` if no suite that still exists has run for this agent.
pub async fn latest_results(studio: &Studio, agent: &str) -> Result<Option<LatestResults>> {
    let query = "SELECT count(*), ifnull(sum(passed), 0), max(ran_at) FROM test_latest
                 WHERE project = ? AND suite IN (SELECT value FROM json_each(?)) AND target = ?";
    let suites = Vec::from_iter(crate::finding::project_suites(studio)?.into_keys());
    let query = sqlx::query_as(query).bind(project(studio)).bind(json!(suites).to_string()).bind(agent);
    let (count, passed, ran_at): (u32, u32, Option<i64>) = query.fetch_one(studio.database().reader()).await?;
    Ok(ran_at.map(|at| LatestResults { passed, failed: count - passed, ran_at: Timestamp::from_millis(at) }))
}

/// Whether each case passed, by its name.
pub(crate) async fn last_outcomes(studio: &Studio, suite: &str, column: &str) -> Result<HashMap<String, bool>> {
    let query = "SELECT json_group_object(name, json(iif(passed, 'true', 'false'))) FROM test_latest
                 WHERE project = ? AND suite = ? AND target = ?";
    let query = sqlx::query_scalar::<_, String>(query).bind(project(studio)).bind(suite).bind(column);
    Ok(serde_json::from_str(&query.fetch_one(studio.database().reader()).await?)?)
}

/// Writes a run's results as they come, so that no trace stays in memory.
pub(crate) struct Journal {
    studio: Studio,
    seq: i64,
}

impl Journal {
    pub async fn begin(studio: &Studio, summary: &TestRunSummary) -> Result<Self> {
        let mut transaction = studio.database().begin().await?;
        let forget = [
            (
                "DELETE FROM test_traces WHERE run IN (SELECT seq FROM test_runs WHERE project = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)",
                RUNS_WITH_TRACES,
            ),
            (
                "DELETE FROM test_results WHERE run IN (SELECT seq FROM test_runs WHERE project = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)",
                RUNS_KEPT,
            ),
            (
                "DELETE FROM test_runs WHERE seq IN (SELECT seq FROM test_runs WHERE project = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)",
                RUNS_KEPT,
            ),
        ];
        for (query, kept) in forget {
            sqlx::query(query).bind(project(studio)).bind(kept - 1).execute(&mut *transaction).await?;
        }
        let insert = sqlx::query("INSERT INTO test_runs (id, project, summary) VALUES (?, ?, ?)");
        let insert = insert.bind(&summary.id).bind(project(studio)).bind(serde_json::to_string(summary)?);
        let seq = insert.execute(&mut *transaction).await?.last_insert_rowid();
        transaction.commit().await?;
        Ok(Self { studio: studio.clone(), seq })
    }

    /// `traces` has one for each result.
    pub async fn add(&self, summary: &TestRunSummary, results: &[CaseResult], traces: Vec<String>) -> Result<()> {
        let mut transaction = self.studio.database().begin().await?;
        if !results.is_empty() {
            // A statement for each number of rows would fill the connection's cache.
            let mut insert = QueryBuilder::new("INSERT INTO test_traces ");
            insert.push_values(results.iter().zip(traces), |mut row, (result, trace)| {
                row.push_bind(self.seq).push_bind(result.position).push_bind(trace);
            });
            insert.build().persistent(false).execute(&mut *transaction).await?;
            let rows = serde_json::to_string(results)?;
            let insert = "INSERT INTO test_results SELECT ?, value ->> 'position', value FROM json_each(?)";
            sqlx::query(insert).bind(self.seq).bind(&rows).execute(&mut *transaction).await?;
            let replace = "REPLACE INTO test_latest
                           SELECT ?, value ->> 'suite', value ->> 'column', value ->> 'name', value ->> 'passed', ? FROM json_each(?)";
            let replace =
                sqlx::query(replace).bind(project(&self.studio)).bind(summary.started_at.millis()).bind(&rows);
            replace.execute(&mut *transaction).await?;
        }
        let update =
            sqlx::query("UPDATE test_runs SET summary = ? WHERE seq = ?").bind(serde_json::to_string(summary)?);
        update.bind(self.seq).execute(&mut *transaction).await?;
        transaction.commit().await?;
        // Traces would otherwise fill the connection's cache with pages that it never reads again.
        sqlx::query("PRAGMA shrink_memory").execute(self.studio.database().writer()).await?;
        Ok(())
    }

    /// `whole` are the grids that ran in full: any other case that they once had has been renamed or removed.
    pub async fn end(self, summary: &TestRunSummary, whole: &[Grid]) -> Result<()> {
        let ran = whole.iter().flat_map(|grid| grid.columns.iter().map(|column| [&grid.suite.name, &column.label]));
        let ran = json!(ran.collect::<Vec<_>>()).to_string();
        let forget = "DELETE FROM test_latest
                      WHERE project = ? AND (suite, target) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?)) AND ran_at < ?";
        let forget = sqlx::query(forget).bind(project(&self.studio)).bind(ran).bind(summary.started_at.millis());
        forget.execute(self.studio.database().writer()).await?;
        self.studio.announce(Topic::Runs);
        Ok(())
    }
}
