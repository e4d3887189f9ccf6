mod canonical;
mod differential;
mod forms;
mod generate;
mod header;
mod jwt;
mod pasted;
mod refusals;
mod terms;
mod vectors;
mod verifier;

use std::time::Duration;

use protocol::mandate::{Chain, Fault, Form, Grant, Mandate, Offline, Signer, Terms, VerifiedChain, Verifier};
use protocol::money::DecimalMark;
use protocol::{Did, SecretKey, Timestamp, b64u};
use serde_json::{Value, json};

fn now() -> Timestamp {
    "2027-01-01T00:00:00Z".parse().unwrap()
}

fn after(seconds: u64) -> Timestamp {
    now() + Duration::from_secs(seconds)
}

fn party(seed: u8) -> Signer {
    let key = SecretKey::from_seed(&[seed; 32]);
    Signer { did: Did::from_key(&key.public()), key }
}

fn grant(terms: &Value, parent: Option<&Mandate>) -> Grant {
    let terms: Terms = serde_json::from_value(terms.clone()).unwrap();
    terms.resolve(parent, DecimalMark::Point, now()).unwrap()
}

/// A link for each of `terms`: party 1 to party 2, party 2 to party 3, and so on.
fn issue(form: Form, terms: &[Value]) -> VerifiedChain {
    let root = party(1).issue(party(2).did, grant(&terms[0], None), form, now()).unwrap();
    terms[1..].iter().zip(2..).fold(root, |parent, (terms, seed)| {
        party(seed).delegate(&parent, party(seed + 1).did, grant(terms, Some(parent.leaf())), now()).unwrap()
    })
}

fn verify(text: &str, at: Timestamp) -> Result<VerifiedChain, Fault> {
    Verifier::default().verify(Chain::parse(text)?, &Offline, at)
}

/// The link and field at which `text` is refused.
#[track_caller]
fn fault_in(text: &str) -> (Option<usize>, String) {
    let fault = verify(text, now()).expect_err("the chain is refused");
    (fault.link, fault.field.unwrap_or_default())
}

fn ask_sdk(calls: impl IntoIterator<Item = Value>) -> Vec<Value> {
    serde_json::from_value(testkit::ask_sdk("mandates.py", &calls.into_iter().collect())).unwrap()
}

fn decode(token: &str) -> Value {
    serde_json::from_slice(&b64u::decode(token).unwrap()).unwrap()
}

fn encode(token: &Value) -> String {
    b64u::encode(token.to_string())
}

/// Sets the member at a path such as `constraints/currency`, making the objects on the way.
fn set(body: &mut Value, path: &str, value: Value) {
    *path.split('/').fold(body, |at, name| &mut at[name]) = value;
}

/// A link for the SDK to sign, placed at `index` of a chain as [`issue`] would place it.
fn link(index: u8, mut body: Value) -> Value {
    let frame = json!({
        "mandateTier": if index == 0 { "intent" } else { "cart" },
        "grantor": party(index + 1).did,
        "grantee": party(index + 2).did,
        "issuedAt": now(),
        "expiresAt": after(3600),
        "mandateId": format!("link-{index}"),
        "parentMandateId": index.checked_sub(1).map(|parent| format!("link-{parent}")),
    });
    body.as_object_mut().unwrap().extend(frame.as_object().unwrap().clone());
    json!({"v": 2, "seed": index + 1, "body": body})
}

fn spending_body() -> Value {
    json!({"constraints": {"spendLimitUsd": 500.0}})
}

fn task_body() -> Value {
    json!({"mandateType": "task", "allowed": ["book", "search"], "taskConstraints": {}})
}

fn hybrid_body() -> Value {
    let mut body = task_body();
    body["mandateType"] = json!("hybrid");
    body["spendingConstraints"] = json!({"spendLimitUsd": 500.0});
    body
}

fn sign_call(links: &[Value]) -> Value {
    json!({"call": "sign", "links": links, "now": now().millis()})
}
