//! The JWT form, which the SDK does not speak.

use protocol::mandate::{Form, Terms};
use serde_json::{Value, json};

use super::*;

/// A root of ours with one member of its `header` or `claims` set, and signed again.
fn resigned(path: &str, value: Value) -> String {
    let token = issue(Form::Jwt, &[json!({"spendLimitUsd": 5})]).text();
    let parts: Vec<_> = token.split('.').collect();
    let mut claims = decode(parts[1]);
    let mut parts = json!({"header": decode(parts[0]), "details": claims["authorization_details"][0].take()});
    parts["claims"] = claims;
    set(&mut parts, path, value);
    parts["claims"]["authorization_details"][0] = parts["details"].take();
    let signed = format!("{}.{}", encode(&parts["header"]), encode(&parts["claims"]));
    format!("{signed}.{}", party(1).key.sign(&signed))
}

#[test]
fn it_means_what_the_json_form_means() {
    for root in
        [json!({"spendLimitUsd": 500, "actingFor": "payer"}), json!({"spendLimitUsd": 500, "allowed": ["book"]})]
    {
        let terms = [root, json!({"spendLimitUsd": 42.07, "ttl": "10m"})];
        let read = |form| {
            let chain = verify(&issue(form, &terms).text(), now()).unwrap();
            assert!(chain.links().iter().all(|link| link.form == form));
            chain.mandates().map(|link| (Terms::from(link), link.tier, link.expires_at)).collect::<Vec<_>>()
        };
        assert_eq!(read(Form::Jwt), read(Form::V2));
    }
}

#[test]
fn times_are_rounded_down_to_seconds() {
    let mut grant = grant(&json!({"spendLimitUsd": 5}), None);
    grant.expires_at = after(10) + Duration::from_millis(999);
    assert_eq!(party(1).issue(party(2).did, grant, Form::Jwt, now()).unwrap().leaf().expires_at, after(10));
}

#[test]
fn the_permitted_spellings_are_read() {
    for (path, value) in
        [("header/alg", "Ed25519"), ("header/typ", "application/aroha-mandate+jwt"), ("header/kid", "any")]
    {
        verify(&resigned(path, json!(value)), now()).unwrap();
    }
}

#[test]
fn anything_beyond_the_profile_is_refused() {
    for (path, value, field) in [
        ("header/alg", json!("none"), "alg"),
        ("header/alg", json!("HS256"), "alg"),
        ("header/typ", json!("JWT"), "typ"),
        ("header/jwk", json!({}), "header"),
        ("claims/aud", json!("anyone"), "claims"),
        ("claims/nbf", json!(0), "claims"),
        ("claims/exp", json!(4102444800.5), "claims"),
        ("claims/exp", json!(now().millis() / 1000 - 1), "expiresAt"),
        ("claims/iss", json!(party(9).did), "signature"),
        ("details/type", json!("aroha_task_mandate"), "type"),
        ("details/grantee", json!("did:aroha:other"), "grantee"),
        ("details/note", json!("x".repeat(16_384)), ""),
    ] {
        assert_eq!(fault_in(&resigned(path, value)), (Some(0), field.to_owned()), "{path}");
    }
    assert_eq!(fault_in(&format!("{}==", resigned("header/kid", json!("padded")))).1, "signature");
}

#[test]
fn chain_rules_still_apply() {
    let terms = json!({"spendLimitUsd": 5});
    let [one, other] = [(); 2].map(|()| issue(Form::Jwt, &[terms.clone(), terms.clone()]).tokens());
    assert_eq!(fault_in(&format!("{}~{}", one[0], other[1])), (Some(1), "parentMandateId".to_owned()));
    assert_eq!(fault_in(&one[1]), (Some(0), "parentMandateId".to_owned()));
}
