//! What holds when the user has set nothing, and what stops when they take their trust back.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{Outsider, Sandbox, ask_sdk, items, post, text};

#[test]
fn the_webview_loads_nothing_from_elsewhere_and_has_only_the_studios_commands() {
    let read = |path: &str| -> Value {
        serde_json::from_slice(&std::fs::read(testkit::repository().join(path)).unwrap()).unwrap()
    };
    let config = read("tauri.conf.json");
    let policy = text(&config["app"]["security"]["csp"]);
    assert!(policy.starts_with("default-src 'self';"), "{policy}");
    for directive in policy.split(';') {
        let mut words = directive.split_whitespace();
        let beyond_the_app: &[&str] = match words.next().unwrap() {
            "style-src" => &["'unsafe-inline'"],
            "img-src" => &["data:"],
            "connect-src" => &["ipc:", "http://ipc.localhost"],
            _ => &[],
        };
        assert!(words.all(|source| ["'self'", "'none'"].contains(&source) || beyond_the_app.contains(&source)));
    }
    for file in testkit::repository().join("src-tauri/capabilities").read_dir().unwrap().map(Result::unwrap) {
        if file.path().extension().is_some_and(|extension| extension == "json") {
            let capability = read(file.path().to_str().unwrap());
            // Those of Tauri and its plugins have a prefix.
            let permissions = capability["permissions"].as_array().unwrap();
            assert!(permissions.iter().all(|permission| !text(permission).contains(':')), "{capability}");
            assert_eq!(capability["remote"], Value::Null);
        }
    }
}

/// A call to another machine would go to the proxy, which is this test's own listener.
#[test]
fn the_main_job_calls_no_other_machine_and_publishes_to_the_built_in_hub() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.set("ALL_PROXY", &format!("http://{}", proxy.local_addr().unwrap()));
    sandbox.run(&["init", "--template", "travel"]).ok();
    sandbox.run(&["run", "personal", "What is the weather?"]).ok();
    sandbox.run(&["publish", "data", "--endpoint", "data.example", "--skip-endpoint-check", "--yes"]).ok();
    assert_eq!(sandbox.run(&["hub", "search"]).ok()["total"], 1);
    assert_eq!(proxy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn untrusting_a_person_or_a_caller_stops_their_run_at_its_next_step() {
    const OUTSIDER: Outsider = Outsider(1);
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/notify", "with": {}}]));
    let server = sandbox.serve(&["agent", "serve", "clerk"]);
    let link = OUTSIDER.link(&Value::Null, text(&server.ready["did"]), &["till/notify"], 5, 10);
    let [link] = ask_sdk("mandates.py", [link]);
    let under_own_chain = json!({"message": "go", "context": {"aroha": {"v": 1, "chain": [link["text"]]}}});
    let requests =
        ask_sdk("sign_runs.py", [under_own_chain, json!({"message": "go"})].map(|body| OUTSIDER.request(body)));
    for request in requests {
        sandbox.run(&["identity", "trust", &OUTSIDER.did(), "--human"]).ok();
        let url = server.url().to_owned();
        let call = std::thread::spawn(move || post(&url, &request));
        let question = sandbox.approval_of("till/notify");
        sandbox.run(&["identity", "untrust", &OUTSIDER.did()]).ok();
        sandbox.run(&["approvals", "approve", text(&question["id"])]).ok();
        let (_, reply) = call.join().unwrap();
        assert!(reply.contains("no longer trusted"), "{reply}");
    }
    assert!(sandbox.calls_of("notify").is_empty());
}

#[test]
fn a_served_agent_with_a_named_did_follows_a_change_of_its_key() {
    const NAMED: &str = "did:aroha:team:echo";
    let sandbox = Sandbox::new();
    sandbox.new_identity("echo", &["--did", NAMED]);
    sandbox.agent("echo", json!({"did": NAMED}));
    let server = sandbox.serve(&["agent", "serve", "echo"]);
    sandbox.run(&["publish", "echo", "--endpoint", server.url(), "--yes"]).ok();
    sandbox.run(&["hub", "rotate-key", "echo"]).ok();
    assert_eq!(sandbox.run(&["run", &format!("{}/aroha/v1", server.url()), "hello"]).ok()["message"], "hello");
}

#[test]
fn a_limit_comes_with_a_warning_while_a_local_tool_may_run_commands() {
    let sandbox = Sandbox::scripted_till(json!([]));
    let chain = sandbox.issue("clerk", &["--allow", "till/notify"]);
    let is_warned = |rule: Value| {
        sandbox.write("tools.json", json!({"tools": {"till/notify": rule}}));
        sandbox.run(&["trust"]).ok();
        let worst = sandbox.run(&["mandate", "worst-case", &chain]).ok();
        items(&worst["risks"])
            .any(|risk| risk["kind"] == "aroundTheGuard" && text(&risk["text"]).contains("till/notify"))
    };
    assert!(is_warned(json!({"price": "free"})));
    assert!(!is_warned(json!({"price": "free", "contained": true})));
}
