//! Malformed links, and what the SDK accepts although it is unsafe.

use protocol::mandate::{Chain, Form, IssueError, Signer};
use protocol::{Did, b64u};
use serde_json::{Value, json};

use super::*;

/// A root with one member set, and the field that we blame.
fn root_with(body: Value, path: &str, value: Value, field: &'static str) -> (Vec<Value>, &'static str) {
    let mut root = link(0, body);
    set(&mut root["body"], path, value);
    (vec![root], field)
}

fn child_with(parent: Value, path: &str, value: Value, field: &'static str) -> (Vec<Value>, &'static str) {
    let mut child = link(1, parent.clone());
    set(&mut child["body"], path, value);
    (vec![link(0, parent), child], field)
}

fn assert_we_refuse(cases: &[(Vec<Value>, &str)], sdk_accepts: bool) {
    for ((links, expected), sdk) in cases.iter().zip(ask_sdk(cases.iter().map(|(links, _)| sign_call(links)))) {
        assert_eq!(sdk["refusal"].is_null(), sdk_accepts, "{expected}: {}", sdk["refusal"]);
        let (link, field) = fault_in(sdk["text"].as_str().unwrap());
        assert_eq!((link, field.rsplit('.').next().unwrap()), (Some(links.len() - 1), *expected));
    }
}

#[test]
fn both_refuse_malformed_links() {
    let (spending, task) = (spending_body, task_body);
    let cases = [
        root_with(spending(), "constraints/spendLimitUsd", json!(-1), "spendLimitUsd"),
        root_with(spending(), "constraints/spendLimitUsd", json!("500"), "spendLimitUsd"),
        root_with(spending(), "constraints/spendLimitUsd", json!(true), "spendLimitUsd"),
        root_with(spending(), "constraints/sessionLimitUsd", json!(null), "sessionLimitUsd"),
        root_with(spending(), "constraints/validUntil", json!("tomorrow"), "validUntil"),
        root_with(spending(), "constraints/allowedMerchants", json!("did:aroha:shop"), "allowedMerchants"),
        root_with(spending(), "constraints", json!([5, null, null, null, null, null, null, null]), "constraints"),
        root_with(spending(), "mandateTier", json!({"intent": null}), "intent"),
        root_with(spending(), "mandateType", json!("spending"), "constraints"),
        root_with(spending(), "actingFor", json!(null), "actingFor"),
        root_with(spending(), "mandateId", json!(""), "mandateId"),
        root_with(spending(), "grantee", json!(""), "grantee"),
        root_with(spending(), "issuedAt", json!(null), "issuedAt"),
        root_with(task(), "mandateType", json!("hybrid"), "spendingConstraints"),
        root_with(task(), "allowed", json!("book"), "allowed"),
        root_with(task(), "blocked", json!(null), "blocked"),
        root_with(task(), "invariants", json!([null, null, null, null]), "invariants"),
        root_with(task(), "taskConstraints/computeLimit", json!([1, 1, 1, 1]), "computeLimit"),
        root_with(task(), "taskConstraints/actionLimits/book", json!(-1), "book"),
        root_with(task(), "taskConstraints/dataAccess/mail", json!("all"), "mail"),
        root_with(task(), "taskConstraints/roomId", json!(""), "roomId"),
    ];
    assert_we_refuse(&cases, false);
}

#[test]
fn we_refuse_what_the_sdk_accepts_unsafely() {
    let past = json!("2026-12-31T23:59:59.999Z");
    let mut leaf_only = task_body();
    leaf_only["taskConstraints"]["maxDelegationDepth"] = json!(0);
    let cases = [
        root_with(spending_body(), "constraints/allowedActions", json!(["book"]), "allowedActions"),
        root_with(spending_body(), "allowedActions", json!(["book"]), "allowedActions"),
        root_with(spending_body(), "allowed", json!(["book"]), "allowed"),
        root_with(task_body(), "taskConstraints/maxEmails", json!(3), "maxEmails"),
        root_with(task_body(), "taskConstraints/computeLimit/gpuSeconds", json!(3), "gpuSeconds"),
        root_with(task_body(), "invariants/region", json!("NZ"), "region"),
        root_with(spending_body(), "constraints/spendLimitUsd", json!(1e305), "spendLimitUsd"),
        root_with(hybrid_body(), "spendingConstraints/validUntil", past.clone(), "validUntil"),
        root_with(hybrid_body(), "spendingConstraints/validFrom", json!(after(31)), "validFrom"),
        root_with(hybrid_body(), "invariants/expiry", past, "expiry"),
        root_with(task_body(), "parentMandateId", json!("missing"), "parentMandateId"),
        child_with(leaf_only, "allowed", json!(["book"]), "maxDelegationDepth"),
        child_with(task_body(), "spendingConstraints/spendLimitUsd", json!(0.01), "spendLimitUsd"),
    ];
    assert_we_refuse(&cases, true);
}

#[test]
fn loose_encodings_that_the_sdk_reads_are_refused() {
    let token = issue(Form::V2, &[json!({"spendLimitUsd": 5})]).text();
    let json = decode(&token).to_string();
    let repeated_key = b64u::encode(json.replace(r#""spendLimitUsd":5"#, r#""spendLimitUsd":9000,"spendLimitUsd":5"#));
    let junk = format!("{}!*!*{}", &token[..8], &token[8..]);
    let cases = [(repeated_key, "is repeated"), (junk, "not base64url")];
    let calls =
        cases.iter().map(|(text, _)| json!({"call": "judge", "text": text, "is_task": false, "now": now().millis()}));
    for ((text, cause), sdk) in cases.iter().zip(ask_sdk(calls)) {
        assert_eq!(sdk["refusal"], Value::Null);
        assert!(Chain::parse(text).unwrap_err().message.contains(cause));
    }
}

#[test]
fn a_small_order_key_signs_nothing() {
    let identity_point: [u8; 32] = std::array::from_fn(|index| u8::from(index == 0));
    let mut body = link(0, spending_body())["body"].take();
    body["grantor"] = json!(format!("did:aroha:z{}", bs58::encode(identity_point).into_string()));
    let fits_any_message = b64u::encode([identity_point, [0; 32]].concat());
    let token = encode(&json!({"v": 2, "mandate": body, "signature": fits_any_message, "chain": []}));
    assert!(verify(&token, now()).unwrap_err().message.contains("weak"));
}

#[test]
fn a_list_as_data_access_is_refused_and_does_not_crash() {
    let (links, _) = root_with(task_body(), "taskConstraints/dataAccess/mail", json!(["read"]), "");
    let token = encode(&json!({"v": 2, "mandate": links[0]["body"], "signature": "unchecked"}));
    assert_eq!(fault_in(&token), (Some(0), "taskConstraints.dataAccess.mail".to_owned()));
}

#[test]
fn a_signature_holds_only_for_its_own_purpose_and_version() {
    let chain = issue(Form::V2, &[json!({"allowed": ["book"]})]);
    let mut token = decode(&chain.text());
    token["v"] = json!(1);
    assert_eq!(fault_in(&encode(&token)).1, "signature");
    token["v"] = json!(2);
    let without_purpose = protocol::canonical::jcs(&json!({"mandate": token["mandate"], "v": 2}));
    token["signature"] = json!(party(1).key.sign(without_purpose));
    assert_eq!(fault_in(&encode(&token)).1, "signature");
}

#[test]
fn nobody_issues_in_the_name_of_another_key() {
    let terms = json!({"spendLimitUsd": 5});
    let mismatched = Signer { did: party(1).did, key: party(9).key };
    let refused = mismatched.issue(party(2).did, grant(&terms, None), Form::V2, now()).unwrap_err();
    assert!(refused.to_string().contains("is not the key of"), "{refused}");

    let parent = issue(Form::V2, std::slice::from_ref(&terms));
    let grantee: Did = party(3).did;
    assert!(matches!(party(9).delegate(&parent, grantee, grant(&terms, None), now()), Err(IssueError::NotHolder(_))));
}
