//! A child process that ends, with its descendants, when this value is dropped or the app dies.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStdin, Command};

/// How long a server has to leave by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

#[cfg(unix)]
pub(super) const SYSTEM_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

/// Leads the server's process group and waits on a pipe that only we hold. The kernel closes that pipe however we
/// end, `kill -9` included. The lines on it give the server's id, say that it is to stop, and say that it has left, so
/// that nothing needs a warning.
///
/// Its output is the server's input. The server therefore cannot see that close, and leave, until Linux has told which
/// processes descend from it: those that left the group are known in no other way.
#[cfg(unix)]
const WATCHDOG: &str = r#"
trap '' HUP INT TERM TTIN TTOU
descend() {
    for list in /proc/"$1"/task/*/children; do
        children=
        read -r children <"$list"
        for child in $children; do tree="$tree $child"; descend "$child"; done
    done
}
read -r server
read -r _
descend "$server"
exec >/dev/null
read -r _ || { kill -s TERM 0 $tree; sleep 1; }
kill -s KILL $tree 0
"#;

pub(super) struct ProcessTree {
    pub child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    watchdog: (tokio::process::Child, io::PipeWriter),
}

#[cfg(unix)]
impl ProcessTree {
    /// Gives the child's input too.
    pub fn spawn(mut command: Command) -> io::Result<(Self, ChildStdin)> {
        use std::io::Write;
        use std::os::fd::OwnedFd;

        let ((heard, mut orders), (read, input)) = (io::pipe()?, io::pipe()?);
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().env("PATH", SYSTEM_PATH).current_dir("/").process_group(0);
        let watchdog = watchdog.stdin(heard).stdout(input.try_clone()?).stderr(Stdio::null()).spawn()?;
        let group = watchdog.id().and_then(|id| i32::try_from(id).ok()).ok_or(io::ErrorKind::NotFound)?;
        command.process_group(group).stdin(read);
        let child = CommandWrap::from(command).spawn()?;
        writeln!(orders, "{}", child.id().ok_or(io::ErrorKind::NotFound)?)?;
        Ok((Self { child, watchdog: (watchdog, orders) }, ChildStdin::from_std(OwnedFd::from(input).into())?))
    }

    pub async fn stop(self) {
        use std::io::Write;

        let Self { mut child, watchdog: (mut watchdog, mut orders) } = self;
        let _ = writeln!(orders);
        if tokio::time::timeout(GRACE, child.wait()).await.is_ok() {
            let _ = writeln!(orders);
        }
        drop(orders);
        let _ = watchdog.wait().await;
        let _ = Box::into_pin(child.kill()).await;
    }
}

/// A job object ends its processes when the last handle to it closes.
#[cfg(windows)]
impl ProcessTree {
    pub fn spawn(mut command: Command) -> io::Result<(Self, ChildStdin)> {
        use process_wrap::tokio::{JobObject, KillOnDrop};

        command.stdin(Stdio::piped());
        let mut child = CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        let input = child.stdin().take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((Self { child }, input))
    }

    pub async fn stop(mut self) {
        let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
        let _ = Box::into_pin(self.child.kill()).await;
    }
}
