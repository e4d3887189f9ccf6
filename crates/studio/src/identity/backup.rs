//! Every identity, key and key event log in one file under its own passphrase.

use std::path::Path;

use protocol::key_file::{self, KeyFormat};
use protocol::{DidKind, SecretKey};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use vault::VaultError;
use zeroize::Zeroizing;

use super::directory::LogRow;
use super::logs::raise_alarm;
use super::{Directory, Entry, write_new_file};
use crate::{Code, Error, Result, Studio, now};

pub const MAX_BACKUP_BYTES: usize = 64 << 20;
const PURPOSE: &str = "identity backup";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Backup<'a> {
    version: u64,
    identities: Vec<Entry>,
    logs: Vec<LogRow>,
    /// Seeds in hex, borrowed from a buffer that is wiped.
    #[serde(borrow)]
    keys: Vec<&'a str>,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct BackupSummary {
    /// How many of the user's own identities the file holds.
    pub own: usize,
    pub trusted: usize,
    pub logs: usize,
    /// What could not be carried over as it was.
    pub notes: Vec<String>,
}

impl Backup<'_> {
    fn summary(&self, notes: Vec<String>) -> BackupSummary {
        let own = self.identities.iter().filter(|entry| entry.own).count();
        BackupSummary { own, trusted: self.identities.len() - own, logs: self.logs.len(), notes }
    }
}

impl Studio {
    pub async fn back_up_identities(&self, path: &Path, passphrase: SecretString) -> Result<BackupSummary> {
        self.require_person("backing up private keys").await?;
        let (_lock, directory) = (self.lock_identities().await?, self.directory().await?);
        let (mut seeds, mut notes) = (Vec::new(), Vec::new());
        for entry in directory.entries().iter().filter(|entry| entry.revoked_at.is_none()) {
            for public in entry.own_keys() {
                match self.load_key(&public).await {
                    Ok(key) => seeds.push(key_file::export_secret(&key, KeyFormat::Hex)),
                    // One lost key must not keep the others from being saved.
                    Err(error) if error.code == Code::Failed => {
                        notes.push(format!("a key of {entry} is missing: {error}"))
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        let backup = Backup {
            version: VERSION,
            identities: directory.entries().to_vec(),
            logs: directory.log_rows().cloned().collect(),
            keys: seeds.iter().map(|seed| seed.trim()).collect(),
        };
        let plaintext = Zeroizing::new(serde_json::to_vec(&backup)?);
        let sealing = tokio::task::spawn_blocking(move || vault::seal(PURPOSE, &passphrase, &plaintext));
        write_new_file(path, &sealing.await.map_err(Error::failed)??)?;
        Ok(backup.summary(notes))
    }

    /// Merges: no name, pin, trust, revocation, fork alarm or longer log that is here is lost, and restoring the same
    /// file again changes nothing, which also finishes a restore that was interrupted.
    pub async fn restore_identities(&self, file: &[u8], passphrase: SecretString) -> Result<BackupSummary> {
        self.require_person("restoring identities").await?;
        let plaintext = unseal(file.to_vec(), passphrase).await?;
        let backup = read(&plaintext)?;
        let keys = backup.keys.iter().map(|seed| key_file::import_secret(seed.as_bytes()).map_err(unreadable));
        let keys = keys.collect::<Result<Vec<SecretKey>>>()?;
        let (_lock, before) = (self.lock_identities().await?, self.directory().await?);
        for key in &keys {
            self.store_key(key).await?;
        }
        let mut notes = self.restore_logs(&backup.logs).await?;
        for saved in &backup.identities {
            match self.restore_entry(saved).await {
                Ok(note) => notes.extend(note),
                Err(error) if error.code == Code::Failed => return Err(error),
                Err(error) => notes.push(format!("{saved} was left out: {error}")),
            }
        }
        // An old backup brings back keys that were destroyed here for good reason.
        self.destroy_spent_keys(&[before.entries(), &backup.identities].concat()).await?;
        Ok(backup.summary(notes))
    }

    async fn restore_logs(&self, rows: &[LogRow]) -> Result<Vec<String>> {
        let logs = rows.iter().map(|row| row.parse().map_err(unreadable));
        let (mut logs, mut notes) = (logs.collect::<Result<Vec<_>>>()?, Vec::new());
        logs.sort_by_key(|log| log.controller().is_some());
        for log in logs {
            let did = log.did().clone();
            match self.offer_log(log).await {
                Err(error) if error.code == Code::Failed => return Err(error),
                offered => notes.extend(offered.err().map(|error| format!("the log of {}: {error}", did.short()))),
            }
        }
        for row in rows {
            if let Some(seq) = row.forked_at {
                raise_alarm(&mut *self.store.writer().acquire().await?, &row.did, seq).await?;
                self.end_void_mandates(&row.did).await?;
            }
        }
        Ok(notes)
    }

    /// Gives a note if it had to take another name.
    async fn restore_entry(&self, saved: &Entry) -> Result<Option<String>> {
        let directory = self.directory().await?;
        let (here, merged) = (directory.by_did(&saved.did), directory.merged(saved)?);
        if here == Some(&merged) {
            return Ok(None);
        }
        self.save_entry(&merged).await?;
        if merged.revoked_at.is_some() {
            self.end_void_mandates(&merged.did).await?;
        }
        let renamed = here.is_none() && merged.name != saved.name;
        Ok(renamed.then(|| format!("the name {saved} is taken here, so it was restored as {merged}")))
    }
}

impl Directory {
    /// The row for `saved`, once the backup's logs are in.
    fn merged(&self, saved: &Entry) -> Result<Entry> {
        let fresh = Entry {
            stands_in_for: saved
                .stands_in_for
                .clone()
                .filter(|did| self.entries().iter().all(|entry| entry.stands_in_for.as_ref() != Some(did))),
            created_at: saved.created_at,
            ..Entry::caller(saved.did.clone())
        };
        let here = self.by_did(&saved.did).cloned().unwrap_or(fresh);
        let mut revoked_at = here.revoked_at.or(saved.revoked_at);
        let public_key = if saved.did.kind() == DidKind::Rotatable {
            match self.log(&saved.did).map(|log| log.key()) {
                Ok(Ok(key)) => Some(key.to_string()),
                log => {
                    revoked_at = revoked_at.or(log.ok().map(|_| now().millis()));
                    here.public_key.clone().or(saved.public_key.clone())
                }
            }
        } else if here.public_key.as_ref().zip(saved.public_key.as_ref()).is_some_and(|(here, saved)| here != saved) {
            return Err(Error::refused(format!("{} is already here with another key", saved.did)));
        } else {
            here.public_key.clone().or(saved.public_key.clone())
        };
        let next_key = [&here, saved]
            .into_iter()
            .filter(|entry| entry.public_key == public_key)
            .find_map(|entry| entry.next_key.clone());
        Ok(Entry {
            name: here.name.clone().or_else(|| saved.name.as_deref().map(|name| self.free_name(name))),
            own: here.own || saved.own,
            human: here.human || saved.human,
            next_key,
            public_key,
            revoked_at,
            ..here
        })
    }
}

async fn unseal(file: Vec<u8>, passphrase: SecretString) -> Result<Zeroizing<Vec<u8>>> {
    let opening = tokio::task::spawn_blocking(move || vault::open(PURPOSE, &passphrase, &file));
    opening.await.map_err(Error::failed)?.map_err(|error| match error {
        VaultError::WrongPassphrase => Code::WrongPassphrase.because("the backup's passphrase is wrong"),
        VaultError::Derivation(_) => error.into(),
        _ => Error::bad_input(error),
    })
}

fn read(plaintext: &[u8]) -> Result<Backup<'_>> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    // A parser's message could quote a key, so only its position is given.
    let damaged = |error: serde_json::Error| unreadable(format!("it is malformed at byte {}", error.column()));
    match serde_json::from_slice::<Header>(plaintext).map_err(damaged)?.version {
        VERSION => serde_json::from_slice(plaintext).map_err(damaged),
        other => Err(Error::bad_input(format!("the backup has format {other}, which needs a newer Mandate Studio"))),
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::bad_input(format!("the backup cannot be read: {cause}"))
}
