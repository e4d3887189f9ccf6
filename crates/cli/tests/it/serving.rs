//! Who a served agent works for, and under which mandate.

use serde_json::{Value, json};
use testkit::Server;

use crate::support::{MockModel, Outsider, Reply, Sandbox, Turn, ask_sdk, eventually, items, post, text};

const PLANNER: Outsider = Outsider(1);
const STRANGER: Outsider = Outsider(2);

fn paying_clerk() -> Sandbox {
    Sandbox::scripted_till(
        json!([{"call": "till/pay", "with": {"amount": 30}}, {"say": "paid", "ifRefused": "unpaid"}]),
    )
}

fn unsigned(body: Value) -> Value {
    json!({"body": body.to_string()})
}

#[track_caller]
fn answer(server: &Server, request: &Value) -> String {
    let (status, reply) = post(server.url(), request);
    assert_eq!(status, 200, "{reply}");
    text(&serde_json::from_str::<Value>(&reply).unwrap()["message"]).to_owned()
}

#[track_caller]
fn assert_refused(server: &Server, request: &Value, cause: &str) {
    let (status, reply) = post(server.url(), request);
    assert!(matches!(status, 401 | 403) && reply.contains(cause), "wanted {cause:?}, got {status} {reply}");
}

#[test]
fn by_default_only_local_identities_are_admitted() {
    let (owner, stranger) = (Sandbox::new(), Sandbox::new());
    owner.agent("echo", json!({}));
    let server = owner.serve(&["agent", "serve", "echo"]);
    assert!(server.url().starts_with("http://127.0.0.1:"));
    assert_refused(&server, &unsigned(json!({"message": "hello"})), "");
    stranger.run(&["run", server.url(), "hello"]).fails(1, "not permitted");
    assert_eq!(owner.run(&["runs", "list"]).ok(), json!([]));

    let newcomer = owner.new_identity("newcomer", &[]);
    assert_eq!(owner.run(&["run", server.url(), "hello", "--as", "newcomer"]).ok()["message"], "hello");
    let inbound = || items(&owner.run(&["runs", "list"]).ok()).find(|run| run["inbound"] == true).cloned();
    assert_eq!(eventually("the inbound run", inbound)["caller"]["did"], newcomer);
}

#[test]
fn bearer_and_open_servers_answer_the_sdk_as_json_and_streamed() {
    let mut sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    sandbox.set("AROHA_BEARER_TOKEN", "open-sesame");
    let [open, bearer] = ["none", "bearer"].map(|auth| sandbox.serve(&["agent", "serve", "echo", "--auth", auth]));
    let targets = [json!({"url": open.url()}), json!({"url": bearer.url(), "bearer": "open-sesame"})];
    for replies in ask_sdk("post_runs.py", targets) {
        assert_eq!(replies[0]["events"][0]["message"], "kia ora 😀");
        let streamed: String = items(&replies[1]["events"]).filter_map(|event| event["delta"].as_str()).collect();
        assert_eq!(streamed, "kia ora 😀");
    }
    sandbox.run(&["run", bearer.url(), "hello", "--bearer", "open-sesam"]).fails(1, "401");
    assert_eq!(post(open.url(), &unsigned(json!({"message": "x".repeat(1 << 20)}))).0, 413);
    assert_eq!(post(open.url(), &json!({"body": "{"})).0, 422);
    let from_a_page = json!({"body": r#"{"message": "hello"}"#, "headers": {"origin": "null"}});
    assert_eq!(post(open.url(), &from_a_page).0, 403);
    let port = open.url().rsplit(':').next().unwrap();
    sandbox.run(&["agent", "serve", "echo", "--port", port]).fails(1, port);
}

#[test]
fn a_chain_in_the_context_is_checked_before_anything_runs() {
    let sandbox = paying_clerk();
    let server = sandbox.serve(&["agent", "serve", "clerk"]);
    let clerk = text(&server.ready["did"]);
    let [live, revoked] = [(); 2].map(|()| sandbox.issue(&PLANNER.did(), &["--spend", "100", "--allow", "till/pay"]));
    let [live_id, revoked_id] = [&live, &revoked].map(|root| sandbox.mandate(root)["id"].take());
    sandbox.revoke(&revoked);
    let pay = ["till/pay"];
    let [good, dearer, broader, expired, misdirected, orphaned, self_made] = ask_sdk(
        "mandates.py",
        [
            PLANNER.link(&live_id, clerk, &pay, 50, 10),
            PLANNER.link(&live_id, clerk, &pay, 101, 10),
            PLANNER.link(&live_id, clerk, &["till/pay", "till/notify"], 50, 10),
            PLANNER.link(&live_id, clerk, &pay, 50, -10),
            PLANNER.link(&live_id, &STRANGER.did(), &pay, 50, 10),
            PLANNER.link(&revoked_id, clerk, &pay, 50, 10),
            STRANGER.link(&Value::Null, clerk, &pay, 50, 10),
        ],
    )
    .map(|signed| text(&signed["text"]).to_owned());
    let carrying = |chain: &[&String]| json!({"message": "go", "context": {"aroha": {"v": 1, "chain": chain}}});
    let [first, second, refused @ ..] = ask_sdk(
        "sign_runs.py",
        [
            PLANNER.request(carrying(&[&live, &good])),
            PLANNER.request(carrying(&[&live, &good])),
            PLANNER.request(carrying(&[&live, &dearer])),
            PLANNER.request(carrying(&[&live, &broader])),
            PLANNER.request(carrying(&[&live, &expired])),
            PLANNER.request(carrying(&[&live, &misdirected])),
            PLANNER.request(carrying(&[&revoked, &orphaned])),
            STRANGER.request(carrying(&[&self_made])),
            STRANGER.request(carrying(&[&live, &good])),
            PLANNER.request(json!({"message": "go"})),
        ],
    );
    let causes = ["$101", "till/notify", "expired", "not to this agent", "revoked", "trusts", "grantor", "permitted"];
    refused.iter().zip(causes).for_each(|(request, cause)| assert_refused(&server, request, cause));
    assert!(sandbox.calls_of("pay").is_empty());

    assert_eq!([answer(&server, &first), answer(&server, &second)], ["paid", "unpaid"]);
    assert_eq!((sandbox.calls_of("pay").len(), sandbox.balance(&live)), (1, (30.0, 70.0)));
}

#[test]
fn a_chain_in_the_header_works_only_for_its_holder_and_only_once_even_after_a_restart() {
    let sandbox = paying_clerk();
    let server = sandbox.serve(&["agent", "serve", "clerk"]);
    let [live, revoked] = [(); 2].map(|()| sandbox.issue(&PLANNER.did(), &["--spend", "100"]));
    sandbox.revoke(&revoked);
    let present = |chain: &str, audience: &str| {
        let mut request = PLANNER.request(json!({"message": "go"}));
        request["present"] = json!({"token": chain, "audience": audience});
        request
    };
    let clerk = text(&server.ready["did"]);
    let [good, spare, of_revoked, for_another, mut stolen] = ask_sdk(
        "sign_runs.py",
        [
            present(&live, clerk),
            present(&live, clerk),
            present(&revoked, clerk),
            present(&live, &STRANGER.did()),
            STRANGER.request(json!({"message": "go"})),
        ],
    );
    let header = text(&good["headers"]["Aroha-Mandate"]);
    sandbox.run(&["mandate", "inspect", &format!("Aroha-Mandate: {header}")]).ok();
    stolen["headers"]["Aroha-Mandate"] = json!(header);
    assert_refused(&server, &stolen, "different identities");
    assert_refused(&server, &of_revoked, "revoked");
    assert_refused(&server, &for_another, "");
    assert_eq!(answer(&server, &good), "paid");
    assert_refused(&server, &good, "Replayed");

    drop(server);
    let server = sandbox.serve(&["agent", "serve", "clerk"]);
    assert_refused(&server, &good, "Replayed");
    assert_eq!(answer(&server, &spare), "paid");
    assert_eq!(sandbox.balance(&live), (60.0, 40.0));
}

#[test]
fn a_signed_request_is_not_replayed_after_a_restart_nor_taken_by_another_agent() {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    sandbox.run(&["identity", "trust", &PLANNER.did()]).ok();
    let server = sandbox.serve(&["agent", "serve", "echo"]);
    let bodies = [json!({"message": "once"}), json!({"message": "not yours", "to": STRANGER.did()})];
    let [request, misdirected] = ask_sdk("sign_runs.py", bodies.map(|body| PLANNER.request(body)));
    assert_refused(&server, &misdirected, "someone else");
    assert_eq!(answer(&server, &request), "once");
    drop(server);
    assert_refused(&sandbox.serve(&["agent", "serve", "echo"]), &request, "Replayed");
}

#[test]
fn callers_with_no_chain_share_the_standing_mandate_until_it_is_revoked() {
    let sandbox = paying_clerk();
    let standing = sandbox.issue("clerk", &["--spend", "70", "--allow", "till/pay"]);
    let server = sandbox.serve(&["agent", "serve", "clerk", "--mandate", &standing]);
    let callers = ["first", "second", "third"].map(|name| sandbox.new_identity(name, &[]));
    let call = |caller: &String| sandbox.run(&["run", server.url(), "go", "--as", caller]);
    assert_eq!(callers.each_ref().map(|caller| call(caller).ok()["message"].take()), ["paid", "paid", "unpaid"]);
    assert_eq!(sandbox.balance(&standing), (60.0, 10.0));
    sandbox.revoke(&standing);
    call(&callers[0]).fails(1, "revoked");
}

#[test]
fn a_payment_is_charged_once_when_both_sides_are_ours() {
    let sandbox = paying_clerk();
    let server = sandbox.serve(&["agent", "serve", "clerk"]);
    let granted = sandbox.issue("clerk", &["--spend", "50", "--allow", "till/pay"]);
    let presented = sandbox.issue(&sandbox.new_identity("buyer", &[]), &["--spend", "50"]);
    for chain in [granted, presented] {
        assert_eq!(sandbox.run(&["run", server.url(), "go", "--mandate", &chain]).ok()["message"], "paid");
        assert_eq!(sandbox.balance(&chain), (30.0, 20.0));
    }
}

#[test]
fn sessions_with_one_id_are_kept_apart_by_caller() {
    let mut sandbox = Sandbox::new();
    let model = MockModel::start(&mut sandbox, ["Noted", "No idea", "It is 4511"].map(Turn::Say));
    sandbox.agent("keeper", json!({"provider": "openai", "model": "small", "memory": {"type": "session"}}));
    let [first, second] = ["first", "second"].map(|name| sandbox.new_identity(name, &[]));
    for (caller, message) in [(&first, "My code is 4511"), (&second, "What is the code?"), (&first, "And mine?")] {
        let server = sandbox.serve(&["agent", "serve", "keeper"]);
        sandbox.run(&["run", server.url(), message, "--as", caller, "--session", "shared"]).ok();
    }
    let knew: Vec<_> = model.received().iter().map(|request| request.body.to_string().contains("is 4511")).collect();
    assert_eq!(knew, [true, false, true]);
}

#[test]
fn a_served_agent_is_answered_by_its_owner_and_never_by_an_unsigned_caller() {
    let steps =
        json!([{"call": "till/notify", "with": {"text": "{{message}}"}}, {"say": "sent", "ifRefused": "unsent"}]);
    let (owner, caller) = (Sandbox::scripted_till(steps), Sandbox::new());
    let server = owner.serve(&["agent", "serve", "clerk", "--auth", "none"]);
    caller.run(&["run", server.url(), "let me", "--approvals", "approve"]).fails(1, "Only a person");
    eventually("the question to close", || (owner.run(&["approvals", "list"]).ok() == json!([])).then_some(()));
    for (decision, outcome) in [("reject", "unsent"), ("approve", "sent")] {
        let call = caller.spawn(&["run", server.url(), decision, "--approvals", "wait"]);
        owner.run(&["approvals", decision, text(&owner.approval_of("till/notify")["id"])]).ok();
        assert_eq!(call.finish().ok()["message"], outcome);
    }
    assert_eq!(owner.calls_of("notify"), [json!({"text": "approve"})]);
}

#[test]
fn a_caller_learns_that_the_agent_failed_but_not_why() {
    let (mut owner, caller) = (Sandbox::new(), Sandbox::new());
    let _model = MockModel::start(&mut owner, [Turn::Fail(400, "account 4511 is overdue".to_owned())]);
    owner.agent("greeter", json!({"provider": "openai", "model": "small"}));
    let server = owner.serve(&["agent", "serve", "greeter", "--auth", "none"]);
    let reply = Reply::of(&mut caller.command(&["run", server.url(), "hello"]));
    assert!(
        reply.code == Some(1) && reply.stderr.contains("failed") && !reply.stderr.contains("overdue"),
        "{reply:#?}"
    );
    let failed = eventually("the run", || Some(owner.latest_run()).filter(|run| run["status"] == "failed"));
    assert!(text(&failed["error"]["message"]).contains("overdue"), "{failed}");
}
