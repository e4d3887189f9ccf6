//! Seeded chains for the SDK to sign. A child is its parent with a few fields changed, so most sit near a boundary.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use protocol::mandate::MandateKind;
use serde_json::{Value, json};

use super::{after, hybrid_body, link, set, spending_body, task_body};

pub struct Dice(TestRunner);

impl Dice {
    pub fn seeded() -> Self {
        Self(TestRunner::deterministic())
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (0..bound).new_tree(&mut self.0).unwrap().current()
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

/// Each constraint's path in a body, and values for it. `null` stands for leaving it out.
pub fn constraints(kind: MandateKind) -> Vec<(String, Value)> {
    let (past, soon, later) = ("2026-12-31T23:00:00.000Z", after(600), "2027-01-01T02:00:00.123456+01:00");
    let (shop, cafe) = ("did:aroha:shop", "did:aroha:cafe");
    let spending = json!({
        "spendLimitUsd": [0, 0.1, 42.07, 500.0, 500.000001],
        "sessionLimitUsd": [null, 0, 50, 200.5],
        "requireHumanApprovalAboveUsd": [null, 0, 10, 99.99],
        "currency": [null, "USD", "EUR"],
        "allowedMerchants": [null, [], [shop], [cafe, shop]],
        "merchantCategory": [null, "4511", "Māori art 😀"],
        "validFrom": [null, past, after(0), after(30)],
        "validUntil": [null, after(0), soon, later],
    });
    let task = json!({
        "allowed": [[], ["book"], ["book", "search"], ["search", "book", "pay"]],
        "blocked": [null, [], ["pay"], ["pay", "search"]],
        "taskConstraints/actionLimits": [null, {}, {"book": 1}, {"book": 3, "search": 2.5}, {"10": 1, "9": 1}],
        "taskConstraints/computeLimit/llmTokens": [null, 0, 1000],
        "taskConstraints/computeLimit/webRequests": [null, 1, 5],
        "taskConstraints/computeLimit/executionTimeMs": [null, 1000, 60000],
        "taskConstraints/computeLimit/cpuSeconds": [null, 1, 30],
        "taskConstraints/dataAccess": [null, {}, {"mail": "read"}, {"mail": "write"}, {"mail": "read-write", "db": "none"}],
        "taskConstraints/reversibleOnly": [null, false, true],
        "taskConstraints/requireSandbox": [null, false, true],
        "taskConstraints/onBehalfOf": [null, "member-1", "member-2"],
        "taskConstraints/roomId": [null, "room-1", "room-2"],
        "taskConstraints/humanGates": [null, [], ["book"], ["book", "pay"]],
        "taskConstraints/outputHandling": [null, "internal-only", "user-only", "shareable"],
        "taskConstraints/checkpointIntervalMs": [null, 100, 5000],
        "taskConstraints/maxDelegationDepth": [null, 1, 3, 7],
        "invariants/payee": [null, [], [shop], [shop, cafe]],
        "invariants/expiry": [null, soon, later],
        "invariants/maxAmount": [null, {"amount": 5, "currency": "USD"}, {"amount": 9.5, "currency": "USD"}, {"amount": 5, "currency": "EUR"}],
        "invariants/parameters": [null, {}, {"seats": 1}, {"seats": 1.0, "to": "AKL"}, {"seats": true}, {"seats": null}],
    });
    let tables = match kind {
        MandateKind::Spending => vec![("constraints/", spending), ("", json!({"actingFor": [null, "payer", "payee"]}))],
        MandateKind::Task => vec![("", task)],
        MandateKind::Hybrid => vec![("", task), ("spendingConstraints/", spending)],
    };
    let rows = tables.iter().flat_map(|(prefix, table)| {
        table.as_object().unwrap().iter().map(move |(name, values)| (format!("{prefix}{name}"), values.clone()))
    });
    rows.collect()
}

fn reroll(dice: &mut Dice, body: &mut Value, (path, values): &(String, Value)) {
    match dice.pick(values.as_array().unwrap()) {
        Value::Null => remove(body, path),
        value => set(body, path, value.clone()),
    }
}

fn remove(body: &mut Value, path: &str) {
    let pointer = format!("/{path}");
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    if let Some(Value::Object(members)) = body.pointer_mut(parent) {
        members.remove(name);
    }
}

/// One to four links, each sound in its frame.
pub fn chain(dice: &mut Dice, kind: MandateKind) -> Vec<Value> {
    let constraints = constraints(kind);
    let mut body = match kind {
        MandateKind::Spending => spending_body(),
        MandateKind::Task => task_body(),
        MandateKind::Hybrid => hybrid_body(),
    };
    constraints.iter().for_each(|constraint| reroll(dice, &mut body, constraint));
    let mut links = vec![link(0, body.clone())];
    for index in 1..=dice.below(4) as u8 {
        if let Some(depth) = body.pointer_mut("/taskConstraints/maxDelegationDepth") {
            *depth = json!(depth.as_u64().unwrap().saturating_sub(1));
        }
        for _ in 0..=dice.below(2) {
            let constraint = dice.pick(&constraints);
            reroll(dice, &mut body, constraint);
        }
        links.push(link(index, body.clone()));
    }
    links
}

/// Changes one link's signer, lineage, tier or times, to either side of what is allowed.
pub fn disturb(dice: &mut Dice, links: &mut [Value]) {
    let changes = [
        ("seed", json!(99)),
        ("body/grantee", json!("did:aroha:someone-else")),
        ("body/parentMandateId", json!("unknown")),
        ("body/parentMandateId", json!(null)),
        ("body/mandateId", json!("link-0")),
        ("body/mandateTier", json!("intent")),
        ("body/mandateTier", json!("payment")),
        ("body/mandateTier", json!("execution")),
        ("body/expiresAt", json!("2026-12-31T23:59:59.999Z")),
        ("body/expiresAt", json!(after(0))),
        ("body/expiresAt", json!(after(3601))),
        ("body/issuedAt", json!(after(30))),
        ("body/issuedAt", json!("2027-01-01T00:00:30.001Z")),
        ("body/note", json!({"unknown members": ["are signed", 1e21]})),
    ];
    let (path, value) = dice.pick(&changes);
    set(&mut links[dice.below(links.len())], path, value.clone());
}
