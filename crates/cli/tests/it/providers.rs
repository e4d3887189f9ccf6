//! Our agents as providers, driven by the official SDK.

use serde_json::{Value, json};
use testkit::Server;

use crate::support::{Outsider, Sandbox, ask_sdk, eventually, items, text};

const BUYER: Outsider = Outsider(7);
const SDK: &str = "use_providers.py";

/// The clerk sells `sell` for $40 with `commit`, to the buyer, under a mandate of $100.
struct Shop {
    sandbox: Sandbox,
    chain: String,
    server: Server,
}

impl Shop {
    fn open(commit: &str, undo: Value) -> Self {
        let offer = json!({
            "input": {"properties": {"item": {"type": "string"}}, "required": ["item"]},
            "priceUsd": 40,
            "commit": {"call": commit, "with": {"amount": "{{price}}", "item": "{{params.item}}"}},
            "undo": undo,
        });
        let sandbox = Sandbox::till(json!({"studio": {"offers": {"sell": offer}}}));
        sandbox.run(&["identity", "trust", &BUYER.did()]).ok();
        let chain = sandbox.issue("clerk", &["--spend", "100", "--allow", "sell"]);
        Self { server: sandbox.serve(&["agent", "serve", "clerk", "--mandate", &chain]), sandbox, chain }
    }

    fn with_undo(commit: &str) -> Self {
        Self::open(commit, json!({"call": "till/reimburse", "with": {"item": "{{result.item}}"}}))
    }

    fn restart(self) -> Self {
        let Self { sandbox, chain, server } = self;
        drop(server);
        Self { server: sandbox.serve(&["agent", "serve", "clerk", "--mandate", &chain]), sandbox, chain }
    }

    fn message(&self, kind: &str, body: Value) -> Value {
        json!({"type": format!("Aroha{kind}"), "to": self.server.ready, "body": body})
    }

    fn reservation(&self, hold_ms: u32) -> Value {
        self.message("Reserve", json!({"capability": "sell", "params": {"item": "tea"}, "holdDurationMs": hold_ms}))
    }

    /// Reserves, and gives the body of a Commit or a Cancel.
    fn reserve(&self) -> Value {
        let [ack] = send(BUYER, [self.reservation(300_000)]);
        assert_eq!((&ack["type"], &ack["price"]), (&json!("ArohaReserveAck"), &json!(40)), "{ack}");
        json!({"reservationToken": ack["reservationToken"]})
    }

    fn ask(&self, kind: &str, token: &Value) -> Value {
        let [reply] = send(BUYER, [self.message(kind, token.clone())]);
        reply
    }

    /// Sends a Commit, and kills the provider once its tool has been called.
    fn kill_during_commit(self, token: &Value) -> Self {
        let question = json!([{"seed": BUYER.0, "send": [self.message("Commit", token.clone())]}]);
        let mut sender = testkit::sdk_command(SDK);
        let piped = std::process::Stdio::piped;
        let mut sender = sender.stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap();
        serde_json::to_writer(sender.stdin.take().unwrap(), &question).unwrap();
        self.sandbox.await_call_of("stall");
        let restarted = self.restart();
        sender.wait_with_output().unwrap();
        restarted
    }
}

/// All at once.
fn send<const N: usize>(sender: Outsider, messages: [Value; N]) -> [Value; N] {
    let [replies] = ask_sdk(SDK, [json!({"seed": sender.0, "send": messages.as_slice()})]);
    std::array::from_fn(|index| replies[index].clone())
}

fn serve_travel(sandbox: &Sandbox, agent: &str, capability: &str) -> (Server, String) {
    let chain = sandbox.issue(agent, &["--spend", "500", "--allow", capability]);
    (sandbox.serve(&["agent", "serve", agent, "--mandate", &chain]), chain)
}

#[test]
fn the_sdks_engine_commits_and_rolls_back_and_its_selector_picks_the_cheaper_flight() {
    let sandbox = Sandbox::travel();
    sandbox.run(&["identity", "trust", &BUYER.did()]).ok();
    let ((flights, fares), (hotel, rooms)) =
        (serve_travel(&sandbox, "flights", "book-flights"), serve_travel(&sandbox, "hotel", "book-hotel"));
    let skyways = sandbox.serve(&["agent", "serve", "skyways"]);
    let trip = |room| {
        json!({"seed": BUYER.0, "saga": [
            {"to": flights.ready, "capability": "book-flights", "params": {"to": "AKL"}},
            {"to": hotel.ready, "capability": "book-hotel", "params": {"city": "AKL", "nights": 2, "room": room}},
        ]})
    };
    let among = [&skyways.ready, &hotel.ready, &flights.ready];
    let select = json!({"seed": BUYER.0, "select": "book-flights", "params": {"to": "AKL"}, "among": among});
    let [booked, refused, ranked] = ask_sdk(SDK, [trip("standard"), trip("penthouse"), select]);

    assert_eq!((&booked["success"], &booked["results"]["1"]["totalUsd"]), (&json!(true), &json!(120)), "{booked}");
    assert!(text(&refused["failures"][0]["reason"]).contains("just been taken"), "{refused}");
    assert_eq!((sandbox.balance(&fares), sandbox.balance(&rooms)), ((180.0, 320.0), (120.0, 380.0)));
    let offers = json!([{"did": flights.ready["did"], "price": 180.0}, {"did": skyways.ready["did"], "price": 240.0}]);
    assert_eq!(ranked, offers);

    let (paid, refunded) = (&booked["replies"][2], items(&refused["replies"]).last().unwrap());
    assert_eq!(paid["receipt"]["mandateId"], sandbox.mandate(&fares)["id"]);
    assert_eq!((&paid["receiptArgs"]["amountUsd"], &refunded["receiptArgs"]["kind"]), (&json!(180), &json!("refund")));
    let mut altered = paid["receipt"].clone();
    altered["mandateId"] = "another".into();
    let receipts = [&paid["receipt"], &refunded["receipt"], &altered].map(|receipt| json!({"verify": receipt}));
    assert_eq!(ask_sdk(SDK, receipts), [true, true, false]);

    let runs = sandbox.run(&["runs", "list"]).ok();
    let undone = items(&runs).find(|run| run["message"] == "Undo book-flights").unwrap();
    assert_eq!((&undone["inbound"], &undone["caller"]["did"]), (&json!(true), &json!(BUYER.did())));
}

#[test]
fn commits_and_cancels_that_race_or_repeat_run_each_tool_once_even_after_a_restart_and_revocation() {
    let shop = Shop::with_undo("till/pay");
    let token = shop.reserve();
    let shop = shop.restart();
    let acks = send(BUYER, [(); 6].map(|()| shop.message("Commit", token.clone())));
    assert_eq!((&acks[0]["type"], &acks[0]["result"]["item"]), (&json!("ArohaCommitAck"), &json!("tea")), "{acks:?}");
    assert!(acks.iter().all(|ack| *ack == acks[0]), "{acks:?}");
    assert_eq!(shop.sandbox.balance(&shop.chain), (40.0, 60.0));

    shop.sandbox.revoke(&shop.chain);
    let acks = send(BUYER, [(); 6].map(|()| shop.message("Cancel", token.clone())));
    assert!(acks.iter().all(|ack| ack["type"] == "ArohaCancelAck" && *ack == acks[0]), "{acks:?}");
    assert!(text(&shop.ask("Commit", &token)["message"]).contains("cancelled"));
    assert_eq!(
        (shop.sandbox.calls_of("pay").len(), shop.sandbox.calls_of("reimburse")),
        (1, vec![json!({"item": "tea"})])
    );
    assert_eq!(shop.sandbox.mandate(&shop.chain)["spentUsd"], 0);
}

#[test]
fn a_commit_that_races_a_cancel_leaves_nothing_paid() {
    let shop = Shop::with_undo("till/pay");
    for order in [["Commit", "Cancel"], ["Cancel", "Commit"]] {
        let token = shop.reserve();
        let replies = send(BUYER, order.map(|kind| shop.message(kind, token.clone())));
        assert!(replies.iter().any(|reply| reply["type"] == "ArohaCancelAck"), "{replies:?}");
    }
    assert_eq!(shop.sandbox.calls_of("pay").len(), shop.sandbox.calls_of("reimburse").len());
    assert_eq!(shop.sandbox.balance(&shop.chain), (0.0, 100.0));
}

#[test]
fn a_reservation_lapses_belongs_to_its_maker_and_is_refused_to_strangers_and_bad_input() {
    let (shop, other) = (Shop::with_undo("till/pay"), Outsider(8));
    let reserve = |body| shop.message("Reserve", body);
    let [brief, mistyped, unknown] = send(
        BUYER,
        [
            shop.reservation(1),
            reserve(json!({"capability": "sell", "params": {"item": 3}})),
            reserve(json!({"capability": "lend", "params": {}})),
        ],
    );
    assert_eq!([&mistyped["code"], &unknown["code"]], ["Aroha_INVALID_PARAMS", "Aroha_UNKNOWN_CAPABILITY"]);
    let lapsed = json!({"reservationToken": brief["reservationToken"]});
    assert_eq!(shop.ask("Commit", &lapsed)["code"], "Aroha_RESERVATION_EXPIRED");
    assert_eq!(shop.ask("Cancel", &lapsed)["type"], "ArohaCancelAck");

    let commit = shop.message("Commit", shop.reserve());
    assert_eq!(send(other, [shop.reservation(9000), commit.clone()]), [(); 2].map(|()| json!({"status": 401})));
    shop.sandbox.run(&["identity", "trust", &other.did()]).ok();
    assert_eq!(send(other, [commit])[0]["code"], "Aroha_INVALID_TOKEN");
    assert!(shop.sandbox.calls_of("pay").is_empty());
}

#[test]
fn a_stranger_with_a_chain_pays_from_it_and_a_payment_id_that_covers_nothing_is_ignored() {
    let (shop, guest) = (Shop::with_undo("till/pay"), Outsider(9));
    shop.sandbox.run(&["identity", "trust", &guest.did(), "--human"]).ok();
    let grant = |usd| guest.link(&Value::Null, text(&shop.server.ready["did"]), &["sell"], usd, 10);
    let [small, enough] = ask_sdk("mandates.py", [grant(39), grant(50)]);
    let reserve = |signed: &Value| {
        let context = json!({"aroha": {"v": 1, "chain": [signed["text"]]}, "paymentId": "made-up"});
        shop.message("Reserve", json!({"capability": "sell", "params": {"item": "tea"}, "context": context}))
    };
    let [denied, held] = send(guest, [reserve(&small), reserve(&enough)]);
    assert!(text(&denied["message"]).contains("$40 is more than the $39 left"), "{denied}");
    let [ack] = send(guest, [shop.message("Commit", json!({"reservationToken": held["reservationToken"]}))]);
    assert_eq!(shop.sandbox.balance(text(&ack["receipt"]["mandateId"])), (40.0, 10.0));
    assert_eq!(shop.sandbox.balance(&shop.chain), (0.0, 100.0));
}

#[test]
fn a_callers_cap_holds_for_an_offer_whose_tool_is_not_marked() {
    let (shop, guest) = (Shop::with_undo("till/pay"), Outsider(9));
    shop.sandbox.write("tools.json", shop.sandbox.read("tools.json").replace("till/pay", "till/other"));
    shop.sandbox.run(&["trust"]).ok();
    shop.sandbox.run(&["identity", "trust", &guest.did(), "--human"]).ok();
    let [small] =
        ask_sdk("mandates.py", [guest.link(&Value::Null, text(&shop.server.ready["did"]), &["sell"], 39, 10)]);
    let context = json!({"aroha": {"v": 1, "chain": [small["text"]]}});
    let reserve = json!({"capability": "sell", "params": {"item": "tea"}, "context": context});
    let [denied] = send(guest, [shop.message("Reserve", reserve)]);
    assert!(text(&denied["message"]).contains("$40 is more than the $39 left"), "{denied}");
}

#[test]
fn a_provider_killed_during_its_tool_says_that_the_outcome_is_unknown_and_keeps_the_money_held() {
    let shop = Shop::with_undo("till/stall");
    let token = shop.reserve();
    let shop = shop.kill_during_commit(&token);
    for kind in ["Commit", "Cancel"] {
        assert_eq!(shop.ask(kind, &token)["details"]["outcome"], "unknown");
    }
    assert_eq!((shop.sandbox.calls_of("stall").len(), shop.sandbox.calls_of("reimburse").len()), (1, 0));
    assert_eq!(shop.sandbox.balance(&shop.chain), (0.0, 60.0));
}

#[test]
fn an_undo_that_needs_no_result_clears_a_commit_that_was_cut_short() {
    let shop = Shop::open("till/stall", json!({"call": "till/reimburse", "with": {"order": "{{reservation}}"}}));
    let token = shop.reserve();
    let shop = shop.kill_during_commit(&token);
    assert_eq!(shop.ask("Cancel", &token)["type"], "ArohaCancelAck");
    assert_eq!(shop.sandbox.calls_of("reimburse"), [json!({"order": token["reservationToken"]})]);
    assert_eq!(shop.sandbox.balance(&shop.chain), (0.0, 100.0));
}

#[test]
fn a_cancel_withdraws_a_commit_that_waits_for_a_person_and_a_commit_with_no_undo_stands() {
    let shop = Shop::open("till/notify", Value::Null);
    let commit_and = |token: &Value, meanwhile: &dyn Fn(&Value)| {
        let commit = shop.message("Commit", token.clone());
        std::thread::scope(|threads| {
            let committing = threads.spawn(|| send(BUYER, [commit]));
            meanwhile(&shop.sandbox.approval_of("till/notify"));
            committing.join().unwrap()[0].clone()
        })
    };
    let token = shop.reserve();
    let reply = commit_and(&token, &|_| assert_eq!(shop.ask("Cancel", &token)["type"], "ArohaCancelAck"));
    assert_eq!(reply["type"], "ArohaError");
    eventually("the inbox to empty", || (shop.sandbox.run(&["approvals", "list"]).ok() == json!([])).then_some(()));
    assert!(shop.sandbox.calls_of("notify").is_empty());

    let token = shop.reserve();
    let reply = commit_and(&token, &|asked| drop(shop.sandbox.run(&["approvals", "approve", text(&asked["id"])]).ok()));
    assert_eq!(reply["type"], "ArohaCommitAck");
    assert!(text(&shop.ask("Cancel", &token)["message"]).contains("names no undo"));
}

#[test]
fn the_sdks_negotiator_finds_a_capability_by_its_schema_and_never_gets_it_below_our_price() {
    let shop = Shop::with_undo("till/pay");
    let discover = |property: &str, amount| {
        let schema = json!({"input": {"properties": {property: {"type": "string"}}, "required": [property]}});
        let terms = json!({"price": {"amount": amount, "currency": "USD"}});
        let request = json!({"desired_schema": schema, "proposed_terms": terms, "request_capability_manifest": true});
        json!({"seed": BUYER.0, "to": shop.server.ready, "discover": request})
    };
    let [fair, mean, unlike] = ask_sdk(SDK, [discover("item", 45), discover("item", 5), discover("colour", 45)]);
    for (found, rounds) in [(&fair, 1), (&mean, 2)] {
        assert_eq!((&found["resolved_capability"], &found["rounds"]), (&json!("sell"), &json!(rounds)), "{found}");
        assert_eq!(found["agreed_terms"], json!({"price": {"amount": 40, "currency": "USD"}}));
    }
    assert_eq!(fair["capability_manifest"]["capabilities"][0]["name"], "sell");
    assert_eq!(mean["replies"][1]["type"], "ArohaResponse");
    assert!(text(&unlike["error"]).contains("offers only sell"), "{unlike}");
    let cheeky = json!({"capability": "sell", "acceptedTerms": {"price": {"amount": 5, "currency": "USD"}}});
    assert_eq!(shop.ask("Accept", &cheeky)["code"], "Aroha_FORBIDDEN");
}

#[test]
fn an_offer_is_checked_where_it_is_written_and_an_outside_edit_of_it_waits_for_trust() {
    let shop = Shop::with_undo("till/pay");
    let offer = |tool| json!({"studio": {"offers": {"sell": {"priceUsd": 40, "commit": {"call": tool}}}}});
    shop.sandbox.clerk(offer("bank/pay"));
    shop.sandbox.run(&["agent", "check", "clerk"]).fails(1, "bank/pay is not a tool");
    shop.sandbox.clerk(offer("till/pay"));
    assert!(text(&send(BUYER, [shop.reservation(9000)])[0]["message"]).contains("studioctl trust"));
}
