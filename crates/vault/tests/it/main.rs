#[cfg(target_os = "linux")]
mod keychain;
mod passphrase;
mod sealed;

use secrecy::ExposeSecret;
use vault::{Custody, Vault};

async fn text(vault: &Vault, custody: Custody, name: &str) -> Option<String> {
    vault.get(custody, name).await.unwrap().map(|secret| secret.expose_secret().to_owned())
}

/// What every custody must do.
async fn keeps_replaces_and_deletes(vault: &Vault, custody: Custody) {
    assert_eq!(text(vault, custody, "key").await, None);
    vault.set(custody, "key", "first".into()).await.unwrap();
    vault.set(custody, "key", "Tāmaki \"two\"\nlines".into()).await.unwrap();
    vault.set(custody, "other", "kept".into()).await.unwrap();
    assert_eq!(text(&vault.clone(), custody, "key").await.unwrap(), "Tāmaki \"two\"\nlines");
    vault.delete(custody, "key").await.unwrap();
    vault.delete(custody, "key").await.unwrap();
    assert_eq!(text(vault, custody, "key").await, None);
    assert_eq!(text(vault, custody, "other").await.unwrap(), "kept");
}

#[tokio::test]
async fn temporary_secrets_stay_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let new = || Vault::new(folder.path().join("vault"), "test".to_owned());
    keeps_replaces_and_deletes(&new(), Custody::Temporary).await;
    assert_eq!(text(&new(), Custody::Temporary, "other").await, None);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn custody_has_one_stable_spelling() {
    for name in ["keychain", "passphrase", "temporary"] {
        let custody: Custody = name.parse().unwrap();
        assert_eq!(custody.as_str(), name);
        assert_eq!(serde_json::json!(custody), name);
    }
    assert!("drawer".parse::<Custody>().is_err());
}
