//! Runs the parser natively, where a debugger and `dbg!` work. `whichgpu probe test` compares whole answers.

use std::fs;

use PROBE_CRATE::parse;
use whichgpu_probe::{Evidence, read};

#[test]
fn each_case_has_its_gpus_and_no_cut_of_it_panics() {
    for case in fs::read_dir("cases").unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(input) = fs::read_to_string(case.join("input.txt")) else { continue };
        let count = |text: &str| read(&Evidence::from_stdout(text), &parse).map_or(0, |found| found.gpus.len());
        for (end, _) in input.char_indices() {
            count(&input[..end]);
        }
        // The host would add to such a case's evidence, or clean its text.
        if !case.join("case.toml").exists() && !input.contains(['\r', '\x1b', '\u{a0}', '\u{feff}']) {
            let expected = fs::read_to_string(case.join("expected.json")).unwrap();
            let advice = "if its lines have a log's prefixes, which only whichgpu removes, add an empty case.toml";
            assert_eq!(count(&input), expected.matches("\"vendor\":").count(), "{}: {advice}", case.display());
        }
    }
}
