//! Reads YAML as plain values, and finds the line of a problem only once there is one.

use std::fmt;

use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_path_to_error::Segment;
use serde_saphyr::{Location, Spanned};
use studio::project::{Problem, suggestion};

const MOST_NODES: usize = 1_000_000;

/// A problem that knows its keys, and not yet its line.
#[derive(Debug)]
pub struct Flaw {
    pub path: Vec<String>,
    pub message: String,
}

impl Flaw {
    pub fn at(path: &[&str], message: impl ToString) -> Self {
        Self { path: path.iter().map(|&step| step.to_owned()).collect(), message: message.to_string() }
    }

    pub fn inside(mut self, outer: &[&str]) -> Self {
        self.path.splice(..0, outer.iter().map(|&step| step.to_owned()));
        self
    }
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    orchestration::yaml::parse(text, MOST_NODES)
}

/// As [`parse`], except that where a suite takes text, `True` and `0x1F` stay as they were typed.
pub fn parse_suite(text: &str) -> Result<Value, Problem> {
    let mut suite = parse(text)?;
    if has_bare_text(&suite) {
        orchestration::yaml::parse_with(text, MOST_NODES, AsTyped(&mut suite))?;
    }
    Ok(suite)
}

const TEXT_KEYS: [&str; 8] = ["name", "say", "equals", "contains", "notContains", "regex", "error", "rubric"];
/// The lists whose items have those keys.
const LIST_KEYS: [&str; 3] = ["cases", "turns", "expect"];

fn is_bare_text(key: &str, value: &Value) -> bool {
    TEXT_KEYS.contains(&key) && (value.is_boolean() || value.is_i64() || value.is_u64())
}

fn has_bare_text(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_bare_text),
        Value::Object(members) => members.iter().any(|(key, value)| {
            is_bare_text(key, value) || (LIST_KEYS.contains(&key.as_str()) && has_bare_text(value))
        }),
        _ => false,
    }
}

/// Reads again what this value was read from, and puts the spelling of its bare text back.
struct AsTyped<'a>(&'a mut Value);

impl<'de> DeserializeSeed<'de> for AsTyped<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.0 {
            Value::Array(_) | Value::Object(_) => deserializer.deserialize_any(self),
            _ => IgnoredAny::deserialize(deserializer).map(drop),
        }
    }
}

impl<'de> Visitor<'de> for AsTyped<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("YAML")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for item in self.0.as_array_mut().into_iter().flatten() {
            items.next_element_seed(AsTyped(item))?;
        }
        items.next_element::<IgnoredAny>().map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            match self.0.get_mut(&key) {
                Some(value) if is_bare_text(&key, value) => *value = members.next_value::<String>()?.into(),
                Some(value) if LIST_KEYS.contains(&key.as_str()) => members.next_value_seed(AsTyped(value))?,
                _ => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

pub fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, Flaw> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let step = |segment: &Segment| match segment {
            Segment::Seq { index } => index.to_string(),
            other => other.to_string(),
        };
        Flaw { path: error.path().iter().map(step).collect(), message: reworded(&error.inner().to_string()) }
    })
}

fn reworded(message: &str) -> String {
    if message.contains("expected map with a single key") {
        return "give each one its own line, starting with \"- \"".to_owned();
    }
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next().filter(|_| message.starts_with("unknown ")) {
        None => message.replace('`', "\""),
        Some(typed) => {
            let choices: Vec<&str> = quoted.collect();
            match suggestion(typed, choices.iter().copied()) {
                hint if hint.is_empty() => format!("{typed:?} is not known here; use one of {}", choices.join(", ")),
                hint => format!("{typed:?} is not known here{hint}"),
            }
        }
    }
}

/// Points each flaw at the deepest part of its path that exists.
pub fn locate(text: &str, flaws: Vec<Flaw>) -> Vec<Problem> {
    let root: Places = parse(text).unwrap_or_default();
    let place = |Flaw { path, message }| {
        let (mut node, mut at) = (&root, (1, 1));
        for step in &path {
            let Some((_, start, child)) = node.0.iter().find(|(key, ..)| key == step) else { break };
            (node, at) = (child, (start.line() as usize, start.column() as usize));
        }
        Problem { field: path.join("."), line: at.0.max(1), column: at.1.max(1), message, warning: false }
    };
    flaws.into_iter().map(place).collect()
}

/// Where each key or item of a node starts.
#[derive(Default)]
struct Places(Vec<(String, Location, Places)>);

impl<'de> Deserialize<'de> for Places {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! leaves {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for Places {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("YAML")
    }

    leaves!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_u64(u64),
        visit_i64(i64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.push((self.0.len().to_string(), item.referenced, item.value));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((key, child)) = members.next_entry::<Spanned<String>, Self>()? {
            self.0.push((key.value, key.referenced, child));
        }
        Ok(self)
    }
}
