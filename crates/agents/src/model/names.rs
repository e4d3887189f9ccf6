//! Our tool ids as the names that every provider accepts, and back.

use std::collections::HashMap;

use super::{Message, ModelRequest};

const MAX_NAME_LENGTH: usize = 64;
const DIGEST_LENGTH: usize = 8;

#[derive(Default)]
pub(super) struct ToolNames {
    names: HashMap<String, String>,
    ids: HashMap<String, String>,
}

impl ToolNames {
    /// Covers the tools on offer and those that earlier turns called.
    pub fn new(request: &ModelRequest) -> Self {
        let called = request.messages.iter().flat_map(|message| match message {
            Message::Assistant { tool_calls, .. } => tool_calls.as_slice(),
            _ => &[],
        });
        let mut names = Self::default();
        for id in request.tools.iter().map(|tool| &tool.id).chain(called.map(|call| &call.tool)) {
            names.add(id);
        }
        names
    }

    pub fn name(&self, id: &str) -> String {
        self.names.get(id).cloned().unwrap_or_else(|| readable_name(id))
    }

    /// A name that the model made up stays as it is, for the caller to refuse.
    pub fn id(&self, name: &str) -> String {
        self.ids.get(name).map_or(name, String::as_str).to_owned()
    }

    fn add(&mut self, id: &str) {
        if self.names.contains_key(id) {
            return;
        }
        let readable = readable_name(id);
        let stem = &readable[..readable.len().min(MAX_NAME_LENGTH - DIGEST_LENGTH - 1)];
        let mut name = readable.clone();
        while name.len() > MAX_NAME_LENGTH || self.ids.contains_key(&name) {
            name = format!("{stem}_{}", &protocol::sha256_hex(format!("{id} {name}"))[..DIGEST_LENGTH]);
        }
        self.names.insert(id.to_owned(), name.clone());
        self.ids.insert(name, id.to_owned());
    }
}

fn readable_name(id: &str) -> String {
    let name = plain_characters(&id.replace(['/', ':'], "__"));
    if name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') { name } else { format!("_{name}") }
}

pub(super) fn plain_characters(text: &str) -> String {
    text.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_has_its_own_acceptable_name() {
        let (long_a, long_b) = (format!("s/{}a", "x".repeat(90)), format!("s/{}b", "x".repeat(90)));
        let ids = ["a/b", "a:b", "a__b", "a/b.c", "a/b c", "9/天気", "9/天候", "", &long_a, &long_b];
        let mut names = ToolNames::default();
        ids.iter().for_each(|id| names.add(id));
        for id in ids {
            let name = names.name(id);
            assert!((1..=64).contains(&name.len()) && name == plain_characters(&name), "{name}");
            assert!(!name.starts_with(|first: char| first.is_ascii_digit()));
            assert_eq!(names.id(&name), id);
        }
        assert_eq!(names.name("a/b"), "a__b");
    }
}
