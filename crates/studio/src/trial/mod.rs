//! Runs on trial: the real guard and runtime on throwaway identities and a throwaway ledger, with a [`Harness`]
//! between them and the world.
//!
//! A throwaway Studio has no keys, servers or trust of its own. Whatever a harness lets through is done by the Studio
//! that it was made from, under that Studio's trust.

mod calls;
mod copy;
mod harness;
mod team;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use agents::mcp::Mask;
use agents::model::{HostedModel, Provider};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use store::Store;

pub(crate) use calls::Mind;
pub use harness::{Harness, Live, ModelCall, Observed, ProviderCall, Remote, RemoteCall, Reply, Reported, ToolUse};

use crate::{Error, Options, Result, Studio, Topic};

/// What all the trials on one throwaway ledger share.
pub(crate) struct Stage {
    pub host: Studio,
    models: Mutex<HashMap<(Provider, String), Arc<HostedModel>>>,
    /// Those of the host's that have been used.
    secrets: Mutex<Vec<SecretString>>,
    folder: Mutex<Option<tempfile::TempDir>>,
}

#[derive(Clone)]
pub(crate) struct Trial {
    /// Keeps rate limits and cached results apart from those of other trials.
    pub id: uuid::Uuid,
    pub stage: Arc<Stage>,
    pub harness: Arc<dyn Harness>,
}

/// A ledger and identities that last until [`Throwaway::close`].
pub struct Throwaway {
    studio: Studio,
    stage: Arc<Stage>,
}

/// The names that a project defines, for checking files that refer to them.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub agents: Vec<String>,
    /// Those of `agents` that run elsewhere.
    pub remote_agents: Vec<String>,
    pub sagas: Vec<String>,
    pub mandates: Vec<String>,
    pub servers: Vec<String>,
    /// Those that `tools.json` has a rule for.
    pub tools: BTreeSet<String>,
}

impl Throwaway {
    /// This ledger, with `harness` around all that is started through the result: runs, their sub-agents and sagas.
    /// Trials may run side by side, except that a saga needs a `Throwaway` to itself, since its providers keep the
    /// harness that they first had.
    pub fn under(&self, harness: Arc<dyn Harness>) -> Studio {
        let trial = Trial { id: uuid::Uuid::new_v4(), stage: self.stage.clone(), harness };
        Studio { parts: self.studio.parts.clone(), trial: Some(Arc::new(trial)) }
    }

    /// Masks the API keys and bearer tokens that its trials have used so far.
    pub fn without_secrets(&self, text: String) -> String {
        let secrets = self.stage.secrets.lock();
        if secrets.is_empty() { text } else { Mask::new(secrets.iter().map(ExposeSecret::expose_secret)).text(&text) }
    }

    pub async fn close(self) {
        self.studio.close().await;
        self.stage.folder.lock().take();
    }
}

impl Stage {
    pub fn note_secret(&self, secret: &SecretString) {
        let (mut known, text) = (self.secrets.lock(), secret.expose_secret());
        if known.iter().all(|known| known.expose_secret() != text) {
            known.push(secret.clone());
        }
    }
}

impl Studio {
    /// The same project, with a new person named `me`, no mandates and nothing spent.
    pub async fn throwaway(&self) -> Result<Throwaway> {
        let folder = tempfile::Builder::new().prefix("mandate-studio-").tempdir();
        let folder = folder.map_err(|error| Error::failed(format!("cannot make a temporary folder: {error}")))?;
        let (home, project) = (folder.path().to_owned(), self.project.root().to_owned());
        let store = Store::throwaway(&home.join("studio.db")).await.map_err(Error::failed)?;
        let options = Options { home, project, passphrase: None, attended: false, temporary: true };
        let studio = Self::assemble(options, crate::project::Project::open(self.project.root())?, store, None).await?;
        studio.person().await?;
        let (models, secrets) = Default::default();
        let stage = Stage { host: self.clone(), models, secrets, folder: Mutex::new(Some(folder)) };
        Ok(Throwaway { studio, stage: Arc::new(stage) })
    }

    pub fn outline(&self) -> Outline {
        let project = &self.project;
        Outline {
            agents: project.agent_names(),
            remote_agents: project.agents().filter(|agent| !agent.is_local()).map(|agent| agent.name.clone()).collect(),
            sagas: project.names_in("sagas", "yaml"),
            mandates: project.names_in("mandates", "yaml"),
            servers: project.servers().names.clone(),
            tools: project.tool_rules().names.iter().cloned().collect(),
        }
    }

    /// The file of the suite with this name, which no name can lead out of `tests/`.
    pub fn suite_path(&self, name: &str) -> Result<std::path::PathBuf> {
        self.project.path_of("tests", name, "yaml")
    }

    /// For the crates that keep tables of their own in the data folder.
    pub fn database(&self) -> &Store {
        &self.store
    }

    /// Tells the window that such a crate has changed something.
    pub fn announce(&self, topic: Topic) {
        self.notices.changed(topic);
    }
}
