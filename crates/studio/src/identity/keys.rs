//! Private keys in the vault, each under its public key.

use std::collections::HashSet;
use std::fs::File;

use protocol::kel::KeyChange;
use protocol::key_file::{self, KeyFormat};
use protocol::mandate::Signer;
use protocol::{Did, PublicKey, SecretKey};
use secrecy::ExposeSecret;
use vault::Custody;

use super::Entry;
use crate::{Error, Result, Studio};

fn key_secret(key: &PublicKey) -> String {
    format!("key/{key}")
}

impl Studio {
    pub(crate) async fn signer(&self, did: &Did) -> Result<Signer> {
        let directory = self.directory().await?;
        if !directory.by_did(did).is_some_and(|entry| entry.own) {
            return Err(Error::refused(format!(
                "the key of {} is not on this machine, so nothing can be signed in its name",
                directory.party(did).name
            )));
        }
        let public = directory.key(did).map_err(Error::refused)?;
        Ok(Signer { did: did.clone(), key: self.load_key(&public).await? })
    }

    pub(super) async fn store_key(&self, key: &SecretKey) -> Result<()> {
        self.set_secret(&key_secret(&key.public()), key_file::export_secret(key, KeyFormat::Hex).trim().into()).await
    }

    pub(super) async fn load_key(&self, public: &PublicKey) -> Result<SecretKey> {
        if let Some(key) = self.unlocked_keys.lock().get(public) {
            return Ok(key.clone());
        }
        let seed = self
            .secret(&key_secret(public))
            .await?
            .ok_or_else(|| Error::failed(format!("the private key of {public} is not stored here")))?;
        let key = key_file::import_secret(seed.expose_secret().as_bytes()).map_err(Error::failed)?;
        self.unlocked_keys.lock().insert(*public, key.clone());
        Ok(key)
    }

    pub(super) async fn custody_of_key(&self, key: &PublicKey) -> Result<Option<Custody>> {
        self.custody_of(&key_secret(key)).await
    }

    /// Destroys each key that `entries` have or ever had, unless a good identity still needs it. Going through the
    /// whole log also catches a key that an interrupted rotation left behind.
    pub(super) async fn destroy_spent_keys(&self, entries: &[Entry]) -> Result<()> {
        let directory = self.directory().await?;
        let good = directory.entries().iter().filter(|entry| entry.revoked_at.is_none());
        let needed: HashSet<PublicKey> = good.flat_map(Entry::own_keys).collect();
        let events = entries.iter().filter_map(|entry| directory.timeline(&entry.did).ok()).flat_map(|log| log.entries);
        let past = events.filter_map(|event| match event.change {
            KeyChange::Created { key } | KeyChange::Rotated { key } | KeyChange::Recovered { key } => Some(key),
            KeyChange::Revoked { .. } | KeyChange::Anchored { .. } => None,
        });
        let held: HashSet<PublicKey> = entries.iter().flat_map(Entry::own_keys).chain(past).collect();
        for key in held.difference(&needed) {
            self.unlocked_keys.lock().remove(key);
            self.delete_secret(&key_secret(key)).await?;
        }
        Ok(())
    }

    /// Held, across processes, by whatever reads identities and then changes or destroys their keys.
    pub(super) async fn lock_identities(&self) -> Result<File> {
        let path = self.options.home.join("identities.lock");
        let locking = tokio::task::spawn_blocking(|| File::create(path).and_then(|file| file.lock().map(|()| file)));
        let locked = locking.await.map_err(Error::failed)?;
        locked.map_err(|error| Error::failed(format!("cannot lock the identities: {error}")))
    }
}
