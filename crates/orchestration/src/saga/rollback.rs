//! Undoing, last first. It needs no authority beyond what each step was given.

use authority::SagaQuestionKind;
use protocol::Timestamp;

use super::{Effect, Failure, FailureKind, Money, Saga, StepRecord, StepState, Target, Work};

impl Saga {
    pub(super) fn go_back(&mut self) {
        for index in 0..self.steps.len() {
            let step = &self.steps[index];
            if step.doing.is_none()
                && step.question.as_ref().is_some_and(|asked| asked.kind == SagaQuestionKind::Approval)
            {
                self.start(index, Work::Withdraw);
            }
        }
        // An answer on its way may bring a hold that has to be cancelled.
        if self.steps.iter().any(|step| step.doing.is_some_and(|work| !matches!(work, Work::GiveBack | Work::Ask))) {
            return;
        }
        for index in (0..self.steps.len()).rev() {
            use StepState::{Cancelled, Failed, Kept, Pending, Stuck};
            let step = &self.steps[index];
            if matches!(step.state, Pending | Cancelled | Failed | Stuck | Kept) {
                continue;
            }
            // The ledger first learns what was spent, so that undoing it shows as a refund.
            if step.doing.is_some() || (step.effect == Effect::Done && step.money == Some(Money::Held)) {
                return;
            }
            match (&self.plan.steps[index].target, step.effect) {
                (_, Effect::None) if step.reservation.is_none() => self.close(index),
                (Target::Tool { undo: None, .. }, Effect::Done) if step.read_only => {
                    self.kept(index, "it only read, so there is nothing to undo".to_owned());
                }
                (Target::Tool { undo: None, .. }, _) if step.read_only && step.money.is_none() => self.close(index),
                (Target::Tool { undo: None, .. }, _) => self.cannot_undo(index, "it has no \"compensate\""),
                (Target::Tool { undo: Some(undo), .. }, _) if let Err(cause) = self.params(undo) => {
                    self.cannot_undo(index, &cause);
                }
                _ => {
                    let step = &mut self.steps[index];
                    if step.state != StepState::Cancelling {
                        (step.state, step.tries) = (StepState::Cancelling, 0);
                    }
                    return self.start(index, Work::Undo);
                }
            }
        }
    }

    pub(super) fn undo_failed(&mut self, index: usize, failure: Failure) {
        let step = &self.steps[index];
        let was_only_held = step.effect == Effect::None;
        let is_gone = match failure.kind {
            FailureKind::Lapsed => step.effect != Effect::Done,
            FailureKind::NoSuchHold => was_only_held,
            _ => was_only_held && step.has_lapsed(self.now),
        };
        if is_gone {
            self.undone(index, "its hold is gone, and was never committed".to_owned());
        } else if !self.tries_again(index, &failure) {
            self.stuck(index, SagaQuestionKind::UndoFailed, format!("its undo keeps failing: {}", failure.message));
        }
    }

    pub(super) fn undone(&mut self, index: usize, note: String) {
        self.note(index, note);
        self.close(index);
    }

    pub(super) fn kept(&mut self, index: usize, note: String) {
        self.note(index, note);
        let step = self.edit(index);
        (step.state, step.effect) = (StepState::Kept, Effect::Done);
    }

    fn close(&mut self, index: usize) {
        let StepRecord { state, effect, reservation, error, tries, .. } = self.edit(index);
        *state = if error.is_some() { StepState::Failed } else { StepState::Cancelled };
        (*effect, *reservation, *tries) = (Effect::None, None, 0);
    }

    fn cannot_undo(&mut self, index: usize, cause: &str) {
        let ran = if self.steps[index].effect == Effect::Done { "it ran" } else { "it may have run" };
        self.stuck(index, SagaQuestionKind::NoUndo, format!("{ran}, and cannot be undone: {cause}"));
    }

    fn stuck(&mut self, index: usize, kind: SagaQuestionKind, reason: String) {
        self.ask(index, kind, reason, Timestamp::from_millis(i64::MAX));
        self.steps[index].state = StepState::Stuck;
    }
}
