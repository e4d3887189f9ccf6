use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Where a secret is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Custody {
    Keychain,
    Passphrase,
    /// In memory, until the process ends.
    Temporary,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a place to keep secrets; choose keychain, passphrase or temporary")]
pub struct UnknownCustody(String);

impl Custody {
    /// The form stored in the database, which must never change.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Keychain => "keychain",
            Self::Passphrase => "passphrase",
            Self::Temporary => "temporary",
        }
    }
}

impl FromStr for Custody {
    type Err = UnknownCustody;

    fn from_str(text: &str) -> Result<Self, UnknownCustody> {
        let all = [Self::Keychain, Self::Passphrase, Self::Temporary];
        all.into_iter().find(|custody| custody.as_str() == text).ok_or_else(|| UnknownCustody(text.to_owned()))
    }
}

impl fmt::Display for Custody {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
