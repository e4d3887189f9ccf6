//! `cargo bench -p authority [-- ROWS]`. ROWS is the size of the large ledger, a million unless given.

use std::hint::black_box;
use std::time::{Duration, Instant, SystemTime};

use authority::{Action, Authority, Origin, Price, Standing, TrustedChain, Verdict, decide};
use protocol::mandate::{Chain, Form, Offline, Signer, Terms, VerifiedChain, Verifier};
use protocol::money::DecimalMark;
use protocol::{Did, SecretKey, Timestamp, Usd};
use serde_json::json;
use store::Store;

const CHAINS: usize = 2000;
const DECISIONS: usize = 200_000;
const BALANCES: usize = 2000;

#[tokio::main]
async fn main() {
    let rows = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_000_000);
    let (parties, now) = (parties(), Timestamp::from(SystemTime::now()));
    let chain = TrustedChain::new(three_links(&parties, now), &parties[0].did).expect("its root is trusted");
    guard(&chain, now);
    verification(now);
    for rows in [10, rows] {
        balance(&chain, rows, now).await;
    }
}

fn parties() -> [Signer; 4] {
    [(); 4].map(|()| SecretKey::generate()).map(|key| Signer { did: Did::from_key(&key.public()), key })
}

fn three_links(parties: &[Signer; 4], now: Timestamp) -> VerifiedChain {
    let grant = |terms, parent: Option<&VerifiedChain>| {
        let terms: Terms = serde_json::from_value(terms).expect("the terms are well formed");
        terms.resolve(parent.map(|parent| parent.leaf()), DecimalMark::Point, now).expect("the terms narrow")
    };
    let terms = json!({
        "spendLimitUsd": 500, "requireHumanApprovalAboveUsd": 250,
        "allowed": ["search-flights", "book-flights"], "actionLimits": {"book-flights": 3},
    });
    let root = parties[0].issue(parties[1].did.clone(), grant(terms, None), Form::V2, now).expect("it is issued");
    [(1, 300), (2, 200)].into_iter().fold(root, |parent, (holder, dollars)| {
        let narrower = grant(json!({"spendLimitUsd": dollars, "allowed": ["book-flights"]}), Some(&parent));
        parties[holder].delegate(&parent, parties[holder + 1].did.clone(), narrower, now).expect("it is delegated")
    })
}

fn report(figure: &str, total: Duration, times: usize) {
    let micros = total.as_secs_f64() * 1e6 / times as f64;
    println!("{figure:<44} {micros:>9.2} µs {:>10.0} per second", 1e6 / micros);
}

fn measure<T>(figure: &str, inputs: impl ExactSizeIterator<Item = T>, succeeds: impl Fn(T) -> bool) {
    let (times, start) = (inputs.len(), Instant::now());
    inputs.for_each(|input| assert!(succeeds(black_box(input))));
    report(figure, start.elapsed(), times);
}

fn guard(chain: &TrustedChain, now: Timestamp) {
    let price = Price::Amount(Usd::from_micros(180_000_000));
    let action = Action { id: "book-flights".to_owned(), price, ..Action::default() };
    let standings = vec![Standing::default(); 3];
    measure(
        "guard decision, three hybrid links",
        std::iter::repeat_n((chain, &action), DECISIONS),
        |(chain, action)| decide(chain, &standings, action, now).verdict == Verdict::Allow,
    );
}

fn verification(now: Timestamp) {
    let (known, verifier) = (parties(), Verifier::default());
    let chains: Vec<_> = (0..CHAINS).map(|_| three_links(&known, now)).collect();
    let texts: Vec<_> = chains.iter().map(|chain| chain.text()).collect();
    let strangers: Vec<_> = (0..CHAINS).map(|_| three_links(&parties(), now).text()).collect();
    let keys = known.map(|party| party.key.public());
    measure("three bare signature checks", chains.iter(), |chain| {
        chain.links().iter().zip(&keys).all(|(link, key)| key.verifies(&link.signed, &link.signature))
    });
    let verifies = |text: &String| Chain::parse(text).and_then(|chain| verifier.verify(chain, &Offline, now)).is_ok();
    measure("parse and verify, new chain and new keys", strangers.iter(), verifies);
    measure("parse and verify, new chain", texts.iter(), verifies);
    measure("parse and verify, chain seen before", texts.iter(), verifies);
}

async fn balance(chain: &TrustedChain, rows: i64, now: Timestamp) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let store = Store::open(&folder.path().join("bench.db")).await.expect("the database opens");
    let authority = Authority::new(store.clone());
    authority.record(chain, Origin::Granted, now).await.expect("the chain is stored");
    // Written in bulk: a micro-dollar a row, and the totals that the ledger would have reached.
    let payments = "WITH RECURSIVE row (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM row WHERE n < ?1)
                    INSERT INTO payments SELECT n, id, (SELECT json_group_array(id) FROM mandates), grantee,
                        'book-flights', NULL, 1, 'spent', n, NULL
                    FROM row, (SELECT * FROM mandates ORDER BY seq DESC LIMIT 1)";
    for statement in [payments, "INSERT INTO totals SELECT id, ?1, 0, '{}' FROM mandates"] {
        sqlx::query(statement).bind(rows).execute(store.writer()).await.expect("the ledger is filled");
    }
    let start = Instant::now();
    for _ in 0..BALANCES {
        assert_eq!(authority.standings(chain).await.expect("the balance is read")[0].spent.micros(), rows);
    }
    report(&format!("balance of three links, {rows} ledger rows"), start.elapsed(), BALANCES);
}
