use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::tempdir;
use vault::Custody::Passphrase;
use vault::{Vault, VaultError};

use crate::{keeps_replaces_and_deletes, text};

fn locked(file: &Path) -> Vault {
    Vault::new(file.to_owned(), "test".to_owned())
}

async fn unlocked(file: &Path, passphrase: &str) -> Vault {
    let vault = locked(file);
    vault.unlock(passphrase.into()).await.unwrap();
    vault
}

#[tokio::test]
async fn secrets_outlive_the_process_and_need_the_passphrase() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("new folder/vault");
    let first = locked(&file);
    assert!(matches!(first.set(Passphrase, "key", "x".into()).await, Err(VaultError::Locked)));
    assert!(matches!(first.unlock("".into()).await, Err(VaultError::EmptyPassphrase)));
    first.unlock("right".into()).await.unwrap();
    assert!(first.is_unlocked() && !first.has_file());
    keeps_replaces_and_deletes(&first, Passphrase).await;
    let stored = fs::read(&file).unwrap();
    assert!(!stored.windows(5).any(|window| window == b"other"));

    let second = locked(&file);
    assert!(matches!(second.unlock("wrong".into()).await, Err(VaultError::WrongPassphrase)));
    assert!(second.has_file() && !second.is_unlocked());
    assert!(matches!(second.get(Passphrase, "other").await, Err(VaultError::Locked)));
    assert!(matches!(second.delete(Passphrase, "other").await, Err(VaultError::Locked)));
    second.unlock("right".into()).await.unwrap();
    assert_eq!(text(&second, Passphrase, "other").await.unwrap(), "kept");

    second.set(Passphrase, "other", "kept".into()).await.unwrap();
    assert_ne!(fs::read(&file).unwrap(), stored, "each write has a fresh nonce");
}

#[tokio::test]
async fn a_damaged_file_is_named_and_never_overwritten() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("vault");
    let vault = unlocked(&file, "right").await;
    vault.set(Passphrase, "key", "x".into()).await.unwrap();
    let whole = fs::read(&file).unwrap();
    for damaged in [&whole[..whole.len() - 1], b""] {
        fs::write(&file, damaged).unwrap();
        assert!(matches!(vault.set(Passphrase, "key", "y".into()).await, Err(VaultError::DamagedVault { .. })));
        assert!(matches!(locked(&file).unlock("right".into()).await, Err(VaultError::DamagedVault { .. })));
        assert_eq!(fs::read(&file).unwrap(), damaged);
    }
}

#[tokio::test]
async fn the_loser_of_a_race_to_create_is_asked_for_the_winners_passphrase() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("vault");
    let (winner, loser) = (unlocked(&file, "one").await, unlocked(&file, "two").await);
    winner.set(Passphrase, "key", "won".into()).await.unwrap();
    assert!(matches!(loser.set(Passphrase, "key", "lost".into()).await, Err(VaultError::WrongPassphrase)));
    assert!(!loser.is_unlocked());
    assert_eq!(text(&winner, Passphrase, "key").await.unwrap(), "won");
}

#[cfg(unix)]
#[tokio::test]
async fn the_file_is_private_and_may_be_behind_a_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempdir().unwrap();
    let (file, link) = (folder.path().join("vault"), folder.path().join("link"));
    let mode = || fs::metadata(&file).unwrap().permissions().mode() & 0o777;
    let vault = unlocked(&file, "right").await;
    vault.set(Passphrase, "key", "x".into()).await.unwrap();
    assert_eq!(mode(), 0o600);

    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    symlink(&file, &link).unwrap();
    unlocked(&link, "right").await.set(Passphrase, "key", "y".into()).await.unwrap();
    assert_eq!(text(&vault, Passphrase, "key").await.unwrap(), "y");
    assert_eq!(mode(), 0o600);
}

/// Runs again in each writer process, which the environment tells from the parent.
#[tokio::test]
async fn processes_that_create_and_write_at_once_lose_nothing() {
    let names = |writer: &str| (0..10).map(|index| format!("{writer}{index}")).collect::<Vec<_>>();
    if let (Ok(file), Ok(writer)) = (env::var("VAULT_TEST_FILE"), env::var("VAULT_TEST_WRITER")) {
        let vault = unlocked(Path::new(&file), "shared").await;
        for name in names(&writer) {
            vault.set(Passphrase, &name, name.as_str().into()).await.unwrap();
        }
        return;
    }
    let folder = tempdir().unwrap();
    let file = folder.path().join("vault");
    let armed_before_the_file_exists = unlocked(&file, "shared").await;
    let writers = ["a", "b", "c", "d"];
    let children = writers.map(|writer| {
        Command::new(env::current_exe().unwrap())
            .args(["--exact", "passphrase::processes_that_create_and_write_at_once_lose_nothing"])
            .env("VAULT_TEST_FILE", &file)
            .env("VAULT_TEST_WRITER", writer)
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    });
    assert_eq!(children.map(|mut child| child.wait().unwrap().success()), [true; 4]);
    for name in writers.into_iter().flat_map(names) {
        assert_eq!(text(&armed_before_the_file_exists, Passphrase, &name).await, Some(name));
    }
}
