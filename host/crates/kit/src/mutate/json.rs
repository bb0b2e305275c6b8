//! Changes a JSON document so that it stays one.

use fastrand::Rng;
use serde_json::{Value, json};

use super::values;
use crate::guide::Guide;

const MOST_ADDED: usize = 32;

/// None if `text` is not JSON.
pub fn change(text: &str, guide: &Guide, random: &mut Rng) -> Option<String> {
    let mut document =
        serde_json::from_str::<Value>(text).ok().filter(|value| value.is_object() || value.is_array())?;
    match pick(&mut document, random) {
        Value::Object(members) => match random.u8(..10) {
            0 => {
                let key = random.choice(members.keys())?.clone();
                members.remove(&key);
            }
            1 => {
                // The keys of a path follow each other in the code.
                let number = scalar(&values::number_like("", guide, random));
                for path in random.choose_multiple(guide.reached_words.windows(2), MOST_ADDED) {
                    members.entry(path[0]).or_insert_with(|| json!({ path[1]: number }));
                }
            }
            2 => {
                let value = new_value(&Value::Null, guide, random);
                for word in random.choose_multiple(guide.reached_words.iter(), MOST_ADDED) {
                    members.entry(*word).or_insert_with(|| value.clone());
                }
            }
            3..8 => {
                let (key, keyword) = guide.label_and_keyword(random);
                let old = members.get(key).map(Value::to_string).unwrap_or_default();
                let text = values::keyword_or_number(keyword, &old, guide, random);
                let is_nested = random.u8(..4) == 0;
                let number = scalar(&values::number_like("", guide, random));
                members.insert(key.into(), if is_nested { json!({ keyword: number }) } else { scalar(&text) });
            }
            _ => drop(members.insert(guide.word(random).into(), new_value(&Value::Null, guide, random))),
        },
        Value::Array(items) if !items.is_empty() => {
            let here = random.usize(..items.len());
            if random.bool() { items.push(items[here].clone()) } else { drop(items.remove(here)) }
        }
        other => *other = new_value(other, guide, random),
    }
    Some(format!("{document:#}\n"))
}

/// None unless `text` is JSON. It stays as it is unless the place chosen is an object.
pub fn insert(text: &str, fields: &[(&str, String)], random: &mut Rng) -> Option<String> {
    let mut document: Value = text.parse().ok()?;
    if let Value::Object(members) = pick(&mut document, random) {
        members.extend(fields.iter().map(|(key, text)| (key.to_string(), scalar(text))));
    }
    Some(format!("{document:#}\n"))
}

/// None unless both are JSON.
pub fn merge_donor(text: &str, donor: &str, random: &mut Rng) -> Option<String> {
    let mut document: Value = text.parse().ok()?;
    merge(&mut document, donor.parse().ok()?, random);
    Some(format!("{document:#}\n"))
}

fn merge(own: &mut Value, donor: Value, random: &mut Rng) {
    match (own, donor) {
        (Value::Object(own), Value::Object(donor)) => {
            donor.into_iter().for_each(|(key, value)| merge(own.entry(key).or_insert(Value::Null), value, random));
        }
        (Value::Array(own), Value::Array(donor)) => {
            if let (Some(own), Some(donor)) = (random.choice(own), random.choice(donor)) {
                merge(own, donor, random);
            }
        }
        (own, donor) if own.is_null() || random.bool() => *own = donor,
        _ => {}
    }
}

/// Goes down from the top, and may stop at any level.
fn pick<'a>(value: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    let size = value.as_object().map(|members| members.len()).or(value.as_array().map(Vec::len)).unwrap_or(0);
    let only_member =
        value.as_object().and_then(|members| members.values().next()).or(value.get(0)).filter(|_| size == 1);
    // A wrapper is rarely worth changing.
    let is_a_wrapper = only_member.is_some_and(|member| member.is_object() || member.is_array());
    if size == 0 || random.u8(..if is_a_wrapper { 12 } else { 2 }) == 0 {
        return value;
    }
    let position = random.usize(..size);
    let inner = match value.as_object().and_then(|members| members.keys().nth(position)).cloned() {
        Some(key) => &mut value[key],
        None => &mut value[position],
    };
    pick(inner, random)
}

fn scalar(text: &str) -> Value {
    text.parse().map_or_else(|_| text.into(), Value::Number)
}

fn new_value(old: &Value, guide: &Guide, random: &mut Rng) -> Value {
    let spelt = old.as_str().map_or_else(|| old.as_number().map(ToString::to_string).unwrap_or_default(), String::from);
    let text = values::value(&spelt, guide, random);
    let number = text.parse().map(Value::Number);
    match random.u8(..16) {
        0 => [json!(null), json!(true), json!(false), json!([]), json!({})][random.usize(..5)].clone(),
        1 => json!([number.unwrap_or(text.into())]),
        2 => json!({ guide.word(random): number.unwrap_or(text.into()) }),
        3..6 => text.into(),
        6..12 if old.is_string() => text.into(),
        _ => number.unwrap_or(text.into()),
    }
}
