use std::time::Duration;

use protocol::message::{MAX_LIFETIME, Message, MessageDraft, MessageError, MessageType, UnverifiedMessage};
use protocol::{Did, SecretKey, Timestamp, canonical};
use serde_json::{Value, json};

fn party(seed: u8) -> (Did, SecretKey) {
    let key = SecretKey::from_seed(&[seed; 32]);
    (Did::from_key(&key.public()), key)
}

fn now() -> Timestamp {
    "2027-01-01T00:00:00Z".parse().unwrap()
}

/// From party 1 to party 2.
fn request(body: Value) -> Message {
    let (from, key) = party(1);
    MessageDraft { kind: MessageType::ArohaRequest, to: party(2).0, correlation_id: "saga-1".into(), body }.sign(
        &from,
        &key,
        now(),
    )
}

fn arrived(json: &Value) -> UnverifiedMessage {
    UnverifiedMessage::parse(json.to_string().as_bytes()).unwrap()
}

fn verify(json: &Value) -> Result<Message, MessageError> {
    arrived(json).verify(&[party(1).1.public()], &party(2).0, now()).map(|(message, _)| message)
}

fn signed_with(member: &str, value: Value) -> Value {
    let mut json = request(json!({})).json().clone();
    json[member] = value;
    let mut proof = json.as_object_mut().unwrap().remove("proof").unwrap();
    proof["proofValue"] = party(1).1.sign(canonical::legacy_js(&json)).into();
    json["proof"] = proof;
    json
}

#[test]
fn each_rule_refuses_a_message_that_is_properly_signed() {
    let tick = Duration::from_millis(1);
    for (member, value, problem) in [
        ("to", json!(party(3).0), "addressed to someone other"),
        ("created", json!("yesterday"), "`created`"),
        ("expires", json!(now() - tick), "expired"),
        ("created", json!(now() + Duration::from_secs(30) + tick), "future"),
        ("expires", json!(now() + MAX_LIFETIME + tick), "lifetime"),
        ("nonce", json!(""), "nonce"),
        ("nonce", json!("n".repeat(129)), "nonce"),
        ("proof", json!({"verificationMethod": "did:aroha:other#key-1"}), "someone other than the sender"),
        ("type", json!("ArohaGossip"), "`type`"),
        ("body", json!([]), "`body`"),
    ] {
        let error = verify(&signed_with(member, value)).unwrap_err().to_string();
        assert!(error.contains(problem), "{member}: {error}");
    }
    for (member, value) in [("expires", json!(now())), ("nonce", json!("é".repeat(128))), ("unheardOf", json!(1))] {
        assert_eq!(verify(&signed_with(member, value.clone())).unwrap().json()[member], value);
    }
}

#[test]
fn every_member_is_signed_even_one_that_is_unknown() {
    for member in ["id", "correlationId", "body", "@context", "unheardOf", "proof"] {
        let mut json = request(json!({})).json().clone();
        json[member] = "changed".into();
        assert!(matches!(verify(&json), Err(MessageError::Signature)), "{member}");
    }
}

#[test]
fn text_that_is_no_message_is_an_error() {
    for text in ["", "[]", "7", r#"{"from":7}"#, r#"{"from":"a","from":"b"}"#, &"[".repeat(10_000)] {
        assert!(UnverifiedMessage::parse(text.as_bytes()).is_err());
    }
}

#[test]
fn a_reply_must_answer_its_request() {
    let request = request(json!({}));
    let answer = request.reply(MessageType::ArohaResponse, json!({}));
    let check = |draft: MessageDraft, (from, key): (Did, SecretKey)| {
        let reply = arrived(draft.sign(&from, &key, now()).json());
        reply.verify_reply(&[party(2).1.public()], &request, now()).err().map(|error| error.to_string())
    };
    assert_eq!(check(answer.clone(), party(2)), None);
    assert_eq!(check(MessageDraft { kind: MessageType::ArohaError, ..answer.clone() }, party(2)), None);
    for (draft, sender, problem) in [
        (answer.clone(), party(3), "`from`"),
        (answer.clone(), (party(2).0, party(3).1), "signature"),
        (MessageDraft { to: party(3).0, ..answer.clone() }, party(2), "addressed"),
        (MessageDraft { correlation_id: "saga-2".into(), ..answer.clone() }, party(2), "`correlationId`"),
        (MessageDraft { kind: MessageType::ArohaCommitAck, ..answer.clone() }, party(2), "`type`"),
    ] {
        assert!(check(draft, sender).unwrap().contains(problem), "{problem}");
    }
}

#[test]
fn a_request_fills_the_flat_envelope() {
    let context = json!({"arohaCaller": "did:aroha:boss", "aroha": {"chain": ["root", "leaf"]}});
    let envelope = request(json!({"capability": "book", "params": {"to": "AKL"}, "context": context})).to_envelope();
    assert_eq!((envelope.from, envelope.to), (Some(party(1).0), Some(party(2).0)));
    assert_eq!((&*envelope.session_id, &*envelope.message), ("saga-1", r#"{"to":"AKL"}"#));
    assert_eq!(envelope.mandate_token.as_deref(), Some("root~leaf"));
    assert_eq!(envelope.context["arohaCaller"], party(1).0.as_str());
    assert_eq!(envelope.context["capability"], "book");
}
