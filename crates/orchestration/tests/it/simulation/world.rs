//! A disk, a ledger, an inbox and providers, which check each thing that is done to them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Poll;
use std::time::Duration;

use authority::SagaQuestionKind;
use orchestration::saga::{Command, Entry, Event, FailureKind, Held, Plan, Provider, Reply, Report, Reservation};
use orchestration::saga::{Saga, SagaState, StepState, Target, Work, World};
use protocol::{Timestamp, Usd};
use serde_json::json;

const SAGA: &str = "saga";
/// The guard wants a person to approve this amount.
const ASKED_ABOUT: i64 = 30_000_000;

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % bound
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        count > 0 && self.below(count) == 0
    }
}

pub struct Crash;

pub struct Simulated(Mutex<State>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Held,
    Taken,
    Gone,
}

struct State {
    name: String,
    plan: Arc<Plan>,
    dice: Dice,
    /// One message in this many meets each kind of trouble. With 0, none does.
    flakiness: u64,
    /// The same, for denials, short holds and rejections.
    mishaps: u64,
    crashes: Vec<u64>,
    crash_points: u64,
    is_down: bool,
    clock: Timestamp,
    decided_at: Timestamp,
    log: Vec<Entry>,
    intents: Vec<Option<Work>>,
    payments: BTreeMap<String, (Stage, Usd)>,
    inbox: BTreeMap<String, Option<Reply>>,
    /// By step and attempt.
    approved: BTreeSet<(usize, u32)>,
    /// A hold's token is its place here.
    holds: Vec<(usize, Stage, Timestamp)>,
    /// For a tool's step, how many times it stands done.
    executed: Vec<u32>,
    /// Copies of messages that are still on their way.
    strays: Vec<Command>,
}

impl Simulated {
    pub fn new(plan: Arc<Plan>, seed: u64, flakiness: u64, crashes: Vec<u64>) -> Self {
        let (log, payments, inbox, approved, holds, strays) = Default::default();
        let (count, clock) = (plan.steps.len(), Timestamp::from_millis(0));
        Self(Mutex::new(State {
            name: format!("seed {seed}, crashes at {crashes:?}"),
            plan,
            dice: Dice(!seed),
            flakiness,
            mishaps: 5,
            crashes,
            crash_points: 0,
            is_down: false,
            clock,
            decided_at: clock,
            log,
            intents: vec![None; count],
            payments,
            inbox,
            approved,
            holds,
            executed: vec![0; count],
            strays,
        }))
    }

    pub fn without_mishaps(self) -> Self {
        self.state().mishaps = 0;
        self
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn name(&self) -> String {
        self.state().name.clone()
    }

    pub fn log(&self) -> Vec<Entry> {
        self.state().log.clone()
    }

    pub fn crash_points(&self) -> u64 {
        self.state().crash_points
    }

    pub fn restart(&self) {
        let mut state = self.state();
        let downtime = Duration::from_secs(if state.dice.one_in(6) { 3600 } else { 1 });
        (state.is_down, state.clock) = (false, state.clock + downtime);
    }

    pub fn replies(&self, saga: &Saga) -> Vec<Event> {
        let state = self.state();
        let asking = saga.steps().iter().enumerate().filter(|(_, step)| step.question.is_some());
        asking
            .filter_map(|(index, step)| {
                Some(Event::Reply(index, state.inbox.get(&step.question_id(SAGA, index))?.clone()?))
            })
            .collect()
    }

    pub fn answer_a_question(&self, saga: &Saga) {
        let state = &mut *self.state();
        let asking =
            saga.steps().iter().enumerate().find_map(|(index, step)| Some((index, step, step.question.as_ref()?)));
        let (index, step, question) = asking.unwrap_or_else(|| panic!("{}: it waits, and asks nothing", state.name));
        let id = step.question_id(SAGA, index);
        assert!(matches!(state.inbox.get(&id), Some(None)), "{}: its question is not in the inbox", state.name);
        state.clock = state.clock + Duration::from_secs(20);
        let reply = match question.kind {
            SagaQuestionKind::Approval if state.dice.one_in(state.mishaps) => Reply::Refused("no".to_owned()),
            SagaQuestionKind::Approval => {
                state.approved.insert((index, step.attempt));
                Reply::Approved("Ana".to_owned())
            }
            SagaQuestionKind::UndoFailed if state.dice.one_in(2) => Reply::Retry,
            _ => {
                // The person looks once the network is quiet.
                state.strays.clear();
                if state.times_taken(index) > 0 {
                    Reply::Kept("Ana".to_owned())
                } else {
                    Reply::Undone("Ana".to_owned())
                }
            }
        };
        state.inbox.insert(id, Some(reply));
    }

    pub fn check_ending(&self, saga: &Saga) {
        let state = &mut *self.state();
        std::mem::take(&mut state.strays).iter().for_each(|stray| drop(state.deliver(stray)));
        let (name, mut taken) = (&state.name, Usd::ZERO);
        for (index, step) in saga.steps().iter().enumerate() {
            let should_stand = saga.state() == SagaState::Committed || step.state == StepState::Kept;
            assert_eq!(state.times_taken(index), u32::from(should_stand), "{name}: step {index}: {step:?}");
            taken = taken + if should_stand { state.amount(index) } else { Usd::ZERO };
        }
        let total = |stage| state.payments.values().filter(|it| it.0 == stage).fold(Usd::ZERO, |sum, it| sum + it.1);
        assert_eq!((total(Stage::Taken), total(Stage::Held)), (taken, Usd::ZERO), "{name}: spent and held");
        assert!(state.inbox.values().all(Option::is_some), "{name}: a question outlives its saga");
    }

    /// Lets other commands overtake this one.
    async fn dawdle(&self) {
        let mut turns = self.state().dice.below(3);
        let wait = |context: &mut std::task::Context| {
            context.waker().wake_by_ref();
            turns.checked_sub(1).map(|left| turns = left).map_or(Poll::Ready(()), |()| Poll::Pending)
        };
        std::future::poll_fn(wait).await;
    }
}

impl State {
    fn between_crash_points<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> Result<T, Crash> {
        let survive = |state: &mut Self| {
            state.is_down |= state.crashes.contains(&state.crash_points);
            state.crash_points += 1;
            if state.is_down { Err(Crash) } else { Ok(()) }
        };
        survive(self)?;
        let outcome = act(self);
        survive(self).map(|()| outcome)
    }

    fn amount(&self, step: usize) -> Usd {
        self.plan.steps[step].amount.unwrap_or_default()
    }

    fn times_taken(&self, step: usize) -> u32 {
        self.executed[step] + self.holds.iter().filter(|hold| (hold.0, hold.1) == (step, Stage::Taken)).count() as u32
    }

    fn act(&mut self, command: &Command, decided_at: Timestamp) -> Report {
        let (index, record, name) = (command.step, &command.record, self.name.clone());
        let (payment, question) = (record.payment_id(SAGA, index), record.question_id(SAGA, index));
        let amount = self.amount(index);
        assert!(command.work == Work::Quote || self.intents[index] == Some(command.work), "{name}: no intent on disk");
        match command.work {
            Work::Quote => {
                let (name, url, key, wants_bearer, shares_ledger, ranking) = Default::default();
                let did = "did:aroha:test:provider".to_owned().try_into().unwrap();
                return Report::Quoted(Box::new(Provider {
                    name,
                    did,
                    url,
                    key,
                    wants_bearer,
                    shares_ledger,
                    ranking,
                }));
            }
            Work::Hold if self.dice.one_in(self.mishaps * 8) => return failed(FailureKind::Denied),
            Work::Hold => {
                assert!(command.params.is_ok(), "{name}: {:?}", command.params);
                if amount > Usd::ZERO {
                    assert_eq!(self.payments.entry(payment).or_insert((Stage::Held, amount)).0, Stage::Held, "{name}");
                }
                let question = (amount.micros() == ASKED_ABOUT).then(String::new);
                return Report::Held(Held { amount, question, read_only: false });
            }
            Work::Ask => drop(self.inbox.entry(question).or_default()),
            Work::Withdraw => drop(self.inbox.remove(&question)),
            Work::Spend => {
                let before = self.payments.insert(payment, (Stage::Taken, record.cost()));
                assert!(matches!(before, Some((Stage::Held | Stage::Taken, _))), "{name}: spent without a hold");
            }
            Work::GiveBack => drop(self.payments.entry(payment).and_modify(|payment| payment.0 = Stage::Gone)),
            Work::Commit => {
                let is_gated = self.plan.steps[index].approval || amount.micros() == ASKED_ABOUT;
                assert!(!is_gated || self.approved.contains(&(index, record.attempt)), "{name}: not approved");
                assert!(amount == Usd::ZERO || self.payments[&payment].0 == Stage::Held, "{name}: no money is held");
                assert!(record.reservation.iter().all(|hold| hold.expires_at > decided_at), "{name}: it has lapsed");
                assert!(index == 0 || self.times_taken(index - 1) == 1, "{name}: out of order");
                return self.send(command);
            }
            Work::Reserve | Work::Undo => return self.send(command),
        }
        Report::Done
    }

    fn send(&mut self, command: &Command) -> Report {
        self.clock = self.clock + command.delay + Duration::from_millis(10);
        if let Some(stray) = self.strays.pop_if(|_| self.dice.one_in(2)) {
            self.deliver(&stray);
        }
        let trouble = if self.dice.one_in(self.flakiness / 4) { self.dice.below(8) } else { u64::MAX };
        // A tool's server is on a pipe, which neither repeats nor reorders.
        if trouble <= 1 && !self.plan.steps[command.step].is_tool() {
            self.strays.push(command.clone());
        }
        match trouble {
            0 | 2 => failed(FailureKind::Unknown),
            3 | 4 => failed(FailureKind::Busy),
            5 => failed(FailureKind::Refused),
            6 => (self.deliver(command), failed(FailureKind::Unknown)).1,
            _ => self.deliver(command),
        }
    }

    fn deliver(&mut self, command: &Command) -> Report {
        let (index, committed) = (command.step, Report::Committed { result: json!({"code": 7}), price: None });
        if let Target::Tool { idempotent, .. } = self.plan.steps[index].target {
            if command.work == Work::Undo {
                self.executed[index] = 0;
                return Report::Done;
            }
            assert!(idempotent || self.executed[index] == 0, "{}: a tool ran twice", self.name);
            self.executed[index] = 1;
            return committed;
        }
        if command.work == Work::Reserve {
            let expires_at =
                self.clock + if self.dice.one_in(self.mishaps) { Duration::from_secs(10) } else { command.hold };
            self.holds.push((index, Stage::Held, expires_at));
            let reservation = Reservation { token: (self.holds.len() - 1).to_string(), expires_at };
            return Report::Reserved { reservation, price: Some(self.amount(index)) };
        }
        let token: usize = command.record.reservation.as_ref().unwrap().token.parse().unwrap();
        let (_, stage, expires_at) = &mut self.holds[token];
        let (report, next) = match (command.work, *stage) {
            (Work::Undo, _) => (Report::Done, Stage::Gone),
            (_, Stage::Gone) => (failed(FailureKind::NoSuchHold), Stage::Gone),
            (_, Stage::Held) if *expires_at <= self.clock => (failed(FailureKind::Lapsed), Stage::Held),
            _ => (committed, Stage::Taken),
        };
        *stage = next;
        report
    }
}

fn failed(kind: FailureKind) -> Report {
    Report::Failed(kind.because("simulated"))
}

impl World for Simulated {
    type Error = Crash;

    fn now(&self) -> Timestamp {
        let mut state = self.state();
        state.decided_at = state.clock;
        state.clock
    }

    async fn write(&self, entry: Entry, _: Option<&Saga>) -> Result<(), Crash> {
        self.state().between_crash_points(|state| {
            entry.steps.iter().for_each(|(index, step)| state.intents[*index] = step.doing);
            state.log.push(entry);
        })
    }

    fn perform(&self, command: Command) -> impl Future<Output = Result<Report, Crash>> + Send {
        let decided_at = self.state().decided_at;
        async move {
            self.dawdle().await;
            let report = self.state().between_crash_points(|state| state.act(&command, decided_at))?;
            self.dawdle().await;
            Ok(report)
        }
    }

    async fn linger(&self) {
        self.dawdle().await;
    }
}
