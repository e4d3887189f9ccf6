//! Encrypts a JSON body to an Ed25519 identity. It does not say who the sender is, so sign around it.

use aes_gcm::aead::Aead;
use aes_gcm::{Aes256Gcm, KeyInit};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use x25519_dalek::StaticSecret;
use zeroize::Zeroizing;

use crate::json::parse_strict;
use crate::{PublicKey, SecretKey, b64u, random_bytes};

/// Despite the name, this is not JWE: the key is a plain SHA-256 of the shared secret.
pub const ALGORITHM: &str = "ECDH-ES+A256GCM";
const TAG_BYTES: usize = 16;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecryptError {
    #[error("the body uses A256GCM, which sends its key along with it; the sender needs SDK 2.0 or later")]
    KeyIncluded,
    #[error("the body is not encrypted with {ALGORITHM}")]
    Algorithm,
    #[error("the encrypted body's {0} is missing, not base64url, or the wrong length")]
    Member(&'static str),
    #[error("the encrypted body's epk is weak: anyone could read the body")]
    WeakKey,
    #[error("the body was encrypted for another key, or has been altered")]
    Unauthentic,
    #[error("the decrypted body is not JSON")]
    NotJson,
}

pub fn encrypt(body: &Value, recipient: &PublicKey) -> Value {
    let ephemeral = StaticSecret::from(random_bytes::<32>());
    let cipher = cipher(&ephemeral, recipient.montgomery()).expect("a `PublicKey` is never of small order");
    let iv: [u8; 12] = random_bytes();
    let plaintext = Zeroizing::new(body.to_string());
    let sealed = cipher.encrypt(&iv.into(), plaintext.as_bytes()).expect("AES-GCM takes up to 64 GiB");
    let (ciphertext, tag) = sealed.split_at(sealed.len() - TAG_BYTES);
    json!({
        "alg": ALGORITHM,
        "epk": b64u::encode(x25519_dalek::PublicKey::from(&ephemeral)),
        "iv": b64u::encode(iv),
        "ciphertext": b64u::encode(ciphertext),
        "tag": b64u::encode(tag),
    })
}

pub fn decrypt(encrypted: &Value, recipient: &SecretKey) -> Result<Value, DecryptError> {
    match encrypted["alg"].as_str() {
        Some(ALGORITHM) => {}
        Some("A256GCM") => return Err(DecryptError::KeyIncluded),
        _ => return Err(DecryptError::Algorithm),
    }
    let iv: [u8; 12] = member(encrypted, "iv")?;
    let mut sealed: Vec<u8> = member(encrypted, "ciphertext")?;
    sealed.extend(member::<[u8; TAG_BYTES]>(encrypted, "tag")?);
    let cipher = cipher(&recipient.x25519(), member(encrypted, "epk")?).ok_or(DecryptError::WeakKey)?;
    let plaintext = cipher.decrypt(&iv.into(), sealed.as_slice()).map_err(|_| DecryptError::Unauthentic)?;
    parse_strict(&Zeroizing::new(plaintext)).map_err(|_| DecryptError::NotJson)
}

/// `None` if the shared secret is all zeros.
fn cipher(own: &StaticSecret, other: [u8; 32]) -> Option<Aes256Gcm> {
    let shared = own.diffie_hellman(&other.into());
    let key = Zeroizing::new(<[u8; 32]>::from(Sha256::digest(shared.as_bytes())));
    shared.was_contributory().then(|| Aes256Gcm::new((&*key).into()))
}

fn member<T: TryFrom<Vec<u8>>>(encrypted: &Value, name: &'static str) -> Result<T, DecryptError> {
    let bytes = encrypted[name].as_str().and_then(|text| b64u::decode(text).ok());
    bytes.and_then(|bytes| bytes.try_into().ok()).ok_or(DecryptError::Member(name))
}
