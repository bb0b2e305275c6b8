//! Verdicts from a few words, for tests.

use super::{Checker, NamedBuild};
use crate::catalog::Catalog;
use crate::model::{Build, Doubts, Verdict};
use crate::resolve::fixtures::variables;

/// `words` are a GPU and a list, then any of a toolkit, a driver and `VARIABLE=VALUE`.
pub fn verdict(words: &str) -> Verdict {
    let mut words = words.split(' ');
    let (gpu, mut build) = (words.next().unwrap().parse().unwrap(), Build::from_list(words.next().unwrap()).unwrap());
    let (mut driver, mut set) = (None, Vec::new());
    for word in words {
        match word.split_once('=') {
            Some(assignment) => set.push(assignment),
            None if word.contains('-') => build.toolkit = Some(word.parse().unwrap()),
            None => driver = Some(word.parse().unwrap()),
        }
    }
    let catalog = Catalog::built_in();
    let mut checker = Checker::of_models(&[gpu], &variables(&set), Doubts::default(), &catalog);
    if let Some(driver) = &driver {
        checker.set_driver(driver);
    }
    checker.check(&[NamedBuild::new("", build)]).gpus.remove(0).verdict
}

/// Each case is the words for `verdict`, and `native`, `compatible`, `jit`, `no` or `?`.
#[track_caller]
pub fn assert_verdicts(cases: &[(&str, &str)]) {
    for (words, expected) in cases {
        let verdict = verdict(words);
        assert_eq!(outline(&verdict), *expected, "{words}: {}", verdict.reason);
    }
}

pub fn outline(verdict: &Verdict) -> String {
    match verdict.runs {
        Some(true) => verdict.how.unwrap().to_string(),
        Some(false) => "no".into(),
        None => "?".into(),
    }
}
