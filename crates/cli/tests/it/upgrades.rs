//! Data folders that earlier releases wrote. Beside each are commands, and what that release answered to them.

use serde_json::{Value, json};

use crate::support::*;

/// Later releases may add members.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(members) => {
            members.iter().for_each(|(name, member)| assert_holds(&now[name], member, &format!("{path}.{name}")))
        }
        Value::Array(earlier) => {
            assert_eq!(items(now).count(), earlier.len(), "{path}");
            items(now).zip(earlier).for_each(|(now, then)| assert_holds(now, then, path));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn every_released_data_folder_opens_whole() {
    let releases = std::fs::read_dir(testkit::repository().join("crates/cli/tests/fixtures")).unwrap();
    let releases: Vec<_> = releases.map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let sandbox = Sandbox::released(release.file_name().unwrap().to_str().unwrap());
        sandbox.adopt_history();
        let project = json!(sandbox.project().canonicalize().unwrap()).to_string();
        let answers = std::fs::read_to_string(release.join("answers.json")).unwrap();
        let answers: Value = answers.replace("\"/travel\"", &project).parse().unwrap();
        for answer in items(&answers) {
            let command: Vec<_> = items(&answer["command"]).map(text).collect();
            assert_holds(&sandbox.run(&command).ok(), &answer["result"], &command.join(" "));
        }
        let issued = sandbox.run(&["mandate", "issue", "--as", "ada", "--to", "personal", "--spend", "5"]).ok();
        assert_eq!(sandbox.run(&["mandate", "verify", text(&issued["chain"])]).ok()["trusted"], true);
        sandbox.verified_audit();
    }
}

#[test]
fn a_newer_database_is_refused_untouched_even_with_its_last_writes_in_the_log() {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    // It keeps the database open, and is killed before it can tidy up.
    let server = sandbox.serve(&["agent", "serve", "echo"]);
    sandbox.sql("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 10; ALTER TABLE audit RENAME TO later");
    drop(server);
    let files = || ["studio.db", "studio.db-wal", "studio.mark", "vault"].map(|name| sandbox.stored(name));
    let before = files();
    assert!(!before[1].is_empty());
    for command in
        [&["runs", "list"][..], &["identity", "new", "ada"], &["runs", "prune", "--older-than", "0s", "--yes"]]
    {
        sandbox.run(command).fails(1, "studio.db was written by a newer Mandate Studio");
    }
    assert!(files() == before);
}

#[test]
fn a_newer_vault_is_refused_untouched() {
    const FORMAT_AT: usize = 7;
    let sandbox = Sandbox::released("schema-10");
    let mut vault = sandbox.stored("vault");
    vault.truncate(vault.len() - 32);
    vault[FORMAT_AT] += 1;
    let checksum = protocol::sha256_hex(&vault);
    vault.extend((0..64).step_by(2).map(|at| u8::from_str_radix(&checksum[at..at + 2], 16).unwrap()));
    sandbox.store("vault", &vault);
    for command in [&["identity", "new", "another"][..], &["identity", "rotate", "ada", "--yes"]] {
        sandbox.run(command).fails(1, "vault was written by a newer Mandate Studio");
    }
    assert!(sandbox.stored("vault") == vault);
}
