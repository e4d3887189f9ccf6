//! Choosing what to run.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use studio::project::files;
use studio::{Error, Result, Studio};
use ts_rs::TS;

use crate::checking::{check_agent, check_stub, runs_elsewhere};
use crate::finding::{Place, suite_paths};
use crate::format::ModelName;
use crate::history;
use crate::suite::{Column, Suite};

const MOST_REPEATS: u32 = 1000;
const MOST_AT_ONCE: usize = 256;
/// The name of the one failing result of a suite that has no case.
pub(crate) const NO_CASES: &str = "(no cases)";

#[derive(Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TestRequest {
    /// Names of suites, or paths of files or folders. The default is all of `tests/`.
    pub suites: Option<Vec<String>>,
    /// Only cases with exactly these names.
    pub cases: Option<Vec<String>>,
    /// Only cases with this in their name, in upper or lower case.
    pub filter: Option<String>,
    /// Only cases that failed when they last ran.
    pub only_failed: Option<bool>,
    pub repeat: Option<u32>,
    /// In place of each suite's own.
    pub agents: Option<Vec<String>>,
    /// In place of each suite's own, as `PROVIDER/MODEL`.
    pub models: Option<Vec<String>>,
    pub traffic: Option<Traffic>,
    /// Lets what a suite lists under `live` really be called.
    pub live: Option<bool>,
    /// How many cases run at once; 8 unless set.
    pub concurrency: Option<usize>,
    /// For a remote agent under test.
    pub bearer: Option<String>,
}

/// Where the answers of models, tools and remote agents come from, where no stub gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "TestTraffic")]
pub enum Traffic {
    #[default]
    Real,
    /// As `real`, and each case's is saved beside its suite.
    Record,
    /// From those files alone.
    Replay,
}

/// The grid, before any of it has run. With `onlyFailed`, some of its cells may stay empty.
#[derive(Clone, Debug, Serialize, TS)]
pub struct TestPlan {
    pub id: String,
    /// How many results to expect.
    pub total: usize,
    pub suites: Vec<SuitePlan>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SuitePlan {
    pub name: String,
    pub cases: Vec<String>,
    pub columns: Vec<String>,
}

pub struct PlannedTests {
    pub(crate) studio: Studio,
    pub(crate) id: String,
    pub(crate) request: TestRequest,
    pub(crate) grids: Vec<Grid>,
}

pub(crate) struct Grid {
    pub suite: Arc<Suite>,
    pub columns: Vec<Arc<Column>>,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub case: usize,
    pub column: usize,
    pub passed_before: Option<bool>,
}

/// Reads and checks the suites, and runs nothing. One broken suite stops them all, so that none is skipped unseen.
pub async fn plan_tests(studio: &Studio, request: TestRequest) -> Result<PlannedTests> {
    if request.repeat.is_some_and(|repeat| !(1..=MOST_REPEATS).contains(&repeat)) {
        return Err(Error::bad_input("a case can be repeated 1 to 1,000 times"));
    }
    if request.concurrency.is_some_and(|at_once| !(1..=MOST_AT_ONCE).contains(&at_once)) {
        return Err(Error::bad_input("1 to 256 cases can run at once"));
    }
    let (outline, agents) = (studio.outline(), request.agents.as_deref().unwrap_or_default());
    agents.iter().try_for_each(|agent| check_agent(&outline, agent)).map_err(Error::bad_input)?;
    let models = request.models.iter().flatten().map(|model| model.parse().map_err(Error::bad_input));
    let models: Vec<ModelName> = models.collect::<Result<_>>()?;

    let mut grids = Vec::new();
    for path in suite_paths(studio, request.suites.as_deref().unwrap_or_default())? {
        let suite = load(studio, &path)?;
        let columns = suite.columns(agents, &models);
        let mut with_model = columns.iter().filter(|column| column.model.is_some()).flat_map(|column| &column.agent);
        if let Some(agent) = with_model.find(|agent| runs_elsewhere(&outline, agent)) {
            return Err(Error::bad_input(format!("{agent} runs elsewhere, so its model cannot be changed from here")));
        }
        let cells = request.cells(studio, &suite, &columns).await?;
        for cell in &cells {
            let Some(agent) = &columns[cell.column].agent else { continue };
            let mut stubbed = suite.file.stubs.keys().chain(suite.cases[cell.case].entry.stubs.keys());
            stubbed
                .try_for_each(|id| check_stub(&outline, agent, id))
                .map_err(|problem| Error::bad_input(format!("in the suite {}, {problem}", suite.name)))?;
        }
        if !cells.is_empty() || (suite.cases.is_empty() && !request.picks_cases()) {
            grids.push(Grid { suite: Arc::new(suite), columns: columns.into_iter().map(Arc::new).collect(), cells });
        }
    }
    if grids.is_empty() {
        return Err(Error::refused(match request.only_failed {
            Some(true) => "no case ran, because none of them failed when it last ran",
            _ => "no case ran, because none has such a name",
        }));
    }
    Ok(PlannedTests { studio: studio.clone(), id: uuid::Uuid::now_v7().to_string(), request, grids })
}

impl PlannedTests {
    pub fn total(&self) -> usize {
        self.grids.iter().map(|grid| grid.cells.len().max(1)).sum()
    }

    pub fn plan(&self) -> TestPlan {
        let plan = |Grid { suite, columns, cells }: &Grid| {
            let rows = cells.chunk_by(|left, right| left.case == right.case);
            let cases = rows.map(|row| suite.cases[row[0].case].name.clone());
            SuitePlan {
                name: suite.name.clone(),
                cases: cases.chain(cells.is_empty().then(|| NO_CASES.to_owned())).collect(),
                columns: columns.iter().map(|column| column.label.clone()).collect(),
            }
        };
        TestPlan { id: self.id.clone(), total: self.total(), suites: self.grids.iter().map(plan).collect() }
    }
}

impl TestRequest {
    pub(crate) fn picks_cases(&self) -> bool {
        self.cases.as_ref().is_some_and(|cases| !cases.is_empty())
            || self.filter.is_some()
            || self.only_failed == Some(true)
    }

    async fn cells(&self, studio: &Studio, suite: &Suite, columns: &[Column]) -> Result<Vec<Cell>> {
        let mut outcomes = Vec::new();
        for column in columns {
            outcomes.push(history::last_outcomes(studio, &suite.name, &column.label).await?);
        }
        let (names, filter) =
            (self.cases.as_deref().unwrap_or_default(), self.filter.as_deref().map(str::to_lowercase));
        let mut cells = Vec::new();
        for (index, case) in suite.cases.iter().enumerate() {
            if (names.is_empty() || names.contains(&case.name))
                && filter.as_ref().is_none_or(|filter| case.name.to_lowercase().contains(filter))
            {
                let row = outcomes.iter().enumerate();
                cells.extend(row.map(|(column, last)| Cell {
                    case: index,
                    column,
                    passed_before: last.get(&case.name).copied(),
                }));
            }
        }
        cells.retain(|cell| self.only_failed != Some(true) || cell.passed_before == Some(false));
        Ok(cells)
    }
}

fn load(studio: &Studio, path: &Path) -> Result<Suite> {
    let (text, Place { name, shown, folder }) = (files::read_required(path)?, Place::of(studio, path));
    Suite::read(studio, &name, &folder, &text).map_err(|problems| {
        Error::bad_input(problems.iter().map(|problem| format!("{shown}, {problem}")).collect::<Vec<_>>().join("\n"))
    })
}
