//! The v1.0 manifest: what an agent says about itself. It is unsigned, so nothing in it grants anything.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::Did;

pub const VERSION: &str = "1.0";

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct Manifest {
    /// Always "1.0".
    pub aroha_protocol_version: String,
    /// Left out, the agent gets a local identity with its file's name.
    #[schemars(with = "Option<String>")]
    pub did: Option<Did>,
    pub name: String,
    pub description: Option<String>,
    /// The base URL at which the agent is served.
    pub endpoint: Option<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub system_prompt: Option<String>,
    pub memory: Option<Memory>,
    pub auth: Option<ManifestAuth>,
    pub capabilities: Vec<Capability>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(expecting = r#"an object such as {"type": "session"}"#)]
pub struct Memory {
    #[serde(rename = "type")]
    pub kind: MemoryKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum MemoryKind {
    None,
    Session,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(expecting = r#"an object such as {"type": "aroha-sig"}"#)]
pub struct ManifestAuth {
    #[serde(rename = "type")]
    pub kind: AuthKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum AuthKind {
    None,
    Bearer,
    #[default]
    ArohaSig,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase", expecting = r#"an object such as {"id": "mcp:weather"}"#)]
#[ts(optional_fields)]
pub struct Capability {
    /// `mcp:SERVER`, `skill:NAME`, `agent:NAME-OR-DID`, or a name for something that the agent offers.
    pub id: String,
    pub name: Option<String>,
    /// The author's own label.
    pub trust_level: Option<String>,
}

/// What a capability's id refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CapabilityTarget<'a> {
    Mcp(&'a str),
    Skill(&'a str),
    Agent(&'a str),
    Offered(&'a str),
}

impl Capability {
    pub fn target(&self) -> CapabilityTarget<'_> {
        match self.id.split_once(':') {
            Some(("mcp", server)) => CapabilityTarget::Mcp(server),
            Some(("skill", name)) => CapabilityTarget::Skill(name),
            Some(("agent", agent)) => CapabilityTarget::Agent(agent),
            _ => CapabilityTarget::Offered(&self.id),
        }
    }
}

impl Manifest {
    pub fn auth_kind(&self) -> AuthKind {
        self.auth.map(|auth| auth.kind).unwrap_or_default()
    }

    pub fn remembers_sessions(&self) -> bool {
        self.memory.is_some_and(|memory| memory.kind == MemoryKind::Session)
    }

    /// What the types alone do not rule out, each as the path to the field and a message.
    pub fn problems(&self) -> Vec<(Vec<String>, String)> {
        let mut found = Vec::new();
        let mut report =
            |path: &[&str], message: String| found.push((path.iter().map(ToString::to_string).collect(), message));
        if self.aroha_protocol_version != VERSION {
            report(&["arohaProtocolVersion"], format!("it must be \"{VERSION}\""));
        }
        if self.name.trim().is_empty() {
            report(&["name"], "an agent needs a name".to_owned());
        }
        if let Some(Err(error)) = self.did.as_ref().map(|did| did.as_str().parse::<Did>()) {
            report(&["did"], error.to_string());
        }
        let is_http = |url: url::Url| matches!(url.scheme(), "http" | "https");
        if let Some(endpoint) = self.endpoint.as_ref().filter(|endpoint| !endpoint.parse().is_ok_and(is_http)) {
            report(&["endpoint"], format!("{endpoint:?} is not a URL such as https://agent.example"));
        }
        let mut seen = std::collections::HashSet::new();
        for (index, capability) in self.capabilities.iter().enumerate() {
            let (CapabilityTarget::Mcp(name)
            | CapabilityTarget::Skill(name)
            | CapabilityTarget::Agent(name)
            | CapabilityTarget::Offered(name)) = capability.target();
            let path = ["capabilities", &index.to_string(), "id"];
            if name.trim().is_empty() {
                report(&path, "it needs an id such as mcp:weather, agent:flights or skill:summarise".to_owned());
            } else if !seen.insert(&capability.id) {
                report(&path, format!("{} is listed twice", capability.id));
            }
        }
        found
    }
}
