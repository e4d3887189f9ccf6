//! Keys as people save and paste them. No error here quotes its input, which may be a secret.

mod recognise;

use std::str::FromStr;

use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{EncodePrivateKey, EncodePublicKey, KeypairBytes, PublicKeyBytes};
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use zeroize::Zeroizing;

use crate::keys::KeyError;
use crate::{PublicKey, SecretKey};
use recognise::{Found, recognise};

pub const MAX_KEY_FILE_BYTES: usize = 64 * 1024;
const ENV_NAME: &str = "AROHA_PRIVATE_KEY";

/// How a private key is exported. None of these is encrypted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum KeyFormat {
    /// The seed, as 64 hex digits.
    Hex,
    /// A `.env` line that sets `AROHA_PRIVATE_KEY`.
    Env,
    /// PKCS#8.
    Pem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PublicKeyFormat {
    /// The 32 bytes in base64url, which is what registries and the SDK take.
    Raw,
    /// SPKI.
    Pem,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeyFileError {
    #[error("there is no key here: it is empty")]
    Empty,
    #[error("a key file is at most {} KiB", MAX_KEY_FILE_BYTES / 1024)]
    TooLarge,
    #[error(
        "this is not a key in a known form: use hex, PEM or DER, a .env file with {ENV_NAME}, or a public key in base64"
    )]
    Unrecognised,
    #[error("a key in hex has 64 digits, and this one has {0}")]
    HexLength(usize),
    #[error("{ENV_NAME} is empty or commented out")]
    EnvUnset,
    #[error("the PEM block is incomplete or damaged; copy all of it, from BEGIN to END")]
    BrokenPem,
    #[error("this is {0}, and Aroha uses only Ed25519 keys")]
    Algorithm(&'static str),
    #[error("the key is encrypted; decrypt it first, with: openssl pkey -in FILE")]
    Encrypted,
    #[error("this is an OpenSSH key; use one in PKCS#8 or SPKI form")]
    OpenSsh,
    #[error("this is a certificate; take its key out first, with: openssl x509 -in FILE -pubkey -noout")]
    Certificate,
    #[error("this is a did:key value, whose two-byte prefix Aroha does not use; give the raw key or SPKI")]
    Multicodec,
    #[error("this looks like a public key, and a private one is needed: a hex seed, a .env file or PKCS#8")]
    PublicNotPrivate,
    #[error("this is a private key; keep it secret, and give its public key instead")]
    PrivateNotPublic,
    #[error(transparent)]
    Key(#[from] KeyError),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{given:?} is not a key format; choose {choices}")]
pub struct UnknownKeyFormat {
    given: String,
    choices: &'static str,
}

/// Reads a seed (hex or 32 bytes), a `.env` file, or PKCS#8 (PEM, or DER as bytes, hex or base64).
pub fn import_secret(file: &[u8]) -> Result<SecretKey, KeyFileError> {
    match recognise(file, "PRIVATE KEY")? {
        Found::Secret(key) => Ok(*key),
        Found::Bare(seed) => Ok(SecretKey::from_seed(&seed)),
        Found::Public(_) => Err(KeyFileError::PublicNotPrivate),
    }
}

/// Reads a raw key (base64, hex, multibase or 32 bytes) or SPKI (PEM, or DER as bytes, hex or base64).
pub fn import_public(file: &[u8]) -> Result<PublicKey, KeyFileError> {
    match recognise(file, "PUBLIC KEY")? {
        Found::Secret(_) => Err(KeyFileError::PrivateNotPublic),
        Found::Bare(bytes) => Ok(PublicKey::from_bytes(&*bytes)?),
        Found::Public(bytes) => Ok(PublicKey::from_bytes(&bytes)?),
    }
}

/// The text of a file, with its final line break.
pub fn export_secret(key: &SecretKey, format: KeyFormat) -> Zeroizing<String> {
    let seed = key.expose_seed();
    let digits = Zeroizing::new(hex::encode(seed.as_slice()));
    match format {
        KeyFormat::Hex => Zeroizing::new([&digits, "\n"].concat()),
        KeyFormat::Env => Zeroizing::new([ENV_NAME, "=", &digits, "\n"].concat()),
        // With the public key it would be PKCS#8 version 2, which OpenSSL 3.0 refuses.
        KeyFormat::Pem => KeypairBytes { secret_key: *seed, public_key: None }
            .to_pkcs8_pem(LineEnding::LF)
            .expect("every seed can be encoded"),
    }
}

/// The text of a file, with its final line break.
pub fn export_public(key: &PublicKey, format: PublicKeyFormat) -> String {
    match format {
        PublicKeyFormat::Raw => format!("{key}\n"),
        PublicKeyFormat::Pem => {
            PublicKeyBytes(*key.as_bytes()).to_public_key_pem(LineEnding::LF).expect("every key can be encoded")
        }
    }
}

impl FromStr for KeyFormat {
    type Err = UnknownKeyFormat;

    fn from_str(text: &str) -> Result<Self, UnknownKeyFormat> {
        match text {
            "hex" => Ok(Self::Hex),
            "env" => Ok(Self::Env),
            "pem" => Ok(Self::Pem),
            _ => Err(UnknownKeyFormat { given: text.to_owned(), choices: "hex, env or pem" }),
        }
    }
}

impl FromStr for PublicKeyFormat {
    type Err = UnknownKeyFormat;

    fn from_str(text: &str) -> Result<Self, UnknownKeyFormat> {
        match text {
            "raw" => Ok(Self::Raw),
            "pem" => Ok(Self::Pem),
            _ => Err(UnknownKeyFormat { given: text.to_owned(), choices: "raw or pem" }),
        }
    }
}
