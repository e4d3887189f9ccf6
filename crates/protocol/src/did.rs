//! Identifiers, classified by syntax alone.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha3::{Digest, Keccak256};
use ts_rs::TS;

use crate::keys::{KeyError, PublicKey};

const PREFIX: &str = "did:aroha:";
pub(crate) const WEB_PREFIX: &str = "did:aroha-web:";

/// A party's identifier. Other SDKs sign for any non-empty string, so deserialising takes that too;
/// what a person types goes through `FromStr`, which holds it to a grammar.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(try_from = "String")]
#[ts(type = "string")]
pub struct Did(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum DidKind {
    /// `did:aroha:E…`: the key is the current one in its verified event log.
    Rotatable,
    /// `did:aroha:z…`: the DID is the key.
    SelfCertifying,
    /// Any other `did:aroha:…`: the key is pinned or comes from a trusted registry.
    Named,
    /// `did:aroha-web:…`: the key comes from HTTPS and DNS.
    Web,
    Foreign,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DidError {
    #[error("a DID cannot be empty")]
    Empty,
    #[error("{0:?} is not an Aroha DID: it must start with did:aroha: or did:aroha-web:")]
    Method(String),
    #[error(
        "{0:?} is not a DID: each part must start with a letter or digit, and use only those, - and _ (63 at most)"
    )]
    Name(String),
}

impl Did {
    pub fn from_key(key: &PublicKey) -> Self {
        Self(format!("{PREFIX}{}", key.multibase()))
    }

    pub(crate) fn from_inception_digest(digest: &str) -> Self {
        Self(format!("{PREFIX}{digest}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn kind(&self) -> DidKind {
        if self.payload('E').is_some() {
            DidKind::Rotatable
        } else if self.payload('z').is_some() {
            DidKind::SelfCertifying
        } else if self.0.starts_with(PREFIX) {
            DidKind::Named
        } else if self.0.starts_with(WEB_PREFIX) {
            DidKind::Web
        } else {
            DidKind::Foreign
        }
    }

    /// The key that a self-certifying DID spells, or `None` for every other kind.
    pub fn embedded_key(&self) -> Option<Result<PublicKey, KeyError>> {
        self.payload('z').map(|bytes| PublicKey::from_bytes(&bytes))
    }

    /// The key that speaks for this DID. `look_up` is never asked about a self-certifying one.
    pub fn key_or(&self, look_up: impl FnOnce(&Self) -> Result<PublicKey, String>) -> Result<PublicKey, String> {
        self.embedded_key().map_or_else(|| look_up(self), |key| key.map_err(|error| error.to_string()))
    }

    /// The registry's `didHash`: Ethereum's Keccak-256, not SHA3-256.
    pub fn registry_hash(&self) -> String {
        format!("0x{}", hex::encode(Keccak256::digest(&self.0)))
    }

    /// Shortened in the middle, for messages.
    pub fn short(&self) -> String {
        let characters: Vec<char> = self.0.chars().collect();
        match characters.len() {
            ..=36 => self.0.clone(),
            length => characters[..16].iter().chain(&['…']).chain(&characters[length - 4..]).collect(),
        }
    }

    fn payload(&self, tag: char) -> Option<[u8; 32]> {
        base58_32(self.0.strip_prefix(PREFIX)?.strip_prefix(tag)?)
    }
}

/// Decodes base58 text of exactly 32 bytes. Base58 has one spelling per value, so it re-encodes to the same text.
pub(crate) fn base58_32(text: &str) -> Option<[u8; 32]> {
    let mut bytes = [0; 32];
    (text.len() <= 44 && bs58::decode(text).onto(&mut bytes) == Ok(32)).then_some(bytes)
}

impl FromStr for Did {
    type Err = DidError;

    fn from_str(text: &str) -> Result<Self, DidError> {
        let text = text.trim();
        let name = text.strip_prefix(PREFIX).or_else(|| text.strip_prefix(WEB_PREFIX));
        let name = name.ok_or_else(|| DidError::Method(text.to_owned()))?;
        let well_formed = |part: &str| {
            part.len() <= 63
                && part.starts_with(|first: char| first.is_ascii_alphanumeric())
                && part.chars().all(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_'))
        };
        if name.split([':', '.']).all(well_formed) {
            Ok(Self(text.to_owned()))
        } else {
            Err(DidError::Name(text.to_owned()))
        }
    }
}

impl TryFrom<String> for Did {
    type Error = DidError;

    fn try_from(text: String) -> Result<Self, DidError> {
        if text.is_empty() { Err(DidError::Empty) } else { Ok(Self(text)) }
    }
}

impl fmt::Display for Did {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SecretKey;

    #[test]
    fn kinds_follow_from_syntax() {
        let key = SecretKey::from_seed(&[1; 32]).public();
        assert_eq!(Did::from_key(&key).embedded_key(), Some(Ok(key)));
        let kind = |text: &str| text.parse::<Did>().unwrap().kind();
        assert_eq!(kind(&Did::from_key(&key).as_str().replace(":z", ":E")), DidKind::Rotatable);
        for named in ["did:aroha:zebra", "did:aroha:studio:abc123", "did:aroha:acme.Agent_1"] {
            assert_eq!(kind(named), DidKind::Named);
        }
        assert_eq!(kind("did:aroha-web:shop.example:checkout"), DidKind::Web);
    }

    #[test]
    fn typed_dids_are_held_to_the_grammar() {
        for text in ["", "alice", "did:key:z6Mk", "did:aroha:", "did:aroha:a b", "did:aroha:studio:", "did:aroha:../x"]
        {
            assert!(text.parse::<Did>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_registry_hash_is_keccak() {
        let hash = "did:aroha:example".parse::<Did>().unwrap().registry_hash();
        assert_eq!(hash, "0xb4d60025c30bca2f1e82ad04b9f5c7300353a428e1400798a42f137c97f34aa7");
    }
}
