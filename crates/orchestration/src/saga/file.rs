//! `sagas/*.yaml`, as people write it. The comments here are the schema's descriptions.

use std::collections::BTreeMap;

use protocol::Problem;
use protocol::mandate::Typed;
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use crate::selector::Selection;
use crate::yaml::{self, not_blank};

const MOST_NODES: usize = 200_000;

/// Steps that all happen, or are all undone.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SagaFile {
    pub name: Option<String>,
    pub description: Option<String>,
    /// Each input with its default. One whose default is null must be given. A step uses one as "{{inputs.NAME}}".
    #[serde(default)]
    pub inputs: Map<String, Value>,
    #[serde(default)]
    pub approval: Gates,
    /// They commit one at a time, in this order, and are undone in reverse.
    pub steps: Vec<StepEntry>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Gates {
    /// A step that costs more than this needs approval.
    #[serde(default, deserialize_with = "not_blank")]
    pub above_usd: Option<Typed>,
    /// How long a person has to answer, such as 2h. The default is 30m.
    pub timeout: Option<String>,
    /// The first rule that fits a step decides for it. No rule can approve what the mandate wants a person to.
    #[serde(default)]
    pub rules: Vec<RuleEntry>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RuleEntry {
    pub decision: Ruling,
    #[serde(default, deserialize_with = "not_blank")]
    pub step: Option<String>,
    /// A capability, or a tool as SERVER/TOOL.
    #[serde(default, deserialize_with = "not_blank")]
    pub action: Option<String>,
    #[serde(default, deserialize_with = "not_blank")]
    pub above_usd: Option<Typed>,
    #[serde(default, deserialize_with = "not_blank")]
    pub at_most_usd: Option<Typed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    Approve,
    Reject,
}

/// Either an agent's `capability`, or a tool to `execute`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StepEntry {
    pub name: String,
    /// A project agent, a DID or a base URL. Left out, the best offer for the capability wins.
    pub agent: Option<String>,
    /// Who must sign the replies.
    #[serde(default, deserialize_with = "not_blank")]
    pub did: Option<String>,
    pub capability: Option<String>,
    /// For a step with no agent: who else to ask for an offer, and how offers are weighed.
    pub select: Option<Selection>,
    /// Text may hold "{{inputs.NAME}}" and "{{steps.NAME.result.FIELD}}".
    pub params: Option<Map<String, Value>>,
    pub execute: Option<CallEntry>,
    /// Undoes `execute`. It must be safe to repeat, and to call when `execute` had no effect.
    pub compensate: Option<CallEntry>,
    /// Calling `execute` twice does no more than calling it once, so a call that got no answer is repeated.
    #[serde(default)]
    pub idempotent: bool,
    /// Held against the mandate at Reserve, and spent at Commit. A provider that asks for more fails the step.
    #[serde(default, deserialize_with = "not_blank")]
    pub amount_usd: Option<Typed>,
    /// A person approves it first.
    #[serde(default)]
    pub approval: bool,
    /// Steps that go first: an agent's step must be reserved, and a tool's must have run.
    #[serde(default)]
    pub after: Vec<String>,
    /// For each try, such as 30s. By default, all the tries at one message to an agent share ten seconds.
    pub timeout: Option<String>,
    /// How many more times to try, where that is safe. The default is 3.
    pub retries: Option<u32>,
    /// How long the provider is asked to keep its hold. The default is 5m, on top of any time for approval.
    pub hold: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallEntry {
    /// SERVER/TOOL.
    pub tool: String,
    #[serde(default)]
    pub params: Map<String, Value>,
}

type Fields = BTreeMap<String, Spanned<IgnoredAny>>;

/// Where each field of the file starts.
#[derive(Deserialize)]
pub(super) struct Places {
    pub approval: Option<Spanned<IgnoredAny>>,
    pub steps: Spanned<Vec<Spanned<Fields>>>,
}

pub(super) fn parse(text: &str) -> Result<(SagaFile, Places), Problem> {
    Ok((yaml::parse(text, MOST_NODES)?, yaml::parse(text, MOST_NODES)?))
}
