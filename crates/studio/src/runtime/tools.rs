//! The tools of the project's MCP servers, as runs use them.

use agents::mcp::{CallError, McpTool, ToolOutput};
use agents::model::ToolSpec;
use authority::Outcome;
use bridges::mcp::CallToolResult;
use futures::future::join_all;
use serde_json::Value;

use super::trace::Finish;
use crate::project::Agent;
use crate::{Result, Studio};

/// One bad server or tool disables only itself, and says so in `problems`.
#[derive(Default)]
pub(crate) struct Toolbox {
    pub tools: Vec<ToolSpec>,
    pub problems: Vec<String>,
}

impl Studio {
    pub(crate) async fn toolbox(&self, agent: &Agent) -> Toolbox {
        let list = |server: String| async move {
            let tools = self.list_tools(&server).await;
            (server, tools)
        };
        let listings: Vec<_> = agent.servers().map(|server| list(server.to_owned())).collect();
        let mut toolbox = Toolbox::default();
        if !listings.is_empty() {
            let describe = |problem| format!("tools.json, {problem}; a tool with no readable rule always asks");
            toolbox.problems.extend(self.project.tool_rules().problems.iter().map(describe));
        }
        for (server, tools) in join_all(listings).await {
            let tools =
                tools.map_err(|error| toolbox.problems.push(format!("the server {server} is left out: {error}")));
            let (Ok(tools), only) = (tools, agent.settings.only_tools.get(&server)) else { continue };
            let missing = only.into_iter().flatten().filter(|name| tools.iter().all(|tool| tool.name != **name));
            toolbox.problems.extend(missing.map(|name| format!("studio.onlyTools names {name}, which {server} lacks")));
            for tool in tools.into_iter().filter(|tool| only.is_none_or(|only| only.contains(&tool.name))) {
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

    pub async fn list_tools(&self, server: &str) -> Result<Vec<McpTool>> {
        match &self.trial {
            Some(trial) => trial.list_tools(server).await,
            None => self.list_server_tools(server).await,
        }
    }

    pub(crate) async fn list_server_tools(&self, server: &str) -> Result<Vec<McpTool>> {
        let server = self.open_server(server).await?;
        self.observed(&server, server.connection.list_tools().await)
    }

    /// Only ever called with a permit from the guard.
    pub(super) async fn call_tool(&self, id: &str, arguments: &Value) -> (Finish, Outcome) {
        self.call_tool_in_full(id, arguments).await.0
    }

    /// Also gives the result's structured content.
    pub(crate) async fn call_tool_in_full(&self, id: &str, arguments: &Value) -> ((Finish, Outcome), Option<Value>) {
        match &self.trial {
            Some(trial) => trial.call_tool(id, arguments).await,
            None => self.call_server_tool(id, arguments).await,
        }
    }

    pub(crate) async fn call_server_tool(&self, id: &str, arguments: &Value) -> ((Finish, Outcome), Option<Value>) {
        let (ended, result) = self.relay_tool(id, arguments).await;
        (ended, result.and_then(|result| result.structured_content))
    }

    /// Also gives the whole result, as the server gave it.
    pub(super) async fn relay_tool(&self, id: &str, arguments: &Value) -> ((Finish, Outcome), Option<CallToolResult>) {
        let (server, tool) = id.split_once('/').unwrap_or_default();
        let server = match self.open_server(server).await {
            Ok(server) => server,
            Err(error) => return ((Finish::failed(error), Outcome::NotDone), None),
        };
        let result = server.connection.relay_call(tool, arguments.as_object().cloned().unwrap_or_default()).await;
        self.observe(&server, result.as_ref().err().map(CallError::cause));
        match result {
            Ok(result) => match ToolOutput::from(&result) {
                output if output.is_error => ((Finish::failed(output.text), Outcome::NotDone), Some(result)),
                output => ((Finish::with(output.text), Outcome::Done), Some(result)),
            },
            Err(error @ CallError::NotRun(_)) => ((Finish::failed(error), Outcome::NotDone), None),
            Err(error @ CallError::OutcomeUnknown(_)) => ((Finish::failed(error), Outcome::Unknown), None),
        }
    }
}
