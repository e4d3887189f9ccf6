//! DID documents. They are unsigned, so one is only as trustworthy as the place it came from.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::json::parse_strict;
use crate::keys::KeyError;
use crate::{Did, DidKind, PublicKey, Timestamp};

pub const MAX_DOCUMENT_BYTES: usize = 64 * 1024;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DocumentError {
    #[error("a DID document is at most {} KiB", MAX_DOCUMENT_BYTES / 1024)]
    TooLarge,
    #[error("this is not a DID document: {0}")]
    Unreadable(String),
    #[error("the DID document describes {found}, not {expected}")]
    OtherIdentity { expected: Did, found: Did },
    #[error("{0} proves its own key, so none is taken from a document")]
    ProvesOwnKey(Did),
    #[error("the DID document has no verification method {0:?}")]
    NoMethod(String),
    #[error("the DID document's key is unusable: {0}")]
    Key(#[from] KeyError),
    #[error("the DID document lists the key {0} as revoked")]
    Revoked(String),
}

/// The document for an identity with one key, which takes protocol messages at `endpoint`.
pub fn build(did: &Did, key: &PublicKey, endpoint: &str, now: Timestamp) -> Value {
    let method = format!("{did}#key-1");
    json!({
        "@context": ["https://www.w3.org/ns/did/v1", "https://w3id.org/security/suites/ed25519-2020/v1"],
        "id": did,
        "verificationMethod": [{
            "id": method,
            "type": "Ed25519VerificationKey2020",
            "controller": did,
            "publicKeyMultibase": key.multibase(),
        }],
        "authentication": [method],
        "assertionMethod": [method],
        "keyAgreement": [method],
        "service": [{"id": format!("{did}#aroha"), "type": "ArohaEndpoint", "serviceEndpoint": endpoint}],
        "created": now,
        "updated": now,
    })
}

/// The members of a document that decide its keys.
#[derive(Clone, Debug)]
pub struct DidDocument(pub(crate) Members);

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Members {
    id: Did,
    pub verification_method: Vec<Method>,
    revoked_keys: Option<Vec<RevokedKey>>,
    key_history: Option<Vec<Rotation>>,
    controller_recoveries: Option<Vec<Recovery>>,
    pub aroha_web: Option<Value>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Method {
    pub id: String,
    /// Empty for a kind of key that Aroha does not use, which must not spoil the others.
    #[serde(default)]
    pub public_key_multibase: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RevokedKey {
    key_multibase: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rotation {
    rotated_at: Timestamp,
    trust_after: Timestamp,
    predecessor_key: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Recovery {
    new_key_multibase: String,
    recovered_at: Timestamp,
}

impl DidDocument {
    /// Reads the document that was fetched for `did`.
    pub fn parse(did: &Did, json: &[u8]) -> Result<Self, DocumentError> {
        if json.len() > MAX_DOCUMENT_BYTES {
            return Err(DocumentError::TooLarge);
        }
        let members: Members = read(&parse_strict(json).map_err(unreadable)?)?;
        if members.id != *did {
            return Err(DocumentError::OtherIdentity { expected: did.clone(), found: members.id });
        }
        Ok(Self(members))
    }

    /// The key for a proof whose `verificationMethod` is `method`. Only a named or foreign DID takes its key this way.
    pub fn key_for_proof(&self, method: Option<&str>, now: Timestamp) -> Result<PublicKey, DocumentError> {
        if !matches!(self.0.id.kind(), DidKind::Named | DidKind::Foreign) {
            return Err(DocumentError::ProvesOwnKey(self.0.id.clone()));
        }
        let (index, method) = self.method(method)?;
        let listed = method.public_key_multibase.as_str();
        self.usable_key(if index == 0 { self.first_key_in_force(listed, now) } else { listed })
    }

    /// The method that a proof names, and its place in the list.
    pub(crate) fn method(&self, named: Option<&str>) -> Result<(usize, &Method), DocumentError> {
        let absolute = |id: &str| if id.starts_with('#') { format!("{}{id}", self.0.id) } else { id.to_owned() };
        let (wanted, default) = (named.filter(|id| !id.is_empty()).map(absolute), absolute("#key-1"));
        let methods = || self.0.verification_method.iter().enumerate();
        let found = methods().find(|(_, method)| Some(absolute(&method.id)) == wanted);
        let wanted = wanted.unwrap_or_else(|| default.clone());
        found.or_else(|| methods().next().filter(|_| wanted == default)).ok_or(DocumentError::NoMethod(wanted))
    }

    pub(crate) fn usable_key(&self, multibase: &str) -> Result<PublicKey, DocumentError> {
        let key = PublicKey::from_multibase(multibase)?;
        let revoked = self.0.revoked_keys.iter().flatten().any(|revoked| revoked.key_multibase == multibase);
        if revoked { Err(DocumentError::Revoked(multibase.to_owned())) } else { Ok(key) }
    }

    /// A rotation waits out its cool-down, in case a thief made it. A key that the controller installed does not.
    fn first_key_in_force<'a>(&'a self, listed: &'a str, now: Timestamp) -> &'a str {
        let history = self.0.key_history.as_deref().unwrap_or_default();
        let recovered = self.0.controller_recoveries.iter().flatten().next().is_some_and(|recovery| {
            recovery.new_key_multibase == listed
                && history.first().is_none_or(|rotation| recovery.recovered_at >= rotation.rotated_at)
        });
        let waiting = history.iter().take_while(|rotation| !recovered && now < rotation.trust_after);
        waiting.last().map_or(listed, |rotation| &rotation.predecessor_key)
    }
}

pub(crate) fn read<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, DocumentError> {
    serde_path_to_error::deserialize(value).map_err(unreadable)
}

fn unreadable(error: impl ToString) -> DocumentError {
    DocumentError::Unreadable(error.to_string())
}
