//! The drivers and toolkits that the probes state, and which of each is in force.

use crate::catalog::Catalog;
use crate::model::{Attempt, Findings, Gpu, Software};
use crate::model::{facts, names};
use crate::vendors::{all_rules, rules_of};

/// The names that `whichgpu versions NAME` takes on any machine.
pub const NAMES: [&str; 6] = [
    Software::NVIDIA_DRIVER,
    Software::CUDA,
    Software::CUDA_TOOLKIT,
    Software::AMDGPU_DRIVER,
    Software::ROCM,
    Software::JETSON_LINUX,
];

/// The software that a probe states. `step` is the source of what names none.
pub fn stated(findings: &Findings, step: &str) -> Vec<Software> {
    let mut found = Vec::new();
    for stated in facts::VERSIONS.decode(facts::pairs(&findings.extra)) {
        let (Ok(()), Ok(version)) = (names::check(stated.name, "a name"), stated.version.parse()) else { continue };
        let source = if stated.source.is_empty() { step } else { stated.source };
        found.push(Software { forward_compatible: stated.is_forward, ..Software::new(stated.name, version, source) });
    }
    found
}

pub fn stated_by(attempts: &[Attempt]) -> Vec<Software> {
    let mut found = Vec::new();
    for attempt in attempts {
        if let Some(findings) = attempt.findings() {
            found.extend(stated(findings, &attempt.step.name));
        }
    }
    found
}

/// `found` is in order of precedence. What the GPUs' own sources say comes after it.
pub fn settle(mut found: Vec<Software>, gpus: &[Gpu], may_be_mixed: bool, catalog: &Catalog) -> Vec<Software> {
    for rules in all_rules() {
        rules.correct_software(&mut found, catalog);
    }
    found.extend(gpus.iter().filter_map(|gpu| rules_of(&gpu.vendor).driver_of(gpu.driver.as_ref()?, &gpu.source)));
    if may_be_mixed {
        put_the_oldest_driver_first(&mut found);
    }
    let implied: Vec<Software> = all_rules().flat_map(|rules| rules.implied_software(&found, gpus, catalog)).collect();

    let mut settled: Vec<Software> = Vec::new();
    for software in found.into_iter().chain(implied) {
        let is_its_like =
            |other: &Software| (&other.name, other.forward_compatible) == (&software.name, software.forward_compatible);
        let in_force = !software.forward_compatible && !settled.iter().any(is_its_like);
        match settled.iter_mut().find(|other| is_its_like(other) && other.version.agrees_with(&software.version)) {
            // A library's name may give the major version alone.
            Some(known) if known.version.minor().is_none() => {
                *known = Software { in_force: known.in_force, ..software }
            }
            Some(_) => {}
            None => settled.push(Software { in_force, ..software }),
        }
    }
    settled.sort_by_key(|software| NAMES.iter().position(|name| *name == software.name).unwrap_or(NAMES.len()));
    settled
}

/// People paste the machine that works beside the one that fails.
fn put_the_oldest_driver_first(found: &mut Vec<Software>) {
    let mut drivers = Vec::from_iter(found.iter().filter(|own| own.is_installed_nvidia_driver()).cloned());
    if drivers.iter().all(|own| own.version.agrees_with(&drivers[0].version)) {
        return;
    }
    drivers.sort_by(|one, other| one.version.cmp(&other.version));
    // A release of CUDA that is stated may be any driver's, so each is worked out anew.
    found.retain(|own| !own.is_installed_nvidia_driver() && own.name != Software::CUDA);
    found.extend(drivers);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is `NAME VERSION`, with `!` before one that is forward-compatible. One in force gains a `*`.
    fn settled(facts: &[&str]) -> Vec<String> {
        let fact = |(position, fact): (usize, &&str)| match fact.strip_prefix('!') {
            Some(fact) => (format!("host:forward-version:{position}"), fact.to_owned()),
            None => (format!("host:version:{position}"), (*fact).to_owned()),
        };
        let findings = Findings { extra: facts.iter().enumerate().map(fact).collect(), ..Findings::default() };
        let line =
            |found: Software| format!("{} {}{}", found.name, found.version, if found.in_force { "*" } else { "" });
        settle(stated(&findings, "step"), &[], false, &Catalog::built_in()).into_iter().map(line).collect()
    }

    #[test]
    fn the_first_of_each_name_is_in_force_and_one_installation_is_listed_once() {
        let facts = ["rocm 6", "rocm 7.0.1", "rocm 6.4.1", "rocm 7.0", "$(rocm) 1", "rocm x"];
        assert_eq!(settled(&facts), ["rocm 6.4.1*", "rocm 7.0.1"]);
    }

    #[test]
    fn hips_own_version_gives_the_release_of_rocm() {
        assert_eq!(settled(&["rocm 7.16", "rocm 7", "rocm 10.1.0"]), ["rocm 10.1*"]);
        assert_eq!(settled(&["rocm 7.14", "rocm 7.17.26400"]), ["rocm 7.14*", "rocm 10.2"]);
    }

    #[test]
    fn a_driver_gives_its_cuda_but_not_on_a_jetson_and_a_forward_library_is_never_in_force() {
        assert_eq!(
            settled(&["!nvidia-driver 580.65.06", "nvidia-driver 535.54.03"]),
            ["nvidia-driver 580.65.06", "nvidia-driver 535.54.03*", "cuda 13.0", "cuda 12.2*"]
        );
        assert_eq!(
            settled(&["nvidia-driver 540.4.0", "jetson-linux 36.4"]),
            ["nvidia-driver 540.4.0*", "jetson-linux 36.4*"]
        );
    }
}
