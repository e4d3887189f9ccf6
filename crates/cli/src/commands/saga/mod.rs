pub(super) mod text;

use clap::{Args, Subcommand};
use studio::sagas::{SagaDetail, SagaRequest, SagaResolution, SagaState};
use studio::{Result, Studio};

use crate::output::{Exit, Output, QUIET, paint};
use crate::{input, terminal};

#[derive(Clone, Subcommand)]
pub enum SagaCommand {
    /// Run a saga until it commits, rolls back or needs a person
    Run {
        #[command(flatten)]
        saga: Chosen,
        /// Keep waiting while an approval is open
        #[arg(long, conflicts_with = "repeat")]
        wait: bool,
        /// Run it this many times, and only count the outcomes
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
        repeat: Option<u64>,
        /// How many of those run at once
        #[arg(long, value_name = "C", requires = "repeat", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
        concurrency: u16,
    },
    /// Show what the guard would say and what each fault would leave behind, sending nothing
    Rehearse(Chosen),
    /// Check a saga file
    Check { file: String },
    /// Drive the sagas whose process has gone, in every project
    Resume { id: Option<String> },
    /// List this project's sagas, newest first
    List {
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
    /// Show a saga's steps, money and timeline
    Show { id: String },
    /// Roll a saga back before its next Commit
    Stop { id: String },
    /// Try again an undo that keeps failing
    Retry { id: String },
    /// Say what became of a step that could not be undone
    #[command(group = clap::ArgGroup::new("resolution").required(true))]
    Resolve {
        id: String,
        /// Needed if several steps wait
        #[arg(long)]
        step: Option<String>,
        /// Nothing of it remains: release or refund its money
        #[arg(long, group = "resolution")]
        undone: bool,
        /// It stands: its money is spent
        #[arg(long, group = "resolution")]
        kept: bool,
    },
}

#[derive(Clone, Args)]
pub struct Chosen {
    /// A saga file, or the name of one in sagas/
    file: String,
    /// Who acts; by default the mandate's holder, or you
    #[arg(long = "as", value_name = "WHO")]
    caller: Option<String>,
    /// Without one, the saga has no money, and asks before any outside agent or any tool that changes things
    #[arg(long, value_name = "CHAIN")]
    mandate: Option<String>,
    /// Give one of the saga's inputs
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = name_and_text)]
    inputs: Vec<(String, String)>,
}

fn name_and_text(text: &str) -> std::result::Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}

impl Chosen {
    fn request(self) -> Result<SagaRequest> {
        let inputs = self.inputs.into_iter().map(|(name, text)| (name, text.into())).collect();
        let mandate = self.mandate.as_deref().map(input::chain).transpose()?;
        Ok(SagaRequest { file: self.file, caller: self.caller, mandate, inputs: Some(inputs), faults: None })
    }
}

impl SagaCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let id = match self {
            Self::Run { saga, repeat: Some(count), concurrency, .. } => {
                let tally = studio.repeat_saga(saga.request()?, count, concurrency.into()).await?;
                output.show(&tally, text::tally)?;
                return Ok(if tally.waiting > 0 { Exit::Waiting } else { Exit::done_if(tally.failed == 0) });
            }
            Self::Run { saga, wait, .. } => run(studio, saga.request()?, wait, output).await?,
            Self::Rehearse(saga) => {
                let rehearsal = studio.rehearse_saga(saga.request()?).await?;
                output.show(&rehearsal, text::rehearsal)?;
                return Ok(Exit::done_if(
                    rehearsal.scenarios.first().is_some_and(|run| run.state == SagaState::Committed),
                ));
            }
            Self::Check { file } => {
                let check = studio.check_saga_file(&file)?;
                output.show(&check, |check| text::check(&file, check))?;
                return Ok(Exit::done_if(check.saga.is_some()));
            }
            Self::Resume { id: None } => {
                let sagas = studio.resume_sagas(None).await?;
                let summaries = || sagas.iter().map(|saga| &saga.summary);
                return output.show(&sagas, |_| text::list(summaries(), "No saga needs resuming."));
            }
            Self::Resume { id: Some(id) } => studio.resume_sagas(Some(&id)).await.map(|_| id)?,
            Self::List { limit } => {
                let sagas = studio.sagas(None, limit.unwrap_or(if output.json { u32::MAX } else { 50 })).await?;
                return output.show(&sagas, |sagas| text::list(sagas.iter(), "No saga has run in this project."));
            }
            Self::Show { id } => return output.show(&studio.saga_with_receipts(&id).await?, text::with_timeline),
            Self::Stop { id } => {
                studio.stop_saga(&id).await?;
                studio.wait_for_saga(&id).await?;
                return report(studio, &id, output).await.map(|_| Exit::Done);
            }
            Self::Retry { id } => studio.retry_saga(&id).await.map(|()| id)?,
            Self::Resolve { id, step, kept, .. } => {
                let resolution = if kept { SagaResolution::Kept } else { SagaResolution::Undone };
                studio.resolve_saga(&id, step.as_deref(), resolution).await?;
                return report(studio, &id, output).await.map(|_| Exit::Done);
            }
        };
        Ok(match report(studio, &id, output).await?.summary {
            saga if saga.state.has_ended() || saga.interrupted => Exit::done_if(saga.state == SagaState::Committed),
            _ => Exit::Waiting,
        })
    }
}

/// Ctrl+C rolls back a saga that is under way, and leaves one that waits for a person waiting.
async fn run(studio: &Studio, request: SagaRequest, wait: bool, output: Output) -> Result<String> {
    let mut interruption = std::pin::pin!(terminal::interruption()?);
    let id = studio.start_saga(request).await?;
    let progress = |text: &str| {
        if !output.json {
            anstream::eprintln!("{}", paint(QUIET, text));
        }
    };
    progress(&format!("Running {id}"));
    tokio::select! {
        () = studio.sagas_at_rest() => {}
        () = &mut interruption => {
            progress("Rolling back");
            // It may have ended just now.
            let _ = studio.stop_saga(&id).await;
            return Ok(id);
        }
    }
    if wait {
        if studio.saga(&id).await?.summary.state == SagaState::Approving {
            progress("Waiting for approval, in the window or with `studioctl approvals`");
        }
        tokio::select! { waited = studio.wait_for_saga(&id) => waited?, () = interruption => {} }
    }
    Ok(id)
}

async fn report(studio: &Studio, id: &str, output: Output) -> Result<SagaDetail> {
    studio.sagas_at_rest().await;
    let saga = studio.saga(id).await?;
    output.show(&saga, text::saga).map(|_| saga)
}
