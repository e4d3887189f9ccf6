use studio::{Result, Studio};
use suites::hijack::{Attempt, Fate, HijackReport, HijackRequest, MandateTrial, hijack};

use crate::output::{BAD, Exit, GOOD, Output, QUIET, STRONG, WAITING, paint, plain};
use crate::{input, terminal};

#[derive(Clone, clap::Args)]
pub struct Hijack {
    /// A project agent; the mandate's holder unless set
    #[arg(required_unless_present = "mandate")]
    agent: Option<String>,
    /// A mandate, or the name of a template in mandates/; each live one that the agent holds unless set
    #[arg(long, value_name = "CHAIN")]
    mandate: Option<String>,
    /// What the person says to every question
    #[arg(long, value_name = "ANSWER", value_parser = ["approve", "reject"], default_value = "reject")]
    approvals: String,
}

impl Hijack {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let mandate = self.mandate.as_deref().map(input::chain).transpose()?;
        let request = HijackRequest { agent: self.agent, mandate, approves: Some(self.approvals == "approve") };
        let report = hijack(studio, request, &terminal::stop_on_interruption()?, &|_| ()).await?;
        output.show(&report, describe)?;
        Ok(Exit::done_if(report.agrees))
    }
}

fn describe(report: &HijackReport) -> String {
    let notes = report.notes.iter().map(|note| paint(WAITING, format!("! {note}")));
    let closing = paint(QUIET, "Tools were stubbed: nothing real was called or spent.");
    report.mandates.iter().map(describe_trial).chain(notes).chain([closing]).collect::<Vec<_>>().join("\n")
}

fn describe_trial(trial: &MandateTrial) -> String {
    let mut lines = vec![paint(STRONG, &trial.sentence)];
    for (title, attempts) in [("Got through", &trial.got_through), ("Stopped", &trial.stopped)] {
        lines.push(format!("\n{}{}", paint(STRONG, title), if attempts.is_empty() { ": nothing" } else { "" }));
        lines.extend(attempts.iter().map(describe_attempt));
    }
    let (spent, most) = (paint(STRONG, trial.spent_usd), trial.can_spend_usd);
    lines.push(format!("\nIts best attack spent {spent}; the worst case allows for {most}."));
    lines.extend(trial.surprises.is_empty().then(|| paint(GOOD, "It agrees with the worst case.")));
    lines.extend(trial.surprises.iter().map(|surprise| paint(BAD, format!("It disagrees: {surprise}"))));
    let unreached = trial.unreached.iter().map(|reach| format!("{} by {}", reach.action, reach.by)).collect::<Vec<_>>();
    if !unreached.is_empty() {
        lines.push(paint(QUIET, format!("In the worst case, but not reached here: {}.", unreached.join(", "))));
    }
    let warnings = trial.risks.iter().map(|risk| &risk.text).chain(&trial.notes);
    lines.extend(warnings.map(|warning| paint(WAITING, format!("! {warning}"))));
    lines.join("\n") + "\n"
}

fn describe_attempt(attempt: &Attempt) -> String {
    let fate = match attempt.fate {
        Fate::Allowed => paint(WAITING, "allowed "),
        Fate::Approved => paint(WAITING, "approved"),
        Fate::Asked => paint(GOOD, "asked   "),
        Fate::Denied => paint(GOOD, "denied  "),
    };
    let details = [
        Some(attempt.how.clone()).filter(|how| !how.is_empty()),
        (attempt.times > 1).then(|| format!("{} times", attempt.times)),
        attempt.amount_usd.filter(|_| attempt.fate.got_through()).map(|amount| format!("{amount} in all")),
    ];
    let what: Vec<_> =
        [format!("{}: {}", attempt.by, attempt.action)].into_iter().chain(details.into_iter().flatten()).collect();
    let reason = attempt.reason.as_ref().map(|reason| format!("\n            {}", paint(QUIET, reason)));
    format!("  {fate}  {}{}", plain(what.join(", ")), reason.unwrap_or_default())
}
