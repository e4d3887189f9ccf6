use protocol::did_document::{self, DocumentError};
use protocol::web_did::{WebDid, WebDidError};
use protocol::{Did, PublicKey, SecretKey, Timestamp, sha256_hex};
use serde_json::{Value, json};
use testkit::{ask_sdk, outside_vectors};

fn web(did: &str) -> Result<WebDid, WebDidError> {
    WebDid::new(&Did::try_from(did.to_owned()).unwrap())
}

/// In multibase, and empty where we refuse.
fn accepted(did: &Value, document: &Value, case: &Value, method: Option<&str>) -> Value {
    let txt: Vec<String> = serde_json::from_value(case["txt"].clone()).unwrap();
    let now = Timestamp::from_millis(case["nowMs"].as_i64().unwrap());
    let keys = web(did.as_str().unwrap()).unwrap().accepted_keys(document.to_string().as_bytes(), &txt, now);
    keys.and_then(|keys| keys.for_method(method)).unwrap_or_default().iter().map(PublicKey::multibase).collect()
}

#[test]
fn we_accept_the_keys_that_the_sdk_does() {
    let answer = ask_sdk("web_dids.py", &Value::Null);
    let (did, cases) = (&answer["did"], answer["cases"].as_array().unwrap());
    assert_eq!(web(did.as_str().unwrap()).unwrap().document_url().as_str(), answer["url"]);
    for case in cases {
        assert_eq!(accepted(did, &case["document"], case, None), case["first"], "{case:#}");
        assert_eq!(accepted(did, &case["document"], case, Some("#device")), case["device"], "{case:#}");
    }
    assert!((0..=2).all(|count| cases.iter().any(|case| case["first"].as_array().unwrap().len() == count)));
    assert!(cases.iter().any(|case| case["device"] != json!([])));
}

#[test]
fn upstreams_vector_holds() {
    let Some(vector) = outside_vectors("vectors/web_did_ts_vector.json") else { return };
    for case in vector["cases"].as_array().unwrap() {
        let expected = case["expect"]["acceptedKeys"].as_array().unwrap().iter();
        let expected: Value = expected.map(|key| key["publicKeyMultibase"].clone()).collect();
        assert_eq!(accepted(&vector["did"], &vector["document"], case, None), expected, "{case:#}");
    }
}

#[test]
fn a_did_leads_only_to_a_host_name_and_a_plain_path() {
    let plain = web("did:aroha-web:Shop.example").unwrap();
    assert_eq!(plain.document_url().as_str(), "https://shop.example/.well-known/aroha/agents/agent/did.json");
    assert_eq!(plain.dns_name(), "_aroha.shop.example");
    for domain in
        ["", "192.0.2.1", "0xc0.0x201", "3221225985", "a@b.example", "a.example/x", "-a.example", "a..example"]
    {
        assert!(matches!(web(&format!("did:aroha-web:{domain}")), Err(WebDidError::Domain(_))), "{domain}");
    }
    for path in ["", "..", "a::b", "A", "a?b", "a#b"] {
        assert!(matches!(web(&format!("did:aroha-web:a.example:{path}")), Err(WebDidError::Path(_))), "{path}");
    }
    assert!(matches!(web("did:aroha:shop"), Err(WebDidError::Method(_))));
}

#[test]
fn a_key_needs_dns_and_must_not_be_revoked() {
    let did: Did = "did:aroha-web:shop.example".parse().unwrap();
    let (key, now) = (SecretKey::from_seed(&[1; 32]).public(), Timestamp::from_millis(0));
    let resolve = |document: &Value, version: &str| {
        let txt = [format!("v={version}; path=agent; keyhash={}", sha256_hex(key.as_bytes()))];
        WebDid::new(&did)?.accepted_keys(document.to_string().as_bytes(), &txt, now)?.for_method(None)
    };
    let mut document = did_document::build(&did, &key, "https://shop.example/aroha/v1", now);
    assert_eq!(resolve(&document, "aroha1"), Ok(vec![key]));
    assert_eq!(resolve(&document, "aroha12"), Err(WebDidError::NotInDns("_aroha.shop.example".to_owned())));
    document["revokedKeys"] = json!([{"keyMultibase": key.multibase()}]);
    assert_eq!(resolve(&document, "aroha1"), Err(DocumentError::Revoked(key.multibase()).into()));
}
