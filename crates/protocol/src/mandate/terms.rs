//! A mandate as a person asks for it, in a form, a template file or flags.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::limits::*;
use super::{Grant, Mandate};
use crate::money::DecimalMark;
use crate::{Did, Timestamp, Usd};

const DEFAULT_LIFETIME: Duration = Duration::from_secs(3600);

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

impl Terms {
    /// The grant that these terms mean, or everything that is wrong with them.
    pub fn resolve(
        &self,
        parent: Option<&Mandate>,
        mark: DecimalMark,
        now: Timestamp,
    ) -> Result<Grant, Vec<FieldProblem>> {
        let mut reader = Reader { mark, problems: Vec::new() };
        let inherited = parent.map(|parent| parent.limits.clone()).unwrap_or_default();
        let limits = Limits {
            spending: self.spending(inherited.spending, &mut reader),
            task: self.task(inherited.task, &mut reader),
            acting_for: self.acting_for.or(inherited.acting_for),
        };
        if limits.spending.is_none() && limits.task.is_none() && reader.problems.is_empty() {
            reader.refuse("spendLimitUsd", "a mandate needs a budget, at least one action, or both");
        }
        let grant = Grant { limits, expires_at: self.expires_at(parent, now, &mut reader) };
        if let Some(parent) = parent.filter(|_| reader.problems.is_empty()) {
            reader.problems = grant.widenings(parent);
        }
        if reader.problems.is_empty() { Ok(grant) } else { Err(reader.problems) }
    }

    fn expires_at(&self, parent: Option<&Mandate>, now: Timestamp, reader: &mut Reader) -> Timestamp {
        let ttl = reader.read("ttl", self.ttl.as_ref(), |text| {
            match humantime::parse_duration(&text.trim().to_lowercase()) {
                Ok(ttl) if ttl >= Duration::from_secs(1) => Ok(ttl),
                _ => Err(format!("{text:?} is not a lifetime of a second or more, such as 30m, 1h or 7d")),
            }
        });
        let Some(parent) = parent else { return now + ttl.unwrap_or(DEFAULT_LIFETIME) };
        // "1h" under a one-hour parent means "as long as it lasts", though some of that hour has gone.
        let lifetime = parent.expires_at.since(parent.issued_at.unwrap_or(now).min(now));
        if ttl.is_some_and(|ttl| ttl > lifetime) {
            let message = format!("a child may not outlive its parent, which ends at {}", parent.expires_at);
            reader.problems.push(FieldProblem::wider("ttl", message));
        }
        ttl.map_or(parent.expires_at, |ttl| parent.expires_at.min(now + ttl))
    }

    fn spending(&self, inherited: Option<SpendingLimits>, reader: &mut Reader) -> Option<SpendingLimits> {
        let has_budget = inherited.is_some() || self.spend_limit_usd.is_some();
        let old = inherited.unwrap_or_default();
        let threshold = reader.amount("requireHumanApprovalAboveUsd", &self.require_human_approval_above_usd);
        let spending = SpendingLimits {
            spend_limit_usd: reader.amount("spendLimitUsd", &self.spend_limit_usd).unwrap_or(old.spend_limit_usd),
            session_limit_usd: reader.amount("sessionLimitUsd", &self.session_limit_usd).or(old.session_limit_usd),
            require_human_approval_above_usd: threshold.or(old.require_human_approval_above_usd),
            currency: self.currency.as_ref().map(|code| code.trim().to_uppercase()).or(old.currency),
            allowed_merchants: reader.dids("allowedMerchants", &self.allowed_merchants).or(old.allowed_merchants),
            merchant_category: self.merchant_category.clone().or(old.merchant_category),
            valid_from: reader.time("validFrom", &self.valid_from).or(old.valid_from),
            valid_until: reader.time("validUntil", &self.valid_until).or(old.valid_until),
        };
        if !has_budget && spending != SpendingLimits::default() {
            reader.refuse("spendLimitUsd", "the other money limits need a budget; without one nothing can be spent");
        }
        has_budget.then_some(spending)
    }

    fn task(&self, inherited: Option<TaskLimits>, reader: &mut Reader) -> Option<TaskLimits> {
        let has_actions = inherited.is_some() || self.allowed.is_some();
        let inherited = inherited.unwrap_or_default();
        let (old_compute, old_gates) = (inherited.compute(), inherited.gates().to_vec());
        let old = inherited.constraints;
        let allowed = self.allowed.as_deref().map_or(inherited.allowed, |allowed| merged(Vec::new(), allowed));
        let gates = merged(old_gates, self.human_gates.as_deref().unwrap_or_default());
        let mut action_limits = old.action_limits.unwrap_or_default();
        for (action, times) in self.action_limits.iter().flatten() {
            action_limits
                .extend(reader.count("actionLimits", &Some(times.clone())).map(|times| (action.clone(), times)));
        }
        let compute = ComputeLimit {
            llm_tokens: reader.count("llmTokens", &self.llm_tokens).or(old_compute.llm_tokens),
            web_requests: reader.count("webRequests", &self.web_requests).or(old_compute.web_requests),
            execution_time_ms: reader
                .count("executionTimeMs", &self.execution_time_ms)
                .or(old_compute.execution_time_ms),
            cpu_seconds: reader.count("cpuSeconds", &self.cpu_seconds).or(old_compute.cpu_seconds),
        };
        let one_hop_less = old.max_delegation_depth.map(|depth| depth.count().saturating_sub(1).into());
        let constraints = TaskConstraints {
            action_limits: unless_default(action_limits),
            compute_limit: unless_default(compute),
            data_access: self.data_access.clone().or(old.data_access),
            output_handling: self.output_handling.or(old.output_handling),
            reversible_only: self.reversible_only.or(old.reversible_only).filter(|demanded| *demanded),
            human_gates: unless_default(gates),
            checkpoint_interval_ms: reader
                .count("checkpointIntervalMs", &self.checkpoint_interval_ms)
                .or(old.checkpoint_interval_ms),
            require_sandbox: self.require_sandbox.or(old.require_sandbox).filter(|demanded| *demanded),
            max_delegation_depth: reader.count("maxDelegationDepth", &self.max_delegation_depth).or(one_hop_less),
            on_behalf_of: self.on_behalf_of.clone().or(old.on_behalf_of),
            room_id: self.room_id.clone().or(old.room_id),
        };
        let blocked = merged(inherited.blocked, self.blocked.as_deref().unwrap_or_default());
        let task =
            TaskLimits { allowed, blocked, constraints, invariants: self.invariants(inherited.invariants, reader) };
        if !has_actions && task != TaskLimits::default() {
            reader.refuse("allowed", "limits on actions need a list of allowed actions");
        }
        has_actions.then_some(task)
    }

    fn invariants(&self, inherited: Option<Invariants>, reader: &mut Reader) -> Option<Invariants> {
        let must_keep = inherited.is_some();
        let old = inherited.unwrap_or_default();
        let currency = old.max_amount.as_ref().map_or("USD", |most| &most.currency).to_owned();
        let max_amount = reader.amount("maxAmount", &self.max_amount).map(|amount| MaxAmount { amount, currency });
        let mut parameters = old.parameters.unwrap_or_default();
        parameters.extend(self.parameters.clone().unwrap_or_default());
        if parameters.values().any(|value| !same_scalar(value, value)) {
            reader.refuse("parameters", "a pinned argument must be text, a number, true or false");
        }
        let invariants = Invariants {
            payee: reader.dids("payee", &self.payee).or(old.payee),
            expiry: reader.time("expiry", &self.expiry).or(old.expiry),
            max_amount: max_amount.or(old.max_amount),
            parameters: unless_default(parameters),
        };
        if must_keep { Some(invariants) } else { unless_default(invariants) }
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

/// Reads fields one by one and keeps every problem, so a form can show them all at once.
struct Reader {
    mark: DecimalMark,
    problems: Vec<FieldProblem>,
}

impl Reader {
    fn refuse(&mut self, field: &'static str, message: impl Display) {
        self.problems.push(FieldProblem::unreadable(field, message));
    }

    fn read<I, T, E: Display>(
        &mut self,
        field: &'static str,
        input: Option<I>,
        parse: impl FnOnce(I) -> Result<T, E>,
    ) -> Option<T> {
        parse(input?).map_err(|error| self.refuse(field, error)).ok()
    }

    fn amount(&mut self, field: &'static str, typed: &Option<Typed>) -> Option<Quantity> {
        let mark = self.mark;
        self.read(field, typed.as_ref(), |typed| typed.usd(mark)).map(Quantity::from)
    }

    fn count(&mut self, field: &'static str, typed: &Option<Typed>) -> Option<Quantity> {
        let mark = self.mark;
        self.read(field, typed.as_ref(), |typed| match typed.usd(mark).map(Usd::dollars) {
            Ok(count) if count.fract() == 0.0 => Ok(Quantity::from(count as u64)),
            _ => Err(format!("{} is not a whole number from 0 to 9000000000", serde_json::json!(typed))),
        })
    }

    fn time(&mut self, field: &'static str, text: &Option<String>) -> Option<Timestamp> {
        self.read(field, text.as_ref(), |text| text.trim().parse())
    }

    fn dids(&mut self, field: &'static str, texts: &Option<Vec<String>>) -> Option<Vec<Did>> {
        self.read(field, texts.as_ref(), |texts| texts.iter().map(|text| text.parse()).collect())
    }
}

fn merged(mut items: Vec<String>, more: &[String]) -> Vec<String> {
    let mut seen: std::collections::HashSet<String> = items.iter().cloned().collect();
    items.extend(
        more.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty() && seen.insert(item.clone())),
    );
    items
}

fn unless_default<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
