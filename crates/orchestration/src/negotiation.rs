//! Capability schema negotiation (CSN): which capability a requester means, and on what terms.

use protocol::Usd;
use protocol::canonical::jcs;
use protocol::message::MessageType;
use serde_json::{Map, Value, json};

use crate::selector::quoted_price;

const LEAST_COMPATIBILITY: f64 = 0.5;
const OPTIONAL_WEIGHT: f64 = 0.4;
const NUMERIC_CREDIT: f64 = 0.7;
/// Terms that bind the provider alone. Any other, such as a payment rail or an arbiter, is one that we cannot keep.
const TERMS_FOR_A_REQUESTER: [&str; 3] = ["price", "sla", "validForMs"];

/// How much of the `desired` input schema's top-level properties `available` has, from 0 to 1.
pub fn compatibility(desired: &Value, available: &Value) -> f64 {
    let is_numeric = |kind: &Value| kind == "number" || kind == "integer";
    let (mut earned, mut total) = (0.0, 0.0);
    for (name, wanted) in desired["properties"].as_object().into_iter().flatten() {
        let is_required = desired["required"].as_array().is_some_and(|names| names.iter().any(|listed| listed == name));
        let weight = if is_required { 1.0 } else { OPTIONAL_WEIGHT };
        total += weight;
        earned += match available["properties"].get(name).map(|offered| (&wanted["type"], &offered["type"])) {
            Some((wanted, offered)) if wanted == offered || wanted.is_null() || offered.is_null() => weight,
            Some((wanted, offered)) if is_numeric(wanted) && is_numeric(offered) => weight * NUMERIC_CREDIT,
            _ => 0.0,
        };
    }
    if total > 0.0 { earned / total } else { 1.0 }
}

/// The capability that a negotiating message means, among `offered` names and input schemas, and how well it fits.
/// One that it names wins over any that merely looks alike, and a schema that asks for nothing picks none.
pub fn resolve<'a>(body: &Value, offered: &[(&'a str, &Value)]) -> Option<(&'a str, f64)> {
    let desired = &body["csn"]["desiredSchema"]["input"];
    let scored = || offered.iter().map(|(name, input)| (*name, compatibility(desired, input)));
    let asks_for_something = desired["properties"].as_object().is_some_and(|properties| !properties.is_empty());
    let fitting = scored().rev().filter(|(_, score)| asks_for_something && *score >= LEAST_COMPATIBILITY);
    scored().find(|(name, _)| body["capability"] == *name).or(fitting.max_by(|left, right| left.1.total_cmp(&right.1)))
}

/// A provider's terms: its price, where it can state one, and nothing that it would not be held to.
pub fn terms_at(price: Option<Usd>) -> Value {
    price.map_or_else(|| json!({}), |amount| json!({"price": {"amount": amount, "currency": "USD"}}))
}

/// Whether a provider whose price is `own` can agree to `proposed`.
pub fn provider_agrees(proposed: &Value, own: Option<Usd>) -> bool {
    stated(proposed).all(|name| {
        name == "price" && quoted_price(proposed).ok().zip(own).is_some_and(|(offered, own)| offered >= own)
    })
}

/// The body of an `ArohaNegotiate` for a step. `params` go along, since a price may depend on them.
pub fn proposal(capability: &str, params: &Value, price: Option<Usd>) -> Value {
    let desired = json!({"input": schema_of(params)});
    json!({
        "capability": capability,
        "params": params,
        "proposedTerms": terms_at(price),
        "csn": {
            "capabilityIntent": capability,
            "schemaHash": protocol::sha256_hex(jcs(&desired)),
            "desiredSchema": desired,
            "requestCapabilityManifest": false,
        },
    })
}

/// What a provider said to a [`proposal`]. The price has yet to pass the guard.
#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    pub capability: String,
    pub price: Option<Usd>,
    /// The terms of a counter-offer, which hold only once we accept them.
    pub counter_offer: Option<Value>,
}

impl Position {
    pub fn read(kind: MessageType, body: &Value, params: &Value) -> Result<Self, String> {
        let is_counter_offer = kind == MessageType::ArohaCounterOffer;
        let terms = &body[if is_counter_offer { "revisedTerms" } else { "acceptedTerms" }];
        if let Some(name) = stated(terms).find(|name| !TERMS_FOR_A_REQUESTER.contains(&name.as_str())) {
            return Err(format!("its terms include {name:?}, which the Studio cannot keep"));
        }
        let capability = body["csn"]["resolvedCapability"].as_str().or(body["capability"].as_str());
        let capability = capability.filter(|name| !name.is_empty()).ok_or("it named no capability")?;
        check_params(&body["csn"]["agreedSchema"]["input"], params)
            .map_err(|problem| format!("its {capability} does not fit the step: {problem}"))?;
        Ok(Self {
            capability: capability.to_owned(),
            price: (!terms["price"].is_null()).then(|| quoted_price(terms)).transpose()?,
            counter_offer: is_counter_offer.then(|| terms.clone()),
        })
    }
}

/// Checks the top level of `params` against a schema's `required`, and each property's `type` and `enum`.
pub fn check_params(schema: &Value, params: &Value) -> Result<(), String> {
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(name) = required.find(|name| params[name].is_null()) {
        return Err(format!("the parameter {name} is missing"));
    }
    for (name, value) in params.as_object().into_iter().flatten() {
        let property = &schema["properties"][name];
        let kinds = property["type"].as_array().map_or(std::slice::from_ref(&property["type"]), Vec::as_slice);
        let fits = |kind: &Value| kind.is_null() || kind == type_of(value) || (kind == "number" && value.is_number());
        if !kinds.iter().any(fits) {
            return Err(format!("the parameter {name} must be of type {}", property["type"]));
        }
        if property["enum"].as_array().is_some_and(|choices| !choices.contains(value)) {
            return Err(format!("the parameter {name} must be one of {}", property["enum"]));
        }
    }
    Ok(())
}

fn stated(terms: &Value) -> impl Iterator<Item = &String> {
    terms.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()).map(|(name, _)| name)
}

fn schema_of(params: &Value) -> Value {
    let given = params.as_object().into_iter().flatten();
    let properties: Map<_, _> = given.map(|(name, value)| (name.clone(), json!({"type": type_of(value)}))).collect();
    json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties})
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_capability_wins_over_one_that_looks_alike() {
        let (mail, book) = (schema_of(&json!({"to": "me"})), schema_of(&json!({"city": "AKL"})));
        let offered = [("mail", &mail), ("book", &book)];
        let resolved = |name, params| resolve(&proposal(name, &params, None), &offered);
        assert_eq!(resolved("book", json!({"to": "AKL"})), Some(("book", 0.0)));
        assert_eq!(resolved("stay", json!({"city": "AKL"})), Some(("book", 1.0)));
        assert_eq!(resolved("stay", json!({"city": 7})), None);
        assert_eq!(resolved("stay", json!({})), None);
    }

    #[test]
    fn a_provider_agrees_to_its_own_price_or_more_and_to_nothing_else() {
        let own = Some(Usd::from_micros(5_000_000));
        let price = |amount, currency| json!({"price": {"amount": amount, "currency": currency}});
        assert!(provider_agrees(&json!({}), own) && provider_agrees(&price(5.0, "USD"), own));
        assert!(!provider_agrees(&price(4.99, "USD"), own) && !provider_agrees(&price(9.0, "JPY"), own));
        assert!(!provider_agrees(&price(9.0, "USD"), None) && !provider_agrees(&json!({"sla": {"uptime": 1}}), own));
    }

    #[test]
    fn a_requester_refuses_terms_that_it_cannot_keep() {
        let read = |body| Position::read(MessageType::ArohaCounterOffer, &body, &json!({"to": "AKL"}));
        let by_card = json!({"capability": "book", "revisedTerms": {"settlement": {"rail": "stripe"}}});
        assert!(read(by_card).unwrap_err().contains("settlement"));
        let needs_more = json!({"capability": "book", "csn": {"agreedSchema": {"input": {"required": ["passport"]}}}});
        assert!(read(needs_more).unwrap_err().contains("passport is missing"));
    }
}
