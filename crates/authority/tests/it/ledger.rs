use authority::{ActionKind, Error, Outcome, PaymentState, Used};
use futures::FutureExt;
use serde_json::json;

use super::*;

fn three_links() -> TrustedChain {
    child(&child(&root(json!({"spendLimitUsd": 500})), json!({"spendLimitUsd": 300})), json!({"spendLimitUsd": 200}))
}

#[tokio::test]
async fn money_is_held_then_spent_released_or_left_against_every_link() {
    for (outcome, totals, state) in [
        (Outcome::Done, (120.0, 0.0), PaymentState::Spent),
        (Outcome::NotDone, (0.0, 0.0), PaymentState::Released),
        (Outcome::Unknown, (0.0, 120.0), PaymentState::Held),
    ] {
        let (books, chain) = (Books::new().await, three_links());
        let permit = books.permit(&chain, &pay(120.0)).await;
        assert_eq!(books.totals(&chain).await, [(0.0, 120.0); 3]);
        assert_eq!(books.denial(&chain, &pay(80.01)).await, (2, "spendLimitUsd".to_owned()));

        let id = permit.payment_id().unwrap().to_owned();
        books.authority.settle(permit, outcome, Used::default(), now()).await.unwrap();
        assert_eq!(books.totals(&chain).await, [totals; 3]);
        let [payment] = &books.authority.payments(state, 10).await.unwrap()[..] else { panic!("one payment") };
        assert_eq!((&payment.id, payment.amount_usd, &payment.agent), (&id, usd(120.0), &party(4).did));
    }
}

#[tokio::test]
async fn a_hold_survives_a_restart_and_settles_in_part_once() {
    let (books, chain) = (Books::new().await, three_links());
    let id = books.permit(&chain, &pay(120.0)).await.payment_id().unwrap().to_owned();
    let restarted = open(&books.path()).await;
    assert_eq!(restarted.held_payment(&id).await.unwrap().amount_usd, usd(120.0));
    assert!(matches!(restarted.settle_payment(&id, Some(usd(120.01)), now()).await, Err(Error::MoreThanHeld(_))));

    let attempts = [&restarted, &books.authority]
        .repeat(3)
        .into_iter()
        .map(|side| side.settle_payment(&id, Some(usd(45.5)), now()));
    let attempts = futures::future::join_all(attempts).await;
    assert_eq!(attempts.iter().filter(|attempt| attempt.is_ok()).count(), 1);
    assert_eq!(attempts.iter().filter(|attempt| matches!(attempt, Err(Error::NotHeld(_)))).count(), 5);
    assert_eq!(books.totals(&chain).await, [(45.5, 0.0); 3]);

    let spending = restarted.spend_over_time(now() - Duration::from_secs(90), Duration::from_secs(60)).await.unwrap();
    let spending: Vec<_> = spending.iter().map(|bucket| (bucket.start, bucket.amount_usd)).collect();
    assert_eq!(spending, [(now() - Duration::from_secs(30), usd(45.5))]);
}

#[tokio::test]
async fn siblings_share_their_parents_budget() {
    let (books, parent) = (Books::new().await, root(json!({"spendLimitUsd": 500})));
    let [one, other] = [(); 2].map(|()| child(&parent, json!({"spendLimitUsd": 300})));
    drop(books.permit(&one, &pay(300.0)).await);
    assert_eq!(books.denial(&other, &pay(300.0)).await, (0, "spendLimitUsd".to_owned()));
    assert_eq!(books.totals(&other).await, [(0.0, 300.0), (0.0, 0.0)]);
    drop(books.permit(&other, &pay(200.0)).await);
}

#[tokio::test]
async fn another_spelling_of_a_token_gets_no_second_budget() {
    let (books, chain) = (Books::new().await, root(json!({"spendLimitUsd": 5})));
    let json = String::from_utf8(protocol::b64u::decode(&chain.text()).unwrap()).unwrap();
    let respelt = protocol::b64u::encode(json.replace(r#""spendLimitUsd":5"#, r#""spendLimitUsd": 5.0"#));
    assert_ne!(respelt, chain.text());
    drop(books.permit(&chain, &pay(5.0)).await);
    assert_eq!(books.denial(&trusted(&respelt), &pay(5.0)).await.0, 0);
}

#[tokio::test]
async fn calls_are_counted_once_against_every_link_that_limits_them() {
    let books = Books::new().await;
    let parent = root(json!({"allowed": ["book", "search"], "actionLimits": {"book": 2}, "webRequests": 1}));
    let [one, other] = [(); 2].map(|()| child(&parent, json!({})));
    let book = Action { capabilities: vec!["book".to_owned()], ..call("book") };
    drop(books.permit(&one, &book).await);
    drop(books.permit(&other, &book).await);
    assert_eq!(books.denial(&other, &book).await, (0, "actionLimits".to_owned()));

    let search = Action { reaches_out: true, ..call("search") };
    drop(books.permit(&one, &search).await);
    assert_eq!(books.denial(&other, &search).await, (0, "webRequests".to_owned()));
}

#[tokio::test]
async fn tokens_and_time_are_totals_and_cost_no_money() {
    let books = Books::new().await;
    let parent = root(json!({"spendLimitUsd": 1, "allowed": ["book"], "llmTokens": 1000, "executionTimeMs": 500}));
    let model = Action { kind: ActionKind::Model, ..Action::default() };
    let used = |tokens, millis| Used { tokens, time: Duration::from_millis(millis) };
    for (left, used) in [((800, 500), used(700, 100)), ((300, 400), used(300, 0))] {
        let permit = books.permit(&child(&parent, json!({"llmTokens": 800})), &model).await;
        assert_eq!((permit.tokens_left, permit.time_left), (Some(left.0), Some(Duration::from_millis(left.1))));
        books.authority.settle(permit, Outcome::Done, used, now()).await.unwrap();
    }
    assert_eq!(books.denial(&parent, &model).await, (0, "llmTokens".to_owned()));
    assert_eq!(books.totals(&parent).await, [(0.0, 0.0)]);

    let permit = books.permit(&parent, &call("book")).await;
    books.authority.settle(permit, Outcome::Done, used(0, u64::MAX), now()).await.unwrap();
    assert_eq!(books.denial(&parent, &call("book")).await, (0, "executionTimeMs".to_owned()));
}

#[tokio::test]
async fn a_call_cancelled_in_the_queue_holds_nothing() {
    let (books, chain) = (Books::new().await, three_links());
    assert!(books.authority.authorise(&chain, &pay(1.0), None, now()).now_or_never().is_none());
    books.authority.flush().await;
    assert_eq!(books.totals(&chain).await, [(0.0, 0.0); 3]);
}

#[tokio::test]
async fn a_write_that_fails_permits_nothing_and_holds_nothing() {
    let (books, chain) = (Books::new().await, three_links());
    let fail = "CREATE TRIGGER disk_is_full BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'full'); END";
    sqlx::query(fail).execute(books.store.writer()).await.unwrap();
    assert!(matches!(books.authority.authorise(&chain, &pay(1.0), None, now()).await, Err(Error::Database(_))));
    assert_eq!(books.totals(&chain).await, [(0.0, 0.0); 3]);

    sqlx::query("DROP TRIGGER disk_is_full").execute(books.store.writer()).await.unwrap();
    drop(books.permit(&chain, &pay(200.0)).await);
}

fn hold(payment_id: &str, is_renewal: bool) -> authority::Hold {
    authority::Hold { payment_id: payment_id.to_owned(), is_renewal }
}

#[tokio::test]
async fn a_named_payment_is_held_spent_and_refunded_once_however_often_it_is_asked() {
    let books = Books::new().await;
    let chain = child(&root(json!({"spendLimitUsd": 100, "requireHumanApprovalAboveUsd": 50})), json!({}));
    let (authority, action) = (&books.authority, Action { payee: Some(party(9).did), ..pay(80.0) });
    for _ in 0..2 {
        assert_eq!(authority.hold(&chain, &action, hold("p", false), now()).await.unwrap().verdict, Verdict::Ask);
        assert_eq!(books.totals(&chain).await, [(0.0, 80.0); 2]);
    }
    assert_eq!(authority.hold(&chain, &action, hold("q", false), now()).await.unwrap().verdict, Verdict::Deny);
    assert!(authority.hold(&chain, &pay(1.0), hold("p", false), now()).await.is_err());
    for _ in 0..2 {
        authority.capture("p", usd(70.0), now()).await.unwrap();
        assert_eq!(books.totals(&chain).await, [(70.0, 0.0); 2]);
    }
    authority.revoke(&chain.root().id, "", now()).await.unwrap();
    for id in ["p", "p", "q"] {
        authority.give_back(id, now()).await.unwrap();
        assert_eq!(books.totals(&chain).await, [(0.0, 0.0); 2]);
    }
    let payment = authority.payment("p").await.unwrap().unwrap();
    assert_eq!((payment.state, payment.payee), (authority::PaymentState::Refunded, action.payee));
    assert!(authority.capture("p", usd(70.0), now()).await.is_err());
}

#[tokio::test]
async fn a_repeated_or_renewed_hold_counts_as_one_action() {
    let books = Books::new().await;
    let chain = root(json!({"allowed": ["book"], "actionLimits": {"book": 1}}));
    for (id, is_renewal, verdict) in [
        ("a", false, Verdict::Allow),
        ("a", false, Verdict::Allow),
        ("b", true, Verdict::Allow),
        ("c", false, Verdict::Deny),
    ] {
        let decision = books.authority.hold(&chain, &call("book"), hold(id, is_renewal), now()).await.unwrap();
        assert_eq!(decision.verdict, verdict, "{id}");
    }
}
