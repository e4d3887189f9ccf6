//! Key event logs, which give a `did:aroha:E…` identity its current key.
//!
//! A [`KeyEventLog`] is consistent with itself. Only a [`VerifiedLog`], which has also been held against the DID and
//! the controller's log, gives out a key.

mod event;
mod issue;
mod log;
mod timeline;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ts_rs::TS;

pub use issue::AnchoredLogs;
pub use log::KeyEventLog;
pub use timeline::{KeyChange, KeyTimeline, KeyTimelineEntry};

use crate::{Did, PublicKey};

pub const MAX_LOG_BYTES: usize = 1 << 20;
pub const MAX_LOG_EVENTS: usize = 1024;

/// The `kind` of an inception event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum KelRole {
    Person,
    Agent,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum KelError {
    #[error("a key event log holds at most {MAX_LOG_EVENTS} events and {} MiB", MAX_LOG_BYTES >> 20)]
    TooLarge,
    #[error("this is not a key event log: {0}")]
    Unreadable(String),
    #[error("event {seq} of the key event log is invalid: {cause}")]
    Invalid { seq: usize, cause: String },
    #[error("the key event log belongs to {found}, not {expected}")]
    OtherIdentity { expected: Did, found: Did },
    #[error("the key event log of the controller {0} is needed, and is not available")]
    ControllerUnavailable(Did),
    #[error("the key event log is out of date: its controller has sealed event {0}, which it lacks")]
    Stale(usize),
    #[error("the key event log has forked: its controller sealed a different event {0}")]
    Duplicity(usize),
    #[error("{0} is revoked, and has no key")]
    Revoked(Did),
    #[error("the controller {0} is revoked, so its agents have no key")]
    ControllerRevoked(Did),
}

/// How a verified log relates to the one stored for the same DID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Same,
    /// It extends the stored log and should replace it.
    Longer,
    /// The stored log extends it, and should be used instead.
    Stale,
    /// The logs differ at this event. The DID should be blocked from now on.
    Duplicity {
        seq: usize,
    },
}

#[derive(Clone, Debug)]
pub struct VerifiedLog {
    log: KeyEventLog,
    revoked_controller: Option<Did>,
}

impl KeyEventLog {
    /// Checks that this is the log of `did`. If it names a [controller](Self::controller), that log is always
    /// required: without it, an agent that was revoked could show its old log.
    pub fn verify(self, did: &Did, controller: Option<&KeyEventLog>) -> Result<VerifiedLog, KelError> {
        self.require_did(did)?;
        let Some(named) = self.controller() else { return Ok(VerifiedLog { log: self, revoked_controller: None }) };
        let controller = controller.ok_or_else(|| KelError::ControllerUnavailable(named.clone()))?;
        controller.require_did(named)?;
        if controller.role() != KelRole::Person {
            return Err(KelError::Invalid { seq: 0, cause: "its controller is not a person".to_owned() });
        }
        self.check_seals(controller)?;
        Ok(VerifiedLog { revoked_controller: controller.is_revoked().then(|| named.clone()), log: self })
    }

    fn require_did(&self, did: &Did) -> Result<(), KelError> {
        if self.did() == did {
            return Ok(());
        }
        Err(KelError::OtherIdentity { expected: did.clone(), found: self.did().clone() })
    }

    /// Anyone can append an unsealed controller event, so those are refused before they can count as a fork.
    fn check_seals(&self, controller: &KeyEventLog) -> Result<(), KelError> {
        let seals: Vec<_> = controller.seals.iter().filter(|seal| seal.did == *self.did()).collect();
        for entry in self.entries.iter().filter(|entry| entry.change.needs_seal()) {
            if !seals.iter().any(|seal| seal.seq == entry.seq && seal.digest == entry.digest) {
                let cause = "it claims the controller's authority, but the controller has not sealed it".to_owned();
                return Err(KelError::Invalid { seq: entry.seq, cause });
            }
        }
        seals.iter().try_for_each(|seal| match self.entries.get(seal.seq) {
            None => Err(KelError::Stale(seal.seq)),
            Some(entry) if entry.digest != seal.digest => Err(KelError::Duplicity(seal.seq)),
            Some(_) => Ok(()),
        })
    }
}

impl VerifiedLog {
    pub fn log(&self) -> &KeyEventLog {
        &self.log
    }

    /// The only key that counts: whatever an earlier key signed is void.
    pub fn key(&self) -> Result<PublicKey, KelError> {
        let keys = self.log.keys.as_ref().ok_or_else(|| KelError::Revoked(self.log.did().clone()))?;
        match &self.revoked_controller {
            Some(controller) => Err(KelError::ControllerRevoked(controller.clone())),
            None => Ok(keys.current),
        }
    }

    pub fn compare(&self, stored: &KeyEventLog) -> Standing {
        let (offered, stored) = (&self.log.entries, &stored.entries);
        match offered.iter().zip(stored).position(|(offered, stored)| offered.digest != stored.digest) {
            Some(seq) => Standing::Duplicity { seq },
            None if offered.len() > stored.len() => Standing::Longer,
            None if offered.len() < stored.len() => Standing::Stale,
            None => Standing::Same,
        }
    }
}

fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("E{}", bs58::encode(Sha256::digest(bytes)).into_string())
}
