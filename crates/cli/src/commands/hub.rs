use clap::Subcommand;
use serde_json::json;
use studio::hub::PublishRequest;
use studio::{Error, Result, Studio};

use crate::output::{Exit, Output, brief, plain, table};
use crate::terminal;

#[derive(Clone, Subcommand)]
pub enum HubCommand {
    /// Serve the built-in registry and its IPFS gateway on loopback until interrupted
    Serve {
        /// 0 picks a free one
        #[arg(long, value_name = "N")]
        port: Option<u16>,
    },
    /// Find agents by name, description or capability
    Search {
        text: Option<String>,
        #[arg(long, value_name = "N", default_value_t = 1)]
        page: usize,
    },
    /// Print an agent's record and its verified manifest
    Resolve { did: String },
    /// How an agent has done in your own sagas
    Reputation { who: String },
    /// Remove your agent's record. Its manifest stays pinned
    Withdraw { did: String },
}

#[derive(Clone, clap::Args)]
pub struct Publish {
    agent: String,
    /// The base URL at which the agent is served
    #[arg(long, value_name = "URL")]
    endpoint: String,
    /// Publish the system prompt too
    #[arg(long)]
    include_prompt: bool,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
}

impl HubCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        match self {
            Self::Serve { port } => {
                let (access, interrupted) = (studio.serve_hub(port).await?, terminal::interruption()?);
                output.show(&access, |access| {
                    format!(
                        "AROHA_REGISTRY_URL={} AROHA_IPFS_GATEWAY={} AROHA_API_KEY={}",
                        access.url, access.gateway, access.api_key
                    )
                })?;
                interrupted.await;
                Ok(Exit::Done)
            }
            Self::Search { text, page } => {
                output.show(&studio.search_hub(&text.unwrap_or_default(), page).await?.page, |found| {
                    let rows = found.agents.iter().map(|agent| {
                        let about = agent.manifest_problem.as_ref().or(agent.text.description.as_ref());
                        [
                            agent.text.name.clone().unwrap_or_default(),
                            agent.record.did.to_string(),
                            brief(about.map_or("", String::as_str), 60),
                        ]
                    });
                    format!(
                        "{}\n{} found; page {}",
                        table(["NAME", "DID", "DESCRIPTION"], rows, "No agents."),
                        found.total,
                        found.page
                    )
                })
            }
            Self::Resolve { did } => {
                let resolved = studio.resolve_agent(&did).await?;
                let mut record = json!(resolved.record);
                record["manifest"] = resolved.manifest;
                record["ownReputation"] = json!(studio.reputation(&did).await?);
                output.show(&record, |record| plain(format!("{record:#}")))
            }
            Self::Reputation { who } => output.show(&studio.reputation(&who).await?, |known| {
                format!(
                    "{} of 10000: {} committed, {} compensated, {} failed; answered {} of {} requests for a quote",
                    known.score,
                    known.committed,
                    known.compensated,
                    known.failed,
                    known.quotes_answered,
                    known.quotes_asked
                )
            }),
            Self::Withdraw { did } => {
                studio.withdraw(&did).await?;
                output.show(&json!({"did": did, "withdrawn": true}), |_| format!("Withdrew {}", plain(&did)))
            }
        }
    }
}

impl Publish {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let request =
            PublishRequest { agent: self.agent, endpoint: self.endpoint, include_prompt: self.include_prompt };
        let preview = studio.preview_publication(&request).await?;
        if !self.yes {
            let place = preview
                .registry_url
                .as_ref()
                .map_or_else(|| "the built-in hub".to_owned(), |url| format!("{url}, publicly and for good"));
            anstream::eprintln!("These bytes go to {place}:\n{}", plain(&preview.text));
            if !terminal::is_attended() {
                output.fail(&Error::refused("nothing was published: pass --yes to publish these bytes"));
                return Ok(Exit::Waiting);
            }
            if !terminal::confirm("Publish?").await? {
                return Err(Error::refused("nothing was published"));
            }
        }
        output.show(&studio.publish(&request, &preview.cid).await?, |published| {
            format!(
                "Published {}\ndidHash   {}\nmanifest  {}",
                published.did, published.did_hash, published.manifest_cid
            )
        })
    }
}
