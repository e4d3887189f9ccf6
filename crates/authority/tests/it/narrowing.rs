//! No accepted child allows what its parent refuses. Each is issued as a root and judged alone, so the parent's link
//! cannot cover for a widening that went unnoticed.

use std::collections::BTreeSet;

use authority::{ActionKind, Counts, Effect, Standing, decide};
use protocol::mandate::Access;
use serde_json::json;

use super::*;

const PAYEES: [&str; 2] = ["did:aroha:shop", "did:aroha:cafe"];

/// Values for each term that the guard reads. `null` leaves it out.
fn choices() -> Vec<(String, Value)> {
    let payees = json!([null, [], [PAYEES[0]], PAYEES]);
    let choices = json!({
        "ttl": ["1m", "1h"], "spendLimitUsd": [0, 10, 100], "sessionLimitUsd": [null, 5, 50],
        "requireHumanApprovalAboveUsd": [null, 0, 20], "currency": [null, "USD", "EUR"],
        "allowedMerchants": payees, "merchantCategory": [null, "a", "b"],
        "validFrom": [null, after(100)], "validUntil": [null, after(100)],
        "allowed": [["book"], ["search"], ["book", "search"]], "blocked": [null, ["book"], ["search"]],
        "humanGates": [null, ["book"], ["book", "search"]], "actionLimits": [null, {"book": 1}, {"book": 3, "search": 1}],
        "llmTokens": [null, 1, 3], "webRequests": [null, 1, 3], "executionTimeMs": [null, 1, 3],
        "cpuSeconds": [null, 1], "checkpointIntervalMs": [null, 1], "requireSandbox": [null, true],
        "dataAccess": [null, {}, {"mail": "read"}, {"mail": "write"}, {"mail": "read-write"}],
        "outputHandling": [null, "internal-only", "user-only", "shareable"], "reversibleOnly": [null, true],
        "onBehalfOf": [null, "a", "b"], "roomId": [null, "a", "b"], "payee": payees, "expiry": [null, after(100)],
        "maxAmount": [null, 5, 50], "parameters": [null, {"seats": 1}, {"seats": 2}],
    });
    choices.as_object().unwrap().clone().into_iter().collect()
}

fn reroll(dice: &mut Dice, terms: &mut Value, choices: &[(String, Value)]) {
    let (field, values) = &choices[dice.below(choices.len())];
    terms[field] = dice.pick(values.as_array().unwrap());
}

fn situation(dice: &mut Dice) -> (Action, Standing, Timestamp) {
    let mut label = || dice.pick(&[None, Some("a"), Some("b")]).map(String::from);
    let (merchant_category, room_id, on_behalf_of) = (label(), label(), label());
    let action = Action {
        kind: dice.pick(&[
            ActionKind::Call,
            ActionKind::Call,
            ActionKind::Handover,
            ActionKind::Entrust,
            ActionKind::Model,
        ]),
        effect: dice.pick(&[Effect::ReadOnly, Effect::Reversible, Effect::Irreversible]),
        price: Price::Amount(usd(dice.pick(&[0.0, 1.0, 7.0, 30.0, 70.0]))),
        payee: dice.pick(&[None, Some(PAYEES[0]), Some(PAYEES[1])]).map(|payee| payee.parse().unwrap()),
        data: [("mail".to_owned(), dice.pick(&[Access::None, Access::Read, Access::Write, Access::ReadWrite]))].into(),
        reaches_out: dice.pick(&[false, true]),
        arguments: json!({"seats": dice.below(3)}),
        merchant_category,
        room_id,
        on_behalf_of,
        ..call(dice.pick(&["book", "search"]))
    };
    let used = dice.pick(&[0, 2, 4]);
    let actions = [(action.id.clone(), used)].into();
    let counts = Counts { llm_tokens: used, web_requests: used, execution_time_ms: used, actions };
    (action, Standing { spent: usd(used as f64), counts, ..Standing::default() }, after(dice.pick(&[0, 200])))
}

#[test]
fn no_accepted_child_allows_what_its_parent_refuses() {
    let (mut dice, choices) = (Dice::seeded(), choices());
    let situations: Vec<_> = (0..200).map(|_| situation(&mut dice)).collect();
    let (mut accepted, mut witnessed) = (0, BTreeSet::new());
    for _ in 0..400 {
        let mut terms = json!({"spendLimitUsd": 100, "allowed": ["book", "search"]});
        (0..5).for_each(|_| reroll(&mut dice, &mut terms, &choices));
        let parent = root(terms.clone());
        let rulings: Vec<_> = situations
            .iter()
            .map(|(action, used, at)| decide(&parent, std::slice::from_ref(used), action, *at))
            .collect();
        let stated: Vec<_> = choices.iter().filter(|(field, _)| terms.get(field).is_some()).cloned().collect();
        for changed in [&stated, &stated, &stated, &choices] {
            let mut narrowed = terms.clone();
            reroll(&mut dice, &mut narrowed, changed);
            let child = grant(narrowed.clone(), None);
            let is_accepted = child.widenings(parent.leaf()).is_empty();
            accepted += usize::from(is_accepted && narrowed != terms);
            let child = root_of(child);
            for ((action, used, at), ruling) in situations.iter().zip(&rulings) {
                if decide(&child, std::slice::from_ref(used), action, *at).verdict < ruling.verdict {
                    assert!(!is_accepted, "{narrowed} escapes {terms} with {action:?}");
                    witnessed.insert(ruling.field.clone().unwrap().into_owned());
                }
            }
        }
    }
    assert!(accepted > 300, "only {accepted} children were accepted");
    // The refused children show that these situations would expose a widening of any field.
    let fields = choices.iter().map(|(field, _)| field.replace("ttl", "expiresAt"));
    assert_eq!(witnessed, fields.collect());
}
