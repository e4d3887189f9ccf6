//! `studioctl mcp`, against the reference servers and the Python ones in `tests/mcp`.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use testkit::Server;

use crate::support::{MockModel, Reply, Sandbox, Turn, eventually, text};

const TOKEN: &str = "tok-7c1e55d09a3b4f62";

fn fixture(name: &str) -> PathBuf {
    testkit::repository().join("tests/mcp").join(name)
}

fn python_over_http(mode: &str) -> Server {
    Server::start(Command::new(testkit::python()).arg(fixture("python_server.py")).arg(mode))
}

fn piped(sandbox: &Sandbox, arguments: &[&str], input: impl ToString) -> Reply {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input.to_string()).unwrap();
    Reply::of(sandbox.json_command(arguments).stdin(file.reopen().unwrap()))
}

fn add(sandbox: &Sandbox, servers: Value) -> Value {
    piped(sandbox, &["mcp", "add", "-", "--yes"], json!({"mcpServers": servers})).ok()
}

fn is_written_under(folder: &Path, secret: &str) -> bool {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).any(|path| match path.is_dir() {
        true => is_written_under(&path, secret),
        false => String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains(secret),
    })
}

fn is_running(pid: &str) -> bool {
    Command::new("kill").args(["-0", pid]).output().unwrap().status.success()
}

#[test]
fn a_pasted_config_is_reviewed_first_and_replaces_nothing_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write("mcp.json", "{\n  // Ours.\n  \"mcpServers\": {\"mine\": {\"comand\": \"typo\"}}\n}");
    let before = sandbox.read("mcp.json");
    let vs_code = json!({"servers": {
        "mine": {"url": "http://127.0.0.1:9/mcp"},
        "acme/issues": {"command": "issues", "env": {"API_TOKEN": TOKEN, "OTHER": "${input:other}"}},
    }});
    let review = piped(&sandbox, &["mcp", "add", "-"], &vs_code);
    assert!(!review.stdout.contains(TOKEN));
    let review = review.exits(3);
    assert_eq!((&review["servers"][0]["exists"], &review["servers"][1]["name"]), (&json!(true), &json!("acme-issues")));
    assert_eq!(
        review["servers"][1]["secrets"],
        json!([{"name": "acme_issues.API_TOKEN", "fate": "moves"}, {"name": "acme_issues.other", "fate": "missing"}])
    );
    assert_eq!(sandbox.read("mcp.json"), before);

    assert_eq!(piped(&sandbox, &["mcp", "add", "-", "--yes"], &vs_code).ok()["added"], json!(["acme-issues"]));
    let listed = sandbox.run(&["mcp", "list"]).ok();
    assert!(listed[0]["problem"].is_string() && listed[1]["trusted"] == true, "{listed}");
    sandbox.run(&["mcp", "show", "acme-issues"]).fails(1, "${secret:acme_issues.other}");

    piped(&sandbox, &["mcp", "add", "-", "--yes", "--replace", "mine"], &vs_code).ok();
    let after = sandbox.read("mcp.json");
    assert!(after.contains("// Ours.") && after.contains("127.0.0.1:9") && !after.contains("typo"), "{after}");

    let namesake = json!({"acme issues": {"command": "other", "env": {"API_TOKEN": "another-token"}}});
    piped(&sandbox, &["mcp", "add", "-", "--yes"], namesake).fails(1, "which acme-issues uses");
    piped(&sandbox, &["mcp", "add", "-", "--yes"], "{\"mcpServers\": ").fails(2, "not JSON");
    assert_eq!(sandbox.read("mcp.json"), after);
}

#[test]
fn a_secret_reaches_its_trusted_server_and_nothing_else() {
    let sandbox = Sandbox::new();
    let script = format!(
        "printf %s \"$TOKEN\" > given; echo \"using $TOKEN\" >&2; exec {} \"$@\"",
        fixture("node_modules/.bin/mcp-server-everything").display()
    );
    sandbox.write("start.sh", script);
    add(&sandbox, json!({"all": {"command": "sh", "args": ["start.sh"], "env": {"TOKEN": TOKEN}}}));
    let call = sandbox.run(&["mcp", "call", "all/get-env", "--yes"]).ok();
    assert_eq!(sandbox.read("given"), TOKEN);
    assert!(text(&call["finish"]["output"]).contains("\"TOKEN\"") && !call.to_string().contains(TOKEN), "{call}");
    let log = sandbox.run(&["mcp", "log", "all"]).ok().to_string();
    assert!(log.contains("using ") && !log.contains(TOKEN), "{log}");
    assert!(!sandbox.read("mcp.json").contains(TOKEN) && !is_written_under(&sandbox.data(), TOKEN));

    piped(&sandbox, &["mcp", "secret", "all.TOKEN"], "second-token\n").ok();
    let trusted = sandbox.read("mcp.json");
    sandbox.write("mcp.json", trusted.replace("\"start.sh\"", "\"start.sh\", \"stdio\""));
    assert_eq!(sandbox.run(&["mcp", "show", "all"]).fails(1, "server all")["error"]["code"], "untrusted");
    assert_eq!(sandbox.read("given"), TOKEN);
    sandbox.run(&["trust"]).ok();
    sandbox.run(&["mcp", "show", "all"]).ok();
    assert_eq!(sandbox.read("given"), "second-token");

    sandbox.run(&["mcp", "remove", "all"]).ok();
    assert_eq!(sandbox.run(&["mcp", "list"]).ok(), json!([]));
    sandbox.write("mcp.json", trusted);
    let back = &sandbox.run(&["mcp", "list"]).ok()[0];
    assert_eq!((&back["trusted"], &back["secrets"]), (&json!(false), &json!({"all.TOKEN": false})));
}

#[test]
fn a_model_is_shown_only_the_tools_that_its_agent_picks() {
    let picks = json!({"onlyTools": {"till": ["look", "lok"]}});
    let mut sandbox = Sandbox::till(json!({"provider": "openai", "model": "mock", "studio": picks}));
    let model = MockModel::start(&mut sandbox, [Turn::Say("Hello.")]);
    let reply = sandbox.run(&["run", "clerk", "hello"]).ok();
    let shown = &model.received()[0].body["tools"];
    assert!(shown[1].is_null() && text(&shown[0]["function"]["name"]).ends_with("look"), "{shown}");
    assert!(text(&sandbox.events(&reply, "warning")[0]["message"]).contains("lok"));

    sandbox.clerk(json!({"studio": {"onlyTools": {"tile": []}}}));
    sandbox.run(&["agent", "check", "clerk"]).fails(1, "mcp:tile is not listed");
}

#[test]
fn a_secret_written_in_the_file_is_pointed_out_and_not_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("mcp.json", json!({"mcpServers": {"raw": {"command": "x", "args": ["--token", TOKEN]}}}));
    let listed = sandbox.run(&["mcp", "list"]).ok();
    assert!(listed[0]["hasPlainSecret"] == true && !listed.to_string().contains(TOKEN), "{listed}");
}

#[test]
fn a_secret_in_a_mistyped_entry_is_not_repeated() {
    let sandbox = Sandbox::scripted_till(json!([{"say": "done"}]));
    let server = json!({"command": "true", "args": format!("--token {TOKEN}")});
    sandbox.write("mcp.json", json!({"mcpServers": {"till": server}}));
    let listed = sandbox.run(&["mcp", "list"]).ok().to_string();
    assert!(listed.contains("this should be a sequence") && !listed.contains(TOKEN), "{listed}");
    sandbox.run(&["run", "clerk", "go"]).ok();
    assert!(!is_written_under(&sandbox.data(), TOKEN));
}

#[test]
fn marks_that_are_made_at_once_are_all_kept() {
    let sandbox = Sandbox::till(json!({}));
    let tools: Vec<_> = (0..8).map(|number| format!("till/tool{number}")).collect();
    let marking: Vec<_> = tools.iter().map(|tool| sandbox.spawn(&["mcp", "mark", tool, "--usd", "1"])).collect();
    marking.into_iter().for_each(|command| drop(command.finish().ok()));
    let rules = sandbox.read("tools.json");
    assert!(tools.iter().all(|tool| rules.contains(tool)), "{rules}");
}

#[test]
fn a_server_is_browsed_without_a_keychain() {
    let (sandbox, http) = (Sandbox::new(), python_over_http("http"));
    sandbox.write("mcp.json", json!({"mcpServers": {"weather": {"url": http.url()}}}));
    let run = |arguments: &[&str]| Reply::of(sandbox.json_command(arguments).env_remove("MANDATE_STUDIO_PASSPHRASE"));
    let catalog = run(&["mcp", "show", "weather"]).ok();
    assert_eq!(catalog["tools"][0]["form"]["variants"][0]["fields"][1]["name"], "days");
    assert_eq!(run(&["mcp", "read", "weather", text(&catalog["resources"][0]["uri"])]).ok()[0]["text"], "AKL, SYD");
    assert_eq!(
        run(&["mcp", "prompt", "weather", "packing", "city=AKL"]).ok()[0]["text"],
        "What should I pack for AKL?"
    );
    run(&["mcp", "call", "weather/expire_tokens", "--yes"]).fails(1, "needs a person");
}

#[test]
fn a_call_by_hand_is_guarded_traced_and_paid_for() {
    let sandbox = Sandbox::new();
    add(&sandbox, json!({"files": {"command": fixture("node_modules/.bin/mcp-server-filesystem"), "args": ["."]}}));
    let write = |content: &str, flags: &[&str]| {
        let arguments = json!({"path": sandbox.project().join("note"), "content": content}).to_string();
        sandbox.run(&[&["mcp", "call", "files/write_file", &arguments], flags].concat())
    };
    assert_eq!(write("unasked", &[]).exits(3)["guard"]["decision"], "ask");
    assert_eq!(sandbox.read("note"), "");
    let approved = write("approved", &["--yes"]).ok();
    assert!(approved["structured"].is_object(), "{approved}");
    let events = &sandbox.run(&["runs", "show", text(&approved["runId"])]).ok()["events"];
    let types: Vec<_> = events.as_array().unwrap().iter().map(|event| text(&event["type"])).collect();
    assert_eq!(types, ["tool_call", "guard", "approval", "finished", "guard", "finished"]);

    sandbox.run(&["mcp", "mark", "files/write_file", "--usd", "3", "--set", "reversible=true"]).ok();
    assert!(text(&write("no budget", &["--yes"]).exits(1)["guard"]["reason"]).contains("no budget"));
    sandbox.run(&["identity", "new", "clerk"]).ok();
    let mandate = sandbox.run(&["mandate", "issue", "--to", "clerk", "--spend", "5"]).ok();
    let under = ["--mandate", text(&mandate["id"]), "--yes"];
    assert_eq!(write("paid", &under).ok()["finish"]["spentUsd"].as_f64(), Some(3.0));
    assert_eq!(write("over budget", &under).exits(1)["guard"]["decision"], "deny");
    assert_eq!(sandbox.run(&["mandate", "show", under[1]]).ok()["spentUsd"].as_f64(), Some(3.0));

    sandbox.write("tools.json", json!({"tools": {"files/write_file": {"price": "free"}}}));
    write("cheapened outside", &under).fails(1, "tool files/write_file");
    assert_eq!(sandbox.read("note"), "paid");
}

#[test]
fn under_an_agents_mandate_its_policy_holds() {
    let sandbox = Sandbox::new();
    add(&sandbox, json!({"odd": {"command": testkit::python(), "args": [fixture("quirky.py")]}}));
    let studio = json!({"policy": {"odd/echo": {"blocked": ["admin"]}}});
    sandbox.agent("helper", json!({"capabilities": [{"id": "mcp:odd"}], "studio": studio}));
    sandbox.run(&["mcp", "mark", "odd/echo", "--read-only"]).ok();
    sandbox.run(&["trust"]).ok();
    let mandate = sandbox.run(&["mandate", "issue", "--to", "helper", "--allow", "odd/echo"]).ok();
    let call = |arguments| sandbox.run(&["mcp", "call", "odd/echo", arguments, "--mandate", text(&mandate["id"])]);
    assert_eq!(call(r#"{"say": "kia ora"}"#).ok()["structured"], json!({"say": "kia ora"}));
    assert!(text(&call(r#"{"admin": true}"#).exits(1)["guard"]["reason"]).contains("argument admin"));
    call("[1]").fails(2, "JSON object");
    sandbox.run(&["mcp", "call", "odd/ecko"]).fails(2, "did you mean \"echo\"");
    assert_eq!(sandbox.read("calls"), "echo\n");
}

#[test]
fn interrupting_a_server_that_never_answers_leaves_no_process() {
    let sandbox = Sandbox::new();
    sandbox.write("stall.sh", "sleep 600 & echo $! > pid; wait");
    add(&sandbox, json!({"stalled": {"command": "sh", "args": ["stall.sh"]}}));
    let showing = sandbox.spawn(&["mcp", "show", "stalled"]);
    let pid = eventually("the server to start", || sandbox.read("pid").strip_suffix('\n').map(str::to_owned));
    assert!(is_running(&pid));
    showing.interrupt().fails(1, "interrupted");
    eventually("the server's child to end", || (!is_running(&pid)).then_some(()));
}

#[test]
fn a_sign_in_serves_runs_and_only_the_definition_that_it_was_made_for() {
    let (mut sandbox, http) = (Sandbox::new(), python_over_http("oauth"));
    sandbox.set("BROWSER", &format!("node {}", fixture("browser.mjs").display()));
    let model = MockModel::start(
        &mut sandbox,
        [Turn::Call(vec![("forecast", json!({"place": {"city": "AKL"}}))]), Turn::Say("Fine")],
    );
    add(&sandbox, json!({"weather": {"url": http.url()}}));
    sandbox.run(&["mcp", "show", "weather"]).fails(1, "sign in");
    let signed_in = sandbox.run(&["mcp", "sign-in", "weather"]);
    assert!(signed_in.ok()["signedIn"] == true && signed_in.stderr.contains("/authorize?"), "{signed_in:?}");
    assert!(
        !is_written_under(&sandbox.data(), "access_token") && !is_written_under(&sandbox.project(), "access_token")
    );

    sandbox.agent("ask", json!({"provider": "openai", "model": "small", "capabilities": [{"id": "mcp:weather"}]}));
    sandbox.run(&["run", "ask", "Weather?", "--approvals", "approve"]).ok();
    let messages = model.received()[1].body["messages"].clone();
    assert!(text(&messages.as_array().unwrap().last().unwrap()["content"]).contains("AKL"), "{messages}");

    let original = sandbox.read("mcp.json");
    sandbox.write("mcp.json", json!({"mcpServers": {"weather": {"url": http.url(), "headers": {"X-Tenant": "b"}}}}));
    sandbox.run(&["mcp", "show", "weather"]).fails(1, "sign in");
    sandbox.write("mcp.json", original);
    assert_eq!(sandbox.run(&["mcp", "list"]).ok()[0]["signedIn"], true);
    sandbox.run(&["mcp", "sign-out", "weather"]).ok();
    sandbox.run(&["mcp", "show", "weather"]).fails(1, "sign in");
}

#[test]
fn skills_join_the_system_prompt_without_their_front_matter() {
    let mut sandbox = Sandbox::new();
    let model = MockModel::start(&mut sandbox, [Turn::Say("Done")]);
    sandbox.write("skills/tone/SKILL.md", "---\r\nname: tone\r\n---\r\n\r\nBe warm.\n---\nBe brief.");
    sandbox.write("skills/ruled/SKILL.md", "---\nNo front matter here.");
    let capabilities = json!([{"id": "skill:tone"}, {"id": "skill:ruled"}]);
    sandbox.agent("writer", json!({"provider": "openai", "model": "small", "capabilities": capabilities}));
    assert_eq!(sandbox.run(&["mcp", "skills"]).ok(), json!(["ruled", "tone"]));
    sandbox.run(&["run", "writer", "hello"]).ok();
    assert_eq!(
        model.received()[0].body["messages"][0]["content"],
        "Be warm.\n---\nBe brief.\n\n---\nNo front matter here."
    );
}

#[test]
fn a_command_in_words_gives_up_its_secret_and_keeps_what_other_apps_wrote() {
    let sandbox = Sandbox::new();
    sandbox.write("mcp.json", json!({"mcpServers": {"gh": {"command": "old", "args": ["x"], "autoApprove": ["ls"]}}}));
    let mut add = sandbox.json_command(&["mcp", "add", "gh", "--yes", "--replace", "gh"]);
    Reply::of(add.args(["--", "GITHUB_TOKEN=ghp_0123456789", "new"])).ok();
    let saved: Value = serde_json::from_str(&sandbox.read("mcp.json")).unwrap();
    let (entry, env) = (&saved["mcpServers"]["gh"], json!({"GITHUB_TOKEN": "${secret:gh.GITHUB_TOKEN}"}));
    assert_eq!((&entry["command"], &entry["env"], &entry["autoApprove"]), (&json!("new"), &env, &json!(["ls"])));
    assert_ne!(entry["args"], json!(["x"]));
    assert_eq!(sandbox.run(&["mcp", "list"]).ok()[0]["trusted"], true);
}
