//! `probe fuzz` in search of a wrong answer.

use serde_json::Value;

use crate::kit::with_planted_probe;
use crate::support::*;

const CARDS: &str = "Card 0\nTarget: gfx90a\nMemory: 1\n\nCard 1\nProduct: Radeon\nTarget: gfx1102\nMemory: 2\n\nend\n";

fn finding(scratch: &Scratch, details: &str) -> Value {
    scratch.write("cases/cards/input.txt", CARDS);
    scratch.write("cases/cards/case.toml", details);
    let ran = scratch.whichgpu(&["probe", "fuzz", "planted.wasm", "cases/cards", "--runs", "1", "--json"]).run();
    let finding = ran.json()["finding"].clone();
    assert_eq!(ran.status, Some(i32::from(!finding.is_null())));
    finding
}

#[test]
fn a_sound_probe_gets_no_finding_and_each_law_catches_its_bug() {
    let scratch = with_planted_probe();
    assert_eq!(finding(&scratch, ""), Value::Null);
    assert_eq!(finding(&scratch, "marks = 'end'\nsettings = { end = 'end' }"), Value::Null);
    assert_eq!(finding(&scratch, "marks = 'end'")["law"], "cut");
    assert_eq!(finding(&scratch, "marks = 'start'\nsettings = { end = 'end' }")["law"], "cut");
    assert_eq!(finding(&scratch, "settings = { bug = 'first-line' }")["law"], "surroundings");
    assert_eq!(finding(&scratch, "settings = { bug = 'carry-over' }")["law"], "order");
}

#[test]
fn a_broken_law_is_shrunk_and_saved_as_a_case_that_fails_until_the_probe_is_mended() {
    let scratch = with_planted_probe();
    let found = finding(&scratch, "settings = { bug = 'carry-over' }");
    assert_in_order(found["message"].as_str().unwrap(), &["records 1 and 2 swapped", "gains", "Radeon", "cases/cards"]);
    let saved = found["case"].as_str().unwrap();
    assert_eq!(
        scratch.read(&format!("{saved}/input.txt")),
        "Card 1\nProduct: Radeon\nTarget: gfx1102\n\nCard 0\nTarget: gfx90a\n\n"
    );

    let test = |args: &[&str]| scratch.whichgpu(&["probe", "test", "planted.wasm", saved]).args(args).run();
    assert_in_order(&test(&["--bless"]).stdout, &["FAILED", "the law `order`"]);
    let details = format!("{saved}/case.toml");
    scratch.write(&details, scratch.read(&details).replace("carry-over", "mended"));
    test(&[]).succeeds();
}

#[test]
fn a_case_opts_out_of_a_law_with_a_reason() {
    let scratch = with_planted_probe();
    let bug = "settings = { bug = 'carry-over' }\n";
    assert_eq!(finding(&scratch, &format!("{bug}exempt = {{ order = 'a card inherits its name' }}")), Value::Null);
    assert_eq!(finding(&scratch, &format!("{bug}exempt = {{ surroundings = 'no prompt' }}"))["law"], "order");
    let fuzz = || scratch.whichgpu(&["probe", "fuzz", "planted.wasm", "cases/cards", "--runs", "1", "--no-laws"]).run();
    fuzz().succeeds();
    for (exempt, words) in [("order = ' '", "say why"), ("orders = 'why'", "expected one of")] {
        scratch.write("cases/cards/case.toml", format!("exempt = {{ {exempt} }}"));
        fuzz().fails(2, &["case.toml", words]);
    }
}

#[test]
fn a_block_that_only_the_last_record_has_moves_with_it() {
    let scratch = with_planted_probe();
    scratch.write("cases/one/input.txt", "Card 0\nTarget: gfx90a\n\nCard 1\nTarget: gfx1100\n\n  Product: Radeon\n");
    let ran = scratch.whichgpu(&["probe", "fuzz", "planted.wasm", "cases", "--runs", "1", "--json"]).run().succeeds();
    assert_eq!(ran.json()["law_checks"]["order"], 1);
}
