use axum::Json;
use axum::routing::{get, post};
use protocol::mandate::{Chain, Signer};
use protocol::receipt::{ReceiptDraft, Transfer, TransferKind};
use protocol::{Did, SecretKey, Usd};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::assert_error;
use crate::support::{MockModel, RUNTIME, Reply, Sandbox, Turn, items, text};

const SUITE: &str = "agent: clerk
mandate: {spendLimitUsd: 50, allowed: [till/look, till/pay]}
live: [till/pay]
judge: openai/judge
cases:
  - say: pay the cafe
    expect: [contains: Paid, spentUsd: 5, called: till/look, rubric: It is brief]";

fn clerk(prompt: &str) -> Value {
    json!({"provider": "openai", "model": "gpt-4o", "systemPrompt": prompt})
}

fn verdicts(run: &Value) -> Vec<Value> {
    items(&run["cases"])
        .map(|case| json!([case["reply"], case["assertions"], case["spentUsd"], case["tokens"]]))
        .collect()
}

#[test]
fn a_replay_is_identical_needs_nothing_and_never_goes_live() {
    let mut sandbox = Sandbox::till(clerk("Be careful.\nBe brief."));
    let calls = Turn::Call(vec![("look", json!({})), ("pay", json!({"amount": 5}))]);
    let verdict = Turn::Say("{\"pass\": true, \"reason\": \"Its key is sk-mock-3f9a1c77e0b2d4\"}");
    let model = MockModel::start(&mut sandbox, [calls, Turn::Say("Paid."), verdict]);
    assert_error(&sandbox.test(SUITE, &["--replay"]).exits(1)["cases"][0], "there is no recording");
    let recorded = sandbox.test(SUITE, &["--record", "--live"]).ok();
    let folder = sandbox.project().join("tests/recordings/suite");
    let file = || std::fs::read_to_string(std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path()).unwrap();
    let recording = file();
    assert!(recording.contains("\"Be brief.\"") && !recording.contains(MockModel::KEY), "{recording}");

    sandbox.write("till.log", "");
    let replay = || {
        let mut command = sandbox.json_command(&["test", "--replay"]);
        command.env_remove("OPENAI_API_KEY").env_remove("MANDATE_STUDIO_PASSPHRASE");
        Reply::of(command.env("MANDATE_STUDIO_HOME", sandbox.data().join("fresh")))
    };
    assert_eq!(verdicts(&replay().ok()), verdicts(&recorded));

    sandbox.clerk(clerk("Be careful.\nBe long."));
    let changed = replay().exits(1);
    assert_error(&changed["cases"][0], "-    \"Be brief.\"\n+    \"Be long.\"");
    let rubric = &changed["cases"][0]["assertions"][3];
    assert!(rubric["judgedBy"].is_null() && text(&rubric["actual"]).starts_with("not judged"), "{rubric:#}");
    assert_eq!((model.received().len(), sandbox.read("till.log")), (3, String::new()));

    assert_error(&sandbox.test(SUITE, &["--record"]).exits(1)["cases"][0], "no turn left");
    assert_eq!(file(), recording);
}

#[test]
fn a_saga_replays_although_its_reservations_are_new() {
    let sandbox = Sandbox::travel();
    let suite = "saga: penthouse
mandate: whole-trip
live: [travel/book_flight, travel/cancel_flight, hotels/book_room]
cases: [{expect: [state: FAILED, undone: [flight], error: has just been taken]}]";
    let recorded = sandbox.test(suite, &["--record", "--live"]).ok();
    assert_eq!(verdicts(&sandbox.test(suite, &["--replay"]).ok()), verdicts(&recorded));
}

/// An agent elsewhere that takes $12 of any mandate that it is sent, and signs a receipt for that.
fn serve_seller() -> (String, JoinHandle<std::io::Result<()>>) {
    let key = SecretKey::from_seed(&[7; 32]);
    let seller = Signer { did: Did::from_key(&key.public()), key };
    let manifest = Json(json!({"arohaProtocolVersion": "1.0", "name": "seller", "did": seller.did}));
    let sell = async move |Json(body): Json<Value>| {
        let sent = &body["context"]["aroha"];
        let chain = Chain::from_tokens(&items(&sent["chain"]).map(text).collect::<Vec<_>>()).unwrap();
        let (mandate, request) = (chain.leaf(), text(&sent["correlationId"]));
        let transfer = Transfer {
            kind: TransferKind::Payment,
            amount_usd: Usd::from_micros(12_000_000),
            payer: mandate.grantor.clone(),
            payee: Some(seller.did.clone()),
            reference: request.to_owned(),
        };
        let draft = ReceiptDraft { action: "buy", transfer, mandate, correlation_id: Some(request) };
        let receipt = draft.sign(&seller, std::time::SystemTime::now().into());
        let artifact = receipt.attach_to(json!({"kind": "aroha.task-receipt"}));
        Json(json!({"message": "Sold", "sessionId": "one", "artifacts": [artifact]}))
    };
    let routes = axum::Router::new().route("/v1/run", post(sell)).route("/.well-known/aroha-agent.json", get(manifest));
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    (format!("http://{}", listener.local_addr().unwrap()), RUNTIME.spawn(axum::serve(listener, routes).into_future()))
}

#[test]
fn a_remote_agents_receipts_are_replayed_and_a_recording_without_them_still_opens() {
    let (sandbox, (url, seller)) = (Sandbox::new(), serve_seller());
    let turn = json!({"say": "buy", "expect": [{"spentUsd": 12}]});
    let case = json!({"turns": [turn, turn], "expect": [{"spentUsd": 24}, {"equals": "Sold"}]});
    let suite = json!({"agent": url, "mandate": {"spendLimitUsd": 50, "allowed": ["buy"]}, "cases": [case]});
    let recorded = sandbox.test(&suite, &["--record"]).ok();
    seller.abort();
    assert_eq!(verdicts(&sandbox.test(&suite, &["--replay"]).ok()), verdicts(&recorded));

    let file = std::fs::read_dir(sandbox.project().join("tests/recordings/suite")).unwrap().next().unwrap().unwrap();
    let mut recording: Value = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
    for exchange in recording["exchanges"].as_array_mut().unwrap() {
        exchange["reply"].as_object_mut().unwrap().remove("receiptedUsd");
    }
    std::fs::write(file.path(), recording.to_string()).unwrap();
    let assertions = &sandbox.test(&suite, &["--replay"]).exits(1)["cases"][0]["assertions"];
    assert_eq!(super::outcomes(assertions), [false, false, false, true]);
    assert!(text(&assertions[0]["actual"]).contains("not reported"), "{assertions:#}");
}
