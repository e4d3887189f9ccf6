//! `studioctl completions`.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;
use studio::{Error, Result};

use crate::output::Exit;

pub fn run(shell: Shell) -> Result<Exit> {
    // The generator panics when a write fails, as it does behind `| head`.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::Cli::command(), "studioctl", &mut script);
    std::io::stdout().write_all(&script).map_err(Error::failed)?;
    Ok(Exit::Done)
}
