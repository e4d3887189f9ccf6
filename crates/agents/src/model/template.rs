//! The placeholders of a script or an offer. Text that is put in is never looked at again.

use serde_json::{Value, json};

use super::{ModelError, ToolResult};

/// What the placeholders of one template may add up to.
const MOST_FILLED_BYTES: usize = 16 << 20;
const LONGEST_NAME: usize = 256;

pub struct Placeholders {
    values: Value,
    /// The result as the tool wrote it.
    pub(super) result_text: String,
}

impl Placeholders {
    /// `values` has a member for each name that a placeholder may start with.
    pub fn of(values: Value) -> Self {
        Self { result_text: values["result"].to_string(), values }
    }

    /// The results of parallel calls form a list, in the order of the calls.
    pub(super) fn new(message: &str, results: &[&ToolResult]) -> Self {
        let parse =
            |result: &&ToolResult| serde_json::from_str(&result.content).unwrap_or_else(|_| (*result.content).into());
        let (result, result_text) = match results {
            [] => (Value::from(""), String::new()),
            [only] => (parse(only), only.content.clone()),
            several => {
                let list = Value::Array(several.iter().map(parse).collect());
                let text = list.to_string();
                (list, text)
            }
        };
        Self { values: json!({"message": message, "result": result}), result_text }
    }

    pub(super) fn fill_text(&self, template: &str) -> Result<String, ModelError> {
        self.text_of(template, &mut 0)
    }

    /// A string that is one placeholder and nothing else takes the type of what it stands for.
    pub fn fill(&self, template: &Value) -> Result<Value, ModelError> {
        self.json_of(template, &mut 0)
    }

    fn text_of(&self, template: &str, added: &mut usize) -> Result<String, ModelError> {
        let (mut filled, mut rest) = (String::new(), template);
        while let Some((before, name, after)) = self.next_placeholder(rest) {
            filled += before;
            match self.value_of(name, added)? {
                _ if name == "result" => filled += &self.result_text,
                Value::String(text) => filled += text,
                other => filled += &other.to_string(),
            }
            rest = after;
        }
        Ok(filled + rest)
    }

    fn json_of(&self, template: &Value, added: &mut usize) -> Result<Value, ModelError> {
        match template {
            Value::String(text) => match self.next_placeholder(text) {
                Some(("", name, "")) => self.value_of(name, added).cloned(),
                _ => self.text_of(text, added).map(Value::from),
            },
            Value::Array(items) => items.iter().map(|item| self.json_of(item, added)).collect(),
            Value::Object(members) => {
                members.iter().map(|(key, value)| Ok((key.clone(), self.json_of(value, added)?))).collect()
            }
            other => Ok(other.clone()),
        }
    }

    fn value_of(&self, name: &str, added: &mut usize) -> Result<&Value, ModelError> {
        let found = name.split('.').try_fold(&self.values, |value, key| match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            other => other.get(key),
        });
        let found = found.ok_or_else(|| ModelError::Placeholder(name.to_owned()))?;
        *added += match found {
            _ if name == "result" => self.result_text.len(),
            Value::String(text) => text.len(),
            other => other.to_string().len(),
        };
        if *added > MOST_FILLED_BYTES { Err(ModelError::Overfilled) } else { Ok(found) }
    }

    /// The text before the first placeholder, its name, and the text after it. Other braces are plain text.
    fn next_placeholder<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str, &'a str)> {
        text.match_indices('{').find_map(|(start, _)| {
            let inside = text[start..].strip_prefix("{{")?;
            let end = inside[..inside.floor_char_boundary(LONGEST_NAME)].find("}}")?;
            let (name, after) = (inside[..end].trim(), &inside[end + 2..]);
            self.values.get(name.split('.').next()?).map(|_| (&text[..start], name, after))
        })
    }
}
