//! Sagas, for people.

use authority::SagaQuestionKind;
use studio::sagas::{Rehearsal, SagaCheck, SagaDetail, SagaState, SagaSummary, Tally};

use crate::output::{BAD, GOOD, QUIET, STRONG, WAITING, local_time, paint, plain, table, word};

pub fn saga(saga: &SagaDetail) -> String {
    let SagaSummary { id, name, state, reason, .. } = &saga.summary;
    let style = match state {
        SagaState::Committed => GOOD,
        SagaState::Failed => BAD,
        _ => WAITING,
    };
    let mut lines = vec![format!("{} {}  {}", paint(STRONG, name), paint(style, word(state)), paint(QUIET, id))];
    lines.extend(reason.iter().map(plain));
    let rows = saga.steps.iter().map(|step| {
        let provider = step.provider.as_ref().map(|provider| provider.name.clone());
        let money = step.payment.as_ref().map(|payment| format!("{} {}", payment.amount_usd, word(payment.state)));
        [
            step.node.name.clone(),
            word(step.state),
            step.node.action.clone(),
            provider.unwrap_or_default(),
            money.unwrap_or_default(),
        ]
    });
    lines.push(format!("\n{}", table(["STEP", "STATE", "ACTION", "PROVIDER", "MONEY"], rows, "")));
    let chosen = saga.steps.iter().filter_map(|step| Some((&step.node.name, step.ranking.as_ref()?)));
    lines.extend(chosen.map(|(step, ranking)| paint(QUIET, format!("{step}: {}", ranking.reason))));
    for (step, question) in saga.steps.iter().filter_map(|step| Some((&step.node.name, step.question.as_ref()?))) {
        let resolve = format!("studioctl saga resolve {id} --step {step:?} --undone (or --kept)");
        let next = match question.kind {
            SagaQuestionKind::Approval => format!("studioctl approvals approve (or reject) {}", question.id),
            SagaQuestionKind::UndoFailed => format!("studioctl saga retry {id}\n  {resolve}"),
            SagaQuestionKind::NoUndo => resolve,
        };
        lines.push(format!("\n{}\n  {}", paint(WAITING, format!("{step}: {}", question.reason)), plain(next)));
    }
    if saga.summary.interrupted {
        lines.push(format!("\n{}\n  studioctl saga resume {id}", paint(WAITING, "Its process has gone.")));
    }
    lines.join("\n")
}

pub fn with_timeline(detail: &SagaDetail) -> String {
    let rows = detail.timeline.iter().map(|note| {
        let step = note.step.and_then(|index| detail.steps.get(index)).map(|step| step.node.name.clone());
        let elapsed = note.at.since(detail.summary.started_at).as_secs_f32();
        [format!("{elapsed:.2} s"), step.unwrap_or_default(), note.text.clone()]
    });
    format!("{}\n\n{}", saga(detail), table(["AFTER", "STEP", "WHAT HAPPENED"], rows, ""))
}

pub fn list<'a>(sagas: impl Iterator<Item = &'a SagaSummary>, when_empty: &str) -> String {
    let rows = sagas.map(|saga| {
        let note = match (saga.waiting, saga.interrupted) {
            (true, _) => "waits for a person".to_owned(),
            (_, true) => "interrupted".to_owned(),
            _ => saga.reason.clone().unwrap_or_default(),
        };
        [saga.id.clone(), saga.name.clone(), word(saga.state), local_time(saga.started_at), note]
    });
    table(["ID", "NAME", "STATE", "STARTED", ""], rows, when_empty)
}

pub fn tally(Tally { committed, failed, waiting }: &Tally) -> String {
    format!("{committed} committed, {failed} failed, {waiting} waiting for a person")
}

pub fn check(file: &str, check: &SagaCheck) -> String {
    let problems = check.problems.iter().map(|problem| {
        let label = if problem.warning { paint(WAITING, "warning") } else { paint(BAD, "error") };
        format!("{label}: {}", plain(format!("{file}, {problem}")))
    });
    let order = check.saga.iter().map(|saga| {
        let names: Vec<_> = saga.steps.iter().map(|step| step.name.as_str()).collect();
        format!("{}: {}", paint(GOOD, "valid"), plain(names.join(" → ")))
    });
    problems.chain(order).collect::<Vec<_>>().join("\n")
}

pub fn rehearsal(rehearsal: &Rehearsal) -> String {
    let steps = rehearsal.steps.iter().map(|step| {
        let why = [step.guard.reason.clone()].into_iter().chain(step.unknowns.clone()).collect::<Vec<_>>().join("; ");
        [step.name.clone(), step.action.clone(), step.amount_usd.to_string(), word(step.guard.decision), why]
    });
    let scenarios = rehearsal.scenarios.iter().map(|run| {
        let spaced =
            |letter: char| if letter.is_uppercase() { format!(" {}", letter.to_lowercase()) } else { letter.into() };
        let fault = run.fault.map_or_else(|| "no fault".to_owned(), |fault| word(fault).chars().map(spaced).collect());
        let ending = if run.needs_person.is_empty() { word(run.state) } else { "NEEDS A PERSON".to_owned() };
        let paid = (run.spent_usd + run.held_usd).to_string();
        [run.step.clone().unwrap_or_default(), fault, ending, run.undone.join(" → "), run.stays.join(", "), paid]
    });
    format!(
        "{}\n\n{}\n\n{}",
        table(["STEP", "ACTION", "AMOUNT", "GUARD", "WHY"], steps, ""),
        table(["STEP", "FAULT", "ENDS", "UNDONE", "STAYS", "PAID OR HELD"], scenarios, ""),
        paint(QUIET, "Nothing was sent, held or spent."),
    )
}
