//! The little of our environment that a child process gets.

use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use tokio::process::Command;
use tokio::sync::OnceCell;

#[cfg(unix)]
const INHERITED: &[&str] = &["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER"];
#[cfg(windows)]
const INHERITED: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERNAME",
    "USERPROFILE",
];

/// Keep one for the life of the app: it asks the login shell for its `PATH` once, when the first child starts.
pub struct ChildEnvironment {
    inherited: BTreeMap<&'static str, OsString>,
    search_path: OnceCell<OsString>,
}

impl ChildEnvironment {
    /// Takes the app's variables, as from [`std::env::vars_os`], and keeps only the harmless ones.
    pub fn new(variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl Into<OsString>)>) -> Self {
        let inherited = variables.into_iter().filter_map(|(name, value)| {
            let is_same = |kept: &str| {
                if cfg!(windows) { name.as_ref().eq_ignore_ascii_case(kept) } else { name.as_ref() == kept }
            };
            Some((*INHERITED.iter().find(|kept| is_same(kept))?, value.into()))
        });
        Self { inherited: inherited.collect(), search_path: OnceCell::new() }
    }

    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.inherited);
        command
    }

    /// The login shell's folders, which an app opened from the desktop lacks. Folders that only the app has, such as
    /// an activated virtual environment, come first.
    pub(super) async fn search_path(&self) -> &OsStr {
        let merge = || async {
            let own = self.inherited.get("PATH").cloned().unwrap_or_default();
            let login = self.login_folders().await.unwrap_or_default();
            let extra: Vec<_> = split_paths(&own).filter(|folder| !login.contains(folder)).collect();
            // A relative folder would be looked for in the project, which could then stand in for any command.
            join_paths(extra.into_iter().chain(login).filter(|folder| folder.is_absolute())).unwrap_or(own)
        };
        self.search_path.get_or_init(merge).await
    }

    #[cfg(unix)]
    async fn login_folders(&self) -> Option<Vec<PathBuf>> {
        use std::process::Stdio;
        use std::time::Duration;

        use process_wrap::tokio::{CommandWrap, ProcessSession};
        use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

        const MARK: &str = "login-path:";
        const PATIENCE: Duration = Duration::from_secs(5);
        const MAX_OUTPUT_BYTES: u64 = 1 << 20;

        // Version managers set themselves up only in interactive shells. Its own session keeps it off our terminal.
        let mut command = self.command(self.inherited.get("SHELL").map_or("/bin/sh".as_ref(), OsString::as_os_str));
        command
            .args(["-i", "-l", "-c", &format!("printf {MARK}; printenv PATH")])
            .env("PATH", super::process::SYSTEM_PATH);
        command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        let mut shell = CommandWrap::from(command).wrap(ProcessSession).spawn().ok()?;
        let mut lines = BufReader::new(shell.stdout().take()?.take(MAX_OUTPUT_BYTES)).split(b'\n');
        let answer = async {
            loop {
                if let Some((_, path)) = String::from_utf8_lossy(&lines.next_segment().await.ok()??).split_once(MARK) {
                    return Some(split_paths(path).collect());
                }
            }
        };
        let folders = tokio::time::timeout(PATIENCE, answer).await.ok().flatten();
        let _ = shell.start_kill();
        folders
    }

    #[cfg(windows)]
    async fn login_folders(&self) -> Option<Vec<PathBuf>> {
        None
    }
}
