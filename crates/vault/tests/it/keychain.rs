//! Each test runs again in a child process whose only bus and home are temporary, far from the user's own keychain.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use secret_service::{EncryptionType, blocking::SecretService};
use vault::Custody::Keychain;
use vault::{Vault, VaultError};

use crate::{keeps_replaces_and_deletes, text};

const PRIVATE_HOME: &str = "VAULT_TEST_HOME";
/// Lists no services, so the bus never starts a keyring or a prompt by itself.
const BUS_CONFIG: &str = r#"<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#;

/// The private home, in the child. In the parent, runs the child and returns `None`.
fn isolated(test: &str) -> Option<PathBuf> {
    if let Some(home) = env::var_os(PRIVATE_HOME) {
        return Some(home.into());
    }
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", &format!("keychain::{test}")])
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .envs([PRIVATE_HOME, "HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"].map(|name| (name, home.path())))
        .env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/bus", home.path().display()))
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
    None
}

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn start_bus() -> Daemon {
    let config = PathBuf::from(env::var_os(PRIVATE_HOME).unwrap()).join("bus.conf");
    fs::write(&config, BUS_CONFIG).unwrap();
    let mut command = Command::new("dbus-daemon");
    command.arg("--config-file").arg(config).args(["--address", &env::var("DBUS_SESSION_BUS_ADDRESS").unwrap()]);
    let mut bus = Daemon(command.arg("--print-address").stdout(Stdio::piped()).spawn().expect("dbus is installed"));
    BufReader::new(bus.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    bus
}

/// Without a password the service runs but has no keyring.
fn start_service(password: Option<&str>) -> Daemon {
    let mut command = Command::new("gnome-keyring-daemon");
    command.args(["--foreground", "--components=secrets"]).args(password.map(|_| "--unlock"));
    let mut service = Daemon(command.stdin(Stdio::piped()).spawn().expect("gnome-keyring is installed"));
    service.0.stdin.take().unwrap().write_all(password.unwrap_or_default().as_bytes()).unwrap();
    for _ in 0..1200 {
        let connection = SecretService::connect(EncryptionType::Plain);
        if connection.is_ok_and(|connection| password.is_none() || connection.get_default_collection().is_ok()) {
            return service;
        }
        thread::sleep(Duration::from_millis(25));
    }
    panic!("gnome-keyring did not start");
}

fn vault(namespace: &str) -> Vault {
    Vault::new("unused".into(), namespace.to_owned())
}

async fn failures() -> [VaultError; 5] {
    let vault = vault("studio");
    [
        vault.keychain_status().await.unwrap_err(),
        vault.get(Keychain, "key").await.unwrap_err(),
        vault.get(Keychain, "absent").await.unwrap_err(),
        vault.set(Keychain, "key", "new".into()).await.unwrap_err(),
        vault.delete(Keychain, "key").await.unwrap_err(),
    ]
}

async fn assert_no_keychain(cause: &str) {
    for failure in failures().await {
        assert!(matches!(&failure, VaultError::NoKeychain(said) if said.contains(cause)), "{failure:?}");
    }
}

#[tokio::test]
async fn an_open_keyring_keeps_secrets_by_namespace() {
    let Some(_) = isolated("an_open_keyring_keeps_secrets_by_namespace") else { return };
    let _daemons = (start_bus(), start_service(Some("password")));
    vault("studio").keychain_status().await.unwrap();
    keeps_replaces_and_deletes(&vault("studio"), Keychain).await;
    assert_eq!(text(&vault("studio"), Keychain, "other").await.unwrap(), "kept");
    assert_eq!(text(&vault("elsewhere"), Keychain, "other").await, None);
}

#[tokio::test]
async fn a_locked_keyring_says_so() {
    let Some(_) = isolated("a_locked_keyring_says_so") else { return };
    let _daemons = (start_bus(), start_service(Some("password")));
    vault("studio").set(Keychain, "key", "old".into()).await.unwrap();
    SecretService::connect(EncryptionType::Plain).unwrap().get_default_collection().unwrap().lock().unwrap();
    for failure in failures().await {
        assert!(matches!(failure, VaultError::KeychainLocked), "{failure:?}");
    }
}

#[tokio::test]
async fn a_missing_bus_or_service_is_named() {
    let Some(_) = isolated("a_missing_bus_or_service_is_named") else { return };
    assert_no_keychain("no Secret Service answers").await;
    let _bus = start_bus();
    assert_no_keychain("no Secret Service answers").await;
}

#[tokio::test]
async fn a_service_without_a_keyring_is_not_taken_for_an_empty_one() {
    let Some(_) = isolated("a_service_without_a_keyring_is_not_taken_for_an_empty_one") else { return };
    let _daemons = (start_bus(), start_service(None));
    assert_no_keychain("no default keyring").await;
}

#[tokio::test]
async fn a_bus_that_never_answers_does_not_hang() {
    let Some(home) = isolated("a_bus_that_never_answers_does_not_hang") else { return };
    let _silent = UnixListener::bind(home.join("bus")).unwrap();
    assert!(matches!(vault("studio").keychain_status().await, Err(VaultError::KeychainSilent(_))));
}
