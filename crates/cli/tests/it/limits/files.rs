use serde_json::{Value, json};

use crate::support::{Sandbox, items};

fn with_echo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    sandbox
}

#[test]
fn a_template_means_what_was_typed_and_a_blank_limit_is_not_taken_for_none() {
    let sandbox = with_echo();
    let issue = |terms: &str| {
        sandbox.write("mandates/it.yaml", format!("to: echo\nterms:\n{terms}"));
        sandbox.run(&["mandate", "issue", "--template", "it"])
    };
    let issued = issue("  allowed: [ship]\n  spendLimitUsd: 0500\n  parameters: {country: NO, zip: 02134}").ok();
    let mandate = sandbox.mandate(issued["id"].as_str().unwrap());
    assert_eq!(mandate["terms"]["parameters"], json!({"country": "NO", "zip": "02134"}));
    assert_eq!(mandate["remainingUsd"], 500);

    let laughs = (1..12).map(|at| format!("    a{at}: &a{at} [{}]\n", format!("*a{},", at - 1).repeat(9)));
    for (terms, cause) in [
        ("  spendLimitUsd: 5\n  requireHumanApprovalAboveUsd:\n", "requireHumanApprovalAboveUsd: this is blank"),
        ("  spendLimitUsd: 5\n  allowed:\n  # - ship\n", "allowed: this is blank"),
        ("  spendLimitUsd:\u{a0}5\n  ttl: 1h", "line 3 has a no-break space"),
        ("  spendLimitUsd: 5\n```", "Markdown fence"),
        (&format!("  parameters:\n    a0: &a0 [x]\n{}", laughs.collect::<String>()), "limit of 100000"),
    ] {
        issue(terms).fails(2, cause);
    }
}

#[test]
fn a_file_of_nothing_but_mistakes_gets_the_first_fifty() {
    let sandbox = Sandbox::new();
    let tools: Vec<_> = (0..20_000).map(|number| format!("absent/{number}")).collect();
    sandbox.agent("many", json!({"studio": {"provides": {"all": tools}}}));
    let failure = sandbox.run(&["agent", "check", "agents/many.json"]).exits(1);
    assert_eq!(items(&failure["error"]["problems"]).count(), 50);
}

#[test]
fn a_small_table_cannot_make_cases_without_end() {
    let sandbox = with_echo();
    let case = json!({"table": "rows.csv", "say": "{{cell}}".repeat(1000), "expect": [{"contains": "x"}]});
    sandbox.write("tests/wide.yaml", json!({"agent": "echo", "cases": [case]}));
    sandbox.write("tests/rows.csv", format!("cell\nx\n{}", "x".repeat(100_000)));
    sandbox.run(&["test"]).fails(2, "by line 3, the suite's cases are over the limit of 64 MiB");
}

#[test]
fn a_script_cannot_make_text_without_end() {
    let sandbox = Sandbox::new();
    let saying = |text: String| -> Value { json!({"studio": {"script": [{"steps": [{"say": text}]}]}}) };
    sandbox.agent("parrot", saying("{{message}}".repeat(1000)));
    sandbox.run(&["run", "parrot", &"x".repeat(17_000)]).fails(1, "over the limit of 16 MiB");
    sandbox.agent("parrot", saying("{".repeat(1000) + "{{message}}"));
    assert_eq!(sandbox.run(&["run", "parrot", "x"]).ok()["message"], "{".repeat(1000) + "x");
}

#[test]
fn an_audit_file_that_is_one_endless_line_is_not_read_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("audit.csv", "x".repeat(17 << 20));
    let reply = sandbox.run(&["audit", "verify", "audit.csv"]);
    assert!(reply.exits(1).to_string().contains("over the limit of 16 MiB"), "{reply:?}");
}

#[cfg(unix)]
#[test]
fn a_project_file_that_is_a_pipe_is_not_waited_for() {
    let sandbox = with_echo();
    let made = std::process::Command::new("mkfifo")
        .args(["agents/pipe.json", "mcp.json"])
        .current_dir(sandbox.project())
        .status();
    assert!(made.unwrap().success());
    assert!(!sandbox.run(&["agent", "list"]).ok().to_string().contains("pipe"));
    let listed = sandbox.run(&["mcp", "list"]);
    assert!(format!("{listed:?}").contains("not a plain file"), "{listed:?}");
}

#[test]
fn a_yaml_file_may_end_in_yml_unless_that_makes_two_of_one_name() {
    let sandbox = with_echo();
    let issue = || sandbox.run(&["mandate", "issue", "--template", "small"]);
    sandbox.write("mandates/small.yml", "to: echo\nterms: {spendLimitUsd: 7}");
    assert_eq!(sandbox.mandate(issue().ok()["id"].as_str().unwrap())["remainingUsd"], 7);

    sandbox.write("mandates/small.yaml", "to: echo\nterms: {spendLimitUsd: 700}");
    issue().fails(2, "small.yml exist; rename one");
}

#[test]
fn a_files_ending_may_be_in_capitals() {
    let sandbox = with_echo();
    sandbox.write("mandates/small.YML", "to: shouted\nterms: {spendLimitUsd: 7}");
    sandbox.write("agents/shouted.JSON", sandbox.read("agents/echo.json"));
    assert_eq!(sandbox.run(&["agent", "list"]).ok()[1]["name"], "shouted");
    let issued = sandbox.run(&["mandate", "issue", "--template", "small"]).ok();
    assert_eq!(sandbox.mandate(issued["id"].as_str().unwrap())["remainingUsd"], 7);
}

#[test]
fn a_regular_expression_that_compiles_to_too_much_is_refused() {
    let sandbox = with_echo();
    sandbox.write("tests/big.yaml", "agent: echo\ncases:\n  - {say: b, expect: [{regex: '(\\w{1000}){1000}'}]}\n");
    sandbox.run(&["test"]).fails(2, "exceeds size limit");
}
