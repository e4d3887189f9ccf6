//! The project's MCP servers, each started on first use and only once it is trusted.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use agents::mcp::{CallError, ChildEnvironment, ConnectOptions, Connection, Reference};
use agents::model::ToolSpec;
use authority::Outcome;
use futures::future::join_all;
use secrecy::SecretString;
use serde_json::Value;

use super::trace::Finish;
use crate::project::Agent;
use crate::{Error, Result, Studio};

static ENVIRONMENT: LazyLock<Arc<ChildEnvironment>> =
    LazyLock::new(|| Arc::new(ChildEnvironment::new(std::env::vars_os())));

/// By server name, each with the definition that it was made from.
#[derive(Default)]
pub(super) struct Connections(tokio::sync::Mutex<HashMap<String, (Value, Connection)>>);

/// One bad server or tool disables only itself, and says so in `problems`.
#[derive(Default)]
pub(crate) struct Toolbox {
    pub tools: Vec<ToolSpec>,
    pub problems: Vec<String>,
}

impl Connections {
    pub async fn close(&self) {
        let open = std::mem::take(&mut *self.0.lock().await);
        join_all(open.values().map(|(_, connection)| connection.shutdown())).await;
    }
}

impl Studio {
    pub(crate) async fn toolbox(&self, agent: &Agent) -> Toolbox {
        let list = |server: String| async move {
            let tools = async { self.connection(&server).await?.list_tools().await.map_err(Error::failed) }.await;
            (server, tools)
        };
        let listings: Vec<_> = agent.servers().map(|server| list(server.to_owned())).collect();
        let mut toolbox = Toolbox::default();
        for (server, tools) in join_all(listings).await {
            let tools =
                tools.map_err(|error| toolbox.problems.push(format!("the server {server} is left out: {error}")));
            for tool in tools.into_iter().flatten() {
                let id = format!("{server}/{}", tool.name);
                match tool.problem {
                    Some(problem) => toolbox.problems.push(format!("the tool {id} is left out: {problem}")),
                    None => toolbox.tools.push(ToolSpec {
                        id,
                        description: tool.description,
                        input_schema: tool.input_schema,
                    }),
                }
            }
        }
        toolbox
    }

    /// Only ever called with a permit from the guard.
    pub(super) async fn call_tool(&self, id: &str, arguments: &Value) -> (Finish, Outcome) {
        let (server, tool) = id.split_once('/').unwrap_or_default();
        let connection = match self.connection(server).await {
            Ok(connection) => connection,
            Err(error) => return (Finish::failed(error), Outcome::NotDone),
        };
        match connection.call_tool(tool, arguments.as_object().cloned().unwrap_or_default()).await {
            Ok(output) if output.is_error => (Finish::failed(output.text), Outcome::NotDone),
            Ok(output) => (Finish::with(output.text), Outcome::Done),
            Err(error @ CallError::NotRun(_)) => (Finish::failed(error), Outcome::NotDone),
            Err(error @ CallError::OutcomeUnknown(_)) => (Finish::failed(error), Outcome::Unknown),
        }
    }

    pub(crate) async fn connection(&self, name: &str) -> Result<Connection> {
        let servers = self.project.servers();
        let config = servers.get(name, "mcp.json")?;
        let definition = &servers.good[name].1;
        let mut open = self.runtime.connections.0.lock().await;
        if let Some((_, connection)) = open.get(name).filter(|(opened_as, _)| opened_as == definition) {
            return Ok(connection.clone());
        }
        if config.needs_trust() {
            self.require_server_trust(name, definition).await?;
        }
        let mut options = ConnectOptions::new(self.project.root(), ENVIRONMENT.clone());
        for reference in config.references() {
            let value = self.referenced(&reference).await?;
            options.values.extend(value.map(|value| (reference, value)));
        }
        let connection = Connection::new(config, options).map_err(Error::failed)?;
        if let Some((_, outdated)) = open.insert(name.to_owned(), (definition.clone(), connection.clone())) {
            outdated.shutdown().await;
        }
        Ok(connection)
    }

    async fn referenced(&self, reference: &Reference) -> Result<Option<SecretString>> {
        match reference {
            Reference::Env(name) if name == crate::PASSPHRASE_VARIABLE => {
                Err(Error::refused("no server is ever given the vault's passphrase"))
            }
            Reference::Env(name) => Ok(std::env::var(name).ok().map(Into::into)),
            Reference::Secret(name) => self.secret(&self.server_secret(name)).await,
        }
    }

    /// Kept for one project, so that another cannot ask for it by name.
    pub(crate) fn server_secret(&self, name: &str) -> String {
        format!("mcp/{}/{name}", &protocol::sha256_hex(&*self.project.key())[..16])
    }
}
