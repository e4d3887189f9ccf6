//! One entry of `mcp.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::mem::discriminant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::references::{Reference, references_in};

/// How to reach an MCP server. Text may hold `${env:NAME}`, `${NAME}`, `${secret:NAME}` and `${workspaceFolder}`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "ServerEntry", into = "ServerEntry")]
pub enum ServerConfig {
    Stdio { command: String, args: Vec<String>, env: BTreeMap<String, String> },
    Http { url: String, headers: BTreeMap<String, String> },
    Builtin(Builtin),
}

/// A server that runs inside the Studio.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Builtin {
    Travel,
    Hotels,
    Calendar,
    Forecasts,
}

const OWN_KEYS: [&str; 7] = ["command", "args", "env", "url", "serverUrl", "headers", "builtin"];

/// One of `command`, `url` and `builtin`. Keys that other apps add are ignored.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct ServerEntry {
    /// The program to run in the project folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Vec<Value>>,
    /// Added to the program's otherwise minimal environment.
    #[serde(skip_serializing_if = "Option::is_none")]
    env: Option<BTreeMap<String, Value>>,
    /// A streamable HTTP endpoint.
    #[serde(alias = "serverUrl", skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    headers: Option<BTreeMap<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    builtin: Option<Builtin>,
}

impl ServerConfig {
    /// Its entry, with the keys that other apps had added to the one it replaces, if that was of the same kind.
    pub fn entry_over(&self, replaced: Option<&(Self, Value)>) -> Value {
        let replaced = replaced.filter(|(config, _)| discriminant(config) == discriminant(self));
        let mut entry = replaced.and_then(|(_, entry)| entry.as_object().cloned()).unwrap_or_default();
        entry.retain(|key, _| !OWN_KEYS.contains(&key.as_str()));
        let own = serde_json::json!(self).as_object().cloned().unwrap_or_default();
        own.into_iter().chain(entry).collect()
    }

    /// What the caller must supply to connect.
    pub fn references(&self) -> BTreeSet<Reference> {
        let texts: Vec<&String> = match self {
            Self::Stdio { command, args, env } => [command].into_iter().chain(args).chain(env.values()).collect(),
            Self::Http { url, headers } => [url].into_iter().chain(headers.values()).collect(),
            Self::Builtin(_) => Vec::new(),
        };
        texts.into_iter().flat_map(|text| references_in(text)).collect()
    }

    /// Connecting would run a program, or hand over a secret or an environment variable.
    pub fn needs_trust(&self) -> bool {
        matches!(self, Self::Stdio { .. }) || !self.references().is_empty()
    }
}

/// Leaves out the values, where people paste tokens.
impl fmt::Debug for ServerConfig {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stdio { .. } => formatter.debug_struct("Stdio").finish_non_exhaustive(),
            Self::Http { .. } => formatter.debug_struct("Http").finish_non_exhaustive(),
            Self::Builtin(builtin) => builtin.fmt(formatter),
        }
    }
}

impl TryFrom<ServerEntry> for ServerConfig {
    type Error = &'static str;

    fn try_from(entry: ServerEntry) -> Result<Self, Self::Error> {
        let named = |values: Option<BTreeMap<String, Value>>| -> Result<_, Self::Error> {
            let set = values.into_iter().flatten().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| Ok((name, scalar_text(value)?))).collect()
        };
        let is_filled = |text: &String| !text.trim().is_empty();
        match (entry.command.filter(is_filled), entry.url.filter(is_filled), entry.builtin) {
            (Some(command), None, None) => {
                let args = entry.args.into_iter().flatten().map(scalar_text).collect::<Result<_, _>>()?;
                Ok(Self::Stdio { command, args, env: named(entry.env)? })
            }
            (None, Some(url), None) => Ok(Self::Http { url, headers: named(entry.headers)? }),
            (None, None, Some(builtin)) => Ok(Self::Builtin(builtin)),
            _ => Err("a server needs exactly one of \"command\", \"url\" and \"builtin\""),
        }
    }
}

fn scalar_text(value: Value) -> Result<String, &'static str> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err("the values in \"args\", \"env\" and \"headers\" must be text"),
    }
}

impl From<ServerConfig> for ServerEntry {
    fn from(config: ServerConfig) -> Self {
        let named = |values: BTreeMap<String, String>| {
            (!values.is_empty()).then(|| values.into_iter().map(|(name, value)| (name, value.into())).collect())
        };
        match config {
            ServerConfig::Stdio { command, args, env } => {
                let args = (!args.is_empty()).then(|| args.into_iter().map(Value::from).collect());
                Self { command: Some(command), args, env: named(env), ..Self::default() }
            }
            ServerConfig::Http { url, headers } => Self { url: Some(url), headers: named(headers), ..Self::default() },
            ServerConfig::Builtin(builtin) => Self { builtin: Some(builtin), ..Self::default() },
        }
    }
}
