//! What a verifier remembers, and what it must ask each time.

use protocol::PublicKey;
use protocol::mandate::{Facts, Form, Rule};
use serde_json::json;

use super::*;

#[derive(Clone)]
struct Known {
    key: Result<PublicKey, String>,
    revoked: Result<Option<String>, String>,
}

impl Facts for Known {
    fn key(&self, _: &Did) -> Result<PublicKey, String> {
        self.key.clone()
    }

    fn is_revoked(&self, mandate: &Mandate) -> Result<bool, String> {
        Ok(self.revoked.clone()?.as_ref() == Some(&mandate.id))
    }
}

fn key_of(seed: u8) -> Known {
    Known { key: Ok(party(seed).key.public()), revoked: Ok(None) }
}

fn rotatable(seed: u8) -> Signer {
    Signer { did: party(seed).did.as_str().replace(":z", ":E").parse().unwrap(), ..party(seed) }
}

#[test]
fn a_remembered_signature_outlives_neither_expiry_nor_revocation() {
    let chain = issue(Form::V2, &[json!({"spendLimitUsd": 5}), json!({"ttl": "1m"})]);
    let verifier = Verifier::default();
    assert_eq!(verifier.first_fault(&chain, &key_of(1), after(60)), None);

    let late = verifier.first_fault(&chain, &key_of(1), after(60) + Duration::from_millis(1)).unwrap();
    assert_eq!((late.link, late.field.as_deref()), (Some(1), Some("expiresAt")));
    for revoked in [Ok(Some(chain.root().id.clone())), Err("the registry did not answer".to_owned())] {
        let fault = verifier.first_fault(&chain, &Known { revoked, ..key_of(1) }, now()).unwrap();
        assert!(fault.link == Some(0) && fault.message.contains("revoked"), "{fault}");
    }
}

#[test]
fn a_remembered_signature_does_not_outlive_its_key() {
    let named = Signer { did: "did:aroha:alice".parse().unwrap(), ..party(1) };
    for grantor in [rotatable(1), named] {
        let chain = grantor.issue(party(2).did, grant(&json!({"spendLimitUsd": 5}), None), Form::V2, now()).unwrap();
        let verifier = Verifier::default();
        let field = |facts: &Known| verifier.first_fault(&chain, facts, now()).and_then(|fault| fault.field);
        assert_eq!(field(&key_of(1)), None);
        assert_eq!(field(&key_of(9)).as_deref(), Some("signature"));
        assert_eq!(field(&Known { key: Err("revoked".to_owned()), ..key_of(1) }).as_deref(), Some("grantor"));
    }
}

#[test]
fn a_remembered_signature_vouches_for_no_other_body() {
    let (chain, verifier) = (issue(Form::V2, &[json!({"spendLimitUsd": 5})]), Verifier::default());
    assert_eq!(verifier.first_fault(&chain, &Offline, now()), None);
    for (path, value) in [("mandate/constraints/spendLimitUsd", json!(6)), ("signature", json!(party(1).key.sign("")))]
    {
        let mut token = decode(&chain.text());
        set(&mut token, path, value);
        let altered = Chain::parse(&encode(&token)).unwrap();
        for _ in 0..2 {
            assert_eq!(verifier.first_fault(&altered, &Offline, now()).unwrap().field.unwrap(), "signature");
        }
    }
}

#[test]
fn no_lookup_can_contradict_a_self_certifying_did() {
    let chain = issue(Form::V2, &[json!({"allowed": ["book"]})]);
    let mut token = decode(&chain.text());
    token["signature"] = json!(party(9).key.sign(&chain.links()[0].signed));
    let forged = Chain::parse(&encode(&token)).unwrap();
    assert_eq!(Verifier::default().first_fault(&forged, &key_of(9), now()).unwrap().field.unwrap(), "signature");
}

#[test]
fn a_rotatable_grantee_needs_a_live_key() {
    let chain = party(1).issue(rotatable(2).did, grant(&json!({"spendLimitUsd": 5}), None), Form::V2, now()).unwrap();
    assert_eq!(Verifier::default().first_fault(&chain, &key_of(2), now()), None);
    assert_eq!(fault_in(&chain.text()).1, "grantee");
}

#[test]
fn every_check_of_a_link_is_reported() {
    let mut token = decode(&issue(Form::V2, &[json!({"spendLimitUsd": 5}), json!({})]).text());
    token["mandate"]["constraints"]["spendLimitUsd"] = json!(6);
    let (chain, verifier) = (Chain::parse(&encode(&token)).unwrap(), Verifier::default());
    let failed = verifier.checks(&chain, 1, &Offline, after(3601)).filter(|check| check.fault.is_some());
    assert_eq!(failed.map(|check| check.rule).collect::<Vec<_>>(), [Rule::Signature, Rule::Narrowing, Rule::Time]);
}
