//! The operating system's keychain.

use std::sync::Arc;
use std::time::Duration;

use keyring::{Entry, Error};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::oneshot;

use crate::VaultError;

/// Long enough to type a password into the desktop's unlock prompt.
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
const STATUS_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Keychain {
    namespace: Arc<str>,
}

impl Keychain {
    pub fn new(namespace: String) -> Self {
        Self { namespace: namespace.into() }
    }

    pub async fn get(&self, name: String) -> Result<Option<SecretString>, VaultError> {
        self.call(name, |entry| entry.get_password().map(SecretString::from)).await
    }

    pub async fn set(&self, name: String, secret: SecretString) -> Result<(), VaultError> {
        let stored = self.call(name, move |entry| entry.set_password(secret.expose_secret())).await?;
        stored.ok_or_else(|| VaultError::Keychain("it did not store the secret".to_owned()))
    }

    pub async fn delete(&self, name: String) -> Result<(), VaultError> {
        self.call(name, Entry::delete_credential).await.map(drop)
    }

    /// `None` if there is no such entry.
    async fn call<T: Send + 'static>(
        &self,
        name: String,
        action: impl FnOnce(&Entry) -> keyring::Result<T> + Send + 'static,
    ) -> Result<Option<T>, VaultError> {
        let namespace = self.namespace.clone();
        within(CALL_TIMEOUT, move || {
            let failure = match Entry::new(&namespace, &name).and_then(|entry| action(&entry)) {
                Ok(value) => return Ok(Some(value)),
                Err(failure) => failure,
            };
            // A locked or missing keyring can also answer "no entry", so its state comes first.
            check_usable()?;
            match failure {
                Error::NoEntry => Ok(None),
                Error::NoStorageAccess(_) => Err(VaultError::KeychainLocked),
                Error::NoDefaultStore => Err(VaultError::NoKeychain("it started after this program did".to_owned())),
                other => Err(VaultError::Keychain(other.to_string())),
            }
        })
        .await
    }
}

pub async fn status() -> Result<(), VaultError> {
    within(STATUS_TIMEOUT, check_usable).await
}

/// Asks the Secret Service itself, because `keyring` can only find a lock by prompting to open it.
#[cfg(target_os = "linux")]
fn check_usable() -> Result<(), VaultError> {
    use secret_service::{EncryptionType, Error, blocking::SecretService};

    let unusable = |error| {
        VaultError::NoKeychain(match error {
            Error::NoResult => "the Secret Service has no default keyring".to_owned(),
            other => format!("no Secret Service answers: {other}"),
        })
    };
    // No secret crosses this connection, so it skips the key exchange.
    let service = SecretService::connect(EncryptionType::Plain).map_err(unusable)?;
    let locked = service.get_default_collection().and_then(|keyring| keyring.is_locked()).map_err(unusable)?;
    if locked { Err(VaultError::KeychainLocked) } else { Ok(()) }
}

#[cfg(not(target_os = "linux"))]
fn check_usable() -> Result<(), VaultError> {
    Entry::store_status().as_ref().copied().map_err(|error| VaultError::NoKeychain(error.to_string()))
}

/// Uses a thread of its own: the runtime waits for its blocking pool at exit, and a prompt may never be answered.
async fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> Result<T, VaultError> + Send + 'static,
) -> Result<T, VaultError> {
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || drop(sender.send(work())));
    let answer =
        tokio::time::timeout(limit, receiver).await.map_err(|_| VaultError::KeychainSilent(limit.as_secs()))?;
    answer.map_err(|_| VaultError::Interrupted)?
}
