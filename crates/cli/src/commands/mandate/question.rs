use authority::Verdict;
use studio::mandates::{Question, WorstCaseSubject};
use studio::{Result, Studio};

use crate::input;
use crate::output::{BAD, Exit, GOOD, Output, STRONG, WAITING, local_time, paint, plain, table, word};

#[derive(Clone, clap::Args)]
pub struct Can {
    /// A stored mandate's id, a file, - for stdin, or the token itself
    chain: String,
    /// A tool (SERVER/TOOL) or a capability
    #[arg(long)]
    action: Option<String>,
    #[arg(long, value_name = "USD", allow_hyphen_values = true)]
    amount: Option<String>,
    /// Who would be paid
    #[arg(long, value_name = "WHO")]
    payee: Option<String>,
    /// The merchant's category
    #[arg(long)]
    category: Option<String>,
}

#[derive(Clone, clap::Args)]
#[group(required = true, multiple = false)]
pub struct WorstCase {
    /// A stored mandate's id, a file, - for stdin, or the token itself
    chain: Option<String>,
    /// A project agent, under every live mandate that it holds
    #[arg(long)]
    agent: Option<String>,
}

impl Can {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let question =
            Question { action: self.action, amount: self.amount, payee: self.payee, merchant_category: self.category };
        let answer = studio.what_if(&input::chain(&self.chain)?, question).await?;
        let (style, exit) = match answer.decision {
            Verdict::Allow => (GOOD, Exit::Done),
            Verdict::Ask => (WAITING, Exit::Waiting),
            Verdict::Deny => (BAD, Exit::Refused),
        };
        output.show(&answer, |answer| format!("{}: {}", paint(style, word(answer.decision)), plain(&answer.reason)))?;
        Ok(exit)
    }
}

impl WorstCase {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let subject = match self.agent {
            Some(agent) => WorstCaseSubject::Agent(agent),
            None => WorstCaseSubject::Mandate(input::chain(&self.chain.unwrap_or_default())?),
        };
        output.show(&studio.worst_case(subject).await?, |worst| {
            let Some(until) = worst.until else {
                return "No live, trusted mandate, so it can do nothing now.".to_owned();
            };
            let rows = worst.reach.iter().map(|reach| {
                let flag = |set: bool| if set { "yes" } else { "no" }.to_owned();
                [
                    reach.action.clone(),
                    reach.by.clone(),
                    word(reach.effect),
                    flag(reach.costs_money),
                    flag(reach.asks_first),
                    local_time(reach.until),
                ]
            });
            let reach = table(
                ["ACTION", "BY", "EFFECT", "COSTS", "ASKS FIRST", "UNTIL"],
                rows,
                "It can reach no tool or agent.",
            );
            let risks: String =
                worst.risks.iter().map(|risk| format!("\n{}", paint(WAITING, format!("! {}", risk.text)))).collect();
            format!(
                "It can still spend {}, until {}.\n\n{reach}\n{risks}",
                paint(STRONG, worst.can_spend_usd),
                local_time(until)
            )
        })
    }
}
