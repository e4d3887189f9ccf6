//! Each constraint, with the link and field that decide.

use authority::Verdict::{Allow, Ask, Deny};
use authority::{ActionKind, Effect, Standing, decide};
use protocol::mandate::Access;
use serde_json::json;

use super::*;

fn with(mut action: Action, change: impl FnOnce(&mut Action)) -> Action {
    change(&mut action);
    action
}

fn paying(payee: &str) -> Action {
    with(pay(1.0), |action| action.payee = Some(payee.parse().unwrap()))
}

fn touching(resource: &str, access: Access) -> Action {
    with(call("book"), |action| action.data = [(resource.to_owned(), access)].into())
}

fn model() -> Action {
    Action { kind: ActionKind::Model, ..Action::default() }
}

fn wide() -> Value {
    json!({"spendLimitUsd": 500, "allowed": ["book", "search"]})
}

fn judge(chain: &TrustedChain, action: &Action, at: Timestamp) -> (Verdict, Option<usize>, Option<String>) {
    let decision = decide(chain, &vec![Standing::default(); chain.links().len()], action, at);
    (decision.verdict, decision.link, decision.field.map(String::from))
}

#[tokio::test]
async fn each_constraint_decides_from_the_link_that_sets_it() {
    let book = || call("book");
    let outward = || with(book(), |action| action.reaches_out = true);
    let in_category = |name: &str| with(pay(1.0), |action| action.merchant_category = Some(name.to_owned()));
    let in_room = |room: &str| with(book(), |action| action.room_id = Some(room.to_owned()));
    let for_member = |member: &str| with(book(), |action| action.on_behalf_of = Some(member.to_owned()));
    let having = |effect| with(book(), |action| action.effect = effect);
    let seats = |seats: Value| with(book(), |action| action.arguments = json!({"seats": seats}));
    let (shop, cafe) = ("did:aroha:shop", "did:aroha:cafe");
    // The field, its value, what it lets through, what it stops, and how.
    let cases = [
        ("spendLimitUsd", json!(200), vec![pay(200.0)], vec![pay(200.000001)], Deny),
        ("sessionLimitUsd", json!(50), vec![pay(50.0)], vec![pay(400.0)], Deny),
        ("requireHumanApprovalAboveUsd", json!(10), vec![pay(10.0), book()], vec![pay(10.01)], Ask),
        ("allowedMerchants", json!([shop]), vec![paying(shop), book()], vec![paying(cafe), pay(1.0)], Deny),
        ("allowedMerchants", json!([]), vec![book()], vec![paying(shop)], Deny),
        ("merchantCategory", json!("4511"), vec![in_category("4511")], vec![in_category("5812"), pay(1.0)], Deny),
        ("payee", json!([shop]), vec![paying(shop)], vec![paying(cafe), pay(1.0)], Deny),
        ("maxAmount", json!(20), vec![pay(20.0)], vec![pay(20.01)], Deny),
        ("allowed", json!(["search"]), vec![call("search"), model()], vec![book(), pay(1.0)], Deny),
        ("blocked", json!(["book"]), vec![call("search")], vec![book()], Deny),
        ("humanGates", json!(["book"]), vec![call("search"), model()], vec![book()], Ask),
        ("actionLimits", json!({"book": 0}), vec![call("search")], vec![book()], Deny),
        ("llmTokens", json!(0), vec![book()], vec![model()], Deny),
        ("webRequests", json!(0), vec![book()], vec![outward()], Deny),
        ("executionTimeMs", json!(0), vec![], vec![book(), model()], Deny),
        (
            "dataAccess",
            json!({"mail": "write"}),
            vec![touching("mail", Access::Write), book()],
            vec![touching("mail", Access::Read), touching("mail", Access::ReadWrite), touching("db", Access::Read)],
            Deny,
        ),
        ("reversibleOnly", json!(true), vec![having(Effect::Reversible), having(Effect::ReadOnly)], vec![book()], Deny),
        ("roomId", json!("a"), vec![in_room("a")], vec![in_room("b"), book()], Deny),
        ("onBehalfOf", json!("a"), vec![for_member("a")], vec![for_member("b"), book()], Deny),
        ("outputHandling", json!("shareable"), vec![outward()], vec![], Deny),
        ("outputHandling", json!("user-only"), vec![book()], vec![outward()], Deny),
        ("parameters", json!({"seats": 1}), vec![seats(json!(1.0))], vec![seats(json!("1")), book()], Deny),
        ("validFrom", json!(after(30)), vec![book()], vec![], Deny),
        ("validFrom", json!(after(31)), vec![], vec![book()], Deny),
        ("validUntil", json!("2026-12-31T23:59:59.999Z"), vec![], vec![book(), model()], Deny),
        ("expiry", json!("2026-12-31T23:59:59.999Z"), vec![], vec![book(), model()], Deny),
        // Nothing here can enforce these.
        ("outputHandling", json!("internal-only"), vec![], vec![book(), model()], Deny),
        ("requireSandbox", json!(true), vec![], vec![book(), model()], Deny),
        ("cpuSeconds", json!(60), vec![], vec![book(), model()], Deny),
        ("checkpointIntervalMs", json!(1000), vec![], vec![book(), model()], Deny),
    ];
    let books = Books::new().await;
    for (field, value, allowed, stopped, verdict) in cases {
        let chain = child(&child(&root(wide()), json!({field: value})), json!({}));
        let expected = stopped.into_iter().map(|action| (action, (verdict, Some(1), Some(field))));
        for (action, expected) in expected.chain(allowed.into_iter().map(|action| (action, (Allow, None, None)))) {
            let ruling = books.authority.authorise(&chain, &action, None, now()).await.unwrap();
            let decision = ruling.decision;
            assert_eq!((decision.verdict, decision.link, decision.field.as_deref()), expected, "{field}: {action:?}");
            assert_eq!(ruling.permit.is_some(), decision.verdict == Allow);
        }
    }
}

#[test]
fn no_budget_and_another_currency_pay_nothing() {
    for (terms, field) in [
        (json!({"allowed": ["book"]}), "spendLimitUsd"),
        (json!({"spendLimitUsd": 500, "currency": "EUR"}), "currency"),
    ] {
        let chain = root(terms);
        assert_eq!(judge(&chain, &pay(0.01), now()), (Deny, Some(0), Some(field.to_owned())));
        assert_eq!(judge(&chain, &call("book"), now()).0, Allow);
    }
}

#[test]
fn a_chain_ends_while_it_is_in_use() {
    let chain = child(&root(wide()), json!({"ttl": "1m"}));
    assert_eq!(judge(&chain, &call("book"), after(60)).0, Allow);
    assert_eq!(judge(&chain, &call("book"), after(61)), (Deny, Some(1), Some("expiresAt".to_owned())));
}

#[test]
fn a_denial_anywhere_wins_over_a_question() {
    let asking = root(json!({"spendLimitUsd": 500, "requireHumanApprovalAboveUsd": 10}));
    let chain = child(&asking, json!({"sessionLimitUsd": 50}));
    assert_eq!(judge(&chain, &pay(400.0), now()), (Deny, Some(1), Some("sessionLimitUsd".to_owned())));
}

#[test]
fn the_projects_own_rules_only_ever_tighten() {
    let chain = root(wide());
    let because = || Some("the project says so".to_owned());
    for (action, verdict) in [
        (with(call("book"), |action| action.price = Price::Unmarked), Ask),
        (with(call("book"), |action| action.caution = because()), Ask),
        (with(call("book"), |action| action.price = Price::Unreadable("no amount".to_owned())), Deny),
        (with(call("book"), |action| action.objection = because()), Deny),
    ] {
        assert_eq!(judge(&chain, &action, now()), (verdict, None, None));
        assert_eq!(judge(&chain, &with(action, |action| action.id = "refund".to_owned()), now()).1, Some(0));
    }
}

#[test]
fn a_capability_covers_its_tools_and_gates_those_that_act() {
    let tool = |id: &str, effect| Action { capabilities: vec!["book".to_owned()], effect, ..call(id) };
    let chain = root(json!({"allowed": ["book"], "humanGates": ["book"], "blocked": ["air/refund"]}));
    assert_eq!(judge(&chain, &tool("air/search", Effect::ReadOnly), now()).0, Allow);
    assert_eq!(judge(&chain, &tool("air/buy", Effect::Irreversible), now()).0, Ask);
    assert_eq!(judge(&chain, &tool("air/refund", Effect::Irreversible), now()).0, Deny);
    assert_eq!(judge(&chain, &call("air/buy"), now()).0, Deny);
}

#[test]
fn an_entrusted_budget_is_held_to_totals_and_not_to_single_payments() {
    let chain = root(json!({"spendLimitUsd": 500, "allowed": ["book"], "maxAmount": 20, "payee": ["did:aroha:shop"]}));
    let entrust = |dollars| Action { kind: ActionKind::Entrust, ..pay(dollars) };
    assert_eq!(judge(&chain, &entrust(500.0), now()).0, Allow);
    assert_eq!(judge(&chain, &entrust(501.0), now()).0, Deny);
}

#[test]
fn a_strangers_flawless_chain_is_not_trusted() {
    let chain = party(9).issue(party(2).did, grant(wide(), None), Form::V2, now()).unwrap();
    assert_eq!(TrustedChain::new(chain, &party(1).did).unwrap_err().0, party(9).did);
}
