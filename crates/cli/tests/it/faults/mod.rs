//! Accidents to the data folder. `scripts/faults` has those that need root, another clock or many tries.

mod clock;
mod damage;
mod full_disk;

use serde_json::json;

use crate::support::{Reply, Sandbox};

/// A clerk that pays $40 in each run, and its mandate for $100, under which it has run once.
fn paid_once() -> (Sandbox, String) {
    let sandbox = Sandbox::scripted_till(json!([{"call": "till/pay", "with": {"amount": 40}}]));
    let chain = sandbox.issue("clerk", &["--spend", "100", "--allow", "till/pay"]);
    pay(&sandbox, &chain).ok();
    (sandbox, chain)
}

fn pay(sandbox: &Sandbox, chain: &str) -> Reply {
    sandbox.run(&["run", "clerk", "go", "--mandate", chain])
}
