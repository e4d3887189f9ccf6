//! `aroha-sig`: four headers that prove which DID sent an HTTP request.

use std::time::Duration;

use crate::nonce::{MAX_NONCE_CHARS, NonceClaim};
use crate::{Did, PublicKey, SecretKey, Timestamp, sha256_hex};

/// How far a request's timestamp may be from the receiver's clock, either way.
pub const WINDOW: Duration = Duration::from_secs(5 * 60);

const HEADER_NAMES: [&str; 4] = ["x-aroha-did", "x-aroha-timestamp", "x-aroha-nonce", "x-aroha-signature"];

/// What the headers claim. Nothing is known about the sender until `verify` passes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestSignature {
    pub did: Did,
    /// Kept as it was written, because the text is what is signed.
    pub timestamp: String,
    pub nonce: String,
    pub signature: String,
}

/// The parts of a request that its signature covers.
#[derive(Clone, Copy, Debug)]
pub struct RequestParts<'a> {
    pub method: &'a str,
    /// No host and no query.
    pub path: &'a str,
    pub body: &'a [u8],
}

/// The texts are the ones other Aroha servers answer with, in the order that they are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SignatureError {
    #[error("Missing signature headers")]
    MissingHeaders,
    #[error("Nonce too long (max {MAX_NONCE_CHARS} characters)")]
    LongNonce,
    #[error("Caller not permitted")]
    NotPermitted,
    #[error("Malformed timestamp")]
    MalformedTimestamp,
    #[error("Timestamp outside the accepted window")]
    OutsideWindow,
    #[error("Unknown caller key")]
    UnknownKey,
    #[error("Invalid signature")]
    Invalid,
    #[error("Replayed nonce")]
    Replayed,
}

impl RequestSignature {
    pub fn sign(did: &Did, key: &SecretKey, parts: RequestParts, now: Timestamp) -> Self {
        let (timestamp, nonce) = (now.to_string(), uuid::Uuid::new_v4().to_string());
        let signature = key.sign(signed_text(parts, &timestamp, &nonce));
        Self { did: did.clone(), timestamp, nonce, signature }
    }

    /// `None` when the request has none of the four headers.
    pub fn from_headers<'a>(header: impl Fn(&str) -> Option<&'a str>) -> Result<Option<Self>, SignatureError> {
        match HEADER_NAMES.map(|name| header(name).filter(|value| !value.is_empty())) {
            [None, None, None, None] => Ok(None),
            [_, _, Some(nonce), _] if nonce.chars().count() > MAX_NONCE_CHARS => Err(SignatureError::LongNonce),
            [Some(did), Some(timestamp), Some(nonce), Some(signature)] => Ok(Some(Self {
                did: did.to_owned().try_into().map_err(|_| SignatureError::MissingHeaders)?,
                timestamp: timestamp.to_owned(),
                nonce: nonce.to_owned(),
                signature: signature.to_owned(),
            })),
            _ => Err(SignatureError::MissingHeaders),
        }
    }

    pub fn headers(&self) -> [(&'static str, &str); 4] {
        let [did, timestamp, nonce, signature] = HEADER_NAMES;
        [(did, self.did.as_str()), (timestamp, &self.timestamp), (nonce, &self.nonce), (signature, &self.signature)]
    }

    /// When it was signed. Needs no key, so a stale request can be refused before any lookup.
    pub fn check_time(&self, now: Timestamp) -> Result<Timestamp, SignatureError> {
        let signed_at: Timestamp = self.timestamp.parse().map_err(|_| SignatureError::MalformedTimestamp)?;
        if (now - WINDOW..=now + WINDOW).contains(&signed_at) {
            Ok(signed_at)
        } else {
            Err(SignatureError::OutsideWindow)
        }
    }

    /// Checks the time and the signature against the sender's keys. The receiver must then record the claim.
    pub fn verify(
        &self,
        keys: &[PublicKey],
        parts: RequestParts,
        now: Timestamp,
    ) -> Result<NonceClaim, SignatureError> {
        let signed_at = self.check_time(now)?;
        if keys.is_empty() {
            return Err(SignatureError::UnknownKey);
        }
        let text = signed_text(parts, &self.timestamp, &self.nonce);
        let key = keys.iter().find(|key| key.verifies(&text, &self.signature)).ok_or(SignatureError::Invalid)?;
        // The DID header is not signed. Scoped by DID, a request could be replayed under another name of the same key.
        Ok(NonceClaim { key: format!("{key}:{}", self.nonce), keep_until: signed_at + WINDOW })
    }
}

fn signed_text(parts: RequestParts, timestamp: &str, nonce: &str) -> String {
    [parts.method, parts.path, timestamp, nonce, &sha256_hex(parts.body)].join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARTS: RequestParts = RequestParts { method: "POST", path: "/v1/run", body: br#"{"message":"hi"}"# };

    fn signed() -> (RequestSignature, [PublicKey; 1], Timestamp) {
        let key = SecretKey::from_seed(&[1; 32]);
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        (RequestSignature::sign(&Did::from_key(&key.public()), &key, PARTS, now), [key.public()], now)
    }

    #[test]
    fn the_signed_text_is_the_one_the_sdk_signs() {
        let signature = SecretKey::from_seed(&[1; 32]).sign(signed_text(PARTS, "2026-01-01T00:00:00.000Z", "n1"));
        assert_eq!(signature, "IQKilxKqX0WJIAENezh80ymHAAV0_UzwQguPFMlGbbEHiBQDGJKVo1_G14af7ZZ8iopJ6RiunZRmow8yJVjsAQ");
    }

    #[test]
    fn all_five_parts_are_signed() {
        let (signature, keys, now) = signed();
        for (signature, parts) in [
            (signature.clone(), RequestParts { method: "PUT", ..PARTS }),
            (signature.clone(), RequestParts { path: "/v1/resume", ..PARTS }),
            (signature.clone(), RequestParts { body: b"{}", ..PARTS }),
            (RequestSignature { nonce: "other".into(), ..signature.clone() }, PARTS),
            (RequestSignature { timestamp: "2026-01-01T00:00:01.000Z".into(), ..signature.clone() }, PARTS),
        ] {
            assert_eq!(signature.verify(&keys, parts, now), Err(SignatureError::Invalid));
        }
    }

    #[test]
    fn a_nonce_is_kept_for_as_long_as_its_request_is_accepted() {
        let (signature, keys, signed_at) = signed();
        for now in [signed_at - WINDOW, signed_at + WINDOW] {
            assert_eq!(signature.verify(&keys, PARTS, now).unwrap().keep_until, signed_at + WINDOW);
        }
        let beyond = WINDOW + Duration::from_millis(1);
        for now in [signed_at - beyond, signed_at + beyond] {
            assert_eq!(signature.verify(&keys, PARTS, now), Err(SignatureError::OutsideWindow));
        }
    }

    #[test]
    fn another_name_for_the_same_key_spends_the_same_nonce() {
        let (signature, keys, now) = signed();
        let renamed = RequestSignature { did: "did:aroha:alias".parse().unwrap(), ..signature.clone() };
        assert_eq!(renamed.verify(&keys, PARTS, now).unwrap(), signature.verify(&keys, PARTS, now).unwrap());
    }
}
