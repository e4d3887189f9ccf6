//! `identity log`.

use std::path::PathBuf;

use clap::Subcommand;
use protocol::kel::{KeyChange, KeyTimelineEntry, MAX_LOG_BYTES};
use serde_json::{Value, json};
use studio::identity::{KeyHistory, write_new_file};
use studio::{Result, Studio};

use crate::input;
use crate::output::{BAD, Exit, Output, local_time, paint, plain, table};

#[derive(Clone, Subcommand)]
pub enum LogCommand {
    /// Show each change of key
    Show { who: String },
    /// Print the signed events, or save them to a new file
    Export { who: String, file: Option<PathBuf> },
    /// Verify a log, and keep it if it is the longest seen. A controller's comes before its agents'
    Import {
        /// A file, or - for stdin
        file: String,
    },
    /// Send the log and its controller's to the registry, which is public and permanent
    Send { who: String },
}

impl LogCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        match self {
            Self::Show { who } => output.show(&studio.key_history(&who).await?, describe),
            Self::Export { who, file: None } => {
                let events: Value = serde_json::from_str(&studio.export_key_log(&who).await?)?;
                output.show(&events, |events| format!("{events:#}"))
            }
            Self::Export { who, file: Some(path) } => {
                write_new_file(&path, studio.export_key_log(&who).await?.as_bytes())?;
                output.show(&json!({"path": path.to_string_lossy()}), |_| plain(format!("Saved {}.", path.display())))
            }
            Self::Import { file } => {
                let log = input::read_up_to(input::text_of(&file)?, MAX_LOG_BYTES, &file)?;
                output.show(&studio.import_key_log(&log).await?, describe)
            }
            Self::Send { who } => {
                studio.send_key_log(&who).await?;
                output.show(&studio.key_history(&who).await?, |_| "The registry has the log.".to_owned())
            }
        }
    }
}

fn describe(history: &KeyHistory) -> String {
    let mut lines = vec![history.timeline.did.to_string()];
    let alarm = |seq| paint(BAD, format!("FORKED: a second log differs at event {seq}. The DID is blocked for good."));
    lines.extend(history.forked_at.map(alarm));
    lines.extend(history.controller.iter().map(|party| plain(format!("It names {} as its controller.", party.name))));
    lines.push(table(["EVENT", "AT", "CHANGE"], history.timeline.entries.iter().map(row), ""));
    lines.join("\n")
}

fn row(entry: &KeyTimelineEntry) -> [String; 3] {
    let change = match &entry.change {
        KeyChange::Created { key } => format!("created with {key}"),
        KeyChange::Rotated { key } => format!("rotated to {key}"),
        KeyChange::Recovered { key } => format!("recovered by its controller, to {key}"),
        KeyChange::Revoked { by_controller, reason } => {
            let by = if *by_controller { " by its controller" } else { "" };
            format!("revoked{by}{}", reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default())
        }
        KeyChange::Anchored { agents } => {
            format!("sealed a change to {}", agents.iter().map(|agent| agent.short()).collect::<Vec<_>>().join(", "))
        }
    };
    [entry.seq.to_string(), local_time(entry.at), change]
}
