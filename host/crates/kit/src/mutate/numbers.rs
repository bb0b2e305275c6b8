//! The numbers that a probe's input holds.

use whichgpu_core::model::evidence::Evidence;

use super::evidence::texts;
use super::tokens;

/// In the order of the texts, and last the tool's status.
pub fn all(evidence: &Evidence) -> Vec<i128> {
    let of_text = |text: &mut String| Vec::from_iter(tokens::numbers(text).into_iter().map(|(_, number)| number));
    texts(&mut evidence.clone()).into_iter().flat_map(of_text).chain(evidence.status.map(i128::from)).collect()
}

/// `position` counts as in `all`.
pub fn with(evidence: &Evidence, mut position: usize, number: i128) -> Evidence {
    let mut changed = evidence.clone();
    for text in texts(&mut changed) {
        let numbers = tokens::numbers(text);
        if let Some((place, _)) = numbers.get(position) {
            let is_hexadecimal = text[place.clone()].starts_with("0x") && number >= 0;
            text.replace_range(
                place.clone(),
                &if is_hexadecimal { format!("{number:#x}") } else { number.to_string() },
            );
            return changed;
        }
        position -= numbers.len();
    }
    Evidence { status: i32::try_from(number).ok(), ..changed }
}
