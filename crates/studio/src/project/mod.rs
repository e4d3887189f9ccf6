//! A project is a folder of plain files. It is read as it is on disk, and reading it runs nothing.

mod agent;
mod agent_templates;
mod blueprint;
mod document;
mod editing;
pub mod files;
mod offer;
mod parsed;
mod skills;
mod source;
mod starter;
mod sub_agents;
mod tool_rules;
mod trust;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use agents::mcp::ServerConfig;
use protocol::Did;
use protocol::manifest::CapabilityTarget;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use agent::CheckedAgent;
pub use agent::{Agent, Engine};
pub use agent_templates::AgentTemplate;
pub use blueprint::Blueprint;
pub use document::suggestion;
pub use editing::{AgentCheck, AgentSummary, ProjectOverview};
pub(crate) use offer::{Offer, OfferCall, OfferPrice};
pub use protocol::Problem;
pub use source::{FileSource, path_within};
pub use starter::Starter;
pub use tool_rules::{PriceUnit, ToolPrice, ToolRule};
pub use trust::TrustItem;

use self::document::Document;
use self::parsed::ParsedFiles;
use crate::{Error, Result};

pub(crate) const FOLDERS: [&str; 5] = ["agents", "mandates", "sagas", "skills", "tests"];
pub(crate) const SERVERS: (&str, &str) = ("mcp.json", "mcpServers");
const TOOL_RULES: (&str, &str) = ("tools.json", "tools");

pub(crate) struct Project {
    root: PathBuf,
    parsed: ParsedFiles,
}

/// The entries of `mcp.json` or `tools.json`. One that is broken is left out, and the others still work.
pub(crate) struct Entries<T> {
    /// Each with its JSON, which is what the user trusts.
    pub good: BTreeMap<String, (T, Value)>,
    /// Broken ones too, in the order of the file.
    pub names: Vec<String>,
    pub problems: Vec<Problem>,
    /// Hashed once for each version of the file, since trust is checked before every step.
    claims: OnceLock<Vec<(String, trust::Claim)>>,
}

impl Project {
    pub fn open(root: &Path) -> Result<Self> {
        let root = root
            .canonicalize()
            .map_err(|error| Error::bad_input(format!("cannot open the project {}: {error}", root.display())))?;
        if !root.is_dir() {
            return Err(Error::bad_input(format!("{} is a file; a project is a folder", root.display())));
        }
        Ok(Self { root, parsed: ParsedFiles::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// How the database refers to it.
    pub fn key(&self) -> std::borrow::Cow<'_, str> {
        self.root.to_string_lossy()
    }

    pub fn agent_names(&self) -> Vec<String> {
        self.names_in("agents", "json")
    }

    /// The stems of the files in `folder` with that extension, sorted. Editors' hidden files are passed over.
    pub fn names_in(&self, folder: &str, extension: &str) -> Vec<String> {
        let mut names: Vec<String> = files::in_folder(&self.root.join(folder), extension)
            .filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()))
            .filter(|name| is_file_name(name))
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// The path of `name` in one of the project's folders, which no name can lead out of.
    pub fn path_of(&self, folder: &str, name: &str, extension: &str) -> Result<PathBuf> {
        if !is_file_name(name) {
            return Err(Error::bad_input(format!("{name:?} cannot be a file's name: use letters, digits, - and _")));
        }
        let folder = self.root.join(folder);
        let spelt = |extension| folder.join(format!("{name}.{extension}"));
        let mut existing = files::spellings(extension).map(spelt).filter(|path| path.exists());
        let in_capitals = || files::in_folder(&folder, extension).find(|path| path.file_stem() == Some(name.as_ref()));
        match (existing.next(), existing.next()) {
            (Some(usual), Some(other)) => {
                Err(Error::bad_input(format!("both {} and {} exist; rename one", usual.display(), other.display())))
            }
            (found, _) => Ok(found.or_else(in_capitals).unwrap_or_else(|| spelt(extension))),
        }
    }

    pub fn agent_path(&self, name: &str) -> Result<PathBuf> {
        self.path_of("agents", name, "json")
    }

    pub fn has_agent(&self, name: &str) -> bool {
        self.agent_path(name).is_ok_and(|path| path.is_file())
    }

    pub fn agent(&self, name: &str) -> Result<Arc<Agent>> {
        if !self.has_agent(name) {
            let hint = suggestion(name, self.agent_names().iter().map(String::as_str));
            return Err(Error::bad_input(format!(
                "there is no agent {name:?} in {}{hint}",
                self.root.join("agents").display()
            )));
        }
        self.agent_at(&self.agent_path(name)?)
    }

    pub fn agent_at(&self, path: &Path) -> Result<Arc<Agent>> {
        let checked = self.checked_agent(path);
        checked.agent.clone().ok_or_else(|| {
            let errors: Vec<String> =
                checked.problems.iter().filter(|problem| !problem.warning).map(Problem::to_string).collect();
            Error::refused(format!("{} is not a valid agent: {}", path.display(), errors.join("; ")))
        })
    }

    /// The agent that a name, a file's path or a DID stands for.
    pub fn find_agent(&self, reference: &str) -> Result<Arc<Agent>> {
        if reference.contains("://") {
            return Err(Error::bad_input(format!("{reference} is a URL, not one of the project's agents")));
        }
        let path = Path::new(reference);
        let by_did = || reference.parse().ok().and_then(|did| self.agent_with_did(&did));
        let by_title = || self.agents().find(|agent| agent.manifest.name.eq_ignore_ascii_case(reference));
        match self.agent_path(reference).ok().filter(|file| file.is_file()) {
            Some(file) => self.agent_at(&file),
            None if path.is_file() => self.agent_at(path),
            None if self.root.join(path).is_file() => self.agent_at(&self.root.join(path)),
            None => by_did().or_else(by_title).map_or_else(|| self.agent(reference), Ok),
        }
    }

    /// Those that are valid.
    pub fn agents(&self) -> impl Iterator<Item = Arc<Agent>> {
        self.agent_names().into_iter().filter_map(|name| self.agent_at(&self.agent_path(&name).ok()?).ok())
    }

    pub fn agent_with_did(&self, did: &Did) -> Option<Arc<Agent>> {
        self.agents().find(|agent| agent.manifest.did.as_ref() == Some(did))
    }

    /// The project's agent behind an `agent:` capability, if it is one of the project's.
    pub fn sub_agent(&self, reference: &str) -> Result<Option<Arc<Agent>>> {
        match reference.parse() {
            Ok(did) => Ok(self.agent_with_did(&did)),
            Err(_) => self.agent(reference).map(Some),
        }
    }

    /// `agent`, and every agent of the project that it can reach, each once.
    pub fn team_of(&self, agent: &Arc<Agent>) -> Vec<Arc<Agent>> {
        let mut team = vec![agent.clone()];
        let mut next = 0;
        while let Some(member) = team.get(next).cloned() {
            for callee in member.sub_agents().filter_map(|reference| self.sub_agent(reference).ok().flatten()) {
                if !team.iter().any(|known| known.name == callee.name) {
                    team.push(callee);
                }
            }
            next += 1;
        }
        team
    }

    pub fn servers(&self) -> Arc<Entries<ServerConfig>> {
        self.entries(SERVERS)
    }

    pub fn tool_rules(&self) -> Arc<Entries<ToolRule>> {
        self.entries(TOOL_RULES)
    }

    /// Checked on its own, since what it refers to can change without it.
    fn checked_agent(&self, path: &Path) -> Arc<CheckedAgent> {
        self.parsed.get(path, |text| match text {
            Ok(text) => {
                Agent::check(&path.file_stem().unwrap_or_default().to_string_lossy(), &text.unwrap_or_default(), |_| {
                    None
                })
            }
            Err(error) => CheckedAgent { agent: None, problems: vec![Problem::at("", 0, error.message)] },
        })
    }

    /// What is wrong with a capability that refers to something this project lacks.
    fn missing(&self, target: CapabilityTarget) -> Option<String> {
        match target {
            CapabilityTarget::Mcp(server) => self.servers().get(server, SERVERS.0).err().map(|error| error.message),
            CapabilityTarget::Skill(skill) => {
                self.skill(skill).err().map(|_| format!("there is no file skills/{skill}/SKILL.md"))
            }
            CapabilityTarget::Agent(agent) if !agent.starts_with("did:") && !self.has_agent(agent) => {
                Some(format!("this project has no agent {agent:?}"))
            }
            _ => None,
        }
    }

    fn entries<T: DeserializeOwned + Send + Sync + 'static>(&self, (file, section): (&str, &str)) -> Arc<Entries<T>> {
        self.parsed.get(&self.root.join(file), |text| {
            let empty =
                |problems| Entries { good: BTreeMap::new(), names: Vec::new(), problems, claims: OnceLock::new() };
            let broken = |problem| empty(vec![problem]);
            match text {
                Err(error) => broken(Problem::at("", 0, error.message)),
                Ok(None) => empty(Vec::new()),
                Ok(Some(text)) => {
                    Document::parse(&text).map_or_else(broken, |document| Entries::read(document, section))
                }
            }
        })
    }
}

impl<T: DeserializeOwned> Entries<T> {
    fn read(mut document: Document, section: &str) -> Self {
        let listed = document.value.get(section).and_then(Value::as_object).cloned();
        if listed.is_none()
            && document.value.as_object().is_some_and(|members| members.keys().any(|key| key != "$schema"))
        {
            document.error(&[section], format!("the entries belong in an object named {section:?}"));
        }
        let names = listed.iter().flat_map(|listed| listed.keys().cloned()).collect();
        let mut good = BTreeMap::new();
        for (name, json) in listed.into_iter().flatten() {
            // Whole or not at all: a rule read without its misspelt half could be looser than was meant.
            match T::deserialize(&json) {
                Ok(entry) => drop(good.insert(name, (entry, json))),
                Err(_) => drop(document.read::<T>(&[section, &name])),
            }
        }
        if section == SERVERS.1 {
            document.problems.iter_mut().for_each(leave_out_value);
        }
        Self { good, names, problems: document.problems, claims: OnceLock::new() }
    }

    /// The entry, or why `file` has no usable one.
    pub fn get(&self, name: &str, file: &str) -> Result<&T> {
        self.good.get(name).map(|(entry, _)| entry).ok_or_else(|| {
            let is_about_it =
                |problem: &&Problem| problem.field.split_once('.').is_none_or(|(_, inner)| inner.starts_with(name));
            Error::refused(match self.problems.iter().find(is_about_it) {
                Some(problem) => format!("{file}, {problem}"),
                None if self.names.iter().any(|listed| listed == name) => format!("{file}, {name:?} is not valid"),
                None => {
                    format!("{file} has no entry {name:?}{}", suggestion(name, self.good.keys().map(String::as_str)))
                }
            })
        })
    }
}

/// A server's entry may have a secret where something else belongs.
fn leave_out_value(problem: &mut Problem) {
    if problem.message.starts_with("invalid ")
        && let Some((_, wanted)) = problem.message.rsplit_once(", expected ")
    {
        problem.message = format!("this should be {wanted}");
    }
}

fn is_file_name(name: &str) -> bool {
    let is_reserved = |letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter);
    !name.is_empty() && name.len() <= 100 && !name.starts_with('.') && !name.contains(is_reserved)
}
