//! The probe with the planted bugs, for `make bench-fuzz`. The variable `PLANTED_BUG` chooses one.

#![no_main]

use std::sync::LazyLock;

use whichgpu_probe::{Evidence, Pair, read};

static BUG: LazyLock<String> = LazyLock::new(|| std::env::var("PLANTED_BUG").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let evidence = Evidence { settings: vec![Pair::new("bug", &*BUG)], ..Evidence::from_stdout(text) };
    let _ = read(&evidence, &planted::parse);
});
