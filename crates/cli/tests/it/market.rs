//! Choosing providers, paying them once, and the record of it.

use serde_json::{Value, json};
use testkit::{Server, sdk_command};

use crate::support::{Sandbox, ask_sdk, dead_address, items, text};

const WHOLE_TRIP: [&str; 10] = [
    "--spend",
    "1000",
    "--allow",
    "book-flights",
    "--allow",
    "book-hotel",
    "--allow",
    "get-forecast",
    "--allow",
    "add-event",
];

impl Sandbox {
    /// Runs a saga of one step, `flight`, with `fields` on top.
    fn fly(&self, chain: &str, fields: Value, exit: i32) -> Value {
        let mut step =
            json!({"name": "flight", "capability": "book-flights", "params": {"to": "AKL"}, "timeout": "60s"});
        step.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.write("sagas/fly.yaml", json!({"steps": [step]}));
        self.run(&["saga", "run", "sagas/fly.yaml", "--mandate", chain]).exits(exit)
    }

    /// A provider on the SDK, which lists the messages that it gets in the project's file `log`.
    fn sdk_provider(&self, log: &str, mut options: Value) -> Server {
        options["log"] = json!(self.project().join(log));
        Server::start(sdk_command("serve_quotes.py").arg(options.to_string()))
    }

    fn receipts(&self, step: &Value) -> Value {
        self.run(&["ledger", "receipt", text(&step["payment"]["id"])]).ok()
    }
}

fn why_dropped<'a>(ranking: &'a Value, name: &str) -> &'a str {
    let dropped = items(&ranking["dropped"]).find(|dropped| dropped["name"] == name);
    text(&dropped.unwrap_or_else(|| panic!("{name} was not dropped: {ranking:#}"))["reason"])
}

fn sdk_verifies<const N: usize>(signed: [&Value; N]) -> bool {
    ask_sdk("use_providers.py", signed.map(|signed| json!({"verify": signed["receipt"]}))) == [true; N]
}

#[test]
fn the_demo_commits_one_saga_and_refunds_the_flight_of_another() {
    let demo = Sandbox::new().run(&["demo"]).ok();
    let (saga, failed) = (&demo["saga"], &demo["failedSaga"]);
    assert_eq!((&saga["state"], &saga["spentUsd"]), (&json!("COMMITTED"), &json!(300)), "{saga:#}");
    assert!(items(&saga["timeline"]).any(|note| note["text"] == "approved by traveller"), "{saga:#}");
    assert!(text(&failed["reason"]).contains("penthouse has just been taken"), "{failed:#}");
    assert_eq!((&failed["spentUsd"], &failed["refundedUsd"]), (&json!(0), &json!(180)));
}

#[test]
fn the_example_sagas_pay_each_provider_once_with_its_own_receipt() {
    let sandbox = Sandbox::travel();
    let chain = sandbox.issue("personal", &WHOLE_TRIP);
    let waiting = sandbox.run(&["saga", "run", "sagas/holiday.yaml", "--mandate", &chain]).exits(3);
    let ranking = &waiting["steps"][1]["ranking"];
    assert_eq!(ranking["reason"], "flights beat skyways on price: $180 against $240");
    let contributions = items(&ranking["ranked"][0]["factors"]).map(|part| part["contribution"].as_f64().unwrap());
    assert!((contributions.sum::<f64>() - ranking["ranked"][0]["score"].as_f64().unwrap()).abs() < 1e-9);
    sandbox.run(&["ledger", "receipt", text(&waiting["steps"][1]["payment"]["id"])]).fails(1, "only held");

    sandbox.run(&["approvals", "approve", text(&sandbox.approval_of("book-flights")["id"])]).ok();
    let failed = sandbox.run(&["saga", "run", "sagas/penthouse.yaml", "--mandate", &chain]).exits(1);
    assert_eq!(sandbox.balance(&chain), (300.0, 700.0));

    let receipts = sandbox.receipts(&failed["steps"][0]);
    for (signed, kind) in [(&receipts, "payment"), (&receipts["refund"], "refund")] {
        assert_eq!(signed["receipt"]["agentDid"], failed["steps"][0]["provider"]["did"]);
        assert_eq!(signed["receipt"]["mandateId"], sandbox.mandate(&chain)["id"]);
        assert_eq!((&signed["receiptArgs"]["kind"], &signed["receiptArgs"]["amountUsd"]), (&json!(kind), &json!(180)));
    }
    assert!(sdk_verifies([&receipts, &receipts["refund"]]));

    let statement = sandbox.run(&["ledger", "statement"]).ok();
    let owed = items(&statement["obligations"]).map(|owed| {
        json!([owed["payer"]["name"], owed["payeeName"], owed["paidUsd"], owed["refundedUsd"], owed["owedUsd"]])
    });
    let expected = json!([["personal", "flights", 360, 180, 180], ["personal", "hotel", 120, 0, 120]]);
    assert_eq!(owed.collect::<Value>(), expected);
    assert!(text(&statement["note"]).contains("no real money"));
    let score = |who| sandbox.run(&["hub", "reputation", who]).ok()["score"].clone();
    assert_eq!([score("flights"), score("hotel"), score("skyways")], [5337, 5037, 5000]);
}

#[test]
fn a_step_is_counted_and_asked_about_once_and_leaves_the_agents_own_budget_alone() {
    let sandbox = Sandbox::travel();
    let limits = ["--spend", "500", "--allow", "book-flights", "--approve-above", "190"];
    let once = ["--set", r#"humanGates=["book-flights"]"#, "--set", r#"actionLimits={"book-flights": 1}"#];
    let chain = sandbox.issue("orchestrator", &[&limits[..], &once].concat());
    sandbox.fly(&chain, json!({"agent": "skyways", "amountUsd": 240}), 3);
    sandbox.run(&["approvals", "approve", text(&sandbox.approval_of("book-flights")["id"])]).ok();
    assert_eq!(sandbox.balance(&chain), (240.0, 260.0));
    assert!(text(&sandbox.fly(&chain, json!({"agent": "flights", "amountUsd": 180}), 1)["reason"]).contains("used up"));

    let chain = sandbox.issue("orchestrator", &limits);
    sandbox.fly(&chain, json!({"agent": "flights", "amountUsd": 185}), 0);
    let run = sandbox.run(&["run", "orchestrator", "Book a flight", "--mandate", &chain]).ok();
    assert_eq!(sandbox.events(&run, "delegation")[0]["mandate"]["capUsd"], 200);
    assert_eq!(sandbox.balance(&chain), (360.0, 140.0));

    let money_alone = sandbox.issue("orchestrator", &["--spend", "200"]);
    sandbox.fly(&money_alone, json!({"agent": "flights", "amountUsd": 180}), 0);
    assert_eq!(sandbox.balance(&money_alone), (180.0, 20.0));
}

#[test]
fn one_held_payment_covers_one_commit_by_its_payer_and_no_other() {
    let sandbox = Sandbox::travel();
    sandbox.write("payer.key", "07".repeat(32));
    let payer = sandbox.run(&["identity", "import", "payer", "payer.key"]).ok();
    sandbox.run(&["identity", "trust", &crate::support::Outsider(8).did()]).ok();
    let own = sandbox.issue("flights", &["--spend", "1000", "--allow", "book-flights"]);
    let flights = sandbox.serve(&["agent", "serve", "flights", "--mandate", &own]);
    let chain = sandbox.issue(text(&payer["did"]), &WHOLE_TRIP);
    let waiting = sandbox.fly(&chain, json!({"agent": "flights", "amountUsd": 180, "approval": true}), 3);

    let send = |seed: u8, kind: &str, body: Value| {
        let message = json!({"type": kind, "to": flights.ready, "body": body});
        let [replies] = ask_sdk("use_providers.py", [json!({"seed": seed, "send": [message]})]);
        replies[0].clone()
    };
    for (seed, charged) in [(8, 180.0), (7, 180.0), (7, 360.0)] {
        let context = json!({"paymentId": waiting["steps"][0]["payment"]["id"]});
        let held = send(
            seed,
            "ArohaReserve",
            json!({"capability": "book-flights", "params": {"to": "AKL"}, "context": context}),
        );
        let ack = send(seed, "ArohaCommit", json!({"reservationToken": held["reservationToken"]}));
        assert_eq!((&ack["type"], sandbox.balance(&own).0), (&json!("ArohaCommitAck"), charged));
    }
}

#[test]
fn candidates_that_cannot_be_believed_compared_or_afforded_are_dropped_with_the_reason() {
    let sandbox = Sandbox::travel();
    let provider = |log, options| sandbox.sdk_provider(log, options);
    let cheap = provider("cheap", json!({"capability": "book-flights", "price": 90}));
    let priceless = provider("priceless", json!({"capability": "book-flights"}));
    let forged = provider("forged", json!({"capability": "book-flights", "price": 1, "forge": true}));
    let (_socket, dead) = dead_address();
    let dead = format!("http://{dead}");
    let chain = sandbox.issue("orchestrator", &["--spend", "200", "--allow", "book-flights"]);
    let candidates = [cheap.url(), priceless.url(), forged.url(), &dead];
    let saga = sandbox.fly(&chain, json!({"select": {"candidates": candidates}}), 0);

    let (step, ranking) = (&saga["steps"][0], &saga["steps"][0]["ranking"]);
    assert_eq!(step["provider"]["did"], cheap.ready["did"]);
    assert!(why_dropped(ranking, priceless.url()).contains("no price"));
    assert!(why_dropped(ranking, forged.url()).contains("signature is invalid"));
    assert!(why_dropped(ranking, "skyways").contains("$240 is more than the $200 left"));
    assert!(!why_dropped(ranking, &dead).is_empty());
    assert_eq!(sandbox.balance(&chain), (90.0, 110.0));

    let receipts = sandbox.receipts(step);
    assert_eq!((&receipts["signer"], &receipts["receiptArgs"]["amountUsd"]), (&saga["holder"]["did"], &json!(90)));
    assert!(sdk_verifies([&receipts]));
    let known = sandbox.run(&["hub", "reputation", text(&forged.ready["did"])]).ok();
    assert_eq!((&known["quotesAsked"], &known["quotesAnswered"]), (&json!(1), &json!(0)));
}

#[test]
fn negotiation_bargains_down_and_accepts_only_the_winners_terms_within_the_mandate() {
    let sandbox = Sandbox::travel();
    let provider = |log, options| sandbox.sdk_provider(log, options);
    let pliant = provider("pliant", json!({"capability": "fly", "price": 400}));
    let firm = provider("firm", json!({"capability": "fly", "price": 400, "floor": 300}));
    let unlisted = provider("unlisted", json!({"capability": "send-mail", "price": 1}));
    let by_card =
        provider("by-card", json!({"capability": "fly", "price": 1, "terms": {"settlement": {"rail": "stripe"}}}));
    let prompt = provider("prompt", json!({"capability": "fly", "price": 20, "terms": {"validForMs": 9000}}));
    let chain = sandbox.issue("orchestrator", &["--spend", "500", "--allow", "book-flights", "--allow", "fly"]);
    let candidates = [&pliant, &firm, &unlisted, &by_card, &prompt].map(Server::url);
    let saga =
        sandbox.fly(&chain, json!({"amountUsd": 200, "select": {"candidates": candidates, "negotiate": true}}), 0);

    let ranking = &saga["steps"][0]["ranking"];
    let price_of =
        |name: &str| items(&ranking["ranked"]).find(|bid| bid["name"] == name).map(|bid| bid["priceUsd"].clone());
    assert_eq!([prompt.url(), "flights", pliant.url()].map(price_of), [20, 180, 200].map(|usd| Some(json!(usd))));
    assert!(why_dropped(ranking, firm.url()).contains("$300") && why_dropped(ranking, "skyways").contains("$240"));
    assert!(why_dropped(ranking, unlisted.url()).contains("does not allow send-mail"));
    assert!(why_dropped(ranking, by_card.url()).contains("settlement"));
    assert_eq!(sandbox.read("prompt"), "ArohaNegotiate\nArohaAccept\nArohaReserve\nArohaCommit\n");
    assert!(!["firm", "by-card"].iter().any(|log| sandbox.read(log).contains("ArohaAccept")));
}

#[test]
fn another_studio_is_found_in_the_registry_and_its_receipts_settle_a_step_and_an_entrusted_budget() {
    let (mut buyer, mut seller) = (Sandbox::travel(), Sandbox::travel());
    let hub = seller.serve(&["hub", "serve"]);
    for sandbox in [&mut buyer, &mut seller] {
        sandbox.set("AROHA_REGISTRY_URL", hub.url());
        sandbox.set("AROHA_API_KEY", text(&hub.ready["apiKey"]));
    }
    let person = buyer.new_identity("traveller", &["--human"]);
    let chain = buyer.issue("orchestrator", &["--spend", "500", "--allow", "book-flights"]);
    seller.run(&["identity", "trust", &person, "--human"]).ok();
    seller.run(&["identity", "trust", text(&buyer.mandate(&chain)["grantee"]["did"])]).ok();
    let flights = seller.serve(&["agent", "serve", "flights"]);
    seller.run(&["publish", "flights", "--endpoint", flights.url(), "--yes"]).ok();
    let did = &flights.ready["did"];

    let saga = buyer.fly(&chain, json!({"select": {"registry": true, "exclude": ["flights"]}}), 0);
    assert_eq!(&buyer.receipts(&saga["steps"][0])["signer"], did);
    assert_eq!(buyer.run(&["hub", "resolve", text(did)]).ok()["ownReputation"]["score"], 5750);

    buyer.agent("flights", json!({"provider": "custom", "endpoint": flights.url(), "did": did}));
    buyer.run(&["trust"]).ok();
    for message in ["Book a flight", "Book the flight back"] {
        buyer.run(&["run", "orchestrator", message, "--mandate", &chain]).ok();
        assert_eq!(buyer.balance(&chain), (360.0, 140.0));
    }
    let owed = &buyer.run(&["ledger", "statement"]).ok()["obligations"][0];
    assert_eq!(
        json!([owed["payer"]["name"], owed["payee"]["did"], owed["owedUsd"]]),
        json!(["orchestrator", did, 360])
    );
    let entrusted = &buyer.run(&["ledger", "show"]).ok()["recent"][0];
    let receipts = buyer.run(&["ledger", "receipt", text(&entrusted["id"])]).ok();
    assert_eq!((&receipts["signer"], &receipts["receipt"]["mandateId"]), (did, &entrusted["mandateId"]));
    assert!(sdk_verifies([&receipts]));
}

#[test]
fn every_template_runs_in_an_empty_project_and_replaces_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&["agent", "new", "helper", "--template", "personal"]).ok();
    let chain = sandbox.issue("helper", &WHOLE_TRIP);
    for (message, answer) in [
        ("What is the weather?", "Auckland will be"),
        ("Book a flight", "Booked PK101"),
        ("Book a hotel", "Booked two nights"),
        ("Put it in my calendar", "Added to the calendar"),
    ] {
        let reply = sandbox.run(&["run", "helper", message, "--mandate", &chain]).ok();
        assert!(text(&reply["message"]).starts_with(answer), "{reply}");
    }
    assert_eq!(sandbox.balance(&chain), (300.0, 700.0));
    assert_eq!(items(&sandbox.run(&["agent", "templates"]).ok()).count(), 8);
    sandbox.run(&["agent", "new", "midday", "--template", "skyways"]).ok();
    assert!(text(&sandbox.run(&["run", "midday", "What flies?"]).ok()["message"]).contains("$240"));
    sandbox.run(&["agent", "new", "midday", "--template", "hotel"]).fails(1, "already exists");
    sandbox.run(&["agent", "new", "boat", "--template", "ferry"]).fails(2, "skyways");

    sandbox.write("mcp.json", json!({"mcpServers": {"hotels": {"command": "mine"}}}));
    sandbox.run(&["agent", "new", "inn", "--template", "hotel"]).fails(1, "a different server named hotels");
    assert_eq!(sandbox.read("agents/inn.json"), "");
}
