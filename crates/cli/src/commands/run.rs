use std::io::{IsTerminal, Write};

use authority::{Answer, ApprovalRequest};
use clap::Subcommand;
use protocol::manifest::AuthKind;
use serde_json::{Value, json};
use studio::runtime::{ApprovalMode, RunRequest, RunSummary, StartedRun, Step};
use studio::{Notice, Result, Studio};
use tokio::sync::broadcast::Receiver;

use crate::output::{BAD, Exit, Output, WAITING, brief, local_time, paint, plain, table, word};
use crate::{input, terminal, trace};

#[derive(Clone, clap::Args)]
pub struct Run {
    /// A project agent's name, a file, a URL or a DID
    agent: String,
    message: String,
    /// Who calls; you, unless set
    #[arg(long = "as", value_name = "WHO")]
    caller: Option<String>,
    /// Without one, the run may spend nothing and asks before anything that is not read-only
    #[arg(long, value_name = "CHAIN")]
    mandate: Option<String>,
    /// Start or continue this conversation
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// For a remote agent: none, bearer or aroha-sig; as it asks, unless set
    #[arg(long, value_parser = input::choice::<AuthKind>)]
    auth: Option<AuthKind>,
    #[arg(long, value_name = "TOKEN")]
    bearer: Option<String>,
    /// A member of the request's context; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::assignment)]
    context: Vec<(String, Value)>,
    /// approve, reject, or wait for the window or `approvals`; a prompt on a terminal, else reject, unless set
    #[arg(long, value_name = "MODE", value_parser = input::choice::<ApprovalMode>)]
    approvals: Option<ApprovalMode>,
}

#[derive(Clone, Subcommand)]
pub enum RunsCommand {
    /// List this project's runs, newest first
    List {
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
        /// Only runs older than this one
        #[arg(long, value_name = "ID")]
        before: Option<String>,
    },
    /// Show a run's trace
    Show { id: String },
}

impl Run {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let request = RunRequest {
            agent: self.agent,
            message: self.message,
            caller: self.caller,
            mandate: self.mandate.as_deref().map(input::chain).transpose()?,
            session_id: self.session,
            context: Some(self.context.into_iter().collect()),
            auth: self.auth,
            bearer: self.bearer,
            approvals: Some(approval_mode(self.approvals)),
        };
        let notices = studio.notices();
        follow(studio.start_run(request).await?, notices, self.approvals, studio, output).await
    }
}

fn approval_mode(chosen: Option<ApprovalMode>) -> ApprovalMode {
    chosen.unwrap_or(if terminal::is_attended() { ApprovalMode::Wait } else { ApprovalMode::Reject })
}

/// Shows a run as it goes, and prints how it ended.
async fn follow(
    run: StartedRun,
    mut notices: Receiver<Notice>,
    approvals: Option<ApprovalMode>,
    studio: &Studio,
    output: Output,
) -> Result<Exit> {
    let (id, interrupted) = (run.summary.id.clone(), terminal::interruption()?);
    let streams = !output.json && std::io::stdout().is_terminal();
    let mut streamed = String::new();
    let mut show = |notice: Notice| match notice {
        Notice::Text { delta, .. } if streams => {
            print!("{}", plain(&delta));
            streamed.push_str(&delta);
            drop(std::io::stdout().flush());
        }
        Notice::Trace { event, .. } => match &event.step {
            Step::Guard { action, answer, .. } if answer.decision == authority::Verdict::Deny && !action.is_empty() => {
                anstream::eprintln!("{} {}", paint(BAD, format!("denied {action}:")), plain(&answer.reason));
            }
            Step::Warning { message } => anstream::eprintln!("{}: {}", paint(WAITING, "warning"), plain(message)),
            Step::Approval { request } => _ = tokio::spawn(offer((**request).clone(), approvals, studio.clone())),
            _ => {}
        },
        _ => {}
    };
    let (mut ending, mut interrupted, mut is_stopping) =
        (std::pin::pin!(run.ended()), std::pin::pin!(interrupted), false);
    let summary = loop {
        tokio::select! {
            biased;
            () = &mut interrupted, if !is_stopping => {
                is_stopping = true;
                studio.stop_run(&id);
            }
            notice = notices.recv() => notice.into_iter().for_each(&mut show),
            summary = &mut ending => break summary?,
        }
    };
    if !streamed.is_empty() {
        println!();
    }
    report(&summary, &streamed, output)
}

fn report(summary: &RunSummary, streamed: &str, output: Output) -> Result<Exit> {
    let is_unsaid = !summary.reply.is_empty() && !streamed.ends_with(&summary.reply);
    if let Some(error) = &summary.error {
        if output.json || is_unsaid {
            output.show(&json!({"error": error, "runId": summary.id, "partial": summary.reply}), |_| {
                plain(&summary.reply)
            })?;
        }
        if !output.json {
            output.fail(error);
        }
        return Ok(Exit::Refused);
    }
    let usage = json!({"inputTokens": summary.usage.map(|usage| usage.input_tokens), "outputTokens": summary.usage.map(|usage| usage.output_tokens)});
    let result = json!({"message": summary.reply, "sessionId": summary.session_id, "usage": usage, "runId": summary.id, "costUsd": summary.cost_usd, "spentUsd": summary.spent_usd});
    if output.json || is_unsaid { output.show(&result, |_| plain(&summary.reply)) } else { Ok(Exit::Done) }
}

/// Puts a question to the person at the terminal, one at a time, or says where it can be answered.
async fn offer(request: ApprovalRequest, chosen: Option<ApprovalMode>, studio: Studio) {
    static TERMINAL: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _asking = TERMINAL.lock().await;
    let amount = request.amount_usd.map(|amount| format!(" for {amount}")).unwrap_or_default();
    let about = format!("{}{amount}: {}", plain(&request.action), plain(&request.reason));
    match (chosen, approval_mode(chosen)) {
        (_, ApprovalMode::Approve) => anstream::eprintln!("{} {about}", paint(WAITING, "approving")),
        (_, ApprovalMode::Reject) => anstream::eprintln!("{} {about} (see --approvals)", paint(WAITING, "rejecting")),
        (Some(_), ApprovalMode::Wait) => anstream::eprintln!(
            "{} {about}\nAnswer in the window, or: studioctl approvals approve {}",
            paint(WAITING, "waiting on"),
            request.id
        ),
        (None, ApprovalMode::Wait) => {
            let question =
                format!("\n{} {about}\n{}\nApprove?", paint(WAITING, "approval needed:"), plain(&request.arguments));
            let answer =
                if terminal::confirm(&question).await.unwrap_or(false) { Answer::Approve } else { Answer::Reject };
            let mut answered = studio.answer_approval(&request.id, answer.clone()).await;
            if let Err(error @ studio::Error { code: studio::Code::KeysUnavailable, .. }) = &answered
                && terminal::unlock(&studio, error).await.is_ok()
            {
                answered = studio.answer_approval(&request.id, answer).await;
            }
            if let Err(error) = answered {
                Output { json: false }.fail(&error);
            }
        }
    }
}

impl RunsCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        match self {
            Self::List { limit, before } => output.show(&studio.runs(before.as_deref(), limit).await?, |runs| {
                let row = |run: &RunSummary| {
                    [
                        run.id.clone(),
                        local_time(run.started_at),
                        run.agent.clone(),
                        word(run.status),
                        run.spent_usd.to_string(),
                        brief(&run.message, 50),
                    ]
                };
                table(["ID", "STARTED", "AGENT", "STATUS", "SPENT", "MESSAGE"], runs.iter().map(row), "No runs.")
            }),
            Self::Show { id } => output.show(&studio.run_detail(&id).await?, |run| {
                let ending =
                    run.summary.error.as_ref().map_or_else(|| plain(&run.summary.reply), |error| paint(BAD, error));
                format!(
                    "> {}\n\n{}\n\n{}: {ending}",
                    plain(&run.summary.message),
                    trace::render(run),
                    word(run.summary.status)
                )
            }),
        }
    }
}
