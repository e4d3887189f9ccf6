use orchestration::saga::{Fault, Held, SagaState, Scenario, rehearse};
use protocol::{Timestamp, Usd};

use super::*;

/// With a guard that allows each step, except that it asks about the capability `asked`.
fn scenarios(text: &str) -> Vec<Scenario> {
    let plan = plan(text);
    let rulings = plan.steps.iter().map(|step| {
        let question = (step.call().action == "asked").then(|| "the mandate asks".to_owned());
        Ok(Held { amount: step.amount.unwrap_or_default(), question, read_only: false })
    });
    rehearse(&plan, &rulings.collect::<Vec<_>>(), Timestamp::from_millis(0))
}

fn under<'a>(scenarios: &'a [Scenario], step: &str, fault: Fault) -> Option<&'a Scenario> {
    scenarios.iter().find(|run| run.step.as_deref() == Some(step) && run.fault == Some(fault))
}

#[test]
fn a_rule_answers_the_files_gates_and_never_the_mandates() {
    let text = "approval:
  aboveUsd: 100
  rules: [{decision: approve, atMostUsd: 200}, {decision: reject, aboveUsd: 1000}]
steps:
  - {name: cheap, capability: c, amountUsd: 100}
  - {name: ruled, capability: c, amountUsd: 200}
  - {name: flagged, capability: c, approval: true}
  - {name: dear, capability: c, amountUsd: 200.01}
  - {name: mandated, capability: asked}";
    let runs = scenarios(text);
    let asked: Vec<_> =
        runs.iter().filter(|run| run.fault == Some(Fault::Rejected)).flat_map(|run| &run.step).collect();
    assert_eq!(asked, ["dear", "mandated"]);
    let rejected = &scenarios(&text.replace("200.01", "1001"))[0];
    assert_eq!((rejected.state, rejected.undone.len()), (SagaState::Failed, 0));
    assert_eq!(rejected.error.as_deref(), Some("dear: rejected by approval rule 2"));
}

#[test]
fn a_rehearsal_shows_the_undo_order_and_what_a_step_with_no_undo_leaves() {
    let runs = scenarios(
        "steps:
  - {name: flight, capability: c, amountUsd: 180}
  - {name: email, execute: {tool: s/send}, amountUsd: 1}
  - {name: event, execute: {tool: s/add}, compensate: {tool: s/remove, params: {id: '{{steps.event.result.id}}'}}}
  - {name: hotel, capability: c, amountUsd: 120}",
    );
    assert_eq!((runs[0].state, runs[0].spent_usd), (SagaState::Committed, Usd::from_micros(301_000_000)));
    let early = under(&runs, "hotel", Fault::ReserveFails).unwrap();
    assert_eq!((early.state, early.stays.len(), early.held_usd), (SagaState::Failed, 0, Usd::ZERO));
    let late = under(&runs, "hotel", Fault::CommitHangs).unwrap();
    assert_eq!(late.undone, ["hotel", "event", "flight"]);
    assert_eq!((late.state, &late.needs_person), (SagaState::Compensating, &vec!["email".to_owned()]));
    assert_eq!(late.spent_usd, Usd::from_micros(1_000_000));
    assert_eq!(under(&runs, "event", Fault::CommitCrashes).unwrap().needs_person, ["email", "event"]);
    assert_eq!(under(&runs, "flight", Fault::CommitCrashes).unwrap().state, SagaState::Committed);
}
