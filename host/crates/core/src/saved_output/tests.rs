use std::convert::Infallible;

use proptest::prelude::*;

use super::*;
use crate::model::{Findings, ProbedGpu, Vendor};

fn listing<'a>(names: impl Iterator<Item = &'a str>) -> Findings {
    let gpus = names.map(|name| ProbedGpu { arch: name.parse().ok(), ..ProbedGpu::new(Vendor::AMD) });
    Findings { gpus: gpus.collect(), ..Findings::default() }
}

/// `chip NAME` for each GPU.
fn strict(text: &str) -> Answer {
    let findings = listing(text.lines().filter_map(|line| line.strip_prefix("chip ")));
    if findings.gpus.is_empty() { Err(Cause::new(CauseKind::Unrecognized, "")) } else { Ok(findings) }
}

fn lenient(text: &str) -> Answer {
    Ok(listing(text.split_whitespace().filter(|word| word.starts_with("gfx"))))
}

/// The architectures and the number of warnings, or the failure's kind.
fn outline(text: &str, parse: fn(&str) -> Answer) -> String {
    let Ok(answer) = SavedOutput::new(text.into()).read::<Infallible>(&mut |text| Ok(parse(text)));
    match answer {
        Ok(Findings { gpus, warnings, .. }) => {
            let names = Vec::from_iter(gpus.iter().flat_map(|gpu| &gpu.arch).map(|arch| arch.as_str()));
            format!("{} {}", names.join(" "), warnings.len())
        }
        Err(cause) => format!("{:?}", cause.kind).to_lowercase(),
    }
}

#[test]
fn any_prefix_that_the_lines_share_goes() {
    for prefix in ["[rank0]: ", ">", "(Worker pid=12) ", "[1,0]<stdout>:", "Step #1: ", "n5 out: ", "// "] {
        let text = format!("{prefix}chip gfx90a\n{}\n{prefix}end\n", prefix.trim_end());
        assert_eq!(outline(&text, strict), "gfx90a 0", "{prefix}");
    }
}

#[test]
fn backticks_hide_no_line_and_an_ellipsis_is_a_cut() {
    assert_eq!(outline("```chip gfx90a\n`chip gfx942`\nend```\n", strict), "gfx90a gfx942 0");
    assert_eq!(outline("chip gfx90a\n [...]\nend\n", strict), "gfx90a 1");
    assert_eq!(outline("no card\n...\n", lenient), "truncated");
}

#[test]
fn a_small_host_is_not_lost_beside_a_large_one() {
    let labels = ["n#: ", "[rank#]: ", "[pod/a-#/main] ", "Node#A: ", "[1,#]<stdout>:", "(Worker pid=#) "];
    for [large, small] in labels.map(|label| ["1", "20"].map(|number| label.replace('#', number))) {
        let own = format!("{large}chip gfx90a\n{large}end\n") + &format!("{large}more\n").repeat(40);
        assert_eq!(outline(&format!("{own}{small}chip gfx942\n"), strict), "inconclusive", "{large}");
        assert_eq!(outline(&format!("{own}{small}no such command\n"), strict), "gfx90a 0", "{large}");
    }
}

#[test]
fn any_number_of_hosts_may_lack_the_tool() {
    let lacking: String = (2..50).map(|number| format!("n{number}: there is no such command on this host\n")).collect();
    let one = lacking + "n1: chip gfx90a\nn1: end\n";
    assert_eq!(outline(&one, strict), "gfx90a 0");
    assert_eq!(outline(&(one + "n50: chip gfx942\n"), strict), "inconclusive");
}

#[test]
fn one_host_is_read_and_several_are_not_merged() {
    assert_eq!(outline("> n1: chip gfx90a\n> n2: no such command\n> n1: end\n", strict), "gfx90a 0");
    let two = "n1: chip gfx90a\nn2: chip gfx942\nn1: end\nn2: end\n";
    assert_eq!(outline(two, strict), "inconclusive");
    assert_eq!(outline(two, lenient), "gfx90a gfx942 1");
    assert_eq!(outline("card0: gfx90a\ncard1: gfx942\n", lenient), "gfx90a gfx942 0");
}

#[test]
fn hosts_that_say_the_same_or_that_are_not_tried_are_several() {
    assert_eq!(outline("n1: chip gfx90a\nn2: chip gfx90a\n", strict), "inconclusive");
    let unlike = String::from_iter((2..20).map(|number| format!("n{number}: error {number}\n")));
    assert_eq!(outline(&(unlike + "n1: chip gfx90a\n"), strict), "inconclusive");
}

#[test]
fn a_mark_that_belongs_to_the_format_stays() {
    let timed = |text: &str| strict(text.strip_prefix("10:20:30 ").unwrap_or_default());
    assert_eq!(outline("10:20:30 chip gfx90a\n", timed), "gfx90a 0");
}

proptest! {
    #[test]
    fn no_text_panics(text in r"((2026-03-01|10:20:30|Mar|INFO|chip|[]\[#.:>|`Té…1n])?[ \t\n]?){0,60}") {
        outline(&text, strict);
    }
}
