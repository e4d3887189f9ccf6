use std::path::PathBuf;

use serde::Deserialize;
use studio::project::files;
use studio::{Code, Error, Result, Studio};
use suites::{
    CaseResult, CaseTrace, ProposedCase, SuiteCheck, SuiteSource, SuiteSummary, TestCells, TestPlan, TestRequest,
    TestRunSummary, TestStanding,
};
use ts_rs::TS;

#[derive(Deserialize, TS)]
#[serde(rename_all = "lowercase")]
enum TestReportFormat {
    Html,
    Junit,
}

/// A suite with a large table takes long enough to read that it would hold up other commands.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::failed)
}

/// With a `revision`, only if the file still has it.
fn delete(studio: &Studio, name: &str, revision: Option<&str>) -> Result<()> {
    if let Some(revision) = revision
        && suites::read_suite(studio, name)?.file.revision != revision
    {
        return Err(Code::Conflict.because(format!("the suite {name} has been changed since")));
    }
    suites::delete_suite(studio, name)
}

/// A relative path starts at the project. Returns the whole path.
async fn save_report(studio: Studio, id: &str, format: TestReportFormat, path: PathBuf) -> Result<String> {
    let (run, path) = (suites::test_run(&studio, id).await?, studio.project_root().join(path));
    let write = move || {
        let report = match format {
            TestReportFormat::Html => suites::html(&run)?,
            TestReportFormat::Junit => suites::junit(&run)?,
        };
        files::write_atomically(&path, report.as_bytes()).map(|()| path.display().to_string())
    };
    aside(write).await?
}

commands! { |app, studio|
    suites() -> Vec<SuiteSummary> => aside(move || suites::list_suites(&studio)).await?;
    suite_source(name: String) -> SuiteSource => suites::read_suite(&studio, &name);
    check_suite(name: String, text: String) -> SuiteCheck =>
        aside(move || suites::check_suite(&studio, &name, &text)).await?;
    create_suite(name: String, agent: String) -> SuiteSource =>
        suites::save_suite(&studio, &name, &suites::starter_suite(&agent), None);
    save_suite(name: String, text: String, revision: Option<String>) -> SuiteSource =>
        suites::save_suite(&studio, &name, &text, revision.as_deref());
    delete_suite(name: String, revision: Option<String>) -> () => delete(&studio, &name, revision.as_deref());
    propose_case(run_id: String) -> ProposedCase => suites::propose_case(&studio, &run_id).await;
    add_case(suite: String, agent: String, yaml: String) -> SuiteSource =>
        suites::add_case(&studio, &suite, &agent, &yaml);

    plan_tests(request: TestRequest) -> TestPlan => app.tester.plan(&studio, request).await;
    run_tests() -> TestRunSummary => app.tester.run().await;
    stop_tests() -> () => { app.tester.stop().await; Ok(()) };

    test_history(limit: u32) -> Vec<TestRunSummary> => suites::test_history(&studio, limit).await;
    test_standings() -> Vec<TestStanding> => suites::test_standings(&studio).await;
    test_cells(id: String, after: i64) -> TestCells => suites::test_cells(&studio, &id, after).await;
    case_result(id: String, position: u32) -> CaseResult => suites::case_result(&studio, &id, position).await;
    case_trace(id: String, position: u32) -> CaseTrace => suites::case_trace(&studio, &id, position).await;
    save_test_report(id: String, format: TestReportFormat, path: PathBuf) -> String =>
        save_report(studio, &id, format, path).await;
}
