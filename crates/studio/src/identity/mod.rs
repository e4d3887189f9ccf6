//! The identities whose keys we hold, and those that the user trusts.

mod directory;
mod lookup;

use protocol::key_file::{self, KeyFormat};
use protocol::mandate::Signer;
use protocol::{Did, DidKind, PublicKey, SecretKey, Timestamp};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use directory::Party;
pub(crate) use directory::{Directory, Entry};

use crate::project::Agent;
use crate::{Error, Result, Studio, Topic, now};

/// What the user's own identity is called unless they name it.
pub(crate) const DEFAULT_PERSON: &str = "me";
const LONGEST_NAME: usize = 80;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub name: String,
    pub did: Did,
    pub public_key_b64: Option<String>,
    pub kind: DidKind,
    pub human: bool,
    /// We hold its key. Otherwise it is someone the user trusts.
    pub own: bool,
    pub stands_in_for: Option<String>,
    pub created_at: Timestamp,
    pub revoked: bool,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct NewIdentity {
    pub name: String,
    pub human: bool,
    /// A named DID such as `did:aroha:studio:planner`. Without one the DID is self-certifying.
    pub did: Option<String>,
}

/// The identity that an agent runs under.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentIdentity {
    pub party: Party,
    /// The file names a DID whose key we lack, so this local identity answers for it and never publishes.
    pub stand_in: bool,
}

impl From<&Entry> for Identity {
    fn from(entry: &Entry) -> Self {
        Self {
            name: entry.name.clone().unwrap_or_else(|| entry.did.short()),
            did: entry.did.clone(),
            public_key_b64: entry.public_key.clone(),
            kind: entry.did.kind(),
            human: entry.human,
            own: entry.own,
            stands_in_for: entry.stands_in_for.clone(),
            created_at: Timestamp::from_millis(entry.created_at),
            revoked: entry.revoked_at.is_some(),
        }
    }
}

fn key_secret(key: &PublicKey) -> String {
    format!("key/{key}")
}

impl Studio {
    pub async fn identities(&self) -> Result<Vec<Identity>> {
        Ok(self.directory().await?.entries().iter().map(Identity::from).collect())
    }

    pub async fn create_identity(&self, new: NewIdentity) -> Result<Identity> {
        if new.human {
            // A local human is a trusted root.
            self.require_person("making a human identity").await?;
        }
        let key = SecretKey::generate();
        let did = match new.did.as_deref().map(str::trim).filter(|did| !did.is_empty()) {
            None => Did::from_key(&key.public()),
            Some(text) => Some(text.parse::<Did>().map_err(Error::bad_input)?)
                .filter(|did| did.kind() == DidKind::Named)
                .ok_or_else(|| {
                    Error::bad_input(format!("{text} is not a named DID; write one like did:aroha:studio:planner"))
                })?,
        };
        self.add_own_identity(Entry::own(&new.name, did, &key.public(), new.human), &key).await
    }

    /// The key is safe in the vault before the row that needs it exists.
    async fn add_own_identity(&self, entry: Entry, key: &SecretKey) -> Result<Identity> {
        self.check_is_new(&entry).await?;
        self.store_key(key).await?;
        self.insert_identity(&entry).await
    }

    async fn check_is_new(&self, entry: &Entry) -> Result<()> {
        let directory = self.directory().await?;
        if let Some(name) = &entry.name {
            if name.is_empty()
                || name.chars().count() > LONGEST_NAME
                || name.starts_with("did:")
                || name.contains(char::is_control)
            {
                return Err(Error::bad_input(format!(
                    "a name has 1 to {LONGEST_NAME} characters on one line, and does not start with did:"
                )));
            }
            if directory.by_name(name).is_some() {
                return Err(Error::refused(format!("there is already an identity named {name}")));
            }
        }
        match directory.by_did(&entry.did) {
            Some(_) => {
                Err(Error::refused(format!("{} is already here, as {}", entry.did, directory.party(&entry.did).name)))
            }
            None => Ok(()),
        }
    }

    async fn insert_identity(&self, entry: &Entry) -> Result<Identity> {
        let inserted = sqlx::query("INSERT OR IGNORE INTO identities VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(entry.did.as_str())
            .bind(&entry.name)
            .bind(entry.own)
            .bind(entry.human)
            .bind(&entry.public_key)
            .bind(&entry.next_key)
            .bind(&entry.stands_in_for)
            .bind(entry.created_at)
            .bind(entry.revoked_at)
            .execute(self.store.writer())
            .await?;
        if inserted.rows_affected() == 0 {
            return Err(Error::refused("an identity with that name or DID was added at the same moment"));
        }
        self.notices.changed(Topic::Identities);
        Ok(entry.into())
    }

    async fn store_key(&self, key: &SecretKey) -> Result<()> {
        self.set_secret(&key_secret(&key.public()), key_file::export_secret(key, KeyFormat::Hex).trim().into()).await
    }

    async fn load_key(&self, public: &PublicKey) -> Result<SecretKey> {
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

    /// The user's own DID, made on first use.
    pub(crate) async fn person(&self) -> Result<Did> {
        self.find_or_make(DEFAULT_PERSON, true, None, Directory::person).await
    }

    /// `who` if given, and otherwise the user.
    pub(crate) async fn who_or_person(&self, who: Option<&str>) -> Result<Did> {
        match who {
            Some(who) => self.who(who).await,
            None => self.person().await,
        }
    }

    /// The DID that an identity's name, a project agent's name or a DID stands for.
    pub(crate) async fn who(&self, who: &str) -> Result<Did> {
        let (who, directory) = (who.trim(), self.directory().await?);
        if who.starts_with("did:") {
            let did: Did = who.parse().map_err(Error::bad_input)?;
            let is_stood_in_for = directory.stand_in_for(&did).is_some()
                && self.project.agent_with_did(&did).is_some_and(|agent| agent.is_local());
            return Ok(directory
                .stand_in_for(&did)
                .filter(|_| is_stood_in_for && !directory.holds_key_of(&did))
                .map_or(did, |entry| entry.did.clone()));
        }
        match (self.project.has_agent(who), directory.by_name(who)) {
            (_, Some(entry)) if entry.human => Ok(entry.did.clone()),
            (true, _) => self.did_of(&*self.project.agent(who)?).await,
            (false, Some(entry)) => Ok(entry.did.clone()),
            (false, None) if who == DEFAULT_PERSON => self.person().await,
            (false, None) => {
                Err(Error::bad_input(format!("{who:?} is not a DID, an identity's name or an agent of this project")))
            }
        }
    }

    /// The DID that `agent` acts as. One that runs here gets an identity, or a stand-in, on first use.
    pub(crate) async fn did_of(&self, agent: &Agent) -> Result<Did> {
        let stated = agent.manifest.did.as_ref();
        if !agent.is_local() {
            return stated.cloned().ok_or_else(|| {
                Error::refused(format!(
                    "the remote agent {} has no did in its file, so no mandate can name it",
                    agent.name
                ))
            });
        }
        let name = stated.map_or_else(|| agent.name.clone(), |_| format!("{} (stand-in)", agent.name));
        self.find_or_make(&name, false, stated, |directory| directory.entry_of(agent)).await
    }

    async fn find_or_make(
        &self,
        name: &str,
        human: bool,
        stands_in_for: Option<&Did>,
        find: impl Fn(&Directory) -> Option<&Entry>,
    ) -> Result<Did> {
        let directory = self.directory().await?;
        if let Some(entry) = find(&directory) {
            return Ok(entry.did.clone());
        }
        // An agent is found again by its exact name; the others may take a number.
        let numbered = (2..).map(|number| format!("{name} {number}")).take_while(|_| human || stands_in_for.is_some());
        let name = std::iter::once(name.to_owned()).chain(numbered).find(|name| directory.by_name(name).is_none()).ok_or_else(|| {
            Error::refused(format!("the name {name} belongs to a person or to someone you trust; rename the agent's file, or give it a did"))
        })?;
        let key = SecretKey::generate();
        let entry = Entry {
            stands_in_for: stands_in_for.map(Did::to_string),
            ..Entry::own(&name, Did::from_key(&key.public()), &key.public(), human)
        };
        let made = self.add_own_identity(entry, &key).await;
        // Another process may have made it first, and then that one counts.
        find(&*self.directory().await?).map_or_else(|| made.map(|identity| identity.did), |entry| Ok(entry.did.clone()))
    }
}

impl Entry {
    fn own(name: &str, did: Did, key: &PublicKey, human: bool) -> Self {
        Self {
            did,
            name: Some(name.trim().to_owned()),
            own: true,
            human,
            public_key: Some(key.to_string()),
            next_key: None,
            stands_in_for: None,
            created_at: now().millis(),
            revoked_at: None,
        }
    }
}

impl Directory {
    /// The identity that `agent` runs under, if it has one yet. An agent file can never borrow a person's.
    fn entry_of(&self, agent: &Agent) -> Option<&Entry> {
        let is_usable = |entry: &&Entry| entry.own && !entry.human;
        match &agent.manifest.did {
            Some(did) => self.by_did(did).filter(is_usable).or_else(|| self.stand_in_for(did)),
            None => self.by_name(&agent.name).filter(is_usable),
        }
    }

    pub(crate) fn identity_of(&self, agent: &Agent) -> Option<AgentIdentity> {
        if !agent.is_local() {
            return agent.manifest.did.as_ref().map(|did| AgentIdentity { party: self.party(did), stand_in: false });
        }
        self.entry_of(agent)
            .map(|entry| AgentIdentity { party: self.party(&entry.did), stand_in: entry.stands_in_for.is_some() })
    }
}
