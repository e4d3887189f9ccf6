//! Works out what a file holds from its content, whichever half of a key pair was asked for.

use ed25519_dalek::SigningKey;
use ed25519_dalek::pkcs8::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};
use ed25519_dalek::pkcs8::{ALGORITHM_OID, PrivateKeyInfoRef};
use zeroize::Zeroizing;

use super::{ENV_NAME, KeyFileError, MAX_KEY_FILE_BYTES};
use crate::did::base58_32;
use crate::{SecretKey, b64u};

pub enum Found {
    Secret(Box<SecretKey>),
    Public(Vec<u8>),
    /// Nothing tells a seed from a public key when it comes as hex or as bytes.
    Bare(Zeroizing<[u8; 32]>),
}

/// Of several PEM blocks, takes the one whose label ends in `wanted_label`.
pub fn recognise(file: &[u8], wanted_label: &str) -> Result<Found, KeyFileError> {
    if file.len() > MAX_KEY_FILE_BYTES {
        return Err(KeyFileError::TooLarge);
    }
    let Some(text) = as_text(file) else { return binary(file) };
    if text.contains(ENV_NAME) {
        return match plain_text(env_value(&text)?)? {
            Found::Bare(seed) => Ok(Found::Secret(Box::new(SecretKey::from_seed(&seed)))),
            other => Ok(other),
        };
    }
    let blocks = || text.split("-----BEGIN ").skip(1).map(|block| block.split_once("-----").unwrap_or((block, "")));
    match blocks().find(|(label, _)| label.ends_with(wanted_label)).or_else(|| blocks().last()) {
        Some((label, rest)) => pem(label, rest),
        None => plain_text(&text),
    }
}

/// UTF-8 or, by its byte order mark, UTF-16. DER always has control bytes, so it never passes for text.
fn as_text(file: &[u8]) -> Option<Zeroizing<String>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(file);
    let text = Zeroizing::new(text.into_owned());
    // A key's own 32 bytes may happen to start as a byte order mark does.
    let is_binary = is_malformed || (file.len() == 32 && !file.is_ascii());
    (!is_binary && text.chars().all(|letter| !letter.is_control() || letter.is_whitespace())).then_some(text)
}

/// The last value that is not empty.
fn env_value(text: &str) -> Result<&str, KeyFileError> {
    let mut values = text.lines().filter_map(|line| {
        let (name, value) = line.split_once('=')?;
        let value = value.split('#').next()?.trim().trim_matches(['"', '\'']);
        matches!(name.split_whitespace().collect::<Vec<_>>()[..], [ENV_NAME] | ["export", ENV_NAME]).then_some(value)
    });
    values.rfind(|value| !value.is_empty()).ok_or(KeyFileError::EnvUnset)
}

fn pem(label: &str, rest: &str) -> Result<Found, KeyFileError> {
    match label.split(' ').next() {
        Some("ENCRYPTED") => Err(KeyFileError::Encrypted),
        Some("OPENSSH") => Err(KeyFileError::OpenSsh),
        Some("CERTIFICATE") => Err(KeyFileError::Certificate),
        Some("RSA") => Err(KeyFileError::Algorithm(RSA)),
        Some("EC") => Err(KeyFileError::Algorithm(ECDSA)),
        _ => {
            let (body, _) = rest.split_once("-----END ").ok_or(KeyFileError::BrokenPem)?;
            // A block copied out of JSON has its line breaks escaped.
            let body = compact(&Zeroizing::new(body.replace("\\r", "").replace("\\n", "")));
            let bytes = b64u::decode_any(&body).map(Zeroizing::new).map_err(|_| KeyFileError::BrokenPem)?;
            der(&bytes).unwrap_or(Err(KeyFileError::BrokenPem))
        }
    }
}

fn plain_text(text: &str) -> Result<Found, KeyFileError> {
    let text = compact(text);
    let text = text.trim_matches(['"', '\'']);
    let digits = text.strip_prefix("0x").unwrap_or(text);
    if text.is_empty() {
        Err(KeyFileError::Empty)
    } else if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        match hex::decode(digits).map(|bytes| binary(&Zeroizing::new(bytes))) {
            Err(_) | Ok(Err(KeyFileError::Unrecognised)) => Err(KeyFileError::HexLength(digits.len())),
            Ok(found) => found,
        }
    } else if let Some(bytes) = text.trim_start_matches("did:aroha:").strip_prefix('z').and_then(base58_32) {
        Ok(Found::Public(bytes.to_vec()))
    } else if text.starts_with("did:key:") || (text.starts_with("z6Mk") && text.len() == 48) {
        Err(KeyFileError::Multicodec)
    } else if text.starts_with("ssh-") {
        Err(KeyFileError::OpenSsh)
    } else {
        // Aroha writes only public keys as bare base64.
        match binary(&Zeroizing::new(b64u::decode_any(text).map_err(|_| KeyFileError::Unrecognised)?))? {
            Found::Bare(bytes) => Ok(Found::Public(bytes.to_vec())),
            other => Ok(other),
        }
    }
}

fn binary(bytes: &[u8]) -> Result<Found, KeyFileError> {
    match bytes.try_into() {
        Ok(bare) => Ok(Found::Bare(Zeroizing::new(bare))),
        Err(_) => der(bytes).unwrap_or(Err(KeyFileError::Unrecognised)),
    }
}

/// `None` if the bytes are neither PKCS#8 nor SPKI.
fn der(bytes: &[u8]) -> Option<Result<Found, KeyFileError>> {
    if let Ok(private) = PrivateKeyInfoRef::try_from(bytes) {
        return Some(require_ed25519(&private.algorithm).and_then(|()| {
            let key = SigningKey::try_from(private).map_err(|_| KeyFileError::Unrecognised)?;
            Ok(Found::Secret(Box::new(SecretKey::from_seed(key.as_bytes()))))
        }));
    }
    let public = SubjectPublicKeyInfoRef::try_from(bytes).ok()?;
    Some(require_ed25519(&public.algorithm).map(|()| Found::Public(public.subject_public_key.raw_bytes().to_vec())))
}

const RSA: &str = "an RSA key";
const ECDSA: &str = "an ECDSA key";

fn require_ed25519(algorithm: &AlgorithmIdentifierRef) -> Result<(), KeyFileError> {
    if algorithm.oid == ALGORITHM_OID {
        return Ok(());
    }
    // An elliptic-curve key names its curve in the parameters.
    Err(KeyFileError::Algorithm(match algorithm.parameters_oid().unwrap_or(algorithm.oid).to_string().as_str() {
        "1.2.840.10045.3.1.7" => "a P-256 key",
        "1.3.132.0.34" => "a P-384 key",
        "1.3.132.0.10" => "a secp256k1 key",
        "1.2.840.113549.1.1.1" => RSA,
        "1.3.101.110" => "an X25519 key",
        "1.3.101.113" => "an Ed448 key",
        _ => "a key for another algorithm",
    }))
}

fn compact(text: &str) -> Zeroizing<String> {
    Zeroizing::new(text.split_whitespace().collect())
}
