//! Generated chains, judged by both implementations.

use std::collections::BTreeSet;
use std::time::SystemTime;

use protocol::mandate::{Chain, Form, Grant, IssueError, MandateKind, VerifiedChain};
use protocol::{Timestamp, Usd};
use serde_json::{Value, json};

use super::generate::{self, Dice};
use super::{ask_sdk, grant, now, party, sign_call, verify};

/// The fields for which we refuse a task chain that the SDK, which reads one link at a time, accepts.
fn unsafe_fields(links: &[Value]) -> Vec<&'static str> {
    let bodies: Vec<&Value> = links.iter().map(|link| &link["body"]).collect();
    if bodies[0].get("mandateType").is_none() {
        return Vec::new();
    }
    let mut rules = vec![("parentMandateId", !bodies[0]["parentMandateId"].is_null())];
    for (index, pair) in bodies.windows(2).enumerate() {
        let (parent, child) = (pair[0], pair[1]);
        let depth = |body: &Value| body["taskConstraints"]["maxDelegationDepth"].as_u64();
        rules.extend([
            ("mandateId", bodies[..=index].iter().any(|earlier| earlier["mandateId"] == child["mandateId"])),
            ("grantor", child["grantor"] != parent["grantee"]),
            ("parentMandateId", child["parentMandateId"] != parent["mandateId"]),
            ("maxDelegationDepth", depth(parent).is_some_and(|most| depth(child).is_none_or(|own| own >= most))),
        ]);
    }
    rules.into_iter().filter_map(|(field, is_broken)| is_broken.then_some(field)).collect()
}

fn agrees_on_chains_that_the_sdk_signs(kind: MandateKind, count: usize) {
    let mut dice = Dice::seeded();
    let mut generate = |index: usize| {
        let mut links = generate::chain(&mut dice, kind);
        if index.is_multiple_of(4) {
            generate::disturb(&mut dice, &mut links);
        }
        links
    };
    let chains: Vec<_> = (0..count).map(&mut generate).collect();
    let (mut accepted, mut blamed) = (0, BTreeSet::new());
    for (links, sdk) in chains.iter().zip(ask_sdk(chains.iter().map(|links| sign_call(links)))) {
        let (case, stricter) = (json!(links), unsafe_fields(links));
        match verify(sdk["text"].as_str().unwrap(), now()) {
            Ok(chain) => {
                assert!(sdk["refusal"].is_null() && stricter.is_empty(), "{} {stricter:?} {case}", sdk["refusal"]);
                assert_eq!(chain.links().len(), links.len());
                accepted += 1;
            }
            Err(fault) => {
                let field = fault.field.clone().unwrap_or_default();
                assert!(!sdk["refusal"].is_null() || stricter.contains(&field.as_str()), "{fault}: {case}");
                blamed.insert(field);
            }
        }
    }
    assert!((count / 5..count * 4 / 5).contains(&accepted), "{accepted} of {count} were accepted");
    let constraints = generate::constraints(kind);
    let fields = constraints.iter().map(|(path, _)| path.rsplit('/').next().unwrap());
    for field in fields.chain(["signature", "grantor", "parentMandateId", "mandateTier", "expiresAt", "issuedAt"]) {
        assert!(blamed.contains(field), "no generated chain was at fault in {field}");
    }
}

#[test]
fn spending_chains_get_the_same_verdict() {
    agrees_on_chains_that_the_sdk_signs(MandateKind::Spending, 600);
}

#[test]
fn task_chains_get_the_same_verdict() {
    agrees_on_chains_that_the_sdk_signs(MandateKind::Task, 900);
}

#[test]
fn hybrid_chains_get_the_same_verdict() {
    agrees_on_chains_that_the_sdk_signs(MandateKind::Hybrid, 1200);
}

fn reissue(theirs: &Chain) -> Result<VerifiedChain, IssueError> {
    let mut grants = theirs.mandates().map(|link| Grant { limits: link.limits.clone(), expires_at: link.expires_at });
    let root = party(1).issue(party(2).did, grants.next().unwrap(), Form::V2, now())?;
    grants
        .zip(2..)
        .try_fold(root, |parent, (grant, seed)| party(seed).delegate(&parent, party(seed + 1).did, grant, now()))
}

#[test]
fn the_sdk_accepts_what_we_issue_and_signs_it_identically() {
    let mut dice = Dice::seeded();
    let kinds = [MandateKind::Spending, MandateKind::Task, MandateKind::Hybrid].repeat(70);
    let chains: Vec<_> = kinds.into_iter().map(|kind| generate::chain(&mut dice, kind)).collect();
    let mut ours = Vec::new();
    for (links, sdk) in chains.iter().zip(ask_sdk(chains.iter().map(|links| sign_call(links)))) {
        let issued = reissue(&Chain::parse(sdk["text"].as_str().unwrap()).unwrap());
        assert_eq!(issued.is_ok(), sdk["refusal"].is_null() && unsafe_fields(links).is_empty(), "{}", json!(links));
        ours.extend(issued);
    }
    assert!(ours.iter().filter(|chain| chain.links().len() > 1).count() > 30);

    let calls = ours.iter().flat_map(|chain| {
        let is_task = chain.root().limits.task.is_some();
        let links = chain.links().iter().zip(1..).map(|(link, seed)| json!({"v": 2, "seed": seed, "body": link.body}));
        let judge = json!({"call": "judge", "text": chain.text(), "is_task": is_task, "now": now().millis()});
        [judge, sign_call(&links.collect::<Vec<_>>())]
    });
    for (chain, sdk) in ours.iter().zip(ask_sdk(calls).chunks(2)) {
        assert_eq!(sdk[0]["refusal"], Value::Null, "{}", chain.text());
        assert_eq!(sdk[1]["signatures"], chain.links().iter().map(|link| &*link.signature).collect::<Value>());
    }
}

#[test]
fn a_chain_from_the_sdks_issuers_can_be_passed_on_and_handed_back() {
    let issued = &ask_sdk([json!({"call": "issue", "dids": [party(1).did, party(2).did, party(3).did]})])[0];
    let clock = Timestamp::from(SystemTime::now());
    let calls = ["spending", "hybrid"].map(|kind| {
        let parent = verify(issued[kind].as_str().unwrap(), clock).unwrap();
        let caps: Vec<_> = parent.mandates().map(|link| link.limits.cap()).collect();
        assert_eq!(caps, [400.5, 200.0].map(|dollars| Usd::try_from(dollars).unwrap()));
        let narrower = grant(&json!({"spendLimitUsd": 19.99}), Some(parent.leaf()));
        let child = party(3).delegate(&parent, party(4).did, narrower, clock).unwrap();
        json!({"call": "judge", "text": child.text(), "is_task": kind == "hybrid", "now": clock.millis()})
    });
    assert_eq!(ask_sdk(calls), [json!({"refusal": null}), json!({"refusal": null})]);
}
