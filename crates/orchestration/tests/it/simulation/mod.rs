//! Seeded sagas against providers that fail, lose and repeat messages, with a crash before and after every write.

mod world;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::executor::block_on;
use orchestration::saga::{Plan, Saga, SagaState, StepState, drive};
use serde_json::json;

use self::world::{Dice, Simulated};
use super::{many_steps, plan};

const SEEDS: u64 = 60;

fn random_plan(dice: &mut Dice) -> Arc<Plan> {
    let step = |index: u64| {
        let mut step =
            json!({"name": format!("s{index}"), "amountUsd": dice.below(4) * 10, "approval": dice.one_in(4)});
        let earlier = format!("s{}", dice.below(index.max(1)));
        let uses_result = index > 0 && dice.one_in(4);
        let params =
            if uses_result { json!({"code": format!("{{{{steps.{earlier}.result.code}}}}")}) } else { json!({}) };
        if index > 0 && dice.one_in(4) {
            step["after"] = json!([earlier]);
        }
        if dice.one_in(3) {
            (step["execute"], step["idempotent"]) = (json!({"tool": "s/do", "params": params}), dice.one_in(2).into());
            if !dice.one_in(4) {
                step["compensate"] = json!({"tool": "s/undo"});
            }
        } else {
            (step["capability"], step["params"]) = ("book".into(), params);
        }
        step
    };
    plan(&json!({"steps": (0..3).map(step).collect::<Vec<_>>()}).to_string()).into()
}

/// Drives until the saga has ended, with a person who answers each question, and truthfully what became of a step.
fn play(plan: &Arc<Plan>, world: &Simulated) -> Saga {
    for _ in 0..200 {
        let mut saga = Saga::from_entries(plan.clone(), world.log());
        let news = world.replies(&saga);
        if block_on(drive(&mut saga, world, news)).is_err() {
            world.restart();
        } else if saga.state().has_ended() {
            world.check_ending(&Saga::from_entries(plan.clone(), world.log()));
            return saga;
        } else {
            world.answer_a_question(&saga);
        }
    }
    panic!("{}: the saga never ends", world.name());
}

#[test]
fn every_saga_is_all_or_nothing_or_visibly_waiting_wherever_it_crashes() {
    let mut seen = BTreeMap::<&str, u32>::new();
    for seed in 0..SEEDS {
        let mut dice = Dice(seed);
        let plan = random_plan(&mut dice);
        let mut run = |crashes: Vec<u64>| {
            let world = Simulated::new(plan.clone(), seed, seed % 3 * 8, crashes);
            let saga = play(&plan, &world);
            for (what, happened) in [
                ("committed", saga.state() == SagaState::Committed),
                ("failed", saga.state() == SagaState::Failed),
                ("kept by a person", saga.steps().iter().any(|step| step.state == StepState::Kept)),
                ("quoted again", saga.steps().iter().any(|step| step.attempt > 0)),
                ("asked again", saga.steps().iter().any(|step| step.attempt > 0 && step.questions_asked > 1)),
            ] {
                *seen.entry(what).or_default() += u32::from(happened);
            }
            world.crash_points()
        };
        for first in 0..run(Vec::new()) {
            run(vec![first]);
            run(vec![first, first + 1 + dice.below(4), first + 5 + dice.below(12)]);
        }
    }
    assert!(seen.values().all(|count| *count >= 20), "the seeds no longer reach every outcome: {seen:?}");
}

#[test]
fn what_is_written_grows_with_the_steps_and_not_with_their_square() {
    let bytes_for_each_step = |count: usize| {
        let plan = Arc::new(plan(&many_steps(count)));
        let world = Simulated::new(plan.clone(), 0, 0, Vec::new()).without_mishaps();
        assert_eq!(play(&plan, &world).state(), SagaState::Committed);
        serde_json::to_string(&world.log()).unwrap().len() / count
    };
    assert!(bytes_for_each_step(1000) < 2 * bytes_for_each_step(10));
}
