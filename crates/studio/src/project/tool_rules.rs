//! `tools.json`: what each tool does to the world, and what it costs.

use std::collections::BTreeMap;

use authority::{Effect, Price};
use protocol::mandate::{Access, Typed};
use protocol::money::DecimalMark;
use protocol::{Did, Usd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

/// The whole file, for its JSON Schema.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct ToolsFile {
    /// By `SERVER/TOOL`.
    tools: BTreeMap<String, ToolRule>,
}

/// A tool that is neither read-only nor priced is unmarked, and always asks.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ToolRule {
    /// It changes nothing. It is free unless it has a price.
    pub read_only: Option<bool>,
    pub price: Option<ToolPrice>,
    /// A person approves every call.
    pub approval: Option<bool>,
    /// What it does can be undone.
    pub reversible: Option<bool>,
    /// Whether it sends anything beyond this machine. Assumed, except for the built-in servers.
    pub web: Option<bool>,
    /// It can neither run commands nor write to the project or data folder, so it cannot get around the guard.
    pub contained: Option<bool>,
    /// Who is paid.
    #[schemars(with = "Option<String>")]
    pub payee: Option<Did>,
    pub merchant_category: Option<String>,
    /// The resources that it touches. By default, one named after its server.
    pub data: Option<BTreeMap<String, Access>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = r#"a price is "free", {"usd": 5}, or {"argument": "amount", "unit": "dollars" or "cents", "currency": "USD"}"#
)]
pub enum ToolPrice {
    Free(FreePrice),
    Fixed {
        #[schemars(with = "f64")]
        usd: Usd,
    },
    ByArgument {
        /// The argument that holds the amount; `order.total` reaches into an object.
        argument: String,
        unit: PriceUnit,
        currency: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum FreePrice {
    Free,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum PriceUnit {
    Dollars,
    Cents,
}

impl ToolRule {
    pub fn is_marked(&self) -> bool {
        self.read_only == Some(true) || self.price.is_some()
    }

    pub fn effect(&self) -> Effect {
        match (self.read_only, self.reversible) {
            (Some(true), _) => Effect::ReadOnly,
            (_, Some(true)) => Effect::Reversible,
            _ => Effect::Irreversible,
        }
    }

    pub fn price_of(&self, arguments: &Value) -> Price {
        match &self.price {
            None if !self.is_marked() => Price::Unmarked,
            None | Some(ToolPrice::Free(_)) => Price::Free,
            Some(ToolPrice::Fixed { usd }) => Price::Amount(*usd),
            Some(ToolPrice::ByArgument { argument, unit, currency }) => {
                read_amount(arguments, argument, *unit, currency).map_or_else(Price::Unreadable, Price::Amount)
            }
        }
    }
}

fn read_amount(arguments: &Value, argument: &str, unit: PriceUnit, currency: &str) -> Result<Usd, String> {
    if !currency.eq_ignore_ascii_case("USD") {
        return Err(format!("it is in {currency}, and the ledger counts only USD"));
    }
    let (flat, nested) =
        (arguments.get(argument), argument.split('.').try_fold(arguments, |value, key| value.get(key)));
    if flat.zip(nested).is_some_and(|(flat, nested)| flat != nested) {
        return Err(format!("the argument {argument} is given twice, with different values"));
    }
    let typed = match flat.or(nested).ok_or_else(|| format!("the argument {argument} is missing"))? {
        Value::Number(number) => Typed::Number(number.clone()),
        // Only text that every tool reads the same way: "1,200" could be a thousand times what we held.
        Value::String(text) => {
            Typed::Number(text.parse().map_err(|_| format!("{argument} is {text:?}, not a plain number"))?)
        }
        other => return Err(format!("{argument} is {other}, not a number")),
    };
    let amount = typed.usd(DecimalMark::Point).map_err(|error| format!("{argument}: {error}"))?;
    Ok(match unit {
        PriceUnit::Dollars => amount,
        PriceUnit::Cents => Usd::from_micros((amount.micros() + 99) / 100),
    })
}
