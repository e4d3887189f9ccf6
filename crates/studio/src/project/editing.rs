//! Listing, checking and saving a project's agents and tool rules.

use std::collections::BTreeMap;
use std::path::Path;

use protocol::manifest::Manifest;
use rayon::prelude::*;
use serde::Serialize;
use ts_rs::TS;

use super::{Agent, Engine, FileSource, Problem, SERVERS, TOOL_RULES, ToolRule, files};
use crate::identity::AgentIdentity;
use crate::{Result, Studio, Topic};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProjectOverview {
    pub agents: Vec<AgentSummary>,
    pub servers: Vec<String>,
    pub skills: Vec<String>,
    pub tool_rules: BTreeMap<String, ToolRule>,
    /// What is wrong in `mcp.json` and `tools.json`, by file.
    pub file_problems: BTreeMap<String, Vec<Problem>>,
    /// The order in which an editor puts an agent file's fields.
    pub agent_fields: Vec<&'static str>,
}

/// A broken file is listed too, with its first error and no manifest.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentSummary {
    pub name: String,
    pub manifest: Option<Manifest>,
    pub error: Option<Problem>,
    pub scripted: bool,
    pub remote: bool,
    /// Absent until it first needs one.
    pub identity: Option<AgentIdentity>,
    pub provides: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct AgentCheck {
    /// As understood; absent if any problem is an error.
    pub manifest: Option<Manifest>,
    pub problems: Vec<Problem>,
}

impl Studio {
    pub async fn project_overview(&self) -> Result<ProjectOverview> {
        let (project, directory) = (&self.project, self.directory().await?);
        let summarise = |name: String| {
            let checked = project.checked_agent(&project.agent_path(&name)?);
            let agent = checked.agent.as_deref();
            Ok(AgentSummary {
                name,
                manifest: agent.map(|agent| agent.manifest.clone()),
                error: checked.problems.iter().find(|problem| !problem.warning).cloned(),
                scripted: agent.is_some_and(|agent| agent.engine == Engine::Scripted),
                remote: agent.is_some_and(|agent| !agent.is_local()),
                identity: agent.and_then(|agent| directory.identity_of(agent)),
                provides: agent.map(|agent| agent.settings.provides.clone()).unwrap_or_default(),
            })
        };
        let (servers, rules) = (project.servers(), project.tool_rules());
        let problems = [(SERVERS.0, &servers.problems), (TOOL_RULES.0, &rules.problems)]
            .into_iter()
            .filter(|(_, problems)| !problems.is_empty());
        Ok(ProjectOverview {
            agents: project.agent_names().into_par_iter().map(summarise).collect::<Result<_>>()?,
            servers: servers.good.keys().cloned().collect(),
            skills: self.skill_names(),
            tool_rules: self.tool_rules(),
            file_problems: problems.map(|(file, problems)| (file.to_owned(), problems.clone())).collect(),
            agent_fields: super::agent::FIELDS.into(),
        })
    }

    pub fn tool_rules(&self) -> BTreeMap<String, ToolRule> {
        self.project.tool_rules().good.iter().map(|(id, (rule, _))| (id.clone(), rule.clone())).collect()
    }

    pub fn agent_source(&self, name: &str) -> Result<FileSource> {
        FileSource::read(self.project.root(), &self.project.agent_path(name)?)
    }

    pub fn check_agent(&self, text: &str) -> AgentCheck {
        let checked = Agent::check("", text, |target| self.project.missing(target));
        AgentCheck { manifest: checked.agent.map(|agent| agent.manifest.clone()), problems: checked.problems }
    }

    /// `file` is a path, or the name of one of the project's agents.
    pub fn check_agent_file(&self, file: &str) -> Result<AgentCheck> {
        let candidates =
            [Ok(Path::new(file).to_owned()), Ok(self.project.root().join(file)), self.project.agent_path(file)];
        let path = candidates.into_iter().flatten().find(|path| path.is_file()).unwrap_or_else(|| file.into());
        Ok(self.check_agent(&files::read_required(&path)?))
    }

    /// Saves the text as it is, even with errors, so that nothing typed is lost. `base` is `None` for a new agent.
    pub async fn save_agent(&self, name: &str, text: &str, base: Option<&str>) -> Result<FileSource> {
        self.require_person("saving an agent").await?;
        let subject = format!("agent {name}");
        // What was waiting for review before this save is still waiting after it. A broken file may hide such rules.
        let was_broken = self.project.has_agent(name) && self.project.agent(name).is_err();
        let was_waiting =
            was_broken || self.trust_items().await?.iter().any(|item| item.subject == subject && !item.trusted);
        files::save(&self.project.agent_path(name)?, text, base)?;
        self.accept(|item| item.subject == subject && !was_waiting).await?;
        self.agent_source(name)
    }

    pub fn delete_agent(&self, name: &str) -> Result<()> {
        files::delete(&self.project.agent_path(name)?)?;
        self.notices.changed(Topic::Project);
        Ok(())
    }

    /// Gives an agent the identity that it would get when first run.
    pub async fn make_agent_identity(&self, name: &str) -> Result<Option<AgentIdentity>> {
        let agent = self.project.agent(name)?;
        self.did_of(&agent).await?;
        Ok(self.directory().await?.identity_of(&agent))
    }

    /// Marks a tool in `tools.json`, or with `None` unmarks it.
    pub async fn mark_tool(&self, id: &str, rule: Option<ToolRule>) -> Result<()> {
        self.require_person("marking a tool").await?;
        let (file, section) = TOOL_RULES;
        files::edit_entry(&self.project.root().join(file), section, id, rule.map(|rule| serde_json::json!(rule)))?;
        self.accept(|item| item.subject == format!("tool {id}")).await
    }
}
