//! Test suites for agents and sagas.

// Proving the futures `Send` walks through the HTTP client's deeply nested types.
#![recursion_limit = "256"]

mod append;
mod cells;
mod checking;
mod files;
mod finding;
mod format;
pub mod hijack;
mod history;
mod plan;
mod propose;
mod report;
mod results;
mod running;
mod suite;
mod table;

pub use append::add_case;
pub use cells::{TestCell, TestCells, TestStanding, case_result, test_cells, test_standings};
pub use files::{
    SuiteCheck, SuiteOutline, SuiteSource, SuiteSummary, check_suite, delete_suite, list_suites, read_suite,
    save_suite, starter_suite, write_schema,
};
pub use finding::suite_named;
pub use history::{LatestResults, case_trace, latest_results, test_history, test_run};
pub use plan::{PlannedTests, SuitePlan, TestPlan, TestRequest, Traffic, plan_tests};
pub use propose::{ProposedCase, propose_case};
pub use report::{html, junit};
pub use results::{AssertionResult, CaseResult, CaseTrace, Change, TestRun, TestRunSummary};
