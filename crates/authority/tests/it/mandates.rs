use authority::{Among, Error, Origin, Outcome, StoredMandate, Used};
use protocol::{b64u, canonical};
use serde_json::json;

use super::*;

fn ids(stored: authority::Result<Vec<StoredMandate>>) -> Vec<String> {
    stored.unwrap().into_iter().map(|mandate| mandate.id).collect()
}

#[tokio::test]
async fn revoking_a_link_stops_its_descendants_and_nobody_else() {
    let (books, top) = (Books::new().await, root(json!({"spendLimitUsd": 500})));
    let middle = child(&top, json!({}));
    let (leaf, revoked) = (child(&middle, json!({})), &middle.leaf().id);
    let running = books.permit(&leaf, &pay(1.0)).await;
    let elsewhere = open(&books.path()).await;
    for _ in 0..2 {
        elsewhere.revoke(revoked, "lost laptop", now()).await.unwrap();
    }

    for chain in [&middle, &leaf, &child(&leaf, json!({}))] {
        assert_eq!(books.denial(chain, &call("search")).await, (1, "revoked".to_owned()));
    }
    drop(books.permit(&child(&top, json!({})), &call("search")).await);
    books.authority.settle(running, Outcome::Done, Used::default(), now()).await.unwrap();
    assert_eq!(books.totals(&top).await, [(1.0, 0.0)]);

    let expected = [(party(2).did.to_string(), revoked.clone())].into();
    assert_eq!(elsewhere.revocations(None).await.unwrap(), expected);
    assert_eq!(elsewhere.revocations(Some(&leaf)).await.unwrap(), expected);
    assert!(elsewhere.revocations(Some(&top)).await.unwrap().is_empty());
    assert!(matches!(elsewhere.revoke("unknown", "", now()).await, Err(Error::NoMandate(_))));
}

#[tokio::test]
async fn a_child_cannot_move_under_a_twin_of_its_parent() {
    let books = Books::new().await;
    let original = child(&root(json!({"spendLimitUsd": 5, "allowed": ["book"]})), json!({}));
    let mut body = original.links()[0].body.clone();
    body["spendingConstraints"]["spendLimitUsd"] = json!(5000);
    let signed = canonical::jcs(&json!({"mandate": body, "purpose": "aroha.task-mandate/v2", "v": 2}));
    let twin = b64u::encode(json!({"v": 2, "mandate": body, "signature": party(1).key.sign(signed)}).to_string());
    let moved = trusted(&format!("{twin}~{}", original.tokens()[1]));

    // Queued together, so they share a transaction in which neither is stored yet.
    let action = pay(1.0);
    let authorise = |chain| books.authority.authorise(chain, &action, None, now());
    let rulings = futures::future::join_all([authorise(&original), authorise(&moved)]).await;
    assert!(matches!(rulings[..], [Ok(_), Err(Error::IdTaken(_))]));
    assert!(matches!(authorise(&moved).await, Err(Error::IdTaken(_))));
    assert!(matches!(books.authority.record(&trusted(&twin), Origin::Received, now()).await, Err(Error::IdTaken(_))));
    assert!(matches!(books.authority.standings(&moved).await, Err(Error::IdTaken(_))));
    assert_eq!(books.totals(&original).await, [(0.0, 1.0); 2]);
}

#[tokio::test]
async fn two_runs_that_delegate_at_once_record_one_child() {
    let (books, parent) = (Books::new().await, root(json!({"spendLimitUsd": 5})));
    books.authority.record(&parent, Origin::Default, now()).await.unwrap();
    let ([one, other], elsewhere) = ([(); 2].map(|()| child(&parent, json!({}))), open(&books.path()).await);
    let recorded = tokio::join!(
        books.authority.record_first_child(&one, None, now()),
        elsewhere.record_first_child(&other, None, now())
    );
    assert_ne!(recorded.0.unwrap(), recorded.1.unwrap());
    let children = elsewhere.children_granted_to(&parent.leaf().id, &party(3).did, None).await.unwrap();
    assert_eq!(children.iter().map(|child| child.origin).collect::<Vec<_>>(), [Origin::Default]);
}

#[tokio::test]
async fn each_link_is_stored_with_its_ancestry() {
    let (Books { authority, folder: _folder, .. }, top) = (Books::new().await, root(json!({"spendLimitUsd": 5})));
    let leaf = child(&top, json!({"ttl": "1m"}));
    authority.record(&leaf, Origin::Granted, now()).await.unwrap();
    let stored = authority.mandates().await.unwrap();
    let stored: Vec<_> = stored.iter().map(|link| (link.chain().unwrap().text(), link.origin)).collect();
    assert_eq!(stored, [(top.text(), Origin::Received), (leaf.text(), Origin::Granted)]);

    let (top_id, leaf_id) = (top.leaf().id.as_str(), leaf.leaf().id.as_str());
    assert_eq!(ids(authority.mandates_in(&leaf).await), [top_id, leaf_id]);
    assert_eq!(ids(authority.mandates_starting(&leaf_id[..13]).await), [leaf_id]);
    assert_eq!(ids(authority.mandates_starting("%").await), [""; 0]);
    assert_eq!(ids(authority.mandates_signed_by(&party(1).did, now()).await), [top_id]);
    assert_eq!(ids(authority.mandates_held_by(&party(3).did, after(60)).await), [leaf_id]);
    assert_eq!(ids(authority.mandates_held_by(&party(3).did, after(61)).await), [""; 0]);
}

#[tokio::test]
async fn a_short_list_has_those_in_force_first_and_each_with_its_ancestors() {
    let Books { authority, folder: _folder, .. } = Books::new().await;
    let [old, brief, cut, automatic] =
        ["1h", "1m", "1h", "1h"].map(|ttl| root(json!({"spendLimitUsd": 5, "ttl": ttl})));
    let (below_old, below_cut) = (child(&old, json!({})), child(&cut, json!({})));
    for chain in [&old, &below_old, &brief, &cut, &below_cut] {
        authority.record(chain, Origin::Granted, now()).await.unwrap();
    }
    authority.record(&automatic, Origin::Default, now()).await.unwrap();
    authority.revoke(&cut.leaf().id, "no longer needed", now()).await.unwrap();
    let [old, below_old, brief, cut, below_cut, automatic] =
        [&old, &below_old, &brief, &cut, &below_cut, &automatic].map(|chain| chain.leaf().id.as_str());

    let foremost = async |among, limit| authority.foremost_mandates(among, limit, after(61)).await.unwrap();
    let (middle, last) = (party(2).did, [party(3).did]);
    assert_eq!(foremost(Among::All, 9).await, [below_old, old, automatic, below_cut, cut, brief]);
    assert_eq!(foremost(Among::All, 3).await, [below_old, old, automatic]);
    assert_eq!(foremost(Among::HeldBy(&last), 9).await, [below_old, below_cut]);
    assert_eq!(foremost(Among::Under(cut), 9).await, [below_cut, cut]);
    assert_eq!(foremost(Among::IdStarting(&brief[..30]), 9).await, [brief]);
    assert_eq!(authority.count_mandates(Among::SignedOrHeldBy(&middle)).await.unwrap(), 6);
    assert_eq!(authority.count_mandates(Among::SignedOrHeldBy(&last[0])).await.unwrap(), 2);
    assert_eq!(ids(authority.mandates_with_ancestors(&[below_cut.to_owned()]).await), [cut, below_cut]);
}
