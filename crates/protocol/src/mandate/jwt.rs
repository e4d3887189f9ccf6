//! The JWT form of a link. General JWT libraries verify loosely and allow leeway, so this is a small JWS of its own.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::chain::{Form, Link, decode_object};
use super::{Fault, Mandate, body};
use crate::{PublicKey, Timestamp, b64u};

const MAX_CHARACTERS: usize = 16_384;
const MEDIA_TYPE: &str = "aroha-mandate+jwt";
const SPENDING_TYPE: &str = "aroha_spending_mandate";
const TASK_TYPE: &str = "aroha_task_mandate";
/// The body members that travel as claims.
const MAPPED: [&str; 5] = ["grantor", "grantee", "mandateId", "issuedAt", "expiresAt"];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    alg: String,
    typ: String,
    /// A hint only: the key always comes from `iss`.
    kid: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Claims {
    iss: String,
    sub: String,
    jti: String,
    iat: i64,
    exp: i64,
    authorization_details: [Map<String, Value>; 1],
}

pub fn read(token: &str) -> Result<Link, Fault> {
    if token.len() > MAX_CHARACTERS {
        return Err(Fault::new(format!("a JWT link may have {MAX_CHARACTERS} characters at most")));
    }
    let [header, claims, signature] = token.split('.').collect::<Vec<_>>()[..] else {
        return Err(Fault::new("this is not a mandate token: a JWT has three parts joined by dots"));
    };
    let signed = format!("{header}.{claims}");
    let header = Header::deserialize(decode_object(header)?).map_err(|error| Fault::at("header", error.to_string()))?;
    if !matches!(header.alg.as_str(), "EdDSA" | "Ed25519") {
        return Err(Fault::at("alg", format!("it must be EdDSA, not {:?}", header.alg)));
    }
    if header.typ.strip_prefix("application/").unwrap_or(&header.typ) != MEDIA_TYPE {
        return Err(Fault::at("typ", format!("it must be {MEDIA_TYPE}, not {:?}", header.typ)));
    }
    let claims = Claims::deserialize(decode_object(claims)?).map_err(|error| Fault::at("claims", error.to_string()))?;
    let [mut members] = claims.authorization_details;
    let expected_type = if members.contains_key("mandateType") { TASK_TYPE } else { SPENDING_TYPE };
    if members.shift_remove("type").is_none_or(|given| given != expected_type) {
        return Err(Fault::at("type", format!("it must be {expected_type}")));
    }
    let time = |seconds: i64| String::from(Timestamp::from_millis(seconds.saturating_mul(1000)));
    let values = [claims.iss, claims.sub, claims.jti, time(claims.iat), time(claims.exp)];
    for (name, value) in MAPPED.into_iter().zip(values) {
        if members.insert(name.to_owned(), value.into()).is_some() {
            return Err(Fault::at(name, "it belongs in a claim, not in authorization_details"));
        }
    }
    let body = Value::Object(members);
    Ok(Link { mandate: body::read(&body)?, form: Form::Jwt, signed, signature: signature.to_owned(), body })
}

/// `header.claims`, ready to sign. Times are rounded down to whole seconds.
pub fn signed_text(mandate: &Mandate, key: &PublicKey) -> String {
    let kind = if mandate.limits.task.is_some() { TASK_TYPE } else { SPENDING_TYPE };
    let mut details = Map::from_iter([("type".to_owned(), kind.into())]);
    if let Value::Object(members) = body::write(mandate) {
        details.extend(members.into_iter().filter(|(name, _)| !MAPPED.contains(&name.as_str())));
    }
    let header = Header { alg: "EdDSA".to_owned(), typ: MEDIA_TYPE.to_owned(), kid: Some(thumbprint(key)) };
    let claims = Claims {
        iss: mandate.grantor.to_string(),
        sub: mandate.grantee.to_string(),
        jti: mandate.id.clone(),
        iat: mandate.issued_at.map_or(0, Timestamp::millis) / 1000,
        exp: mandate.expires_at.millis() / 1000,
        authorization_details: [details],
    };
    [json!(header), json!(claims)].map(|part| b64u::encode(part.to_string())).join(".")
}

/// RFC 7638.
fn thumbprint(key: &PublicKey) -> String {
    b64u::encode(Sha256::digest(format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{key}"}}"#)))
}
