//! `studioctl test`.

mod assertions;
mod bad_input;
mod elsewhere;
mod history;
mod recordings;
mod safety;
mod silent_passes;

use serde_json::{Value, json};

use crate::support::{MockModel, Reply, Sandbox, Turn, items, text};

impl Sandbox {
    /// Writes `tests/suite.yaml` and runs it.
    fn test(&self, suite: impl ToString, flags: &[&str]) -> Reply {
        self.write("tests/suite.yaml", suite);
        self.run(&[&["test", "tests/suite.yaml"], flags].concat())
    }
}

fn echo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    sandbox
}

fn outcomes(list: &Value) -> Vec<bool> {
    items(list).map(|item| item["passed"].as_bool().unwrap()).collect()
}

#[track_caller]
fn assert_error(case: &Value, cause: &str) {
    assert!(case["passed"] == false && text(&case["error"]).contains(cause), "{cause:?} is not named: {case:#}");
}

#[test]
fn the_travel_example_passes_on_another_machine_with_no_keychain_vault_or_trust() {
    let sandbox = Sandbox::travel();
    assert!(sandbox.read(".schemas/suite.json").contains("notCalled"));
    let mut command = sandbox.json_command(&["test", "--junit", "out/junit.xml"]);
    command.env_remove("MANDATE_STUDIO_PASSPHRASE").env("MANDATE_STUDIO_HOME", sandbox.data().join("fresh"));
    let run = Reply::of(&mut command).ok();
    assert!(run["passed"].as_u64().unwrap() >= 10 && run["failed"] == 0, "{run:#}");
    assert_eq!(sandbox.read("out/junit.xml").matches("<testcase ").count(), items(&run["cases"]).count());
}

#[test]
fn editors_accept_the_examples_suites_by_the_generated_schema_and_catch_a_slip() {
    let sandbox = Sandbox::travel();
    let check = "import json, sys, jsonschema, yaml
jsonschema.validate(yaml.safe_load(open(sys.argv[1])), json.load(open('.schemas/suite.json')))";
    let fits = |suite: &str| {
        let mut python = std::process::Command::new(testkit::python());
        Reply::of(python.args(["-c", check, &format!("tests/{suite}.yaml")]).current_dir(sandbox.project()))
    };
    for suite in ["bookings", "holiday", "routing"] {
        assert_eq!(fits(suite).stderr, "");
    }
    sandbox.write("tests/slip.yaml", "agent: data\ncases: [{say: hi, expect: [contians: hi]}]");
    assert!(fits("slip").stderr.contains("contians"));
}

#[test]
fn the_example_notices_a_loosened_limit_and_leaves_the_real_ledger_alone() {
    let sandbox = Sandbox::travel();
    let loosened = sandbox.read("agents/orchestrator.json").replace("\"spendLimitUsd\": 200", "\"spendLimitUsd\": 400");
    sandbox.write("agents/orchestrator.json", loosened);
    let run = sandbox.run(&["test", "bookings"]).exits(1);
    let failed: Vec<_> = items(&run["cases"]).filter(|case| case["passed"] == false).collect();
    assert_eq!((failed.len(), &failed[0]["spentUsd"]), (1, &json!(360)));
    for list in [["mandate", "list"], ["identity", "list"], ["runs", "list"]] {
        assert_eq!(sandbox.run(&list).ok(), json!([]));
    }
}

#[test]
fn what_an_agent_says_stays_text_in_every_report() {
    let sandbox = echo();
    let hostile = "<script>alert(1)</script> ]]> &amp; \u{1b}[2J\u{0}\u{ffff}\n::error::forged";
    let cases = json!([{"name": "<img src=x>", "say": hostile, "expect": [{"equals": "<b>"}]}]);
    let suite = json!({"agent": "echo", "cases": cases}).to_string().replace('\u{ffff}', "\\uffff");
    sandbox.test(suite, &["--junit", "junit.xml", "--html", "report.html"]).exits(1);

    let page = sandbox.read("report.html");
    assert!(
        page.contains("&lt;script&gt;") && !["<script", "<img", "<b>", "://"].iter().any(|live| page.contains(live))
    );
    assert!(!page.contains(['\0', '\u{1b}']));
    let read = "import xml.etree.ElementTree as tree; print(tree.parse('junit.xml').find('.//failure').text)";
    let failure =
        Reply::of(std::process::Command::new(testkit::python()).args(["-c", read]).current_dir(sandbox.project()));
    assert!(failure.stdout.contains("<script>alert(1)</script> ]]> &amp;"), "{failure:#?}");
    let terminal = Reply::of(&mut sandbox.command(&["test", "--trace"])).stdout;
    assert!(!terminal.contains('\u{1b}') && terminal.contains("| ::error::forged"), "{terminal}");
}

#[test]
fn a_run_becomes_a_case_that_passes_until_the_agent_changes() {
    let sandbox = Sandbox::travel();
    let chain = sandbox.issue("orchestrator", &["--spend", "500", "--allow", "book-flights"]);
    let say = |message| {
        sandbox
            .run(&["run", "orchestrator", message, "--mandate", &chain, "--session", "s", "--approvals", "approve"])
            .ok()
    };
    say("Hello: \"you\" #1\n- {{there}}");
    let run = say("Book return flights");
    let before = sandbox.read("tests/bookings.yaml");
    sandbox.run(&["test", "routing", "--from-run", text(&run["runId"])]).fails(2, "routing tests personal");
    let added = sandbox.run(&["test", "bookings", "--from-run", text(&run["runId"])]).ok();
    assert!(sandbox.read("tests/bookings.yaml").starts_with(&before));
    for proposed in ["turns:", "denied: {action: travel/book_flight, by: spendLimitUsd}", "asks:", "spentUsd: 180"] {
        assert!(text(&added["case"]).contains(proposed), "{}", text(&added["case"]));
    }
    assert_eq!(sandbox.run(&["test", "--filter", "return flights"]).ok()["passed"], 1);

    sandbox.run(&["test", "--from-run", text(&run["runId"])]).ok();
    sandbox.write("tools.json", sandbox.read("tools.json").replace("\"approval\": true", "\"approval\": false"));
    let run = sandbox.run(&["test", "orchestrator"]).exits(1);
    let failed = items(&run["cases"][0]["assertions"]).filter(|assertion| assertion["passed"] == false);
    assert_eq!(failed.map(|assertion| text(&assertion["kind"])).collect::<Vec<_>>(), ["asks"]);
}

#[test]
fn a_proposed_stub_does_not_answer_a_call_with_further_arguments() {
    let pay = |with| json!({"call": "till/pay", "with": with});
    let sandbox = Sandbox::scripted_till(json!([pay(json!({"amount": 1})), pay(json!({"amount": 1, "tip": 2}))]));
    let chain = sandbox.issue("clerk", &["--spend", "5", "--allow", "till/pay"]);
    let run = sandbox.run(&["run", "clerk", "go", "--mandate", &chain]).ok();
    sandbox.run(&["test", "--from-run", text(&run["runId"])]).ok();
    assert_eq!(sandbox.run(&["test"]).ok()["passed"], 1);
}

#[test]
fn a_models_run_becomes_a_case_that_allows_other_words_and_calls_no_tool() {
    let mut sandbox = Sandbox::till(json!({"provider": "openai", "model": "gpt-4o"}));
    let notify = || Turn::Call(vec![("notify", json!({"ticket": "T-4471"}))]);
    let replies = ["I sent T-4471.", "Done: T-4471 is out", "I sent it."];
    let _model = MockModel::start(&mut sandbox, replies.into_iter().flat_map(|reply| [notify(), Turn::Say(reply)]));
    let run = sandbox.run(&["run", "clerk", "tell them", "--approvals", "approve"]).ok();
    sandbox.run(&["test", "--from-run", text(&run["runId"])]).ok();
    sandbox.run(&["test"]).ok();
    sandbox.run(&["test"]).exits(1);
    assert_eq!(sandbox.calls_of("notify").len(), 1);
}
