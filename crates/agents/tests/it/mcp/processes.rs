use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::tempdir;
use tokio::io::AsyncReadExt;
use tokio::net::{UnixListener, UnixStream};

use super::*;

#[tokio::test]
async fn a_command_and_its_interpreter_are_found_through_the_login_shell() {
    let home = tempdir().unwrap();
    let tools = home.path().join("tools");
    fs::create_dir(&tools).unwrap();
    std::os::unix::fs::symlink(which::which("node").unwrap(), tools.join("profile-node")).unwrap();
    let server = fixture("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
    fs::write(tools.join("files"), format!("#!/usr/bin/env profile-node\nimport({server:?});\n")).unwrap();
    fs::set_permissions(tools.join("files"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(home.path().join(".profile"), "echo welcome; echo >> ~/asked; PATH=$HOME/tools:$PATH\n").unwrap();

    let bare = [("HOME", home.path()), ("PATH", Path::new("/usr/bin:/bin")), ("SHELL", Path::new("/bin/sh"))];
    let environment = Arc::new(ChildEnvironment::new(bare));
    for command in ["files", "./tools/files"] {
        let options = ConnectOptions::new(home.path(), environment.clone());
        assert!(!connect(json!({"command": command, "args": ["."]}), options).list_tools().await.unwrap().is_empty());
    }
    assert_eq!(fs::read_to_string(home.path().join("asked")).unwrap(), "\n");
}

/// A wrapper whose child ignores EOF and SIGTERM, starts a session of its own if the system is Linux,
/// and holds a socket open for as long as it lives.
fn stubborn_server(folder: &Path) -> Connection {
    let child = "import os, signal, socket, sys, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); \
                 sys.platform == 'linux' and os.setsid(); \
                 held = socket.socket(socket.AF_UNIX); held.connect('alive'); time.sleep(600)";
    let args = json!(["-c", r#""$0" -c "$1" & "$0" "$2""#, testkit::python(), child, fixture("quirky.py")]);
    connect(json!({"command": "sh", "args": args}), options(folder))
}

async fn assert_ends(mut descendant: UnixStream) {
    let read = tokio::time::timeout(Duration::from_secs(60), descendant.read(&mut [0])).await;
    assert_eq!(read.expect("the descendant ends").unwrap(), 0);
}

#[tokio::test]
async fn no_descendant_outlives_a_shutdown_or_a_drop() {
    for shuts_down in [true, false] {
        let folder = tempdir().unwrap();
        let alive = UnixListener::bind(folder.path().join("alive")).unwrap();
        let server = stubborn_server(folder.path());
        server.connect().await.unwrap();
        let (descendant, _) = alive.accept().await.unwrap();
        if shuts_down {
            server.shutdown().await;
        } else {
            drop(server);
        }
        assert_ends(descendant).await;
    }
}

/// Runs itself a second time, as the app that gets killed.
#[tokio::test]
async fn no_descendant_outlives_a_killed_app() {
    const APP_FOLDER: &str = "KILLED_APP_FOLDER";
    if let Some(folder) = std::env::var_os(APP_FOLDER) {
        let server = stubborn_server(Path::new(&folder));
        call(&server, "hang", json!({})).await.unwrap();
    }
    let folder = tempdir().unwrap();
    let alive = UnixListener::bind(folder.path().join("alive")).unwrap();
    let mut app = Command::new(std::env::current_exe().unwrap());
    app.arg("no_descendant_outlives_a_killed_app").env(APP_FOLDER, folder.path()).stdout(Stdio::null());
    let mut app = app.spawn().unwrap();
    let (descendant, _) = alive.accept().await.unwrap();
    app.kill().unwrap();
    app.wait().unwrap();
    assert_ends(descendant).await;
}
