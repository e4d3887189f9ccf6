//! The signed body of a link, to and from its meaning.

use heck::ToLowerCamelCase;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::limits::{ActingFor, Invariants, Limits, SpendingLimits, TaskConstraints, TaskLimits};
use super::{Fault, Mandate, MandateKind, Tier};
use crate::{Did, Timestamp};

/// Members that limit only one kind of mandate. On the other kind they would be signed, yet bind nobody.
const SPENDING_MEMBERS: [&str; 1] = ["constraints"];
const TASK_MEMBERS: [&str; 5] = ["allowed", "blocked", "taskConstraints", "spendingConstraints", "invariants"];
const LISTS: [&str; 5] = ["allowed", "blocked", "humanGates", "allowedMerchants", "payee"];

#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    mandate_type: Option<MandateKind>,
    mandate_tier: Tier,
    constraints: Option<SpendingLimits>,
    allowed: Option<Vec<String>>,
    blocked: Option<Vec<String>>,
    task_constraints: Option<TaskConstraints>,
    spending_constraints: Option<SpendingLimits>,
    invariants: Option<Invariants>,
    grantee: Did,
    grantor: Did,
    issued_at: Option<Timestamp>,
    expires_at: Timestamp,
    #[serialize_always]
    #[serde(deserialize_with = "Option::deserialize")]
    parent_mandate_id: Option<String>,
    mandate_id: String,
    acting_for: Option<ActingFor>,
}

pub fn write(mandate: &Mandate) -> Value {
    let Limits { spending, task, acting_for } = mandate.limits.clone();
    let (constraints, spending_constraints) = if task.is_some() { (None, spending) } else { (spending, None) };
    let body = Body {
        mandate_type: task.is_some().then(|| mandate.limits.kind()),
        mandate_tier: mandate.tier,
        constraints,
        allowed: task.as_ref().map(|task| task.allowed.clone()),
        blocked: task.as_ref().map(|task| task.blocked.clone()).filter(|blocked| !blocked.is_empty()),
        task_constraints: task.as_ref().map(|task| task.constraints.clone()),
        spending_constraints,
        invariants: task.and_then(|task| task.invariants),
        grantee: mandate.grantee.clone(),
        grantor: mandate.grantor.clone(),
        issued_at: mandate.issued_at,
        expires_at: mandate.expires_at,
        parent_mandate_id: mandate.parent_id.clone(),
        mandate_id: mandate.id.clone(),
        acting_for,
    };
    serde_json::to_value(body).expect("a body is plain data")
}

pub fn read(value: &Value) -> Result<Mandate, Fault> {
    let mandate = read_undated(value)?;
    mandate.issued_at.ok_or_else(|| missing("issuedAt"))?;
    Ok(mandate)
}

/// SDK 1.x wrote spending mandates alone, in snake_case and with no `issuedAt`.
pub fn read_snake_case(value: &Value) -> Result<Mandate, Fault> {
    let mandate = read_undated(&camel_case_keys(value)?)?;
    match mandate.limits.task {
        Some(_) => Err(Fault::at("mandateType", "a task mandate is never written in snake_case")),
        None => Ok(mandate),
    }
}

fn read_undated(value: &Value) -> Result<Mandate, Fault> {
    let members = value.as_object().ok_or_else(|| Fault::at("mandate", "it is missing, or not an object"))?;
    // Tracking the path is slower, so only a body that has failed pays for it.
    let body = Body::deserialize(value).or_else(|_| serde_path_to_error::deserialize(value)).map_err(|error| {
        let field = error.path().iter().next().map(|_| error.path().to_string());
        Fault { field, ..Fault::new(error.inner().to_string()) }
    })?;
    let (foreign, tier_of_other_kind) = match body.mandate_type {
        None => (&TASK_MEMBERS[..], Tier::Execution),
        Some(_) => (&SPENDING_MEMBERS[..], Tier::Payment),
    };
    for (name, member) in members {
        if name == "allowedActions" || foreign.contains(&name.as_str()) {
            return Err(Fault::at(name, "this kind of mandate has no such constraint, so nothing would enforce it"));
        }
        let scalars = ["mandateType", "mandateTier", "issuedAt", "actingFor"];
        if SPENDING_MEMBERS.iter().chain(&TASK_MEMBERS).chain(&scalars).any(|known| known == name) {
            refuse_loose_shapes(name, member)?;
        }
    }
    if body.mandate_tier == tier_of_other_kind {
        return Err(Fault::at("mandateTier", "that tier belongs to the other kind of mandate"));
    }
    if body.mandate_id.is_empty() {
        return Err(missing("mandateId"));
    }
    let (spending, task) = match body.mandate_type {
        None => (Some(body.constraints.ok_or_else(|| missing("constraints"))?), None),
        Some(MandateKind::Spending) => return Err(Fault::at("mandateType", "it must be task or hybrid")),
        Some(MandateKind::Hybrid) if body.spending_constraints.is_none() => return Err(missing("spendingConstraints")),
        Some(_) => {
            let task = TaskLimits {
                allowed: body.allowed.ok_or_else(|| missing("allowed"))?,
                blocked: body.blocked.unwrap_or_default(),
                constraints: body.task_constraints.ok_or_else(|| missing("taskConstraints"))?,
                invariants: body.invariants,
            };
            for (field, text) in [("onBehalfOf", &task.constraints.on_behalf_of), ("roomId", &task.constraints.room_id)]
            {
                if text.as_deref() == Some("") {
                    return Err(Fault::at(field, "it cannot be empty"));
                }
            }
            (body.spending_constraints, Some(task))
        }
    };
    Ok(Mandate {
        id: body.mandate_id,
        parent_id: body.parent_mandate_id,
        grantor: body.grantor,
        grantee: body.grantee,
        tier: body.mandate_tier,
        issued_at: body.issued_at,
        expires_at: body.expires_at,
        limits: Limits { spending, task, acting_for: body.acting_for },
    })
}

fn missing(field: &str) -> Fault {
    Fault::at(field, "it is missing")
}

/// Serde reads `null` as unset, a list as a struct, and `{"word": null}` as a word. The wire allows only the first,
/// and only for the two merchant fields.
fn refuse_loose_shapes(name: &str, value: &Value) -> Result<(), Fault> {
    match (name, value) {
        ("allowedMerchants" | "merchantCategory", Value::Null) | ("parameters", Value::Object(_)) => Ok(()),
        (_, Value::Null) => Err(Fault::at(name, "it is null; an unset constraint is left out")),
        (_, Value::Array(_)) if !LISTS.contains(&name) => Err(Fault::at(name, "it must be an object, not a list")),
        (_, Value::Object(members)) => members.iter().try_for_each(|(name, member)| refuse_loose_shapes(name, member)),
        _ => Ok(()),
    }
}

fn camel_case_keys(value: &Value) -> Result<Value, Fault> {
    let Value::Object(members) = value else { return Ok(value.clone()) };
    let mut renamed = Map::new();
    for (name, member) in members {
        if renamed.insert(name.to_lower_camel_case(), camel_case_keys(member)?).is_some() {
            return Err(Fault::at(name, "it is given in two spellings"));
        }
    }
    Ok(Value::Object(renamed))
}
