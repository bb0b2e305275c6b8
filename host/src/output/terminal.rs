//! A stream at which a person is looking.

use console::{Style, Term};

const USUAL_WIDTH: usize = 80;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub width: usize,
    pub has_colour: bool,
}

impl Terminal {
    /// None for a pipe or a file, which gets every line and every column.
    pub fn of_stdout() -> Option<Self> {
        Self::of(Term::stdout())
    }

    pub fn of_stderr() -> Option<Self> {
        Self::of(Term::stderr())
    }

    fn of(stream: Term) -> Option<Self> {
        let stream = Some(stream).filter(Term::is_term)?;
        let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&width| width > 0);
        let width = stated.or_else(|| Some(stream.size_checked()?.1.into())).unwrap_or(USUAL_WIDTH);
        let wants_colour = anstyle_query::term_supports_color() && !anstyle_query::no_color();
        Some(Self { width, has_colour: wants_colour && anstyle_query::windows::enable_ansi_colors().unwrap_or(true) })
    }

    /// Cut to the width.
    pub fn line(self, text: &str, style: Style) -> String {
        let text = console::truncate_str(text, self.width, "…");
        format!("{}\n", style.force_styling(self.has_colour).apply_to(text))
    }

    /// Each line broken between its words, with the rest indented further than its start.
    /// A long path stays whole, so that it can be copied.
    pub fn wrap(self, text: &str) -> String {
        let wrap = |line: &str| {
            let indent = " ".repeat(line.len() - line.trim_start().len() + 2);
            let options = textwrap::Options::new(self.width).subsequent_indent(&indent).break_words(false);
            textwrap::fill(line, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
        };
        text.lines().map(wrap).collect()
    }
}
