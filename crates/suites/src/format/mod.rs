//! `tests/*.yaml`, as people write it. The comments here are the schema's descriptions.

mod assertion;
mod forms;
mod schemas;
pub mod yaml;

use std::collections::BTreeMap;
use std::str::FromStr;

use agents::model::Provider;
use protocol::mandate::Terms;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use studio::project::suggestion;

pub use assertion::{Assertion, Bound, CallPattern, RulingPattern};
pub use forms::{NameOr, OneOrMany};

/// In `approvals`, it answers what no other entry does.
pub const ANY_ACTION: &str = "*";

/// Cases for an agent or a saga.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SuiteFile {
    pub description: Option<String>,
    /// A project agent's name, a URL or a DID.
    pub agent: Option<String>,
    /// Several agents, which each get every case.
    #[serde(default)]
    pub agents: Vec<String>,
    /// Models to try in place of the agent's own, each as PROVIDER/MODEL.
    #[serde(default)]
    pub models: Vec<ModelName>,
    /// The name of one of the project's sagas.
    pub saga: Option<String>,
    /// A template in mandates/, or terms. Each case gets a new mandate, with nothing spent.
    pub mandate: Option<NameOr<Box<Terms>>>,
    /// By SERVER/TOOL or agent:NAME.
    #[serde(default)]
    pub stubs: Stubs,
    /// Tools and remote agents that change things, and may really be called in a live run.
    #[serde(default)]
    pub live: Vec<String>,
    /// The model that judges rubrics, as PROVIDER/MODEL.
    pub judge: Option<ModelName>,
    /// For each case, such as 30s. The default is 2m.
    pub timeout: Option<String>,
    /// What every case must satisfy, beside its own assertions.
    #[serde(default)]
    pub expect: Vec<Assertion>,
    #[serde(default)]
    #[expect(dead_code, reason = "cases are read one by one, so only its schema and its name are used")]
    cases: Vec<CaseEntry>,
}

impl SuiteFile {
    pub fn under_test(&self) -> impl Iterator<Item = &String> {
        self.agent.iter().chain(&self.agents)
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct CaseEntry {
    /// What history knows it by. The default is what it says.
    pub name: Option<Text>,
    /// A CSV or JSON Lines file beside the suite. Each row makes a case, with its cells in place of "{{COLUMN}}".
    pub table: Option<String>,
    /// The message, for a case of one turn.
    pub say: Option<Text>,
    /// The messages of one conversation.
    pub turns: Vec<Turn>,
    /// The request's context, such as roomId.
    pub context: Option<Box<Map<String, Value>>>,
    /// A saga's inputs.
    pub inputs: Option<Box<Map<String, Value>>>,
    /// The saga's step whose commit is made to fail.
    pub fail_at: Option<String>,
    /// In place of the suite's. "default" is the mandate of a run for which nobody chose one.
    pub mandate: Option<NameOr<Box<Terms>>>,
    /// The answers, in order, for each action or saga step, or "*" for any. The last is repeated. A question with no
    /// answer is rejected.
    pub approvals: BTreeMap<String, OneOrMany<ScriptedAnswer>>,
    /// Tried before the suite's.
    pub stubs: Stubs,
    /// Text is compared with the last reply, and all else with the whole case.
    pub expect: Vec<Assertion>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub say: Text,
    /// About this turn alone.
    #[serde(default)]
    pub expect: Vec<Assertion>,
}

pub type Stubs = BTreeMap<String, OneOrMany<Stub>>;

/// One of `returns` and `error`. In a list, the first that fits answers.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stub {
    /// Arguments that the call must have.
    pub when: Option<Map<String, Value>>,
    /// Text or JSON, which may hold "{{arguments.NAME}}".
    pub returns: Option<Value>,
    /// The call fails with this, and costs nothing.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ScriptedAnswer {
    Approve,
    Reject,
    /// Approves it with these arguments in place of the agent's.
    Edit(Map<String, Value>),
    /// Does not run it, and tells the agent this.
    Respond(String),
}

/// Text, which YAML may have read as a whole number or a boolean.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(inline, extend("type" = ["string", "integer", "boolean"]))]
pub struct Text(pub String);

impl TryFrom<Value> for Text {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => Ok(Self(text)),
            Value::Number(number) if !number.is_f64() => Ok(Self(number.to_string())),
            Value::Bool(flag) => Ok(Self(flag.to_string())),
            Value::Null => Err("there is no text here".to_owned()),
            _ => Err("this must be text; put quotes around it".to_owned()),
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct ModelName {
    /// Absent for `scripted`.
    pub provider: Option<Provider>,
    pub model: String,
}

const SCRIPTED: &str = "scripted";

impl FromStr for ModelName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().split_once('/') {
            None if text.trim() == SCRIPTED => Ok(Self { provider: None, model: String::new() }),
            Some((name, model)) if !model.is_empty() => {
                let unknown = |error| format!("{error}{}", suggestion(name, Provider::ALL.map(Provider::name)));
                Ok(Self { provider: Some(name.to_lowercase().parse().map_err(unknown)?), model: model.to_owned() })
            }
            _ => Err(format!("{text:?} is not PROVIDER/MODEL, such as openai/gpt-4o")),
        }
    }
}

impl TryFrom<String> for ModelName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl ModelName {
    pub fn provider_name(&self) -> &'static str {
        self.provider.map_or(SCRIPTED, Provider::name)
    }
}

impl std::fmt::Display for ModelName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.provider {
            Some(provider) => write!(formatter, "{provider}/{}", self.model),
            None => formatter.write_str(SCRIPTED),
        }
    }
}
