//! The SQLite database that the window and the CLI share. Each crate keeps its own queries; this one owns the
//! connections and the schema.

mod batch;
mod mark;
mod pooled;
mod rows;
mod space;
mod trouble;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::sqlite::{SqliteAutoVacuum, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Sqlite, SqlitePool};

pub use batch::Batcher;
pub use pooled::{Closed, Pooled};
pub use rows::{RowValues, insert_rows};
pub use space::give_way;
pub use trouble::{OpenError, Trouble, explain};

use mark::Mark;

static MIGRATOR: Migrator = sqlx::migrate!();

/// How long a write waits for another process's.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub type Transaction = sqlx::Transaction<'static, Sqlite>;

#[derive(Clone)]
pub struct Store {
    readers: SqlitePool,
    /// One connection, so writers in this process queue fairly and never spin on SQLite's lock.
    writer: SqlitePool,
    /// The file, unless it is a throwaway.
    lasting: Option<Arc<Path>>,
}

impl Store {
    /// Creates the file if needed and brings its schema up to date.
    pub async fn open(path: &Path) -> Result<Self, OpenError> {
        let options = SqliteConnectOptions::new().synchronous(SqliteSynchronous::Full).pragma("cache_size", "-1000");
        Ok(Self { lasting: Some(path.into()), ..Self::open_with(path, options, 4).await? })
    }

    /// For a database that is deleted after use, and so never waits for the disk. It keeps little in memory, since a
    /// run of tests may have many.
    pub async fn throwaway(path: &Path) -> Result<Self, OpenError> {
        let options = SqliteConnectOptions::new().synchronous(SqliteSynchronous::Off).pragma("cache_size", "-256");
        Self::open_with(path, options, 1).await
    }

    async fn open_with(path: &Path, options: SqliteConnectOptions, readers: u32) -> Result<Self, OpenError> {
        let options = options
            .filename(path)
            .create_if_missing(true)
            // Without this, `REPLACE` would slip past the triggers that keep the audit log append-only.
            .pragma("recursive_triggers", "ON")
            // A statement that writes many rows keeps a journal of its own, which would otherwise be a file.
            .pragma("temp_store", "MEMORY")
            // Pages that every commit touches are then copied to the database a quarter as often.
            .pragma("wal_autocheckpoint", "4000")
            // Text that was pruned is wiped from the pages that stay.
            .pragma("secure_delete", "FAST")
            .busy_timeout(BUSY_TIMEOUT);
        let pool = |size| SqlitePoolOptions::new().max_connections(size).test_before_acquire(false);
        let store = Self {
            // A connection that may write also tidies up as it closes, and a database that is refused stays untouched.
            readers: pool(readers).connect_lazy_with(options.clone().read_only(true)),
            writer: pool(1).connect_lazy_with(options.clone()),
            lasting: None,
        };
        let failed = |cause| match Trouble::of(&cause) {
            Some(Trouble::Damaged) => OpenError::Damaged(path.to_owned()),
            _ => OpenError::Failed { path: path.to_owned(), cause },
        };
        let mark = Mark::read(path);
        let (applied, entries) = store.version_and_entries(path, &mark).await.map_err(failed)?;
        let latest = MIGRATOR.iter().map(|migration| migration.version).max();
        if applied > latest {
            return Err(OpenError::Newer(path.to_owned()));
        }
        mark.check(entries)?;
        if applied < latest {
            migrate(path, options).await.map_err(failed)?;
        }
        Ok(store)
    }

    /// Of the schema, and in the audit log.
    async fn version_and_entries(&self, path: &Path, mark: &Mark) -> sqlx::Result<(Option<i64>, i64)> {
        // SQLite would delete the write-ahead log of an empty file.
        if !path.metadata().is_ok_and(|file| file.len() > 0) {
            return Ok((None, 0));
        }
        let both = "SELECT max(version), (SELECT ifnull(max(seq), 0) FROM audit) FROM _sqlx_migrations";
        match sqlx::query_as(both).fetch_one(&self.readers).await {
            // The schema is only begun, or is a later one. With no entries to miss, migrating reports any other cause.
            Err(error) if Trouble::of(&error).is_none_or(|trouble| trouble != Trouble::Damaged && mark.is_blank()) => {
                let version = sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(&self.readers);
                Ok((version.await.unwrap_or(None), 0))
            }
            found => found,
        }
    }

    /// Notes that the audit log has reached this length on disk. A database that is later found shorter is refused.
    pub fn mark(&self, entries: i64) {
        if let Some(path) = &self.lasting {
            mark::write(path, entries);
        }
    }

    pub fn reader(&self) -> &SqlitePool {
        &self.readers
    }

    /// For a write of one statement.
    pub fn writer(&self) -> &SqlitePool {
        &self.writer
    }

    /// Takes the write lock at once, so what the transaction reads cannot change before it commits.
    pub async fn begin(&self) -> sqlx::Result<Transaction> {
        self.writer.begin_with("BEGIN IMMEDIATE").await
    }
}

async fn migrate(path: &Path, options: SqliteConnectOptions) -> sqlx::Result<()> {
    // SQLite has no migration lock, and two processes may start on a new folder together.
    let lock = std::fs::File::create(path.with_extension("lock"))?;
    let locking = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock));
    let _lock = locking.await.map_err(std::io::Error::from)??;
    let options = options.auto_vacuum(SqliteAutoVacuum::Incremental).journal_mode(SqliteJournalMode::Wal);
    let pool = SqlitePool::connect_with(options).await?;
    let migrated = MIGRATOR.run(&pool).await;
    pool.close().await;
    migrated.map_err(|error| match error {
        MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => cause,
        other => other.into(),
    })
}
