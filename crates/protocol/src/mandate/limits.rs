//! The constraints of a mandate, in their wire shape. Unknown ones are refused: nothing would keep a child from
//! widening them.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::MandateKind;
use crate::{Did, Timestamp, Usd};

/// At least one of `spending` and `task` is set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    pub spending: Option<SpendingLimits>,
    pub task: Option<TaskLimits>,
    pub acting_for: Option<ActingFor>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SpendingLimits {
    pub spend_limit_usd: Quantity,
    pub session_limit_usd: Option<Quantity>,
    pub require_human_approval_above_usd: Option<Quantity>,
    pub currency: Option<String>,
    pub allowed_merchants: Option<Vec<Did>>,
    pub merchant_category: Option<String>,
    pub valid_from: Option<Timestamp>,
    pub valid_until: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskLimits {
    pub allowed: Vec<String>,
    pub blocked: Vec<String>,
    pub constraints: TaskConstraints,
    pub invariants: Option<Invariants>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TaskConstraints {
    pub action_limits: Option<BTreeMap<String, Quantity>>,
    pub compute_limit: Option<ComputeLimit>,
    /// A resource that is not listed may not be touched.
    pub data_access: Option<BTreeMap<String, Access>>,
    pub output_handling: Option<OutputHandling>,
    pub reversible_only: Option<bool>,
    pub human_gates: Option<Vec<String>>,
    pub checkpoint_interval_ms: Option<Quantity>,
    pub require_sandbox: Option<bool>,
    pub max_delegation_depth: Option<Quantity>,
    pub on_behalf_of: Option<String>,
    pub room_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ComputeLimit {
    pub llm_tokens: Option<Quantity>,
    pub web_requests: Option<Quantity>,
    pub execution_time_ms: Option<Quantity>,
    pub cpu_seconds: Option<Quantity>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Invariants {
    pub payee: Option<Vec<Did>>,
    pub expiry: Option<Timestamp>,
    pub max_amount: Option<MaxAmount>,
    pub parameters: Option<BTreeMap<String, Value>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MaxAmount {
    pub amount: Quantity,
    pub currency: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    None,
    Read,
    Write,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum OutputHandling {
    InternalOnly,
    UserOnly,
    Shareable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum ActingFor {
    Payer,
    Payee,
}

/// An amount or a count as it was signed. It stays a float so that narrowing is judged exactly as other SDKs judge it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(try_from = "f64")]
pub struct Quantity(f64);

impl Limits {
    pub fn kind(&self) -> MandateKind {
        match (&self.task, &self.spending) {
            (None, _) => MandateKind::Spending,
            (Some(_), None) => MandateKind::Task,
            (Some(_), Some(_)) => MandateKind::Hybrid,
        }
    }

    pub fn invariants(&self) -> Option<&Invariants> {
        self.task.as_ref()?.invariants.as_ref()
    }

    /// The total it may spend. No budget means no spending.
    pub fn cap(&self) -> Usd {
        self.binding_cap().1
    }

    /// The smallest of its totals, and the field that sets it.
    pub fn binding_cap(&self) -> (&'static str, Usd) {
        let Some(spending) = &self.spending else { return ("spendLimitUsd", Usd::ZERO) };
        match spending.session_limit_usd.filter(|session| *session < spending.spend_limit_usd) {
            Some(session) => ("sessionLimitUsd", session.usd()),
            None => ("spendLimitUsd", spending.spend_limit_usd.usd()),
        }
    }
}

impl SpendingLimits {
    pub fn currency(&self) -> &str {
        self.currency.as_deref().unwrap_or("USD")
    }
}

impl TaskLimits {
    pub fn allows(&self, action: &str) -> bool {
        self.allowed.iter().any(|allowed| allowed == action)
    }

    pub fn gates(&self) -> &[String] {
        self.constraints.human_gates.as_deref().unwrap_or_default()
    }

    pub fn compute(&self) -> ComputeLimit {
        self.constraints.compute_limit.unwrap_or_default()
    }
}

impl Access {
    pub fn covers(self, other: Self) -> bool {
        self == other || self == Self::ReadWrite || other == Self::None
    }
}

/// Whether a pinned parameter is met. Objects and lists never match, and `1` is `1.0`.
pub fn same_scalar(pinned: &Value, given: &Value) -> bool {
    match (pinned, given) {
        // Long ids that differ in their last digits are the same double.
        (Value::Number(pinned), Value::Number(given)) if !pinned.is_f64() && !given.is_f64() => pinned == given,
        (Value::Number(pinned), Value::Number(given)) => pinned.as_f64() == given.as_f64(),
        (Value::Array(_) | Value::Object(_), _) => false,
        _ => pinned == given,
    }
}

impl Quantity {
    pub fn usd(self) -> Usd {
        Usd::try_from(self.0).unwrap_or(Usd::MAX)
    }

    /// Rounded down.
    pub fn count(self) -> u64 {
        self.0 as u64
    }
}

impl TryFrom<f64> for Quantity {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        // It must survive being counted in millionths.
        match value >= 0.0 && (value * 1e6).is_finite() {
            true => Ok(Self(value)),
            false => Err(format!("{value:?} is negative or too large to count")),
        }
    }
}

impl From<Usd> for Quantity {
    fn from(amount: Usd) -> Self {
        Self(amount.dollars())
    }
}

impl From<u64> for Quantity {
    fn from(count: u64) -> Self {
        Self(count as f64)
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self == Self::from(self.count()) {
            true => serializer.serialize_u64(self.count()),
            false => serializer.serialize_f64(self.0),
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
