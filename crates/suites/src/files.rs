//! Listing, checking and saving the suites in `tests/`.

use std::path::{Path, PathBuf};

use serde::Serialize;
use studio::project::{FileSource, Problem, files};
use studio::{Result, Studio, Topic};
use ts_rs::TS;

use crate::checking::DEFAULT_MANDATE;
use crate::finding::{Place, path_of, project_suites};
use crate::format::{NameOr, SuiteFile};
use crate::propose::flow;
use crate::suite::Suite;

/// A broken file is listed too, with its first error.
#[derive(Clone, Debug, Serialize, TS)]
pub struct SuiteSummary {
    /// `a/b` for `tests/a/b.yaml`; with any other ending, its path in the project.
    pub name: String,
    pub outline: Option<SuiteOutline>,
    pub error: Option<Problem>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SuiteSource {
    pub name: String,
    #[serde(flatten)]
    pub file: FileSource,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SuiteCheck {
    /// Absent if there is any problem.
    pub suite: Option<SuiteOutline>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SuiteOutline {
    pub description: Option<String>,
    pub is_saga: bool,
    /// Those under test.
    pub agents: Vec<String>,
    /// The template that its `mandate` names.
    pub template: Option<String>,
    pub columns: Vec<String>,
    /// Their names, with one for each row of a table.
    pub cases: Vec<String>,
    /// What a live run may really call.
    pub live: Vec<String>,
}

pub fn list_suites(studio: &Studio) -> Result<Vec<SuiteSummary>> {
    let summarise = |(name, path): (String, PathBuf)| {
        let SuiteCheck { suite, problems } = match files::read_required(&path) {
            Ok(text) => check_at(studio, &path, &text),
            Err(error) => SuiteCheck { suite: None, problems: vec![Problem::at("", 0, error.message)] },
        };
        SuiteSummary { name, outline: suite, error: problems.into_iter().next() }
    };
    Ok(project_suites(studio)?.into_iter().map(summarise).collect())
}

pub fn read_suite(studio: &Studio, name: &str) -> Result<SuiteSource> {
    Ok(SuiteSource { name: name.to_owned(), file: FileSource::read(studio.project_root(), &path_of(studio, name)?)? })
}

/// Reads the text as if it were that suite's, tables and all. It runs nothing.
pub fn check_suite(studio: &Studio, name: &str, text: &str) -> Result<SuiteCheck> {
    Ok(check_at(studio, &path_of(studio, name)?, text))
}

pub(crate) fn check_at(studio: &Studio, path: &Path, text: &str) -> SuiteCheck {
    match Suite::read(studio, "", &Place::of(studio, path).folder, text) {
        Err(problems) => SuiteCheck { suite: None, problems },
        Ok(suite) => {
            let outline = SuiteOutline {
                columns: suite.columns(&[], &[]).into_iter().map(|column| column.label).collect(),
                cases: suite.cases.into_iter().map(|case| case.name).collect(),
                is_saga: suite.file.saga.is_some(),
                agents: suite.file.agent.into_iter().chain(suite.file.agents).collect(),
                template: match suite.file.mandate {
                    Some(NameOr::Name(name)) if name != DEFAULT_MANDATE => Some(name),
                    _ => None,
                },
                description: suite.file.description,
                live: suite.file.live,
            };
            SuiteCheck { suite: Some(outline), problems: Vec::new() }
        }
    }
}

/// Saves the text even if it has problems. `base` is the revision that was edited, or `None` for a new suite.
pub fn save_suite(studio: &Studio, name: &str, text: &str, base: Option<&str>) -> Result<SuiteSource> {
    let path = path_of(studio, name.trim())?;
    files::save(&path, text, base)?;
    write_schema(studio.project_root())?;
    studio.announce(Topic::Project);
    Ok(SuiteSource {
        name: name.trim().to_owned(),
        file: FileSource::new(studio.project_root(), &path, text.to_owned()),
    })
}

/// Its tables and recordings stay.
pub fn delete_suite(studio: &Studio, name: &str) -> Result<()> {
    files::delete(&path_of(studio, name)?)?;
    studio.announce(Topic::Project);
    Ok(())
}

/// The text of a new suite with one case.
pub fn starter_suite(agent: &str) -> String {
    format!("{}  - name: answers\n    say: Hello\n    expect:\n      - regex: '\\S'\n", empty_suite(agent))
}

pub(crate) fn empty_suite(agent: &str) -> String {
    format!("# yaml-language-server: $schema=../.schemas/suite.json\nagent: {}\ncases:\n", flow(&agent.into()))
}

/// Writes `.schemas/suite.json`, which editors check suites against.
pub fn write_schema(project: &Path) -> Result<()> {
    let (path, schema) = (project.join(".schemas/suite.json"), schemars::schema_for!(SuiteFile));
    let text = format!("{:#}\n", schema.as_value());
    if std::fs::read(&path).is_ok_and(|existing| existing == text.as_bytes()) {
        return Ok(());
    }
    files::write_atomically(&path, text.as_bytes())
}
