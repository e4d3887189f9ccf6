//! The members of one event. Each failure is the cause, for the log to put an event number on.

use serde_json::{Map, Value};

use super::digest;
use crate::canonical::jcs;
use crate::did::base58_32;
use crate::{Did, DidKind, PublicKey, Timestamp};

/// A current key, and the commitment to the one that may replace it.
#[derive(Clone, Debug)]
pub struct Keys {
    pub current: PublicKey,
    pub next_digest: String,
}

/// A controller's approval of one event in an agent's log.
#[derive(Clone, Debug)]
pub struct Seal {
    pub did: Did,
    pub seq: usize,
    pub digest: String,
}

pub struct Event<'a> {
    pub members: Members<'a>,
    signed: String,
}

impl<'a> Event<'a> {
    pub fn new(value: &'a Value) -> Result<Self, String> {
        let members = Members::of(value)?;
        if members.index("v") != Ok(1) {
            return Err("only version 1 is understood".to_owned());
        }
        let mut unsigned = members.0.clone();
        unsigned.remove("sig");
        Ok(Self { members, signed: jcs(&unsigned.into()) })
    }

    pub fn digest(&self) -> String {
        digest(&self.signed)
    }

    pub fn require_signature(&self, key: &PublicKey, whose: &str) -> Result<(), String> {
        let valid = key.verifies(&self.signed, self.members.text("sig")?);
        if valid { Ok(()) } else { Err(format!("it is not signed by {whose}")) }
    }
}

#[derive(Clone, Copy)]
pub struct Members<'a>(&'a Map<String, Value>);

impl<'a> Members<'a> {
    fn of(value: &'a Value) -> Result<Self, String> {
        value.as_object().map(Self).ok_or_else(|| "events and seals must be JSON objects".to_owned())
    }

    /// True for `null` too, which is never a way to leave a member out.
    pub fn has(self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn text(self, name: &str) -> Result<&'a str, String> {
        self.read(name, "text", Value::as_str)
    }

    /// `1.0` counts, since it signs as `1`.
    pub fn index(self, name: &str) -> Result<usize, String> {
        let whole = |number: &f64| *number >= 0.0 && number.fract() == 0.0;
        self.read(name, "a whole number", |value| value.as_f64().filter(whole).map(|number| number as usize))
    }

    pub fn time(self, name: &str) -> Result<Timestamp, String> {
        self.read(name, "an RFC 3339 time", |value| value.as_str()?.parse().ok())
    }

    pub fn rotatable_did(self, name: &str) -> Result<Did, String> {
        let did = self.text(name).ok().and_then(|text| Did::try_from(text.to_owned()).ok());
        did.filter(|did| did.kind() == DidKind::Rotatable).ok_or_else(|| format!("{name} must be a did:aroha:E… DID"))
    }

    pub fn key(self, name: &str) -> Result<PublicKey, String> {
        PublicKey::from_multibase(self.text(name)?).map_err(|error| error.to_string())
    }

    pub fn keys(self) -> Result<Keys, String> {
        let only = self.read("keys", "a list of exactly one key", |value| match value.as_array()?.as_slice() {
            [only] => only.as_str(),
            _ => None,
        })?;
        let current = PublicKey::from_multibase(only).map_err(|error| error.to_string())?;
        let next_digest = self.digest("nextKeyDigest")?;
        if next_digest == digest(current.as_bytes()) {
            return Err("the next key must differ from the current one".to_owned());
        }
        Ok(Keys { current, next_digest })
    }

    pub fn seals(self) -> Result<Vec<Seal>, String> {
        let seal = |value| {
            let seal = Self::of(value)?;
            match seal.index("seq")? {
                0 => Err("an inception cannot be sealed".to_owned()),
                seq => Ok(Seal { did: seal.rotatable_did("did")?, seq, digest: seal.digest("digest")? }),
            }
        };
        self.read("seals", "a list", Value::as_array)?.iter().map(seal).collect()
    }

    fn digest(self, name: &str) -> Result<String, String> {
        let well_formed = |text: &&str| text.strip_prefix('E').and_then(base58_32).is_some();
        self.read(name, "E and a base58 SHA-256 digest", |value| value.as_str().filter(well_formed).map(str::to_owned))
    }

    fn read<T>(self, name: &str, shape: &str, convert: impl FnOnce(&'a Value) -> Option<T>) -> Result<T, String> {
        let value = self.0.get(name).ok_or_else(|| format!("{name} is missing"))?;
        convert(value).ok_or_else(|| format!("{name} must be {shape}"))
    }
}
