//! New projects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agents::mcp::ServerConfig;
use include_dir::{Dir, include_dir};
use schemars::{JsonSchema, schema_for};
use serde::Deserialize;
use ts_rs::TS;

use super::agent::AgentFile;
use super::files;
use super::tool_rules::ToolsFile;
use crate::mandates::TemplateFile;
use crate::{Error, Result, Studio};

pub(super) static TRAVEL: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../examples/travel");
pub(super) static ECHO: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../examples/echo");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Starter {
    /// One scripted agent.
    #[default]
    Echo,
    Travel,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its schema is used")]
struct McpFile {
    mcp_servers: BTreeMap<String, ServerConfig>,
}

impl std::str::FromStr for Starter {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::deserialize(serde_json::json!(name))
            .map_err(|_| Error::bad_input(format!("there is no template {name:?}; choose echo or travel")))
    }
}

impl Starter {
    fn files(self) -> Vec<(PathBuf, Vec<u8>)> {
        let mut folders = vec![if self == Self::Travel { &TRAVEL } else { &ECHO }];
        let mut files = Vec::new();
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            files.extend(folder.files().map(|file| (file.path().to_owned(), file.contents().to_vec())));
        }
        let schemas = [
            ("agent", schema_for!(AgentFile)),
            ("mcp", schema_for!(McpFile)),
            ("tools", schema_for!(ToolsFile)),
            ("saga", schema_for!(orchestration::saga::SagaFile)),
            ("mandate", schema_for!(TemplateFile)),
        ];
        files.extend(schemas.map(|(name, schema)| {
            (format!(".schemas/{name}.json").into(), format!("{:#}\n", schema.as_value()).into_bytes())
        }));
        files
    }

    /// Writes the files into `folder`, which may hold other things. If one is in the way, nothing is written.
    pub fn write(self, folder: &Path) -> Result<()> {
        let files = self.files();
        let differs = |(path, bytes): &&(PathBuf, Vec<u8>)| {
            std::fs::read(folder.join(path)).is_ok_and(|existing| existing != *bytes)
        };
        if let Some((path, _)) = files.iter().find(differs) {
            return Err(Error::refused(format!(
                "{} already exists, so nothing was written",
                folder.join(path).display()
            )));
        }
        files.iter().try_for_each(|(path, bytes)| files::write_atomically(&folder.join(path), bytes))
    }
}

impl Studio {
    /// Trusts what `starter` has just written to this project, and nothing that was there before.
    pub async fn trust_starter(&self, starter: Starter) -> Result<()> {
        let written: Vec<PathBuf> = starter.files().into_iter().map(|(path, _)| path).collect();
        self.accept(|item| {
            let file = match item.subject.split_once(' ') {
                Some(("agent", name)) => format!("agents/{name}.json"),
                Some(("tool", _)) => super::TOOL_RULES.0.to_owned(),
                _ => super::SERVERS.0.to_owned(),
            };
            written.contains(&file.into())
        })
        .await
    }
}
