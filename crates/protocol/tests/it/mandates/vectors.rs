//! Upstream's vectors and the worked examples, where they are present.

use protocol::canonical::{jcs, legacy_js};
use protocol::json::parse_strict;
use protocol::mandate::Form;
use protocol::presentation::{Presentation, PresentedRequest};
use serde_json::{Value, json};
use testkit::outside_vectors;

use super::*;

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn key(seed_hex: &Value) -> SecretKey {
    SecretKey::from_seed(&hex::decode(text(seed_hex)).unwrap().try_into().unwrap())
}

#[test]
fn upstreams_vectors_hold() {
    let Some(vectors) = outside_vectors("vectors/mandate-v2.json") else { return };
    for case in items(&vectors["jcs"]) {
        assert_eq!(jcs(&parse_strict(text(&case["input"]).as_bytes()).unwrap()), case["expected"]);
    }
    for case in items(&vectors["mandates"]) {
        let token = encode(&json!({"v": 2, "mandate": case["mandate"], "signature": "", "chain": []}));
        let signed = Chain::parse(&token).unwrap().links()[0].signed.clone();
        assert_eq!(signed, case["expectedSigningPayload"]);
        assert_eq!(
            key(&vectors["keys"][text(&case["signer"])]["privateKeyHex"]).sign(signed),
            case["expectedSignature"]
        );
    }
    for case in items(&vectors["tokens"]) {
        let outcome = match verify(text(&case["token"]), text(&case["verifyAt"]).parse().unwrap()) {
            Ok(chain) => json!({"valid": true, "rootGrantor": chain.root().grantor, "leafMandateId": chain.leaf().id}),
            Err(fault) if fault.message.contains("narrow") => json!({"valid": false, "reasonClass": "narrowing"}),
            Err(fault) if fault.message.contains("expired") => json!({"valid": false, "reasonClass": "time"}),
            Err(fault) => panic!("{fault}"),
        };
        assert_eq!(outcome, case["expected"]);
    }
}

#[test]
fn the_worked_examples_hold() {
    let Some(examples) = outside_vectors("examples.json") else { return };
    let at = Timestamp::from_millis(examples["nowMs"].as_i64().unwrap());
    let key_of = |name: &str| key(&examples["keys"][name]["seedHex"]);
    for case in items(&examples["canonical"]) {
        let value = parse_strict(text(&case["input"]).as_bytes()).unwrap();
        assert_eq!([jcs(&value), legacy_js(&value)], [text(&case["jcs"]), text(&case["legacy"])]);
    }

    let (spending, hybrid) = (items(&examples["spendingChain"]["links"]), items(&examples["hybridChain"]["links"]));
    let joined = format!("{}~{}", text(&hybrid[0]["token"]), text(&hybrid[1]["token"]));
    for (token, expected) in [(text(&spending[1]["token"]), spending), (&joined, hybrid)] {
        let chain = verify(token, at).unwrap();
        assert_eq!(chain.links().len(), expected.len());
        for (link, expected) in chain.links().iter().zip(expected) {
            assert_eq!(link.signed, expected["signedBytes"]);
            assert_eq!(key_of(text(&expected["signer"])).sign(&link.signed), expected["signature"]);
        }
    }
    for case in ["camelCase", "snakeCase"].map(|name| &examples["legacyV1"][name]) {
        assert_eq!(verify(text(&case["token"]), at).unwrap().links()[0].signed, case["signedBytes"]);
    }
    assert!(verify(text(&examples["mustReject"]["token"]), at).unwrap_err().message.contains("weak"));

    let example = &examples["httpPresentation"];
    let [audience, method, target, body] =
        ["audience", "method", "url", "body"].map(|name| text(&example["request"][name]));
    let request = PresentedRequest { audience, method, target, body: body.as_bytes() };
    let presentation = Presentation::parse(text(&example["headerValue"])).unwrap();
    assert_eq!(presentation.check(&presentation.chain().unwrap(), &key_of("agent").public(), &request, at), Ok(()));

    let root = verify(text(&examples["jwtChain"]["token"]), at).unwrap().root().clone();
    let human = Signer { did: root.grantor, key: key_of("human") };
    let grant = Grant { limits: root.limits, expires_at: root.expires_at };
    let ours = human.issue(root.grantee, grant, Form::Jwt, root.issued_at.unwrap()).unwrap().text();
    let [header, mut claims] = [0, 1].map(|part| decode(ours.split('.').nth(part).unwrap()));
    claims["jti"] = json!(root.id);
    assert_eq!([&header, &claims], [&examples["jwtChain"]["rootHeader"], &examples["jwtChain"]["rootClaims"]]);
}
