//! `/aroha/v1`: a signed request, whose every reply is verified.

use std::sync::Arc;

use async_trait::async_trait;
use protocol::message::{MessageDraft, MessageType};
use protocol::{Did, PublicKey};
use serde_json::{Value, json};
use transport::{AgentClient, KeyResolver, MessageClient, PreparedMessage};

use super::{Broken, Call, Callee, Ended, Exchange};
use crate::runtime::run::{Scope, stopped};
use crate::runtime::trace::Finish;
use crate::{Error, Result, Studio};

struct OneKey(PublicKey);

#[async_trait]
impl KeyResolver for OneKey {
    async fn keys(&self, _: &Did) -> Vec<PublicKey> {
        vec![self.0]
    }
}

impl Callee {
    /// Its DID, and a client that signs as `caller` and believes only its key.
    pub async fn messenger(&self, studio: &Studio, client: AgentClient, caller: &Did) -> Result<(Did, MessageClient)> {
        let to = self.did.clone().ok_or_else(|| {
            Error::refused(format!("{} does not say its DID, so no signed message can be addressed to it", self.name))
        })?;
        let key =
            studio.resolve_key(&to).await.or_else(|cause| self.stated_key.ok_or_else(|| Error::refused(cause)))?;
        Ok((to, MessageClient::new(client, studio.signer(caller).await?, Arc::new(OneKey(key)))))
    }
}

impl Call {
    /// A message that is a JSON object is sent as the request's `params`, and any other as `params.message`.
    pub(super) async fn send_message(&self, scope: &Scope, capability: &str) -> Result<Ended> {
        let credentials = self.credentials(scope.studio()).await?;
        let (to, client) = self.callee.messenger(scope.studio(), credentials.client.clone(), &self.caller).await?;
        let params = serde_json::from_str(&self.body.message)
            .ok()
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({"message": self.body.message}));
        let mut body = json!({"capability": capability, "params": params, "stream": true});
        if !credentials.context.is_empty() {
            body["context"] = credentials.context.clone().into();
        }
        let correlation_id = self.body.session_id.clone().unwrap_or_else(|| credentials.correlation_id.clone());
        let mut prepared = client.prepare(MessageDraft { kind: MessageType::ArohaRequest, to, correlation_id, body });
        if let Some(present) = credentials.presenter() {
            prepared = prepared.with_mandate(present)?;
        }
        let mut exchange = self.begin(scope, prepared.request(), prepared.message().to_envelope());
        let result = scope.stop.run_until_cancelled(exchange.read_replies(prepared)).await;
        Ok(exchange.end(result.unwrap_or_else(|| Err(Broken::Local(stopped()))), credentials.correlation_id))
    }
}

impl Exchange<'_> {
    async fn read_replies(&mut self, prepared: PreparedMessage) -> std::result::Result<Finish, Broken> {
        let text_of = |result: &Value| {
            result["message"].as_str().or(result.as_str()).map_or_else(|| format!("{result:#}"), str::to_owned)
        };
        let failed = |message: String| Err(Broken::Local(Error::failed(message)));
        let mut replies = prepared.send().await?;
        while let Some(reply) = replies.next().await? {
            let body = reply.body();
            let result = &body[if reply.kind() == MessageType::ArohaResponse { "result" } else { "data" }];
            self.artifacts = result["artifacts"].as_array().cloned().unwrap_or_default();
            match reply.kind() {
                MessageType::ArohaResponse => return Ok(Finish::with(text_of(&body["result"]))),
                MessageType::ArohaStream if body["final"] == true && body["event"] == "error" => {
                    return failed(text_of(&body["data"]));
                }
                MessageType::ArohaStream if body["final"] == true => return Ok(Finish::with(text_of(&body["data"]))),
                MessageType::ArohaStream => self.hear(body["data"]["delta"].as_str().unwrap_or_default()),
                MessageType::ArohaError => {
                    return failed(format!("the agent answered {}: {}", text_of(&body["code"]), text_of(body)));
                }
                other => return failed(format!("the agent answered with {other:?}, which is no answer to a request")),
            }
        }
        Ok(Finish::with("The agent accepted the request, and sent no reply."))
    }
}
