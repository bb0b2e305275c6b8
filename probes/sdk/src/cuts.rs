//! Signs that text is not exactly one whole output, and what a probe says then.

use std::collections::BTreeSet;

use whichgpu_contract::SEVERAL_OUTPUTS;
use whichgpu_contract::facts::{CUT, Cut};

use crate::facts::pairs;
use crate::{Evidence, Failure, Findings};

const NO_END: &str = "the output was cut short, so GPUs or their details may be missing";
const NO_HEAD: &str = "the output was cut short at its start, so GPUs may be missing";
/// Labels of a program's messages, which can stand anywhere.
const REMARKS: [&str; 4] = ["warning", "error", "note", "info"];

impl Findings {
    /// Output that lacks its end still tells of the GPUs in it, but cannot say that there are none.
    pub fn cut_short_if(self, cut_short: bool) -> Result<Self, Failure> {
        self.incomplete_if(cut_short, Cut::End, NO_END)
    }

    /// Like [`cut_short_if`](Self::cut_short_if), where the parser can tell that the last line is whole
    /// even without its line end. That line is then kept.
    pub fn cut_after_a_line_if(self, cut_short: bool) -> Result<Self, Failure> {
        self.incomplete_if(cut_short, Cut::LineEnd, NO_END)
    }

    /// Like [`cut_short_if`](Self::cut_short_if), for output that lacks its start.
    pub fn headless_if(self, headless: bool) -> Result<Self, Failure> {
        self.incomplete_if(headless, Cut::Start, NO_HEAD)
    }

    /// For text in which the tool starts over: see [`repeats`](crate::repeats).
    pub fn several_outputs_if(self, several: bool) -> Self {
        self.warning_if(several, SEVERAL_OUTPUTS)
    }

    fn lacks_its_end(&self) -> bool {
        CUT.decode(pairs(&self.extra)) == Some(Cut::End.as_ref())
    }

    fn incomplete_if(mut self, incomplete: bool, place: Cut, warning: &str) -> Result<Self, Failure> {
        if !incomplete {
            return Ok(self);
        }
        if self.gpus.is_empty() {
            return Err(Failure::truncated());
        }
        // `read` must still see a cut at the end.
        if !self.lacks_its_end() {
            self = self.with_fact(CUT.encode(place));
        }
        Ok(self.warning_if(true, warning))
    }

    fn warning_if(mut self, condition: bool, warning: &str) -> Self {
        if condition && !self.warnings.iter().any(|given| given == warning) {
            self.warnings.push(warning.into());
        }
        self
    }
}

/// Calls `parse` as the exported probe does. If it calls the output cut short, it is shown that again without its
/// unfinished last line. Half a name can be another chip's: `gfx1100` is also how `gfx11003` begins.
pub fn read(evidence: &Evidence, parse: &dyn Fn(&Evidence) -> Result<Findings, Failure>) -> Result<Findings, Failure> {
    let findings = parse(evidence)?;
    let finished = &evidence.stdout[..evidence.stdout.rfind('\n').map_or(0, |end| end + 1)];
    if !findings.lacks_its_end() || finished.len() == evidence.stdout.len() {
        return Ok(findings);
    }
    match parse(&Evidence { stdout: finished.into(), ..evidence.clone() }) {
        Ok(findings) => findings.cut_short_if(true),
        Err(_) => Err(Failure::truncated()),
    }
}

/// What [`sections`](crate::sections) drops: the text above the first heading.
pub fn preamble(text: &str, is_heading: impl Fn(&str) -> bool) -> &str {
    let lines = text.split_inclusive('\n').take_while(|line| !is_heading(line.trim_ascii()));
    &text[..lines.map(str::len).sum()]
}

/// Whether the rest of a record stands above the first heading. Its labels recur in the records
/// below, which tells it from a prompt or a banner.
pub fn starts_mid_record(text: &str, is_heading: impl Fn(&str) -> bool) -> bool {
    let (above, records) = text.split_at(preamble(text, is_heading).len());
    // `collect` would link a sort into the probe.
    let mut labels = BTreeSet::new();
    labels.extend(above.lines().filter_map(label));
    !labels.is_empty() && records.lines().filter_map(label).any(|label| labels.contains(label))
}

/// Of `label: value`, `label:` or `label=value`.
fn label(line: &str) -> Option<&str> {
    let (label, rest) = line.split_at(line.find([':', '='])?);
    let label = label.trim_ascii();
    // `me@box:~$` and `C:\>` are prompts.
    let is_prompt = matches!(rest.as_bytes(), [b':', next, ..] if !next.is_ascii_whitespace());
    let is_a_word = matches!(label.as_bytes(), [first, ..] if first.is_ascii_alphabetic());
    let is_remark = REMARKS.iter().any(|remark| label.eq_ignore_ascii_case(remark));
    if is_a_word && !is_prompt && !is_remark { Some(label) } else { None }
}

/// Whether records that the tool numbers from `first` are all there, up to the highest number.
pub fn counts_from(first: u32, numbers: impl IntoIterator<Item = u32>) -> bool {
    let mut numbers: Vec<u32> = numbers.into_iter().collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers.into_iter().zip(first..).all(|(number, expected)| number == expected)
}

/// Whether someone may have left text out at this line.
pub fn has_ellipsis(line: &str) -> bool {
    line.contains("...") || line.contains('…')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Gpu, repeats};

    /// `chip NAME` for each GPU, and then `end`.
    fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
        let names = evidence.stdout.lines().filter_map(|line| line.strip_prefix("chip "));
        Findings::new(names.map(|name| Gpu::amd(Some(name))).collect()).cut_short_if(!evidence.stdout.contains("end"))
    }

    #[test]
    fn an_unfinished_line_counts_only_in_whole_output() {
        let counts =
            |text| read(&Evidence::from_stdout(text), &parse).map(|found| (found.gpus.len(), found.warnings.len()));
        assert_eq!(counts("chip gfx90a\nchip gfx1100"), Ok((1, 1)));
        assert_eq!(counts("chip gfx90a\nchip gfx1100\n"), Ok((2, 1)));
        assert_eq!(counts("chip gfx1100"), Err(Failure::truncated()));
        assert_eq!(counts("end\nchip gfx1100"), Ok((1, 0)));
    }

    #[test]
    fn only_a_records_own_label_shows_a_cut() {
        let is_cut = |above: &str| {
            let text = format!("{above}\nCard 1\nSize: 8\nId=4\nme@box:~$\nPS C:\\>\nWarning: hot\n");
            starts_mid_record(&text, |line| line.starts_with("Card "))
        };
        assert_eq!(["  Size: 4", "Size:", "Id=3"].map(is_cut), [true; 3]);
        assert_eq!(["", "me@box:~$ tool", "PS C:\\> tool", "Warning: old", "Version: 2"].map(is_cut), [false; 5]);
    }

    #[test]
    fn a_gap_is_no_repeat_and_a_repeat_no_gap() {
        assert_eq!((counts_from(0, [0, 1, 0]), repeats([0, 1, 0])), (true, true));
        assert_eq!((counts_from(0, [0, 2]), repeats([0, 2])), (false, false));
        assert!(!counts_from(1, [2, 3]));
    }
}
