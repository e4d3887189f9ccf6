//! Secrets by name, kept in the OS keychain, in a file under a passphrase, or in memory.

mod custody;
mod error;
mod keychain;
mod passphrase_file;
mod sealed;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::SecretString;

pub use custody::{Custody, UnknownCustody};
pub use error::VaultError;
pub use sealed::{open, seal};

use keychain::Keychain;
use passphrase_file::PassphraseFile;

/// Clones share the unlocked state and the temporary secrets.
#[derive(Clone)]
pub struct Vault {
    keychain: Keychain,
    file: Arc<PassphraseFile>,
    temporary: Arc<Mutex<HashMap<String, SecretString>>>,
}

impl Vault {
    /// Does no I/O, so it is safe to call before the first paint.
    pub fn new(file: PathBuf, keychain_namespace: String) -> Self {
        Self {
            keychain: Keychain::new(keychain_namespace),
            file: Arc::new(PassphraseFile::new(file)),
            temporary: Arc::default(),
        }
    }

    /// `None` means that the secret is known to be absent. A store that cannot be read is an error.
    pub async fn get(&self, custody: Custody, name: &str) -> Result<Option<SecretString>, VaultError> {
        let name = name.to_owned();
        match custody {
            Custody::Keychain => self.keychain.get(name).await,
            Custody::Passphrase => self.with_file(move |file| file.get(&name)).await,
            Custody::Temporary => Ok(self.temporary.lock().get(&name).cloned()),
        }
    }

    pub async fn set(&self, custody: Custody, name: &str, secret: SecretString) -> Result<(), VaultError> {
        let name = name.to_owned();
        match custody {
            Custody::Keychain => self.keychain.set(name, secret).await,
            Custody::Passphrase => self.with_file(move |file| file.set(name, secret)).await,
            Custody::Temporary => {
                self.temporary.lock().insert(name, secret);
                Ok(())
            }
        }
    }

    /// Deleting an absent secret succeeds.
    pub async fn delete(&self, custody: Custody, name: &str) -> Result<(), VaultError> {
        let name = name.to_owned();
        match custody {
            Custody::Keychain => self.keychain.delete(name).await,
            Custody::Passphrase => self.with_file(move |file| file.delete(&name)).await,
            Custody::Temporary => {
                self.temporary.lock().remove(&name);
                Ok(())
            }
        }
    }

    /// Opens the passphrase file. If there is none, the first `set` creates it under this passphrase.
    pub async fn unlock(&self, passphrase: SecretString) -> Result<(), VaultError> {
        self.with_file(move |file| file.unlock(passphrase)).await
    }

    pub fn has_file(&self) -> bool {
        self.file.exists()
    }

    pub fn is_unlocked(&self) -> bool {
        self.file.is_unlocked()
    }

    /// Whether the keychain can be used right now. Unlike the other calls, it never asks the desktop to unlock it.
    pub async fn keychain_status(&self) -> Result<(), VaultError> {
        keychain::status().await
    }

    async fn with_file<T: Send + 'static>(
        &self,
        work: impl FnOnce(&PassphraseFile) -> Result<T, VaultError> + Send + 'static,
    ) -> Result<T, VaultError> {
        let file = self.file.clone();
        tokio::task::spawn_blocking(move || work(&file)).await.map_err(|_| VaultError::Interrupted)?
    }
}
