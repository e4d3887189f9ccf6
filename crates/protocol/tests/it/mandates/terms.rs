use protocol::mandate::{Form, MandateKind, changes};
use serde_json::{Value, json};

use super::*;

/// Sets every field, each as it reads back.
fn everything() -> Value {
    json!({
        "ttl": "2h", "spendLimitUsd": 1200.5, "sessionLimitUsd": 900, "requireHumanApprovalAboveUsd": 0.25,
        "currency": "EUR", "allowedMerchants": ["did:aroha:shop"], "merchantCategory": "4511",
        "validFrom": now(), "validUntil": after(7000), "actingFor": "payer",
        "allowed": ["book", "search"], "blocked": ["pay"], "humanGates": ["book"], "actionLimits": {"book": 2},
        "llmTokens": 1000, "webRequests": 5, "executionTimeMs": 60000, "cpuSeconds": 3,
        "dataAccess": {"mail": "read"}, "outputHandling": "user-only", "reversibleOnly": true, "requireSandbox": true,
        "checkpointIntervalMs": 500, "maxDelegationDepth": 2, "onBehalfOf": "member-1", "roomId": "room-1",
        "payee": ["did:aroha:shop"], "expiry": after(6000), "maxAmount": 99.99, "parameters": {"seats": 1},
    })
}

/// Each problem's field, and whether it is a widening, sorted.
fn problems(terms: Value, parent: Option<&Mandate>) -> Vec<(&'static str, bool)> {
    let problems = serde_json::from_value::<Terms>(terms).unwrap().resolve(parent, DecimalMark::Point, now());
    let mut problems: Vec<_> = problems.unwrap_err().iter().map(|problem| (problem.field, problem.widens)).collect();
    problems.sort_unstable();
    problems
}

fn fields_of(terms: &Value, widens: bool) -> Vec<(&str, bool)> {
    let mut fields: Vec<_> = terms.as_object().unwrap().keys().map(|field| (field.as_str(), widens)).collect();
    fields.sort_unstable();
    fields
}

#[test]
fn every_term_survives_signing() {
    let schema = json!(schemars::schema_for!(Terms));
    assert_eq!(fields_of(&schema["properties"], false), fields_of(&everything(), false));
    for form in [Form::V2, Form::Jwt] {
        let chain = verify(&issue(form, &[everything()]).text(), now()).unwrap();
        assert_eq!(json!(Terms::from(chain.leaf())), everything());
        assert_eq!(chain.leaf().limits.invariants().unwrap().max_amount.as_ref().unwrap().currency, "EUR");
    }
}

#[test]
fn a_child_inherits_whatever_it_leaves_out() {
    let chain = issue(Form::V2, &[everything(), json!({"spendLimitUsd": "$1,000", "blocked": [" search "]})]);
    let mut expected = everything();
    (expected["spendLimitUsd"], expected["blocked"]) = (json!(1000), json!(["pay", "search"]));
    expected["maxDelegationDepth"] = json!(1);
    assert_eq!(json!(Terms::from(chain.leaf())), expected);

    let [parent, child] = [chain.root(), chain.leaf()].map(|link| (&link.limits, link.expires_at));
    let narrowed: Vec<_> = changes(parent, child).into_iter().map(|change| (change.field, change.child)).collect();
    let shown = [("spendLimitUsd", "$1,000"), ("blocked", "pay, search"), ("maxDelegationDepth", "1")];
    assert_eq!(narrowed, shown.map(|(field, child)| (field, child.to_owned())));
}

#[test]
fn the_kind_follows_from_what_is_stated() {
    let kind = |terms| grant(&terms, None).limits.kind();
    assert_eq!(kind(json!({"spendLimitUsd": 0})), MandateKind::Spending);
    assert_eq!(kind(json!({"allowed": []})), MandateKind::Task);
    assert_eq!(kind(json!({"spendLimitUsd": 5, "allowed": ["book"]})), MandateKind::Hybrid);
    assert_eq!(problems(json!({}), None), [("spendLimitUsd", false)]);
    assert_eq!(problems(json!({"allowed": ["book"], "sessionLimitUsd": 5}), None), [("spendLimitUsd", false)]);
    assert_eq!(problems(json!({"spendLimitUsd": 5, "humanGates": ["book"]}), None), [("allowed", false)]);
    assert!(serde_json::from_value::<Terms>(json!({"spendLimit": 5})).is_err());
}

#[test]
fn every_unreadable_field_is_named_at_once() {
    let terms = json!({
        "ttl": "soon", "spendLimitUsd": -5, "sessionLimitUsd": "five", "requireHumanApprovalAboveUsd": 1e-7,
        "currency": " ", "allowedMerchants": ["shop"], "merchantCategory": "", "validFrom": "today",
        "validUntil": "2027-01-01", "actionLimits": {"book": 1.5}, "llmTokens": -1, "webRequests": "many",
        "executionTimeMs": 1e300, "cpuSeconds": 0.5, "checkpointIntervalMs": "", "maxDelegationDepth": "x",
        "onBehalfOf": "", "roomId": "", "payee": [""], "expiry": "", "maxAmount": "€5", "parameters": {"seats": [1]},
    });
    let parent = issue(Form::V2, &[json!({"spendLimitUsd": 5, "allowed": ["book"]})]);
    assert_eq!(problems(terms.clone(), Some(parent.leaf())), fields_of(&terms, false));
}

#[test]
fn every_widening_is_named_at_once() {
    let terms = json!({
        "ttl": "3h", "spendLimitUsd": 1200.51, "sessionLimitUsd": 901, "requireHumanApprovalAboveUsd": 1,
        "currency": "usd", "allowedMerchants": ["did:aroha:cafe"], "merchantCategory": "5812",
        "validFrom": "2026-01-01T00:00:00Z", "validUntil": after(7001), "actingFor": "payee",
        "allowed": ["book", "refund"], "actionLimits": {"book": 3}, "llmTokens": 1001, "webRequests": 6,
        "executionTimeMs": 60001, "cpuSeconds": 4, "dataAccess": {"mail": "write"}, "outputHandling": "shareable",
        "reversibleOnly": false, "requireSandbox": false, "checkpointIntervalMs": 501, "maxDelegationDepth": 2,
        "onBehalfOf": "member-2", "roomId": "room-2", "payee": ["did:aroha:cafe"], "expiry": after(6001),
        "maxAmount": 100, "parameters": {"seats": 2},
    });
    assert_eq!(problems(terms.clone(), Some(issue(Form::V2, &[everything()]).leaf())), fields_of(&terms, true));
}

#[test]
fn a_child_gains_nothing_that_its_parent_lacks() {
    let under = |parent, child| problems(child, Some(issue(Form::V2, &[parent]).leaf()));
    assert_eq!(under(json!({"allowed": ["book"]}), json!({"spendLimitUsd": 1})), [("spendLimitUsd", true)]);
    assert_eq!(under(json!({"spendLimitUsd": 1}), json!({"allowed": ["book"]})), [("allowed", true)]);
    assert_eq!(under(json!({"allowed": [], "maxDelegationDepth": 0}), json!({})), [("maxDelegationDepth", true)]);
}

#[test]
fn the_parents_own_lifetime_means_as_long_as_it_lasts() {
    let mut parent = issue(Form::V2, &[json!({"spendLimitUsd": 5})]).leaf().clone();
    assert_eq!(parent.expires_at, after(3600));
    parent.expires_at = parent.expires_at - Duration::from_millis(1);
    let terms = Terms { ttl: Some("1h".to_owned()), ..Terms::default() };
    assert_eq!(terms.resolve(Some(&parent), DecimalMark::Point, after(600)).unwrap().expires_at, parent.expires_at);
    assert_eq!(problems(json!({"ttl": "3601s"}), Some(&parent)), [("ttl", true)]);
}
