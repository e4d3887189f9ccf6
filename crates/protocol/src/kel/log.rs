//! Replaying a log: every rule that needs nothing but the log itself.

use serde_json::Value;

use super::event::{Event, Keys, Seal};
use super::{KelError, KelRole, KeyChange, KeyTimelineEntry, MAX_LOG_BYTES, MAX_LOG_EVENTS, digest};
use crate::json::parse_strict;
use crate::{Did, PublicKey};

/// A log whose events chain and whose signatures hold. It gives no key until it is [verified](Self::verify).
#[derive(Clone, Debug)]
pub struct KeyEventLog {
    did: Did,
    role: KelRole,
    controller: Option<Did>,
    events: Vec<Value>,
    pub(super) entries: Vec<KeyTimelineEntry>,
    pub(super) seals: Vec<Seal>,
    /// `None` once revoked.
    pub(super) keys: Option<Keys>,
}

impl KeyEventLog {
    /// Reads a JSON array of events.
    pub fn parse(json: &[u8]) -> Result<Self, KelError> {
        if json.len() > MAX_LOG_BYTES {
            return Err(KelError::TooLarge);
        }
        match parse_strict(json).map_err(|error| KelError::Unreadable(error.to_string()))? {
            Value::Array(events) => Self::from_events(&events),
            _ => Err(KelError::Unreadable("it must be a JSON array of events".to_owned())),
        }
    }

    pub fn from_events(events: &[Value]) -> Result<Self, KelError> {
        check_size(events)?;
        let (first, later) = events.split_first().ok_or_else(|| KelError::Unreadable("it is empty".to_owned()))?;
        let mut log = Self::from_inception(first).map_err(|cause| KelError::Invalid { seq: 0, cause })?;
        later.iter().try_for_each(|event| log.push(event))?;
        Ok(log)
    }

    /// The DID that the first event hashes to.
    pub fn did(&self) -> &Did {
        &self.did
    }

    pub fn role(&self) -> KelRole {
        self.role
    }

    /// The person who may recover or revoke this agent. It is the agent's own claim, and no sign that they agreed.
    pub fn controller(&self) -> Option<&Did> {
        self.controller.as_ref()
    }

    pub fn is_revoked(&self) -> bool {
        self.keys.is_none()
    }

    /// The events exactly as they were signed.
    pub fn events(&self) -> &[Value] {
        &self.events
    }

    /// What [`parse`](Self::parse) reads.
    pub fn to_json(&self) -> String {
        Value::from(self.events()).to_string()
    }

    pub(super) fn extended(&self, event: &Value) -> Result<Self, KelError> {
        let mut log = self.clone();
        log.push(event)?;
        check_size(&log.events)?;
        Ok(log)
    }

    pub(super) fn last_digest(&self) -> &str {
        self.entries.last().map_or("", |entry| &entry.digest)
    }

    fn from_inception(value: &Value) -> Result<Self, String> {
        let event = Event::new(value)?;
        let members = event.members;
        if members.text("type")? != "inception" {
            return Err("a log must start with an inception".to_owned());
        }
        let role = match members.text("kind")? {
            "person" if members.has("controller") => return Err("a person has no controller".to_owned()),
            "person" => KelRole::Person,
            "agent" => KelRole::Agent,
            _ => return Err("kind must be person or agent".to_owned()),
        };
        let controller = members.has("controller").then(|| members.rotatable_did("controller")).transpose()?;
        let (keys, at, digest) = (members.keys()?, members.time("createdAt")?, event.digest());
        event.require_signature(&keys.current, "its own key")?;
        Ok(Self {
            did: Did::from_inception_digest(&digest),
            role,
            controller,
            events: vec![value.clone()],
            entries: vec![KeyTimelineEntry { seq: 0, at, digest, change: KeyChange::Created { key: keys.current } }],
            seals: Vec::new(),
            keys: Some(keys),
        })
    }

    fn push(&mut self, value: &Value) -> Result<(), KelError> {
        let seq = self.events.len();
        let entry = self.apply(seq, value).map_err(|cause| KelError::Invalid { seq, cause })?;
        self.entries.push(entry);
        self.events.push(value.clone());
        Ok(())
    }

    fn apply(&mut self, seq: usize, value: &Value) -> Result<KeyTimelineEntry, String> {
        let before = self.keys.clone().ok_or("nothing may follow a revocation")?;
        let event = Event::new(value)?;
        let members = event.members;
        if members.text("did")? != self.did.as_str() {
            return Err("it names another DID".to_owned());
        }
        if members.index("seq")? != seq {
            return Err("its seq is out of order".to_owned());
        }
        if members.text("prior")? != self.last_digest() {
            return Err("prior is not the digest of the event before it".to_owned());
        }
        let at = members.time("at")?;
        let change = match members.text("type")? {
            "rotate" => {
                let keys = members.keys()?;
                require_next_key(&event, &keys.current, &before)?;
                KeyChange::Rotated { key: self.keys.insert(keys).current }
            }
            "recover" => {
                self.require_controller_form(&event)?;
                KeyChange::Recovered { key: self.keys.insert(members.keys()?).current }
            }
            "revoke" => self.revoke_by(&event, &before)?,
            "anchor" if self.role == KelRole::Person => {
                let seals = members.seals()?;
                event.require_signature(&before.current, "the current key")?;
                let agents = seals.iter().map(|seal| seal.did.clone()).collect();
                self.seals.extend(seals);
                KeyChange::Anchored { agents }
            }
            "anchor" => return Err("only a person can anchor".to_owned()),
            _ => return Err("its type must be rotate, recover, revoke or anchor".to_owned()),
        };
        Ok(KeyTimelineEntry { seq, at, digest: event.digest(), change })
    }

    fn revoke_by(&mut self, event: &Event, before: &Keys) -> Result<KeyChange, String> {
        let members = event.members;
        let reason = members.has("reason").then(|| members.text("reason").map(str::to_owned)).transpose()?;
        let by_controller = members.text("auth")? != "next-key";
        if by_controller {
            self.require_controller_form(event)?;
        } else {
            require_next_key(event, &members.key("revealedKey")?, before)?;
        }
        self.keys = None;
        Ok(KeyChange::Revoked { by_controller, reason })
    }

    /// The seal itself is in the controller's log, and is checked by `verify`.
    fn require_controller_form(&self, event: &Event) -> Result<(), String> {
        if event.members.text("auth")? != "controller" {
            Err("its auth is not one that this type of event allows".to_owned())
        } else if self.controller.is_none() {
            Err("it needs a controller, and this identity has none".to_owned())
        } else if event.members.has("sig") {
            Err("an event sealed by the controller carries no signature".to_owned())
        } else {
            Ok(())
        }
    }
}

fn require_next_key(event: &Event, revealed: &PublicKey, before: &Keys) -> Result<(), String> {
    if digest(revealed.as_bytes()) != before.next_digest {
        return Err("its key is not the next key that the log committed to".to_owned());
    }
    event.require_signature(revealed, "the next key")
}

fn check_size(events: &[Value]) -> Result<(), KelError> {
    let fits =
        events.len() <= MAX_LOG_EVENTS && serde_json::to_vec(events).is_ok_and(|json| json.len() <= MAX_LOG_BYTES);
    if fits { Ok(()) } else { Err(KelError::TooLarge) }
}
