//! A tool that a person calls by hand. It is a run like any other: under a mandate, guarded, traced and paid for.

use std::sync::Arc;

use agents::mcp::{FormError, ToolFormInput};
use authority::{Effect, Price, TrustedChain};
use protocol::envelope::Envelope;
use protocol::manifest::{Capability, Manifest};
use protocol::{Did, Usd};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::gate::Gate;
use super::inbox::read_arguments;
use super::{ApprovalMode, Finish, Run, RunSetup, Step, Turn};
use crate::mandates::GuardAnswer;
use crate::project::{Agent, Engine, ToolRule, suggestion};
use crate::{Error, Result, Studio, now};

#[derive(Clone, Debug, Deserialize, TS)]
#[ts(optional_fields)]
pub struct HandCall {
    /// `SERVER/TOOL`.
    pub tool: String,
    /// A JSON object.
    pub arguments: String,
    /// A stored mandate's id, or a token. The default one allows this tool alone, and no money.
    pub mandate: Option<String>,
    /// The person has seen this call, and answers the guard's question with yes. A denial stands.
    pub approve: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HandCallResult {
    pub run_id: String,
    /// The guard's last word. It is `ask` if the call needed an approval that was not given.
    pub guard: Option<GuardAnswer>,
    pub finish: Finish,
    pub structured: Option<Value>,
}

/// What a tool's form would send.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum FilledForm {
    Ready { arguments: String, price_usd: Option<Usd> },
    Invalid { field: Option<String>, problem: String },
}

impl Studio {
    /// For a tool of a connected server. It asks the server nothing.
    pub fn fill_tool_form(&self, id: &str, input: &ToolFormInput) -> Result<FilledForm> {
        let (server, name) = split(id)?;
        let tools = self.server_catalog(server).into_iter().flat_map(|catalog| catalog.tools);
        let form = tools.filter(|listed| listed.tool.name == name).map(|listed| listed.form).next();
        let form = form.ok_or_else(|| Error::refused(format!("connect to {server} first")))?;
        Ok(match form.arguments(input).map(Value::from) {
            Ok(arguments) => FilledForm::Ready {
                price_usd: match self.rule_of(id).price_of(&arguments) {
                    Price::Amount(amount) => Some(amount),
                    _ => None,
                },
                arguments: format!("{arguments:#}"),
            },
            Err(error) => FilledForm::Invalid {
                problem: error.to_string(),
                field: if let FormError::Field { field, .. } = error { Some(field) } else { None },
            },
        })
    }

    /// Fails, recording nothing, if the tool or the mandate cannot be used. The run is named after the tool.
    pub async fn call_by_hand(&self, call: HandCall) -> Result<HandCallResult> {
        self.require_person("calling a tool by hand").await?;
        if call.arguments.len() > transport::MAX_REQUEST_BYTES {
            return Err(Error::bad_input("the arguments are over the limit of 1 MiB"));
        }
        let (id, arguments, person) = (call.tool, read_arguments(&call.arguments)?, self.person().await?);
        let (server, name) = split(&id)?;
        let chosen = match &call.mandate {
            Some(reference) => Some(self.trusted(self.chain(reference).await?).await?),
            None => None,
        };
        let agent = self.acting_agent(chosen.as_ref(), &id).await?;
        self.require_trust(std::slice::from_ref(&agent)).await?;
        let tools = self.list_tools(server).await?;
        if !tools.iter().any(|tool| tool.name == name) {
            let hint = suggestion(name, tools.iter().map(|tool| tool.name.as_str()));
            return Err(Error::bad_input(format!("{server} has no tool {name:?}{hint}")));
        }
        let chain = match chosen {
            Some(chain) => chain,
            None => self.mandate_for_tool(&person, &id).await?,
        };
        let envelope = Envelope { from: Some(person), ..Envelope::new(arguments.to_string(), now()) };
        let setup = RunSetup {
            agent: id.clone(),
            envelope: &envelope,
            chain: &chain,
            directory: self.directory().await?,
            inbound: false,
            approvals: if call.approve { ApprovalMode::Approve } else { ApprovalMode::Reject },
            token_budget: 0,
            stop: CancellationToken::new(),
            listener: None,
            overrides: None,
            fork: None,
        };
        let scope = Run::begin(self, setup)?;
        let run_id = scope.run.id.clone();
        let turn = Turn { scope, agent, did: chain.leaf().grantee.clone(), chain, envelope };
        // On a task of its own, so that its money is settled even if nobody waits for it.
        let (finish, structured) = tokio::spawn(turn.call_alone(id, arguments)).await.map_err(Error::failed)?;
        let events = self.run_detail(&run_id).await?.events;
        let guard = events.iter().rev().find_map(|event| serde_json::from_str(event.get()).ok());
        Ok(HandCallResult { run_id, guard, finish, structured })
    }

    /// Under an agent's mandate the call is that agent's, and its `provides` and policy hold. Anyone else acts as an
    /// agent that has this one server and no rules of its own.
    async fn acting_agent(&self, chain: Option<&TrustedChain>, id: &str) -> Result<Arc<Agent>> {
        if let Some(holder) = chain.map(|chain| &chain.leaf().grantee) {
            let directory = self.directory().await?;
            if let Some(agent) = self.agent_holding(holder, &directory) {
                return Ok(agent);
            }
            if !directory.holds_key_of(holder) {
                let holder = directory.party(holder).name;
                return Err(Error::refused(format!("this mandate was granted to {holder}, whose key is not here")));
            }
        }
        let server = Capability { id: format!("mcp:{}", split(id)?.0), name: None, trust_level: None };
        Ok(Arc::new(Agent {
            name: id.to_owned(),
            manifest: Manifest { capabilities: vec![server], ..Manifest::default() },
            settings: Default::default(),
            engine: Engine::Scripted,
            revision: String::new(),
        }))
    }

    async fn mandate_for_tool(&self, person: &Did, id: &str) -> Result<TrustedChain> {
        let gated = (self.rule_of(id).effect() != Effect::ReadOnly).then(|| id.to_owned());
        self.issue_default(person, person, vec![id.to_owned()], Vec::from_iter(gated)).await
    }

    fn rule_of(&self, id: &str) -> ToolRule {
        self.project.tool_rules().good.get(id).map(|(rule, _)| rule.clone()).unwrap_or_default()
    }
}

impl Turn {
    /// Makes one call, with no model, and ends the run.
    async fn call_alone(self, id: String, arguments: Value) -> (Finish, Option<Value>) {
        let scope = self.scope.open(Step::ToolCall {
            call_id: "by-hand".to_owned(),
            tool: id.clone(),
            arguments: format!("{arguments:#}"),
            reported: false,
        });
        let mut structured = None;
        let finish = match self.pass(&scope, &id, arguments).await {
            Gate::Closed(refusal) => refusal,
            Gate::Open(action, permit) => {
                let work = async {
                    let (ended, content) = scope.studio().call_tool_in_full(&action.id, &action.arguments).await;
                    structured = content;
                    ended
                };
                scope.perform(&action, permit, work).await
            }
        };
        scope.finish(finish.clone());
        let result = match &finish.error {
            None => Ok(finish.output.clone()),
            Some(reason) if finish.refused => Err(Error::refused(reason).into()),
            Some(cause) => Err(Error::failed(cause).into()),
        };
        scope.run.end(result).await;
        (finish, structured)
    }
}

fn split(id: &str) -> Result<(&str, &str)> {
    id.split_once('/').ok_or_else(|| Error::bad_input(format!("name the tool as SERVER/TOOL, not {id:?}")))
}
