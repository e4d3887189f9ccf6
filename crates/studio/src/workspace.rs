//! Which project the window has open, and how far a new user has come.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use authority::{Origin, PaymentState};
use serde::Serialize;
use ts_rs::TS;

use crate::project::Starter;
use crate::{Options, Result, Studio};

const RECENT_SETTING: &str = "recent-projects";
const MOST_RECENT: usize = 8;
const EXAMPLE_FOLDER: &str = "examples/travel";

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    pub project_name: String,
    pub project_path: String,
    pub is_example: bool,
    /// What `~` stands for.
    pub user_folder: Option<String>,
    /// Other projects, the latest first.
    pub recent: Vec<String>,
    /// Keys, mandates and runs are forgotten on quitting.
    pub temporary: bool,
}

/// Read from what is stored, so it is right whichever face did the work.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "GuideProgress")]
pub struct Progress {
    pub has_identity: bool,
    pub has_granted: bool,
    pub has_delegated: bool,
    pub has_spent: bool,
    pub was_denied: bool,
    pub has_answered: bool,
    pub has_real_model: bool,
    pub has_published: bool,
    /// The DID that was published last, from any project.
    pub last_published: Option<String>,
    /// The newest live root mandates that a person granted, as ids by their holders' DIDs.
    pub granted: BTreeMap<String, String>,
}

impl Studio {
    /// Opens the project that was open last, or the travel example. `options.project` is ignored.
    pub async fn open_last(options: Options) -> Result<Self> {
        let studio = Self::open(Options { project: options.open_home()?, ..options }).await?;
        match studio.recent_projects().await?.into_iter().next() {
            Some(project) => studio.switch_to(&project).await,
            None => studio.switch_to_example().await,
        }
    }

    pub async fn switch_to(&self, folder: &Path) -> Result<Self> {
        let opened = self.with_project(folder.to_owned()).await?;
        let earlier = self.recent_projects().await?;
        if earlier.first().is_none_or(|first| first != opened.project.root()) {
            let others = earlier.into_iter().filter(|project| project != opened.project.root());
            let recent: Vec<PathBuf> =
                [opened.project.root().to_owned()].into_iter().chain(others).take(MOST_RECENT).collect();
            opened.set_setting(RECENT_SETTING, &recent).await?;
        }
        Ok(opened)
    }

    /// The example is the user's to edit, so it is written only if it is not there.
    pub async fn switch_to_example(&self) -> Result<Self> {
        let folder = self.options.home.join(EXAMPLE_FOLDER);
        // This is the last file that the starter writes.
        let project = if folder.join(".schemas/mandate.json").exists() {
            folder
        } else {
            self.create_project(&folder, Starter::Travel).await?
        };
        self.switch_to(&project).await
    }

    /// Writes a starter into `folder` and trusts it. Returns the folder's full path.
    pub async fn create_project(&self, folder: &Path, starter: Starter) -> Result<PathBuf> {
        starter.write(folder)?;
        let created = self.with_project(folder.to_owned()).await?;
        created.trust_starter(starter).await?;
        Ok(created.project.root().to_owned())
    }

    /// The same project over an empty data folder, with keys in memory. What the user has trusted carries over.
    pub async fn with_temporary_keys(&self, home: &Path) -> Result<Self> {
        let temporary =
            Self::open(Options { home: home.to_owned(), passphrase: None, temporary: true, ..self.options.clone() })
                .await?;
        let trusted: Vec<String> =
            self.trust_items().await?.into_iter().filter(|item| item.trusted).map(|item| item.digest).collect();
        temporary.accept(|item| trusted.contains(&item.digest)).await?;
        Ok(temporary)
    }

    pub async fn workspace(&self) -> Result<Workspace> {
        let root = self.project.root();
        let recent = self
            .recent_projects()
            .await?
            .into_iter()
            .filter(|project| project != root && !project.ends_with(EXAMPLE_FOLDER));
        Ok(Workspace {
            project_name: root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned(),
            project_path: root.display().to_string(),
            is_example: root.ends_with(EXAMPLE_FOLDER),
            user_folder: std::env::home_dir().map(|folder| folder.display().to_string()),
            recent: recent.map(|project| project.display().to_string()).collect(),
            temporary: self.options.temporary,
        })
    }

    pub async fn progress(&self) -> Result<Progress> {
        let query = "SELECT EXISTS (SELECT 1 FROM mandates WHERE parent_id IS NULL AND origin = ?1),
                            EXISTS (SELECT 1 FROM mandates WHERE parent_id IS NOT NULL AND origin = ?1),
                            EXISTS (SELECT 1 FROM payments WHERE state = ?2),
                            EXISTS (SELECT 1 FROM (SELECT summary FROM runs ORDER BY seq DESC LIMIT 200) WHERE summary ->> 'denied' > 0),
                            EXISTS (SELECT 1 FROM approvals WHERE answer IS NOT NULL),
                            EXISTS (SELECT 1 FROM settings WHERE key = ?3)";
        let query =
            sqlx::query_as(query).bind(Origin::Granted).bind(PaymentState::Spent).bind(crate::hub::PUBLISHED_SETTING);
        let (has_granted, has_delegated, has_spent, was_denied, has_answered, has_published) =
            query.fetch_one(self.store.reader()).await?;
        let roots = "SELECT grantee, id FROM mandates WHERE parent_id IS NULL AND origin = ? AND ends_at > ? AND revoked_at IS NULL
                     ORDER BY seq DESC LIMIT 20";
        let roots = sqlx::query_as(roots)
            .bind(Origin::Granted)
            .bind(crate::now().millis())
            .fetch_all(self.store.reader())
            .await?;
        Ok(Progress {
            granted: roots.into_iter().rev().collect(),
            has_identity: self.directory().await?.person().is_some(),
            has_real_model: self
                .project
                .agents()
                .any(|agent| matches!(agent.engine, crate::project::Engine::Hosted(_))),
            has_granted,
            has_delegated,
            has_spent,
            was_denied,
            has_answered,
            has_published,
            last_published: self.setting(crate::hub::PUBLISHED_SETTING).await?,
        })
    }

    async fn recent_projects(&self) -> Result<Vec<PathBuf>> {
        let recent: Vec<PathBuf> = self.setting(RECENT_SETTING).await?.unwrap_or_default();
        Ok(recent.into_iter().filter(|project| project.is_dir()).collect())
    }
}
