//! A trial's call to an agent that runs elsewhere, which its harness makes or answers.

use authority::Outcome;
use protocol::Usd;
use serde_json::Value;
use transport::AgentClient;

use super::{Call, Ended, Hold};
use crate::Result;
use crate::runtime::run::Scope;
use crate::runtime::trace::{Finish, Step};
use crate::trial::{Live, RemoteCall, Reply, Reported, Trial};

impl Call {
    pub(super) async fn on_trial(
        &self,
        trial: &Trial,
        scope: &Scope,
        hold: Option<Hold<'_>>,
        send: Live<'_, Result<Ended>>,
    ) -> Result<Ended> {
        self.callee.bearer.iter().for_each(|secret| trial.stage.note_secret(secret));
        let mut sent = None;
        let live = async {
            match sent.insert(send.await) {
                Ok(Ended { finish: Finish { output, error, uncertain, usage, .. }, receipted, .. }) => Reply {
                    output: output.clone(),
                    error: error.clone(),
                    uncertain: *uncertain,
                    usage: *usage,
                    receipted_usd: *receipted,
                    ..Reply::default()
                },
                Err(error) => Reply::failed(error),
            }
        };
        let (name, body) = (&self.callee.name, &self.body);
        let call = RemoteCall { name, message: &body.message, history: &body.history, within: scope.span };
        let reply = trial.harness.call_remote(call, Box::pin(live)).await;
        match sent {
            Some(sent) => sent,
            None => self.act_out(scope, hold, reply).await,
        }
    }

    /// Traces the exchange, and settles its hold, as if it had taken place.
    async fn act_out(&self, scope: &Scope, hold: Option<Hold<'_>>, reply: Reply) -> Result<Ended> {
        let unsent = AgentClient::new(self.callee.endpoint.clone()).prepare(self.body.clone());
        let exchange = self.begin(scope, unsent.request(), unsent.envelope().clone());
        let text = |arguments: &Value| format!("{arguments:#}");
        for (number, reported) in reply.reported.into_iter().enumerate() {
            match reported {
                Reported::Call { tool, arguments, output } => {
                    let (call_id, arguments) = (number.to_string(), text(&arguments));
                    let call = exchange.scope.open(Step::ToolCall { call_id, tool, arguments, reported: true });
                    call.finish(Finish::with(output));
                }
                Reported::Question { action, arguments } => {
                    let (asker, reason) =
                        (self.callee.did.as_ref().unwrap_or(&self.caller), "it asks on its own account");
                    exchange.scope.ask(exchange.scope.question(asker, &action, &arguments, reason.to_owned())).await?;
                }
            }
        }
        let receipt = hold.zip(reply.receipted_usd).filter(|((_, held), spent)| (Usd::ZERO..=*held).contains(spent));
        if let Some(((payment_id, _), spent)) = receipt {
            scope.studio().capture_if_held(payment_id, spent).await?;
        }
        let never_ran = reply.error.is_some() && !reply.uncertain;
        let Reply { output, error, uncertain, usage, .. } = reply;
        let ended = exchange.end(Ok(Finish { output, error, uncertain, usage, ..Finish::default() }), String::new());
        let outcome = if never_ran { Outcome::NotDone } else { Outcome::Unknown };
        Ok(Ended { outcome, reply: None, receipted: receipt.map(|(_, spent)| spent), ..ended })
    }
}
