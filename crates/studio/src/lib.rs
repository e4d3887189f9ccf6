//! Projects and use cases: the one API of the window and the CLI.

// Proving the futures `Send` walks through the HTTP client's deeply nested types.
#![recursion_limit = "256"]

mod clock;
pub mod conformance;
mod demo;
mod error;
pub mod hub;
pub mod identity;
mod leaks;
mod ledger;
pub mod mandates;
pub mod market;
pub mod mcp;
mod notices;
pub mod project;
mod recent;
pub mod runtime;
pub mod sagas;
mod secrets;
pub mod serving;
mod settings;
pub mod trial;
pub mod workspace;

use std::collections::HashMap;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use authority::Authority;
use parking_lot::Mutex;
use protocol::mandate::Verifier;
use protocol::money::DecimalMark;
use protocol::{PublicKey, SecretKey, Timestamp};
use secrecy::SecretString;
use store::Store;
use vault::Vault;

pub use demo::{Demo, demo};
pub use error::{Code, Error, Result};
pub use leaks::SecretSearch;
pub use ledger::{AuditRow, LedgerOverview, PaymentRow, SpendPeriod};
pub use notices::{Notice, Topic, Watch};
pub use secrets::KeyStorage;
pub use settings::ProviderSettings;

const HOME_VARIABLE: &str = "MANDATE_STUDIO_HOME";
const PASSPHRASE_VARIABLE: &str = "MANDATE_STUDIO_PASSPHRASE";

#[derive(Clone)]
pub struct Options {
    /// The folder of the database and the vault.
    pub home: PathBuf,
    pub project: PathBuf,
    /// Keeps secrets in the passphrase vault, not the keychain.
    pub passphrase: Option<SecretString>,
    /// A person is at the window or a terminal.
    pub attended: bool,
    /// Keeps secrets in memory alone. `home` should then be thrown away afterwards too.
    pub temporary: bool,
}

/// One project over one data folder. Cheap to clone. Call [`Studio::close`] when done.
#[derive(Clone)]
pub struct Studio {
    parts: Arc<Parts>,
    /// Set where all that is started through this handle is on trial.
    trial: Option<Arc<trial::Trial>>,
}

pub struct Parts {
    options: Options,
    /// Random, and the same for every process on this data folder.
    home_id: String,
    store: Store,
    vault: Vault,
    authority: Authority,
    clock: clock::Clock,
    verifier: Verifier,
    project: project::Project,
    notices: notices::Notices,
    directory: identity::DirectoryReader,
    lookups: identity::Lookups,
    /// Read from the vault once, since a keychain takes milliseconds to answer.
    unlocked_keys: Mutex<HashMap<PublicKey, SecretKey>>,
    runtime: runtime::Runtime,
    sagas: sagas::Sagas,
    servers: serving::Servers,
    hub: hub::Hub,
}

impl Options {
    /// As `MANDATE_STUDIO_HOME` and `MANDATE_STUDIO_PASSPHRASE` say.
    pub fn from_environment(project: PathBuf, attended: bool) -> Result<Self> {
        let chosen = std::env::var_os(HOME_VARIABLE).filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = chosen.or_else(|| Some(dirs::data_dir()?.join("mandate-studio")));
        let home = home.ok_or_else(|| Error::bad_input("this system has no data folder; set MANDATE_STUDIO_HOME"))?;
        let passphrase = std::env::var(PASSPHRASE_VARIABLE).ok().filter(|passphrase| !passphrase.is_empty());
        Ok(Self { home, project, passphrase: passphrase.map(Into::into), attended, temporary: false })
    }

    fn open_home(&self) -> Result<PathBuf> {
        let mut folder = std::fs::DirBuilder::new();
        // Traces hold what people said to their agents.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let created = folder.recursive(true).create(&self.home).and_then(|()| self.home.canonicalize());
        created.map_err(|error| Error::failed(format!("cannot use the data folder {}: {error}", self.home.display())))
    }
}

impl Studio {
    /// Opens the database and nothing else: no keychain, network or child process.
    pub async fn open(options: Options) -> Result<Self> {
        Self::open_with(options, None).await
    }

    /// The same data and unlocked vault, with another project.
    pub async fn with_project(&self, project: PathBuf) -> Result<Self> {
        Self::open_with(Options { project, ..self.options.clone() }, Some(self.vault.clone())).await
    }

    async fn open_with(options: Options, vault: Option<Vault>) -> Result<Self> {
        let project = project::Project::open(&options.project)?;
        let options = Options { home: options.open_home()?, ..options };
        let store = Store::open(&options.home.join("studio.db")).await.map_err(Error::failed)?;
        let studio = Self::assemble(options, project, store, vault).await?;
        // Looking must still work on a full disk. Whatever acts tries this again.
        let _ = studio.heed_clock().await;
        Ok(studio)
    }

    async fn assemble(options: Options, project: project::Project, store: Store, vault: Option<Vault>) -> Result<Self> {
        let home_id = sqlx::query_scalar("SELECT value ->> '$' FROM settings WHERE key = 'home'");
        let home_id: String = home_id.fetch_one(store.reader()).await?;
        let notices = notices::Notices::new(&options.home);
        let parts = Arc::new(Parts {
            vault: vault.unwrap_or_else(|| Vault::new(options.home.join("vault"), home_id.clone())),
            authority: Authority::new(store.clone()),
            clock: clock::Clock::default(),
            verifier: Verifier::default(),
            directory: identity::DirectoryReader::new(&store),
            lookups: identity::Lookups::default(),
            unlocked_keys: Mutex::default(),
            runtime: runtime::Runtime::new(&store, &notices),
            notices,
            sagas: sagas::Sagas::new(&store),
            servers: serving::Servers::new(&store),
            hub: hub::Hub::default(),
            options,
            home_id,
            store,
            project,
        });
        Ok(Self { parts, trial: None })
    }

    /// Stops runs, servers and child processes, and waits until all that they did is on disk.
    pub async fn close(&self) {
        self.sagas.close().await;
        self.runtime.stop_runs().await;
        self.servers.stop_all().await;
        self.hub.stop().await;
        self.runtime.close().await;
        self.authority.flush().await;
        self.store.checkpoint().await;
        self.notices.flush();
    }

    pub fn project_root(&self) -> &std::path::Path {
        self.project.root()
    }
}

impl Deref for Studio {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

/// The user's, which decides whether `1,200` is plain or ambiguous.
pub(crate) static DECIMAL_MARK: LazyLock<DecimalMark> = LazyLock::new(|| {
    const POINT_LANGUAGES: [&str; 17] =
        ["c", "posix", "en", "mi", "ga", "cy", "ja", "zh", "ko", "th", "hi", "he", "ms", "fil", "sw", "ta", "ur"];
    let locale =
        settings::variable("LC_ALL").or_else(|| settings::variable("LC_NUMERIC")).or_else(sys_locale::get_locale);
    let language =
        locale.as_deref().and_then(|locale| locale.split(['-', '_', '.']).next()).unwrap_or("c").to_lowercase();
    // A language that is not listed is asked rather than guessed for.
    if POINT_LANGUAGES.contains(&language.as_str()) { DecimalMark::Point } else { DecimalMark::Comma }
});

/// Logs the Studio's own warnings to stderr. Its libraries' are left out, since they can repeat a key.
pub fn log_to_stderr() {
    use tracing_subscriber::prelude::*;
    let own = ["studio", "mandate_studio", "desk", "transport", "authority", "registry", "agents"]
        .map(|target| (target, tracing::Level::WARN));
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(layer)
        .with(tracing_subscriber::filter::Targets::new().with_targets(own))
        .init();
}
