use protocol::presentation::Presentation;
use serde_json::json;
use testkit::{Server, sdk_command};

use super::Flaky;
use crate::support::*;

/// A worker who trusts the issuer's person, and has an agent to hold their mandates.
fn worker_for(issuer: &Sandbox) -> (Sandbox, String) {
    let worker = Sandbox::new();
    let did = worker.new_identity("echo", &[]);
    worker.agent("echo", json!({}));
    worker.run(&["identity", "trust", &issuer.new_identity("boss", &["--human"]), "--human"]).ok();
    (worker, did)
}

#[test]
fn the_guard_takes_a_registrys_signed_word_on_a_foreign_mandate_and_silence_as_a_denial() {
    let host = Sandbox::new();
    let hub = host.serve(&["hub", "serve"]);
    let (flaky, issuer) = (Flaky::before(&hub), Sandbox::using_hub(&hub));
    let (worker, echo) = worker_for(&issuer);
    let (foreign, own) = (issuer.issue(&echo, &["--spend", "5"]), worker.issue("echo", &["--spend", "5"]));
    let run = |chain: &str| worker.run(&["run", "echo", "hi", "--mandate", chain]);
    worker.hub(&["registry", "add", "team", &flaky.url]).ok();
    flaky.fail(Some("GET"));
    run(&foreign).ok();

    worker.hub(&["registry", "set", "team", "--check-revocations"]).ok();
    run(&foreign).fails(1, "may have been revoked");
    run(&own).ok();
    flaky.fail(None);
    run(&foreign).ok();

    let id = issuer.mandate(&foreign)["id"].take();
    issuer.run(&["mandate", "revoke", text(&id)]).ok();
    let unpublished = issuer.hub(&["status", &foreign]).ok();
    assert_eq!((&unpublished["revoked"], &unpublished["links"][0]["revokedHere"]), (&json!(false), &json!(true)));
    issuer.run(&["mandate", "revoke", text(&id), "--publish"]).ok();
    assert_eq!(worker.hub(&["status", &foreign, "--registry", "team"]).exits(1)["revoked"], true);
    run(&foreign).fails(1, "revoked at the registry team");
    worker.hub(&["registry", "remove", "team"]).ok();
    assert_eq!(worker.run(&["mandate", "verify", &foreign]).exits(1)["valid"], false, "it is remembered");
}

#[test]
fn a_served_agent_stops_working_under_a_mandate_that_is_revoked_at_its_own_hub() {
    let mut issuer = Sandbox::new();
    let (worker, echo) = worker_for(&issuer);
    let (hub, chain) = (worker.serve(&["hub", "serve"]), issuer.issue(&echo, &["--spend", "5"]));
    let server = worker.serve(&["agent", "serve", "echo", "--auth", "none", "--mandate", &chain]);
    let call = || post(server.url(), &json!({"body": r#"{"message": "hi"}"#}));
    assert_eq!(call().0, 200);

    let (id, (_socket, dead)) = (issuer.mandate(&chain)["id"].take(), dead_address());
    issuer.set("AROHA_REGISTRY_URL", &dead);
    issuer.run(&["mandate", "revoke", text(&id), "--publish"]).fails(1, "revoked here, but the registry was not told");
    issuer.set("AROHA_REGISTRY_URL", hub.url());
    issuer.run(&["mandate", "revoke", text(&id), "--publish"]).ok();
    eventually("the revocation to be heard", || call().1.contains("revoked").then_some(()));
}

#[test]
fn a_revocation_while_a_saga_waits_stops_its_commit() {
    let (issuer, worker) = (Sandbox::new(), Sandbox::travel());
    let hub = worker.serve(&["hub", "serve"]);
    worker.run(&["trust"]).ok();
    issuer.hub(&["registry", "add", "theirs", hub.url()]).ok();
    let boss = issuer.run(&["identity", "new", "boss", "--human", "--rotatable"]).ok()["did"].take();
    worker.write("log.json", issuer.run(&["identity", "log", "export", "boss"]).ok());
    worker.run(&["identity", "log", "import", "log.json"]).ok();
    worker.run(&["identity", "trust", text(&boss), "--human"]).ok();
    let chain = issuer.issue(&worker.new_identity("buyer", &[]), &["--spend", "900"]);
    worker.write(
        "sagas/one.yaml",
        "name: one\nsteps:\n  - {name: fly, agent: flights, capability: book-flights, params: {to: Auckland}, amountUsd: 500, approval: true}\n",
    );
    let saga = worker.run(&["saga", "run", "one", "--as", "buyer", "--mandate", &chain]).exits(3)["id"].take();

    let id = issuer.mandate(&chain)["id"].take();
    issuer.run(&["mandate", "revoke", text(&id), "--publish", "--registry", "theirs"]).ok();
    let approval = worker.run(&["approvals", "list"]).ok()[0]["id"].take();
    worker.run(&["approvals", "approve", text(&approval)]).ok();
    let ended = worker.run(&["saga", "show", text(&saga)]);
    assert!(ended.stdout.contains(r#""state":"FAILED""#) && ended.stdout.contains("revoked"), "{ended:#?}");
    assert_eq!(worker.balance(&chain).0, 0.0);
}

#[test]
fn revoking_a_hybrid_revokes_the_spending_chain_that_an_sdk_server_was_shown_below_it() {
    const SHOP: &str = "did:aroha:studio:shop";
    let host = Sandbox::new();
    let hub = host.serve(&["hub", "serve"]);
    let sandbox = Sandbox::using_hub(&hub);
    let person = sandbox.new_identity("owner", &["--human"]);
    let shop = Server::start(sdk_command("serve_paid_agent.py").args([&person, SHOP]));
    sandbox.agent("shop", json!({"provider": "custom", "endpoint": shop.url(), "did": SHOP}));
    let script = json!([{"steps": [{"call": "agent:shop", "with": {"message": "buy"}}]}]);
    let studio = json!({"delegate": {"agent:shop": {"spendLimitUsd": 30}}, "script": script});
    sandbox.agent("buyer", json!({"capabilities": [{"id": "agent:shop"}], "studio": studio}));
    sandbox.run(&["trust"]).ok();
    let [(hybrid, companion), (_, unrelated)] = [(); 2].map(|()| {
        let hybrid = sandbox.issue("buyer", &["--spend", "100", "--allow", "agent:shop"]);
        let run = sandbox.run(&["run", "buyer", "go", "--mandate", &hybrid]).ok();
        let sent = sandbox.events(&run, "delegation").remove(0);
        let header =
            items(&sent["request"]["headers"]).find(|pair| text(&pair[0]).eq_ignore_ascii_case("aroha-mandate"));
        (hybrid, Presentation::parse(text(&header.unwrap()[1])).unwrap().chain().unwrap().text())
    });
    let status = |chain: &str| host.hub(&["status", chain]);
    assert_eq!(status(&companion).ok()["revoked"], false);

    sandbox.run(&["mandate", "revoke", text(&sandbox.mandate(&hybrid)["id"]), "--publish"]).ok();
    for chain in [&hybrid, &companion] {
        assert_eq!(status(chain).exits(1)["revoked"], true);
    }
    assert_eq!(status(&unrelated).ok()["revoked"], false);
}

#[test]
fn a_payment_mandate_is_redeemed_up_to_its_limit() {
    let (payer, shop) = (Sandbox::new(), Outsider(1).did());
    payer.new_identity("planner", &[]);
    let cart = payer.attenuate(&payer.issue("planner", &["--spend", "50"]), "planner", &[]);
    let payment = payer.attenuate(&cart, &shop, &["--spend", "20"]);
    let redeem = |amount, id| payer.hub(&["redeem", &payment, "--amount", amount, "--merchant", &shop, "--id", id]);
    assert_eq!(redeem("12.50", "first").ok()["redeemedMicros"], 12_500_000);
    redeem("12.50", "first").fails(1, "the first attempt went through");
    redeem("12.50", "second").fails(1, "$12.50 of the mandate's $20");
    assert_eq!(payer.hub(&["redeemed", &cart]).ok()["redeemedMicros"], 12_500_000);
}
