//! Runs each `probes/PROBE/cases/CASE` as `golden::PROBE::CASE`.

use std::path::Path;

use libtest_mimic::Trial;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (probe, _) in built_in_probes() {
        for case in files_matching(&format!("probes/{probe}/cases/*")) {
            let probe = probe.clone();
            trials.push(Trial::test(format!("golden::{probe}::{}", case.file_name().unwrap().display()), move || {
                passes(&probe, &case);
                Ok(())
            }));
        }
    }
    trials
}

fn passes(probe: &str, case: &Path) {
    let ran = Scratch::new().whichgpu(&["probe", "test", probe]).arg(case).run().succeeds();
    assert_in_order(&ran.stdout, &["ok ", "1 passed, 0 failed"]);
}
