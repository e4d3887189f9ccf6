//! The audit log as a file, and the check of such a file that needs nothing else.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Write};

use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Event;
use crate::{Authority, Error, Result};

/// A spreadsheet would run a cell that starts with one of these. The quote that disarms them is escaped the same way.
const FORMULA_STARTS: [char; 5] = ['=', '+', '-', '@', '\''];
/// Far more than any entry that is written, so that a file of something else is not read into memory.
const LARGEST_ENTRY: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "AuditFormat")]
pub enum ExportFormat {
    Jsonl,
    Csv,
}

/// Anyone can recompute hashes, so a whole log is proved by comparing `head` with one noted earlier.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "AuditSummary")]
pub struct ExportSummary {
    pub entries: i64,
    pub head: String,
}

#[derive(Debug, thiserror::Error)]
#[error("entry {entry}: {cause}")]
pub struct ExportFault {
    pub entry: i64,
    pub cause: String,
}

impl Authority {
    pub async fn export_audit(&self, format: ExportFormat, mut file: impl Write + Send) -> Result<ExportSummary> {
        self.flush().await;
        let failed = |error: &dyn std::fmt::Display| Error::Export(error.to_string());
        let mut entries =
            sqlx::query_scalar::<_, String>("SELECT entry FROM audit ORDER BY seq").fetch(self.store.reader());
        let mut summary = ExportSummary::default();
        let mut next = async || -> Result<Option<(String, Event)>> {
            let Some(line) = entries.try_next().await? else { return Ok(None) };
            let event: Event = serde_json::from_str(&line)?;
            summary = ExportSummary { entries: event.seq, head: event.hash.clone() };
            Ok(Some((line, event)))
        };
        match format {
            ExportFormat::Jsonl => {
                while let Some((line, _)) = next().await? {
                    writeln!(file, "{line}").map_err(|error| failed(&error))?;
                }
            }
            ExportFormat::Csv => {
                // Quoted, or a spreadsheet that splits at semicolons would find a new cell in `a;=b`.
                let mut table =
                    csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(&mut file);
                while let Some((_, mut event)) = next().await? {
                    event
                        .free_text()
                        .into_iter()
                        .filter(|cell| cell.starts_with(FORMULA_STARTS))
                        .for_each(|cell| cell.insert(0, '\''));
                    table.serialize(event).map_err(|error| failed(&error))?;
                }
                table.flush().map_err(|error| failed(&error))?;
            }
        }
        file.flush().map_err(|error| failed(&error))?;
        Ok(summary)
    }
}

/// Checks that a file of either format is one unbroken run of entries from the first.
pub fn verify_export(mut file: impl BufRead) -> std::result::Result<ExportSummary, ExportFault> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let start = file.fill_buf().map_err(|error| ExportFault { entry: 1, cause: error.to_string() })?;
    let mark = if start.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let is_json = start[mark..].trim_ascii_start().starts_with(b"{");
    file.consume(mark);
    let entry_bytes = &Cell::new(0);
    let file = Metered { file, entry_bytes };
    if is_json {
        return verify(serde_json::Deserializer::from_reader(file).into_iter().inspect(|_| entry_bytes.set(0)));
    }
    let mut table = csv::Reader::from_reader(file);
    // Reading the rows would pass over a header that cannot be read.
    table.headers().map_err(|error| ExportFault { entry: 1, cause: format!("it cannot be read: {error}") })?;
    verify(table.into_deserialize().map(|row| {
        entry_bytes.set(0);
        row.map(|mut event: Event| {
            event.free_text().into_iter().filter(|cell| cell.starts_with('\'')).for_each(|cell| drop(cell.drain(..1)));
            event
        })
    }))
}

/// Fails once more than one entry's worth has been read since `entry_bytes` was last reset.
struct Metered<'a, R> {
    file: R,
    entry_bytes: &'a Cell<usize>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.entry_bytes.get() > LARGEST_ENTRY {
            return Err(io::Error::other("it is over the limit of 16 MiB"));
        }
        self.file.read(buffer).inspect(|read| self.entry_bytes.update(|bytes| bytes + read))
    }
}

fn verify<E: ToString>(
    events: impl Iterator<Item = std::result::Result<Event, E>>,
) -> std::result::Result<ExportSummary, ExportFault> {
    let mut summary = ExportSummary::default();
    for event in events {
        let entry = summary.entries + 1;
        let fault = |cause: String| ExportFault { entry, cause };
        let event = event.map_err(|error| fault(format!("it cannot be read: {}", error.to_string())))?;
        if event.seq != entry {
            return Err(fault(format!("it is missing or out of order; entry {} stands in its place", event.seq)));
        }
        if event.hash != event.expected_hash() {
            return Err(fault("it was altered after it was written".to_owned()));
        }
        if event.previous != summary.head {
            return Err(fault("it does not follow from the entry before it".to_owned()));
        }
        summary = ExportSummary { entries: entry, head: event.hash };
    }
    if summary.entries == 0 {
        Err(ExportFault { entry: 1, cause: "the file has no entries".to_owned() })
    } else {
        Ok(summary)
    }
}
