//! How long the audit log was at its last commit, noted outside the database. SQLite drops a damaged write-ahead log
//! without a word, and takes an empty file for a new database: either would hand back money that was spent.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::OpenError;

pub(crate) struct Mark {
    database: PathBuf,
    /// Read before the database is, so it is never ahead of a sound one.
    entries: i64,
}

fn beside(database: &Path) -> PathBuf {
    database.with_extension("mark")
}

/// A mark that is old or missing only notices less, so this waits for no disk and cannot fail.
pub(crate) fn write(database: &Path, entries: i64) {
    let file = File::options().create(true).truncate(false).write(true).open(beside(database));
    let _ = file.and_then(|mut file| file.write_all(format!("{entries:020}\n").as_bytes()));
}

impl Mark {
    pub fn read(database: &Path) -> Self {
        let entries = std::fs::read_to_string(beside(database)).ok().and_then(|text| text.trim().parse().ok());
        Self { database: database.to_owned(), entries: entries.unwrap_or(0) }
    }

    pub fn is_blank(&self) -> bool {
        self.entries == 0
    }

    pub fn check(&self, found: i64) -> Result<(), OpenError> {
        if found >= self.entries {
            return Ok(());
        }
        let (path, mark) = (self.database.clone(), beside(&self.database));
        Err(OpenError::Behind { path, mark, lost: self.entries - found, marked: self.entries })
    }
}
