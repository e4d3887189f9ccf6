//! Working with agents and mandates made on the official SDK.

use serde_json::json;
use testkit::{Server, sdk_command};

use crate::support::{Outsider, Reply, Sandbox, ask_sdk, items, text};

fn sdk_agent(flags: &[&str]) -> Server {
    Server::start(sdk_command("serve_agent.py").args(flags))
}

#[test]
fn the_sdk_verifies_our_mandates_and_we_verify_its() {
    let sandbox = Sandbox::travel();
    let ours = |limits: &[&str], narrower: &[&str]| {
        let chain = sandbox.attenuate(&sandbox.issue("orchestrator", limits), "flights", narrower);
        let now = chrono::Utc::now().timestamp_millis();
        json!({"call": "judge", "text": chain, "is_task": limits.contains(&"--allow"), "now": now})
    };
    let dids = [1, 2, 3].map(|seed| Outsider(seed).did());
    let [spending, task, hybrid, theirs] = ask_sdk(
        "mandates.py",
        [
            ours(&["--spend", "500", "--approve-above", "99.95"], &["--spend", "200.10"]),
            ours(&["--allow", "kōrero", "--allow", "b"], &["--allow", "kōrero"]),
            ours(&["--spend", "500", "--allow", "book-flights"], &["--spend", "200", "--ttl", "10m"]),
            json!({"call": "issue", "dids": dids}),
        ],
    );
    assert_eq!([spending, task, hybrid], [(); 3].map(|()| json!({"refusal": null})));
    for chain in [&theirs["spending"], &theirs["hybrid"]] {
        let result = sandbox.run(&["mandate", "verify", text(chain), "--root", &dids[0]]).ok();
        assert_eq!(items(&result["links"]).map(|link| &link["spendLimitUsd"]).collect::<Vec<_>>(), [500, 200]);
    }
}

#[test]
fn we_call_sdk_agents_in_every_auth_mode_as_json_and_streamed() {
    let sandbox = Sandbox::new();
    for auth in ["none", "bearer", "aroha-sig"] {
        for reply_form in [&[][..], &["--stream"]] {
            let agent = sdk_agent(&[&["--auth", auth, "--token", "open-sesame"], reply_form].concat());
            let call = |flags: &[&str]| sandbox.run(&[&["run", agent.url(), "kia ora 😀"], flags].concat());
            let credentials: &[&str] = if auth == "bearer" { &["--bearer", "open-sesame"] } else { &[] };
            assert_eq!(call(credentials).ok()["message"], "SDK heard: kia ora 😀", "{auth} {reply_form:?}");
            match auth {
                "bearer" => drop(call(&["--bearer", "a guess"]).fails(1, "401")),
                "aroha-sig" => drop(call(&["--auth", "none"]).fails(1, "401")),
                _ => {}
            }
        }
    }
}

#[test]
fn an_sdk_agent_without_memory_is_sent_the_history_and_its_failures_keep_their_text() {
    let (sandbox, agent) = (Sandbox::new(), sdk_agent(&["--stream"]));
    let say = |message| sandbox.run(&["run", agent.url(), message, "--session", "chat", "--context", "seat=12"]);
    say("first").ok();
    assert_eq!(say("fail").fails(1, "")["partial"], "About to ");
    let seen: serde_json::Value = serde_json::from_str(text(&say("inspect").ok()["message"])).unwrap();
    assert_eq!(items(&seen["history"]).map(|turn| &turn["content"]).collect::<Vec<_>>(), ["first", "SDK heard: first"]);
    assert_eq!(seen["context"]["seat"], 12);
}

#[test]
fn rejecting_really_stops_an_sdk_agent() {
    let (sandbox, agent) = (Sandbox::new(), sdk_agent(&["--approval"]));
    let actions = || sandbox.run(&["run", agent.url(), "actions"]).ok()["message"].take();
    sandbox.run(&["run", agent.url(), "send it", "--approvals", "reject"]).fails(1, "reject");
    assert_eq!(actions(), "0");
    sandbox.run(&["run", agent.url(), "send it", "--approvals", "approve"]).ok();
    assert_eq!(actions(), "1");
}

#[test]
fn the_sdk_accepts_our_mandate_header_and_the_budget_is_held_until_a_person_settles_it() {
    let sandbox = Sandbox::new();
    let person = sandbox.new_identity("traveller", &["--human"]);
    let shop = Server::start(sdk_command("serve_paid_agent.py").arg(&person));
    let chain = sandbox.issue(&sandbox.new_identity("buyer", &[]), &["--spend", "50"]);
    assert_eq!(sandbox.run(&["run", shop.url(), "buy", "--mandate", &chain]).ok()["message"], "the mandate is good");
    assert_eq!(sandbox.balance(&chain), (0.0, 0.0));

    let ledger = sandbox.run(&["ledger", "show"]).ok();
    let payment = text(&ledger["held"][0]["id"]);
    sandbox.run(&["ledger", "settle", payment, "--spent", "50.01"]).fails(1, "$50");
    sandbox.run(&["ledger", "settle", payment, "--spent", "$12"]).ok();
    sandbox.run(&["ledger", "settle", payment, "--spent", "12"]).fails(1, "held");
    assert_eq!(sandbox.balance(&chain), (12.0, 38.0));
}

#[test]
fn the_sdk_resolves_a_published_agent_at_the_hub_and_calls_it() {
    let (mut author, mut reader) = (Sandbox::new(), Sandbox::new());
    author.agent("echo", json!({"description": "Repeats what it hears", "systemPrompt": "A private prompt"}));
    let hub_owner = Sandbox::new();
    let hub = hub_owner.serve(&["hub", "serve"]);
    for sandbox in [&mut author, &mut reader] {
        sandbox.set("AROHA_REGISTRY_URL", hub.url());
        sandbox.set("AROHA_IPFS_GATEWAY", text(&hub.ready["gateway"]));
    }
    let agent = author.serve(&["agent", "serve", "echo"]);
    let publish = ["publish", "echo", "--endpoint", agent.url(), "--yes"];
    Reply::of(author.json_command(&publish).env("AROHA_API_KEY", "a guess")).fails(1, "key");
    author.set("AROHA_API_KEY", text(&hub.ready["apiKey"]));
    let unconfirmed = author.run(&publish[..4]);
    assert!(unconfirmed.code == Some(3) && unconfirmed.stderr.contains("Repeats what it hears"), "{unconfirmed:#?}");
    assert_eq!(reader.run(&["hub", "search"]).ok()["total"], 0);
    let published = author.run(&publish).ok();
    let did = text(&published["did"]);
    assert_eq!(did, agent.ready["did"]);

    let call = || {
        let asked = json!({"registry": hub.url(), "did": did, "message": "kia ora", "seed": "07".repeat(32)});
        testkit::ask_sdk("call_agent.py", &asked)
    };
    assert!(text(&call()["error"]).contains("401"));
    author.run(&["identity", "trust", &Outsider(7).did()]).ok();
    let called = call();
    assert_eq!(called["reply"]["message"], "kia ora", "{called}");
    assert_eq!(called["record"]["manifestCID"], published["manifestCID"]);

    let found = reader.run(&["hub", "search", "repeats"]).ok();
    assert_eq!((&found["total"], &found["page"]), (&json!(1), &json!(1)));
    assert_eq!(found["agents"][0]["didHash"], published["didHash"]);
    assert_eq!(reader.run(&["hub", "search", "weather"]).ok()["total"], 0);
    author.run(&["identity", "trust", &reader.new_identity("reader", &["--human"])]).ok();
    assert_eq!(reader.run(&["run", did, "by its DID"]).ok()["message"], "by its DID");

    drop(hub);
    let resolved = hub_owner.run(&["hub", "resolve", did]).ok();
    assert_eq!((&resolved["endpointUrl"], &resolved["manifest"]["name"]), (&json!(agent.url()), &json!("echo")));
    assert!(!resolved.to_string().contains("A private prompt"));
}

#[test]
fn an_agent_uses_a_server_written_on_the_python_mcp_package() {
    let sandbox = Sandbox::new();
    let server = json!([testkit::repository().join("tests/mcp/python_server.py"), "stdio"]);
    sandbox.write("mcp.json", json!({"mcpServers": {"weather": {"command": testkit::python(), "args": server}}}));
    let steps =
        json!([{"call": "weather/forecast", "with": {"place": {"city": "{{message}}"}}}, {"say": "{{result.city}}"}]);
    sandbox.agent(
        "forecaster",
        json!({"capabilities": [{"id": "mcp:weather"}], "studio": {"script": [{"steps": steps}]}}),
    );
    sandbox.run(&["trust"]).ok();
    let reply = sandbox.run(&["run", "forecaster", "Ōtautahi", "--approvals", "approve"]).ok();
    assert_eq!(reply["message"], "Ōtautahi");
    assert_eq!(sandbox.events(&reply, "approval")[0]["request"]["uncapped"], true, "an unmarked tool always asks");
}
