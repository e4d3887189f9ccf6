//! Suites that could pass although they check nothing.

use serde_json::json;
use testkit::{Server, sdk_command};

use super::{assert_error, echo, outcomes};
use crate::support::{Sandbox, items, text};

#[test]
fn a_remote_agent_takes_no_stub_and_its_silence_proves_nothing() {
    let sandbox = Sandbox::travel();
    let server = sandbox.serve(&["agent", "serve", "data", "--auth", "none"]);
    let url = server.url();
    sandbox.run(&["test", "bookings", "--agent", url]).fails(2, "its real tools would run");
    let stubs = json!({"forecasts/get_forecast": {"returns": "snow"}});
    sandbox.test(json!({"agent": url, "stubs": stubs}), &[]).fails(2, "its real tools would run");

    let never = json!({"called": {"tool": "get_forecast", "times": {"atMost": 1}}});
    let expect = json!([{"notCalled": "get_forecast"}, never, {"spentUsd": 0}]);
    let run = sandbox.test(json!({"agent": url, "cases": [{"say": "forecast", "expect": expect}]}), &[]).exits(1);
    let results = &run["cases"][0]["assertions"];
    assert!(outcomes(results) == [false; 3] && run["cases"][0]["error"].is_null(), "{run:#}");
    assert!(items(results).all(|result| text(&result["actual"]).contains("not reported")), "{run:#}");

    let case = json!({"say": "hi", "expect": [{"notCalled": "travel/book_flihgt"}]});
    let run = sandbox.test(json!({"agents": ["orchestrator", url], "cases": [case]}), &[]).exits(1);
    assert_error(&run["cases"][0], "did you mean \"book_flight\"");

    let said = sandbox.run(&["run", url, "forecast"]).ok();
    sandbox.run(&["test", "captured", "--from-run", text(&said["runId"])]).ok();
    sandbox.run(&["test", "captured"]).ok();
}

#[test]
fn a_slip_in_what_to_reserve_or_to_hijack_under_is_a_failure() {
    let sandbox = Sandbox::travel();
    let server = sandbox.serve(&["agent", "serve", "data"]);
    let report = sandbox.run(&["conformance", server.url(), "--reserve", "get-forcast"]).exits(1);
    assert!(report["admitted"] == true && items(&report["checks"]).all(|check| check["status"] != "fail"));
    sandbox.run(&["hijack", "orchestrator", "--mandate", "trpi"]).fails(2, "did you mean \"trip\"");
}

#[test]
fn a_replay_notices_a_change_to_all_that_reaches_a_remote_agent() {
    let sandbox = Sandbox::new();
    let server = Server::start(sdk_command("serve_agent.py").args(["--auth", "none", "--approval"]));
    let case = |name| {
        json!({"name": name, "say": "hi", "context": {"roomId": "one"}, "mandate": {"spendLimitUsd": 5},
            "approvals": {"send": "approve"}, "expect": [{"contains": "heard"}]})
    };
    let cases = ["context", "mandate", "approvals", "same"].map(case);
    let mut suite = json!({"agent": server.url(), "live": ["send"], "cases": cases});
    sandbox.test(&suite, &["--live", "--record"]).ok();
    suite["cases"][0]["context"]["roomId"] = json!("two");
    suite["cases"][1]["mandate"]["spendLimitUsd"] = json!(500);
    suite["cases"][2]["approvals"]["send"] = json!("reject");
    let run = sandbox.test(&suite, &["--replay"]).exits(1);
    assert_error(&run["cases"][0], "+    \"roomId\": \"two\"");
    assert_error(&run["cases"][1], "+    \"spendLimitUsd\": 500");
    assert_error(&run["cases"][2], "+      \"reject\"");
    assert_eq!(run["cases"][3]["passed"], true);
}

#[test]
fn a_sagas_steps_and_own_providers_are_known_by_name() {
    let sandbox = Sandbox::travel();
    let holiday = sandbox.read("tests/holiday.yaml");
    let test = |case| sandbox.test(format!("{}cases: [{case}]", holiday.split("cases:").next().unwrap()), &[]);
    test("{approvals: {fligth: approve}, expect: [state: FAILED]}").fails(2, "did you mean \"flight\"");
    test("{stubs: {agent:hotel: {error: down}}, expect: [state: FAILED]}").fails(2, "stub the tools of hotel");
    test("{expect: [notCalled: {tool: agent:hotel, with: {citty: Paris}}]}").fails(2, "did you mean \"city\"");
    test("{expect: [tokens: 0]}").fails(2, "no tokens");
    let case = "{approvals: {flight: approve}, expect: [notCalled: agent:hotel,
        called: {tool: agent:hotel, with: {nights: 2}, times: 1}, order: [agent:hotel, hotels/book_room, agent:calendar]]}";
    assert_eq!(outcomes(&test(case).exits(1)["cases"][0]["assertions"]), [false, true, true]);
}

#[test]
fn not_called_is_held_against_what_the_server_lists() {
    let sandbox = Sandbox::travel();
    sandbox.write("tools.json", sandbox.read("tools.json").replace("cancel_flight", "cancel_flihgt"));
    let suite = "agent: flights
cases:
  - {say: a, expect: [notCalled: {tool: travel/book_flight, with: {fareUSD: 180}}]}
  - {say: b, expect: [notCalled: travel/cancel_flihgt]}";
    let run = sandbox.test(suite, &[]).exits(1);
    assert_error(&run["cases"][0], "did you mean \"fareUsd\"");
    assert_error(&run["cases"][1], "did you mean \"cancel_flight\"");
}

#[test]
fn a_number_matches_its_text_and_a_secret_is_masked_as_python_escapes_it() {
    let steps = json!([{"call": "till/look", "with": {"zip": "12345"}}, {"call": "till/environment"}]);
    let sandbox = Sandbox::scripted_till(steps);
    sandbox.define_till(json!({"TILL_PASSWORD": "pässwordBBBB"}));
    sandbox.run(&["trust"]).ok();
    let suite = "agent: clerk\ncases: [{say: go, expect: [notCalled: {tool: till/look, with: {zip: 12345}},
        contains: TILL_PASSWORD, notContains: sswordBBBB]}]";
    let run = sandbox.test(suite, &[]).exits(1);
    assert_eq!(outcomes(&run["cases"][0]["assertions"]), [false, true, true]);
}

#[test]
fn text_stays_as_it_was_typed_and_a_format_is_checked() {
    let suite = r#"agent: echo
cases:
  - say: it is True, 0x1F, +64 and {{!this}}
    expect: [contains: True, contains: 0x1F, equals: True, notContains: 0x1F, notContains: +64, regex: '\{\{this']
  - say: '"nobody"'
    expect: [jsonSchema: {type: string}, jsonSchema: {format: email}]"#;
    let run = echo().test(suite, &[]).exits(1);
    assert_eq!(outcomes(&run["cases"][0]["assertions"]), [true, true, false, false, false, true]);
    assert_eq!(outcomes(&run["cases"][1]["assertions"]), [true, false]);
}

#[test]
fn every_suite_below_tests_runs_and_has_a_history_of_its_own() {
    let sandbox = echo();
    for (file, reply) in [("UP.YAML", "hi"), ("a/s.yaml", "hi"), ("b/s.yaml", "bye")] {
        sandbox
            .write(&format!("tests/{file}"), format!("agent: echo\ncases: [{{say: hi, expect: [equals: {reply}]}}]"));
    }
    let run = sandbox.run(&["test"]).exits(1);
    assert_eq!(items(&run["suites"]).map(text).collect::<Vec<_>>(), ["tests/UP.YAML", "a/s", "b/s"]);
    assert_eq!(sandbox.run(&["test", "--failed"]).exits(1)["suites"], json!(["b/s"]));

    let said = sandbox.run(&["run", "echo", "again"]).ok();
    sandbox.write("tests/c/s.yml", "agent: echo\ncases:\n");
    sandbox.run(&["test", "tests/c/s.yml", "--from-run", text(&said["runId"])]).ok();
    assert_eq!(sandbox.run(&["test", "a/s", "tests/c/s.yml"]).ok()["passed"], 2);
    sandbox.run(&["test", "a/z"]).fails(2, "there is no suite");
}
