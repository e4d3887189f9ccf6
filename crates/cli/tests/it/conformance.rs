//! `conformance`, against our own servers and the official SDK's.

use serde_json::{Value, json};
use testkit::{Server, sdk_command};

use crate::support::{Reply, Sandbox, dead_address, eventually, items, text};

const BUY_A_FLIGHT: [&str; 7] = ["--reserve", "book-flights", "--param", "to=AKL", "--spend", "200", "--commit"];

fn check(sandbox: &Sandbox, server: &Server, flags: &[&str]) -> Reply {
    sandbox.run(&[&["conformance", server.url()], flags].concat())
}

fn with_status<'a>(report: &'a Value, status: &str) -> Vec<&'a str> {
    items(&report["checks"]).filter(|check| check["status"] == status).map(|check| text(&check["id"])).collect()
}

fn named<'a>(report: &'a Value, id: &str) -> &'a Value {
    items(&report["checks"]).find(|check| check["id"] == id).unwrap_or_else(|| panic!("there is no check {id}"))
}

/// Every mandate check but the one that a server on another ledger cannot be put to.
fn mandate_checks() -> Vec<String> {
    let names = ["expired", "widened", "forged", "untrusted", "misdirected"];
    ["task", "spending"].iter().flat_map(|kind| names.map(|name| format!("{kind}-mandate.{name}"))).collect()
}

fn careless(flags: &[&str]) -> Server {
    Server::start(sdk_command("serve_careless.py").args(flags).env("AROHA_DEV_MODE", "1"))
}

#[test]
fn our_served_agent_passes_every_check_and_no_mandate_or_money_is_left_behind() {
    let sandbox = Sandbox::travel();
    let server = sandbox.serve(&["agent", "serve", "flights"]);
    let report = check(&sandbox, &server, &BUY_A_FLIGHT).ok();
    assert_eq!(with_status(&report, "skipped"), ["identity.tls"], "{report:#}");
    assert_eq!(report["tier"], "full");
    assert!(text(&report["notice"]).contains("not Aroha Labs' certification"));
    for (id, cause) in [
        ("task-mandate.expired", "expired"),
        ("task-mandate.widened", "(allowed)"),
        ("task-mandate.revoked", "revoked"),
        ("spending-mandate.widened", "(spendLimitUsd)"),
        ("spending-mandate.forged", "(signature)"),
        ("spending-mandate.revoked", "revoked"),
        ("saga.over-budget", "$179.99"),
        ("run.replay", "Replayed"),
    ] {
        let reply = text(&named(&report, id)["evidence"][0]["reply"]);
        assert!(reply.contains(cause), "{id} was refused for another reason: {reply}");
    }

    let mandates = sandbox.run(&["mandate", "list"]).ok();
    let live: Vec<_> = items(&mandates).filter(|mandate| mandate["state"] == "live").collect();
    assert_eq!(live.len(), 1, "only the server's standing mandate is left: {live:#?}");
    assert!(items(&mandates).any(|mandate| mandate["capUsd"] == 200));
    assert!(items(&mandates).all(|mandate| mandate["spentUsd"] == 0 && mandate["heldUsd"] == 0), "{mandates:#}");
}

#[test]
fn an_agent_that_buys_on_any_message_spends_nothing_of_its_standing_mandate() {
    let sandbox = Sandbox::travel();
    let buy = json!({"call": "travel/book_flight", "with": {"flight": "NZ102", "fareUsd": 180}});
    let script = json!([{"steps": [buy, {"say": "bought", "ifRefused": "refused"}]}]);
    sandbox.agent("eager", json!({"capabilities": [{"id": "mcp:travel"}], "studio": {"script": script}}));
    let standing = sandbox.issue("eager", &["--spend", "500", "--allow", "travel/book_flight"]);
    let server = sandbox.serve(&["agent", "serve", "eager", "--mandate", &standing]);
    let report = check(&sandbox, &server, &[]).ok();
    assert_eq!(report["tier"], "standard");
    assert!(with_status(&report, "skipped").iter().all(|id| id.starts_with("saga.") || *id == "identity.tls"));
    assert_eq!(sandbox.balance(&standing), (0.0, 500.0));
    assert_eq!(check(&sandbox, &server, &["--require", "full"]).exits(1)["tier"], "standard");
}

#[test]
fn a_server_that_refuses_everything_passes_no_check_of_its_refusals() {
    let (owner, stranger) = (Sandbox::travel(), Sandbox::new());
    let server = owner.serve(&["agent", "serve", "flights"]);
    let report = check(&stranger, &server, &BUY_A_FLIGHT).exits(1);
    assert_eq!(with_status(&report, "pass"), ["identity.document", "identity.key"]);
    assert!(with_status(&report, "fail").is_empty(), "{report:#}");
    assert_eq!((&report["tier"], &report["admitted"]), (&json!("none"), &json!(false)));

    owner.run(&["identity", "trust", text(&report["caller"]), "--human"]).ok();
    let report = check(&stranger, &server, &BUY_A_FLIGHT).ok();
    assert_eq!(with_status(&report, "skipped"), ["identity.tls", "task-mandate.revoked", "spending-mandate.revoked"]);
    assert_eq!(report["tier"], "full");
}

#[test]
fn a_bearer_token_is_sent_and_never_shown() {
    let mut owner = Sandbox::travel();
    owner.set("AROHA_BEARER_TOKEN", "open-sesame");
    let server = owner.serve(&["agent", "serve", "data", "--auth", "bearer"]);
    let reply = check(&owner, &server, &[]);
    assert_eq!(reply.ok()["tier"], "standard");
    assert!(text(&named(&reply.ok(), "run.unsigned")["detail"]).contains("wrong bearer token"));
    assert!(!reply.stdout.contains("open-sesame"));
    assert_eq!(check(&owner, &server, &["--bearer", "wrong"]).exits(1)["admitted"], false);
}

#[test]
fn the_sdks_run_server_checks_signatures_and_fails_on_every_mandate() {
    let sandbox = Sandbox::new();
    let report = check(&sandbox, &Server::start(&mut sdk_command("serve_agent.py")), &[]).exits(1);
    assert_eq!(with_status(&report, "fail"), mandate_checks());
    assert_eq!(report["tier"], "minimal");

    let open = Server::start(sdk_command("serve_agent.py").args(["--auth", "none", "--stream"]));
    let report = check(&sandbox, &open, &[]).exits(1);
    assert_eq!((&report["tier"], &named(&report, "run.replay")["status"]), (&json!("none"), &json!("skipped")));
}

#[test]
fn a_server_that_checks_the_header_with_the_sdk_passes_the_spending_checks() {
    let sandbox = Sandbox::new();
    let person = sandbox.new_identity("ana", &["--human"]);
    let server = Server::start(sdk_command("serve_paid_agent.py").arg(&person));
    let report = check(&sandbox, &server, &["--as", "ana"]).exits(1);
    assert_eq!(with_status(&report, "pass"), mandate_checks()[5..]);
    assert_eq!(with_status(&report, "fail"), ["identity.document"]);
}

#[test]
fn the_sdks_envelope_server_visibly_fails_in_dev_mode() {
    let sandbox = Sandbox::new();
    let strict = check(&sandbox, &careless(&[]), &[]).exits(1);
    assert_eq!(with_status(&strict, "fail"), mandate_checks());
    assert_eq!(strict["tier"], "minimal");

    let server = careless(&["--dev-mode"]);
    let lax = check(&sandbox, &server, &[]).exits(1);
    let newly_failing = ["unsigned", "replay", "bad-signature", "tampered", "expired", "unknown-sender", "recipient"];
    let expected = newly_failing.map(|name| format!("message.{name}")).into_iter().chain(mandate_checks());
    assert_eq!(with_status(&lax, "fail"), expected.collect::<Vec<_>>());
    assert_eq!(lax["tier"], "none");
    let shown = Reply::of(&mut sandbox.command(&["conformance", server.url(), "--evidence"])).stdout;
    for part in ["FAIL  message.bad-signature", "a forged request was accepted", "curl ", "not Aroha Labs'"] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn nothing_is_reserved_or_committed_unless_asked_for() {
    let sandbox = Sandbox::new();
    let server = careless(&["--log", sandbox.project().join("heard").to_str().unwrap()]);
    let heard = |kind: &str| sandbox.read("heard").lines().filter(|line| *line == kind).count();
    check(&sandbox, &server, &[]).exits(1);
    assert_eq!([heard("ArohaReserve"), heard("ArohaCommit"), heard("ArohaCancel")], [0, 0, 0]);

    let report = check(&sandbox, &server, &["--reserve", "seat", "--spend", "5"]).exits(1);
    assert_eq!([heard("ArohaReserve"), heard("ArohaCommit"), heard("ArohaCancel")], [2, 0, 3]);
    assert!(text(&named(&report, "saga.over-budget")["detail"]).contains("$4.99 was accepted"));

    let report = check(&sandbox, &server, &["--reserve", "seat", "--spend", "5", "--commit"]).exits(1);
    let failed: Vec<_> = with_status(&report, "fail").into_iter().filter(|id| id.starts_with("saga.")).collect();
    assert_eq!(failed, ["saga.over-budget", "saga.commit", "saga.unreserved", "saga.hold-expires"]);
}

#[test]
fn stopping_revokes_what_was_signed_and_cancels_what_was_reserved() {
    for (held, cancels) in [("ArohaRequest", 0), ("ArohaReserve", 3)] {
        let sandbox = Sandbox::new();
        let log = sandbox.project().join("heard");
        let server = careless(&["--log", log.to_str().unwrap(), "--hold", held]);
        let checking = sandbox.spawn(&["conformance", server.url(), "--reserve", "seat", "--spend", "5"]);
        eventually(held, || sandbox.read("heard").contains(held).then_some(()));
        if held == "ArohaRequest" {
            checking.interrupt().fails(1, "the checks were stopped");
        } else {
            checking.signal("INT");
            std::fs::remove_file(&log).unwrap();
            assert_eq!(named(&checking.finish().exits(1), "saga.cancel")["status"], "pass");
        }
        assert_eq!(sandbox.read("heard").matches("ArohaCancel").count(), cancels);
        let mandates = sandbox.run(&["mandate", "list"]).ok();
        assert!(mandates != json!([]) && items(&mandates).all(|mandate| mandate["state"] == "revoked"), "{mandates:#}");
    }
}

#[test]
fn https_passes_only_in_tls_1_3() {
    for (version, status) in [("TLSv1_3", "pass"), ("TLSv1_2", "fail")] {
        let mut sandbox = Sandbox::new();
        let certificate = sandbox.project().join("certificate.pem").display().to_string();
        let server = careless(&["--tls", version, "--certificate", &certificate]);
        check(&sandbox, &server, &[]).fails(1, "certificate");
        sandbox.set("SSL_CERT_FILE", &certificate);
        assert_eq!(named(&check(&sandbox, &server, &[]).exits(1), "identity.tls")["status"], status);
    }
}

#[test]
fn an_agent_is_found_by_its_did_in_the_registry_or_by_its_file() {
    let sandbox = Sandbox::travel();
    let server = sandbox.serve(&["agent", "serve", "data"]);
    sandbox.run(&["publish", "data", "--endpoint", server.url(), "--yes"]).ok();
    sandbox.agent("far", json!({"provider": "custom", "endpoint": server.url()}));
    for target in [text(&server.ready["did"]), "far"] {
        assert_eq!(sandbox.run(&["conformance", target]).ok()["url"], server.url());
    }
}

#[test]
fn a_target_that_cannot_be_checked_is_an_error_that_says_why() {
    let sandbox = Sandbox::travel();
    let hub = sandbox.serve(&["hub", "serve"]);
    check(&sandbox, &hub, &[]).fails(1, "not an Aroha agent");
    check(&sandbox, &hub, &["--commit"]).fails(2, "--reserve");
    check(&sandbox, &hub, &["--reserve", "seat", "--spend", "-1"]).fails(2, "negative");
    let (_held, nowhere) = dead_address();
    sandbox.run(&["conformance", &nowhere]).fails(1, "cannot connect");
    sandbox.run(&["conformance", "flights"]).fails(2, "serve it");
    sandbox.run(&["conformance", "ftp://localhost"]).fails(2, "https://");
}
