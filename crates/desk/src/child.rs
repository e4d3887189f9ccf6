//! The two ends of a packaged window: it starts the `studioctl` beside it, which runs its commands.
//!
//! So the package carries their common code once. One program for both would load WebKit for every shell command.

use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use serde_json::Value;
use studio::{Error, Options, Result};
use tokio::process::Command;
use tokio::sync::Mutex;

use crate::pipe::{self, Client};
use crate::{Json, Listener, program_beside_this};

const ARGUMENT: &str = "--for-the-window";

/// Stands in for an [`App`](crate::App).
pub struct Child(Result<(Client, Mutex<tokio::process::Child>)>);

impl Child {
    pub fn start(project: PathBuf, listener: Listener) -> Self {
        Self(program_beside_this("studioctl").and_then(|studioctl| {
            let mut command = Command::new(&studioctl);
            let started = command.arg(ARGUMENT).arg(project).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
            let mut process =
                started.map_err(|error| Error::failed(format!("cannot start {}: {error}", studioctl.display())))?;
            let (input, output) = process.stdout.take().zip(process.stdin.take()).expect("both are piped");
            Ok((Client::connect(input, output, listener), Mutex::new(process)))
        }))
    }

    pub async fn call(&self, name: &str, args: Value) -> Result<Json> {
        self.0.as_ref().map_err(Clone::clone)?.0.call(name, args).await
    }

    pub async fn close(&self) {
        if let Ok((client, process)) = &self.0 {
            client.close();
            drop(process.lock().await.wait().await);
        }
    }
}

/// `None` unless this process was started as a [`Child`].
pub fn serve_the_window_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|first| first == ARGUMENT)?;
    studio::log_to_stderr();
    let served = serve(arguments.next().unwrap_or_default().into()).inspect_err(|error| tracing::error!("{error}"));
    Some(served.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn serve(project: PathBuf) -> Result<()> {
    // Whoever is at the other end approves and issues as a person, which a tool's process must not.
    if parent_program() != Some(program_beside_this("mandate-studio")?) {
        return Err(Error::refused(format!("only the Studio's window may start studioctl {ARGUMENT}")));
    }
    let runtime = tokio::runtime::Runtime::new().map_err(Error::failed)?;
    runtime.block_on(pipe::serve(Options::from_environment(project, true), tokio::io::stdin(), tokio::io::stdout()));
    // A read of standard input cannot be cancelled.
    runtime.shutdown_background();
    Ok(())
}

fn parent_program() -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id())).ok()
}
