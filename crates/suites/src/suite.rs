//! A suite that has been read, with its tables made into cases.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use studio::Studio;
use studio::project::{Problem, files};

use crate::checking::Checker;
use crate::format::yaml::{self, Flaw};
use crate::format::{Assertion, CaseEntry, ModelName, SuiteFile, Turn};
use crate::table;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const MOST_CASES: usize = 100_000;
/// Each row is a copy of its case, so small files can make a great deal.
const MOST_FILLED_BYTES: usize = 64 << 20;
const MOST_PROBLEMS: usize = 20;
const LONGEST_DEFAULT_NAME: usize = 80;

pub struct Suite {
    /// What history knows it by.
    pub name: String,
    pub folder: PathBuf,
    pub file: SuiteFile,
    pub timeout: Duration,
    pub cases: Vec<Case>,
    /// Tools that it names and `tools.json` does not, so that only their server can say whether they exist.
    pub unlisted_tools: BTreeSet<String>,
}

pub struct Case {
    pub name: String,
    /// Its `say` has become a turn.
    pub entry: CaseEntry,
}

/// What answers the cases in one column of the grid.
#[derive(Clone)]
pub struct Column {
    pub label: String,
    /// Absent for a saga.
    pub agent: Option<String>,
    pub model: Option<ModelName>,
}

impl Suite {
    /// Tables are looked for in `folder`.
    pub fn read(studio: &Studio, name: &str, folder: &Path, text: &str) -> Result<Self, Vec<Problem>> {
        let mut document = yaml::parse_suite(text).map_err(|problem| vec![problem])?;
        let located = |flaws| yaml::locate(text, flaws);
        let Some(members) = document.as_object_mut() else {
            return Err(located(vec![Flaw::at(&[], "a suite has an agent or a saga, and cases")]));
        };
        let entries = match members.shift_remove("cases") {
            Some(Value::Array(entries)) => entries,
            None | Some(Value::Null) => Vec::new(),
            Some(_) => return Err(located(vec![Flaw::at(&["cases"], "start each case with \"- \"")])),
        };
        if let Some(Value::String(description)) = members.get_mut("description") {
            *description = table::escaped(description);
        }
        let file = table::without_table(&document).and_then(|document| yaml::typed(&document));
        let file: SuiteFile = file.map_err(|flaw| located(vec![flaw]))?;
        let checker = Checker::new(studio, &file);
        let mut reader = Reader { studio, folder, checker, cases: Vec::new(), names: HashMap::new(), filled_bytes: 0 };
        let mut flaws = Vec::from_iter(reader.checker.suite().err());
        let timeout = file.timeout.as_deref().map_or(Ok(DEFAULT_TIMEOUT), humantime::parse_duration);
        flaws.extend(timeout.is_err().then(|| Flaw::at(&["timeout"], "write a time such as 30s or 5m")));
        for (index, entry) in entries.into_iter().enumerate() {
            if flaws.len() < MOST_PROBLEMS {
                flaws.extend(reader.add(entry).err().map(|flaw| flaw.inside(&["cases", &index.to_string()])));
            }
        }
        if !flaws.is_empty() {
            return Err(located(flaws));
        }
        let (cases, unlisted_tools) = (reader.cases, reader.checker.unlisted_tools);
        let (name, folder) = (name.to_owned(), folder.to_owned());
        Ok(Self { name, folder, file, timeout: timeout.unwrap_or_default(), cases, unlisted_tools })
    }

    /// `agents` and `models` stand in for the suite's own, unless they are empty.
    pub fn columns(&self, agents: &[String], models: &[ModelName]) -> Vec<Column> {
        if let Some(saga) = &self.file.saga {
            return vec![Column { label: format!("saga {saga}"), agent: None, model: None }];
        }
        let own: Vec<String> = self.file.under_test().cloned().collect();
        let agents = if agents.is_empty() { &own } else { agents };
        let models = if models.is_empty() { &self.file.models } else { models };
        let mut columns = Vec::<Column>::new();
        for agent in agents {
            for model in models.iter().map(Some).chain(models.is_empty().then_some(None)) {
                let label = model.map_or_else(|| agent.clone(), |model| format!("{agent} on {model}"));
                if columns.iter().all(|column| column.label != label) {
                    columns.push(Column { label, agent: Some(agent.clone()), model: model.cloned() });
                }
            }
        }
        columns
    }
}

impl CaseEntry {
    pub fn assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.turns.iter().flat_map(|turn| &turn.expect).chain(&self.expect)
    }
}

struct Reader<'a> {
    studio: &'a Studio,
    folder: &'a Path,
    checker: Checker<'a>,
    cases: Vec<Case>,
    /// How often each has been asked for.
    names: HashMap<String, usize>,
    filled_bytes: usize,
}

impl Reader<'_> {
    fn add(&mut self, mut entry: Value) -> Result<(), Flaw> {
        let Some(file_name) = entry.get("table").and_then(Value::as_str).map(str::to_owned) else {
            return self.add_one(&table::without_table(&entry)?, false);
        };
        entry["table"].take();
        let in_table = |problem: String| Flaw::at(&["table"], format!("{file_name}: {problem}"));
        let (text, uses) = (self.table_text(&file_name).map_err(in_table)?, table::columns_used(&entry));
        let (columns, case_bytes) = (uses.keys().cloned().collect::<BTreeSet<_>>(), entry.to_string().len());
        if columns.is_empty() {
            return Err(in_table("the case uses none of its columns; write one as \"{{COLUMN}}\"".to_owned()));
        }
        let before = self.cases.len();
        for row in table::rows(&file_name, &text, &columns).map_err(in_table)? {
            let row = row.map_err(in_table)?;
            self.filled_bytes += case_bytes + row.bytes_added(&uses);
            if self.filled_bytes > MOST_FILLED_BYTES {
                return Err(in_table(format!("by line {}, the suite's cases are over the limit of 64 MiB", row.line)));
            }
            self.add_one(&row.fill(&entry), true).map_err(|flaw| Flaw {
                message: format!("{} (with line {} of {file_name})", flaw.message, row.line),
                ..flaw
            })?;
        }
        if self.cases.len() == before { Err(in_table("it has no rows".to_owned())) } else { Ok(()) }
    }

    /// A suite can come from anyone, and what its table holds is sent to an agent.
    fn table_text(&self, file_name: &str) -> Result<String, String> {
        let path = self.folder.join(file_name).canonicalize().map_err(|error| format!("cannot open it: {error}"))?;
        if !path.starts_with(self.studio.project_root()) && !path.starts_with(self.folder) {
            return Err("a table must be inside the project".to_owned());
        }
        files::read_required(&path).map_err(|error| error.message)
    }

    fn add_one(&mut self, entry: &Value, is_row: bool) -> Result<(), Flaw> {
        if self.cases.len() == MOST_CASES {
            return Err(Flaw::at(&[], "a suite may have 100,000 cases at most"));
        }
        let mut entry: CaseEntry = yaml::typed(entry)?;
        self.checker.case(&entry)?;
        if let Some(say) = entry.say.take() {
            entry.turns = vec![Turn { say, expect: Vec::new() }];
        }
        entry.expect.shrink_to_fit();
        let given = entry.name.take().map(|name| name.0).filter(|name| !name.trim().is_empty());
        let is_chosen = given.is_some() && !is_row;
        let wanted = given.unwrap_or_else(|| match entry.turns.first() {
            Some(turn) => default_name(&turn.say.0),
            None => "case".to_owned(),
        });
        let mut name = wanted.clone();
        while self.names.contains_key(&name) {
            if is_chosen {
                return Err(Flaw::at(&["name"], "another case has this name"));
            }
            let count = self.names.entry(wanted.clone()).or_default();
            *count += 1;
            name = format!("{wanted} ({count})");
        }
        self.names.insert(name.clone(), 1);
        self.cases.push(Case { name, entry });
        Ok(())
    }
}

pub fn default_name(message: &str) -> String {
    crate::results::shortened(&message.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST_DEFAULT_NAME)
}
