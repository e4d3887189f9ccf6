//! A child process that ends, with its descendants, when this value is dropped or the app dies.

use std::io;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::Command;

/// How long a server has to leave by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

#[cfg(unix)]
pub(super) const SYSTEM_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

/// Leads the server's process group and waits on a pipe that only we hold. The kernel closes that pipe however we
/// end, `kill -9` included. A line on it says that the server has left, so nothing needs a warning.
#[cfg(unix)]
const WATCHDOG: &str = "trap '' HUP INT TERM TTIN TTOU; read -r _ || { kill -s TERM 0; sleep 1; }; kill -s KILL 0";

pub(super) struct ProcessTree {
    pub child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    watchdog: tokio::process::Child,
}

#[cfg(unix)]
impl ProcessTree {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        use std::process::Stdio;

        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().env("PATH", SYSTEM_PATH).current_dir("/").process_group(0);
        let watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let group = watchdog.id().and_then(|id| i32::try_from(id).ok()).ok_or(io::ErrorKind::NotFound)?;
        command.process_group(group);
        Ok(Self { child: CommandWrap::from(command).spawn()?, watchdog })
    }

    pub async fn stop(mut self) {
        use tokio::io::AsyncWriteExt;

        let has_left = tokio::time::timeout(GRACE, self.child.wait()).await.is_ok();
        if let Some(mut pipe) = self.watchdog.stdin.take().filter(|_| has_left) {
            let _ = pipe.write_all(b"\n").await;
        }
        let _ = self.watchdog.wait().await;
        let _ = Box::into_pin(self.child.kill()).await;
    }
}

/// A job object ends its processes when the last handle to it closes.
#[cfg(windows)]
impl ProcessTree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        use process_wrap::tokio::{JobObject, KillOnDrop};

        Ok(Self { child: CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()? })
    }

    pub async fn stop(mut self) {
        let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
        let _ = Box::into_pin(self.child.kill()).await;
    }
}
