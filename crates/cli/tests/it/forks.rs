//! Working from past runs: forking, searching and least privilege.

use serde_json::{Value, json};

use crate::support::{MockModel, Sandbox, Turn, items, text};

/// The number of the first step in the run's trace whose `member` is `value`.
#[track_caller]
fn step(sandbox: &Sandbox, run: &Value, member: &str, value: &str) -> String {
    items(&sandbox.trace(run)["events"]).find(|event| event[member] == value).unwrap()["span"].to_string()
}

#[track_caller]
fn fork(sandbox: &Sandbox, run: &Value, step: &str, edit: &[&str]) -> Value {
    sandbox.run(&[&["runs", "fork", text(&run["runId"]), step], edit].concat()).ok()
}

fn look_pay_look() -> (Sandbox, String, Value) {
    let sandbox = Sandbox::scripted_till(json!([
        {"call": "till/look", "with": {"at": "shelf"}},
        {"call": "till/pay", "with": {"amount": 3}},
        {"call": "till/look", "with": {"at": "receipt"}},
    ]));
    let chain = sandbox.issue("clerk", &["--spend", "10", "--allow", "till/look", "--allow", "till/pay"]);
    let run = sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).ok();
    (sandbox, chain, run)
}

#[test]
fn a_fork_pays_nothing_twice_whether_the_payment_came_before_its_edit_or_after() {
    let (sandbox, chain, run) = look_pay_look();
    let looks = sandbox.events(&run, "tool_call");
    let after = fork(&sandbox, &run, &looks[2]["span"].to_string(), &["--result", "no receipt"]);
    assert_eq!(after["message"], "no receipt");
    assert_ne!(after["sessionId"], run["sessionId"]);
    assert_eq!(sandbox.trace(&after)["forkedFrom"]["runId"], run["runId"]);

    let before = fork(&sandbox, &run, &looks[0]["span"].to_string(), &["--arguments", r#"{"at": "floor"}"#]);
    let again = fork(&sandbox, &before, &step(&sandbox, &before, "agent", "clerk"), &["--message", "once more"]);
    assert_eq!(again["spentUsd"], 0);
    assert_eq!(sandbox.calls_of("look"), [json!({"at": "shelf"}), json!({"at": "receipt"}), json!({"at": "floor"})]);
    assert_eq!(sandbox.calls_of("pay").len(), 1);
    assert_eq!(sandbox.balance(&chain), (3.0, 7.0));
}

#[test]
fn a_fork_does_not_repeat_a_call_that_was_refused_and_then_retried() {
    let notify = json!({"call": "till/notify", "with": {}});
    let sandbox = Sandbox::scripted_till(json!([notify, {"call": "till/look", "with": {}}, notify]));
    let running = sandbox.spawn(&["run", "clerk", "go", "--approvals", "wait"]);
    for answer in ["reject", "approve"] {
        sandbox.run(&["approvals", answer, text(&sandbox.approval_of("till/notify")["id"])]).ok();
    }
    let run = running.finish().ok();
    let look = step(&sandbox, &run, "tool", "till/look");
    fork(&sandbox, &run, &look, &["--result", "nothing", "--approvals", "approve"]);
    assert_eq!(sandbox.calls_of("notify").len(), 1);
}

#[test]
fn edited_arguments_pass_the_guard_like_any_call() {
    let (sandbox, chain, run) = look_pay_look();
    let pay = step(&sandbox, &run, "tool", "till/pay");
    assert_eq!(sandbox.trace(&fork(&sandbox, &run, &pay, &["--arguments", r#"{"amount": 8}"#]))["denied"], 1);
    assert_eq!(fork(&sandbox, &run, &pay, &["--arguments", r#"{"amount": 4}"#])["spentUsd"], 4);
    assert_eq!(sandbox.balance(&chain), (7.0, 3.0));
    let id = text(&run["runId"]);
    sandbox.run(&["runs", "fork", id, &pay, "--arguments", "{"]).fails(2, "not valid JSON");
    sandbox.run(&["runs", "fork", id, &pay, "--reply", "hi"]).fails(2, "does not fit");
}

#[test]
fn a_step_inside_a_sub_agent_can_be_edited() {
    let sandbox = Sandbox::travel();
    let chain = sandbox.issue("orchestrator", &["--template", "trip"]);
    let run = sandbox.run(&["run", "orchestrator", "Book a flight", "--mandate", &chain]).ok();
    let booked = r#"{"flight": "XX1", "fareUsd": 1, "confirmation": "EDITED"}"#;
    let forked = fork(&sandbox, &run, &step(&sandbox, &run, "tool", "travel/book_flight"), &["--result", booked]);
    assert_eq!(forked["message"], "Booked XX1 to Auckland for $1. Confirmation EDITED.");
    assert_eq!(sandbox.balance(&chain), (180.0, 320.0));
}

#[test]
fn a_model_is_asked_only_about_what_follows_the_edit_and_the_fork_can_be_continued() {
    let mut sandbox = Sandbox::till(json!({"provider": "openai", "model": "small"}));
    let turns = [
        Turn::Say("hello"),
        Turn::Call(vec![("look", json!({}))]),
        Turn::Say("first"),
        Turn::Say("second"),
        Turn::Say("third"),
    ];
    let model = MockModel::start(&mut sandbox, turns);
    sandbox.run(&["run", "clerk", "earlier", "--session", "s"]).ok();
    let run = sandbox.run(&["run", "clerk", "look", "--session", "s"]).ok();
    let last_call = sandbox.events(&run, "model_call")[1]["span"].to_string();
    let forked = fork(&sandbox, &run, &last_call, &["--model", "large", "--system-prompt", "Be brief."]);
    assert_eq!((&forked["message"], &forked["usage"]["inputTokens"]), (&json!("second"), &json!(10)));
    assert_eq!(sandbox.calls_of("look").len(), 1);
    sandbox.run(&["run", "clerk", "more", "--session", text(&forked["sessionId"])]).ok();

    let received = model.received();
    assert_eq!(
        (&received[3].body["model"], &received[3].body["messages"][0]["content"]),
        (&json!("large"), &json!("Be brief."))
    );
    let said: Vec<_> = items(&received[4].body["messages"]).map(|message| text(&message["content"])).collect();
    assert_eq!(said, ["earlier", "hello", "look", "second", "more"]);
}

#[test]
fn runs_are_found_by_any_word_of_their_trace_and_typed_text_is_not_syntax() {
    let (sandbox, _, run) = look_pay_look();
    let refused = sandbox.run(&["run", "clerk", "Tāmaki"]).ok();
    let found = |words: &str| -> Vec<Value> {
        items(&sandbox.run(&["runs", "search", words]).ok()).map(|run| run["id"].clone()).collect()
    };
    assert_eq!(found("recei"), [refused["runId"].clone(), run["runId"].clone()]);
    assert_eq!(found("tamaki"), [refused["runId"].clone()]);
    assert_eq!(found("\"till/pay\" (denied"), [refused["runId"].clone()]);
    assert!(found("shelf OR nothing").is_empty());
}

#[test]
fn the_proposed_mandate_allows_the_run_once_and_nothing_more() {
    let sandbox = Sandbox::travel();
    let wide = sandbox.issue("orchestrator", &["--template", "trip"]);
    let run = sandbox.run(&["run", "orchestrator", "Book a flight", "--mandate", &wide]).ok();
    let proposal = sandbox.run(&["runs", "least-privilege", text(&run["runId"]), "--save", "least"]).ok();
    assert_eq!(proposal["terms"]["allowed"], json!(["agent:flights", "travel/book_flight", "travel/search_flights"]));
    assert_eq!(
        (&proposal["terms"]["spendLimitUsd"], &proposal["terms"]["maxDelegationDepth"]),
        (&json!(180), &json!(1))
    );

    let narrow = sandbox.issue("orchestrator", &["--template", "least"]);
    let book = || sandbox.run(&["run", "orchestrator", "Book a flight", "--mandate", &narrow]).ok();
    assert_eq!(book()["spentUsd"], 180);
    assert_eq!(
        sandbox.events(&book(), "guard").iter().filter(|decision| decision["field"] == "actionLimits").count(),
        1
    );
}
