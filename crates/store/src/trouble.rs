//! SQLite's failures, as the user can act on them.

use std::path::PathBuf;

const WAY_OUT: &str = "restore the data folder from a backup, or move the folder away to start afresh";

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{0} was written by a newer Mandate Studio and was left untouched; update this one")]
    Newer(PathBuf),
    #[error("the database {0} is damaged and was left untouched; {WAY_OUT}")]
    Damaged(PathBuf),
    #[error(
        "the database {path} has lost its last {lost} of {marked} audit entries, so it may have forgotten spending and \
         revocations; restore the data folder from a backup, or to go on with what is left, delete {mark} and revoke \
         every live mandate"
    )]
    Behind { path: PathBuf, mark: PathBuf, lost: i64, marked: i64 },
    #[error("cannot open {path}: {}", explain(cause))]
    Failed { path: PathBuf, cause: sqlx::Error },
}

/// The primary result codes that are no fault of the query.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    Locked,
    Forbidden,
    Disk,
    Damaged,
    Full,
}

impl Trouble {
    pub fn of(error: &sqlx::Error) -> Option<Self> {
        // The one connection that writes is itself waiting for the lock.
        if let sqlx::Error::PoolTimedOut = error {
            return Some(Self::Locked);
        }
        match error.as_database_error()?.code()?.parse::<u32>().ok()? & 0xff {
            5 => Some(Self::Locked),
            3 | 8 | 14 => Some(Self::Forbidden),
            10 => Some(Self::Disk),
            11 | 26 => Some(Self::Damaged),
            13 => Some(Self::Full),
            _ => None,
        }
    }
}

/// The cause, and the way out where there is one.
pub fn explain(error: &sqlx::Error) -> String {
    match Trouble::of(error) {
        Some(Trouble::Locked) => "another program keeps the database locked; close it and try again".into(),
        Some(Trouble::Forbidden) => {
            "the data folder cannot be written to; check its permissions, and that its disk has room".into()
        }
        Some(Trouble::Disk) => {
            "the disk of the data folder is full or failing; free some space or check the disk, and try again".into()
        }
        Some(Trouble::Damaged) => format!("the database studio.db is damaged; {WAY_OUT}"),
        Some(Trouble::Full) => "the disk of the data folder is full; free some space and try again".into(),
        None => format!("the database failed: {error}"),
    }
}
