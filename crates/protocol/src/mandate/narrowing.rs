//! How a child differs from its parent, field by field. One comparison serves the verifier, which refuses anything
//! wider, and the window, which shows what was narrowed.

mod comparison;

use std::cmp::Ordering;
use std::collections::HashSet;

use serde::Serialize;
use serde_json::json;
use ts_rs::TS;

use self::comparison::{Comparison, list, or_unlimited};
use super::limits::{Access, Invariants, Limits, Quantity, SpendingLimits, TaskLimits, same_scalar};
use crate::{Timestamp, Usd};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "LimitChange")]
pub struct Change {
    pub field: &'static str,
    pub parent: String,
    pub child: String,
    pub widens: bool,
}

impl Change {
    /// Says why a widening is refused.
    pub fn complaint(&self) -> String {
        let Self { parent, child, .. } = self;
        match self.field {
            "maxDelegationDepth" if parent == "0" => "the parent may not be passed on".to_owned(),
            "maxDelegationDepth" => {
                format!("it must fall at each hop, but the parent has {parent} and this has {child}")
            }
            _ => format!("a child may only narrow, but the parent has {parent} and this has {child}"),
        }
    }
}

/// Every field in which `child` is not the same as `parent`, each with its expiry.
pub fn changes(parent: (&Limits, Timestamp), child: (&Limits, Timestamp)) -> Vec<Change> {
    compare(Comparison::of_everything(), parent, child)
}

/// Only the fields in which `child` is wider. A valid child has none, so nothing is put into words for it.
pub(super) fn widenings(parent: (&Limits, Timestamp), child: (&Limits, Timestamp)) -> Vec<Change> {
    compare(Comparison::of_widenings(), parent, child)
}

fn compare(mut found: Comparison, parent: (&Limits, Timestamp), child: (&Limits, Timestamp)) -> Vec<Change> {
    let ((parent, parent_expiry), (child, child_expiry)) = (parent, child);
    match (&parent.spending, &child.spending) {
        (Some(parent), Some(child)) => found.spending(parent, child),
        (Some(parent), None) => found.note("spendLimitUsd", parent.spend_limit_usd.usd(), "no budget stated", true),
        (None, Some(child)) if child.spend_limit_usd.usd() > Usd::ZERO => {
            found.note("spendLimitUsd", "no budget", child.spend_limit_usd.usd(), true);
        }
        (None, _) => {}
    }
    match (&parent.task, &child.task) {
        (Some(parent), Some(child)) => found.task(parent, child),
        (None, None) => {}
        (Some(_), None) => found.note("allowed", "a list of actions", "none", true),
        (None, Some(_)) => found.note("allowed", "money limits alone", "a list of actions", true),
    }
    found.equal("actingFor", parent.acting_for.map(word), child.acting_for.map(word));
    found.at_most("expiresAt", Some(parent_expiry), Some(child_expiry), |time| time);
    found.changes
}

impl Comparison {
    fn spending(&mut self, parent: &SpendingLimits, child: &SpendingLimits) {
        self.at_most("spendLimitUsd", Some(parent.spend_limit_usd), Some(child.spend_limit_usd), Quantity::usd);
        self.at_most("sessionLimitUsd", parent.session_limit_usd, child.session_limit_usd, Quantity::usd);
        let threshold = |limits: &SpendingLimits| limits.require_human_approval_above_usd;
        self.at_most("requireHumanApprovalAboveUsd", threshold(parent), threshold(child), Quantity::usd);
        self.equal("currency", Some(parent.currency()), Some(child.currency()));
        match (parent.allowed_merchants.as_deref(), child.allowed_merchants.as_deref()) {
            // Some verifiers read an empty list as "anyone".
            (Some(merchants @ [_, ..]), Some([])) => {
                self.note("allowedMerchants", list(merchants), "an empty list", true)
            }
            (parent, child) => self.subset("allowedMerchants", parent, child),
        }
        self.equal("merchantCategory", parent.merchant_category.as_ref(), child.merchant_category.as_ref());
        self.compare("validFrom", parent.valid_from, child.valid_from, |time| time, Timestamp::partial_cmp);
        self.at_most("validUntil", parent.valid_until, child.valid_until, |time| time);
    }

    fn task(&mut self, parent_task: &TaskLimits, child_task: &TaskLimits) {
        let (parent, child) = (&parent_task.constraints, &child_task.constraints);
        let still_allowed: HashSet<&String> = child_task.allowed.iter().collect();
        self.subset("allowed", Some(&parent_task.allowed), Some(&child_task.allowed));
        self.superset("blocked", parent_task.blocked.iter().collect(), &child_task.blocked);
        let gates = parent_task.gates().iter().filter(|gate| still_allowed.contains(gate));
        self.superset("humanGates", gates.collect(), child_task.gates());
        if parent.action_limits != child.action_limits {
            for action in &child_task.allowed {
                let limit = |task: &TaskLimits| task.constraints.action_limits.as_ref()?.get(action).copied();
                self.at_most("actionLimits", limit(parent_task), limit(child_task), |times| {
                    format!("{action} × {times}")
                });
            }
        }
        let (parent_compute, child_compute) = (parent_task.compute(), child_task.compute());
        for (field, parent, child) in [
            ("llmTokens", parent_compute.llm_tokens, child_compute.llm_tokens),
            ("webRequests", parent_compute.web_requests, child_compute.web_requests),
            ("executionTimeMs", parent_compute.execution_time_ms, child_compute.execution_time_ms),
            ("cpuSeconds", parent_compute.cpu_seconds, child_compute.cpu_seconds),
            ("checkpointIntervalMs", parent.checkpoint_interval_ms, child.checkpoint_interval_ms),
        ] {
            self.at_most(field, parent, child, |quantity| quantity);
        }
        if parent.data_access != child.data_access {
            let widens = parent.data_access.as_ref().is_some_and(|granted| {
                let covered = |(resource, access): (&String, &Access)| {
                    granted.get(resource).unwrap_or(&Access::None).covers(*access)
                };
                child.data_access.as_ref().is_none_or(|asked| !asked.iter().all(covered))
            });
            let shown = |task: &TaskLimits| task.constraints.data_access.as_ref().map(|access| json!(access));
            self.note("dataAccess", or_unlimited(shown(parent_task)), or_unlimited(shown(child_task)), widens);
        }
        let demanded = |flag: Option<bool>| flag.filter(|flag| *flag);
        self.equal("reversibleOnly", demanded(parent.reversible_only), demanded(child.reversible_only));
        self.equal("requireSandbox", demanded(parent.require_sandbox), demanded(child.require_sandbox));
        self.equal("onBehalfOf", parent.on_behalf_of.as_ref(), child.on_behalf_of.as_ref());
        self.equal("roomId", parent.room_id.as_ref(), child.room_id.as_ref());
        self.at_most("outputHandling", parent.output_handling, child.output_handling, word);
        // The depth must fall at every hop, so even an equal one is wider.
        self.compare(
            "maxDelegationDepth",
            parent.max_delegation_depth,
            child.max_delegation_depth,
            |depth| depth,
            |parent, child| (child.count() < parent.count()).then_some(Ordering::Less),
        );
        match (&parent_task.invariants, &child_task.invariants) {
            (Some(_), None) => self.note("invariants", "invariants", "none", true),
            (parent, Some(child)) => self.invariants(parent.as_ref().unwrap_or(&Invariants::default()), child),
            (None, None) => {}
        }
    }

    fn invariants(&mut self, parent: &Invariants, child: &Invariants) {
        self.subset("payee", parent.payee.as_deref(), child.payee.as_deref());
        self.at_most("expiry", parent.expiry, child.expiry, |time| time);
        self.compare(
            "maxAmount",
            parent.max_amount.as_ref(),
            child.max_amount.as_ref(),
            |most| format!("{} {}", most.amount, most.currency),
            |parent, child| child.amount.partial_cmp(&parent.amount).filter(|_| parent.currency == child.currency),
        );
        let pinned = |invariants: &Invariants| invariants.parameters.clone().unwrap_or_default();
        let (parent, child) = (pinned(parent), pinned(child));
        let widens = !parent.iter().all(|(name, value)| child.get(name).is_some_and(|kept| same_scalar(value, kept)));
        if widens || child.len() > parent.len() {
            self.note("parameters", json!(parent), json!(child), widens);
        }
    }
}

/// An enum's wire spelling.
fn word(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}
