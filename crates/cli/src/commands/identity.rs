use clap::Subcommand;
use studio::identity::{Identity, NewIdentity};
use studio::{Result, Studio};

use crate::output::{Exit, Output, table};

#[derive(Clone, Subcommand)]
pub enum IdentityCommand {
    /// Make an identity, self-certifying unless --did names it
    New {
        name: String,
        /// A person, whose mandates are trusted here
        #[arg(long)]
        human: bool,
        /// A named DID such as did:aroha:studio:planner
        #[arg(long, value_name = "NAMED-DID")]
        did: Option<String>,
    },
    /// List your identities and those you trust
    List,
}

impl IdentityCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        match self {
            Self::New { name, human, did } => output
                .show(&studio.create_identity(NewIdentity { name, human, did }).await?, |identity| {
                    identity.did.to_string()
                }),
            Self::List => output.show(&studio.identities().await?, |identities| {
                let row = |identity: &Identity| {
                    [
                        identity.name.clone(),
                        if identity.human { "person" } else { "agent" }.to_owned(),
                        identity.did.to_string(),
                    ]
                };
                table(
                    ["NAME", "IS", "DID"],
                    identities.iter().map(row),
                    "No identities yet. Make one with `studioctl identity new NAME --human`.",
                )
            }),
        }
    }
}
