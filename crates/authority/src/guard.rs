//! The one function that every tool call, delegation, model call and payment passes.

use std::borrow::Cow;

use protocol::mandate::{Access, Mandate, OutputHandling, Quantity, TaskLimits, same_scalar};
use protocol::{Did, Timestamp, Usd};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Action, ActionKind, Effect, Price, Standing, TrustedChain};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub verdict: Verdict,
    /// Speaks of the deciding link as "it".
    pub reason: Cow<'static, str>,
    /// The link that decided, counted from 0 at the root. Absent when all agree, or a rule of the project decided.
    pub link: Option<usize>,
    pub field: Option<Cow<'static, str>>,
}

/// A field of one link, and what it has against the action.
struct Objection(Cow<'static, str>, String);

type Check = Result<(), Objection>;

/// Every link must agree. A denial anywhere wins over a question, and the link nearest the root speaks first.
/// `standings` has one entry for each link.
pub fn decide(chain: &TrustedChain, standings: &[Standing], action: &Action, now: Timestamp) -> Decision {
    assert_eq!(standings.len(), chain.links().len(), "each link needs its standing");
    let mut links = chain.mandates().zip(standings).enumerate();
    if let Some(denial) = links.find_map(|(index, (link, used))| Some((index, permits(link, used, action, now).err()?)))
    {
        return by_link(Verdict::Deny, denial);
    }
    if let Price::Unreadable(cause) = &action.price {
        return by_project(Verdict::Deny, format!("its price cannot be read: {cause}"));
    }
    if let Some(objection) = &action.objection {
        return by_project(Verdict::Deny, objection.clone());
    }
    ask_or_allow(chain, action)
}

/// The decision on an action that nothing denies. It does not depend on what has been used.
pub(crate) fn ask_or_allow(chain: &TrustedChain, action: &Action) -> Decision {
    if action.price == Price::Unmarked {
        return by_project(
            Verdict::Ask,
            format!("{} is not marked in tools.json, so its cost is not capped", action.id),
        );
    }
    if let Some(question) =
        chain.mandates().enumerate().find_map(|(index, link)| Some((index, needs_nobody(link, action).err()?)))
    {
        return by_link(Verdict::Ask, question);
    }
    match &action.caution {
        Some(caution) => by_project(Verdict::Ask, caution.clone()),
        None => Decision { verdict: Verdict::Allow, reason: "every link allows it".into(), link: None, field: None },
    }
}

fn by_link(verdict: Verdict, (link, Objection(field, reason)): (usize, Objection)) -> Decision {
    Decision { verdict, reason: Cow::Owned(reason), link: Some(link), field: Some(field) }
}

fn by_project(verdict: Verdict, reason: String) -> Decision {
    Decision { verdict, reason: reason.into(), link: None, field: None }
}

fn require(holds: bool, field: &'static str, reason: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(Objection(field.into(), reason())) }
}

fn permits(link: &Mandate, used: &Standing, action: &Action, now: Timestamp) -> Check {
    require(!used.revoked, "revoked", || "it has been revoked".to_owned())?;
    link.check_time(now).map_err(|fault| Objection(fault.field.unwrap_or_default().into(), fault.message))?;
    if let Some(task) = &link.limits.task {
        is_enforceable(task)?;
        has_compute_left(task, used, action)?;
        if action.kind != ActionKind::Model {
            covers(task, used, action)?;
        }
    }
    action.amount().map_or(Ok(()), |amount| can_pay(link, used, action, amount))
}

/// A limit that nothing here can hold an agent to denies everything, rather than be claimed and ignored.
fn is_enforceable(task: &TaskLimits) -> Check {
    let constraints = &task.constraints;
    [
        ("requireSandbox", constraints.require_sandbox == Some(true), "a sandbox"),
        ("cpuSeconds", task.compute().cpu_seconds.is_some(), "a limit on CPU time"),
        ("checkpointIntervalMs", constraints.checkpoint_interval_ms.is_some(), "checkpoints"),
        (
            "outputHandling",
            constraints.output_handling == Some(OutputHandling::InternalOnly),
            "output that never leaves the agent",
        ),
    ]
    .into_iter()
    .try_for_each(|(field, demanded, what)| {
        require(!demanded, field, || format!("it demands {what}, which the Studio cannot enforce"))
    })
}

fn has_compute_left(task: &TaskLimits, used: &Standing, action: &Action) -> Check {
    let (limits, counts) = (task.compute(), &used.counts);
    [
        (
            "llmTokens",
            limits.llm_tokens.filter(|_| action.kind == ActionKind::Model),
            counts.llm_tokens,
            "model tokens",
        ),
        ("webRequests", limits.web_requests.filter(|_| action.reaches_out), counts.web_requests, "web requests"),
        ("executionTimeMs", limits.execution_time_ms, counts.execution_time_ms, "milliseconds of work"),
    ]
    .into_iter()
    .filter_map(|(field, limit, count, unit)| Some((field, limit?.count(), count, unit)))
    .try_for_each(|(field, limit, count, unit)| {
        require(count < limit, field, || format!("its {limit} {unit} are used up"))
    })
}

fn covers(task: &TaskLimits, used: &Standing, action: &Action) -> Check {
    let (id, constraints) = (&action.id, &task.constraints);
    for (field, bound, given) in [
        ("roomId", &constraints.room_id, &action.room_id),
        ("onBehalfOf", &constraints.on_behalf_of, &action.on_behalf_of),
    ] {
        if let Some(bound) = bound {
            require(given.as_ref() == Some(bound), field, || {
                format!("it only holds where the context's {field} is {bound:?}")
            })?;
        }
    }
    if let Some(blocked) = action.names().find(|name| task.blocked.contains(name)) {
        return Err(Objection("blocked".into(), format!("it blocks {blocked}")));
    }
    require(id.is_empty() || action.names().any(|name| task.allows(name)), "allowed", || {
        match task.allowed.as_slice() {
            [] => format!("it allows no action, so not {id}"),
            allowed => format!("it does not allow {id}, only {}", allowed.join(", ")),
        }
    })?;
    let is_irreversible = action.acts() && action.effect == Effect::Irreversible;
    require(!(is_irreversible && constraints.reversible_only == Some(true)), "reversibleOnly", || {
        "it allows only what can be undone, and this is not marked reversible".to_owned()
    })?;
    for name in action.counted_names() {
        if let Some(limit) = constraints.action_limits.as_ref().and_then(|limits| limits.get(name)) {
            let count = used.counts.actions.get(name).copied().unwrap_or(0);
            require(count < limit.count(), "actionLimits", || format!("its limit of {limit} for {name} is used up"))?;
        }
    }
    if let Some(granted) = &constraints.data_access {
        for (resource, needed) in &action.data {
            let covered = granted.get(resource).unwrap_or(&Access::None).covers(*needed);
            require(covered, "dataAccess", || {
                format!("it does not give {} access to {resource}", serde_json::json!(needed))
            })?;
        }
    }
    require(
        !(action.reaches_out && constraints.output_handling == Some(OutputHandling::UserOnly)),
        "outputHandling",
        || "its output is for the user alone, and this would send data elsewhere".to_owned(),
    )?;
    let pinned = task
        .invariants
        .iter()
        .filter(|_| action.acts() && action.kind == ActionKind::Call)
        .flat_map(|invariants| invariants.parameters.iter().flatten());
    pinned.into_iter().try_for_each(|(name, value)| {
        let is_met = action.arguments.get(name).is_some_and(|given| same_scalar(value, given));
        require(is_met, "parameters", || format!("it needs the argument {name} to be {value}"))
    })
}

fn can_pay(link: &Mandate, used: &Standing, action: &Action, amount: Usd) -> Check {
    let Some(spending) = &link.limits.spending else {
        return Err(Objection("spendLimitUsd".into(), format!("it has no budget, and this costs {amount}")));
    };
    in_dollars("currency", spending.currency())?;
    if action.kind != ActionKind::Entrust {
        may_pay("allowedMerchants", &spending.allowed_merchants, action)?;
        if let Some(category) = &spending.merchant_category {
            require(action.merchant_category.as_ref() == Some(category), "merchantCategory", || {
                format!("it pays only merchants in the category {category:?}")
            })?;
        }
        if let Some(invariants) = link.limits.invariants() {
            may_pay("payee", &invariants.payee, action)?;
            if let Some(most) = &invariants.max_amount {
                in_dollars("maxAmount", &most.currency)?;
                let most = most.amount.usd();
                require(amount <= most, "maxAmount", || format!("{amount} is more than its {most} for one payment"))?;
            }
        }
    }
    let ((field, cap), left) = (link.limits.binding_cap(), used.left(link));
    require(amount <= left, field, || format!("{amount} is more than the {left} left of its {cap}"))
}

fn in_dollars(field: &'static str, currency: &str) -> Check {
    require(currency == "USD", field, || format!("it is in {currency}, and the ledger counts only USD"))
}

fn may_pay(field: &'static str, payees: &Option<Vec<Did>>, action: &Action) -> Check {
    let is_listed = |payees: &Vec<Did>| action.payee.as_ref().is_some_and(|payee| payees.contains(payee));
    require(payees.as_ref().is_none_or(is_listed), field, || match &action.payee {
        Some(payee) => format!("it may not pay {payee}"),
        None => "it pays only those it lists, and this payee is not known".to_owned(),
    })
}

fn needs_nobody(link: &Mandate, action: &Action) -> Check {
    let gates = link.limits.task.as_ref().map(TaskLimits::gates).unwrap_or_default();
    if let Some(gated) = action.counted_names().find(|name| action.kind != ActionKind::Model && gates.contains(name)) {
        return Err(Objection("humanGates".into(), format!("it wants a person to approve {gated}")));
    }
    let threshold = link.limits.spending.as_ref().and_then(|spending| spending.require_human_approval_above_usd);
    action.amount().zip(threshold.map(Quantity::usd)).map_or(Ok(()), |(amount, threshold)| {
        require(amount <= threshold, "requireHumanApprovalAboveUsd", || {
            format!("{amount} is above the {threshold} that it allows unasked")
        })
    })
}
