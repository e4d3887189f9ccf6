//! Each agent of the examples is a template for a new one.

use std::sync::Arc;

use include_dir::Dir;
use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::starter::{ECHO, TRAVEL};
use super::{Agent, FileSource, SERVERS, TOOL_RULES, files};
use crate::{Code, Error, Result, Studio};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentTemplate {
    pub name: String,
    pub description: String,
    /// The agent's file.
    pub text: String,
    /// The built-in servers that come with it, for a project that lacks them.
    pub servers: Vec<String>,
    /// The agents that it calls, which come with it likewise.
    pub agents: Vec<String>,
}

fn templates() -> impl Iterator<Item = (Arc<Agent>, &'static str)> {
    let files = [&ECHO, &TRAVEL].into_iter().filter_map(|example| example.get_dir("agents")).flat_map(Dir::files);
    files.filter_map(|file| {
        let (name, text) = (file.path().file_stem()?.to_str()?, file.contents_utf8()?);
        Some((Agent::check(name, text, |_| None).agent?, text))
    })
}

fn template(name: &str) -> Result<(Arc<Agent>, &'static str)> {
    templates().find(|(agent, _)| agent.name == name).ok_or_else(|| {
        let names: Vec<String> = templates().map(|(agent, _)| agent.name.clone()).collect();
        Error::bad_input(format!("there is no template {name:?}; choose one of {}", names.join(", ")))
    })
}

/// The entries of the travel example's `mcp.json` or `tools.json`.
fn example_entries((file, section): (&str, &str)) -> Result<serde_json::Map<String, Value>> {
    let example: Value = serde_json::from_slice(TRAVEL.get_file(file).map_or(&[], |file| file.contents()))?;
    Ok(example[section].as_object().cloned().unwrap_or_default())
}

impl Studio {
    pub fn agent_templates(&self) -> Vec<AgentTemplate> {
        let describe = |(agent, text): (Arc<Agent>, &str)| AgentTemplate {
            name: agent.name.clone(),
            description: agent.manifest.description.clone().unwrap_or_default(),
            text: text.to_owned(),
            servers: agent.servers().map(str::to_owned).collect(),
            agents: agent.sub_agents().map(str::to_owned).collect(),
        };
        templates().map(describe).collect()
    }

    /// Writes the agent, and whichever of its sub-agents, servers and tool rules the project lacks, and trusts what it
    /// wrote. It replaces nothing.
    pub async fn add_agent_from_template(&self, name: &str, template_name: &str) -> Result<FileSource> {
        self.require_person("adding an agent").await?;
        let (project, (agent, text)) = (&self.project, template(template_name)?);
        let path = project.agent_path(name)?;
        if path.exists() {
            return Err(Code::Conflict.because(format!("{} already exists", path.display())));
        }
        let titled = |title: &str| format!("\"name\": {}", json!(title));
        let title = if name == template_name { &agent.manifest.name } else { name };
        let mut team = vec![(name.to_owned(), text.replacen(&titled(&agent.manifest.name), &titled(title), 1), agent)];
        let mut next = 0;
        while let Some((.., member)) = team.get(next).cloned() {
            for callee in member.sub_agents().filter(|callee| !project.has_agent(callee)) {
                if callee == name {
                    return Err(Error::bad_input(format!(
                        "this template calls an agent named {name}; choose another name"
                    )));
                }
                if !team.iter().any(|(known, ..)| known == callee) {
                    team.push(template(callee).map(|(agent, text)| (callee.to_owned(), text.to_owned(), agent))?);
                }
            }
            next += 1;
        }

        let is_used = |id: &str| team.iter().any(|(.., member)| member.declares(id));
        let (servers, rules, mut entries) = (project.servers(), project.tool_rules(), Vec::new());
        for (server, definition) in example_entries(SERVERS)?.into_iter().filter(|(id, _)| is_used(&format!("{id}/"))) {
            if !servers.names.contains(&server) {
                entries.push((SERVERS, server, definition));
            } else if servers.good.get(&server).is_none_or(|(_, own)| *own != definition) {
                // The example's rules would mark that other server's tools.
                return Err(Code::Conflict.because(format!("mcp.json already has a different server named {server}")));
            }
        }
        let missing_rules = example_entries(TOOL_RULES)?.into_iter();
        let missing_rules = missing_rules.filter(|(id, _)| is_used(id) && !rules.names.contains(id));
        entries.extend(missing_rules.map(|(id, rule)| (TOOL_RULES, id, rule)));

        let mut written = Vec::new();
        for ((file, section), id, entry) in entries {
            files::edit_entry(&project.root().join(file), section, &id, Some(entry))?;
            written.extend((file == TOOL_RULES.0).then(|| format!("tool {id}")));
        }
        for (member, text, _) in &team {
            files::save(&project.agent_path(member)?, text, None)?;
            written.push(format!("agent {member}"));
        }
        self.accept(|item| written.contains(&item.subject)).await?;
        self.agent_source(name)
    }
}
