//! `$ref` within one JSON Schema. Nothing is ever fetched.

use serde_json::Value;

const MAX_REFERENCE_HOPS: usize = 16;

/// What `schema` stands for, or the last `$ref` reached when that leads nowhere.
pub(crate) fn follow_references<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    let hops = std::iter::successors(Some(schema), |schema| target(root, schema["$ref"].as_str()?));
    hops.take(MAX_REFERENCE_HOPS).last().unwrap_or(schema)
}

pub(super) fn dangling_reference(root: &Value) -> Option<&str> {
    subschemas(root).filter_map(|schema| schema["$ref"].as_str()).find(|reference| target(root, reference).is_none())
}

fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    match reference.strip_prefix('#') {
        Some(pointer) if pointer.is_empty() || pointer.starts_with('/') => {
            root.pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8_lossy())
        }
        anchor => subschemas(root)
            .find(|schema| schema["$id"] == reference || anchor.is_some_and(|anchor| schema["$anchor"] == anchor)),
    }
}

/// Skips sample data, in which `$ref` is a key like any other.
fn subschemas(root: &Value) -> impl Iterator<Item = &Value> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let schema = pending.pop()?;
        pending.extend(schema.as_array().into_iter().flatten());
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match keyword.as_str() {
                "const" | "default" | "enum" | "examples" => {}
                "properties" | "patternProperties" | "$defs" | "definitions" => {
                    pending.extend(value.as_object().into_iter().flat_map(|named| named.values()));
                }
                _ => pending.push(value),
            }
        }
        Some(schema)
    })
}
