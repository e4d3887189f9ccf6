//! Runs the real state machine against make-believe providers, once with no fault and once for each single fault.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use protocol::{Did, SecretKey, Timestamp, Usd};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{Command, Effect, Event, Failure, FailureKind, Held, Money, Plan, Provider, Reply, Report, Reservation};
use super::{Saga, SagaState, StepState, Target, Work};

/// A run takes time in the square of its steps. Past this, faults are tried at the first steps only.
const EFFORT: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "SagaFault")]
pub enum Fault {
    ReserveFails,
    /// The provider acts, and no answer ever comes.
    ReserveHangs,
    /// The process ends after sending, and is started again.
    ReserveCrashes,
    Rejected,
    CommitFails,
    CommitHangs,
    CommitCrashes,
    /// The last step's Commit gets no answer, and then this step's undo fails every time.
    UndoFails,
}

/// Steps are named in the order that things happened to them.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "SagaScenario")]
pub struct Scenario {
    /// Both are absent in the run with no fault.
    pub step: Option<String>,
    pub fault: Option<Fault>,
    /// `COMPENSATING` means that it waits for a person.
    pub state: SagaState,
    pub error: Option<String>,
    pub undone: Vec<String>,
    /// What stays done, or may have, at the end.
    pub stays: Vec<String>,
    pub needs_person: Vec<String>,
    pub spent_usd: Usd,
    pub held_usd: Usd,
}

/// `rulings` has what the guard says to each step. Every question is answered yes, unless the fault is a rejection.
pub fn rehearse(plan: &Plan, rulings: &[Result<Held, Failure>], now: Timestamp) -> Vec<Scenario> {
    // No result is known, so nothing can refer to one. Only an undo's use of its own result changes an outcome.
    let mut plan = plan.clone();
    for step in &mut plan.steps {
        if let Target::Tool { undo: Some(undo), .. } = &mut step.target {
            let own = format!("steps.{}.result", step.name);
            let uses_own = super::references::all_in(&undo.params).iter().any(|inside| inside.starts_with(&own));
            undo.params = if uses_own { format!("{{{{{own}}}}}").into() } else { Value::Null };
        }
    }
    let stage = Stage { plan: Arc::new(plan), rulings, now, did: Did::from_key(&SecretKey::generate().public()) };
    let mut scenarios = vec![stage.play(None).0];
    for index in 0..rulings.len().min(EFFORT / rulings.len().max(1).pow(2)).max(1) {
        use Fault::*;
        let faults =
            [ReserveFails, ReserveHangs, ReserveCrashes, Rejected, CommitFails, CommitHangs, CommitCrashes, UndoFails];
        let played = faults.into_iter().map(|fault| stage.play(Some((index, fault))));
        scenarios.extend(played.filter(|(_, was_reached)| *was_reached).map(|(scenario, _)| scenario));
    }
    scenarios
}

struct Stage<'a> {
    plan: Arc<Plan>,
    rulings: &'a [Result<Held, Failure>],
    now: Timestamp,
    did: Did,
}

impl Stage<'_> {
    /// Also says whether the saga came to the point where the fault lies.
    fn play(&self, fault: Option<(usize, Fault)>) -> (Scenario, bool) {
        let mut saga = Saga::from_entries(self.plan.clone(), []);
        let (mut undone, mut was_reached) = (Vec::new(), false);
        let mut queue: VecDeque<Command> = saga.apply([Event::Begin], self.now).into();
        while let Some(command) = queue.pop_front() {
            let (index, own) = (command.step, fault.filter(|(step, _)| *step == command.step).map(|(_, fault)| fault));
            let failed = |kind: FailureKind, message| vec![Event::Report(index, Report::Failed(kind.because(message)))];
            let sets_up_undo = matches!(fault, Some((_, Fault::UndoFails))) && index + 1 == self.rulings.len();
            let faulty = match (command.work, own) {
                (Work::Reserve, Some(Fault::ReserveFails))
                | (Work::Commit, Some(Fault::CommitFails))
                | (Work::Undo, Some(Fault::UndoFails)) => Some(failed(FailureKind::Refused, "it was refused")),
                (Work::Reserve, Some(Fault::ReserveHangs)) | (Work::Commit, Some(Fault::CommitHangs)) => {
                    Some(failed(FailureKind::Unknown, "no answer came"))
                }
                (Work::Reserve, Some(Fault::ReserveCrashes)) | (Work::Commit, Some(Fault::CommitCrashes))
                    if !was_reached =>
                {
                    queue.clear();
                    Some(vec![Event::Begin])
                }
                (Work::Ask, Some(Fault::Rejected)) if command.record.state == StepState::Approving => Some(vec![
                    Event::Report(index, Report::Done),
                    Event::Reply(index, Reply::Refused("rejected".into())),
                ]),
                _ => None,
            };
            was_reached |= faulty.is_some();
            if command.work == Work::Undo && faulty.is_none() {
                undone.push(index);
            }
            let events = faulty.unwrap_or_else(|| match command.work {
                Work::Commit if sets_up_undo => failed(FailureKind::Unknown, "no answer came"),
                Work::Ask if command.record.state == StepState::Approving => {
                    vec![Event::Report(index, Report::Done), Event::Reply(index, Reply::Approved("a person".into()))]
                }
                _ => vec![Event::Report(index, self.answer(&command))],
            });
            queue.extend(saga.apply(events, self.now));
        }
        (self.scenario(&saga, fault, undone), was_reached)
    }

    fn answer(&self, command: &Command) -> Report {
        match command.work {
            Work::Quote => {
                let (name, url, key, wants_bearer, shares_ledger, ranking) = Default::default();
                let did = self.did.clone();
                Report::Quoted(Box::new(Provider { name, did, url, key, wants_bearer, shares_ledger, ranking }))
            }
            Work::Hold => self.rulings[command.step].clone().map_or_else(Report::Failed, Report::Held),
            Work::Reserve => {
                let reservation = Reservation { token: String::new(), expires_at: self.now + Duration::from_secs(1) };
                Report::Reserved { reservation, price: None }
            }
            Work::Commit => Report::Committed { result: Value::Null, price: None },
            _ => Report::Done,
        }
    }

    fn scenario(&self, saga: &Saga, fault: Option<(usize, Fault)>, undone: Vec<usize>) -> Scenario {
        let name = |index: usize| self.plan.steps[index].name.clone();
        let steps = || saga.steps().iter().enumerate();
        let total = |money| {
            let paying = saga.steps().iter().filter(|step| step.money == Some(money));
            paying.fold(Usd::ZERO, |total, step| total + step.cost())
        };
        let stays = steps().filter(|(_, step)| step.effect != Effect::None && !step.read_only);
        Scenario {
            step: fault.map(|(index, _)| name(index)),
            fault: fault.map(|(_, fault)| fault),
            state: saga.state(),
            error: saga.failure().map(str::to_owned),
            undone: undone.into_iter().map(name).collect(),
            stays: stays.map(|(index, _)| name(index)).collect(),
            needs_person: steps().filter(|(_, step)| step.question.is_some()).map(|(index, _)| name(index)).collect(),
            spent_usd: total(Money::Spent),
            held_usd: total(Money::Held),
        }
    }
}
