//! Giving an agent a sub-agent that was found in a registry.

use jsonc_parser::cst::{CstInputValue, CstRootNode};
use protocol::Did;

use super::FileSource;
use super::document::SYNTAX;
use crate::{Error, Result, Studio};

impl Studio {
    /// Adds `agent:DID` to the capabilities of `parent`, and leaves the rest of its file as it was written.
    pub(crate) async fn add_sub_agent(&self, parent: &str, did: &Did, title: Option<String>) -> Result<FileSource> {
        let (agent, source) = (self.project.agent(parent)?, self.agent_source(parent)?);
        if !agent.is_local() {
            return Err(Error::refused(format!("{parent} runs elsewhere, so its sub-agents are not set here")));
        }
        if self.directory().await?.identity_of(&agent).is_some_and(|own| own.party.did == *did) {
            return Err(Error::refused(format!("that is {parent} itself; choose another agent to call it")));
        }
        if agent.sub_agents().any(|listed| listed == did.as_str()) {
            return Ok(source);
        }
        let text = with_capability(&source.text, format!("agent:{did}"), title)?;
        self.save_agent(parent, &text, Some(&source.revision)).await
    }
}

fn with_capability(text: &str, id: String, name: Option<String>) -> Result<String> {
    let root = CstRootNode::parse(text, &SYNTAX).map_err(Error::refused)?;
    let members = [("id", Some(id)), ("name", name)];
    let members = members.into_iter().filter_map(|(key, text)| Some((key.to_owned(), CstInputValue::String(text?))));
    root.object_value_or_set().array_value_or_set("capabilities").append(CstInputValue::Object(members.collect()));
    Ok(root.to_string())
}
