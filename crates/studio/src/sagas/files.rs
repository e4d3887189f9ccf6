//! `sagas/*.yaml`: listing, checking and saving.

use std::path::{Path, PathBuf};

use agents::mcp::ServerConfig;
use authority::Price;
use orchestration::saga::{Checked, Mention, Plan, Step, Target};
use protocol::{Did, Usd};
use serde::Serialize;
use serde_json::{Map, Value};
use transport::Endpoint;
use ts_rs::TS;

use crate::project::{FileSource, Problem, files};
use crate::{DECIMAL_MARK, Error, Result, Studio, Topic};

/// A broken file is listed too, with its first error.
#[derive(Clone, Debug, Serialize, TS)]
pub struct SagaFileSummary {
    /// The file's name without `.yaml`.
    pub name: String,
    pub description: Option<String>,
    pub steps: usize,
    pub error: Option<Problem>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SagaCheck {
    /// Absent if any problem is an error.
    pub saga: Option<SagaGraph>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SagaGraph {
    pub name: Option<String>,
    pub description: Option<String>,
    /// Each with its default, which is null if it must be given.
    pub inputs: Map<String, Value>,
    pub approval_above_usd: Option<Usd>,
    /// In the order that they commit.
    pub steps: Vec<SagaNode>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SagaNode {
    pub name: String,
    /// Where it starts in the file.
    pub line: usize,
    pub is_tool: bool,
    /// Absent for a tool, and where the best offer wins.
    pub agent: Option<String>,
    /// A capability, or `SERVER/TOOL`.
    pub action: String,
    /// As written, references and all.
    pub params: Value,
    /// The tool that undoes it. An agent's step is undone by Cancel.
    pub undo: Option<String>,
    pub amount_usd: Option<Usd>,
    pub amount_from: Option<String>,
    pub approval: bool,
    /// Steps that must be reserved before it is.
    pub after: Vec<String>,
    /// Steps that must have committed before it starts.
    pub needs: Vec<String>,
}

pub(super) enum AgentReference {
    Project,
    Did(Did),
    Url,
}

impl SagaNode {
    pub(super) fn new(plan: &Plan, step: &Step) -> Self {
        let names = |steps: &[usize]| steps.iter().map(|index| plan.steps[*index].name.clone()).collect();
        let (agent, undo) = match &step.target {
            Target::Agent { agent, .. } => (agent.clone(), None),
            Target::Tool { undo, .. } => (None, undo.as_ref().map(|undo| undo.action.clone())),
        };
        Self {
            name: step.name.clone(),
            line: step.line,
            is_tool: step.is_tool(),
            agent,
            action: step.call().action.clone(),
            params: step.call().params.clone(),
            undo,
            amount_usd: step.amount,
            amount_from: step.amount_from.clone(),
            approval: step.approval,
            after: names(&step.after),
            needs: names(&step.needs),
        }
    }
}

impl AgentReference {
    pub fn read(text: &str) -> Result<Self> {
        if text.starts_with("did:") {
            text.parse().map(Self::Did).map_err(Error::bad_input)
        } else if text.contains(':') {
            text.parse::<Endpoint>().map(|_| Self::Url).map_err(Error::bad_input)
        } else {
            Ok(Self::Project)
        }
    }
}

impl Studio {
    pub fn saga_files(&self) -> Vec<SagaFileSummary> {
        let summarise = |name: String| {
            let SagaCheck { saga, problems } = match self.saga_source(&name) {
                Ok(source) => self.check_saga(&source.text),
                Err(error) => SagaCheck { saga: None, problems: vec![Problem::at("", 0, error.message)] },
            };
            let (description, steps) = saga.map(|saga| (saga.description, saga.steps.len())).unwrap_or_default();
            SagaFileSummary { name, description, steps, error: problems.into_iter().find(|problem| !problem.warning) }
        };
        self.project.names_in("sagas", "yaml").into_iter().map(summarise).collect()
    }

    pub fn saga_source(&self, name: &str) -> Result<FileSource> {
        FileSource::read(self.project.root(), &self.saga_path(name)?)
    }

    pub fn check_saga(&self, text: &str) -> SagaCheck {
        let checked = self.check_plan(text);
        let graph = |plan: &Plan| SagaGraph {
            name: plan.name.clone(),
            description: plan.description.clone(),
            inputs: plan.inputs.clone(),
            approval_above_usd: plan.approval_above,
            steps: plan.steps.iter().map(|step| SagaNode::new(plan, step)).collect(),
        };
        SagaCheck { saga: checked.plan.as_ref().map(graph), problems: checked.problems }
    }

    /// `file` is a path, or the name of one of the project's sagas.
    pub fn check_saga_file(&self, file: &str) -> Result<SagaCheck> {
        Ok(self.check_saga(&files::read_required(&self.find_saga_file(file))?))
    }

    /// Saves the text as it is, even with errors, so that nothing typed is lost. `base` is `None` for a new saga.
    pub fn save_saga(&self, name: &str, text: &str, base: Option<&str>) -> Result<FileSource> {
        files::save(&self.saga_path(name)?, text, base)?;
        self.notices.changed(Topic::Project);
        self.saga_source(name)
    }

    pub fn delete_saga(&self, name: &str) -> Result<()> {
        files::delete(&self.saga_path(name)?)?;
        self.notices.changed(Topic::Project);
        Ok(())
    }

    /// The plan in a file, named after the file unless it names itself.
    pub(super) fn read_plan(&self, file: &str) -> Result<(Plan, String)> {
        let path = self.find_saga_file(file);
        let checked = self.check_plan(&files::read_required(&path)?);
        let errors: Vec<_> =
            checked.problems.iter().filter(|problem| !problem.warning).map(|problem| problem.to_string()).collect();
        let invalid = || Error::refused(format!("{} is not a valid saga: {}", path.display(), errors.join("; ")));
        let plan = checked.plan.ok_or_else(invalid)?;
        let name = plan.name.clone().unwrap_or_else(|| path.file_stem().unwrap_or_default().display().to_string());
        Ok((plan, name))
    }

    fn saga_path(&self, name: &str) -> Result<PathBuf> {
        self.project.path_of("sagas", name, "yaml")
    }

    fn find_saga_file(&self, file: &str) -> PathBuf {
        let candidates = [self.saga_path(file), Ok(Path::new(file).to_owned()), Ok(self.project.root().join(file))];
        candidates.into_iter().flatten().find(|path| path.is_file()).unwrap_or_else(|| file.into())
    }

    fn check_plan(&self, text: &str) -> Checked {
        let (servers, rules) = (self.project.servers(), self.project.tool_rules());
        let server_of = |tool: &str| -> Result<&ServerConfig> {
            let parts = tool.split_once('/').filter(|(_, name)| !name.is_empty());
            let (server, _) = parts.ok_or_else(|| Error::bad_input(format!("write {tool:?} as SERVER/TOOL")))?;
            servers.get(server, "mcp.json")
        };
        let costs = |tool: &str| {
            let price = rules.good.get(tool).map(|(rule, _)| rule.price_of(&Value::Null));
            matches!(price, Some(Price::Unreadable(_)))
                || matches!(price, Some(Price::Amount(cost)) if cost > Usd::ZERO)
        };
        Plan::check(text, *DECIMAL_MARK, &|mention| {
            let fault = match mention {
                Mention::Agent(agent) => match AgentReference::read(agent) {
                    Ok(AgentReference::Project) => self.project.agent(agent).err(),
                    other => other.err(),
                },
                Mention::UndoTool(tool) if costs(tool) => {
                    Some(Error::refused(format!("{tool} has a price, and an undo runs whatever is left of the budget")))
                }
                Mention::Tool(tool) | Mention::UndoTool(tool) => server_of(tool).err(),
            };
            fault.map(|error| error.message)
        })
    }
}
