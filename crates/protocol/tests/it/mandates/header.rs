//! The `Aroha-Mandate` header.

use protocol::mandate::Form;
use protocol::presentation::{Presentation, PresentationError, PresentedRequest};
use serde_json::{Value, json};

use super::*;

const REQUEST: PresentedRequest = PresentedRequest {
    audience: "did:aroha:shop",
    method: "post",
    target: "/v1/a%20b?q=../1",
    body: "{\"ā\":1}".as_bytes(),
};

fn chain() -> VerifiedChain {
    issue(Form::V2, &[json!({"spendLimitUsd": 500}), json!({"spendLimitUsd": 200})])
}

fn sdk_call(call: &str, request: &PresentedRequest, at: Timestamp) -> Value {
    json!({
        "call": call, "audience": request.audience, "method": request.method, "url": request.target,
        "body": str::from_utf8(request.body).unwrap(), "now": at.millis(),
    })
}

/// The SDK's code for our verdict.
fn check(header: &str, request: &PresentedRequest, at: Timestamp) -> Value {
    let checked = Presentation::parse(header).and_then(|presentation| {
        presentation.check(&presentation.chain().unwrap(), &party(3).key.public(), request, at)
    });
    json!(checked.err().map(|error| match error {
        PresentationError::Malformed(_) => "MALFORMED",
        PresentationError::Expired => "EXPIRED",
        PresentationError::LifetimeTooLong => "LIFETIME_TOO_LONG",
        PresentationError::HolderNotGrantee => "HOLDER_NOT_GRANTEE",
        PresentationError::BadTarget => "BAD_REQUEST",
        PresentationError::BadProof => "BAD_PROOF",
    }))
}

#[test]
fn each_side_judges_both_sides_headers_alike() {
    let chain = chain();
    let mut present = sdk_call("present", &REQUEST, now());
    (present["token"], present["holder_did"], present["seed"]) = (json!(chain.text()), json!(party(3).did), json!(3));
    let theirs = ask_sdk([present])[0].as_str().unwrap().to_owned();
    let mut cases = Vec::new();
    for header in [theirs, Presentation::sign(&chain, &party(3), &REQUEST, now()).unwrap()] {
        let requests = [
            (REQUEST, None),
            (PresentedRequest { method: "POST", ..REQUEST }, None),
            (PresentedRequest { method: "PUT", ..REQUEST }, Some("BAD_PROOF")),
            (PresentedRequest { audience: "did:aroha:cafe", ..REQUEST }, Some("BAD_PROOF")),
            (PresentedRequest { body: b"", ..REQUEST }, Some("BAD_PROOF")),
            (PresentedRequest { target: "/v1/a%20b", ..REQUEST }, Some("BAD_PROOF")),
        ];
        cases.extend(requests.map(|(request, code)| (header.clone(), request, now(), code)));
        for target in ["/a/../b", "/a/%2E", "/a b", "/%zz", "/%", "/ā", "//host/a", "a"] {
            cases.push((header.clone(), PresentedRequest { target, ..REQUEST }, now(), Some("BAD_REQUEST")));
        }
        let early = now() - Duration::from_millis(270_001);
        for (at, code) in [(after(59), None), (after(60), Some("EXPIRED")), (early, Some("LIFETIME_TOO_LONG"))] {
            cases.push((header.clone(), REQUEST, at, code));
        }
        for (member, value, code) in [
            ("holder", json!(party(2).did), "HOLDER_NOT_GRANTEE"),
            ("token", json!(self::chain().text()), "BAD_PROOF"),
            ("nonce", json!("another-nonce-of-enough-length"), "BAD_PROOF"),
            ("expires", json!(after(61)), "BAD_PROOF"),
            ("nonce", json!("short"), "MALFORMED"),
            ("nonce", json!("n".repeat(129)), "MALFORMED"),
            ("expires", json!("2027-01-01T00:01:00Z"), "MALFORMED"),
            ("proof", json!(""), "MALFORMED"),
            ("token", json!("t".repeat(32_768)), "MALFORMED"),
            ("extra", json!("member"), "MALFORMED"),
        ] {
            let mut altered = decode(&header);
            altered[member] = value;
            cases.push((encode(&altered), REQUEST, now(), Some(code)));
        }
    }
    let calls = cases.iter().map(|(header, request, at, _)| {
        let mut call = sdk_call("check_header", request, *at);
        (call["header"], call["expected_root"]) = (json!(header), json!(party(1).did));
        call
    });
    for (index, ((header, request, at, code), sdk)) in cases.iter().zip(ask_sdk(calls)).enumerate() {
        assert_eq!((check(header, request, *at), sdk), (json!(code), json!(code)), "case {index}");
    }
}

#[test]
fn a_header_that_would_be_refused_is_not_made() {
    assert_eq!(Presentation::sign(&chain(), &party(2), &REQUEST, now()), Err(PresentationError::HolderNotGrantee));
    let large = issue(Form::V2, &[json!({"spendLimitUsd": 5, "merchantCategory": "x".repeat(20_000)})]);
    assert!(matches!(Presentation::sign(&large, &party(2), &REQUEST, now()), Err(PresentationError::Malformed(_))));
}
