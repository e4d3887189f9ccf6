//! Picking sagas up. One that waits for a person is only rows, until an answer, a lapse or a command wakes it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use orchestration::saga::{Event, Saga, SagaState, drive};
use tokio_util::task::AbortOnDropHandle;

use super::SagaDetail;
use super::executor::{Context, Executor, STOPPED};
use super::journal::{Row, select_sagas};
use crate::{Code, Error, Notice, Result, Studio, Topic, now};

const MOST_AT_ONCE: usize = 16;
/// The answer may come from another process.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// Lets the window paint first, and a burst of changes pass.
const TENDING_PAUSE: Duration = Duration::from_millis(500);
/// A sleeping machine stops timers, so none is trusted for longer than this.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Undos {
    Leave,
    /// Those that wait for a person are tried again.
    Retry,
}

impl Studio {
    /// Drives every saga whose process has gone, in any project, until it ends or waits. That includes trying again
    /// each undo that keeps failing. With an id, only that saga.
    pub async fn resume_sagas(&self, id: Option<&str>) -> Result<Vec<SagaDetail>> {
        let rows = match id {
            Some(id) => vec![self.saga_row(id).await?],
            None => {
                let stuck = select_sagas!("WHERE state = 'COMPENSATING' AND owner IS NULL");
                let rows = self.sagas_due().await?.into_iter().chain(stuck.fetch_all(self.store.reader()).await?);
                rows.map(|row| (row.id.clone(), row)).collect::<BTreeMap<_, _>>().into_values().collect()
            }
        };
        let ids: Vec<String> = rows.iter().map(|row| row.id.clone()).collect();
        self.wake_sagas(rows, Undos::Retry).await?;
        let mut sagas = Vec::new();
        for id in ids {
            sagas.push(self.saga(&id).await?);
        }
        Ok(sagas)
    }

    /// Tries the saga's failed undos again, in the background.
    pub async fn retry_saga(&self, id: &str) -> Result<()> {
        let row = self.saga_row(id).await?;
        if row.state()? != SagaState::Compensating {
            return Err(Error::refused("this saga has no undo to retry"));
        }
        self.in_background(|studio| async move { studio.wake_sagas(vec![row], Undos::Retry).await });
        Ok(())
    }

    /// Rolls a saga back before its next Commit, whichever process drives it.
    pub async fn stop_saga(&self, id: &str) -> Result<()> {
        let row = self.saga_row(id).await?;
        if row.state()?.has_ended() {
            return Err(Error::refused("this saga has already ended"));
        }
        sqlx::query("UPDATE sagas SET stop_asked = 1 WHERE id = ?").bind(&row.id).execute(self.store.writer()).await?;
        self.wake_saga_soon(row.id);
        Ok(())
    }

    /// Returns once every saga that this process drives has ended or waits for a person.
    pub async fn sagas_at_rest(&self) {
        self.sagas.under_way.wait().await;
    }

    /// Returns once the saga has ended, or its rollback needs a person. Whoever answers its questions drives it.
    pub async fn wait_for_saga(&self, id: &str) -> Result<()> {
        loop {
            let row = self.saga_row(id).await?;
            if self.is_due(&row).await? {
                self.wake_sagas(vec![row], Undos::Leave).await?;
            } else if row.owner.is_none() && row.state()? != SagaState::Approving {
                return Ok(());
            }
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
    }

    /// Picks up the sagas that were cut short, and then rolls back each whose approval lapses, with one timer for all.
    /// It goes on until the handle is dropped.
    pub fn tend_sagas(&self) -> AbortOnDropHandle<()> {
        let (studio, mut notices) = (self.clone(), self.notices());
        AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                tokio::time::sleep(TENDING_PAUSE).await;
                notices = notices.resubscribe();
                let sleep = studio.tend_once().await.unwrap_or_else(|error| {
                    // Unlocking the vault is a change, which brings another try.
                    if error.code != Code::KeysUnavailable {
                        tracing::warn!("cannot resume a saga: {error}");
                    }
                    LONGEST_SLEEP
                });
                let changed = async {
                    while let Ok(notice) = notices.recv().await
                        && !matches!(
                            notice,
                            Notice::Changed {
                                topic: Topic::Sagas | Topic::Approvals | Topic::Settings | Topic::Identities
                            }
                        )
                    {}
                };
                let _ = tokio::time::timeout(sleep, changed).await;
            }
        }))
    }

    /// Says how long it is until the next question lapses.
    async fn tend_once(&self) -> Result<Duration> {
        let (studio, due) = (self.clone(), self.sagas_due().await?);
        if !due.is_empty() {
            // A task of its own, so that closing lets it give its sagas up.
            let waking = self.sagas.under_way.spawn(async move { studio.wake_sagas(due, Undos::Leave).await });
            waking.await.map_err(Error::failed)??;
        }
        let next = "SELECT min(expires_at) FROM approvals WHERE saga_id IS NOT NULL AND state = 'waiting'";
        let next: Option<i64> = sqlx::query_scalar(next).fetch_one(self.store.reader()).await?;
        Ok(next.map_or(Duration::MAX, |next| protocol::Timestamp::from_millis(next).since(now()).min(LONGEST_SLEEP)))
    }

    pub(crate) fn wake_saga_soon(&self, id: String) {
        self.in_background(
            |studio| async move { studio.wake_sagas(vec![studio.saga_row(&id).await?], Undos::Leave).await },
        );
    }

    pub(super) fn in_background<F: Future<Output = Result<()>> + Send + 'static>(&self, work: impl FnOnce(Self) -> F) {
        let work = work(self.clone());
        self.sagas.under_way.spawn(async move {
            if let Err(error) = work.await {
                tracing::warn!("a saga is left to be resumed: {error}");
            }
        });
    }

    /// Drives a saga that the executor has just made, and says where it came to rest.
    pub(super) async fn drive_new_saga(&self, executor: &Executor) -> Result<SagaState> {
        let mut saga = Saga::from_entries(executor.plan().clone(), []);
        self.or_abandon(executor, drive(&mut saga, executor, Vec::new())).await?;
        self.catch_up(executor, saga.state()).await
    }

    /// Whoever brought news while the saga was being given up saw that it had an owner, and left it to that owner.
    async fn catch_up(&self, executor: &Executor, mut state: SagaState) -> Result<SagaState> {
        while !state.has_ended()
            && self.is_due(&self.saga_row(&executor.id).await?).await?
            && executor.take_from(None).await?
        {
            state = self.carry_on(executor, Undos::Leave).await?;
        }
        Ok(state)
    }

    async fn carry_on(&self, executor: &Executor, undos: Undos) -> Result<SagaState> {
        let work = async {
            let mut saga = Saga::from_entries(executor.plan().clone(), self.saga_entries(&executor.id).await?);
            if undos == Undos::Retry {
                executor.withdraw_failed_undos(&saga).await?;
            }
            let mut news = executor.replies(&saga).await?;
            news.extend(self.saga_row(&executor.id).await?.stop_asked.then(|| Event::Stop(STOPPED.to_owned())));
            drive(&mut saga, executor, news).await.map(|()| saga.state())
        };
        self.or_abandon(executor, work).await
    }

    async fn or_abandon<T>(&self, executor: &Executor, work: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = self.sagas.closing.run_until_cancelled(Box::pin(work)).await;
        let outcome = outcome.unwrap_or_else(|| Err(Error::failed("the Studio is closing")));
        if outcome.is_err() {
            executor.abandon().await?;
        }
        outcome
    }

    /// Those that another live process drives are left to it. One saga's error does not hold up the others.
    async fn wake_sagas(&self, rows: Vec<Row>, undos: Undos) -> Result<()> {
        let mut by_setup = BTreeMap::<_, Vec<_>>::new();
        for row in rows {
            if !row.state()?.has_ended() && !row.owner.as_ref().is_some_and(|owner| self.is_running(owner)) {
                by_setup.entry(row.setup.clone()).or_default().push(row);
            }
        }
        let groups: Vec<_> = by_setup.into_iter().map(|(digest, rows)| self.wake_alike(digest, rows, undos)).collect();
        let outcomes: Vec<_> = futures::stream::iter(groups).buffer_unordered(MOST_AT_ONCE).collect().await;
        outcomes.into_iter().collect()
    }

    async fn wake_alike(&self, digest: String, rows: Vec<Row>, undos: Undos) -> Result<()> {
        let setup = self.saga_setup(&digest).await?;
        let visited = match std::path::PathBuf::from(&setup.project) {
            _ if setup.project == self.project.key() => None,
            folder if folder.is_dir() => Some(self.with_project(folder).await?),
            // Its project has gone, but providers elsewhere can still be reached.
            _ => Some(self.with_project(self.options.home.clone()).await?),
        };
        let work = async {
            let context = Context::new(visited.as_ref().unwrap_or(self).clone(), digest, setup).await?;
            let sagas = futures::stream::iter(rows).map(|row| self.wake_one(context.clone(), row, undos));
            sagas.buffer_unordered(MOST_AT_ONCE).collect::<Vec<_>>().await.into_iter().collect()
        };
        let outcome = work.await;
        if let Some(visited) = visited {
            visited.close().await;
        }
        outcome
    }

    async fn wake_one(&self, context: Arc<Context>, row: Row, undos: Undos) -> Result<()> {
        let executor = Executor::new(context, row.id)?;
        if executor.take_from(row.owner.as_deref()).await? {
            let state = self.carry_on(&executor, undos).await?;
            self.catch_up(&executor, state).await?;
        }
        Ok(())
    }

    async fn sagas_due(&self) -> Result<Vec<Row>> {
        let owners = sqlx::query_scalar("SELECT DISTINCT owner FROM sagas WHERE owner IS NOT NULL");
        let mut gone: Vec<String> = owners.fetch_all(self.store.reader()).await?;
        gone.retain(|owner| !self.is_running(owner));
        let query = select_sagas!(
            "WHERE sagas.seq IN (
                 SELECT seq FROM sagas WHERE owner IN (SELECT value FROM json_each(?))
                 UNION SELECT seq FROM sagas WHERE +owner IS NULL AND id IN (
                     SELECT saga_id FROM approvals WHERE saga_id IS NOT NULL AND state = 'answered'
                     UNION SELECT saga_id FROM approvals WHERE saga_id IS NOT NULL AND state = 'waiting' AND expires_at <= ?))"
        );
        Ok(query.bind(serde_json::to_string(&gone)?).bind(now().millis()).fetch_all(self.store.reader()).await?)
    }

    /// Whether something has happened to the saga that no process is dealing with.
    async fn is_due(&self, row: &Row) -> Result<bool> {
        if let Some(owner) = &row.owner {
            return Ok(!self.is_running(owner));
        }
        let news = "SELECT EXISTS (SELECT 1 FROM approvals INDEXED BY approvals_by_saga
                    WHERE saga_id = ? AND (state = 'answered' OR (state = 'waiting' AND expires_at <= ?)))";
        let has_news = sqlx::query_scalar(news).bind(&row.id).bind(now().millis()).fetch_one(self.store.reader());
        Ok(!row.state()?.has_ended() && (has_news.await? || (row.stop_asked && row.state()? == SagaState::Approving)))
    }
}
