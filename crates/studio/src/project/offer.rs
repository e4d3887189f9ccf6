//! What an agent sells to sagas: for one capability, its price, the tool that does it and the tool that undoes it.

use std::time::Duration;

use agents::model::{ModelError, Placeholders};
use protocol::Usd;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;

const DEFAULT_LONGEST_HOLD: Duration = Duration::from_secs(3600);

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Offer {
    pub description: Option<String>,
    /// A JSON Schema for the parameters. Its `required`, and each property's `type`, `enum` and `default`, are applied.
    pub input: Option<Map<String, Value>>,
    /// A read-only tool, called for each quote and reservation. It may use `{{params}}`.
    pub quote: Option<OfferCall>,
    /// A number, or where the quote has it, such as `{{quote.totalUsd}}`.
    pub price_usd: OfferPrice,
    /// It may use `{{params}}`, `{{quote}}`, `{{price}}` and `{{reservation}}`.
    pub commit: OfferCall,
    /// A free tool. It may also use the commit's `{{result}}`; if it does not, it can undo a commit that was cut short.
    pub undo: Option<OfferCall>,
    /// The longest that a reservation is held; an hour unless set.
    pub hold_seconds: Option<std::num::NonZeroU32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = r#"an amount in dollars, or a placeholder such as "{{quote.totalUsd}}""#)]
pub enum OfferPrice {
    Fixed(#[schemars(with = "f64")] Usd),
    Quoted(String),
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OfferCall {
    /// `SERVER/TOOL`.
    pub call: String,
    /// Its arguments. By default, the caller's parameters.
    pub with: Option<Map<String, Value>>,
}

impl Offer {
    pub fn input_schema(&self) -> Value {
        self.input.clone().map_or_else(|| json!({"type": "object"}), Value::from)
    }

    pub fn longest_hold(&self) -> Duration {
        self.hold_seconds.map_or(DEFAULT_LONGEST_HOLD, |seconds| Duration::from_secs(seconds.get().into()))
    }

    /// Each with its field's name.
    pub fn calls(&self) -> impl Iterator<Item = (&'static str, &OfferCall)> {
        let calls = [("quote", self.quote.as_ref()), ("commit", Some(&self.commit)), ("undo", self.undo.as_ref())];
        calls.into_iter().filter_map(|(field, call)| Some((field, call?)))
    }

    /// `given`, with the schema's defaults, if it then fits the schema.
    pub fn params(&self, given: &Value) -> Result<Value, String> {
        let (schema, mut params) = (self.input_schema(), given.as_object().ok_or("params must be an object")?.clone());
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            if let Some(default) = property.get("default") {
                params.entry(name).or_insert_with(|| default.clone());
            }
        }
        let params = params.into();
        orchestration::negotiation::check_params(&schema, &params).map(|()| params)
    }

    pub fn price(&self, known: &Value) -> Result<Usd, String> {
        match &self.price_usd {
            OfferPrice::Fixed(price) => Ok(*price),
            OfferPrice::Quoted(template) => {
                orchestration::selector::quoted_price(&json!({"price": fill(&json!(template), known)?}))
            }
        }
    }
}

impl OfferCall {
    /// `known` has a member for each name that a placeholder may start with.
    pub fn arguments(&self, known: &Value) -> Result<Value, String> {
        self.with.as_ref().map_or_else(|| Ok(known["params"].clone()), |with| fill(&json!(with), known))
    }
}

fn fill(template: &Value, known: &Value) -> Result<Value, String> {
    let mut values = json!({"params": {}, "quote": {}, "result": {}});
    known.as_object().into_iter().flatten().for_each(|(name, value)| values[name] = value.clone());
    Placeholders::of(values).fill(template).map_err(|error| match error {
        ModelError::Placeholder(name) => format!("there is no value for {{{{{name}}}}}"),
        other => other.to_string(),
    })
}
