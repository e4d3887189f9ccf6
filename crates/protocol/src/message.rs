//! Signed protocol messages, as posted to `/aroha/v1`. They are kept as generic JSON, since unknown members are
//! signed too.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::envelope::Envelope;
use crate::nonce::{MAX_NONCE_CHARS, NonceClaim};
use crate::{Did, PublicKey, SecretKey, Timestamp, canonical, random_bytes};

pub const MAX_LIFETIME: Duration = Duration::from_secs(5 * 60);
const MAX_CLOCK_LEAD: Duration = Duration::from_secs(30);
const CONTEXT: [&str; 2] = ["https://aroha-labs.com/contexts/v1", "https://w3id.org/security/suites/ed25519-2020/v1"];

/// A message whose signature was made here or has been verified.
#[derive(Clone, Debug)]
pub struct Message {
    kind: MessageType,
    from: Did,
    to: Did,
    created: Timestamp,
    json: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MessageType {
    ArohaRequest,
    ArohaResponse,
    ArohaStream,
    ArohaNegotiate,
    ArohaCounterOffer,
    ArohaAccept,
    ArohaReserve,
    ArohaReserveAck,
    ArohaCommit,
    ArohaCommitAck,
    ArohaCancel,
    ArohaCancelAck,
    ArohaDispute,
    ArohaDisputeResolution,
    ArohaDelegate,
    ArohaError,
    ArohaSatisfactionSignal,
    ArohaSpendingMandate,
    ArohaTaskMandate,
}

/// What a sender chooses; signing adds the rest.
#[derive(Clone, Debug)]
pub struct MessageDraft {
    pub kind: MessageType,
    pub to: Did,
    pub correlation_id: String,
    pub body: Value,
}

/// A message as it arrived. It only says whose key to look up.
#[derive(Debug)]
pub struct UnverifiedMessage {
    from: Did,
    json: Value,
}

#[derive(Debug, thiserror::Error)]
pub enum MessageError {
    #[error("the message is not valid JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the message's `{0}` is missing or malformed")]
    Member(&'static str),
    #[error("the sender's key is unknown")]
    UnknownSender,
    #[error("the message is addressed to someone other than {0}")]
    Recipient(Did),
    #[error("the message expired at {0}")]
    Expired(Timestamp),
    #[error("the message is dated {0}, which is in the future; check both clocks")]
    Future(Timestamp),
    #[error("the message's lifetime is over five minutes")]
    Lifetime,
    #[error("the message's nonce must be 1 to {MAX_NONCE_CHARS} characters")]
    Nonce,
    #[error("the proof names a key of someone other than the sender")]
    ForeignProof,
    #[error("the message's signature is invalid")]
    Signature,
    #[error("the message's nonce was already used: it is a replay")]
    Replayed,
    #[error("the reply has the wrong `{0}` for the message it answers")]
    Unrelated(&'static str),
}

impl MessageError {
    /// The protocol's error code.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Json(_) | Self::Member(_) | Self::Nonce | Self::Unrelated(_) => "Aroha_INVALID_PARAMS",
            Self::UnknownSender | Self::Recipient(_) => "Aroha_UNAUTHORIZED",
            Self::Expired(_) | Self::Future(_) | Self::Lifetime => "Aroha_EXPIRED_MESSAGE",
            Self::ForeignProof | Self::Signature => "Aroha_INVALID_SIGNATURE",
            Self::Replayed => "Aroha_REPLAY_DETECTED",
        }
    }
}

impl MessageType {
    fn is_answered_by(self, reply: Self) -> bool {
        use MessageType::*;
        reply == ArohaError
            || match self {
                ArohaReserve => reply == ArohaReserveAck,
                ArohaCommit => reply == ArohaCommitAck,
                ArohaCancel => reply == ArohaCancelAck,
                ArohaDispute => reply == ArohaDisputeResolution,
                ArohaNegotiate | ArohaCounterOffer => matches!(reply, ArohaCounterOffer | ArohaAccept),
                _ => matches!(reply, ArohaResponse | ArohaStream),
            }
    }
}

impl MessageDraft {
    pub fn sign(self, from: &Did, key: &SecretKey, now: Timestamp) -> Message {
        let mut json = json!({
            "@context": CONTEXT,
            "id": uuid::Uuid::new_v4().urn().to_string(),
            "type": self.kind,
            "from": from,
            "to": self.to,
            "created": now,
            "expires": now + MAX_LIFETIME,
            "nonce": hex::encode(random_bytes::<32>()),
            "correlationId": self.correlation_id,
        });
        json["body"] = self.body;
        json["proof"] = json!({
            "type": "Ed25519Signature2020",
            "created": now,
            "verificationMethod": format!("{from}#key-1"),
            "proofPurpose": "authentication",
            "proofValue": key.sign(canonical::legacy_js(&json)),
        });
        Message { kind: self.kind, from: from.clone(), to: self.to, created: now, json }
    }
}

impl UnverifiedMessage {
    pub fn parse(bytes: &[u8]) -> Result<Self, MessageError> {
        let json = crate::json::parse_strict(bytes)?;
        Ok(Self { from: member(&json, "from")?, json })
    }

    pub fn claimed_sender(&self) -> &Did {
        &self.from
    }

    /// Every check but the replay check, in the protocol's order. The receiver must then record the claim.
    pub fn verify(self, keys: &[PublicKey], me: &Did, now: Timestamp) -> Result<(Message, NonceClaim), MessageError> {
        let Self { from, mut json } = self;
        if keys.is_empty() {
            return Err(MessageError::UnknownSender);
        }
        if json["to"] != me.as_str() {
            return Err(MessageError::Recipient(me.clone()));
        }
        let (created, expires) = lifetime(&json, now)?;
        let nonce = json["nonce"].as_str().filter(|nonce| (1..=MAX_NONCE_CHARS).contains(&nonce.chars().count()));
        let claim = NonceClaim { key: format!("{from}:{}", nonce.ok_or(MessageError::Nonce)?), keep_until: expires };

        let proof = json.as_object_mut().and_then(|members| members.shift_remove("proof")).unwrap_or_default();
        let key_owner = proof["verificationMethod"].as_str().and_then(|method| method.split('#').next());
        if key_owner.is_some_and(|owner| !owner.is_empty() && owner != from.as_str()) {
            return Err(MessageError::ForeignProof);
        }
        let (signed, signature) = (canonical::legacy_js(&json), proof["proofValue"].as_str().unwrap_or_default());
        if !keys.iter().any(|key| key.verifies(&signed, signature)) {
            return Err(MessageError::Signature);
        }
        json["proof"] = proof;

        for name in ["id", "correlationId"] {
            member::<&str>(&json, name)?;
        }
        if !json["body"].is_object() {
            return Err(MessageError::Member("body"));
        }
        Ok((Message { kind: member(&json, "type")?, from, to: me.clone(), created, json }, claim))
    }

    /// As `verify`, and also that it answers `request`. `keys` are those of the request's recipient.
    pub fn verify_reply(
        self,
        keys: &[PublicKey],
        request: &Message,
        now: Timestamp,
    ) -> Result<(Message, NonceClaim), MessageError> {
        if self.from != request.to {
            return Err(MessageError::Unrelated("from"));
        }
        let (reply, claim) = self.verify(keys, &request.from, now)?;
        if reply.correlation_id() != request.correlation_id() {
            Err(MessageError::Unrelated("correlationId"))
        } else if !request.kind.is_answered_by(reply.kind) {
            Err(MessageError::Unrelated("type"))
        } else {
            Ok((reply, claim))
        }
    }
}

impl Message {
    pub fn kind(&self) -> MessageType {
        self.kind
    }

    pub fn sender(&self) -> &Did {
        &self.from
    }

    pub fn recipient(&self) -> &Did {
        &self.to
    }

    pub fn correlation_id(&self) -> &str {
        self.text("correlationId")
    }

    pub fn body(&self) -> &Value {
        &self.json["body"]
    }

    /// The whole message, proof included.
    pub fn json(&self) -> &Value {
        &self.json
    }

    pub fn reply(&self, kind: MessageType, body: Value) -> MessageDraft {
        MessageDraft { kind, to: self.from.clone(), correlation_id: self.correlation_id().to_owned(), body }
    }

    /// The text is `params.message`, or else the parameters as JSON. `capability` and `params` join the context.
    pub fn to_envelope(&self) -> Envelope {
        let body = self.body();
        let mut context = body["context"].as_object().cloned().unwrap_or_default();
        context.extend(["capability", "params"].map(|name| (name.to_owned(), body[name].clone())));
        let text = body["params"]["message"].as_str().map_or_else(|| body["params"].to_string(), str::to_owned);
        let envelope = Envelope {
            from: Some(self.from.clone()),
            to: Some(self.to.clone()),
            session_id: self.correlation_id().to_owned(),
            message_id: self.text("id").to_owned(),
            signature: self.json["proof"]["proofValue"].as_str().map(str::to_owned),
            nonce: Some(self.text("nonce").to_owned()),
            ..Envelope::new(text, self.created)
        };
        envelope.with_context(context)
    }

    fn text(&self, name: &str) -> &str {
        self.json[name].as_str().unwrap_or_default()
    }
}

fn lifetime(json: &Value, now: Timestamp) -> Result<(Timestamp, Timestamp), MessageError> {
    let (created, expires): (Timestamp, Timestamp) = (member(json, "created")?, member(json, "expires")?);
    if expires < now {
        Err(MessageError::Expired(expires))
    } else if created > now + MAX_CLOCK_LEAD {
        Err(MessageError::Future(created))
    } else if expires.since(created) > MAX_LIFETIME {
        Err(MessageError::Lifetime)
    } else {
        Ok((created, expires))
    }
}

fn member<'a, T: Deserialize<'a>>(json: &'a Value, name: &'static str) -> Result<T, MessageError> {
    T::deserialize(&json[name]).map_err(|_| MessageError::Member(name))
}
