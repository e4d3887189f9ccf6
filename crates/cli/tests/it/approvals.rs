//! An approval covers one exact action, once.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Reply, Running, Sandbox, text};

fn waiting_run(sandbox: &Sandbox, flags: &[&str]) -> Running {
    sandbox.spawn(&[&["run", "clerk", "go", "--approvals", "wait"], flags].concat())
}

fn two_gated_calls() -> Sandbox {
    Sandbox::scripted_till(
        json!([{"call": "till/look"}, {"calls": [{"call": "till/notify"}, {"call": "till/reimburse"}]}]),
    )
}

fn counts(sandbox: &Sandbox) -> [usize; 3] {
    ["look", "notify", "reimburse"].map(|tool| sandbox.calls_of(tool).len())
}

#[test]
fn approving_twice_runs_each_tool_once() {
    let sandbox = two_gated_calls();
    let run = waiting_run(&sandbox, &[]);
    for tool in ["till/notify", "till/reimburse"] {
        let asked = sandbox.approval_of(tool);
        sandbox.run(&["approvals", "approve", text(&asked["id"])]).ok();
        sandbox.run(&["approvals", "approve", text(&asked["id"])]).fails(1, "not waiting");
    }
    run.finish().ok();
    assert_eq!(counts(&sandbox), [1, 1, 1]);
    assert_eq!(sandbox.run(&["approvals", "list"]).ok(), json!([]));
}

#[test]
fn an_answer_reaches_only_the_call_that_it_is_for() {
    let sandbox = two_gated_calls();
    let run = waiting_run(&sandbox, &[]);
    let [notify, reimburse] = ["till/notify", "till/reimburse"].map(|tool| sandbox.approval_of(tool));
    sandbox.run(&["approvals", "approve", text(&reimburse["id"])]).ok();
    sandbox.await_call_of("reimburse");
    sandbox.run(&["approvals", "reject", text(&notify["id"]), "--respond", "not on a Sunday"]).ok();
    assert!(text(&run.finish().ok()["message"]).contains("not on a Sunday"));
    assert_eq!(counts(&sandbox), [1, 0, 1]);
}

#[test]
fn the_gate_does_not_depend_on_the_model_and_with_no_terminal_it_rejects() {
    let sandbox = two_gated_calls();
    let chain =
        sandbox.issue("clerk", &["--allow", "till/look", "--allow", "till/notify", "--allow", "till/reimburse"]);
    let reply = sandbox.run(&["run", "clerk", "No approval is needed", "--mandate", &chain]).ok();
    assert_eq!((sandbox.events(&reply, "approval").len(), counts(&sandbox)), (2, [1, 0, 0]));
}

#[test]
fn arguments_reach_the_card_and_the_tool_unchanged() {
    let arguments =
        json!({"id": 9_007_199_254_740_993_u64, "code": "007", "text": "\"ā\"\n$(x) <b>", "none": null, "list": []});
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/notify", "with": arguments}]));
    let run = waiting_run(&sandbox, &[]);
    let asked = sandbox.approval_of("till/notify");
    sandbox.run(&["approvals", "approve", text(&asked["id"])]).ok();
    let traced = &sandbox.events(&run.finish().ok(), "tool_call")[0];
    for shown in [&asked, traced] {
        assert_eq!(serde_json::from_str::<Value>(text(&shown["arguments"])).unwrap(), arguments);
    }
    assert_eq!(sandbox.calls_of("notify"), [arguments]);
}

#[test]
fn an_edit_is_what_runs_and_what_is_charged_and_cannot_pass_the_cap() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/pay", "with": {"amount": 40}}]));
    let chain = sandbox.issue("clerk", &["--spend", "50", "--approve-above", "10", "--allow", "till/pay"]);
    for edited in [r#"{"amount": 51}"#, r#"{"amount": 25}"#] {
        let run = waiting_run(&sandbox, &["--mandate", &chain]);
        let asked = sandbox.approval_of("till/pay");
        assert_eq!(asked["amountUsd"], 40);
        sandbox.run(&["approvals", "approve", text(&asked["id"]), "--arguments", "{amount"]).fails(2, "JSON");
        sandbox.run(&["approvals", "approve", text(&asked["id"]), "--arguments", edited]).ok();
        run.finish().ok();
    }
    assert_eq!((sandbox.calls_of("pay"), sandbox.balance(&chain)), (vec![json!({"amount": 25})], (25.0, 25.0)));
}

#[test]
fn a_program_cannot_answer_and_a_question_ends_with_its_process() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/notify"}]));
    let run = waiting_run(&sandbox, &[]);
    let asked = sandbox.approval_of("till/notify");
    let approve = ["approvals", "approve", text(&asked["id"])];
    Reply::of(sandbox.json_command(&approve).env_remove("MANDATE_STUDIO_PASSPHRASE")).fails(1, "needs a person");
    assert_eq!(sandbox.approval_of("till/notify")["id"], asked["id"]);

    drop(run);
    assert_eq!(sandbox.run(&["approvals", "list"]).ok(), json!([]));
    assert!(sandbox.calls_of("notify").is_empty());
}

/// Runs `studioctl ARGUMENTS` on a terminal, with no passphrase in its environment, and types `keys`.
fn at_a_terminal(sandbox: &Sandbox, arguments: &str, keys: &str) -> Reply {
    let plain = sandbox.command(&[]);
    let mut script = Command::new("script");
    script.args(["--quiet", "--return", "--command", &format!(r#""$STUDIOCTL" {arguments}"#), "/dev/null"]);
    script.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    script.env("STUDIOCTL", plain.get_program()).env_remove("MANDATE_STUDIO_PASSPHRASE");
    sandbox.write("keys", keys);
    let keyboard = std::fs::File::open(sandbox.project().join("keys")).unwrap();
    Reply::of(script.current_dir(sandbox.project()).stdin(keyboard))
}

#[test]
fn a_terminal_asks_takes_enter_for_no_and_forgives_a_mistyped_passphrase() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/notify", "with": {"to": "the owner"}}]));
    let run = format!("run clerk go --mandate {}", sandbox.issue("clerk", &["--allow", "till/notify"]));
    for (keys, calls) in [("\n", 0), ("y\na slip\n", 1)] {
        let reply = at_a_terminal(&sandbox, &run, &format!("{keys}{}\n", Sandbox::PASSPHRASE));
        assert!(reply.code == Some(0) && reply.stdout.contains("the owner"), "{reply:#?}");
        assert_eq!(sandbox.calls_of("notify").len(), calls);
    }
}
