//! Opens the data folder for the commands that need it, and for no other.

use std::path::PathBuf;

use studio::{Options, Result, Studio};
use tokio::sync::OnceCell;

use crate::terminal;

pub struct Opener {
    pub project: PathBuf,
    studio: OnceCell<Studio>,
}

impl Opener {
    pub fn new(project: PathBuf) -> Self {
        Self { project, studio: OnceCell::new() }
    }

    pub async fn open(&self) -> Result<&Studio> {
        let open =
            async || Studio::open(Options::from_environment(self.project.clone(), terminal::is_attended())?).await;
        self.studio.get_or_try_init(open).await
    }

    pub async fn close(self) {
        if let Some(studio) = self.studio.get() {
            studio.close().await;
        }
    }
}
