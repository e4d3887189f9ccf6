//! From terms to a grant: what is stated, over what is inherited.

use std::collections::HashSet;
use std::time::Duration;

use super::reader::Reader;
use super::{FieldProblem, Terms, unless_default};
use crate::Timestamp;
use crate::mandate::{
    ComputeLimit, Grant, Invariants, Limits, Mandate, MaxAmount, SpendingLimits, TaskConstraints, TaskLimits,
};
use crate::money::DecimalMark;

const DEFAULT_LIFETIME: Duration = Duration::from_secs(3600);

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
        let spending = self.spending(inherited.spending, &mut reader);
        let task = self.task(inherited.task, spending.as_ref().map_or("USD", SpendingLimits::currency), &mut reader);
        let limits = Limits { spending, task, acting_for: self.acting_for.or(inherited.acting_for) };
        if limits.spending.is_none() && limits.task.is_none() && reader.problems.is_empty() {
            reader.refuse("spendLimitUsd", "a mandate needs a budget, at least one action, or both");
        }
        let grant = Grant { limits, expires_at: self.expires_at(parent, now, &mut reader) };
        // A field that could not be read has kept its parent's value, so it is not blamed twice.
        reader.problems.extend(parent.into_iter().flat_map(|parent| grant.widenings(parent)));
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
        // The SDK reads its clock twice when it issues, so its hour can be a moment short.
        let lifetime = parent.expires_at.since(parent.issued_at.unwrap_or(now).min(now)) + Duration::from_secs(1);
        if ttl.is_some_and(|ttl| ttl >= lifetime) {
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
            currency: reader.text("currency", &self.currency).map(|code| code.trim().to_uppercase()).or(old.currency),
            allowed_merchants: reader.dids("allowedMerchants", &self.allowed_merchants).or(old.allowed_merchants),
            merchant_category: reader.text("merchantCategory", &self.merchant_category).or(old.merchant_category),
            valid_from: reader.time("validFrom", &self.valid_from).or(old.valid_from),
            valid_until: reader.time("validUntil", &self.valid_until).or(old.valid_until),
        };
        if !has_budget && spending != SpendingLimits::default() {
            reader.refuse("spendLimitUsd", "the other money limits need a budget; without one nothing can be spent");
        }
        has_budget.then_some(spending)
    }

    fn task(&self, inherited: Option<TaskLimits>, currency: &str, reader: &mut Reader) -> Option<TaskLimits> {
        let has_actions = inherited.is_some() || self.allowed.is_some();
        let inherited = inherited.unwrap_or_default();
        let (old_compute, old_gates) = (inherited.compute(), inherited.gates().to_vec());
        let old = inherited.constraints;
        let allowed = self.allowed.as_deref().map_or(inherited.allowed, |allowed| merged(Vec::new(), allowed));
        let gates = merged(old_gates, self.human_gates.as_deref().unwrap_or_default());
        let mut action_limits = old.action_limits.unwrap_or_default();
        for (action, times) in self.action_limits.iter().flatten() {
            if let Some(times) = reader.count("actionLimits", &Some(times.clone())) {
                action_limits.insert(action.trim().to_owned(), times);
            }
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
            on_behalf_of: reader.text("onBehalfOf", &self.on_behalf_of).or(old.on_behalf_of),
            room_id: reader.text("roomId", &self.room_id).or(old.room_id),
        };
        let blocked = merged(inherited.blocked, self.blocked.as_deref().unwrap_or_default());
        let invariants = self.invariants(inherited.invariants, currency, reader);
        let task = TaskLimits { allowed, blocked, constraints, invariants };
        if !has_actions && task != TaskLimits::default() {
            reader.refuse("allowed", "limits on actions need a list of allowed actions");
        }
        has_actions.then_some(task)
    }

    fn invariants(&self, inherited: Option<Invariants>, currency: &str, reader: &mut Reader) -> Option<Invariants> {
        let must_keep = inherited.is_some();
        let old = inherited.unwrap_or_default();
        let currency = old.max_amount.as_ref().map_or(currency, |most| &most.currency).to_owned();
        let max_amount = reader.amount("maxAmount", &self.max_amount).map(|amount| MaxAmount { amount, currency });
        let mut parameters = old.parameters.unwrap_or_default();
        parameters.extend(self.parameters.clone().unwrap_or_default());
        if self.parameters.iter().flatten().any(|(_, value)| value.is_array() || value.is_object()) {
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

fn merged(mut items: Vec<String>, more: &[String]) -> Vec<String> {
    let mut seen: HashSet<String> = items.iter().cloned().collect();
    items.extend(
        more.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty() && seen.insert(item.clone())),
    );
    items
}
