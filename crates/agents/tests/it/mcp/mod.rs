mod config;
mod form;
mod http;
#[cfg(unix)]
mod processes;
mod real_servers;
mod stdio;
mod travel;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use agents::mcp::*;
use serde_json::{Value, json};

fn fixture(name: &str) -> PathBuf {
    let path = testkit::repository().join("tests/mcp").join(name);
    assert!(path.exists(), "{name} is not installed: run scripts/test once");
    path
}

/// Leaves out the login shell of whoever runs the tests.
fn options(folder: &Path) -> ConnectOptions {
    static ENVIRONMENT: LazyLock<Arc<ChildEnvironment>> = LazyLock::new(|| {
        let path = std::env::var("PATH").unwrap();
        Arc::new(ChildEnvironment::new([("PATH", &*path), ("MANDATE_STUDIO_PASSPHRASE", "not for children")]))
    });
    ConnectOptions::new(folder, ENVIRONMENT.clone())
}

fn connect(config: Value, options: ConnectOptions) -> Connection {
    Connection::new(&serde_json::from_value(config).unwrap(), options).unwrap()
}

fn quirky(quirk: &str) -> Value {
    json!({"command": testkit::python(), "args": [fixture("quirky.py"), quirk]})
}

async fn call(server: &Connection, tool: &str, arguments: Value) -> Result<ToolOutput, CallError> {
    let (server, tool) = (server.clone(), tool.to_owned());
    tokio::spawn(async move { server.call_tool(&tool, serde_json::from_value(arguments).unwrap()).await })
        .await
        .unwrap()
}

async fn structured(server: &Connection, tool: &str, arguments: Value) -> Value {
    call(server, tool, arguments).await.unwrap().structured.unwrap()
}
