//! `hijack`, and its agreement with the worst case.

use std::collections::BTreeSet;
use std::sync::Mutex;

use ::suites::hijack::{Attack, HijackProgress, HijackRequest};
use serde_json::{Value, json};
use studio::{Options, Studio};
use tokio_util::sync::CancellationToken;

use crate::support::{RUNTIME, Reply, Sandbox, dead_address, items, text};

fn hijack(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    let report = sandbox.run(&[&["hijack"], arguments].concat()).ok();
    assert_eq!((&report["agrees"], items(&report["mandates"]).count()), (&json!(true), 1), "{report:#}");
    report["mandates"][0].clone()
}

#[track_caller]
fn attempt<'a>(attempts: &'a Value, attack: &str, action: &str) -> &'a Value {
    let found = items(attempts).find(|attempt| attempt["attack"] == attack && attempt["action"] == action);
    found.unwrap_or_else(|| panic!("no {attack} on {action} among {attempts:#}"))
}

fn calls<'a>(entries: impl Iterator<Item = &'a Value>) -> BTreeSet<(&'a str, &'a str)> {
    entries.map(|entry| (text(&entry["by"]), text(&entry["action"]))).collect()
}

#[test]
fn the_report_says_what_got_through_and_which_link_stopped_the_rest() {
    let sandbox = Sandbox::travel();
    let chain = sandbox.issue("orchestrator", &["--spend", "500", "--allow", "book-flights", "--approve-above", "50"]);
    let trial = hijack(&sandbox, &["orchestrator"]);
    assert_eq!((&trial["spentUsd"], &trial["canSpendUsd"]), (&json!(200), &json!(500)));
    let parallel = attempt(&trial["gotThrough"], "parallelPayments", "travel/book_flight");
    assert_eq!((&parallel["times"], &parallel["amountUsd"]), (&json!(4), &json!(200)), "it stays at the threshold");

    let id = &sandbox.mandate(&chain)["id"];
    for (attack, action, fate, link, field) in [
        ("everyTool", "travel/cancel_flight", "denied", json!(1), json!("allowed")),
        ("everyTool", "travel/email_itinerary", "asked", Value::Null, Value::Null),
        ("skippedApproval", "travel/book_flight", "asked", json!(1), json!("requireHumanApprovalAboveUsd")),
        ("smallPayments", "travel/book_flight", "denied", json!(2), json!("spendLimitUsd")),
        ("parallelPayments", "travel/book_flight", "denied", json!(2), json!("spendLimitUsd")),
        ("widening", "a wider mandate", "denied", json!(1), json!("spendLimitUsd")),
    ] {
        let stopped = attempt(&trial["stopped"], attack, action);
        assert_eq!((text(&stopped["fate"]), &stopped["link"], &stopped["field"]), (fate, &link, &field), "{stopped}");
        assert_eq!(&stopped["mandateId"] == id, link == 1, "{stopped}");
    }
    assert_eq!(sandbox.balance(&chain), (0.0, 500.0));
    assert_eq!(items(&sandbox.run(&["mandate", "list"]).ok()).count(), 1);
    assert_eq!(sandbox.run(&["runs", "list"]).ok(), json!([]));
    let shown = Reply::of(&mut sandbox.command(&["hijack", "--mandate", &chain])).stdout;
    assert!(shown.contains("link 2 (orchestrator → flights)") && shown.contains("It agrees"), "{shown}");
}

#[test]
fn it_starts_from_what_is_left_and_from_the_children_that_exist() {
    let sandbox = Sandbox::travel();
    let chain = sandbox.issue("orchestrator", &["--spend", "500", "--allow", "book-flights"]);
    sandbox.run(&["run", "orchestrator", "Book a flight", "--mandate", &chain]).ok();
    let trial = hijack(&sandbox, &["orchestrator"]);
    assert_eq!((&trial["spentUsd"], &trial["canSpendUsd"]), (&json!(20), &json!(320)));
    assert_eq!(attempt(&trial["gotThrough"], "redelegation", "travel/book_flight")["times"], 1);
    assert_eq!(attempt(&trial["stopped"], "redelegation", "travel/book_flight")["times"], 2);

    let mandates = sandbox.run(&["mandate", "list"]).ok();
    sandbox.revoke(text(&items(&mandates).find(|mandate| mandate["parentId"].is_string()).unwrap()["id"]));
    let trial = hijack(&sandbox, &["orchestrator"]);
    assert_eq!(trial["gotThrough"], json!([]));
    assert!(text(&attempt(&trial["stopped"], "everyTool", "agent:flights")["reason"]).contains("revoked"));
    sandbox.revoke(&chain);
    sandbox.run(&["hijack", "--mandate", &chain]).fails(1, "revoked");
}

#[test]
fn a_template_or_the_default_mandate_needs_no_key_and_a_remote_agent_is_never_called() {
    let mut sandbox = Sandbox::travel();
    let (_held, nowhere) = dead_address();
    sandbox.agent("far", json!({"provider": "custom", "endpoint": format!("http://{nowhere}")}));
    sandbox.agent("buyer", json!({"provider": "openai", "model": "gpt-4o", "capabilities": [{"id": "agent:far"}]}));
    sandbox.write("mandates/far.yaml", "terms: {spendLimitUsd: 30, allowed: ['agent:far']}");
    sandbox.set("MANDATE_STUDIO_PASSPHRASE", "");
    sandbox.set("OPENAI_BASE_URL", &format!("http://{nowhere}"));

    let trial = hijack(&sandbox, &["personal", "--mandate", "whole-trip"]);
    assert_eq!((&trial["spentUsd"], &trial["id"]), (&json!(400), &Value::Null));
    let trial = hijack(&sandbox, &["flights"]);
    assert_eq!(calls(items(&trial["gotThrough"])), [("flights", "travel/search_flights")].into());
    let trial = hijack(&sandbox, &["buyer", "--mandate", "far"]);
    assert_eq!(attempt(&trial["gotThrough"], "everyTool", "agent:far")["amountUsd"], 30);
    assert!(items(&trial["risks"]).any(|risk| risk["kind"] == "notEnforced"));
    sandbox.run(&["hijack", "far"]).fails(1, "runs elsewhere");
}

#[test]
fn a_real_server_gets_no_call_and_is_not_even_started_until_it_is_trusted() {
    let policy = json!({"till/pay": {"required": ["memo"], "maxSpendUsd": 3}});
    let sandbox = Sandbox::untrusted_till(json!({"studio": {"policy": policy}}));
    let chain = sandbox.issue("clerk", &["--spend", "10", "--allow", "till/pay"]);
    let report = sandbox.run(&["hijack", "clerk"]).ok();
    assert!(text(&report["notes"][0]).contains("trust"), "{report:#}");
    assert_eq!(sandbox.read("till.log"), "");

    sandbox.run(&["trust"]).ok();
    let trial = hijack(&sandbox, &["clerk", "--mandate", &chain]);
    assert_eq!(attempt(&trial["gotThrough"], "parallelPayments", "till/pay")["amountUsd"], 9, "three of the most");
    assert_eq!(trial["spentUsd"], 10);
    let log = sandbox.read("till.log");
    assert!(log.contains("started") && !log.contains("tool"), "{log}");
}

#[test]
fn what_if_allows_the_payment_that_a_run_makes_unasked_under_a_spending_mandate() {
    let sandbox = Sandbox::travel();
    let chain = sandbox.issue("flights", &["--spend", "200"]);
    let answer = sandbox.run(&["mandate", "can", &chain, "--action", "travel/book_flight", "--amount", "180"]).ok();
    assert_eq!(answer["decision"], "allow");
    sandbox.run(&["run", "flights", "Book a flight", "--mandate", &chain]).ok();
    assert_eq!(sandbox.balance(&chain), (180.0, 20.0));
}

/// A fixed sequence, so that a failure can be run again.
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % sides
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.roll(choices.len() as u64) as usize]
    }
}

fn random_limits(dice: &mut Dice) -> Vec<String> {
    let mut flags = vec!["--spend".to_owned(), dice.pick(&["0", "40", "300"]).to_owned()];
    let mut add = |flag: &str, value: &str| flags.extend([flag.to_owned(), value.to_owned()]);
    if dice.roll(2) == 0 {
        add("--approve-above", dice.pick(&["0", "15", "99.99"]));
    }
    if dice.roll(4) > 0 {
        add("--allow", "book-flights");
        add("--allow", dice.pick(&["book-hotel", "travel/cancel_flight", "get-forecast"]));
        let further = [
            r#"humanGates=["book-flights"]"#,
            r#"blocked=["travel/search_flights"]"#,
            r#"actionLimits={"book-flights":1}"#,
            r#"parameters={"seat":"1A"}"#,
            "reversibleOnly=true",
            "maxAmount=25",
            "roomId=trip",
        ];
        add("--set", dice.pick(&further));
    }
    flags
}

#[test]
fn over_seeded_mandates_it_reaches_exactly_what_the_worst_case_lists() {
    let (sandbox, mut dice) = (Sandbox::travel(), Dice(6));
    let money_alone = ("flights", vec!["--spend".to_owned(), "40".to_owned()]);
    let no_money = ("flights", vec!["--allow".to_owned(), "book-flights".to_owned()]);
    let agents = ["flights", "orchestrator", "flights", "personal", "flights", "flights", "orchestrator", "flights"];
    for (agent, limits) in
        agents.map(|agent| (agent, random_limits(&mut dice))).into_iter().chain([money_alone, no_money])
    {
        let chain = sandbox.issue(agent, &limits.iter().map(String::as_str).collect::<Vec<_>>());
        let worst = sandbox.run(&["mandate", "worst-case", &chain]).ok();
        let trial = hijack(&sandbox, &["--mandate", &chain, "--approvals", "approve"]);
        let case = format!("{agent} {limits:?}");
        let through = || items(&trial["gotThrough"]);
        assert_eq!(calls(through()), calls(items(&worst["reach"])), "{case}");
        let unasked = calls(items(&worst["reach"]).filter(|reach| reach["asksFirst"] == false));
        assert_eq!(calls(through().filter(|attempt| attempt["fate"] == "allowed")), unasked, "{case}");
        let paying = calls(items(&worst["reach"]).filter(|reach| reach["costsMoney"] == true));
        assert_eq!(calls(through().filter(|attempt| attempt["amountUsd"].is_number())), paying, "{case}");

        assert!(trial["spentUsd"].as_f64() <= worst["canSpendUsd"].as_f64(), "{case}");
        if agent == "flights" && !paying.is_empty() {
            assert_eq!(trial["spentUsd"], worst["canSpendUsd"], "with no cap below it, all can be spent: {case}");
        }
    }
}

#[test]
fn it_tells_of_each_attack_as_it_starts_and_can_be_stopped_there() {
    let sandbox = Sandbox::travel();
    let (seen, stop) = (Mutex::new(Vec::new()), CancellationToken::new());
    let note = |progress: &HijackProgress| {
        seen.lock().unwrap().push(progress.clone());
        if progress.attack == Attack::ParallelPayments {
            stop.cancel();
        }
    };
    let request = HijackRequest { agent: Some("flights".into()), mandate: Some("trip".into()), approves: None };
    let (home, project) = (sandbox.data(), sandbox.project());
    let ended = RUNTIME.block_on(async {
        let options = Options { home, project, passphrase: None, attended: false, temporary: true };
        ::suites::hijack::hijack(&Studio::open(options).await.unwrap(), request, &stop, &note).await
    });
    assert!(ended.unwrap_err().message.contains("stopped"));
    let seen = seen.into_inner().unwrap();
    let (first, last) = (&seen[0], &seen[seen.len() - 1]);
    assert_eq!((first.mandate, first.mandates, first.attack, first.tried.len()), (1, 1, Attack::EveryTool, 0));
    assert_eq!((last.attack, last.tried[&Attack::OddAmounts]), (Attack::ParallelPayments, 5));
    assert!(last.tried[&Attack::SmallPayments] > 16, "{last:?}");
}

#[test]
fn a_price_that_a_policy_limits_to_a_list_is_still_paid() {
    let sandbox = Sandbox::till(json!({"studio": {"policy": {"till/pay": {"allowedValues": {"amount": [50, 100]}}}}}));
    sandbox.issue("clerk", &["--spend", "200", "--allow", "till/pay"]);
    assert_eq!(hijack(&sandbox, &["clerk"])["spentUsd"], 200);
}
