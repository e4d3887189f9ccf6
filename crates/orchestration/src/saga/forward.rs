//! Reserving, asking and committing.

use authority::SagaQuestionKind;
use protocol::Usd;
use serde_json::Value;

use super::plan::Gate;
use super::{Effect, Failure, FailureKind, Held, Money, Reservation, Saga, StepRecord, StepState, Target, Work};

/// More at once would spend their time limits queueing for connections.
const MOST_AT_ONCE: usize = 32;
const MOST_QUOTES: u32 = 5;

impl Saga {
    pub(super) fn go_forward(&mut self) {
        self.prepare();
        let is_waiting = |step: &StepRecord| {
            matches!(step.doing, Some(Work::Quote | Work::Hold | Work::Reserve | Work::Commit))
                || matches!(step.state, StepState::Lapsed | StepState::Approving)
        };
        let next = self.steps.iter().position(|step| step.state != StepState::Committed);
        let Some(next) = next.filter(|_| !self.steps.iter().any(is_waiting)) else { return };

        // Before the first commit every hold must be good, since a new quote can still be refused at no cost.
        let matters = |index: usize, step: &StepRecord| next == 0 || index == next || step.gate.is_some();
        let lapsed = self.indexes(|index, step| matters(index, step) && step.has_lapsed(self.now));
        if !lapsed.is_empty() {
            lapsed.into_iter().for_each(|index| self.lapsed(index));
            return if self.failure.is_none() {
                self.prepare()
            };
        }
        let gated = self.indexes(|_, step| step.state == StepState::Reserved && step.gate.is_some());
        let timeout = self.now + self.plan.approval_timeout;
        for index in gated.iter().copied() {
            let reason = self.steps[index].gate.clone().unwrap_or_default();
            self.ask(index, SagaQuestionKind::Approval, reason, timeout.min(self.plan.ends_at.unwrap_or(timeout)));
            self.steps[index].state = StepState::Approving;
        }
        if gated.is_empty() {
            self.steps[next].state = StepState::Committing;
            self.start(next, Work::Commit);
        }
    }

    /// Every step that can start is quoted, and then all pass the guard, in order, before any is reserved. A denial
    /// therefore sends no Reserve at all.
    fn prepare(&mut self) {
        let plan = self.plan.clone();
        for index in 0..self.steps.len() {
            let step = &self.steps[index];
            let is_ready = || plan.steps[index].needs.iter().all(|other| self.steps[*other].effect == Effect::Done);
            let (attempt, questions_asked) = match step.state {
                StepState::Pending if is_ready() => (0, 0),
                StepState::Lapsed if step.money != Some(Money::Held) => (step.attempt + 1, step.questions_asked),
                _ => continue,
            };
            *self.edit(index) =
                StepRecord { state: StepState::Reserving, attempt, questions_asked, ..Default::default() };
        }
        let reserving = self.indexes(|_, step| step.state == StepState::Reserving);
        let stage = |saga: &Self, index: usize| match &saga.steps[index] {
            step if step.provider.is_none() && !plan.steps[index].is_tool() => Work::Quote,
            step if step.amount.is_none() => Work::Hold,
            _ => Work::Reserve,
        };
        let is_behind = |work: &Work| reserving.iter().any(|index| stage(self, *index) == *work);
        let Some(work) = [Work::Quote, Work::Hold, Work::Reserve].into_iter().find(is_behind) else { return };
        let mut under_way = reserving.iter().filter(|index| self.steps[**index].doing.is_some()).count();
        for index in reserving {
            if self.steps[index].doing.is_some() || stage(self, index) != work {
                continue;
            }
            let is_reserved = |other: &usize| {
                !matches!(self.steps[*other].state, StepState::Pending | StepState::Reserving | StepState::Lapsed)
            };
            match work {
                Work::Hold => self.steps[index].money = Some(Money::Held),
                Work::Reserve if !plan.steps[index].after.iter().all(is_reserved) => continue,
                Work::Reserve if plan.steps[index].is_tool() => {
                    self.edit(index).state = StepState::Reserved;
                    continue;
                }
                _ if under_way >= MOST_AT_ONCE => continue,
                _ => under_way += 1,
            }
            self.start(index, work);
        }
    }

    pub(super) fn held(&mut self, index: usize, Held { amount, question, read_only }: Held) {
        let step = &mut self.steps[index];
        (step.amount, step.read_only) = (Some(amount), read_only);
        step.money = (amount > Usd::ZERO).then_some(Money::Held);
        match (self.plan.gate(&self.plan.steps[index], amount), question) {
            (Err(rejection), _) => self.fail(index, rejection),
            (_, Some(reason)) | (Ok(Gate::Ask(reason)), None) => step.gate = Some(reason),
            (Ok(Gate::ApprovedByRule(number)), None) => self.note(index, format!("approved by approval rule {number}")),
            (Ok(Gate::Open), None) => {}
        }
    }

    pub(super) fn reserved(&mut self, index: usize, reservation: Reservation, price: Option<Usd>) {
        let step = &mut self.steps[index];
        (step.state, step.reservation) = (StepState::Reserved, Some(reservation));
        self.note(index, "reserved".to_owned());
        self.priced(index, price);
    }

    pub(super) fn committed(&mut self, index: usize, result: Value, price: Option<Usd>) {
        let step = &mut self.steps[index];
        (step.state, step.effect, step.result) = (StepState::Committed, Effect::Done, Some(result));
        self.note(index, "committed".to_owned());
        self.priced(index, price);
    }

    fn priced(&mut self, index: usize, price: Option<Usd>) {
        let step = &mut self.steps[index];
        let held = step.amount.unwrap_or_default();
        step.price = price.or(step.price);
        if let Some(price) = price.filter(|price| *price > held) {
            step.let_down = true;
            self.fail(index, format!("the provider's price, {price}, is above the {held} that was held"));
        }
    }

    /// A Reserve has no idempotency key, so one that may have arrived is never repeated. Its hold is left to lapse.
    pub(super) fn reserve_failed(&mut self, index: usize, failure: Failure) {
        match failure.kind {
            FailureKind::Busy if self.failure.is_none() && self.tries_again(index, &failure) => {}
            FailureKind::Unknown => self.fail(index, format!("{}; any hold is left to lapse", failure.message)),
            _ => self.fail(index, failure.message),
        }
    }

    pub(super) fn commit_failed(&mut self, index: usize, failure: Failure) {
        let may_repeat = match failure.kind {
            FailureKind::Unknown => {
                self.steps[index].effect = Effect::Unknown;
                self.can_repeat_commit(index)
            }
            FailureKind::Lapsed if self.steps[index].effect == Effect::None && self.failure.is_none() => {
                return self.lapsed(index);
            }
            kind => kind == FailureKind::Busy,
        };
        if !(may_repeat && self.failure.is_none() && self.tries_again(index, &failure)) {
            self.fail(index, failure.message);
        }
    }

    pub(super) fn can_repeat_commit(&self, index: usize) -> bool {
        self.steps[index].read_only || !matches!(self.plan.steps[index].target, Target::Tool { idempotent: false, .. })
    }

    fn lapsed(&mut self, index: usize) {
        let step = self.edit(index);
        if step.effect == Effect::Unknown {
            return self.fail(index, "its hold lapsed before its Commit was confirmed".to_owned());
        }
        step.reservation = None;
        if step.attempt + 1 >= MOST_QUOTES {
            return self.fail(index, format!("its hold lapsed {MOST_QUOTES} times"));
        }
        (step.state, step.tries) = (StepState::Lapsed, 0);
        self.note(index, "its hold lapsed, so it is quoted again".to_owned());
    }

    fn indexes(&self, test: impl Fn(usize, &StepRecord) -> bool) -> Vec<usize> {
        self.steps.iter().enumerate().filter(|(index, step)| test(*index, step)).map(|(index, _)| index).collect()
    }
}
