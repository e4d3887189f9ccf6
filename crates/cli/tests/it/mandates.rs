//! Issuing, narrowing, verifying and questioning mandates.

use serde_json::{Value, json};

use crate::support::{Outsider, Reply, Sandbox, items, text};

fn verdict(result: &Value) -> (bool, bool) {
    (result["valid"].as_bool().unwrap(), result["trusted"].as_bool().unwrap())
}

#[test]
fn a_child_inherits_what_it_leaves_out_and_widens_nothing_in_any_form() {
    let sandbox = Sandbox::travel();
    for (form, kind) in [(&[][..], "spending"), (&["--allow", "a"], "hybrid"), (&["--allow", "a", "--jwt"], "hybrid")] {
        let root = sandbox.issue("orchestrator", &[form, &["--spend", "500", "--approve-above", "100"]].concat());
        let child = sandbox.attenuate(&root, "flights", &[]);
        let links = sandbox.run(&["mandate", "verify", &child]).ok()["links"].take();
        for field in ["kind", "spendLimitUsd", "allowed", "expiresAt"] {
            assert_eq!(links[1][field], links[0][field], "{field}");
        }
        assert_eq!((&links[1]["kind"], &links[1]["grantor"]), (&json!(kind), &links[0]["grantee"]));
        assert_eq!(child.matches('.').count(), if form.contains(&"--jwt") { 4 } else { 0 });
        for wider in [["--spend", "500.01"], ["--approve-above", "101"], ["--ttl", "2h"], ["--allow", "b"]] {
            let attempt = sandbox.run(&[&["mandate", "attenuate", &root, "--to", "flights"], &wider[..]].concat());
            attempt.fails(1, "");
        }
    }
    assert_eq!(items(&sandbox.run(&["mandate", "list"]).ok()).count(), 6);
}

#[test]
fn only_the_holder_can_pass_a_mandate_on() {
    let sandbox = Sandbox::travel();
    let theirs = sandbox.issue(&Outsider(1).did(), &["--spend", "5"]);
    sandbox.run(&["mandate", "attenuate", &theirs, "--to", "flights"]).fails(1, "key");
    let ours = sandbox.issue("orchestrator", &["--spend", "5"]);
    sandbox.run(&["mandate", "attenuate", &ours, "--to", "flights", "--as", "flights"]).fails(1, "orchestrator");
}

#[test]
fn a_chain_is_trusted_only_under_a_trusted_or_given_root_and_needs_no_vault() {
    let (here, elsewhere) = (Sandbox::travel(), Sandbox::new());
    let person = here.new_identity("traveller", &["--human"]);
    let chain = here.attenuate(&here.issue("orchestrator", &["--spend", "500"]), "flights", &["--spend", "200"]);
    let verify = |sandbox: &Sandbox, flags: &[&str]| {
        let mut command = sandbox.json_command(&["mandate", "verify", &chain]);
        Reply::of(command.args(flags).env_remove("MANDATE_STUDIO_PASSPHRASE"))
    };
    assert_eq!(verdict(&verify(&here, &[]).ok()), (true, true));
    assert_eq!(verdict(&verify(&elsewhere, &[]).exits(1)), (true, false));
    assert_eq!(verdict(&verify(&elsewhere, &["--root", &person]).ok()), (true, true));
    assert_eq!(verdict(&verify(&here, &["--root", &Outsider(1).did()]).exits(1)), (false, false));
    let late = verify(&here, &["--at", "2999-01-01T00:00:00Z"]).exits(1);
    assert!(verdict(&late) == (false, false) && text(&late["reason"]).contains("expired"), "{late}");
    assert_eq!(elsewhere.run(&["mandate", "can", &chain, "--amount", "1"]).exits(1)["decision"], "deny");

    let by_an_agent = here.issue("flights", &["--spend", "5", "--as", "orchestrator"]);
    assert_eq!(verdict(&here.run(&["mandate", "verify", &by_an_agent]).exits(1)), (true, false));
}

#[test]
fn lines_are_answered_in_order_whatever_is_wrong_with_some() {
    let sandbox = Sandbox::travel();
    let (good, revoked) = (sandbox.issue("flights", &["--allow", "a"]), sandbox.issue("flights", &["--spend", "1"]));
    sandbox.revoke(&revoked);
    let oversized = "A".repeat(300_000);
    let lines = [&good, "nonsense", &revoked, &oversized, &good[..good.len() - 9], &good];
    sandbox.write("chains.txt", lines.join("\r\n"));
    let reply = sandbox.run(&["mandate", "verify", "chains.txt", "--lines"]);
    let trusted: Vec<_> = reply.stdout.lines().map(|line| verdict(&serde_json::from_str(line).unwrap()).1).collect();
    assert_eq!((reply.code, trusted), (Some(1), vec![true, false, false, false, false, true]));

    sandbox.write("chains.txt", format!("{good}\n").repeat(1100));
    let reply = sandbox.run(&["mandate", "verify", "chains.txt", "--lines"]);
    assert_eq!((reply.code, reply.stdout.lines().count()), (Some(0), 1100));
}

#[test]
fn can_answers_allow_ask_or_deny_and_spends_nothing() {
    let sandbox = Sandbox::travel();
    let root = sandbox.issue("orchestrator", &["--spend", "500", "--allow", "pay", "--approve-above", "100"]);
    let chain = sandbox.attenuate(&root, "flights", &["--spend", "200"]);
    for (action, amount, code, decision) in [
        ("pay", "100", 0, "allow"),
        ("pay", "100.01", 3, "ask"),
        ("pay", "200", 3, "ask"),
        ("pay", "200.01", 1, "deny"),
        ("refund", "150", 1, "deny"),
        ("Pay", "1", 1, "deny"),
    ] {
        let answer = sandbox.run(&["mandate", "can", &chain, "--action", action, "--amount", amount]).exits(code);
        assert!(answer["decision"] == decision && answer["reason"].is_string(), "{action} {amount}: {answer}");
    }
    assert_eq!(sandbox.balance(&root), (0.0, 500.0));
}

#[test]
fn what_cannot_be_enforced_is_valid_and_denies() {
    let sandbox = Sandbox::travel();
    for constraint in ["currency=EUR", "requireSandbox=true"] {
        let chain = sandbox.issue("flights", &["--spend", "5", "--allow", "pay", "--set", constraint]);
        sandbox.run(&["mandate", "verify", &chain]).ok();
        let answer = sandbox.run(&["mandate", "can", &chain, "--action", "pay", "--amount", "1"]).exits(1);
        assert!(constraint.starts_with(text(&answer["field"])), "{answer}");
    }
}

#[test]
fn revoking_takes_down_descendants_and_nothing_else() {
    let sandbox = Sandbox::travel();
    let root = sandbox.issue("orchestrator", &["--spend", "500", "--allow", "book-flights"]);
    let [child, sibling] = [(); 2].map(|()| sandbox.attenuate(&root, "flights", &[]));
    let grandchild = sandbox.attenuate(&child, "flights", &["--spend", "300"]);
    sandbox.revoke(&child);

    assert!(text(&sandbox.run(&["mandate", "verify", &grandchild]).exits(1)["reason"]).contains("revoked"));
    sandbox.run(&["mandate", "can", &grandchild, "--action", "book-flights"]).exits(1);
    sandbox.run(&["mandate", "attenuate", &grandchild, "--to", "flights"]).fails(1, "revoked");
    sandbox.run(&["run", "flights", "Book", "--mandate", &grandchild]).fails(1, "revoked");
    assert_eq!(sandbox.mandate(&grandchild)["state"], "revoked");
    sandbox.run(&["mandate", "verify", &sibling]).ok();
}

#[test]
fn the_inspector_names_the_link_that_was_altered() {
    let sandbox = Sandbox::travel();
    let root = sandbox.issue("orchestrator", &["--spend", "500", "--allow", "a"]);
    let chain = sandbox.attenuate(&root, "flights", &["--spend", "200"]);
    let mut leaf: Value = serde_json::from_slice(&protocol::b64u::decode(&chain[root.len() + 1..]).unwrap()).unwrap();
    leaf["mandate"]["spendingConstraints"]["spendLimitUsd"] = json!(900);
    let altered = format!("{root}~{}", protocol::b64u::encode(leaf.to_string()));

    let inspection = sandbox.run(&["mandate", "inspect", &altered]).exits(1);
    let faults = |link: &Value| items(&link["checks"]).filter(|check| !check["fault"].is_null()).count();
    assert_eq!(items(&inspection["links"]).map(faults).collect::<Vec<_>>(), [0, 2], "{inspection:#}");
    assert!(text(&inspection["links"][1]["signed"]).contains(r#""spendLimitUsd":900"#));
    sandbox.run(&["mandate", "inspect", &chain]).ok();
    sandbox.run(&["mandate", "inspect", &chain, "--at", "2999-01-01T00:00:00Z"]).exits(1);
}

#[test]
fn the_worst_case_follows_what_is_left_and_what_can_be_reached() {
    let sandbox = Sandbox::travel();
    let chain = sandbox.issue("flights", &["--spend", "500", "--allow", "book-flights"]);
    sandbox.run(&["run", "flights", "Book", "--mandate", &chain]).ok();
    for subject in [&[chain.as_str()][..], &["--agent", "flights"]] {
        let worst = sandbox.run(&[&["mandate", "worst-case"], subject].concat()).ok();
        assert_eq!(worst["canSpendUsd"], 320);
        let costly: Vec<_> = items(&worst["reach"]).filter(|reach| reach["costsMoney"] == true).collect();
        assert!(costly.len() == 1 && costly[0]["action"] == "travel/book_flight", "{worst}");
    }
    sandbox.revoke(&chain);
    assert_eq!(sandbox.run(&["mandate", "worst-case", "--agent", "flights"]).ok()["canSpendUsd"], 0);
}

#[test]
fn the_worst_case_of_an_agent_with_two_callers_takes_the_looser_path() {
    let sandbox = Sandbox::till(json!({}));
    let calls = |ids: &[&str]| json!({"capabilities": ids.iter().map(|id| json!({"id": id})).collect::<Vec<_>>()});
    sandbox.agent("boss", calls(&["agent:loose", "agent:strict"]));
    ["loose", "strict"].into_iter().for_each(|name| sandbox.agent(name, calls(&["agent:clerk"])));
    sandbox.run(&["mcp", "mark", "till/pay", "--usd", "5"]).ok();
    sandbox.run(&["trust"]).ok();
    let allow = |actions: &[&'static str]| actions.iter().flat_map(|action| ["--allow", action]).collect::<Vec<_>>();
    let all = allow(&["agent:loose", "agent:strict", "agent:clerk", "till/pay"]);
    let chain = sandbox.issue("boss", &[&all[..], &["--spend", "100"]].concat());
    let below = allow(&["agent:clerk", "till/pay"]);
    let strict = sandbox.attenuate(&chain, "strict", &[&below[..], &["--approve-above", "1"]].concat());
    let loose = sandbox.attenuate(&chain, "loose", &below);
    [strict, loose].iter().for_each(|parent| drop(sandbox.attenuate(parent, "clerk", &allow(&["till/pay"]))));

    let worst = sandbox.run(&["mandate", "worst-case", &chain]).ok();
    let paying = items(&worst["reach"]).find(|reach| reach["action"] == "till/pay").unwrap();
    assert_eq!(paying["asksFirst"], false, "{worst}");
}

#[test]
fn a_saved_template_issues_the_same_limits_and_flags_override_it() {
    let sandbox = Sandbox::travel();
    let limits = ["--spend", "12.5", "--allow", "a", "--approve-above", "3", "--ttl", "2h", "--set", "llmTokens=900"];
    sandbox.run(&["mandate", "save-template", &sandbox.issue("flights", &limits), "small"]).ok();
    let again = sandbox.issue("flights", &["--template", "small"]);
    sandbox.run(&["mandate", "save-template", &again, "again"]).ok();
    assert!(sandbox.read("mandates/small.yaml").contains("ttl: 2h"), "{}", sandbox.read("mandates/small.yaml"));
    assert_eq!(sandbox.read("mandates/again.yaml"), sandbox.read("mandates/small.yaml"));

    let trip =
        sandbox.mandate(text(&sandbox.run(&["mandate", "issue", "--template", "trip", "--spend", "50"]).ok()["id"]));
    assert_eq!((&trip["grantee"]["name"], &trip["capUsd"]), (&json!("orchestrator"), &json!(50)));
    sandbox.run(&["mandate", "save-template", &again, "../outside"]).fails(2, "name");
}

#[test]
fn an_audit_export_verifies_offline_until_it_is_altered() {
    let (sandbox, auditor) = (Sandbox::travel(), Sandbox::unused());
    let chain = sandbox.issue("flights", &["--spend", "500", "--allow", "book-flights"]);
    sandbox.run(&["run", "flights", "Book", "--mandate", &chain]).ok();
    for file in ["audit.jsonl", "audit.csv"] {
        let summary = sandbox.run(&["audit", "export", file]).ok();
        let export = sandbox.read(file);
        let verify = |content: &str| {
            auditor.write(file, content);
            auditor.run(&["audit", "verify", file, "--head", text(&summary["head"])])
        };
        assert_eq!(verify(&export).ok(), summary);
        verify(&export.replace("180000000", "18000000")).fails(1, "does not verify");
        let lines: Vec<_> = export.lines().collect();
        verify(&[&lines[..2], &lines[3..]].concat().join("\n")).fails(1, "does not verify");
        verify(&lines[..lines.len() - 1].join("\n")).fails(1, "cut short");
    }
    assert!(!auditor.data().exists());
}
