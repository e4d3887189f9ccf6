//! Housekeeping that other writers must not have to wait for.

use std::time::{Duration, Instant};

use sqlx::Executor;

use crate::{BUSY_TIMEOUT, Store};

/// Rebuilding a database holds the write lock throughout, so a larger one keeps its free pages for later use.
const LARGEST_REBUILD: i64 = 256 << 20;
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);

/// Between the steps of a long job: leaves the write lock free for as long as the last step held it.
pub async fn give_way(step_began: Instant) {
    tokio::time::sleep(step_began.elapsed().max(SHORTEST_PAUSE)).await;
}

impl Store {
    /// Hands free pages back to the file system, and says by how many bytes the database shrank.
    pub async fn shrink(&self) -> sqlx::Result<u64> {
        let (size, free) = self.size_and_free().await?;
        let is_incremental = sqlx::query_scalar::<_, i64>("PRAGMA auto_vacuum").fetch_one(&self.writer).await? == 2;
        if is_incremental {
            while self.size_and_free().await?.1 > 0 {
                let began = Instant::now();
                self.writer.execute("PRAGMA incremental_vacuum(1024)").await?;
                give_way(began).await;
            }
        } else if free > 0 && size - free <= LARGEST_REBUILD {
            self.writer.execute("PRAGMA auto_vacuum = INCREMENTAL; VACUUM").await?;
        }
        self.checkpoint().await;
        Ok((size - self.size_and_free().await?.0).try_into().unwrap_or(0))
    }

    /// Moves what this process wrote from the write-ahead log into the database file. If another process is in the
    /// way, or the disk is full, it stays safely in the log.
    pub async fn checkpoint(&self) {
        if self.lasting.is_some()
            && self.writer.size() > 0
            && let Ok(mut writer) = self.writer.acquire().await
        {
            let _ = writer.execute("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)").await;
            let patient = format!("PRAGMA busy_timeout = {}", BUSY_TIMEOUT.as_millis());
            let _ = writer.execute(sqlx::AssertSqlSafe(patient)).await;
        }
    }

    async fn size_and_free(&self) -> sqlx::Result<(i64, i64)> {
        let query = "SELECT page_count * page_size, freelist_count * page_size
                     FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        sqlx::query_as(query).fetch_one(&self.writer).await
    }
}
