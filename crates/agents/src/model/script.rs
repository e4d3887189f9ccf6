//! The `scripted` provider: a model whose every move is written down.

use protocol::Usd;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::history::{Turn, turns};
use super::template::Placeholders;
use super::{Message, Model, ModelError, ModelFailure, ModelReply, ModelRequest, OnText, TokenUsage, ToolCall};

/// Rules for a scripted agent. The first that matches applies, and when none does the agent echoes the message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(try_from = "Vec<ScriptRule>")]
pub struct Script(Vec<ScriptRule>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ScriptRule {
    /// Text that the last user message must contain, in upper or lower case. Without it the rule always matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    pub steps: Vec<ScriptStep>,
}

/// One of `call`, `calls` and `say`. Text may hold `{{message}}`, `{{result}}` and paths such as `{{result.a.0.b}}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ScriptStep {
    /// The tool to call, such as `travel/book_flight` or `agent:flights`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The arguments of `call`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with: Option<Map<String, Value>>,
    /// Calls to make in parallel. Their results form a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<Vec<ScriptCall>>,
    /// The reply, which ends the turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub say: Option<String>,
    /// Said in place of this step, ending the turn, when the previous call failed or was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub if_refused: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ScriptCall {
    pub call: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with: Option<Map<String, Value>>,
}

impl TryFrom<Vec<ScriptRule>> for Script {
    type Error = String;

    fn try_from(rules: Vec<ScriptRule>) -> Result<Self, String> {
        for (rule_number, rule) in (1..).zip(&rules) {
            for (step_number, step) in (1..).zip(&rule.steps) {
                let problem = match (&step.call, &step.with, &step.calls, &step.say) {
                    (None, None, Some(calls), None) if calls.is_empty() => "has an empty \"calls\"",
                    (Some(_), _, None, None) | (None, None, Some(_), None) | (None, None, None, Some(_)) => continue,
                    (None, Some(_), _, _) => "has \"with\" but no \"call\"",
                    _ => "needs exactly one of \"call\", \"calls\" and \"say\"",
                };
                return Err(format!("step {step_number} of rule {rule_number} {problem}"));
            }
        }
        Ok(Self(rules))
    }
}

impl Script {
    pub fn rules(&self) -> &[ScriptRule] {
        &self.0
    }

    /// The conversation alone decides the next move, so one script serves any number of runs at once.
    fn next_move(&self, messages: &[Message]) -> Result<ModelReply, ModelError> {
        let (mut message, mut rounds) = ("", Vec::new());
        for turn in turns(messages) {
            match turn {
                Turn::User(text) => (message, rounds) = (text, Vec::new()),
                Turn::Assistant { calls, .. } if !calls.is_empty() => rounds.push(calls),
                Turn::Assistant { .. } => {}
            }
        }
        let lowered = message.to_lowercase();
        let matches = |rule: &&ScriptRule| rule.when.as_ref().is_none_or(|when| lowered.contains(&when.to_lowercase()));
        let Some(rule) = self.0.iter().find(matches) else { return Ok(saying(message.to_owned())) };

        let results: Vec<_> = rounds.last().into_iter().flatten().map(|(_, result)| result).collect();
        let refused = results.iter().any(|result| result.is_error);
        let placeholders = Placeholders::new(message, &results);
        match rule.steps.get(rounds.len()).map(|step| step.play(&placeholders, refused)) {
            // The refusal explains more than the placeholder that it left empty.
            Some(Err(_)) if refused => Ok(saying(placeholders.result_text)),
            Some(outcome) => outcome,
            None => Ok(saying(placeholders.result_text)),
        }
    }
}

impl ScriptStep {
    fn play(&self, placeholders: &Placeholders, refused: bool) -> Result<ModelReply, ModelError> {
        if let Some(text) = self.if_refused.as_ref().filter(|_| refused).or(self.say.as_ref()) {
            return placeholders.fill_text(text).map(saying);
        }
        let single = self.call.iter().map(|tool| (tool, &self.with));
        let parallel = self.calls.iter().flatten().map(|call| (&call.call, &call.with));
        let calls = single.chain(parallel).map(|(tool, with)| {
            let arguments = placeholders.fill(&with.clone().unwrap_or_default().into())?;
            Ok(ToolCall { id: ToolCall::fresh_id(), tool: tool.clone(), arguments, provider_data: None })
        });
        Ok(ModelReply { tool_calls: calls.collect::<Result<_, ModelError>>()?, ..saying(String::new()) })
    }
}

fn saying(text: String) -> ModelReply {
    ModelReply { text, usage: Some(TokenUsage::default()), cost_usd: Some(Usd::ZERO), ..ModelReply::default() }
}

#[async_trait::async_trait]
impl Model for Script {
    async fn complete(&self, request: &ModelRequest, on_text: &mut OnText<'_>) -> Result<ModelReply, ModelFailure> {
        let reply = self.next_move(&request.messages)?;
        for word in reply.text.split_inclusive(' ') {
            on_text(word);
            tokio::task::consume_budget().await;
        }
        Ok(reply)
    }
}
