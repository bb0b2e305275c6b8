//! Changes a JSON document so that it stays one.

use fastrand::Rng;
use serde_json::{Value, json};

use super::values;
use crate::guide::Guide;

const MOST_ADDED: usize = 32;

/// None if `text` is not JSON.
pub fn change(text: &str, guide: &Guide, random: &mut Rng) -> Option<String> {
    let Ok(mut document @ (Value::Object(_) | Value::Array(_))) = text.parse() else { return None };
    match pick(&mut document, random) {
        Value::Object(members) => match random.u8(..10) {
            0 => {
                let key = random.choice(members.keys())?.clone();
                members.remove(&key);
            }
            1 => {
                // The keys of a nested member follow each other in the code.
                let number = scalar(&values::number_like("", guide, random));
                for path in random.choose_multiple(guide.reached_words.windows(2), MOST_ADDED) {
                    members.entry(path[0]).or_insert(json!({ path[1]: number }));
                }
            }
            2 => {
                let value = new_value(&Value::Null, guide, random);
                for word in random.choose_multiple(guide.reached_words.iter(), MOST_ADDED) {
                    members.entry(*word).or_insert(value.clone());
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
            _ => _ = members.insert(guide.word(random).into(), new_value(&Value::Null, guide, random)),
        },
        Value::Array(items) if !items.is_empty() => {
            let here = random.usize(..items.len());
            if random.bool() { items.push(items[here].clone()) } else { _ = items.remove(here) }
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
            for (key, value) in donor {
                merge(own.entry(key).or_insert(Value::Null), value, random);
            }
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

/// Chooses a value to change. It goes down from the top, and may stop at any level.
fn pick<'a>(value: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    // An object or a list that only wraps another is rarely worth changing.
    let odds_of_stopping = match children(value)[..] {
        [] => return value,
        [Value::Object(_) | Value::Array(_)] => 12,
        _ => 2,
    };
    if random.u8(..odds_of_stopping) == 0 {
        return value;
    }
    let mut children = children(value);
    pick(children.swap_remove(random.usize(..children.len())), random)
}

fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Object(members) => members.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    }
}

/// A number if `text` is one, and otherwise a string.
fn scalar(text: &str) -> Value {
    text.parse().map_or(text.into(), Value::Number)
}

fn new_value(old: &Value, guide: &Guide, random: &mut Rng) -> Value {
    let spelt = if old.is_number() { old.to_string() } else { old.as_str().unwrap_or_default().into() };
    let text = values::value(&spelt, guide, random);
    match random.u8(..16) {
        0 => [json!(null), json!(true), json!(false), json!([]), json!({})][random.usize(..5)].clone(),
        1 => json!([scalar(&text)]),
        2 => json!({ guide.word(random): scalar(&text) }),
        3..6 => text.into(),
        6..12 if old.is_string() => text.into(),
        _ => scalar(&text),
    }
}
