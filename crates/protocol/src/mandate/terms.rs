//! A mandate as a person asks for it, in a form, a template file or flags.

mod reader;
mod resolve;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::Mandate;
use super::limits::{Access, ActingFor, Limits, OutputHandling, Quantity};
use crate::money::DecimalMark;
use crate::{Did, Usd};

/// Named as on the wire. Whatever is left out is inherited from the parent, or unlimited in a root.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Terms {
    /// How long it lasts, such as `1h` or `30m`. A root lasts an hour unless it says otherwise.
    pub ttl: Option<String>,
    pub spend_limit_usd: Option<Typed>,
    pub session_limit_usd: Option<Typed>,
    pub require_human_approval_above_usd: Option<Typed>,
    pub currency: Option<String>,
    pub allowed_merchants: Option<Vec<String>>,
    pub merchant_category: Option<String>,
    pub valid_from: Option<String>,
    pub valid_until: Option<String>,
    pub acting_for: Option<ActingFor>,
    /// Tools (`SERVER/TOOL`) and capabilities, by exact id. Setting it makes a task or hybrid mandate.
    pub allowed: Option<Vec<String>>,
    pub blocked: Option<Vec<String>>,
    pub human_gates: Option<Vec<String>>,
    pub action_limits: Option<BTreeMap<String, Typed>>,
    pub llm_tokens: Option<Typed>,
    pub web_requests: Option<Typed>,
    pub execution_time_ms: Option<Typed>,
    pub cpu_seconds: Option<Typed>,
    pub data_access: Option<BTreeMap<String, Access>>,
    pub output_handling: Option<OutputHandling>,
    pub reversible_only: Option<bool>,
    pub require_sandbox: Option<bool>,
    pub checkpoint_interval_ms: Option<Typed>,
    pub max_delegation_depth: Option<Typed>,
    pub on_behalf_of: Option<String>,
    pub room_id: Option<String>,
    pub payee: Option<Vec<String>>,
    pub expiry: Option<String>,
    /// The most that one payment may be.
    pub max_amount: Option<Typed>,
    /// Arguments that every action which changes something must carry, with exactly these values.
    pub parameters: Option<BTreeMap<String, Value>>,
}

/// A number, or one as a person types it (`"$1,200.50"`).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(untagged, expecting = "a number")]
pub enum Typed {
    Number(serde_json::Number),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS, thiserror::Error)]
#[error("{field}: {message}")]
pub struct FieldProblem {
    pub field: &'static str,
    pub message: String,
    /// Well-formed, but more than the parent allows.
    pub widens: bool,
}

impl FieldProblem {
    pub fn unreadable(field: &'static str, message: impl Display) -> Self {
        Self { field, message: message.to_string(), widens: false }
    }

    pub(super) fn wider(field: &'static str, message: impl Display) -> Self {
        Self { widens: true, ..Self::unreadable(field, message) }
    }
}

/// The terms that would issue the same limits again.
impl From<&Mandate> for Terms {
    fn from(mandate: &Mandate) -> Self {
        let number = |quantity: Quantity| serde_json::json!(quantity).as_number().cloned().map(Typed::Number);
        let dids = |dids: Vec<Did>| dids.iter().map(Did::to_string).collect();
        let Limits { spending, task, acting_for } = mandate.limits.clone();
        let lifetime = mandate.issued_at.map(|issued| Duration::from_secs(mandate.expires_at.since(issued).as_secs()));
        let (has_budget, has_actions) = (spending.is_some(), task.is_some());
        let (spending, task) = (spending.unwrap_or_default(), task.unwrap_or_default());
        let (compute, constraints, invariants) =
            (task.compute(), task.constraints, task.invariants.unwrap_or_default());
        Self {
            ttl: lifetime.map(|lifetime| humantime::format_duration(lifetime).to_string()),
            spend_limit_usd: number(spending.spend_limit_usd).filter(|_| has_budget),
            session_limit_usd: spending.session_limit_usd.and_then(number),
            require_human_approval_above_usd: spending.require_human_approval_above_usd.and_then(number),
            currency: spending.currency,
            allowed_merchants: spending.allowed_merchants.map(dids),
            merchant_category: spending.merchant_category,
            valid_from: spending.valid_from.map(String::from),
            valid_until: spending.valid_until.map(String::from),
            acting_for,
            allowed: has_actions.then_some(task.allowed),
            blocked: unless_default(task.blocked),
            human_gates: constraints.human_gates,
            action_limits: constraints.action_limits.map(|limits| {
                limits.into_iter().filter_map(|(action, times)| Some((action, number(times)?))).collect()
            }),
            llm_tokens: compute.llm_tokens.and_then(number),
            web_requests: compute.web_requests.and_then(number),
            execution_time_ms: compute.execution_time_ms.and_then(number),
            cpu_seconds: compute.cpu_seconds.and_then(number),
            data_access: constraints.data_access,
            output_handling: constraints.output_handling,
            reversible_only: constraints.reversible_only,
            require_sandbox: constraints.require_sandbox,
            checkpoint_interval_ms: constraints.checkpoint_interval_ms.and_then(number),
            max_delegation_depth: constraints.max_delegation_depth.and_then(number),
            on_behalf_of: constraints.on_behalf_of,
            room_id: constraints.room_id,
            payee: invariants.payee.map(dids),
            expiry: invariants.expiry.map(String::from),
            max_amount: invariants.max_amount.and_then(|most| number(most.amount)),
            parameters: invariants.parameters,
        }
    }
}

impl Typed {
    pub fn usd(&self, mark: DecimalMark) -> Result<Usd, crate::money::AmountError> {
        match self {
            // Rust prints floats without an exponent, and a number in a file has a decimal point in every locale.
            Self::Number(number) => {
                Usd::from_typed(&number.as_f64().unwrap_or(f64::NAN).to_string(), DecimalMark::Point)
            }
            Self::Text(text) => Usd::from_typed(text, mark),
        }
    }
}

fn unless_default<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
