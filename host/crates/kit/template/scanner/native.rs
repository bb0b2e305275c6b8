//! Runs the scanner natively, where a debugger and `dbg!` work. `whichgpu probe test` compares whole answers.

use std::fs;

use PROBE_CRATE::{recognizes, scan};
use whichgpu_scanner::File;

#[test]
fn each_case_is_read_or_refused_as_expected() {
    for case in fs::read_dir("cases").unwrap().map(|entry| entry.unwrap().path()) {
        let input = fs::read(case.join("input.bin")).unwrap();
        let is_read = recognizes(&input) && scan(File::of(&input)).is_ok();
        let expected = fs::read_to_string(case.join("expected.json")).unwrap();
        assert_eq!(is_read, !expected.contains("\"failure\""), "{}", case.display());
    }
}
