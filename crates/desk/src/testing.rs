//! The window's one run of tests. It is planned first, so that its grid can be drawn while it runs.

use parking_lot::Mutex;
use studio::{Error, Result, Studio};
use suites::{PlannedTests, TestPlan, TestRequest, TestRunSummary};
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Tester {
    stop: Mutex<CancellationToken>,
    /// Locked for as long as the tests run.
    planned: tokio::sync::Mutex<Option<PlannedTests>>,
}

impl Tester {
    /// Any earlier run is stopped.
    pub async fn plan(&self, studio: &Studio, request: TestRequest) -> Result<TestPlan> {
        std::mem::take(&mut *self.stop.lock()).cancel();
        let mut planned = self.planned.lock().await;
        Ok(planned.insert(suites::plan_tests(studio, request).await?).plan())
    }

    /// The window reads the results from the history as they are written.
    pub async fn run(&self) -> Result<TestRunSummary> {
        let mut planned = self.planned.lock().await;
        let tests = planned.take().ok_or_else(|| Error::bad_input("no tests are planned"))?;
        let stop = self.stop.lock().clone();
        Ok(tests.run(stop, |_| {}).await?.summary)
    }

    /// Returns once the run has ended and removed its throwaway ledger.
    pub async fn stop(&self) {
        self.stop.lock().cancel();
        drop(self.planned.lock().await);
    }
}
