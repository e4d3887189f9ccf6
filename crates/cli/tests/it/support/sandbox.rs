use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use testkit::Server;

use super::{Reply, Running};

/// One user's machine: a data folder, a project and a passphrase vault, with no keychain and no terminal.
pub struct Sandbox {
    root: TempDir,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    pub const PASSPHRASE: &str = "correct horse battery staple";

    /// With an empty project folder, and an empty vault whose key is quick to derive. At the usual cost, unlocking
    /// would be most of the tests' time.
    pub fn new() -> Self {
        let sandbox = Self::unused();
        std::fs::create_dir(sandbox.data()).unwrap();
        sandbox.store("vault", include_bytes!("quick-vault"));
        sandbox
    }

    /// With no data folder yet.
    pub fn unused() -> Self {
        let sandbox = Self { root: TempDir::new().unwrap(), variables: Vec::new() };
        std::fs::create_dir(sandbox.project()).unwrap();
        sandbox
    }

    /// With the travel example as its project.
    pub fn travel() -> Self {
        let sandbox = Self::new();
        sandbox.run(&["init", "--template", "travel"]).ok();
        sandbox
    }

    pub fn project(&self) -> PathBuf {
        self.root.path().join("project")
    }

    pub fn data(&self) -> PathBuf {
        self.root.path().join("data")
    }

    /// Sets a variable for every later command.
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    /// Writes a project file. A JSON value will do as its content.
    pub fn write(&self, path: &str, content: impl ToString) {
        let path = self.project().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content.to_string()).unwrap();
    }

    /// A project file, or nothing if there is none.
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.project().join(path)).unwrap_or_default()
    }

    /// `studioctl ARGUMENTS`, in the project folder. Run it with [`Reply::of`] or [`Running::start`].
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_studioctl"));
        command.args(arguments).current_dir(self.project()).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.root.path());
        command.env("MANDATE_STUDIO_HOME", self.data()).env("MANDATE_STUDIO_PASSPHRASE", Self::PASSPHRASE);
        // Left unset, the client would look for the session bus of whoever runs the tests.
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", self.root.path().display()));
        command.envs(self.variables.iter().cloned());
        command
    }

    /// `studioctl ARGUMENTS --json`, not yet started.
    pub fn json_command(&self, arguments: &[&str]) -> Command {
        self.command(&[arguments, &["--json"]].concat())
    }

    /// Runs `studioctl ARGUMENTS --json` to its end.
    pub fn run(&self, arguments: &[&str]) -> Reply {
        Reply::of(&mut self.json_command(arguments))
    }

    /// Starts `studioctl ARGUMENTS --json` and leaves it running.
    pub fn spawn(&self, arguments: &[&str]) -> Running {
        Running::start(&mut self.json_command(arguments))
    }

    /// Starts a command that serves, on a free port, and waits until it is ready.
    pub fn serve(&self, arguments: &[&str]) -> Server {
        Server::start(self.json_command(arguments).args(["--port", "0"]))
    }

    /// Writes `agents/NAME.json`: a scripted agent, with `fields` on top.
    pub fn agent(&self, name: &str, fields: Value) {
        let mut manifest = serde_json::json!({"arohaProtocolVersion": "1.0", "name": name, "provider": "scripted"});
        manifest.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.write(&format!("agents/{name}.json"), format!("{manifest:#}"));
    }
}
