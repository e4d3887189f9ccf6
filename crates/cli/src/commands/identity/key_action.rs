//! Rotating, recovering and revoking, each after showing what it ends.

use studio::identity::{KeyAction, KeyActionPreview};
use studio::{Error, Result, Studio};

use crate::output::{Exit, Output, WAITING, paint, plain};
use crate::terminal;

#[derive(Clone, clap::Args)]
pub struct Subject {
    who: String,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
    /// Send the new key event log to the registry
    #[arg(long)]
    send: bool,
}

impl Subject {
    pub async fn run(self, studio: &Studio, output: Output, action: KeyAction, reason: Option<String>) -> Result<Exit> {
        let (who, asks) = (self.who.as_str(), terminal::is_attended() && !self.yes);
        if self.send {
            // Refused now, and not after the change, if there is no log to send.
            studio.export_key_log(who).await?;
        }
        let preview = studio.preview_key_action(who, action).await?;
        consequences(&preview).for_each(|line| anstream::eprintln!("{}", plain(line)));
        let (question, done) = match action {
            KeyAction::Rotate => ("Rotate the key of", "Rotated the key of"),
            KeyAction::Recover => ("Replace both keys of", "Recovered"),
            KeyAction::Revoke => ("Revoke, for good,", "Revoked"),
        };
        if asks && !terminal::confirm(&plain(format!("{question} {who}?"))).await? {
            return Err(Error::refused("nothing was changed"));
        }
        let outcome = studio.apply_key_action(who, action, reason.as_deref()).await?;
        outcome.warning.iter().for_each(warn);
        let how_to_send = format!("send it with `studioctl identity log send {}`", outcome.identity.did);
        let offer = "The registry has its old log. Send it the new one?";
        if self.send || (asks && preview.published && terminal::confirm(offer).await?) {
            studio.send_key_log(who).await.map_err(|error| {
                Error::failed(format!("the change was made, but its log was not sent ({error}); {how_to_send}"))
            })?;
        } else if preview.published {
            warn(format!("the registry gives out the old key until it has the new log; {how_to_send}"));
        }
        output.show(&outcome, |outcome| plain(format!("{done} {}.", outcome.identity.name)))
    }
}

fn consequences(preview: &KeyActionPreview) -> impl Iterator<Item = String> {
    let voided = preview.voided.iter().map(|mandate| {
        let below =
            Some(mandate.descendants).filter(|count| *count > 0).map(|count| format!(" (and {count} below it)"));
        format!("Voids {}{}: {}", mandate.id, below.unwrap_or_default(), mandate.sentence)
    });
    let agents = preview.ended_agents.iter().map(|agent| format!("Ends {}, which it controls", agent.name));
    let registry =
        preview.registry_problem.iter().map(|cause| format!("Not compared with the registry's log: {cause}"));
    voided.chain(agents).chain(registry)
}

fn warn(text: impl std::fmt::Display) {
    anstream::eprintln!("{}: {}", paint(WAITING, "warning"), plain(text));
}
