//! `{{inputs.NAME}}` and `{{steps.NAME.result.FIELD}}`. What is put in is never looked at again.

use serde_json::Value;

pub(super) enum Reference<'a> {
    Input(&'a str),
    Result(&'a str),
}

/// The text before the first reference, what is between its braces, and the text after it.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("{{")?;
    let (inside, after) = rest.split_once("}}")?;
    Some((before, inside.trim(), after))
}

/// What a reference starts from, and the fields to follow from there.
pub(super) fn read(inside: &str) -> Result<(Reference<'_>, Vec<&str>), String> {
    match inside.split('.').collect::<Vec<_>>().as_slice() {
        ["inputs", name, path @ ..] => Ok((Reference::Input(name), path.to_vec())),
        ["steps", name, "result", path @ ..] => Ok((Reference::Result(name), path.to_vec())),
        _ => Err(format!("{{{{{inside}}}}} is neither {{{{inputs.NAME}}}} nor {{{{steps.NAME.result.FIELD}}}}")),
    }
}

pub(super) fn all_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => {
            std::iter::successors(split(text), |(.., after)| split(after)).map(|(_, inside, _)| inside).collect()
        }
        Value::Array(items) => items.iter().flat_map(all_in).collect(),
        Value::Object(members) => members.values().flat_map(all_in).collect(),
        _ => Vec::new(),
    }
}

/// Text that is one reference and nothing else becomes that value, whatever its type.
pub(super) fn fill<'a>(value: &Value, start: &impl Fn(Reference) -> Option<&'a Value>) -> Result<Value, String> {
    let look_up = |inside: &str| {
        let (reference, path) = read(inside)?;
        let follow =
            |value: &'a Value, field: &str| value.get(field).or_else(|| value.get(field.parse::<usize>().ok()?));
        let found = start(reference).and_then(|start| path.into_iter().try_fold(start, follow));
        found.ok_or_else(|| format!("{{{{{inside}}}}} has no value"))
    };
    Ok(match value {
        Value::String(text) => {
            if let Some(("", inside, "")) = split(text) {
                return look_up(inside).cloned();
            }
            let (mut filled, mut rest) = (String::new(), text.as_str());
            while let Some((before, inside, after)) = split(rest) {
                let value = look_up(inside)?;
                filled += before;
                filled += &value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                if filled.len() > LONGEST_TEXT {
                    return Err("a parameter is over the limit of 1 MiB".to_owned());
                }
                rest = after;
            }
            (filled + rest).into()
        }
        Value::Array(items) => items.iter().map(|item| fill(item, start)).collect::<Result<_, _>>()?,
        Value::Object(members) => {
            let filled = members.iter().map(|(name, value)| Ok((name.clone(), fill(value, start)?)));
            Value::Object(filled.collect::<Result<_, String>>()?)
        }
        other => other.clone(),
    })
}

const LONGEST_TEXT: usize = 1 << 20;
