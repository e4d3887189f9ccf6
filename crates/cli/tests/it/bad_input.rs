//! What people really type and paste. A refusal names its cause and loses nothing.

use std::fs::File;

use serde_json::json;

use crate::support::{MockModel, Outsider, Reply, Sandbox, dead_address, items, text};

#[test]
fn a_token_reads_the_same_however_it_arrives() {
    let sandbox = Sandbox::travel();
    for form in [&[][..], &["--allow", "a"], &["--allow", "a", "--jwt"]] {
        let chain = sandbox.attenuate(&sandbox.issue("flights", &[form, &["--spend", "5"]].concat()), "flights", &[]);
        let clean = sandbox.run(&["mandate", "verify", &chain]).ok();
        let wrapped = chain.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap()).collect::<Vec<_>>();
        sandbox.write("token", format!("\u{feff}{chain}\r\n"));
        for pasted in [
            wrapped.join("\r\n"),
            format!("  \"{chain}\"\n"),
            format!("Bearer {chain}"),
            format!("Authorization: Bearer {chain}"),
            format!("Aroha-Mandate: {chain}"),
            text(&clean["links"][1]["id"]).to_owned(),
            "token".to_owned(),
        ] {
            assert_eq!(sandbox.run(&["mandate", "verify", &pasted]).ok(), clean, "{pasted}");
        }
        let piped = File::open(sandbox.project().join("token")).unwrap();
        assert_eq!(Reply::of(sandbox.json_command(&["mandate", "verify", "-"]).stdin(piped)).ok(), clean);
    }
}

#[test]
fn a_broken_or_oversized_token_is_named() {
    let sandbox = Sandbox::travel();
    let link = sandbox.issue("flights", &["--allow", "a"]);
    let reason = |chain: &str| text(&sandbox.run(&["mandate", "verify", chain]).exits(1)["reason"]).to_owned();
    assert!(reason(&link[..link.len() / 2]).contains("missing"));
    assert!(reason(&[link.as_str(); 9].join("~")).contains('8'));
    sandbox.write("large.txt", "A".repeat(256 * 1024 + 1));
    assert!(reason("large.txt").contains("256 KiB"));
    sandbox.run(&["mandate", "verify", "absent.txt"]).fails(2, "absent.txt");
    sandbox.run(&["run", "flights", "hello", "--mandate", &link[..link.len() / 2]]).fails(1, "token");
    sandbox.run(&["run", "orchestrator", "hello", "--mandate", &link]).fails(1, "granted to flights");
    assert_eq!(sandbox.run(&["runs", "list"]).ok(), json!([]));
}

#[test]
fn amounts_are_read_as_people_type_them_and_never_guessed() {
    let (sandbox, holder) = (Sandbox::new(), Outsider(1).did());
    let issue = |locale, amount| {
        Reply::of(sandbox.json_command(&["mandate", "issue", "--to", &holder, "--spend", amount]).env("LANG", locale))
    };
    let (english, german) = ("en_US.UTF-8", "de_DE.UTF-8");
    let readable = [(english, "$1,200.50", 1200.5), (english, "1,200", 1200.0), (german, "1.200,50", 1200.5)];
    for (locale, amount, dollars) in readable.into_iter().chain([(german, "1200", 1200.0), (english, "0.000001", 1e-6)])
    {
        assert_eq!(sandbox.balance(text(&issue(locale, amount).ok()["id"])).1, dollars, "{amount} in {locale}");
    }
    for (locale, amount, cause) in [
        (german, "1,200", "ambiguous"),
        (english, "-5", "negative"),
        (english, "1.0000001", "finer"),
        (english, "€5", "€5"),
        (english, "NaN", "NaN"),
        (english, "99999999999999999999", "99999999999999999999"),
    ] {
        issue(locale, amount).fails(2, cause);
    }
    assert_eq!(items(&sandbox.run(&["mandate", "list"]).ok()).count(), 5);
}

#[test]
fn a_broken_manifest_is_placed_by_line_and_column_and_hides_no_neighbour() {
    let sandbox = Sandbox::new();
    sandbox.agent("first", json!({}));
    sandbox.agent("second", json!({}));
    for (third_line, column, cause) in [
        (r#"  "name": "Odd" "provider": "scripted""#, 16, "comma"),
        (r#"  "name": "Odd", "provider": "antropic""#, 30, "anthropic"),
        (r#"  "name": 7, "provider": "scripted""#, 11, "name"),
    ] {
        let file = format!("{{\n  \"arohaProtocolVersion\": \"1.0\",\n{third_line}\n}}\n");
        sandbox.write("agents/odd.json", &file);
        let failure = sandbox.run(&["agent", "check", "agents/odd.json"]).fails(1, cause);
        let problem = &failure["error"]["problems"][0];
        assert_eq!((&problem["line"], &problem["column"]), (&json!(3), &json!(column)), "{failure}");
        let for_people = Reply::of(&mut sandbox.command(&["agent", "check", "agents/odd.json"]));
        assert!(for_people.stderr.contains(&format!("line 3, column {column}")), "{for_people:#?}");
        assert!(sandbox.run(&["run", "odd", "hello"]).stdout.contains("line 3"));
        assert_eq!(sandbox.read("agents/odd.json"), file);
    }
    let agents = sandbox.run(&["agent", "list"]).ok();
    let loaded: Vec<_> = items(&agents).map(|agent| (text(&agent["name"]), agent["error"].is_null())).collect();
    assert_eq!(loaded, [("first", true), ("odd", false), ("second", true)]);
    assert_eq!(sandbox.run(&["run", "second", "hello"]).ok()["message"], "hello");
}

#[test]
fn a_server_that_cannot_start_is_named_and_disables_only_itself() {
    let sandbox = Sandbox::travel();
    let servers = json!({"travel": {"builtin": "travel"}, "gone": {"command": "./no-such-program"}, "odd": 7});
    sandbox.write("mcp.json", json!({"mcpServers": servers}));
    let script = json!([{"steps": [{"call": "travel/search_flights", "with": {"from": "SYD", "to": "AKL"}}]}]);
    let capabilities = ["gone", "odd", "travel"].map(|server| json!({"id": format!("mcp:{server}")}));
    sandbox.agent("scout", json!({"capabilities": capabilities, "studio": {"script": script}}));
    sandbox.run(&["trust"]).ok();
    let reply = sandbox.run(&["run", "scout", "go"]);
    assert!(text(&reply.ok()["message"]).contains("fareUsd"));
    assert!(reply.stderr.contains("no-such-program") && reply.stderr.contains("odd"), "{reply:#?}");
}

#[test]
fn a_broken_rules_file_never_makes_a_tool_free() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/pay", "with": {"amount": 5}}]));
    let chain = sandbox.issue("clerk", &["--spend", "10", "--allow", "till/pay"]);
    for broken in [r#"{"tools": {"till/pay": "#, r#"{"tools": {"till/pay": {"prise": "free"}}}"#] {
        sandbox.write("tools.json", broken);
        let reply = sandbox.run(&["run", "clerk", "go", "--mandate", &chain]);
        assert!(sandbox.calls_of("pay").is_empty());
        assert!(reply.stderr.contains("tools.json, line 1"), "{reply:#?}");
        let trusting = sandbox.run(&["trust"]);
        assert!(trusting.stderr.contains("tools.json, line 1"), "{trusting:#?}");
    }
}

#[test]
fn a_wrong_or_missing_passphrase_is_named_and_harms_nothing() {
    let sandbox = Sandbox::unused();
    let person = sandbox.new_identity("traveller", &["--human"]);
    let issue = ["mandate", "issue", "--to", &person, "--spend", "5"];
    for arguments in [&issue[..], &["identity", "new", "second"]] {
        let mut command = sandbox.json_command(arguments);
        Reply::of(command.env("MANDATE_STUDIO_PASSPHRASE", "a guess")).fails(1, "passphrase is wrong");
        Reply::of(command.env_remove("MANDATE_STUDIO_PASSPHRASE")).fails(1, "MANDATE_STUDIO_PASSPHRASE");
    }
    sandbox.run(&issue).ok();
    assert_eq!(items(&sandbox.run(&["identity", "list"]).ok()).count(), 1);
}

#[test]
fn with_no_keychain_the_way_on_is_named() {
    let sandbox = Sandbox::unused();
    let reply = Reply::of(sandbox.json_command(&["identity", "new", "first"]).env_remove("MANDATE_STUDIO_PASSPHRASE"));
    reply.fails(1, "keychain");
    reply.fails(1, "MANDATE_STUDIO_PASSPHRASE");
    assert_eq!(sandbox.run(&["identity", "list"]).ok(), json!([]));
}

#[test]
fn what_is_down_is_named_and_the_message_is_kept() {
    let (mut sandbox, (_socket, address)) = (Sandbox::new(), dead_address());
    let url = format!("http://{address}");
    let chain = sandbox.issue(&sandbox.new_identity("buyer", &[]), &["--spend", "5"]);
    let failure = sandbox.run(&["run", &url, "a long request", "--mandate", &chain]).fails(1, &address);
    assert_eq!(sandbox.trace(&failure)["message"], "a long request");
    assert_eq!(sandbox.balance(&chain), (0.0, 5.0), "a request that was never sent holds nothing");

    sandbox.agent("greeter", json!({"provider": "openai", "model": "small"}));
    sandbox.set("OPENAI_BASE_URL", &url);
    sandbox.set("OPENAI_API_KEY", MockModel::KEY);
    sandbox.run(&["run", "greeter", "hello"]).fails(1, &address);
    sandbox.set("AROHA_REGISTRY_URL", &url);
    sandbox.run(&["hub", "search"]).fails(1, &address);
}

#[test]
fn bad_usage_is_exit_2_in_the_documented_shape() {
    let sandbox = Sandbox::travel();
    for (arguments, cause) in [
        (&["launch"][..], "launch"),
        (&["run", "flights"], "MESSAGE"),
        (&["run", "flight", "hello"], "did you mean \"flights\""),
        (&["run", "http://", "hello"], "not a URL"),
        (&["run", "flights", "hello", "--approvals", "maybe"], "maybe"),
        (&["--project", "absent", "agent", "list"], "absent"),
        (&["init", "--template", "nonesuch"], "travel"),
        (&["agent", "check", "absent.json"], "absent.json"),
        (&["agent", "serve", "flights", "--auth", "bearer"], "AROHA_BEARER_TOKEN"),
        (&["mandate", "issue", "--to", "nobody", "--spend", "5"], "nobody"),
        (&["mandate", "issue", "--to", "flights"], "a budget"),
        (&["mandate", "issue", "--to", "flights", "--spend", "5", "--ttl", "soon"], "soon"),
        (&["mandate", "issue", "--to", "flights", "--spend", "5", "--set", "limit=1"], "limit"),
        (&["mandate", "verify", "x", "--at", "tomorrow"], "tomorrow"),
        (&["mandate", "revoke", "nonesuch"], "nonesuch"),
        (&["runs", "show", "nonesuch"], "nonesuch"),
        (&["publish", "flights", "--endpoint", "", "--yes"], "URL"),
    ] {
        sandbox.run(arguments).fails(2, cause);
    }
}

#[test]
fn text_from_an_agent_cannot_redraw_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    let message = "kia ora 😀 '; DROP TABLE runs; -- {{message}} \u{1b}[2J\u{1b}]0;title\u{7}\rgone";
    let reply = sandbox.run(&["run", "echo", message]).ok();
    assert_eq!(reply["message"], message);
    for arguments in [&["run", "echo", message][..], &["runs", "list"], &["runs", "show", text(&reply["runId"])]] {
        let shown = Reply::of(sandbox.command(arguments).env("CLICOLOR_FORCE", "1")).stdout;
        assert!(
            shown.contains("kia ora 😀") && !shown.contains("\u{1b}[2J") && !shown.contains(['\u{7}', '\r']),
            "{shown:?}"
        );
    }
}
