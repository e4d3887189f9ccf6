//! JSON files as people write them, read so that every problem is found and has a line and column.

use std::collections::HashSet;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use protocol::Problem;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

/// After this many, the rest of a file is unlikely to be worth listing.
const MOST_PROBLEMS: usize = 50;
/// Longer text is no misspelt name, and comparing it takes long.
const LONGEST_NAME: usize = 200;

/// Editors allow comments and trailing commas in files like these. Anything looser is more likely a slip.
pub const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Document<'a> {
    text: &'a str,
    tree: Node<'a>,
    pub value: Value,
    pub problems: Vec<Problem>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Problem> {
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &SYNTAX);
        let tree = parsed
            .map_err(|error| {
                Problem::at(text, error.range().start, format!("this is not valid JSON: {}", error.kind()))
            })?
            .value;
        let tree = tree
            .filter(|tree| tree.as_object().is_some())
            .ok_or_else(|| Problem::at(text, 0, "the file must hold a JSON object, in { }"))?;
        if let Some((offset, key)) = repeated_key(&tree) {
            return Err(Problem::at(text, offset, format!("the key {key:?} is given twice")));
        }
        Ok(Self { text, value: tree.clone().into(), tree, problems: Vec::new() })
    }

    /// Reads what is at `path`. A part that does not fit is reported and left out, so that the rest is checked too.
    pub fn read<T: DeserializeOwned>(&mut self, path: &[&str]) -> Option<T> {
        let mut value = path.iter().try_fold(&self.value, |value, key| value.get(key))?.clone();
        while self.problems.len() < MOST_PROBLEMS {
            let error = match serde_path_to_error::deserialize(&value) {
                Ok(read) => return Some(read),
                Err(error) => error,
            };
            let step = |segment: &Segment| match segment {
                Segment::Seq { index } => index.to_string(),
                other => other.to_string(),
            };
            let inner: Vec<String> = error.path().iter().map(step).collect();
            let whole: Vec<&str> = path.iter().copied().chain(inner.iter().map(String::as_str)).collect();
            self.error(&whole, error.inner().to_string().replace('`', "\""));
            // Taking an item out of a list would renumber those after it, so the whole list goes.
            let keys = error.path().iter().take_while(|segment| matches!(segment, Segment::Map { .. })).count();
            let (last, parents) = inner[..keys].split_last()?;
            parents
                .iter()
                .try_fold(&mut value, |value, key| value.get_mut(key))?
                .as_object_mut()?
                .shift_remove(last)?;
        }
        None
    }

    /// Only the first problem on a field, or anywhere inside it, is kept: the others follow from it.
    pub fn error(&mut self, path: &[impl AsRef<str>], message: impl Into<String>) {
        if self.problems.len() >= MOST_PROBLEMS && self.has_errors() {
            return;
        }
        let field = field_at(path);
        let inside = format!("{field}.");
        if !self
            .problems
            .iter()
            .any(|known| !known.warning && (known.field == field || known.field.starts_with(&inside)))
        {
            self.problems.push(self.problem(path, message.into()));
        }
    }

    pub fn warn(&mut self, path: &[impl AsRef<str>], message: impl Into<String>) {
        if self.problems.len() < MOST_PROBLEMS {
            let problem = self.problem(path, message.into());
            self.problems.push(Problem { warning: true, ..problem });
        }
    }

    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(|problem| !problem.warning)
    }

    /// Points at the deepest part of `path` that exists.
    fn problem(&self, path: &[impl AsRef<str>], message: String) -> Problem {
        let mut node = &self.tree;
        for step in path.iter().map(AsRef::as_ref) {
            let child = match node {
                Node::Object(object) => object.get(step).map(|property| &property.value),
                Node::Array(array) => step.parse().ok().and_then(|index: usize| array.elements.get(index)),
                _ => None,
            };
            let Some(child) = child else { break };
            node = child;
        }
        Problem { field: field_at(path), ..Problem::at(self.text, node.start(), message) }
    }
}

fn field_at(path: &[impl AsRef<str>]) -> String {
    path.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(".")
}

fn repeated_key<'a>(node: &'a Node) -> Option<(usize, &'a str)> {
    match node {
        Node::Array(array) => array.elements.iter().find_map(repeated_key),
        Node::Object(object) => {
            let mut seen = HashSet::new();
            object.properties.iter().find_map(|property| match seen.insert(property.name.as_str()) {
                true => repeated_key(&property.value),
                false => Some((property.start(), property.name.as_str())),
            })
        }
        _ => None,
    }
}

/// `; did you mean "x"?` if one of `choices` is close to `typed`, and otherwise nothing.
pub fn suggestion<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    if typed.len() > LONGEST_NAME {
        return String::new();
    }
    let likeness = |choice: &str| strsim::normalized_damerau_levenshtein(&typed.to_lowercase(), &choice.to_lowercase());
    let best =
        choices.into_iter().map(|choice| (likeness(choice), choice)).max_by(|left, right| left.0.total_cmp(&right.0));
    best.filter(|(likeness, _)| *likeness >= 0.7)
        .map(|(_, choice)| format!("; did you mean {choice:?}?"))
        .unwrap_or_default()
}
