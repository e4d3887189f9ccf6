mod bridge;
mod browse;
mod servers;
mod tools;

use clap::Subcommand;
use studio::{Result, Studio};

use crate::output::{Exit, Output};
use crate::terminal;

#[derive(Clone, Subcommand)]
pub enum McpCommand {
    /// List the project's servers, starting none
    List,
    /// Add and trust one server, or those of a Claude Desktop, Cursor or VS Code configuration
    Add(servers::Add),
    /// Remove a server, with its secrets and its sign-in
    Remove { server: String },
    /// Set the value of ${secret:NAME}, from a prompt or stdin
    Secret { name: String },
    /// Sign in to a server with OAuth, in the browser
    SignIn {
        server: String,
        /// Only print the address to open
        #[arg(long)]
        no_browser: bool,
    },
    /// Forget a server's sign-in
    SignOut { server: String },
    /// Start a server, and list its tools, resources and prompts
    Show { server: String },
    /// Start a server, and print what it logs while starting
    Log { server: String },
    /// Read a resource
    Read { server: String, uri: String },
    /// Get a prompt
    Prompt(browse::Prompt),
    /// Call a tool, under a mandate and through the guard
    Call(tools::Call),
    /// Put a server behind a mandate, for any MCP client, on stdio
    Guard(bridge::Guard),
    /// Serve an agent as a tool, for any MCP client, on stdio
    Serve(bridge::Serve),
    /// Say in tools.json what a tool does and costs, in place of any earlier mark
    Mark(tools::Mark),
    /// Take a tool out of tools.json, so that it always asks
    Unmark {
        #[arg(value_name = "SERVER/TOOL")]
        tool: String,
    },
    /// List the project's skills, or print one
    Skills { name: Option<String> },
}

impl McpCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        match self {
            Self::List => servers::list(studio, output).await,
            Self::Add(command) => command.run(studio, output).await,
            Self::Remove { server } => servers::remove(studio, &server, output).await,
            Self::Secret { name } => servers::set_secret(studio, &name, output).await,
            Self::SignIn { server, no_browser } => {
                until_interrupted(servers::sign_in(studio, &server, !no_browser, output)).await
            }
            Self::SignOut { server } => servers::sign_out(studio, &server, output).await,
            Self::Show { server } => until_interrupted(browse::show(studio, &server, output)).await,
            Self::Log { server } => until_interrupted(browse::log(studio, &server, output)).await,
            Self::Read { server, uri } => until_interrupted(browse::read(studio, &server, &uri, output)).await,
            Self::Prompt(command) => until_interrupted(command.run(studio, output)).await,
            Self::Call(command) => until_interrupted(command.run(studio, output)).await,
            Self::Guard(command) => command.run(studio, output).await,
            Self::Serve(command) => command.run(studio, output).await,
            Self::Mark(command) => command.run(studio, output).await,
            Self::Unmark { tool } => tools::save_mark(studio, &tool, None, output).await,
            Self::Skills { name } => browse::skills(studio, name, output).await,
        }
    }
}

/// A server is in a process group of its own and misses Ctrl+C, so this process must live on to end it.
async fn until_interrupted(work: impl Future<Output = Result<Exit>>) -> Result<Exit> {
    tokio::select! {
        () = terminal::interruption()? => Err(studio::Error::refused("it was interrupted")),
        done = Box::pin(work) => done,
    }
}
