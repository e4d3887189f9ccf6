//! One sealed file of secrets, shared by the window and any number of CLI processes. Every call here blocks.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use atomic_write_file::AtomicWriteFile;
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use zeroize::Zeroizing;

use crate::VaultError;
use crate::sealed::{Derivation, Key, MAX_BYTES, Sealed};

const PURPOSE: &str = "vault";

type Secrets = BTreeMap<String, SecretString>;

pub struct PassphraseFile {
    path: PathBuf,
    unlocked: Mutex<Option<Arc<Unlocked>>>,
}

struct Unlocked {
    key: Key,
    /// Kept because another process may create the file first, with a salt of its own.
    passphrase: SecretString,
}

impl PassphraseFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, unlocked: Mutex::default() }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    pub fn is_unlocked(&self) -> bool {
        self.unlocked.lock().is_some()
    }

    pub fn unlock(&self, passphrase: SecretString) -> Result<(), VaultError> {
        let bytes = self.read()?;
        let sealed = bytes.as_deref().map(|bytes| self.parse(bytes)).transpose()?;
        self.unlock_for(sealed.as_ref(), passphrase).map(drop)
    }

    pub fn get(&self, name: &str) -> Result<Option<SecretString>, VaultError> {
        let Some(bytes) = self.read()? else { return Ok(None) };
        Ok(self.decrypt(&bytes)?.1.remove(name))
    }

    pub fn set(&self, name: String, secret: SecretString) -> Result<(), VaultError> {
        self.update(|secrets| secrets.insert(name, secret))
    }

    pub fn delete(&self, name: &str) -> Result<(), VaultError> {
        if self.read()?.is_some() { self.update(|secrets| secrets.remove(name)) } else { Ok(()) }
    }

    /// Reads under the lock, so that no other writer's change is lost and nothing unreadable is overwritten.
    fn update<T>(&self, change: impl FnOnce(&mut Secrets) -> T) -> Result<(), VaultError> {
        let unlocked = self.current()?;
        // An atomic write would replace a symbolic link, not the file behind it.
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let _lock = lock_beside(&target).map_err(|cause| self.failure(cause))?;
        let (unlocked, mut secrets) = match self.read()? {
            Some(bytes) => self.decrypt(&bytes)?,
            None => (unlocked, Secrets::new()),
        };
        change(&mut secrets);
        let exposed: BTreeMap<_, _> = secrets.iter().map(|(name, secret)| (name, secret.expose_secret())).collect();
        let plaintext = Zeroizing::new(serde_json::to_vec(&exposed).expect("a map of strings is JSON"));
        write_private(&target, &unlocked.key.seal(PURPOSE, &plaintext)?).map_err(|cause| self.failure(cause))
    }

    fn decrypt(&self, bytes: &[u8]) -> Result<(Arc<Unlocked>, Secrets), VaultError> {
        let mut unlocked = self.current()?;
        let sealed = self.parse(bytes)?;
        if sealed.derivation != unlocked.key.derivation {
            unlocked = self.unlock_for(Some(&sealed), unlocked.passphrase.clone()).inspect_err(|_| {
                // The file is under another passphrase, which the user must now be asked for.
                *self.unlocked.lock() = None;
            })?;
        }
        // The parser's own message could quote a secret.
        let secrets: BTreeMap<String, String> = serde_json::from_slice(&unlocked.key.open(&sealed)?)
            .map_err(|_| self.damaged("it does not hold a list of secrets"))?;
        Ok((unlocked, secrets.into_iter().map(|(name, secret)| (name, secret.into())).collect()))
    }

    fn unlock_for(&self, sealed: Option<&Sealed>, passphrase: SecretString) -> Result<Arc<Unlocked>, VaultError> {
        let key = Key::derive(&passphrase, sealed.map_or_else(Derivation::fresh, |sealed| sealed.derivation))?;
        if let Some(sealed) = sealed {
            key.open(sealed)?;
        }
        Ok(self.unlocked.lock().insert(Arc::new(Unlocked { key, passphrase })).clone())
    }

    fn current(&self) -> Result<Arc<Unlocked>, VaultError> {
        self.unlocked.lock().clone().ok_or(VaultError::Locked)
    }

    fn read(&self) -> Result<Option<Vec<u8>>, VaultError> {
        let mut bytes = Vec::new();
        match File::open(&self.path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)) {
            Ok(_) => Ok(Some(bytes)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(self.failure(cause)),
        }
    }

    fn parse<'a>(&self, bytes: &'a [u8]) -> Result<Sealed<'a>, VaultError> {
        Sealed::parse(PURPOSE, bytes).map_err(|error| match error {
            VaultError::NewerFormat(_) => VaultError::NewerVault(self.path.clone()),
            VaultError::Damaged(cause) => self.damaged(cause),
            other => self.damaged(other),
        })
    }

    fn damaged(&self, cause: impl ToString) -> VaultError {
        VaultError::DamagedVault { path: self.path.clone(), cause: cause.to_string() }
    }

    fn failure(&self, cause: io::Error) -> VaultError {
        VaultError::File { path: self.path.clone(), cause }
    }
}

/// The lock is on a file of its own, because each write replaces the vault's.
fn lock_beside(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let lock = File::options().create(true).truncate(false).write(true).open(path.with_added_extension("lock"))?;
    lock.lock()?;
    Ok(lock)
}

fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    {
        use atomic_write_file::unix::OpenOptionsExt as _;
        use std::os::unix::fs::OpenOptionsExt as _;
        options.preserve_mode(false).mode(0o600);
    }
    let mut file = options.open(path)?;
    file.write_all(bytes)?;
    file.commit()
}
