//! Everyone the Studio knows, as one snapshot that answers without I/O.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use authority::Roots;
use protocol::kel::{KeyEventLog, VerifiedLog};
use protocol::{Did, DidKind, PublicKey};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Result, Studio};

#[derive(Default)]
pub(crate) struct Directory {
    version: i64,
    /// Oldest first.
    entries: Vec<Entry>,
    by_did: HashMap<Did, usize>,
    logs: HashMap<String, StoredLog>,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub(crate) struct Entry {
    #[sqlx(try_from = "String")]
    pub did: Did,
    pub name: Option<String>,
    /// We hold its key.
    pub own: bool,
    pub human: bool,
    pub public_key: Option<String>,
    pub next_key: Option<String>,
    pub stands_in_for: Option<String>,
    pub created_at: i64,
    pub revoked_at: Option<i64>,
}

struct StoredLog {
    events: String,
    forked_at: Option<i64>,
    /// Verified on first use: most commands touch few of the logs.
    verified: OnceLock<std::result::Result<VerifiedLog, String>>,
}

/// A DID with the name that people read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Party {
    pub did: Did,
    /// The shortened DID, for anyone without a name here.
    pub name: String,
    /// One of the user's own identities, or one that they trust.
    pub known: bool,
    pub human: bool,
}

impl Directory {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn by_did(&self, did: &Did) -> Option<&Entry> {
        self.by_did.get(did).map(|index| &self.entries[*index])
    }

    pub fn by_name(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name.as_deref() == Some(name))
    }

    pub fn stand_in_for(&self, did: &Did) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.stands_in_for.as_deref() == Some(did.as_str()))
    }

    /// The user: their first human identity that is still good.
    pub fn person(&self) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.own && entry.human && entry.revoked_at.is_none())
    }

    /// Whether a served agent takes calls from `did` without a chain.
    pub fn admits(&self, did: &Did) -> bool {
        self.by_did(did).is_some_and(|entry| entry.revoked_at.is_none())
    }

    pub fn holds_key_of(&self, did: &Did) -> bool {
        self.by_did(did).is_some_and(|entry| entry.own && entry.revoked_at.is_none())
    }

    pub fn party(&self, did: &Did) -> Party {
        let entry = self.by_did(did);
        let name = entry.and_then(|entry| entry.name.clone()).unwrap_or_else(|| did.short());
        Party { did: did.clone(), name, known: entry.is_some(), human: entry.is_some_and(|entry| entry.human) }
    }

    /// Whether [`Directory::key`] can answer for good, with no need to look further.
    pub fn knows_key_of(&self, did: &Did) -> bool {
        match did.kind() {
            DidKind::SelfCertifying => true,
            DidKind::Rotatable => self.logs.contains_key(did.as_str()),
            _ => self.by_did(did).is_some_and(|entry| entry.public_key.is_some()),
        }
    }

    /// The key that speaks for `did` now. A rotatable DID's comes from its log alone.
    pub fn key(&self, did: &Did) -> std::result::Result<PublicKey, String> {
        let entry = self.by_did(did);
        if entry.is_some_and(|entry| entry.revoked_at.is_some()) {
            return Err(format!("the identity {} has been revoked", self.party(did).name));
        }
        did.key_or(|did| match (did.kind(), entry.and_then(|entry| entry.public_key.as_ref())) {
            (DidKind::Rotatable, _) => self.log(did)?.key().map_err(|error| error.to_string()),
            (_, Some(pinned)) => pinned.parse().map_err(|error| format!("the stored key of {did} is damaged: {error}")),
            (_, None) => {
                Err(format!("no key is known for {did}: trust it with its key, or publish it to your registry"))
            }
        })
    }

    pub fn log(&self, did: &Did) -> std::result::Result<&VerifiedLog, String> {
        let stored = self.logs.get(did.as_str()).ok_or_else(|| format!("no key event log is known for {did}"))?;
        let verify = || {
            let log = self.unverified_log(did)?;
            let controller = log.controller().map(|controller| self.unverified_log(controller)).transpose()?;
            log.verify(did, controller.as_ref()).map_err(|error| error.to_string())
        };
        stored.verified.get_or_init(verify).as_ref().map_err(Clone::clone)
    }

    pub fn unverified_log(&self, did: &Did) -> std::result::Result<KeyEventLog, String> {
        match self.logs.get(did.as_str()) {
            None => Err(format!("no key event log is known for {did}")),
            Some(StoredLog { forked_at: Some(seq), .. }) => {
                Err(format!("{did} is blocked: two logs that differ at event {seq} were seen for it"))
            }
            Some(stored) => KeyEventLog::parse(stored.events.as_bytes()).map_err(|error| error.to_string()),
        }
    }
}

impl Roots for Directory {
    fn trusts(&self, person: &Did) -> bool {
        self.by_did(person).is_some_and(|entry| entry.human && entry.revoked_at.is_none())
    }
}

impl Studio {
    /// Current as of this call, whichever process changed it last.
    pub(crate) async fn directory(&self) -> Result<Arc<Directory>> {
        let version =
            sqlx::query_scalar("SELECT version FROM directory_version").fetch_one(self.store.reader()).await?;
        let cached = self.directory.lock().clone();
        if cached.version == version {
            return Ok(cached);
        }
        let entries: Vec<Entry> =
            sqlx::query_as("SELECT * FROM identities ORDER BY rowid").fetch_all(self.store.reader()).await?;
        let logs: Vec<(String, String, Option<i64>)> =
            sqlx::query_as("SELECT * FROM key_logs").fetch_all(self.store.reader()).await?;
        let directory = Arc::new(Directory {
            version,
            by_did: entries.iter().enumerate().map(|(index, entry)| (entry.did.clone(), index)).collect(),
            entries,
            logs: logs
                .into_iter()
                .map(|(did, events, forked_at)| (did, StoredLog { events, forked_at, verified: OnceLock::new() }))
                .collect(),
        });
        *self.directory.lock() = directory.clone();
        Ok(directory)
    }
}
