//! Runs the scripts in `tests/sdk` on the official Python SDK, which `scripts/test` installs in `.venv`.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

/// Nothing listens here. Left unset, the SDK would ask the public registry.
const NO_REGISTRY: &str = "http://127.0.0.1:9";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two folders down").to_owned()
}

pub fn python() -> PathBuf {
    let python = repository().join(".venv/bin/python");
    assert!(python.exists(), "the official SDK is not installed: run scripts/test once");
    python
}

/// The command that runs `tests/sdk/<script>`.
pub fn sdk_command(script: &str) -> Command {
    let mut command = Command::new(python());
    command.arg(repository().join("tests/sdk").join(script)).env("AROHA_REGISTRY_URL", NO_REGISTRY);
    command
}

/// Gives a script one JSON value on stdin and returns the one it prints.
pub fn ask_sdk(script: &str, input: &Value) -> Value {
    let mut child = sdk_command(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("Python starts");
    child.stdin.take().expect("stdin is piped").write_all(input.to_string().as_bytes()).expect("the script reads");
    let output = child.wait_with_output().expect("the script ends");
    assert!(output.status.success(), "{script} failed");
    serde_json::from_slice(&output.stdout).expect("the script prints JSON")
}

/// A server process that printed one line of JSON when it was ready. It ends when this is dropped.
pub struct Server {
    child: Child,
    pub ready: Value,
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().expect("the server starts");
        let mut server = Self { child, ready: Value::Null };
        let mut line = String::new();
        let stdout = server.child.stdout.as_mut().expect("stdout is piped");
        BufReader::new(stdout).read_line(&mut line).expect("the server prints");
        server.ready = serde_json::from_str(&line).unwrap_or_else(|_| panic!("the server printed {line:?}"));
        server
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn url(&self) -> &str {
        self.ready["url"].as_str().unwrap_or_else(|| panic!("the server printed {}", self.ready))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A file of upstream's vectors, which are kept beside the repository and not in it. `None` where they are absent.
pub fn outside_vectors(name: &str) -> Option<Value> {
    let bytes = std::fs::read(repository().join("../shared/protocol").join(name)).ok()?;
    Some(serde_json::from_slice(&bytes).expect("the vectors are JSON"))
}
