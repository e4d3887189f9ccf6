use authority::{Answer, SagaQuestionKind};
use clap::Subcommand;
use serde_json::json;
use studio::{Result, Studio};

use crate::output::{Exit, Output, QUIET, STRONG, local_time, paint, plain};

#[derive(Clone, Subcommand)]
pub enum ApprovalsCommand {
    /// List what waits for a person, in every project
    List {
        /// By default 50, or all with --json
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
        /// Leave out this many from the start
        #[arg(long, value_name = "N", default_value_t = 0)]
        skip: u32,
    },
    /// Count what waits for a person
    Count,
    /// Let the step run
    Approve {
        id: String,
        /// Run it with these arguments in place of the agent's
        #[arg(long, value_name = "JSON")]
        arguments: Option<String>,
    },
    /// Keep the step from running
    Reject {
        id: String,
        /// Tell the agent this
        #[arg(long, value_name = "TEXT")]
        respond: Option<String>,
    },
}

impl ApprovalsCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let (id, answer, done) = match self {
            Self::List { limit, skip } => return list(studio, skip, limit, output).await,
            Self::Count => {
                let count = studio.count_approvals().await?;
                return output.show(&json!({"waiting": count}), |_| count.to_string());
            }
            Self::Approve { id, arguments } => {
                (id, arguments.map_or(Answer::Approve, |arguments| Answer::Edit { arguments }), "approved")
            }
            Self::Reject { id, respond } => {
                (id, respond.map_or(Answer::Reject, |text| Answer::Respond { text }), "rejected")
            }
        };
        studio.answer_approval(&id, answer).await?;
        studio.sagas_at_rest().await;
        output.show(&json!({"id": id, "decision": done}), |_| format!("{} {done}", plain(&id)))
    }
}

async fn list(studio: &Studio, skip: u32, limit: Option<u32>, output: Output) -> Result<Exit> {
    let waiting = studio.approvals(skip, limit.unwrap_or(if output.json { u32::MAX } else { 50 })).await?;
    let more = studio.count_approvals().await?.saturating_sub(skip).saturating_sub(waiting.len() as u32);
    output.show(&waiting, |waiting| {
        let cards = waiting.iter().map(|approval| {
            let request = &approval.request;
            let amount = request.amount_usd.map(|amount| format!(" for {amount}")).unwrap_or_default();
            let asks = format!("{} asks to run {}{amount}", approval.asker.name, request.action);
            let lapses = format!("{}  lapses {}", request.id, local_time(request.expires_at));
            let (title, footer) = match &request.saga {
                None => (asks, lapses),
                Some(saga) if saga.kind == SagaQuestionKind::Approval => {
                    (format!("{asks}, as step {} of {}, which holds {}", saga.step, saga.name, saga.held_usd), lapses)
                }
                Some(saga) => (
                    format!("Step {} of {} is not undone: {}{amount}", saga.step, saga.name, request.action),
                    format!("retry or resolve it; see `studioctl saga show {}`", saga.id),
                ),
            };
            let (title, footer) = (paint(STRONG, title), paint(QUIET, footer));
            format!("{title}\n{}\n{}\n{footer}\n", plain(&request.reason), plain(&request.arguments))
        });
        let cards = cards.chain((more > 0).then(|| format!("and {more} more")));
        if waiting.is_empty() { "Nothing is waiting.".to_owned() } else { cards.collect::<Vec<_>>().join("\n") }
    })
}
