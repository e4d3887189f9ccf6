use std::process::{Command, Stdio};

use super::{paid_once, pay};
use crate::support::*;

/// Runs a command that cannot write past `kibibytes` in any file.
fn cramped(sandbox: &Sandbox, kibibytes: usize, arguments: &[&str]) -> Reply {
    let inner = sandbox.json_command(arguments);
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("trap '' XFSZ; ulimit -f {}; exec \"$@\"", kibibytes * 2), "sh"]);
    shell.arg(inner.get_program()).args(inner.get_args()).current_dir(sandbox.project()).stdin(Stdio::null());
    Reply::of(shell.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?)))))
}

#[test]
fn wherever_the_disk_fills_in_a_run_no_payment_goes_unrecorded() {
    let (sandbox, chain) = paid_once();
    cramped(&sandbox, 8, &["run", "clerk", "go", "--mandate", &chain]).fails(1, "free some space");
    for kibibytes in [32, 48, 64, 96, 128] {
        let reply = cramped(&sandbox, kibibytes, &["run", "clerk", "go", "--mandate", &chain]);
        assert!(!reply.stdout.contains("(code: "), "{reply:#?}");
        let paid = sandbox.calls_of("pay").len() as f64 * 40.0;
        assert!(paid + sandbox.balance(&chain).1 <= 100.0, "with {kibibytes} KiB");
        sandbox.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    }
    (0..2).for_each(|_| drop(pay(&sandbox, &chain).ok()));
    assert!(sandbox.calls_of("pay").len() <= 2);
    sandbox.verified_audit();
}

#[test]
fn a_first_launch_that_fills_the_disk_is_finished_by_the_next() {
    let sandbox = Sandbox::unused();
    cramped(&sandbox, 200, &["runs", "list"]).fails(1, "free some space");
    sandbox.new_identity("ada", &[]);
}
