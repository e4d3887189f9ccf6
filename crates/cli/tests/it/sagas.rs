//! Our saga engine against providers on the official SDK's server, and against a real MCP server.

use serde_json::{Value, json};
use studio::{Options, Studio};
use testkit::Server;

use crate::support::{RUNTIME, Reply, Sandbox, eventually, items, text};

const STEPS: [(&str, u32); 3] = [("flight", 180), ("hotel", 120), ("car", 50)];
const RESERVES: [&str; 3] = ["car Reserve", "flight Reserve", "hotel Reserve"];

/// A project whose saga `trip` has three steps at three providers, and a $500 mandate to run it under.
struct Trip {
    sandbox: Sandbox,
    providers: Server,
    chain: String,
}

impl Trip {
    fn new() -> Self {
        Self::under(Sandbox::new(), &["--spend", "500"])
    }

    fn under(sandbox: Sandbox, limits: &[&str]) -> Self {
        let providers = Server::start(testkit::sdk_command("saga_providers.py").arg(sandbox.project()));
        sandbox.new_identity("planner", &[]);
        let trip = Self { chain: sandbox.issue("planner", limits), sandbox, providers };
        trip.define(|_| {});
        trip
    }

    fn did(&self, provider: usize) -> &str {
        text(&self.providers.ready["dids"]).split(' ').nth(provider).unwrap()
    }

    fn define(&self, change: impl FnOnce(&mut Value)) {
        let steps = STEPS.iter().enumerate().map(|(index, (name, amount))| {
            let agent = format!("{}/{index}", self.providers.url());
            json!({"name": name, "agent": agent, "capability": name, "amountUsd": amount, "params": {"to": "AKL"}})
        });
        let mut saga = json!({"steps": steps.collect::<Vec<_>>()});
        change(&mut saga);
        self.sandbox.write("sagas/trip.yaml", format!("{saga:#}"));
    }

    fn gate_the_hotel(&self) {
        self.define(|saga| saga["steps"][1]["approval"] = true.into());
    }

    fn faults(&self, faults: Value) {
        self.sandbox.write("faults.new", faults);
        std::fs::rename(self.sandbox.project().join("faults.new"), self.sandbox.project().join("faults.json")).unwrap();
    }

    fn command(&self) -> [&str; 5] {
        ["saga", "run", "sagas/trip.yaml", "--mandate", &self.chain]
    }

    fn run(&self) -> Reply {
        self.sandbox.write("providers.log", "");
        self.sandbox.run(&self.command())
    }

    fn log(&self) -> Vec<Value> {
        self.sandbox.read("providers.log").lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// What the providers heard since the last run began. The first Reserves race each other, so they are sorted.
    fn heard(&self) -> Vec<String> {
        let mut heard: Vec<_> = self.log().iter().map(|entry| text(&entry["message"]).to_owned()).collect();
        let reserves = heard.iter().take_while(|message| message.ends_with("Reserve")).take(3).count();
        heard[..reserves].sort();
        heard
    }

    #[track_caller]
    fn assert_heard_after_reserves(&self, messages: &[&str]) {
        assert_eq!(self.heard(), [&RESERVES, messages].concat());
    }

    fn await_message(&self, message: &str) {
        eventually(message, || self.heard().iter().any(|heard| heard == message).then_some(()));
    }

    fn balance(&self) -> (f64, f64) {
        self.sandbox.balance(&self.chain)
    }

    fn inbox(&self) -> Vec<Value> {
        items(&self.sandbox.run(&["approvals", "list"]).ok()).cloned().collect()
    }

    fn answer(&self, decision: &str) {
        self.sandbox.run(&["approvals", decision, text(&self.inbox()[0]["id"])]).ok();
    }

    fn show(&self, saga: &Value) -> Value {
        self.sandbox.run(&["saga", "show", text(&saga["id"])]).ok()
    }
}

/// The saga's state, and then each step's.
fn states(saga: &Value) -> Vec<&str> {
    [saga].into_iter().chain(items(&saga["steps"])).map(|part| text(&part["state"])).collect()
}

#[test]
fn a_saga_commits_in_order_and_the_next_is_denied_before_any_reserve() {
    let trip = Trip::new();
    let saga = trip.run().ok();
    assert_eq!(states(&saga), ["COMMITTED"; 4]);
    trip.assert_heard_after_reserves(&["flight Commit", "hotel Commit", "car Commit"]);
    assert!(trip.log().iter().all(|entry| entry["request"]["correlationId"] == saga["id"]));
    assert_eq!(trip.balance(), (350.0, 150.0));
    assert_eq!(trip.show(&saga)["steps"][0]["payment"]["receipts"]["receiptArgs"]["amountUsd"], 180);

    assert!(text(&trip.run().exits(1)["reason"]).contains("$180 is more than the $150 left"));
    assert_eq!((trip.heard().len(), trip.balance()), (0, (350.0, 150.0)));
}

#[test]
fn the_step_whose_commit_failed_is_cancelled_too_and_the_rest_refunded_last_first() {
    let trip = Trip::new();
    trip.faults(json!({"hotel Commit": "error"}));
    let saga = trip.run().exits(1);
    assert_eq!(states(&saga), ["FAILED", "CANCELLED", "FAILED", "CANCELLED"]);
    trip.assert_heard_after_reserves(&["flight Commit", "hotel Commit", "car Cancel", "hotel Cancel", "flight Cancel"]);
    assert_eq!((&saga["refundedUsd"], trip.balance()), (&json!(180), (0.0, 500.0)));

    trip.define(|saga| (saga["steps"][0]["timeout"], saga["steps"][0]["retries"]) = ("2s".into(), 1.into()));
    trip.faults(json!({"flight Commit": "hang"}));
    trip.run().exits(1);
    trip.assert_heard_after_reserves(&[
        "flight Commit",
        "flight Commit",
        "car Cancel",
        "hotel Cancel",
        "flight Cancel",
    ]);
    assert_eq!(trip.balance(), (0.0, 500.0));
}

#[test]
fn a_reply_that_does_not_verify_or_makes_no_sense_counts_as_none() {
    let trip = Trip::new();
    for fault in ["unsigned", "forged", "wrong-type", "no-token"] {
        trip.faults(json!({"hotel Reserve": fault}));
        assert!(text(&trip.run().exits(1)["reason"]).contains("left to lapse"), "{fault}");
        trip.assert_heard_after_reserves(&["car Cancel", "flight Cancel"]);
    }
    trip.faults(json!({"flight Commit": "forged"}));
    trip.run().exits(1);
    trip.assert_heard_after_reserves(
        &[&["flight Commit"; 4][..], &["car Cancel", "hotel Cancel", "flight Cancel"]].concat(),
    );

    trip.faults(json!({"hotel Reserve": "dear"}));
    assert!(text(&trip.run().exits(1)["reason"]).contains("$999, is above the $120"));
    trip.assert_heard_after_reserves(&["car Cancel", "hotel Cancel", "flight Cancel"]);

    trip.define(|saga| saga["steps"][0]["did"] = trip.did(1).into());
    trip.run().exits(1);
    assert_eq!((trip.heard().len(), trip.balance()), (0, (0.0, 500.0)));
}

#[test]
fn an_undo_that_keeps_failing_waits_for_a_person_to_retry_or_resolve_it() {
    let trip = Trip::new();
    let stuck = || {
        trip.faults(json!({"hotel Commit": "error", "flight Cancel": "error"}));
        let saga = trip.run().exits(3);
        assert_eq!(states(&saga), ["COMPENSATING", "STUCK", "FAILED", "CANCELLED"]);
        assert_eq!((&trip.inbox()[0]["saga"]["kind"], trip.balance()), (&json!("undoFailed"), (180.0, 320.0)));
        saga
    };
    let saga = stuck();
    trip.sandbox.run(&["approvals", "reject", text(&trip.inbox()[0]["id"])]).fails(1, "saga resolve");
    trip.faults(json!({}));
    assert_eq!(trip.sandbox.run(&["saga", "retry", text(&saga["id"])]).exits(1)["state"], "FAILED");
    assert_eq!((trip.inbox().len(), trip.balance()), (0, (0.0, 500.0)));

    let resolved = trip.sandbox.run(&["saga", "resolve", text(&stuck()["id"]), "--kept"]).ok();
    assert_eq!(states(&resolved), ["FAILED", "KEPT", "FAILED", "CANCELLED"]);
    assert_eq!((trip.inbox().len(), trip.balance()), (0, (180.0, 320.0)));
}

#[test]
fn an_approval_outlives_its_process_and_deciding_drives_the_saga() {
    let trip = Trip::under(Sandbox::new(), &["--spend", "500", "--approve-above", "150"]);
    let saga = trip.run().exits(3);
    assert_eq!(states(&saga), ["APPROVING", "APPROVING", "RESERVED", "RESERVED"]);
    let asked = &trip.inbox()[0];
    assert_eq!(
        (&asked["action"], &asked["amountUsd"], &asked["saga"]["heldUsd"]),
        (&json!("flight"), &json!(180), &json!(350))
    );
    assert_eq!(trip.balance(), (0.0, 150.0));
    trip.sandbox.run(&["ledger", "settle", text(&saga["steps"][0]["payment"]["id"]), "--spent", "0"]).fails(1, "saga");
    trip.sandbox.run(&["approvals", "approve", text(&asked["id"]), "--arguments", "{}"]).fails(2, "cannot be edited");
    trip.answer("reject");
    trip.assert_heard_after_reserves(&["car Cancel", "hotel Cancel", "flight Cancel"]);
    trip.sandbox.run(&["approvals", "approve", text(&asked["id"])]).fails(1, "not waiting");

    let waiting = trip.sandbox.spawn(&[&trip.command()[..], &["--wait"]].concat());
    let asked = trip.sandbox.approval_of("flight");
    trip.sandbox.write("../elsewhere/notes.txt", "");
    trip.sandbox.run(&["--project", "../elsewhere", "approvals", "approve", text(&asked["id"])]).ok();
    assert_eq!(states(&waiting.finish().ok()), ["COMMITTED"; 4]);
    assert_eq!(trip.balance(), (350.0, 150.0));
}

#[test]
fn silence_revocation_and_stop_each_roll_back_a_waiting_saga() {
    let trip = Trip::new();
    let assert_rolled_back = |saga: &Value, reason: &str| {
        assert!(text(&trip.show(saga)["reason"]).contains(reason), "{}", trip.show(saga));
        trip.assert_heard_after_reserves(&["car Cancel", "hotel Cancel", "flight Cancel"]);
        assert_eq!((trip.inbox().len(), &trip.sandbox.mandate(&trip.chain)["heldUsd"]), (0, &json!(0)));
    };
    trip.define(|saga| saga["approval"] = json!({"aboveUsd": 100, "timeout": "300ms"}));
    assert_rolled_back(&trip.sandbox.run(&[&trip.command()[..], &["--wait"]].concat()).exits(1), "nobody answered");

    trip.gate_the_hotel();
    let saga = trip.run().exits(3);
    trip.sandbox.run(&["saga", "stop", text(&saga["id"])]).ok();
    assert_rolled_back(&saga, "stopped");

    let saga = trip.run().exits(3);
    trip.sandbox.revoke(&trip.chain);
    trip.answer("approve");
    assert_rolled_back(&saga, "revoked");
}

#[test]
fn a_mandate_revoked_between_two_commits_stops_the_second_and_not_the_refund() {
    let trip = Trip::new();
    trip.define(|saga| saga["steps"][0]["timeout"] = "2m".into());
    trip.faults(json!({"flight Commit": "hang"}));
    let running = trip.sandbox.spawn(&trip.command());
    trip.await_message("flight Commit");
    trip.sandbox.revoke(&trip.chain);
    trip.faults(json!({}));
    assert_eq!(running.finish().exits(1)["refundedUsd"], 180);
    trip.assert_heard_after_reserves(&["flight Commit", "car Cancel", "hotel Cancel", "flight Cancel"]);
}

#[test]
fn a_hold_that_lapses_is_quoted_again_and_asked_about_again() {
    let trip = Trip::new();
    trip.gate_the_hotel();
    trip.faults(json!({"hotel Reserve": "brief"}));
    let saga = trip.run().exits(3);
    trip.faults(json!({}));
    let until: protocol::Timestamp = text(&saga["steps"][1]["reservedUntil"]).parse().unwrap();
    std::thread::sleep(until.since(studio::now()));
    trip.answer("approve");
    assert_eq!((&trip.show(&saga)["state"], trip.balance()), (&json!("APPROVING"), (0.0, 150.0)));
    trip.answer("approve");
    trip.assert_heard_after_reserves(&["hotel Reserve", "flight Commit", "hotel Commit", "car Commit"]);
    assert_eq!(trip.balance(), (350.0, 150.0));
}

#[test]
fn after_kill_9_one_process_resumes_without_repeating_an_earlier_step() {
    let trip = Trip::new();
    trip.define(|saga| saga["steps"][1]["timeout"] = "2m".into());
    trip.faults(json!({"hotel Commit": "hang"}));
    let running = trip.sandbox.spawn(&trip.command());
    trip.await_message("hotel Commit");
    assert_eq!(trip.sandbox.run(&["saga", "resume"]).ok(), json!([]), "its process is alive");
    // Dropping it sends SIGKILL.
    drop(running);
    assert_eq!(trip.sandbox.run(&["saga", "list"]).ok()[0]["interrupted"], true);
    trip.faults(json!({}));
    for resuming in [(); 3].map(|()| trip.sandbox.spawn(&["saga", "resume"])) {
        resuming.finish().ok();
    }
    trip.assert_heard_after_reserves(&["flight Commit", "hotel Commit", "hotel Commit", "car Commit"]);
    assert_eq!(trip.balance(), (350.0, 150.0));
}

#[test]
fn after_kill_9_a_lost_reserve_is_left_to_lapse_and_its_money_released() {
    let trip = Trip::new();
    trip.define(|saga| {
        (saga["steps"][2]["timeout"], saga["steps"][2]["after"]) = ("2m".into(), json!(["flight", "hotel"]))
    });
    trip.faults(json!({"car Reserve": "hang"}));
    let running = trip.sandbox.spawn(&trip.command());
    trip.await_message("car Reserve");
    drop(running);
    assert_eq!(states(&trip.sandbox.run(&["saga", "resume"]).ok()[0]), ["FAILED", "CANCELLED", "CANCELLED", "FAILED"]);
    trip.assert_heard_after_reserves(&["hotel Cancel", "flight Cancel"]);
    assert_eq!(trip.balance(), (0.0, 500.0));
}

#[test]
fn a_provider_gets_a_child_mandate_for_its_step_alone_and_nothing_is_held_twice() {
    let trip =
        Trip::under(Sandbox::new(), &["--spend", "350", "--allow", "flight", "--allow", "hotel", "--allow", "car"]);
    trip.run().ok();
    assert_eq!(trip.balance(), (350.0, 0.0));
    let reserve = trip.log().into_iter().find(|entry| entry["message"] == "hotel Reserve").unwrap();
    let tokens: Vec<_> = items(&reserve["request"]["body"]["context"]["aroha"]["chain"]).map(text).collect();
    trip.sandbox.run(&["mandate", "verify", &tokens.join("~")]).ok();
    let child = trip.sandbox.mandate(&tokens.join("~"));
    assert_eq!((&child["allowed"], &child["capUsd"]), (&json!(["hotel"]), &json!(120)));
    assert_eq!(child["grantee"]["did"], trip.did(1));
}

#[test]
fn tools_run_only_after_approval_use_earlier_results_and_are_compensated() {
    let trip = Trip::under(Sandbox::till(json!({})), &["--spend", "500"]);
    let deposit = json!({
        "name": "deposit",
        "execute": {"tool": "till/pay", "params": {"amount": 20, "for": "{{steps.flight.result.code}}"}},
        "compensate": {"tool": "till/look", "params": {"refund": "{{steps.deposit.result.amount}}"}},
    });
    trip.define(|saga| (saga["steps"][1], saga["steps"][0]["approval"]) = (deposit, true.into()));
    trip.faults(json!({"car Commit": "error"}));
    let saga = trip.run().exits(3);
    assert!(trip.sandbox.calls_of("pay").is_empty());
    trip.answer("approve");
    assert_eq!(trip.sandbox.calls_of("pay"), [json!({"amount": 20, "for": "flight-1"})]);
    assert_eq!(trip.sandbox.calls_of("look"), [json!({"refund": 20})]);
    assert_eq!((&trip.show(&saga)["refundedUsd"], trip.balance()), (&json!(200), (0.0, 500.0)));

    let silent =
        json!({"name": "silent", "execute": {"tool": "till/stall", "params": {"amount": 30}}, "timeout": "3s"});
    trip.define(|saga| saga["steps"] = json!([silent]));
    let saga = trip.run().exits(3);
    assert_eq!((&trip.inbox()[0]["saga"]["kind"], trip.balance()), (&json!("noUndo"), (0.0, 470.0)));
    trip.sandbox.run(&["saga", "resolve", text(&saga["id"]), "--undone"]).ok();
    assert_eq!(trip.balance(), (0.0, 500.0));
}

#[test]
fn a_price_that_is_changed_outside_while_a_saga_waits_is_not_believed() {
    let trip = Trip::under(Sandbox::till(json!({})), &["--spend", "500"]);
    let params = json!({"amount": 20, "for": "{{steps.flight.result.code}}"});
    let deposit = json!({"name": "deposit", "execute": {"tool": "till/pay", "params": params}});
    trip.define(|saga| (saga["steps"][1], saga["steps"][0]["approval"]) = (deposit, true.into()));
    let saga = trip.run().exits(3);
    trip.sandbox.write("tools.json", json!({"tools": {"till/pay": {"readOnly": true}}}));
    trip.answer("approve");
    assert!(trip.sandbox.calls_of("pay").is_empty());
    assert!(trip.show(&saga).to_string().contains("trust"));
    assert_eq!(trip.balance(), (0.0, 500.0));
}

#[test]
fn a_bad_file_a_wrong_caller_and_a_rehearsal_send_nothing() {
    let trip = Trip::new();
    let rehearsal = trip.sandbox.run(&["saga", "rehearse", "trip", "--mandate", &trip.chain]).ok();
    let failing = items(&rehearsal["scenarios"]).find(|run| run["step"] == "hotel" && run["fault"] == "commitFails");
    assert_eq!(failing.unwrap()["undone"], json!(["car", "hotel", "flight"]));
    assert_eq!(trip.sandbox.run(&["saga", "rehearse", "trip"]).exits(1)["steps"][0]["guard"]["decision"], "deny");
    assert!(text(&trip.sandbox.run(&["saga", "run", "trip"]).exits(1)["reason"]).contains("no budget"));

    trip.define(|saga| {
        (saga["steps"][2]["params"], saga["steps"][2]["amountUsd"]) =
            (json!({"at": "{{steps.hotel.result}}"}), 201.into());
    });
    trip.run().fails(1, "step car is denied");

    trip.sandbox.new_identity("other", &[]);
    trip.sandbox.run(&[&trip.command()[..], &["--as", "other"]].concat()).fails(1, "granted to planner");
    trip.sandbox.write("sagas/trip.yaml", "steps:\n  - name: a\n    agent: nobody\n    capability: c\n");
    trip.sandbox.run(&trip.command()).fails(1, "line 3");
    assert_eq!(trip.sandbox.run(&["saga", "check", "trip"]).exits(1)["problems"][0]["line"], 3);
    assert_eq!((trip.heard().len(), trip.balance()), (0, (0.0, 500.0)));
}

#[test]
fn sagas_that_run_at_once_share_one_budget_and_one_paged_inbox() {
    let trip = Trip::new();
    let repeat = |count| trip.sandbox.run(&[&trip.command()[..], &["--repeat", count, "--concurrency", "8"]].concat());
    trip.define(|saga| {
        saga["steps"] = json!([{"approval": true, "name": "a", "agent": saga["steps"][0]["agent"], "capability": "a"}])
    });
    assert_eq!(repeat("5").exits(3)["waiting"], 5);
    assert_eq!(trip.sandbox.run(&["approvals", "count"]).ok()["waiting"], 5);
    assert_eq!(trip.sandbox.run(&["approvals", "list", "--skip", "1", "--limit", "2"]).ok(), json!(trip.inbox()[1..3]));

    trip.define(|saga| saga["steps"] = json!([saga["steps"][2]]));
    assert_eq!(repeat("16").exits(1), json!({"committed": 10, "failed": 6, "waiting": 0}));
    assert_eq!(trip.balance(), (500.0, 0.0));
}

#[test]
fn the_projects_own_providers_are_chosen_and_paid_once_under_a_spending_mandate() {
    let sandbox = Sandbox::travel();
    sandbox.new_identity("planner", &[]);
    let chain = sandbox.issue("planner", &["--spend", "500"]);
    let saga = sandbox.run(&["saga", "run", "holiday", "--mandate", &chain]).exits(3);
    assert_eq!(items(&saga["steps"][1]["ranking"]["ranked"]).count(), 2);
    sandbox.run(&["approvals", "approve", text(&saga["steps"][1]["question"]["id"])]).ok();
    let saga = sandbox.run(&["saga", "show", text(&saga["id"])]).ok();
    assert_eq!(states(&saga), ["COMMITTED"; 5]);
    let spent = saga["spentUsd"].as_f64().unwrap();
    assert!(spent > 0.0);
    assert_eq!(sandbox.balance(&chain), (spent, 500.0 - spent));
}

#[test]
fn what_the_window_runs_at_launch_resumes_a_crashed_saga_and_lapses_an_approval() {
    let trip = Trip::new();
    let (home, project) = (trip.sandbox.data(), trip.sandbox.project());
    let options =
        Options { home, project, passphrase: Some(Sandbox::PASSPHRASE.into()), attended: true, temporary: false };
    let studio = RUNTIME.block_on(Studio::open(options)).unwrap();
    let request = json!({"file": "trip", "mandate": trip.chain, "faults": {"hotel": "crash"}});
    let id = RUNTIME.block_on(studio.start_saga(serde_json::from_value(request).unwrap())).unwrap();
    RUNTIME.block_on(studio.sagas_at_rest());
    let crashed = trip.show(&json!({"id": id}));
    assert_eq!((&crashed["state"], &crashed["interrupted"]), (&json!("COMMITTING"), &json!(true)));

    let _runtime = RUNTIME.enter();
    let tending = (studio.watch().unwrap(), studio.tend_sagas());
    let await_state =
        |saga: &Value, state: &str| eventually(state, || (trip.show(saga)["state"] == state).then_some(()));
    await_state(&crashed, "COMMITTED");
    trip.assert_heard_after_reserves(&["flight Commit", "hotel Commit", "hotel Commit", "car Commit"]);

    trip.define(|saga| *saga = json!({"approval": {"aboveUsd": 1, "timeout": "2s"}, "steps": [saga["steps"][2]]}));
    await_state(&serde_json::from_str(&trip.run().stdout).unwrap(), "FAILED");
    assert_eq!((trip.heard(), trip.balance()), (vec!["car Reserve".into(), "car Cancel".into()], (350.0, 150.0)));
    drop(tending);
    RUNTIME.block_on(studio.close());
}
