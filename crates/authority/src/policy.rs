//! An agent's own rules for its tools, which hold whatever a mandate allows.

use std::collections::BTreeMap;

use protocol::Usd;
use protocol::mandate::same_scalar;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{Action, Price};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Policy {
    /// Arguments that every call must have.
    pub required: Option<Vec<String>>,
    /// The only arguments that a call may have, besides the required ones.
    pub allowed: Option<Vec<String>>,
    /// Arguments that no call may have.
    pub blocked: Option<Vec<String>>,
    /// For an argument, the only values that it may have.
    pub allowed_values: Option<BTreeMap<String, Vec<Value>>>,
    /// For an argument, values that it may not have.
    pub blocked_values: Option<BTreeMap<String, Vec<Value>>>,
    /// The most that one call may cost.
    #[schemars(with = "Option<f64>")]
    pub max_spend_usd: Option<Usd>,
    /// The most calls that one caller's runs may attempt in any minute.
    pub per_minute: Option<u32>,
    /// A person approves every call.
    pub approval: Option<bool>,
    /// For how long a read-only tool's result is given again to the same caller for the same arguments.
    pub cache_seconds: Option<u32>,
}

impl Policy {
    /// Notes on `action` what this policy, kept under `name`, has against it. The guard then decides.
    pub fn apply(&self, name: &str, action: &mut Action) {
        if let (None, Some(objection)) = (&action.objection, self.objection(action)) {
            action.objection = Some(format!("the policy for {name} {objection}"));
        }
        if self.approval == Some(true) {
            action
                .caution
                .get_or_insert_with(|| format!("the policy for {name} wants a person to approve {}", action.id));
        }
    }

    fn objection(&self, action: &Action) -> Option<String> {
        let given = || action.arguments.as_object().into_iter().flatten();
        let lists = |names: &Option<Vec<String>>, name| names.iter().flatten().any(|listed| listed == name);
        if let Some(name) = self.required.iter().flatten().find(|name| action.arguments[name].is_null()) {
            return Some(format!("requires the argument {name}"));
        }
        let is_unlisted = |name| self.allowed.is_some() && !lists(&self.allowed, name) && !lists(&self.required, name);
        if let Some((name, _)) = given().find(|(name, _)| lists(&self.blocked, *name) || is_unlisted(*name)) {
            return Some(format!("does not allow the argument {name}"));
        }
        for (name, value) in given() {
            // A list stands for each of its items, so that wrapping a value in one hides nothing.
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let is_among = |values: &Vec<Value>, item| values.iter().any(|listed| same_scalar(listed, item));
            let (allowed, blocked) = (
                self.allowed_values.as_ref().and_then(|all| all.get(name)),
                self.blocked_values.as_ref().and_then(|all| all.get(name)),
            );
            if items.iter().any(|item| {
                allowed.is_some_and(|values| !is_among(values, item))
                    || blocked.is_some_and(|values| is_among(values, item))
            }) {
                return Some(format!("does not allow {name} to be {value}"));
            }
        }
        match (self.max_spend_usd?, &action.price) {
            (most, Price::Amount(amount)) if *amount > most => {
                Some(format!("allows {most} for one call, and this costs {amount}"))
            }
            (most, Price::Unmarked) => {
                Some(format!("allows {most} for one call, and this tool has no price in tools.json"))
            }
            _ => None,
        }
    }
}
