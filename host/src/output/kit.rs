//! The results of testing, fuzzing and comparing probes.

use whichgpu_core::text::{self, clean};
use whichgpu_kit::coverage::Coverage;
use whichgpu_kit::diff::Comparison;
use whichgpu_kit::fuzz::FuzzReport;
use whichgpu_kit::golden::{CaseResult, CaseStatus};

pub fn cases(cases: &[CaseResult]) -> String {
    let mut text = String::new();
    for case in cases {
        let status = match case.result {
            CaseStatus::Ok => "ok",
            CaseStatus::Blessed => "blessed",
            CaseStatus::Failed => "FAILED",
        };
        text += &format!("{status} {}\n{}", clean(&case.name), indented(case.message.as_deref().unwrap_or_default()));
    }
    text
}

pub fn coverage(coverage: &Coverage) -> String {
    let reached = coverage.functions - coverage.unreached.len();
    let mut text = format!("the cases reach {reached} of {}\n", text::count(coverage.functions, "function"));
    for function in &coverage.unreached {
        text += &match &function.place {
            Some(place) => format!("not reached: {} ({place})\n", function.name),
            None => format!("not reached: {}\n", function.name),
        };
    }
    if let Some(caveat) = coverage.caveat { format!("{text}note: {caveat}\n") } else { text }
}

pub fn campaign(campaign: &FuzzReport) -> String {
    let result = match &campaign.finding {
        Some(finding) => format!("{}; saved as {}", clean(&finding.message), clean(&finding.case)),
        None if campaign.law_checks.values().any(|&count| count > 0) => {
            let counts = Vec::from_iter(campaign.law_checks.iter().map(|(law, count)| format!("{law} {count}")));
            format!("no crash, and no law broken (checks: {})", counts.join(", "))
        }
        None => "no crash".into(),
    };
    format!("{}{result}\n", statistics(campaign))
}

pub fn comparison(comparison: &Comparison) -> String {
    let mut shown = String::new();
    for difference in &comparison.differences {
        shown += &format!("DIFFERS {}\n{}", clean(&difference.input), indented(&difference.unified()));
    }
    let inputs = text::count(comparison.inputs, "input");
    let refused = match comparison.refused_by_both {
        0 => String::new(),
        count => format!("; both refuse {count}"),
    };
    let Some(campaign) = &comparison.fuzz else {
        return format!("{shown}{} of {inputs} read differently{refused}\n", comparison.differences.len());
    };
    let result = match &campaign.finding {
        Some(finding) => format!("saved as {}", clean(&finding.case)),
        None => "no difference".into(),
    };
    format!("0 of {inputs} read differently{refused}\n{}{shown}{result}\n", statistics(campaign))
}

/// It is empty if a broken law ended the run before any input was changed.
fn statistics(campaign: &FuzzReport) -> String {
    let FuzzReport { seed, runs, seconds, edges_reached, edges, corpus, .. } = campaign;
    if *runs == 0 {
        return String::new();
    }
    let (rate, kept) = (*runs as f64 / seconds, text::count(*corpus, "input"));
    format!(
        "seed {seed}: {runs} runs in {seconds:.1} s ({rate:.0} a second), {edges_reached} of {edges} edges, {kept} kept\n"
    )
}

fn indented(lines: &str) -> String {
    lines.lines().map(|line| format!("    {}\n", clean(line))).collect()
}
