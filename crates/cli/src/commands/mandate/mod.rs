mod issue;
mod question;
mod verify;

use std::collections::HashMap;

use clap::Subcommand;
use serde_json::json;
use studio::mandates::{MandateSelection, MandateState, MandateView};
use studio::{Result, Studio};

use crate::input;
use crate::output::{BAD, Exit, Output, QUIET, WAITING, paint, plain, word};

/// CHAIN is a stored mandate's id, a file, - for stdin, or the token itself.
#[derive(Clone, Subcommand)]
pub enum MandateCommand {
    /// Sign a new root mandate
    Issue(issue::Issue),
    /// Pass a mandate on, narrowed. Limits that are left out are inherited
    Attenuate(issue::Attenuate),
    /// Check signatures, narrowing, times and revocation; exit 0 only if it is also trusted
    Verify(verify::Verify),
    /// Show every check on every link
    Inspect(verify::Inspect),
    /// Ask the guard about an action, spending nothing; exit 0 allow, 3 ask, 1 deny
    Can(question::Can),
    /// The most that a mandate's holder, or an agent, could still do if hijacked
    WorstCase(question::WorstCase),
    /// Show a chain and what it has spent
    Show { chain: String },
    /// List the stored mandates as a tree
    List {
        /// Only this many, with their ancestors: those in force first, then the newest. By default 100, or all with --json
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
    /// End a mandate and all its descendants
    Revoke {
        id: String,
        /// Also tell the registry, which sees the whole chain
        #[arg(long)]
        publish: bool,
        /// One of `hub registry list`; the current one unless set
        #[arg(long, value_name = "NAME", requires = "publish")]
        registry: Option<String>,
    },
    /// Save a mandate's limits as mandates/NAME.yaml
    SaveTemplate { chain: String, name: String },
}

impl MandateCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        match self {
            Self::Issue(command) => command.run(studio, output).await,
            Self::Attenuate(command) => command.run(studio, output).await,
            Self::Verify(command) => command.run(studio, output).await,
            Self::Inspect(command) => command.run(studio, output).await,
            Self::Can(command) => command.run(studio, output).await,
            Self::WorstCase(command) => command.run(studio, output).await,
            Self::Show { chain } => output.show(&studio.mandate(&input::chain(&chain)?).await?, |detail| {
                let warnings =
                    detail.warnings.iter().map(|warning| format!("\n{}", paint(WAITING, format!("! {warning}"))));
                render_chain(&detail.links) + &warnings.collect::<String>()
            }),
            Self::List { limit } => list(studio, limit, output).await,
            Self::Revoke { id, publish, registry } => {
                let id = match publish {
                    true => studio.registry(registry.as_deref()).await?.publish_revocation(&id).await?,
                    false => studio.revoke_mandate(&id).await?,
                };
                output.show(&json!({"id": id, "revoked": true}), |_| {
                    format!("Revoked {} and all its descendants.", plain(&id))
                })
            }
            Self::SaveTemplate { chain, name } => {
                studio.save_mandate_template(&name, &input::chain(&chain)?).await?;
                output.show(&json!({"name": name}), |_| format!("Saved mandates/{}.yaml", plain(&name)))
            }
        }
    }
}

async fn list(studio: &Studio, limit: Option<u32>, output: Output) -> Result<Exit> {
    let mandates = match limit.or((!output.json).then_some(100)) {
        Some(limit) => studio.select_mandates(MandateSelection { limit, ..MandateSelection::default() }).await?,
        None => studio.mandates().await?,
    };
    let more = (studio.count_mandates().await? as usize).saturating_sub(mandates.len());
    output.show(&mandates, |mandates| match (mandates.as_slice(), more) {
        ([], 0) => "No mandates yet. Grant one with `studioctl mandate issue`.".to_owned(),
        (_, 0) => render_chain(mandates),
        _ => format!("{}\nand {more} more; see them with --limit", render_chain(mandates)),
    })
}

/// A chain or a forest, each mandate under its parent.
pub fn render_chain(mandates: &[MandateView]) -> String {
    let mut children = HashMap::<_, Vec<_>>::new();
    let ids: std::collections::HashSet<&String> = mandates.iter().map(|mandate| &mandate.id).collect();
    for mandate in mandates {
        // A chain that does not verify may name a parent that is not in it, or itself.
        let parent =
            mandate.parent_id.as_ref().filter(|parent| ids.contains(parent) && !std::ptr::eq(mandate, &mandates[0]));
        children.entry(parent).or_default().push(mandate);
    }
    let mut pending: Vec<(usize, &MandateView)> =
        children.remove(&None).into_iter().flatten().rev().map(|root| (0, root)).collect();
    let mut lines = Vec::new();
    while let Some((depth, mandate)) = pending.pop() {
        let indent = "   ".repeat(depth.saturating_sub(1));
        let (branch, gap) = if depth == 0 { ("", "") } else { ("└─ ", "   ") };
        let state = if mandate.state == MandateState::Live {
            String::new()
        } else {
            paint(BAD, format!(" [{}]", word(mandate.state)))
        };
        let trust = if mandate.trusted || depth > 0 { String::new() } else { paint(WAITING, " [not trusted]") };
        let money = mandate.cap_usd.map(|_| {
            format!("{} spent, {} held, {} left  ", mandate.spent_usd, mandate.held_usd, mandate.remaining_usd)
        });
        lines.push(format!("{indent}{branch}{}{state}{trust}", plain(&mandate.sentence)));
        lines.push(format!("{indent}{gap}{}{}", money.unwrap_or_default(), paint(QUIET, &mandate.id)));
        pending.extend(children.remove(&Some(&mandate.id)).into_iter().flatten().rev().map(|child| (depth + 1, child)));
    }
    lines.join("\n")
}
