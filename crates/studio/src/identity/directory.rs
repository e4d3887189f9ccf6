//! Everyone the Studio knows, as one snapshot that answers without I/O.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use authority::Roots;
use protocol::kel::{KeyEventLog, KeyTimeline, VerifiedLog};
use protocol::{Did, DidKind, PublicKey};
use serde::{Deserialize, Serialize};
use store::{Pooled, Store};
use ts_rs::TS;

use super::Entry;
use crate::{Result, Studio};

/// Once this many requests come together, a pause lets more join, and they share their later reads and commits too.
const CROWD: usize = 4;
const CROWD_PAUSE: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(crate) struct Directory {
    pub version: i64,
    /// Oldest first.
    entries: Vec<Entry>,
    by_did: HashMap<Did, usize>,
    logs: HashMap<Did, StoredLog>,
}

/// A row of `key_logs`.
#[derive(Clone, Serialize, Deserialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub(super) struct LogRow {
    #[sqlx(try_from = "String")]
    pub did: Did,
    pub events: String,
    pub forked_at: Option<i64>,
}

struct StoredLog {
    row: LogRow,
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

    /// `name`, or if that is taken, the first of `name 2`, `name 3`… that is not.
    pub(super) fn free_name(&self, name: &str) -> String {
        let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name} {number}")));
        names.find(|name| self.by_name(name).is_none()).unwrap_or_default()
    }

    pub fn is_revoked(&self, did: &Did) -> bool {
        self.by_did(did).is_some_and(|entry| entry.revoked_at.is_some())
    }

    pub fn require_unrevoked(&self, did: &Did) -> std::result::Result<(), String> {
        match self.is_revoked(did) {
            true => Err(format!("the identity {} has been revoked", self.party(did).name)),
            false => Ok(()),
        }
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
            _ if self.is_revoked(did) => true,
            // Anyone else's log may have grown since it was stored.
            DidKind::Rotatable => self.holds_key_of(did),
            _ => self.by_did(did).is_some_and(|entry| entry.public_key.is_some()),
        }
    }

    /// The key that speaks for `did` now. A rotatable DID's comes from its log alone.
    pub fn key(&self, did: &Did) -> std::result::Result<PublicKey, String> {
        let entry = self.by_did(did);
        self.require_unrevoked(did)?;
        did.key_or(|did| match (did.kind(), entry.and_then(|entry| entry.public_key.as_ref())) {
            (DidKind::Rotatable, _) => self.log(did)?.key().map_err(|error| error.to_string()),
            (_, Some(pinned)) => pinned.parse().map_err(|error| format!("the stored key of {did} is damaged: {error}")),
            (_, None) => {
                Err(format!("no key is known for {did}: trust it with its key, or publish it to your registry"))
            }
        })
    }

    pub fn log(&self, did: &Did) -> std::result::Result<&VerifiedLog, String> {
        let stored = self.stored_log(did)?;
        let verify = || verify(did, |did| self.unverified_log(did));
        stored.verified.get_or_init(verify).as_ref().map_err(Clone::clone)
    }

    pub fn unverified_log(&self, did: &Did) -> std::result::Result<KeyEventLog, String> {
        self.stored_log(did)?.row.unforked()
    }

    /// Given even after a fork, since people then need it most.
    pub(super) fn timeline(&self, did: &Did) -> std::result::Result<KeyTimeline, String> {
        let timeline = verify(did, |did| self.stored_log(did)?.row.parse())?.timeline();
        Ok(KeyTimeline { current_key: self.key(did).ok(), ..timeline })
    }

    pub(super) fn forked_at(&self, did: &Did) -> Option<i64> {
        self.logs.get(did)?.row.forked_at
    }

    pub(super) fn log_rows(&self) -> impl Iterator<Item = &LogRow> {
        self.logs.values().map(|stored| &stored.row)
    }

    pub(super) fn stored_events(&self, did: &Did) -> std::result::Result<KeyEventLog, String> {
        self.stored_log(did)?.row.parse()
    }

    fn stored_log(&self, did: &Did) -> std::result::Result<&StoredLog, String> {
        self.logs.get(did).ok_or_else(|| format!("no key event log is known for {did}"))
    }
}

fn verify(
    did: &Did,
    read: impl Fn(&Did) -> std::result::Result<KeyEventLog, String>,
) -> std::result::Result<VerifiedLog, String> {
    let log = read(did)?;
    let controller = log.controller().map(read).transpose()?;
    log.verify(did, controller.as_ref()).map_err(|error| error.to_string())
}

impl LogRow {
    pub fn parse(&self) -> std::result::Result<KeyEventLog, String> {
        KeyEventLog::parse(self.events.as_bytes()).map_err(|error| error.to_string())
    }

    pub fn unforked(&self) -> std::result::Result<KeyEventLog, String> {
        self.forked_at.map_or_else(|| self.parse(), |seq| Err(fork_alarm(&self.did, seq)))
    }
}

pub(super) fn fork_alarm(did: &Did, seq: impl std::fmt::Display) -> String {
    format!("{did} is blocked: its key event log has forked, as two logs that differ at event {seq} were seen for it")
}

impl Roots for Directory {
    fn trusts(&self, person: &Did) -> bool {
        self.by_did(person).is_some_and(|entry| entry.human && entry.revoked_at.is_none())
    }
}

pub(crate) struct DirectoryReader {
    at_once: Pooled<(), Result<Arc<Directory>>>,
    for_requests: Pooled<(), Result<Arc<Directory>>>,
}

impl DirectoryReader {
    pub fn new(store: &Store) -> Self {
        let (store, cached) = (store.clone(), Arc::<tokio::sync::Mutex<Arc<Directory>>>::default());
        let read = move |_| {
            let (store, cached) = (store.clone(), cached.clone());
            async move { refresh(&store, &mut *cached.lock().await).await }
        };
        let pause = |askers| if askers < CROWD { Duration::ZERO } else { CROWD_PAUSE };
        Self { at_once: Pooled::new(read.clone()), for_requests: Pooled::pausing(pause, read) }
    }
}

async fn refresh(store: &Store, cached: &mut Arc<Directory>) -> Result<Arc<Directory>> {
    let version = sqlx::query_scalar("SELECT version FROM directory_version").fetch_one(store.reader()).await?;
    if cached.version != version {
        // One transaction, so that a rotation is seen in both tables or in neither.
        let mut snapshot = store.reader().begin().await?;
        let entries: Vec<Entry> =
            sqlx::query_as("SELECT * FROM identities ORDER BY rowid").fetch_all(&mut *snapshot).await?;
        let logs: Vec<LogRow> = sqlx::query_as("SELECT * FROM key_logs").fetch_all(&mut *snapshot).await?;
        snapshot.commit().await?;
        *cached = Arc::new(Directory {
            version,
            by_did: entries.iter().enumerate().map(|(index, entry)| (entry.did.clone(), index)).collect(),
            entries,
            logs: logs.into_iter().map(|row| (row.did.clone(), StoredLog { row, verified: OnceLock::new() })).collect(),
        });
    }
    Ok(cached.clone())
}

impl Studio {
    /// Current as of this call, whichever process changed it last.
    pub(crate) async fn directory(&self) -> Result<Arc<Directory>> {
        self.directory.at_once.ask(()).await?
    }

    /// The same, as a server's first step with a request. A busy server waits a moment for others.
    pub(crate) async fn directory_for_request(&self) -> Result<Arc<Directory>> {
        self.directory.for_requests.ask(()).await?
    }
}
