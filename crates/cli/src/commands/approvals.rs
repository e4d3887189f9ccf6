use authority::Answer;
use clap::Subcommand;
use serde_json::json;
use studio::{Result, Studio};

use crate::output::{Exit, Output, QUIET, STRONG, local_time, paint, plain};

#[derive(Clone, Subcommand)]
pub enum ApprovalsCommand {
    /// List what waits for a person, in every project
    List,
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
            Self::List => return list(studio, output).await,
            Self::Approve { id, arguments } => {
                (id, arguments.map_or(Answer::Approve, |arguments| Answer::Edit { arguments }), "approved")
            }
            Self::Reject { id, respond } => {
                (id, respond.map_or(Answer::Reject, |text| Answer::Respond { text }), "rejected")
            }
        };
        studio.answer_approval(&id, answer).await?;
        output.show(&json!({"id": id, "decision": done}), |_| format!("{} {done}", plain(&id)))
    }
}

async fn list(studio: &Studio, output: Output) -> Result<Exit> {
    output.show(&studio.approvals().await?, |waiting| {
        let cards = waiting.iter().map(|approval| {
            let request = &approval.request;
            let amount = request.amount_usd.map(|amount| format!(" for {amount}")).unwrap_or_default();
            let title = paint(STRONG, format!("{} asks to run {}{amount}", approval.asker.name, request.action));
            let footer = paint(QUIET, format!("{}  lapses {}", request.id, local_time(request.expires_at)));
            format!("{title}\n{}\n{}\n{footer}\n", plain(&request.reason), plain(&request.arguments))
        });
        if waiting.is_empty() { "Nothing is waiting.".to_owned() } else { cards.collect::<Vec<_>>().join("\n") }
    })
}
