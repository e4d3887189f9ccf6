//! `/v1/run`, as JSON or streamed.

use std::collections::HashMap;

use agents::model::TokenUsage;
use authority::{Answer, ApprovalRequest};
use protocol::Did;
use serde_json::Value;
use tokio::task::JoinSet;
use transport::{PreparedRun, ResumeDecision, RunBody, RunStep, RunStream, StreamEvent};

use super::{Broken, Call, Ended, Exchange};
use crate::Result;
use crate::runtime::gate::RELAYED;
use crate::runtime::run::{Scope, stopped};
use crate::runtime::trace::{Finish, Step};

impl Call {
    pub(super) async fn send_run(&self, scope: &Scope) -> Result<Ended> {
        let (studio, callee) = (scope.studio(), &self.callee);
        let credentials = self.credentials(studio).await?;
        let client = credentials
            .signer
            .iter()
            .fold(credentials.client.clone(), |client, signer| client.signed_by(signer.clone()));
        let body = RunBody {
            to: callee.did.clone(),
            stream: !callee.in_process,
            context: credentials.context.clone(),
            ..self.body.clone()
        };
        let mut prepared = client.prepare(body);
        if let Some(present) = credentials.presenter() {
            prepared = prepared.with_mandate(present)?;
        }
        let mut exchange = self.begin(scope, prepared.request(), prepared.envelope().clone());
        let _expected = callee
            .in_process
            .then(|| studio.expect_handover(&credentials.correlation_id, &self.caller, exchange.scope.clone()));
        let result = exchange.follow(prepared).await;
        Ok(exchange.end(result, credentials.correlation_id))
    }
}

impl Exchange<'_> {
    async fn follow(&mut self, prepared: PreparedRun) -> std::result::Result<Finish, Broken> {
        let stop = self.scope.stop.clone();
        let mut stream = stop.run_until_cancelled(prepared.send()).await.ok_or_else(|| Broken::Local(stopped()))??;
        // Questions are open while the stream is read, since the agent may go on without an answer from us.
        let asking = Scope { stop: stop.child_token(), ..self.scope.clone() };
        let (mut questions, mut reported_calls) = (JoinSet::new(), HashMap::new());
        let ask = |id: String, question| {
            let asking = asking.clone();
            async move { (id, asking.ask(question).await) }
        };
        let result = async {
            loop {
                let step = tokio::select! {
                    () = stop.cancelled() => return Err(Broken::Local(stopped())),
                    Some(Ok((id, answer))) = questions.join_next() => {
                        let answer: Result<(Answer, _)> = answer;
                        pass_on(&mut stream, id, answer.map_err(Broken::Local)?.0).await?;
                        continue;
                    }
                    step = stream.next() => step?,
                };
                match step {
                    RunStep::Done(reply) => {
                        let counts = reply
                            .usage
                            .input_tokens
                            .zip(reply.usage.output_tokens)
                            .filter(|_| !self.call.callee.in_process);
                        let usage =
                            counts.map(|(input_tokens, output_tokens)| TokenUsage { input_tokens, output_tokens });
                        self.artifacts = reply.artifacts;
                        return Ok(Finish { usage, ..Finish::with(reply.message) });
                    }
                    RunStep::Event(StreamEvent::Token { delta }) => self.hear(&delta),
                    RunStep::Event(StreamEvent::Thinking { .. }) => {}
                    RunStep::Event(StreamEvent::ToolCall { id, name, args }) => {
                        let call = Step::ToolCall {
                            call_id: id.clone(),
                            tool: name,
                            arguments: format!("{args:#}"),
                            reported: true,
                        };
                        reported_calls.insert(id, self.scope.open(call));
                    }
                    RunStep::Event(StreamEvent::ToolResult { id, result }) => {
                        if let Some(call) = reported_calls.remove(&id) {
                            call.finish(Finish::with(
                                result.as_str().map_or_else(|| format!("{result:#}"), str::to_owned),
                            ));
                        }
                    }
                    RunStep::Event(StreamEvent::ApprovalRequired { id, action }) => {
                        let question = self.question(&id, &action);
                        questions.spawn(ask(id, question));
                    }
                }
            }
        }
        .await;
        drop(stream);
        asking.stop.cancel();
        questions.join_all().await;
        result
    }

    fn question(&self, id: &str, action: &Value) -> ApprovalRequest {
        let Call { callee, caller, .. } = self.call;
        let name = ["tool", "name", "type"]
            .iter()
            .find_map(|key| action[key].as_str())
            .or(action.as_str())
            .unwrap_or("an action");
        let asker =
            callee.did.clone().or_else(|| Did::try_from(callee.name.clone()).ok()).unwrap_or_else(|| caller.clone());
        let reason = format!("{} asks on its own account; the Studio cannot check what it then does", callee.name);
        let question = self.scope.question(&asker, name, action, reason);
        if callee.shares_ledger { ApprovalRequest { id: format!("{id}{RELAYED}"), ..question } } else { question }
    }
}

async fn pass_on(stream: &mut RunStream, id: String, answer: Answer) -> std::result::Result<(), Broken> {
    let (decision, payload) = match answer {
        Answer::Approve => (ResumeDecision::Approve, Value::Null),
        // An agent that takes every decision for an approval would run what was not approved.
        Answer::Edit { arguments } if stream.heeds_decisions() => {
            (ResumeDecision::Edit, serde_json::from_str(&arguments).unwrap_or_default())
        }
        Answer::Respond { text } if stream.heeds_decisions() => (ResumeDecision::Respond, text.into()),
        _ => (ResumeDecision::Reject, Value::Null),
    };
    Ok(stream.answer(&id, decision, payload).await?)
}
