use std::time::Duration;

use tempfile::tempdir;

use super::*;

#[tokio::test]
async fn banners_go_to_the_log_and_arguments_arrive_unchanged() {
    let folder = tempdir().unwrap();
    let server = connect(quirky(""), options(folder.path()));
    let arguments =
        json!({"z": "007", "a": [null, 0.1, 9_007_199_254_740_993u64], "text": "two\nlines ${HOME} 🌏", "none": []});
    assert_eq!(call(&server, "echo", arguments.clone()).await.unwrap().text, arguments.to_string());
    assert_eq!(server.log()[..2], ["v1.2 ready", "{\"level\":\"info\"}"]);

    call(&server, "chatter", json!({})).await.unwrap();
    assert!(server.log().len() == 500 && server.log().contains(&"line 1999".to_owned()));
}

#[tokio::test]
async fn every_page_of_tools_is_listed() {
    assert_eq!(connect(quirky("paged"), options(Path::new("."))).list_tools().await.unwrap().len(), 101);
}

#[tokio::test]
async fn a_dangling_reference_flags_only_its_tool() {
    let tools = connect(quirky(""), options(Path::new("."))).list_tools().await.unwrap();
    assert_eq!(Vec::from_iter(tools.iter().map(|tool| tool.problem.is_some())), [false, true, false]);
    assert!(tools[1].problem.as_ref().unwrap().contains("#/$defs/Gone") && tools[0].read_only_hint);
}

#[tokio::test]
async fn both_eras_of_the_protocol_are_spoken() {
    for (quirk, revision) in [("", "2024-11-05"), ("current-only", "2026-07-28")] {
        let folder = tempdir().unwrap();
        let server = connect(quirky(quirk), options(folder.path()));
        assert_eq!(server.connect().await.unwrap().protocol_version, revision);
        assert_eq!(structured(&server, "echo", json!({"n": 1})).await, json!({"n": 1}));
    }
}

#[tokio::test]
async fn a_child_gets_only_what_it_was_given_and_its_secrets_are_masked() {
    let folder = tempdir().unwrap();
    let mut config = quirky("${workspaceFolder}/data");
    config["env"] = json!({"TOKEN": "${secret:t}", "REGION": "${REGION}", "MODE": "${MODE:-fast}", "PORT": 80});
    let mut options = options(folder.path());
    options.values.insert(Reference::Secret("t".into()), "very \"secret\"".into());
    options.values.insert(Reference::Env("REGION".into()), "south-${MODE}".into());
    let server = connect(config, options);
    let about = structured(&server, "about", json!({})).await;
    let seen =
        ["TOKEN", "REGION", "MODE", "PORT", "MANDATE_STUDIO_PASSPHRASE", "CARGO"].map(|name| &about["env"][name]);
    assert_eq!(json!(seen), json!(["********", "south-${MODE}", "fast", "80", null, null]));
    assert_eq!(about["folder"], json!(folder.path().canonicalize().unwrap()));
    assert_eq!(about["args"], json!([folder.path().join("data")]));
    assert!(server.log().contains(&"token is ********".to_owned()));
}

#[tokio::test]
async fn failures_say_whether_the_tool_may_have_run_and_no_call_is_repeated() {
    let folder = tempdir().unwrap();
    let limits = McpLimits { reply_bytes: 100_000, ..McpLimits::default() };
    let server = connect(quirky(""), ConnectOptions { limits, ..options(folder.path()) });
    let failure = async |tool| call(&server, tool, json!({})).await.unwrap_err();
    assert_eq!(failure("unknown").await, CallError::NotRun(McpError::Refused("unknown".into())));
    assert_eq!(failure("broken").await, CallError::OutcomeUnknown(McpError::Failed("broken".into())));
    assert_eq!(failure("huge").await, CallError::OutcomeUnknown(McpError::TooLarge(100_000)));
    assert!(matches!(failure("crash").await, CallError::OutcomeUnknown(McpError::Lost(_))));
    assert_eq!(structured(&server, "echo", json!({"n": 1})).await, json!({"n": 1}));
    assert_eq!(std::fs::read_to_string(folder.path().join("calls")).unwrap(), "unknown\nbroken\nhuge\ncrash\necho\n");
}

#[tokio::test]
async fn a_call_that_hangs_has_an_unknown_outcome() {
    let folder = tempdir().unwrap();
    let limits = McpLimits { request: Duration::from_millis(50), ..McpLimits::default() };
    let server = connect(quirky(""), ConnectOptions { limits, ..options(folder.path()) });
    assert_eq!(
        call(&server, "hang", json!({})).await,
        Err(CallError::OutcomeUnknown(McpError::Timeout(limits.request)))
    );
    assert_eq!(server.connect().await.unwrap().name.unwrap(), "quirky");
}

#[tokio::test]
async fn a_server_that_cannot_start_says_why() {
    let failure = async |config| call(&connect(config, options(Path::new("."))), "echo", json!({})).await.unwrap_err();
    let missing = failure(json!({"command": "no-such-server"})).await;
    assert_eq!(missing, CallError::NotRun(McpError::CommandNotFound("no-such-server".into())));
    let exited = failure(quirky("unconfigured")).await;
    assert!(matches!(exited, CallError::NotRun(_)) && exited.to_string().ends_with("DATABASE is not set"), "{exited}");
}
