//! Making, importing and renaming the user's identities.

use protocol::kel::{KelRole, KeyEventLog};
use protocol::{Did, DidKind, PublicKey, SecretKey, key_file};
use serde::Deserialize;
use ts_rs::TS;

use super::logs::keep_log;
use super::{Entry, Identity};
use crate::{Error, Result, Studio, Topic, now};

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct NewIdentity {
    pub name: String,
    pub human: bool,
    /// A named DID such as `did:aroha:studio:planner`. Without one the DID is self-certifying, or rotatable.
    #[ts(optional)]
    pub did: Option<String>,
    #[ts(as = "Option<bool>", optional)]
    pub rotatable: bool,
    /// One of the user's rotatable people, who can then recover or revoke this rotatable agent.
    #[ts(optional)]
    pub controller: Option<String>,
}

impl NewIdentity {
    fn entry(&self, key: &PublicKey) -> Result<Entry> {
        let did = match &self.did {
            None => Did::from_key(key),
            Some(text) => Some(text.parse::<Did>().map_err(Error::bad_input)?)
                .filter(|did| did.kind() == DidKind::Named)
                .ok_or_else(|| {
                    Error::bad_input(format!("{text} is not a named DID; write one like did:aroha:studio:planner"))
                })?,
        };
        Ok(Entry::own(&self.name, did, key, self.human))
    }
}

impl Studio {
    pub async fn create_identity(&self, mut new: NewIdentity) -> Result<Identity> {
        new.did.take_if(|did| did.trim().is_empty());
        if new.rotatable && new.did.is_some() {
            return Err(Error::bad_input("a rotatable identity takes its DID from its log, so it cannot be named"));
        }
        if new.controller.is_some() && (new.human || !new.rotatable) {
            return Err(Error::bad_input("only a rotatable agent can have a controller"));
        }
        if new.human {
            // A local human is a trusted root.
            self.require_person("making a human identity").await?;
        }
        let key = SecretKey::generate();
        if !new.rotatable {
            return self.add_own_identity(new.entry(&key.public())?, &[key], None).await;
        }
        let controller = match &new.controller {
            Some(who) => Some(self.controller(who).await?),
            None => None,
        };
        let (role, next) = (if new.human { KelRole::Person } else { KelRole::Agent }, SecretKey::generate());
        let log = KeyEventLog::incept(role, controller.as_ref(), &key, &next.public(), now())?;
        let entry = Entry {
            next_key: Some(next.public().to_string()),
            ..Entry::own(&new.name, log.did().clone(), &key.public(), new.human)
        };
        self.add_own_identity(entry, &[key, next], Some(log)).await
    }

    /// `file` holds a hex seed, a `.env` file or PKCS#8. Someone who was only trusted becomes the user's own.
    pub async fn import_identity(&self, new: NewIdentity, file: &[u8]) -> Result<Identity> {
        if new.rotatable || new.controller.is_some() {
            return Err(Error::bad_input("a rotatable identity has two keys and a log; move it in a backup"));
        }
        let key = key_file::import_secret(file).map_err(Error::bad_input)?;
        let entry = new.entry(&key.public())?;
        if entry.human {
            self.require_person("importing a human identity").await?;
        }
        let (_lock, directory) = (self.lock_identities().await?, self.directory().await?);
        let Some(trusted) = directory.by_did(&entry.did).filter(|known| !known.own && known.revoked_at.is_none())
        else {
            return self.add_own_identity(entry, &[key], None).await;
        };
        self.require_person("importing the key of someone you trust").await?;
        if trusted.public_key.is_some() && trusted.public_key != entry.public_key {
            return Err(Error::refused(format!(
                "{} is trusted here with another key; stop trusting it first",
                entry.did
            )));
        }
        entry.check_name(&directory)?;
        self.store_key(&key).await?;
        self.save_entry(&Entry { human: entry.human || trusted.human, ..entry }).await
    }

    /// An agent whose file has no `did` finds its identity by name, so renaming that identity detaches it.
    pub async fn rename_identity(&self, who: &str, name: &str) -> Result<Identity> {
        self.require_person("renaming an identity").await?;
        let _lock = self.lock_identities().await?;
        self.save_entry(&Entry { name: Some(name.trim().to_owned()), ..self.entry(who).await? }).await
    }

    /// The keys are safe in the vault before the row that needs them exists.
    pub(super) async fn add_own_identity(
        &self,
        entry: Entry,
        keys: &[SecretKey],
        log: Option<KeyEventLog>,
    ) -> Result<Identity> {
        let directory = self.directory().await?;
        entry.check_name(&directory)?;
        if let Some(known) = directory.by_did(&entry.did) {
            let state = if known.revoked_at.is_some() { ", and has been revoked" } else { "" };
            return Err(Error::refused(format!("{} is already here, as {known}{state}", entry.did)));
        }
        for key in keys {
            self.store_key(key).await?;
        }
        let mut transaction = self.store.begin().await?;
        entry.insert(&mut transaction).await?;
        if let Some(log) = log {
            keep_log(&mut transaction, log).await?;
        }
        transaction.commit().await?;
        self.notices.changed(Topic::Identities);
        Ok(directory.identity(&entry))
    }

    pub(super) async fn save_entry(&self, entry: &Entry) -> Result<Identity> {
        let directory = self.directory().await?;
        entry.check_name(&directory)?;
        entry.save(&mut *self.store.writer().acquire().await?).await?;
        self.notices.changed(Topic::Identities);
        Ok(directory.identity(entry))
    }

    async fn controller(&self, who: &str) -> Result<Did> {
        let entry = self.own_entry(who).await?;
        if !entry.human || entry.did.kind() != DidKind::Rotatable {
            return Err(Error::refused(format!("a controller must be a rotatable person, and {entry} is not one")));
        }
        Ok(entry.did)
    }
}
