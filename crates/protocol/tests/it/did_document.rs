use protocol::did_document::{DidDocument, DocumentError, MAX_DOCUMENT_BYTES, build};
use protocol::{Did, PublicKey, SecretKey, Timestamp};
use serde_json::{Value, json};
use testkit::ask_sdk;

fn key(byte: u8) -> PublicKey {
    SecretKey::from_seed(&[byte; 32]).public()
}

fn at(millis: i64) -> Timestamp {
    Timestamp::from_millis(millis)
}

fn document(did: &Did) -> Value {
    build(did, &key(1), "https://shop.example/aroha/v1", at(0))
}

/// Every mix of rotations, recoveries and revocations on a document with two methods.
fn variants(did: &Did) -> Vec<Value> {
    let rotation =
        |time, old| json!({"rotatedAt": at(time), "trustAfter": at(time + 20), "predecessorKey": key(old).multibase()});
    let recovery = |time, new| json!([{"recoveredAt": at(time), "newKeyMultibase": key(new).multibase()}]);
    let revoked = |byte| json!([{"keyMultibase": key(byte).multibase()}]);
    let mut base = document(did);
    let device = json!({"id": "#device", "publicKeyMultibase": key(4).multibase()});
    base["verificationMethod"].as_array_mut().unwrap().push(device);
    let mut documents = vec![document(did)];
    for history in [json!([]), json!([rotation(20, 2), rotation(10, 3)])] {
        for recoveries in [Value::Null, recovery(20, 1), recovery(19, 1), recovery(21, 2)] {
            for revoked in [Value::Null, revoked(1), revoked(2), revoked(4)] {
                base["keyHistory"] = history.clone();
                base["controllerRecoveries"] = recoveries.clone();
                base["revokedKeys"] = revoked;
                documents.push(base.clone());
            }
        }
    }
    documents
}

#[test]
fn we_pick_the_key_that_the_sdk_does() {
    let did: Did = "did:aroha:shop".parse().unwrap();
    let methods = [None, Some("#key-1"), Some("did:aroha:shop#device"), Some("#other"), Some("did:aroha:rival#key-1")];
    let (mut cases, mut ours) = (Vec::new(), Vec::new());
    for document in variants(&did) {
        let parsed = DidDocument::parse(&did, document.to_string().as_bytes()).unwrap();
        for (method, now) in methods.into_iter().flat_map(|method| [29, 30, 40].map(|now| (method, now))) {
            cases.push(json!({"document": document, "method": method, "nowMs": now}));
            ours.push(json!(parsed.key_for_proof(method, at(now)).ok().map(|key| key.multibase())));
        }
    }
    let theirs = ask_sdk("did_documents.py", &json!(cases));
    for (index, key) in ours.iter().enumerate() {
        assert_eq!(*key, theirs[index], "{:#}", cases[index]);
    }
    assert!((1..=4).all(|byte| ours.contains(&json!(key(byte).multibase()))));
}

#[test]
fn a_document_cannot_speak_for_a_did_that_proves_its_own_key() {
    let spelt = Did::from_key(&key(2)).to_string();
    for did in [&spelt, &spelt.replace(":z", ":E"), "did:aroha-web:shop.example"] {
        let did: Did = did.parse().unwrap();
        let parsed = DidDocument::parse(&did, document(&did).to_string().as_bytes()).unwrap();
        assert_eq!(parsed.key_for_proof(None, at(0)), Err(DocumentError::ProvesOwnKey(did)));
    }
}

#[test]
fn bad_documents_are_named() {
    let did: Did = "did:aroha:shop".parse().unwrap();
    let rival = document(&"did:aroha:rival".parse().unwrap()).to_string();
    for (text, cause) in [
        (rival.as_str(), "describes did:aroha:rival"),
        ("<html>", "not a DID document"),
        (r#"{"id": "did:aroha:shop"}"#, "verificationMethod"),
        (r#"{"id": "did:aroha:shop", "verificationMethod": []}"#, "no verification method"),
        (r##"{"id": "did:aroha:shop", "verificationMethod": [{"id": "#a"}]}"##, "base58"),
        (&" ".repeat(MAX_DOCUMENT_BYTES + 1), "at most 64 KiB"),
    ] {
        let error = DidDocument::parse(&did, text.as_bytes()).and_then(|parsed| parsed.key_for_proof(None, at(0)));
        let message = error.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
