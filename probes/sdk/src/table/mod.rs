//! Tables that are drawn for people to read: [`aligned`] by spaces, or [`bordered`].

mod aligned;
mod bordered;

pub use aligned::{Line, aligned};
pub use bordered::{Bordered, RowEnd, bordered, cells};

/// A line that is drawn across a table, such as `----  --`, `+===+` or `├──┼──┤`.
fn is_rule(line: &str) -> bool {
    let is_drawn =
        line.chars().all(|c| matches!(c, '-' | '=' | '+' | '|' | ':' | ' ' | '\t' | '\u{2500}'..='\u{257f}'));
    // One or two dashes are how a cell says that it has no value.
    is_drawn && ["---", "===", "─", "━", "═"].iter().any(|stroke| line.contains(stroke))
}

/// Each row as `name=value` with commas between them.
#[cfg(test)]
fn outline<'a>(rows: impl IntoIterator<Item = &'a crate::Fields<'a>>) -> Vec<String> {
    let cell = |(name, value)| format!("{name}={value}");
    rows.into_iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().join(", ")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_piece_of_a_table_panics() {
        let text = "名前  é\tB\n──  ─ ---\n基本 é  ü ß\n┌─┬─┐\n│名│é│\n├─┼─┤\n││|é|\n│\n└─┴─┘\n";
        let ends = || text.char_indices().map(|(at, _)| at);
        for piece in ends().flat_map(|start| ends().filter_map(move |end| text.get(start..end))) {
            let is_header = |line: &str| piece.trim_ascii_start().starts_with(line);
            aligned(piece, is_header);
            bordered(piece, is_header, RowEnd::Rule);
            bordered(piece, is_header, RowEnd::NextKey);
        }
    }

    #[test]
    fn a_short_row_costs_nothing_for_the_columns_that_it_lacks() {
        let text = "| h  ".repeat(100_000) + &"\n| x |".repeat(100_000);
        let is_header = |line: &str| line.starts_with("| h");
        assert_eq!(aligned(&text, is_header)[0].len(), 100_000);
        assert_eq!(bordered(&text, is_header, RowEnd::NextKey)[0].rows.len(), 100_000);
    }
}
