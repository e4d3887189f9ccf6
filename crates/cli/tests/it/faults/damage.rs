use serde_json::json;

use super::{paid_once, pay};
use crate::support::*;

const PAGE: usize = 4096;

#[test]
fn a_damaged_database_is_named_left_as_it_is_and_pays_nothing() {
    let (sandbox, chain) = paid_once();
    assert!(sandbox.stored("studio.db-wal").is_empty(), "at rest, the database file has everything");
    let totals = sandbox.sql("SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'totals'")[0] as usize * PAGE;
    let sound = sandbox.stored("studio.db");
    let scribbled = |at: usize| [&sound[..at], &[0xa5; PAGE], &sound[at + PAGE..]].concat();
    for (bytes, cause) in [
        (scribbled(0), "is damaged"),
        (sound[..sound.len() / 2].to_vec(), "is damaged"),
        (Vec::new(), "has lost its last"),
    ] {
        sandbox.store("studio.db", &bytes);
        let failure = pay(&sandbox, &chain).fails(1, cause);
        assert!(text(&failure["error"]["message"]).contains("restore the data folder"));
        assert!(sandbox.stored("studio.db") == bytes, "{failure}");
    }
    // Damage in the middle shows only once that page is read.
    sandbox.store("studio.db", &scribbled(totals));
    pay(&sandbox, &chain).fails(1, "is damaged; restore the data folder");
    sandbox.store("studio.db", &sound);
    std::fs::remove_file(sandbox.data().join("studio.mark")).unwrap();
    assert_eq!((sandbox.calls_of("pay").len(), sandbox.balance(&chain)), (1, (40.0, 60.0)));
}

#[test]
fn a_damaged_write_ahead_log_hands_back_no_money() {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/stall", "with": {"amount": 60}}]));
    let chain = sandbox.issue("clerk", &["--spend", "100", "--allow", "till/stall"]);
    let run = sandbox.spawn(&["run", "clerk", "go", "--mandate", &chain]);
    sandbox.await_call_of("stall");
    drop(run);
    let (database, log) = (sandbox.stored("studio.db"), sandbox.stored("studio.db-wal"));
    let scribbled = |at: usize| [&log[..at], &[0xa5; 8], &log[at + 8..]].concat();
    for bytes in [scribbled(0), scribbled(100), log[..PAGE].to_vec(), Vec::new()] {
        sandbox.store("studio.db-wal", &bytes);
        pay(&sandbox, &chain).fails(1, "may have forgotten spending");
        assert!(sandbox.stored("studio.db") == database && sandbox.stored("studio.db-wal") == bytes);
    }
    sandbox.store("studio.db-wal", &log);
    assert_eq!((sandbox.calls_of("stall").len(), sandbox.balance(&chain)), (1, (0.0, 40.0)));
}

#[test]
fn an_older_copy_of_the_database_is_used_only_once_the_mark_is_deleted() {
    let (sandbox, chain) = paid_once();
    let older = sandbox.stored("studio.db");
    pay(&sandbox, &chain).ok();
    sandbox.store("studio.db", &older);
    pay(&sandbox, &chain).fails(1, "studio.mark and revoke every live mandate");
    std::fs::remove_file(sandbox.data().join("studio.mark")).unwrap();
    assert_eq!(sandbox.balance(&chain), (40.0, 60.0));
    sandbox.verified_audit();
}

#[test]
fn a_damaged_or_missing_vault_is_named_and_a_backup_brings_its_keys_back() {
    let mut sandbox = Sandbox::new();
    sandbox.set("MANDATE_STUDIO_BACKUP_PASSPHRASE", "another passphrase");
    let holder = sandbox.new_identity("holder", &[]);
    let issue = || sandbox.run(&["mandate", "issue", "--to", &holder, "--spend", "5"]);
    issue().ok();
    sandbox.run(&["identity", "backup", "keys.backup"]).ok();
    let cut = sandbox.stored("vault")[..100].to_vec();
    sandbox.store("vault", &cut);
    issue().fails(1, "vault is damaged and was left untouched");
    sandbox.run(&["identity", "new", "another"]).fails(1, "restore it from a copy");
    assert!(sandbox.stored("vault") == cut);

    std::fs::remove_file(sandbox.data().join("vault")).unwrap();
    issue().fails(1, "no longer in the vault");
    sandbox.run(&["identity", "restore", "keys.backup"]).ok();
    issue().ok();
}
