//! A tool's input schema as a form, and what was typed into it as arguments.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};
use ts_rs::TS;

use super::schema::follow_references;

/// With one variant there is nothing to pick, and with none the arguments are typed as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ToolForm {
    pub variants: Vec<ToolFormVariant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ToolFormVariant {
    pub title: String,
    pub fields: Vec<ToolField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ToolField {
    pub name: String,
    pub description: Option<String>,
    pub kind: ToolFieldKind,
    pub required: bool,
    /// The values of a `choice`. One is entered as its text, or as JSON when it is not a string.
    pub choices: Vec<Value>,
    pub default: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ToolFieldKind {
    Text,
    Number,
    Integer,
    Boolean,
    Choice,
    Json,
}

#[derive(Clone, Debug, PartialEq, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum ToolFormInput {
    /// The text of each field that the user touched.
    Fields {
        variant: usize,
        values: BTreeMap<String, String>,
    },
    Json {
        text: String,
    },
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormError {
    #[error("{field} {problem}")]
    Field { field: String, problem: String },
    #[error("the arguments must be one JSON object: {0}")]
    Json(String),
    #[error("the tool's form has changed; open it again")]
    UnknownVariant,
}

impl ToolForm {
    pub fn new(schema: &Value) -> Self {
        let root = follow_references(schema, schema);
        let variants = match alternatives(root) {
            Some(shapes) => (1..)
                .zip(shapes)
                .map(|(number, shape)| variant(schema, &[root, follow_references(schema, shape)], number))
                .collect(),
            None => variant(schema, &[root], 1).map(|only| vec![only]),
        };
        Self { variants: variants.unwrap_or_default() }
    }

    /// An optional field that is untouched or empty is left out, so that the server applies its own default.
    pub fn arguments(&self, input: &ToolFormInput) -> Result<Map<String, Value>, FormError> {
        let (variant, values) = match input {
            ToolFormInput::Fields { variant, values } => (self.variants.get(*variant), values),
            ToolFormInput::Json { text } if text.trim().is_empty() => return Ok(Map::new()),
            ToolFormInput::Json { text } => {
                let parsed = protocol::json::parse_strict(text.as_bytes()).and_then(serde_json::from_value);
                return parsed.map_err(|error| FormError::Json(error.to_string()));
            }
        };
        let mut arguments = Map::new();
        for field in &variant.ok_or(FormError::UnknownVariant)?.fields {
            let value = field.value(values.get(&field.name).map(String::as_str));
            let value = value.map_err(|problem| FormError::Field { field: field.name.clone(), problem })?;
            arguments.extend(value.map(|value| (field.name.clone(), value)));
        }
        Ok(arguments)
    }
}

impl ToolField {
    fn new(root: &Value, name: &str, property: &Value, required: bool) -> Self {
        let schema = without_null(root, follow_references(root, property));
        let keyword = |key| property.get(key).or(schema.get(key)).filter(|value| !value.is_null());
        let constant = schema.get("const");
        let choices = schema["enum"].as_array().cloned().unwrap_or_else(|| Vec::from_iter(constant.cloned()));
        let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let types: Vec<_> = types.iter().filter_map(Value::as_str).filter(|name| *name != "null").collect();
        let kind = match types[..] {
            _ if !choices.is_empty() => ToolFieldKind::Choice,
            ["string"] => ToolFieldKind::Text,
            ["number"] => ToolFieldKind::Number,
            ["integer"] => ToolFieldKind::Integer,
            ["boolean"] => ToolFieldKind::Boolean,
            _ => ToolFieldKind::Json,
        };
        let description = keyword("description").and_then(Value::as_str).map(str::to_owned);
        let default = keyword("default").or(constant).cloned();
        Self { name: name.to_owned(), description, kind, required, choices, default }
    }

    fn value(&self, typed: Option<&str>) -> Result<Option<Value>, String> {
        let is_text = self.kind == ToolFieldKind::Text;
        let is_filled = |text: &&str| if is_text { self.required || !text.is_empty() } else { !text.trim().is_empty() };
        let Some(text) = typed.filter(is_filled) else {
            return if self.required { self.default.clone().map(Some).ok_or("is required".into()) } else { Ok(None) };
        };
        let number = || text.trim().parse::<Number>().ok();
        let json = || protocol::json::parse_strict(text.as_bytes());
        let value = match self.kind {
            ToolFieldKind::Text => text.into(),
            ToolFieldKind::Number => number().ok_or("must be a number, written like 12.5")?.into(),
            ToolFieldKind::Integer => {
                number().filter(|number| !number.is_f64()).ok_or("must be a whole number")?.into()
            }
            ToolFieldKind::Boolean => text.trim().parse::<bool>().map_err(|_| "must be true or false")?.into(),
            ToolFieldKind::Choice => {
                let mut readings = std::iter::once(Value::from(text)).chain(json().ok());
                readings.find(|reading| self.choices.contains(reading)).ok_or("must be one of its listed values")?
            }
            ToolFieldKind::Json => json().map_err(|error| format!("must be JSON: {error}"))?,
        };
        Ok(Some(value))
    }
}

fn alternatives(schema: &Value) -> Option<&Vec<Value>> {
    schema.get("anyOf").or(schema.get("oneOf"))?.as_array()
}

/// The fields that `parts` declare together. `None` when fields cannot express what they allow.
fn variant(root: &Value, parts: &[&Value], number: usize) -> Option<ToolFormVariant> {
    let own = parts.last()?;
    let is_intricate =
        |part: &&Value| ["allOf", "if", "$ref", "patternProperties"].iter().any(|key| part.get(key).is_some());
    let is_object = own.get("type").is_none_or(|kind| kind == "object");
    let properties: Map<_, _> =
        parts.iter().filter_map(|part| part["properties"].as_object().cloned()).flatten().collect();
    let required: Vec<_> =
        parts.iter().filter_map(|part| part["required"].as_array()).flatten().filter_map(Value::as_str).collect();
    let is_open_ended = properties.is_empty()
        && own.get("additionalProperties").map_or(own.get("properties").is_none(), |allowed| allowed != false);
    let lacks_a_field = required.iter().any(|name| !properties.contains_key(*name));
    if parts.iter().any(is_intricate) || alternatives(own).is_some() || !is_object || is_open_ended || lacks_a_field {
        return None;
    }
    let field = |(name, property): (&String, _)| ToolField::new(root, name, property, required.contains(&&**name));
    let fields: Vec<_> = properties.iter().map(field).collect();
    let tag = fields.iter().find(|field| field.choices.len() == 1).and_then(|field| field.choices[0].as_str());
    let title = own["title"].as_str().or(tag).or(own["required"][0].as_str());
    Some(ToolFormVariant { title: title.map_or_else(|| format!("Option {number}"), str::to_owned), fields })
}

/// Generators write an optional value as "this or null".
fn without_null<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    let others: Vec<_> = alternatives(schema).into_iter().flatten().filter(|shape| shape["type"] != "null").collect();
    if let [only] = others[..] { follow_references(root, only) } else { schema }
}
