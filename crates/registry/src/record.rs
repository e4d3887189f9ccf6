//! What a registry knows about an agent, for both the hub and the client.

use protocol::Did;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

const MAX_INDEXED_CAPABILITIES: usize = 50;

/// Unsigned, and so only the registry's word. Times are Unix milliseconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RegistryRecord {
    pub did: Did,
    pub did_hash: String,
    #[serde(rename = "manifestCID")]
    pub manifest_cid: String,
    pub public_key_b64: String,
    pub endpoint_url: Option<String>,
    #[serde(default)]
    pub capability_ids: Vec<String>,
    #[serde(default)]
    pub visibility: RecordVisibility,
    pub active: Option<bool>,
    /// 0 to 10,000.
    pub reputation_score: Option<u32>,
    pub published_by: Option<String>,
    #[ts(type = "number | null")]
    pub registered_at: Option<i64>,
    #[ts(type = "number | null")]
    pub last_updated_at: Option<i64>,
    pub key_version: Option<u32>,
    #[ts(type = "number | null")]
    pub key_rotated_at: Option<i64>,
}

/// Hides the record. It does not protect the agent's endpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "camelCase")]
#[sqlx(rename_all = "camelCase")]
pub enum RecordVisibility {
    #[default]
    Public,
    /// Resolved by anyone, and listed only to its owner.
    Unlisted,
    Private,
}

/// The searchable part of a manifest of any shape.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ListingText {
    pub name: Option<String>,
    pub description: Option<String>,
    /// Their ids.
    pub capabilities: Vec<String>,
    #[serde(skip)]
    capability_names: Vec<String>,
}

impl ListingText {
    pub(crate) fn of(manifest: &Value) -> Self {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let each = |member: &str| {
            manifest["capabilities"].as_array().into_iter().flatten().filter_map(|entry| text(&entry[member])).collect()
        };
        Self {
            name: text(&manifest["name"]),
            description: text(&manifest["description"]),
            capabilities: each("id"),
            capability_names: each("name"),
        }
    }

    pub(crate) fn searchable(&self) -> String {
        let parts = self.name.iter().chain(&self.description).chain(&self.capabilities).chain(&self.capability_names);
        parts.map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    /// The ids that registries put in a record's `capabilityIds`.
    pub(crate) fn indexed_ids(&self) -> Vec<&str> {
        let plain = |id: &&str| {
            (1..=64).contains(&id.len())
                && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
        };
        self.capabilities.iter().map(String::as_str).filter(plain).take(MAX_INDEXED_CAPABILITIES).collect()
    }
}

/// A search finds the agents that have, for each of its words, a word that starts with it.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// What a registrant signs to show that it holds the key.
pub(crate) fn ownership_statement(did: &Did, nonce: &str) -> String {
    protocol::canonical::jcs(&json!({"action": "prove-ownership", "did": did, "nonce": nonce}))
}
