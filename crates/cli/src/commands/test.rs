//! `studioctl test`.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use studio::{Error, Result, Studio};
use suites::{CaseResult, Change, TestRequest, TestRun, TestRunSummary, Traffic};
use tokio_util::sync::CancellationToken;

use crate::output::{BAD, Exit, GOOD, Output, QUIET, STRONG, WAITING, brief, local_time, paint, plain, table, word};
use crate::{terminal, trace};

/// In a longer run, only what failed or changed gets a line.
const MOST_LISTED: usize = 200;
const MOST_TRACES: usize = 20;
const HISTORY_SHOWN: u32 = 50;

#[derive(Clone, clap::Args)]
pub struct Test {
    /// Suites, by name, file or folder [default: tests/]
    #[arg(value_name = "PATH")]
    suites: Vec<String>,
    /// Only cases with this in their name
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Only cases that failed when they last ran
    #[arg(long)]
    failed: bool,
    /// Run each case this often; it passes only if every attempt does
    #[arg(long, value_name = "N")]
    repeat: Option<u32>,
    /// Test this agent in place of each suite's own; repeat it to compare several
    #[arg(long = "agent", value_name = "AGENT")]
    agents: Vec<String>,
    /// Use this model in place of the agent's own; repeat it to compare several
    #[arg(long = "model", value_name = "PROVIDER/MODEL")]
    models: Vec<String>,
    /// Save what models, tools and remote agents say, in recordings/ beside each suite
    #[arg(long, conflicts_with = "replay")]
    record: bool,
    /// Answer from the recordings alone, with no network, key or server
    #[arg(long)]
    replay: bool,
    /// Really call what a suite lists under `live`
    #[arg(long)]
    live: bool,
    /// How many cases run at once [default: 8]
    #[arg(long, value_name = "N")]
    concurrency: Option<usize>,
    /// For a remote agent under test
    #[arg(long, value_name = "TOKEN")]
    bearer: Option<String>,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a report that is one web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show the traces of the cases that fail
    #[arg(long)]
    trace: bool,
    /// Run nothing, and list earlier runs
    #[arg(long, conflicts_with_all = ["suites", "from_run"])]
    history: bool,
    /// Run nothing, and add this run to a suite as a case; PATH may name the suite
    #[arg(long, value_name = "ID")]
    from_run: Option<String>,
}

impl Test {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        if self.history {
            return output.show(&suites::test_history(studio, HISTORY_SHOWN).await?, |runs| history(runs));
        }
        if let Some(id) = &self.from_run {
            let case = suites::propose_case(studio, id).await?;
            let suite = self.suites.first().map_or(case.suite, |reference| suites::suite_named(studio, reference));
            let saved = suites::add_case(studio, &suite, &case.agent, &case.yaml)?;
            let added = serde_json::json!({"path": saved.file.path, "case": case.yaml});
            return output.show(&added, |_| plain(format!("Added to {}:\n\n{}", saved.file.path, case.yaml)));
        }
        let run = self.perform(studio).await?;
        let mut traces = String::new();
        for case in run.cases.iter().filter(|case| self.trace && !case.passed).take(MOST_TRACES) {
            let runs = suites::case_trace(studio, &run.summary.id, case.position).await?.runs;
            traces += &format!("{}\n", paint(STRONG, format!("Trace of {}", title(case))));
            traces.extend(runs.iter().map(|run| trace::render(run) + "\n\n"));
        }
        for (path, report) in [(&self.junit, suites::junit as fn(&TestRun) -> _), (&self.html, suites::html)] {
            path.as_ref().map(|path| write_report(path, &report(&run)?)).transpose()?;
        }
        output.show(&run, |run| format!("{}{traces}{}", cases(&run.cases), totals(&run.summary)))?;
        Ok(Exit::done_if(run.summary.has_passed()))
    }

    async fn perform(&self, studio: &Studio) -> Result<TestRun> {
        let request = TestRequest {
            suites: Some(self.suites.clone()),
            cases: None,
            filter: self.filter.clone(),
            only_failed: Some(self.failed),
            repeat: self.repeat,
            agents: Some(self.agents.clone()),
            models: Some(self.models.clone()),
            traffic: self.record.then_some(Traffic::Record).or(self.replay.then_some(Traffic::Replay)),
            live: Some(self.live),
            concurrency: self.concurrency,
            bearer: self.bearer.clone(),
        };
        let planned = suites::plan_tests(studio, request).await?;
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}").map_err(Error::failed)?;
        let (progress, mut failed) = (ProgressBar::new(planned.total() as u64).with_style(style), 0);
        let (stop, interrupted) = (CancellationToken::new(), terminal::interruption()?);
        let mut running = Box::pin(planned.run(stop.clone(), |result| {
            if !result.passed {
                failed += 1;
                progress.set_message(format!("{failed} failed"));
            }
            progress.inc(1);
        }));
        let run = tokio::select! {
            run = &mut running => run,
            () = interrupted => {
                stop.cancel();
                running.await
            }
        };
        progress.finish_and_clear();
        run
    }
}

fn write_report(path: &Path, text: &str) -> Result<()> {
    let written = std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| std::fs::write(path, text));
    written.map_err(|error| Error::bad_input(format!("cannot write {}: {error}", path.display())))
}

fn title(case: &CaseResult) -> String {
    brief(format_args!("{} [{}]", case.name, case.column), 200)
}

fn cases(results: &[CaseResult]) -> String {
    let is_listed = |case: &&CaseResult| results.len() <= MOST_LISTED || !case.passed || case.change.is_some();
    let mut text = String::new();
    for suite in results.chunk_by(|left, right| left.suite == right.suite) {
        let is_compared = suite.iter().any(|case| case.column != suite[0].column);
        let about = if is_compared { String::new() } else { format!(" [{}]", suite[0].column) };
        text += &format!("{}{}\n", paint(STRONG, &suite[0].suite), paint(QUIET, about));
        for case in suite.iter().filter(is_listed) {
            let mark = match (case.passed, case.is_flaky()) {
                (true, _) => paint(GOOD, "pass "),
                (_, true) => paint(WAITING, "FLAKY"),
                _ => paint(BAD, "FAIL "),
            };
            let change = match case.change {
                Some(Change::Regressed) => paint(BAD, " (regressed)"),
                Some(Change::Fixed) => paint(GOOD, " (fixed)"),
                None => String::new(),
            };
            text += &format!("  {mark} {}{change}\n", if is_compared { title(case) } else { brief(&case.name, 200) });
            // The bar keeps an agent's line from being read as ours, or as a command to a CI runner.
            text.extend(plain(case.explanation()).lines().map(|line| format!("        | {line}\n")));
        }
        text += "\n";
    }
    text
}

fn totals(run: &TestRunSummary) -> String {
    let counts = [(run.flaky, "flaky"), (run.regressed, "regressed"), (run.fixed, "fixed")];
    let notes = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}"));
    let stopped = if run.stopped { "; stopped before every case had run" } else { "" };
    let line = format!("{} passed, {} failed{}{stopped}", run.passed, run.failed, String::from_iter(notes));
    format!(
        "{} in {:.2} s",
        paint(if run.has_passed() { GOOD } else { BAD }, line),
        f64::from(run.duration_ms) / 1000.0
    )
}

fn history(runs: &[TestRunSummary]) -> String {
    let row = |run: &TestRunSummary| {
        let [passed, failed, regressed] = [run.passed, run.failed, run.regressed].map(|count| count.to_string());
        let traffic = word(run.traffic) + if run.stopped { ", stopped" } else { "" };
        [local_time(run.started_at), passed, failed, regressed, traffic, run.suites.join(", ")]
    };
    table(["STARTED", "PASSED", "FAILED", "REGRESSED", "TRAFFIC", "SUITES"], runs.iter().map(row), "No test runs.")
}
