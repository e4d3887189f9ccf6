//! `studioctl`: the Studio's use cases on the command line.

// Proving the futures `Send` walks through the HTTP client's deeply nested types.
#![recursion_limit = "256"]

mod commands;
mod exposure;
mod input;
mod live_run;
mod opener;
mod output;
mod terminal;
mod trace;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use studio::{Code, Error, Result};

use crate::commands::Command;
use crate::opener::Opener;
use crate::output::{Exit, Output};

const AFTER_HELP: &str = "\
Exit status: 0 done, valid or passed; 1 refused, invalid or failed; 2 bad usage or unreadable input; 3 waiting for a person.

Environment:
  MANDATE_STUDIO_HOME        the data folder, shared with the window
  MANDATE_STUDIO_PASSPHRASE  keep keys in the passphrase vault, not the OS keychain
  AROHA_REGISTRY_URL         a registry to use in place of the built-in hub";

/// Build and test AI agents that act and spend on someone's behalf.
#[derive(Parser)]
#[command(name = "studioctl", version, after_help = AFTER_HELP)]
struct Cli {
    /// The project folder
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    project: PathBuf,
    /// Print one JSON value
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    #[cfg(feature = "packaged")]
    if let Some(exit) = desk::child::serve_the_window_if_asked() {
        return exit;
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            return Output { json: true }
                .fail(&Error::bad_input(usage.to_string().trim().trim_start_matches("error: ")))
                .into();
        }
        Err(usage) => usage.exit(),
    };
    studio::log_to_stderr();
    let output = Output { json: cli.json };
    // SQLite works on threads of its own, which keep one core busy when anything is.
    let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get().max(2) - 1);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build();
    let runtime = runtime.map_err(Error::failed);
    let result = runtime.and_then(|runtime| {
        let result = runtime.block_on(run(cli, output));
        // A prompt may still be waiting for a line that no longer matters.
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| output.fail(&error)).into()
}

async fn run(cli: Cli, output: Output) -> Result<Exit> {
    let opener = Opener::new(cli.project);
    let mut result = cli.command.clone().run(&opener, output).await;
    if let Err(error @ Error { code: Code::KeysUnavailable, .. }) = &result {
        result = match terminal::unlock(opener.open().await?, error).await {
            Ok(()) => cli.command.run(&opener, output).await,
            Err(error) => Err(error),
        };
    }
    opener.close().await;
    result
}
