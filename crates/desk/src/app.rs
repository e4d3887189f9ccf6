//! Which `Studio` the window is showing. Opening a project, or trying temporary keys, replaces it.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use studio::{Error, Notice, Options, Result, Studio, Topic, Watch};
use tempfile::TempDir;
use tokio::sync::RwLock;
use tokio_util::task::AbortOnDropHandle;

use crate::relay::Relay;
use crate::testing::Tester;
use crate::{Json, Listener};

#[derive(Clone)]
pub struct App {
    /// An error here, such as a damaged database, is the answer to every command.
    session: Arc<RwLock<Result<Session>>>,
    relay: Relay,
    pub(crate) tester: Arc<Tester>,
}

struct Session {
    studio: Studio,
    /// While on temporary keys: the real data, and the folder that stands in for it.
    set_aside: Option<(Studio, TempDir)>,
    _watch: Option<Watch>,
    _relaying: AbortOnDropHandle<()>,
    _tending: AbortOnDropHandle<()>,
    _announcing: AbortOnDropHandle<()>,
}

impl App {
    /// Returns at once; commands wait until the project is open. An empty path means the project last shown.
    pub fn start(project: PathBuf, listener: Listener) -> Self {
        Self::open(Options::from_environment(project, true), listener)
    }

    pub(crate) fn open(options: Result<Options>, listener: Listener) -> Self {
        let session = Arc::new(RwLock::new(Err(Error::failed("the Studio has not opened"))));
        let relay = Relay(listener);
        let app = Self { session: session.clone(), relay: relay.clone(), tester: Arc::default() };
        let mut opening = session.try_write_owned().expect("nothing else has the lock yet");
        tokio::spawn(async move {
            let open = async {
                let options = options?;
                let project = options.project.clone();
                let last = Studio::open_last(options).await?;
                if project.as_os_str().is_empty() { Ok(last) } else { last.switch_to(&project).await }
            };
            *opening = open.await.map(|studio| Session::new(studio, None, &relay));
        });
        app
    }

    pub async fn call(&self, name: &str, args: Value) -> Result<Json> {
        crate::commands::run(self.clone(), name, args).await
    }

    pub(crate) async fn studio(&self) -> Result<Studio> {
        self.session.read().await.as_ref().map(|session| session.studio.clone()).map_err(Clone::clone)
    }

    /// Shows `next` in place of the current project, whose runs and servers stop.
    pub(crate) async fn show(&self, next: Studio) -> Result<()> {
        self.replace(async |current| Ok((next, current.set_aside.take()))).await
    }

    pub(crate) async fn use_temporary_keys(&self) -> Result<()> {
        self.replace(async |current| {
            let folder =
                TempDir::new().map_err(|error| Error::failed(format!("cannot make a temporary folder: {error}")))?;
            let temporary = current.studio.with_temporary_keys(folder.path()).await?;
            let real = current.set_aside.take().map_or_else(|| current.studio.clone(), |(real, _)| real);
            Ok((temporary, Some((real, folder))))
        })
        .await
    }

    pub(crate) async fn leave_temporary_keys(&self) -> Result<()> {
        self.replace(async |current| {
            let real = current.set_aside.as_ref().map_or(&current.studio, |(real, _)| real);
            Ok((real.switch_to(current.studio.project_root()).await?, None))
        })
        .await
    }

    pub async fn close(&self) {
        self.tester.stop().await;
        let closed = std::mem::replace(&mut *self.session.write().await, Err(Error::failed("the Studio is closing")));
        if let Ok(session) = closed {
            session.studio.close().await;
        }
    }

    async fn replace(
        &self,
        next: impl AsyncFnOnce(&mut Session) -> Result<(Studio, Option<(Studio, TempDir)>)>,
    ) -> Result<()> {
        let mut session = self.session.write().await;
        let current = session.as_mut().map_err(|error| error.clone())?;
        let (studio, set_aside) = next(current).await?;
        self.tester.stop().await;
        current.studio.close().await;
        *current = Session::new(studio, set_aside, &self.relay);
        self.relay.send(Topic::ALL.map(|topic| Notice::Changed { topic }).into());
        Ok(())
    }
}

impl Session {
    fn new(studio: Studio, set_aside: Option<(Studio, TempDir)>, relay: &Relay) -> Self {
        // Without a watch, outside edits still apply; they just do not show until the screen is visited again.
        let watch = studio.watch().inspect_err(|error| tracing::warn!("{error}")).ok();
        let relaying = AbortOnDropHandle::new(tokio::spawn(relay.clone().forward(studio.notices())));
        let announcing = tokio::spawn(crate::alerts::announce_approvals(studio.clone(), studio.notices()));
        // The agents' files are parsed while the webview is still starting.
        let early = studio.clone();
        tokio::spawn(async move { drop(early.project_overview().await) });
        Self {
            _announcing: AbortOnDropHandle::new(announcing),
            _tending: studio.tend_sagas(),
            studio,
            set_aside,
            _watch: watch,
            _relaying: relaying,
        }
    }
}
