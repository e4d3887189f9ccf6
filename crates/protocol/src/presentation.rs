//! The `Aroha-Mandate` header. A token alone can be copied, so its holder signs each request that uses it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::mandate::{Chain, Fault, Signer};
use crate::{Did, PublicKey, Timestamp, b64u, canonical, json, random_bytes, sha256_hex};

pub const HEADER: &str = "aroha-mandate";

const PURPOSE: &str = "aroha.http-mandate-presentation/v1";
const MAX_CHARACTERS: usize = 32_768;
const LIFETIME: Duration = Duration::from_secs(60);
/// Five minutes, and 30 seconds for clocks that differ.
const MAX_LIFETIME: Duration = Duration::from_secs(330);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Presentation {
    token: String,
    pub holder: Did,
    pub nonce: String,
    expires: String,
    proof: String,
}

/// The request that a presentation is bound to.
pub struct PresentedRequest<'a> {
    /// The server's own DID or origin, never one that the request supplies.
    pub audience: &'a str,
    pub method: &'a str,
    /// Path and query, exactly as sent.
    pub target: &'a str,
    pub body: &'a [u8],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PresentationError {
    #[error("the Aroha-Mandate header is malformed: {0}")]
    Malformed(String),
    #[error("the Aroha-Mandate header has expired")]
    Expired,
    #[error("the Aroha-Mandate header lasts longer than five minutes")]
    LifetimeTooLong,
    #[error("the Aroha-Mandate header was not made by the mandate's grantee")]
    HolderNotGrantee,
    #[error("the request's path has characters or dot segments that cannot be signed unambiguously")]
    BadTarget,
    #[error("the Aroha-Mandate proof does not cover this request")]
    BadProof,
}

impl Presentation {
    /// The header value with which `holder` uses `chain` for one request.
    pub fn sign(
        chain: &Chain,
        holder: &Signer,
        request: &PresentedRequest,
        now: Timestamp,
    ) -> Result<String, PresentationError> {
        let mut presentation = Self {
            token: chain.text(),
            holder: holder.did.clone(),
            nonce: b64u::encode(random_bytes::<16>()),
            expires: (now + LIFETIME).to_string(),
            proof: String::new(),
        };
        presentation.proof = holder.key.sign(presentation.signed_text(chain, request)?);
        let header = b64u::encode(canonical::jcs(&json!(presentation)));
        check_length(&header).map(|()| header)
    }

    pub fn parse(header: &str) -> Result<Self, PresentationError> {
        let malformed = |cause: &dyn std::fmt::Display| PresentationError::Malformed(cause.to_string());
        check_length(header)?;
        let bytes = b64u::decode(header).map_err(|_| malformed(&"it is not base64url"))?;
        let value = json::parse_strict(&bytes).map_err(|error| malformed(&error))?;
        if !value.is_object() {
            return Err(malformed(&"it does not hold a JSON object"));
        }
        let presentation = Self::deserialize(value).map_err(|error| malformed(&error))?;
        if presentation.token.is_empty() || presentation.proof.is_empty() {
            return Err(malformed(&"its token or its proof is empty"));
        }
        let nonce = presentation.nonce.as_bytes();
        if !(16..=128).contains(&nonce.len())
            || !nonce.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
        {
            return Err(malformed(&"its nonce must be 16 to 128 base64url characters"));
        }
        if presentation.expires_at().to_string() != presentation.expires {
            return Err(malformed(&"its expiry must be written like 2027-01-31T14:00:00.000Z"));
        }
        Ok(presentation)
    }

    pub fn chain(&self) -> Result<Chain, Fault> {
        Chain::parse(&self.token)
    }

    pub fn expires_at(&self) -> Timestamp {
        self.expires.parse().unwrap_or(Timestamp::from_millis(0))
    }

    /// Checks the proof alone. The caller verifies and trusts the chain, and claims the nonce last.
    pub fn check(
        &self,
        chain: &Chain,
        holder_key: &PublicKey,
        request: &PresentedRequest,
        now: Timestamp,
    ) -> Result<(), PresentationError> {
        if self.expires_at() <= now {
            return Err(PresentationError::Expired);
        }
        if self.expires_at() > now + MAX_LIFETIME {
            return Err(PresentationError::LifetimeTooLong);
        }
        let verified = holder_key.verifies(self.signed_text(chain, request)?, &self.proof);
        if verified { Ok(()) } else { Err(PresentationError::BadProof) }
    }

    fn signed_text(&self, chain: &Chain, request: &PresentedRequest) -> Result<String, PresentationError> {
        if chain.leaf().grantee != self.holder {
            return Err(PresentationError::HolderNotGrantee);
        }
        if !is_plain_target(request.target) {
            return Err(PresentationError::BadTarget);
        }
        Ok(canonical::jcs(&json!({
            "purpose": PURPOSE,
            "audience": request.audience,
            "method": request.method.to_ascii_uppercase(),
            "target": request.target,
            "bodySha256": sha256_hex(request.body),
            "mandateId": chain.leaf().id,
            "holder": self.holder,
            "nonce": self.nonce,
            "expires": self.expires,
        })))
    }
}

fn check_length(header: &str) -> Result<(), PresentationError> {
    match header.len() {
        ..=MAX_CHARACTERS => Ok(()),
        _ => Err(PresentationError::Malformed(format!("it is over {MAX_CHARACTERS} characters"))),
    }
}

/// Whether no client or proxy would rewrite the target on its way.
fn is_plain_target(target: &str) -> bool {
    let path = target.split('?').next().unwrap_or_default().to_ascii_lowercase().replace("%2e", ".");
    let is_escape =
        |rest: &str| rest.get(..2).is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    target.starts_with('/')
        && !target.starts_with("//")
        && target.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~:/?[]@!$&'()*+,;=%".contains(&byte))
        && target.split('%').skip(1).all(is_escape)
        && !path.split('/').any(|segment| matches!(segment, "." | ".."))
}
