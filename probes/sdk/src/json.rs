//! JSON as tools print it: among prompts and warnings, and sometimes several documents in a row.

pub use serde_json::Value;

use crate::{Failure, FailureKind, Fields};

/// Every object or array that starts a line or follows another. A damaged one is a failure, since
/// its intact parts would pass for the whole.
pub fn documents(text: &str) -> Result<Vec<Value>, Failure> {
    let mut found = Vec::new();
    let mut rest = text.trim_start();
    let mut above = "";
    while !rest.is_empty() {
        let mut consumed = rest.find('\n').unwrap_or(rest.len());
        if opens_document(rest) {
            let mut stream = serde_json::Deserializer::from_str(rest).into_iter();
            match stream.next() {
                Some(Ok(document)) => found.push(document),
                Some(Err(error)) if !error.is_eof() => {
                    return Err(Failure::new(
                        FailureKind::Truncated,
                        format!("the JSON was cut short or is damaged: {error}"),
                    ));
                }
                _ => return Err(Failure::truncated()),
            }
            consumed = stream.byte_offset();
            // An item of something larger, whose start is missing.
            if matches!(above.trim_end(), "}," | "],") || rest[consumed..].trim_start().starts_with([',', ']', '}']) {
                return Err(Failure::new(FailureKind::Truncated, "the JSON was cut short at its start"));
            }
        }
        above = &rest[..consumed];
        rest = rest[consumed..].trim_start();
    }
    Ok(found)
}

/// Like [`documents`], but damaged JSON is the probe's concern only if `text` has one of its `keys`.
pub fn documents_with(text: &str, keys: &[&str]) -> Result<Vec<Value>, Failure> {
    match documents(text) {
        Err(_) if !keys.iter().any(|key| text.contains(key)) => Ok(Vec::new()),
        answer => answer,
    }
}

/// Tells `[{` from a prompt such as `[user@host ~]$`.
fn opens_document(text: &str) -> bool {
    let mut marks = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}') | None) | (Some(b'['), Some(b'{' | b']') | None)
    )
}

/// The items of an array, or the value itself: several tools print a lone item without its array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Flattens an object as its text form would read: a nested object becomes a label without a
/// value and then its members, and `{"value": 4, "unit": "MB"}` becomes `4 MB`. Arrays are left out.
pub fn fields(object: &Value) -> Fields<'_> {
    let mut pairs = Vec::new();
    flatten(object, &mut pairs);
    pairs.into_iter().collect()
}

fn flatten<'a>(object: &'a Value, pairs: &mut Vec<(&'a str, String)>) {
    for (label, value) in object.as_object().into_iter().flatten() {
        if let Some(amount) = scalar(&value["value"]) {
            pairs.push((label, format!("{amount} {}", value["unit"].as_str().unwrap_or(""))));
        } else if value.is_object() {
            pairs.push((label, String::new()));
            flatten(value, pairs);
        } else if let Some(text) = scalar(value) {
            pairs.push((label, text));
        }
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
