//! One module for each group of commands.

mod agent;
mod approvals;
mod completions;
mod conformance;
mod demo;
mod hijack;
mod hub;
mod identity;
mod ledger;
mod mandate;
mod mcp;
mod portable;
mod project;
mod publish;
mod run;
mod saga;
mod serve;
mod statement;
mod test;

use clap::Subcommand;
use studio::Result;

use crate::opener::Opener;
use crate::output::{Exit, Output};

#[derive(Clone, Subcommand)]
pub enum Command {
    /// Run the travel example in a temporary folder, with no keychain or network
    Demo,
    /// Make a project
    Init(project::Init),
    /// Trust the project's MCP servers and tool rules as they are now defined
    Trust,
    /// Make and manage identities and keys
    #[command(subcommand)]
    Identity(identity::IdentityCommand),
    /// Issue, narrow, verify and question mandates
    #[command(subcommand)]
    Mandate(mandate::MandateCommand),
    /// Check, serve, export and wrap agents
    #[command(subcommand)]
    Agent(agent::AgentCommand),
    /// Add, browse, call and guard MCP servers, and serve an agent as one
    #[command(subcommand)]
    Mcp(mcp::McpCommand),
    /// Send a message to an agent
    Run(run::Run),
    /// Past runs and their traces
    #[command(subcommand)]
    Runs(run::RunsCommand),
    /// Run steps that all happen, or are all undone
    #[command(subcommand)]
    Saga(saga::SagaCommand),
    /// Let a scripted model do its worst under a mandate, with every tool stubbed
    Hijack(hijack::Hijack),
    /// Check from outside that a server refuses what it must
    Conformance(conformance::Conformance),
    /// Run the project's test suites
    Test(Box<test::Test>),
    /// Steps that wait for a person
    #[command(subcommand)]
    Approvals(approvals::ApprovalsCommand),
    /// What was spent and what is held
    #[command(subcommand)]
    Ledger(ledger::LedgerCommand),
    /// The log of every grant, decision and payment
    #[command(subcommand)]
    Audit(ledger::AuditCommand),
    /// Search a registry, manage what you have published, or serve the built-in hub
    Hub(hub::Hub),
    /// Check an agent, pin its manifest and register it
    Publish(publish::Publish),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub async fn run(self, opener: &Opener, output: Output) -> Result<Exit> {
        match self {
            Self::Demo => demo::run(output).await,
            Self::Init(command) => command.run(opener, output).await,
            Self::Trust => project::trust(opener.open().await?, output).await,
            Self::Identity(command) => command.run(opener.open().await?, output).await,
            Self::Mandate(command) => command.run(opener.open().await?, output).await,
            Self::Agent(command) => command.run(opener.open().await?, output).await,
            Self::Mcp(command) => command.run(opener.open().await?, output).await,
            Self::Run(command) => command.run(opener.open().await?, output).await,
            Self::Runs(command) => command.run(opener.open().await?, output).await,
            Self::Saga(command) => command.run(opener.open().await?, output).await,
            Self::Hijack(command) => command.run(opener.open().await?, output).await,
            Self::Conformance(command) => command.run(opener.open().await?, output).await,
            Self::Test(command) => command.run(opener.open().await?, output).await,
            Self::Approvals(command) => command.run(opener.open().await?, output).await,
            Self::Ledger(command) => command.run(opener.open().await?, output).await,
            Self::Audit(command) => command.run(opener, output).await,
            Self::Hub(command) => command.run(opener.open().await?, output).await,
            Self::Publish(command) => command.run(opener.open().await?, output).await,
            Self::Completions { shell } => completions::run(shell),
        }
    }
}
