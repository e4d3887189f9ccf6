//! State and an event in, commands out. No I/O, and time is an argument.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use authority::SagaQuestionKind;
use protocol::{Timestamp, Usd};
use serde_json::Value;

use super::references::{self, Reference};
use super::{Call, Effect, Entry, Money, Note, Plan, Provider, Question, Reservation};
use super::{SagaState, StepRecord, StepState, Target, Work};

const RETRIES: u32 = 3;
const FIRST_DELAY: Duration = Duration::from_millis(200);
const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// Unless the file says otherwise, all the tries at one message end within this.
const PATIENCE: Duration = Duration::from_millis(9500);
const SHORTEST_TRY: Duration = Duration::from_millis(500);
/// A tool's server may have to start first.
const TOOL_TIMEOUT: Duration = Duration::from_secs(30);
const HOLD: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Saga {
    pub(super) plan: Arc<Plan>,
    pub(super) steps: Vec<StepRecord>,
    pub(super) failure: Option<String>,
    state: SagaState,
    pub(super) now: Timestamp,
    changed: BTreeSet<usize>,
    notes: Vec<Note>,
    commands: Vec<Command>,
}

#[derive(Debug)]
pub enum Event {
    /// Starts the saga, or picks it up. Whatever was under way has an unknown outcome.
    Begin,
    Stop(String),
    /// How a command went.
    Report(usize, Report),
    /// What became of the step's open question.
    Reply(usize, Reply),
}

#[derive(Debug)]
pub enum Report {
    Quoted(Box<Provider>),
    Held(Held),
    Reserved { reservation: Reservation, price: Option<Usd> },
    Committed { result: Value, price: Option<Usd> },
    Done,
    Failed(Failure),
}

#[derive(Clone, Debug)]
pub struct Held {
    pub amount: Usd,
    /// Why the guard wants a person to approve it.
    pub question: Option<String>,
    pub read_only: bool,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// It was not tried: the guard, a person or this Studio would not let it be.
    Denied,
    /// It had no effect, and another try would fare no better.
    Refused,
    /// It had no effect, and is worth another try.
    Busy,
    /// The provider says that the hold ran out before it was committed.
    Lapsed,
    /// The provider knows no such hold.
    NoSuchHold,
    Unknown,
}

/// Each names the person who gave it, or says why nobody did.
#[derive(Clone, Debug)]
pub enum Reply {
    Approved(String),
    Refused(String),
    Retry,
    Undone(String),
    Kept(String),
}

#[derive(Clone, Debug)]
pub struct Command {
    pub step: usize,
    pub work: Work,
    pub record: StepRecord,
    /// The parameters of the step, or of its undo, or why they cannot be worked out.
    pub params: Result<Value, String>,
    /// How long to wait first, and then for an answer.
    pub delay: Duration,
    pub timeout: Duration,
    /// How long a provider is asked to hold.
    pub hold: Duration,
}

impl FailureKind {
    pub fn because(self, message: impl ToString) -> Failure {
        Failure { kind: self, message: message.to_string() }
    }
}

impl Saga {
    /// A new saga has no entries.
    pub fn from_entries(plan: Arc<Plan>, entries: impl IntoIterator<Item = Entry>) -> Self {
        let (failure, state, changed, notes, commands) = Default::default();
        let (steps, now) = (vec![StepRecord::default(); plan.steps.len()], Timestamp::from_millis(0));
        let mut saga = Self { plan, steps, failure, state, now, changed, notes, commands };
        for entry in entries {
            (saga.state, saga.failure) = (entry.state, entry.failure);
            for (index, record) in entry.steps {
                saga.steps.get_mut(index).into_iter().for_each(|step| *step = record.clone());
            }
        }
        saga
    }

    /// Events that come together are applied together. [`Saga::take_entry`] must reach the disk before any of the
    /// commands, except a quote, is carried out.
    pub fn apply(&mut self, events: impl IntoIterator<Item = Event>, now: Timestamp) -> Vec<Command> {
        self.now = now;
        if self.state.has_ended() {
            return Vec::new();
        }
        for event in events {
            match event {
                Event::Begin => (0..self.steps.len()).for_each(|index| self.pick_up(index)),
                Event::Stop(reason) => self.roll_back(reason),
                Event::Report(index, report) => self.report(index, report),
                Event::Reply(index, reply) => self.reply(index, reply),
            }
        }
        if self.failure.is_none() {
            self.go_forward();
        }
        if self.failure.is_some() {
            self.go_back();
        }
        self.tend_money_and_questions();
        self.state = self.current_state();
        std::mem::take(&mut self.commands)
    }

    /// Only the steps that changed, so that what is written grows with the steps and not with their square.
    pub fn take_entry(&mut self) -> Entry {
        let steps = std::mem::take(&mut self.changed).into_iter().map(|index| (index, self.steps[index].clone()));
        let (steps, notes) = (steps.collect(), std::mem::take(&mut self.notes));
        Entry { state: self.state, failure: self.failure.clone(), steps, notes }
    }

    pub fn state(&self) -> SagaState {
        self.state
    }

    pub fn steps(&self) -> &[StepRecord] {
        &self.steps
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    pub fn params(&self, call: &Call) -> Result<Value, String> {
        references::fill(&call.params, &|reference| match reference {
            Reference::Input(name) => self.plan.inputs.get(name),
            Reference::Result(name) => {
                self.steps[self.plan.steps.iter().position(|step| step.name == name)?].result.as_ref()
            }
        })
    }

    fn pick_up(&mut self, index: usize) {
        let Some(work) = self.steps[index].doing else { return };
        self.note(index, "picked up after an interruption".to_owned());
        let (now, step) = (self.now, self.edit(index));
        (step.doing, step.tries, step.first_try_at) = (None, 0, Some(now));
        let cut_short = FailureKind::Unknown.because("the process ended before the answer came");
        match work {
            Work::Reserve => self.reserve_failed(index, cut_short),
            // A crash says nothing about the provider, so it uses up no retry.
            Work::Commit if self.can_repeat_commit(index) => self.steps[index].effect = Effect::Unknown,
            Work::Commit => self.commit_failed(index, cut_short),
            _ => {}
        }
    }

    fn report(&mut self, index: usize, report: Report) {
        let Some(work) = self.edit(index).doing.take() else { return };
        let step = &mut self.steps[index];
        if !matches!(report, Report::Failed(_)) {
            step.tries = 0;
        }
        if matches!(work, Work::Reserve | Work::Commit) {
            step.let_down = matches!(&report, Report::Failed(failure) if failure.kind != FailureKind::Denied);
        }
        match (work, report) {
            (Work::Reserve | Work::Quote, Report::Failed(failure)) => self.reserve_failed(index, failure),
            (Work::Commit, Report::Failed(failure)) => self.commit_failed(index, failure),
            (Work::Undo, Report::Failed(failure)) => self.undo_failed(index, failure),
            (_, Report::Failed(failure)) => self.fail(index, failure.message),
            (_, Report::Quoted(provider)) => step.provider = Some(*provider),
            (_, Report::Held(held)) => self.held(index, held),
            (_, Report::Reserved { reservation, price }) => self.reserved(index, reservation, price),
            (_, Report::Committed { result, price }) => self.committed(index, result, price),
            (Work::Undo, Report::Done) => self.undone(index, "undone".to_owned()),
            (Work::Ask, Report::Done) => step.question.iter_mut().for_each(|question| question.is_posted = true),
            (Work::Withdraw, Report::Done) => step.question = None,
            (Work::Spend, Report::Done) => step.money = Some(Money::Spent),
            (Work::GiveBack, Report::Done) => {
                let back = if step.money == Some(Money::Spent) { Money::Refunded } else { Money::Released };
                step.money = step.amount.map(|_| back);
            }
            (_, Report::Done) => {}
        }
    }

    fn reply(&mut self, index: usize, reply: Reply) {
        let Some(question) = self.edit(index).question.take() else { return };
        match (question.kind, reply) {
            (SagaQuestionKind::Approval, Reply::Approved(by)) => {
                let step = &mut self.steps[index];
                (step.gate, step.state) = (None, StepState::Reserved);
                self.note(index, format!("approved by {by}"));
            }
            (SagaQuestionKind::Approval, Reply::Refused(why)) => {
                self.roll_back(format!("{}: {why}", self.plan.steps[index].name));
            }
            (SagaQuestionKind::Approval, _) => self.fail(index, "its approval was not given".to_owned()),
            (_, Reply::Undone(by)) => self.undone(index, format!("{by} says that nothing of it remains")),
            (_, Reply::Kept(by)) => self.kept(index, format!("{by} says that it stands")),
            _ => self.edit(index).state = StepState::Cancelling,
        }
    }

    /// What follows from a step's own record, whichever way the saga is going.
    fn tend_money_and_questions(&mut self) {
        for index in 0..self.steps.len() {
            let step = &self.steps[index];
            let is_over = matches!(step.state, StepState::Lapsed | StepState::Cancelled | StepState::Failed);
            let work = match (&step.question, step.money) {
                _ if step.doing.is_some() => continue,
                (Some(Question { is_posted: false, .. }), _) => Work::Ask,
                (_, Some(Money::Held)) if step.effect == Effect::Done => Work::Spend,
                (_, Some(Money::Held | Money::Spent)) if is_over => Work::GiveBack,
                _ => continue,
            };
            self.start(index, work);
        }
    }

    fn current_state(&self) -> SagaState {
        let any = |test: fn(&StepRecord) -> bool| self.steps.iter().any(test);
        let is_busy = any(|step| step.doing.is_some() || step.question.is_some());
        match self.failure {
            Some(_) if is_busy => SagaState::Compensating,
            Some(_) => SagaState::Failed,
            None if !is_busy && !any(|step| step.state != StepState::Committed) => SagaState::Committed,
            None if any(|step| step.state == StepState::Approving) => SagaState::Approving,
            None if any(|step| matches!(step.state, StepState::Committing | StepState::Committed)) => {
                SagaState::Committing
            }
            None => SagaState::Reserving,
        }
    }

    pub(super) fn start(&mut self, index: usize, work: Work) {
        if self.steps[index].tries == 0 {
            self.steps[index].first_try_at = Some(self.now);
        }
        self.edit(index).doing = Some(work);
        let step = &self.plan.steps[index];
        let params = match (&step.target, work) {
            (Target::Tool { undo: Some(undo), .. }, Work::Undo) => self.params(undo),
            _ => self.params(step.call()),
        };
        let is_gated = work == Work::Reserve && self.steps.iter().any(|step| step.gate.is_some());
        let hold = step.hold.unwrap_or(if is_gated { HOLD + self.plan.approval_timeout } else { HOLD });
        let (delay, timeout) = self.timing(index);
        self.commands.push(Command {
            step: index,
            work,
            record: self.steps[index].clone(),
            params,
            delay,
            timeout,
            hold,
        });
    }

    /// Counts a failed try, and says whether there is to be another.
    pub(super) fn tries_again(&mut self, index: usize, failure: &Failure) -> bool {
        self.steps[index].tries += 1;
        let is_allowed = self.steps[index].tries <= self.plan.steps[index].retries.unwrap_or(RETRIES);
        let step = &self.plan.steps[index];
        let again = is_allowed && (step.timeout.is_some() || self.timing(index).1 >= SHORTEST_TRY);
        match again {
            true => self.note(index, format!("{}; trying again", failure.message)),
            false => self.steps[index].tries = 0,
        }
        again
    }

    fn timing(&self, index: usize) -> (Duration, Duration) {
        let (step, record) = (&self.plan.steps[index], &self.steps[index]);
        let doublings = record.tries.checked_sub(1).map(|doublings| doublings.min(16));
        let delay = doublings.map_or(Duration::ZERO, |doublings| LONGEST_DELAY.min(FIRST_DELAY * (1 << doublings)));
        let used = self.now.since(record.first_try_at.unwrap_or(self.now)) + delay;
        let timeout = match (step.timeout, step.retries) {
            (Some(timeout), _) => timeout,
            _ if step.is_tool() && (step.retries.is_some() || used < PATIENCE) => TOOL_TIMEOUT,
            (None, Some(_)) => PATIENCE,
            (None, None) => PATIENCE.saturating_sub(used),
        };
        (delay, timeout)
    }

    pub(super) fn ask(&mut self, index: usize, kind: SagaQuestionKind, reason: String, expires_at: Timestamp) {
        let holding = || self.steps.iter().filter(|step| step.state != StepState::Pending);
        let held = holding().filter(|step| step.money == Some(Money::Held));
        let held = held.fold(Usd::ZERO, |total, step| total + step.amount.unwrap_or_default());
        let held_steps = holding().filter(|step| step.reservation.is_some() || step.money == Some(Money::Held)).count();
        self.note(index, format!("waiting for a person: {reason}"));
        let (asked_at, step) = (self.now, self.edit(index));
        step.question = Some(Question { kind, reason, asked_at, expires_at, held, held_steps, is_posted: false });
        step.questions_asked += 1;
    }

    pub(super) fn fail(&mut self, index: usize, message: String) {
        self.note(index, format!("failed: {message}"));
        self.roll_back(format!("{}: {message}", self.plan.steps[index].name));
        let step = self.edit(index);
        (step.error, step.tries) = (Some(message), 0);
    }

    fn roll_back(&mut self, reason: String) {
        if self.failure.is_none() {
            self.notes.push(Note { at: self.now, step: None, text: format!("rolling back: {reason}") });
            self.failure = Some(reason);
        }
    }

    pub(super) fn edit(&mut self, index: usize) -> &mut StepRecord {
        self.changed.insert(index);
        &mut self.steps[index]
    }

    pub(super) fn note(&mut self, index: usize, text: String) {
        self.notes.push(Note { at: self.now, step: Some(index), text });
    }
}
