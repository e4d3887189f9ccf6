//! A run on the terminal, as it goes.

use std::io::{IsTerminal, Write};

use authority::{Answer, ApprovalRequest};
use serde_json::json;
use studio::runtime::{ApprovalMode, RunSummary, StartedRun, Step};
use studio::{Notice, Result, Studio};
use tokio::sync::broadcast::Receiver;

use crate::output::{BAD, Exit, Output, WAITING, paint, plain};
use crate::terminal;

pub fn approval_mode(chosen: Option<ApprovalMode>) -> ApprovalMode {
    chosen.unwrap_or(if terminal::is_attended() { ApprovalMode::Wait } else { ApprovalMode::Reject })
}

/// Shows a run as it goes, and prints how it ended.
pub async fn follow(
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
            if let Err(error @ studio::Error { code: studio::Code::KeysUnavailable, .. }) = &answered {
                answered = match terminal::unlock(&studio, error).await {
                    Ok(()) => studio.answer_approval(&request.id, answer).await,
                    Err(error) => Err(error),
                };
            }
            if let Err(error) = answered {
                Output { json: false }.fail(&error);
            }
        }
    }
}
