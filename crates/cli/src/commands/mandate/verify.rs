use std::io::{BufWriter, Write};

use protocol::{Did, Timestamp};
use studio::mandates::{Verification, VerifyOptions};
use studio::{Result, Studio};

use crate::input;
use crate::output::{BAD, Exit, GOOD, Output, QUIET, STRONG, WAITING, paint, plain, word, written};

/// Enough to keep every core busy, and little enough to keep memory flat.
const LINES_AT_ONCE: usize = 1024;

#[derive(Clone, clap::Args)]
pub struct Verify {
    /// A stored mandate's id, a file, - for stdin, or the token itself
    chain: String,
    /// The chain must start at this DID, and is then trusted
    #[arg(long, value_name = "DID", value_parser = |text: &str| Did::try_from(text.trim().to_owned()))]
    root: Option<Did>,
    /// Verify as of this time
    #[arg(long, value_name = "RFC3339")]
    at: Option<Timestamp>,
    /// CHAIN is a file with a chain on each line; print a result for each, in order
    #[arg(long)]
    lines: bool,
}

#[derive(Clone, clap::Args)]
pub struct Inspect {
    /// A stored mandate's id, a file, - for stdin, a token or an Aroha-Mandate header
    chain: String,
    /// Check as of this time
    #[arg(long, value_name = "RFC3339")]
    at: Option<Timestamp>,
}

impl Verify {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let options = VerifyOptions { root: self.root, at: self.at };
        if !self.lines {
            let result = studio.verify_chain(&input::chain(&self.chain)?, &options).await?;
            output.show(&result, describe)?;
            return Ok(Exit::done_if(result.trusted));
        }
        let (mut reader, mut all_trusted, mut any) = (input::text_of(&self.chain)?, true, false);
        // JSON has no colour to strip, and stripping costs more than a byte's worth of verifying.
        let mut stdout = BufWriter::with_capacity(
            1 << 16,
            if output.json { Box::new(std::io::stdout()) as Box<dyn Write> } else { Box::new(anstream::stdout()) },
        );
        loop {
            let tokens = input::token_lines(&mut reader, LINES_AT_ONCE)
                .map_err(|error| input::unreadable(&self.chain, error))?;
            if tokens.is_empty() {
                break;
            }
            for result in studio.verify_chains(&tokens, &options).await? {
                (any, all_trusted) = (true, all_trusted && result.trusted);
                let line = if output.json { serde_json::to_string(&result)? } else { describe(&result) };
                written(writeln!(stdout, "{line}"))?;
            }
        }
        written(stdout.flush())?;
        if any {
            Ok(Exit::done_if(all_trusted))
        } else {
            Err(studio::Error::bad_input(format!("{} holds no chain", self.chain)))
        }
    }
}

fn describe(result: &Verification) -> String {
    verdict(result.valid, result.trusted, result.reason.as_deref())
}

fn verdict(valid: bool, trusted: bool, reason: Option<&str>) -> String {
    let reason = plain(reason.unwrap_or_default()).replace('\n', " ");
    match (valid, trusted) {
        (_, true) => paint(GOOD, "valid and trusted"),
        (true, false) => format!("{}: {reason}", paint(WAITING, "not trusted")),
        (false, _) => format!("{}: {reason}", paint(BAD, "invalid")),
    }
}

impl Inspect {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let inspection = studio.inspect(&input::chain(&self.chain)?, self.at).await?;
        output.show(&inspection, |inspection| {
            let mut lines = Vec::new();
            for (index, link) in inspection.links.iter().enumerate() {
                lines.push(format!("{} {}", paint(STRONG, format!("Link {}", index + 1)), plain(&link.view.sentence)));
                lines.extend(link.checks.iter().map(|check| match &check.fault {
                    None => format!("  {} {}", paint(GOOD, "✓"), word(check.rule)),
                    Some(fault) => format!("  {} {}: {}", paint(BAD, "✗"), word(check.rule), plain(fault)),
                }));
                lines.push(paint(QUIET, format!("  signed: {}\n", link.signed)));
            }
            lines.push(verdict(inspection.valid, inspection.trusted, inspection.reason.as_deref()));
            lines.join("\n")
        })?;
        Ok(Exit::done_if(inspection.trusted))
    }
}
