//! A log as the window shows it.

use serde::Serialize;
use ts_rs::TS;

use super::{KelRole, VerifiedLog};
use crate::{Did, PublicKey, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct KeyTimeline {
    pub did: Did,
    pub role: KelRole,
    /// Named by the agent, with or without that person's consent.
    pub claimed_controller: Option<Did>,
    pub controller_revoked: bool,
    /// Absent once the identity or its controller is revoked.
    pub current_key: Option<PublicKey>,
    /// Oldest first.
    pub entries: Vec<KeyTimelineEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct KeyTimelineEntry {
    pub seq: usize,
    /// As the event's author stated it. Only `seq` orders events.
    pub at: Timestamp,
    pub digest: String,
    pub change: KeyChange,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum KeyChange {
    Created { key: PublicKey },
    Rotated { key: PublicKey },
    Recovered { key: PublicKey },
    Revoked { by_controller: bool, reason: Option<String> },
    Anchored { agents: Vec<Did> },
}

impl KeyChange {
    pub(super) fn needs_seal(&self) -> bool {
        matches!(self, Self::Recovered { .. } | Self::Revoked { by_controller: true, .. })
    }
}

impl VerifiedLog {
    pub fn timeline(&self) -> KeyTimeline {
        KeyTimeline {
            did: self.log.did().clone(),
            role: self.log.role(),
            claimed_controller: self.log.controller().cloned(),
            controller_revoked: self.revoked_controller.is_some(),
            current_key: self.key().ok(),
            entries: self.log.entries.clone(),
        }
    }
}
