//! A project can come from anyone, and a child process is not a person.

use std::path::Path;

use serde_json::json;

use crate::support::{MockModel, Reply, Sandbox, Turn, items, text};

fn looking_clerk() -> serde_json::Value {
    json!({"studio": {"script": [{"steps": [{"call": "till/look"}]}]}})
}

#[test]
fn nothing_starts_before_it_is_trusted() {
    let sandbox = Sandbox::untrusted_till(looking_clerk());
    let chain = sandbox.issue("clerk", &["--allow", "till/look"]);
    sandbox.run(&["agent", "list"]).ok();
    sandbox.run(&["agent", "check", "agents/clerk.json"]).ok();
    sandbox.run(&["mandate", "worst-case", &chain]).ok();
    sandbox.run(&["init"]).ok();
    sandbox.run(&["run", "clerk", "go"]).fails(1, "studioctl trust");
    sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).fails(1, "server till");
    sandbox.run(&["agent", "serve", "clerk", "--port", "0"]).fails(1, "server till");
    assert_eq!(sandbox.read("till.log"), "");

    let trusted = sandbox.run(&["trust"]).ok();
    assert!(items(&trusted).any(|item| text(&item["definition"]).contains("till.py")), "{trusted}");
    sandbox.run(&["run", "clerk", "go"]).ok();
    assert_eq!(sandbox.calls_of("look").len(), 1);
}

#[test]
fn a_changed_server_or_a_loosened_rule_asks_again_even_while_served() {
    let sandbox = Sandbox::till(looking_clerk());
    let server = sandbox.serve(&["agent", "serve", "clerk"]);
    let asks_about = |subject| {
        let calls = sandbox.calls_of("look").len();
        sandbox.run(&["run", "clerk", "go"]).fails(1, subject);
        sandbox.run(&["run", server.url(), "go"]).fails(1, "");
        assert_eq!(sandbox.calls_of("look").len(), calls);
        sandbox.run(&["trust"]).ok();
        sandbox.run(&["run", server.url(), "go"]).ok();
    };
    sandbox.define_till(json!({"MODE": "other"}));
    asks_about("server till");
    sandbox.write("tools.json", sandbox.read("tools.json").replace(r#""approval":true"#, r#""approval":false"#));
    asks_about("tool till/notify");
    let mut clerk = looking_clerk();
    clerk["studio"]["provides"] = json!({"browse": ["till/look", "till/pay"]});
    sandbox.clerk(clerk);
    asks_about("agent clerk");
}

#[test]
fn trust_stays_with_the_folder_that_it_was_given_to() {
    let sandbox = Sandbox::till(looking_clerk());
    for file in ["mcp.json", "tools.json", "agents/clerk.json"] {
        sandbox.write(&format!("clone/{file}"), sandbox.read(file));
    }
    sandbox.run(&["--project", "clone", "run", "clerk", "go"]).fails(1, "server till");
}

#[test]
fn with_no_terminal_and_no_passphrase_nothing_is_issued_or_trusted() {
    let sandbox = Sandbox::untrusted_till(looking_clerk());
    let chain = sandbox.issue("clerk", &["--spend", "5"]);
    let did = sandbox.mandate(&chain)["grantee"]["did"].take();
    for arguments in [
        &["trust"][..],
        &["mandate", "issue", "--to", "clerk", "--spend", "5"],
        &["mandate", "attenuate", &chain, "--to", "clerk"],
        &["identity", "trust", text(&did), "--human"],
        &["run", "clerk", "go", "--approvals", "approve"],
        &["ledger", "settle", "any", "--spent", "0"],
    ] {
        let mut command = sandbox.json_command(arguments);
        Reply::of(command.env("MANDATE_STUDIO_PASSPHRASE", "a guess")).fails(1, "passphrase is wrong");
        Reply::of(command.env_remove("MANDATE_STUDIO_PASSPHRASE")).fails(1, "needs a person");
    }
    assert_eq!(items(&sandbox.run(&["mandate", "list"]).ok()).count(), 1);
    sandbox.run(&["run", "clerk", "go"]).fails(1, "server till");
}

fn everything_in(folder: &Path) -> String {
    let read = |path: &Path| match path.is_dir() {
        true => everything_in(path),
        false => String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned(),
    };
    folder.read_dir().unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

#[test]
fn no_secret_reaches_a_child_a_trace_a_file_or_the_output() {
    const BEARER: &str = "bearer-5be1c0ffee";
    const TILL_TOKEN: &str = "till-7a11c0ffee";
    let mut sandbox = Sandbox::untrusted_till(json!({"provider": "openai", "model": "small"}));
    sandbox.define_till(json!({"TOKEN": "${env:TILL_TOKEN}"}));
    sandbox.set("TILL_TOKEN", TILL_TOKEN);
    sandbox.set("AROHA_BEARER_TOKEN", BEARER);
    let leak = Turn::Fail(401, format!("Incorrect API key provided: {}", MockModel::KEY));
    let model = MockModel::start(&mut sandbox, [Turn::Call(vec![("environment", json!({}))]), Turn::Say("Seen"), leak]);
    sandbox.run(&["trust"]).ok();
    let server = sandbox.serve(&["agent", "serve", "clerk", "--auth", "bearer"]);
    let hub_key = text(&sandbox.serve(&["hub", "serve"]).ready["apiKey"]).to_owned();
    let mut replies = vec![
        sandbox.run(&["run", server.url(), "go", "--bearer", BEARER]),
        sandbox.run(&["run", "clerk", "go"]),
        sandbox.run(&["publish", "clerk", "--endpoint", server.url(), "--yes"]),
        sandbox.run(&["audit", "export", "audit.csv"]),
    ];
    assert_eq!(replies.iter().map(|reply| reply.code.unwrap()).collect::<Vec<_>>(), [0, 1, 0, 0], "{replies:#?}");
    let runs = sandbox.run(&["runs", "list"]).ok();
    replies.extend(items(&runs).map(|run| sandbox.run(&["runs", "show", text(&run["id"])])));

    let told_to_the_model = model.received()[1].body.to_string();
    assert!(
        told_to_the_model.contains("TOKEN") && !told_to_the_model.contains("MANDATE_STUDIO"),
        "{told_to_the_model}"
    );
    let places =
        [format!("{replies:?}"), told_to_the_model, everything_in(&sandbox.data()), everything_in(&sandbox.project())];
    for secret in [Sandbox::PASSPHRASE, MockModel::KEY, BEARER, TILL_TOKEN, &hub_key] {
        assert_eq!(places.iter().position(|place| place.contains(secret)), None, "{secret}");
    }
}
