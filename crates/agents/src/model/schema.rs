//! Tool schemas as providers accept them. One schema that they refuse fails the whole request.

use serde_json::{Map, Value, json};

const COMBINATORS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
const MOVED: &str = "argumentShapes";

/// The root must be a plain object. Alternatives there move into `$defs`, and the root lists all their properties.
pub(super) fn for_provider(schema: &Value) -> Value {
    let mut root = schema.as_object().cloned().unwrap_or_default();
    let mut properties = root.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    let moved: Map<_, _> = COMBINATORS.iter().filter_map(|key| root.shift_remove_entry(*key)).collect();
    for shape in moved.values().filter_map(Value::as_array).flatten() {
        let shape = crate::mcp::follow_references(schema, shape);
        for (name, property) in shape["properties"].as_object().into_iter().flatten() {
            let merged = match properties.get(name) {
                Some(other) if other != property => json!({"anyOf": [other, property]}),
                _ => property.clone(),
            };
            properties.insert(name.clone(), merged);
        }
    }
    root.insert("type".to_owned(), "object".into());
    root.insert("properties".to_owned(), properties.into());
    if moved.is_empty() {
        return root.into();
    }
    let description = root.get("description").and_then(Value::as_str).unwrap_or_default();
    let description = format!("{description} The arguments must also match #/$defs/{MOVED}.");
    root.insert("description".to_owned(), description.trim_start().into());
    if let Some(definitions) = root.entry("$defs").or_insert_with(|| json!({})).as_object_mut() {
        definitions.insert(MOVED.to_owned(), moved.into());
    }
    let mut root = root.into();
    redirect_references(&mut root);
    root
}

fn redirect_references(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(redirect_references),
        Value::Object(members) => {
            if let Some(Value::String(target)) = members.get_mut("$ref")
                && COMBINATORS.iter().any(|key| target.starts_with(&format!("#/{key}/")))
            {
                target.replace_range(..1, &format!("#/$defs/{MOVED}"));
            }
            members.values_mut().for_each(redirect_references);
        }
        _ => {}
    }
}
