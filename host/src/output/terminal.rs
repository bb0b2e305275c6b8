//! Standard output, where a person is looking at it.

use console::{Style, Term};

const USUAL_WIDTH: usize = 80;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub width: usize,
    has_colour: bool,
}

impl Terminal {
    /// None for a pipe or a file, which gets every line and every column.
    pub fn of_stdout() -> Option<Self> {
        let stdout = Some(Term::stdout()).filter(Term::is_term)?;
        let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&width| width > 0);
        let width = stated.or_else(|| Some(stdout.size_checked()?.1.into())).unwrap_or(USUAL_WIDTH);
        Some(Self { width, has_colour: stdout.features().colors_supported() })
    }

    /// Cut to the width.
    pub fn line(self, text: &str, style: Style) -> String {
        let text = console::truncate_str(text, self.width, "…");
        format!("{}\n", style.force_styling(self.has_colour).apply_to(text))
    }

    /// Each line broken between its words, with the rest indented further than its start.
    pub fn wrap(self, text: &str) -> String {
        let wrap = |line: &str| {
            let indent = " ".repeat(line.len() - line.trim_start().len() + 2);
            let options = textwrap::Options::new(self.width).subsequent_indent(&indent);
            textwrap::fill(line, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
        };
        text.lines().map(wrap).collect()
    }
}
