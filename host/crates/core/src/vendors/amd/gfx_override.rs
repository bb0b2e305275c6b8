//! `HSA_OVERRIDE_GFX_VERSION`: ROCm then loads code by another name than the chip's.
//!
//! Two sets of rules are in use, and we cannot know which is installed. The architecture follows
//! whichever would start, and a doubt says where they differ.

use std::collections::BTreeMap;

use crate::model::{Arch, Cause, CauseKind, Doubt, DoubtCode, MergedGpu, Naming, Remarks, Subject};
use crate::text::clean;
use crate::variables::Variables;
use crate::vendors::rules::KnownChips;

/// Makes ROCm treat every GPU as another chip; with `_N`, one GPU.
pub const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
const LAST_WITH_OLD_RULES: &str = "7.13";

pub fn is_override(name: &str) -> bool {
    let is_node = |suffix: &str| suffix.strip_prefix('_').is_some_and(|node| node.parse::<u32>().is_ok());
    name.strip_prefix(OVERRIDE).is_some_and(|suffix| suffix.is_empty() || is_node(suffix))
}

pub fn apply(gpus: &mut [&mut MergedGpu], is_known: KnownChips, variables: &Variables, remarks: &mut Remarks) {
    let overrides = variables.matching(is_override);
    if gpus.iter().all(|gpu| gpu.probed.node.is_none() && !gpu.saw_override) {
        for name in overrides.keys().filter(|name| *name != OVERRIDE) {
            let message = format!("{name} is not applied: no source gave ROCm's node numbers");
            remarks.doubts.add(DoubtCode::OverrideNotApplied, Subject::Variable(name.clone()), message);
        }
    }

    let any_is_reachable = gpus.iter().any(|gpu| gpu.probed.unreachable.is_none());
    let mut malformed = None;
    for gpu in gpus.iter_mut() {
        // ROCm never opens a GPU that is out of reach, so an override that is wrong for that one needs no warning.
        let mut unheard = Remarks::default();
        let is_looked_at = gpu.probed.unreachable.is_none() || !any_is_reachable;
        let remarks = if is_looked_at { &mut *remarks } else { &mut unheard };
        let Some((name, value)) = in_force(gpu, &overrides, remarks) else { continue };
        match parse(value) {
            Some(version) => rename(gpu, version, is_known, (name, value), remarks),
            None if is_looked_at => malformed = Some((name, value)),
            None => {}
        }
    }

    if let Some((name, value)) = malformed {
        let cause = Cause::new(CauseKind::BadSetting, format!("ROCm will reject {name}={value:?} and find no GPU"))
            .with_hint("give it three decimal numbers, as in 11.0.0");
        remarks.tell(&cause, rejected(name, &cause.message).cured_by(cause.hint.as_ref()));
        for gpu in gpus {
            gpu.not_working = Some(cause.clone());
        }
    }
}

fn rejected(variable: &str, message: &str) -> Doubt {
    Doubt::new(DoubtCode::OverrideRejected, Subject::Variable(variable.into()), message)
}

/// What the plain variable makes of every GPU.
pub fn forced_arch(variables: &Variables) -> Option<Arch> {
    target(parse(&variables.get(OVERRIDE)?)?)
}

/// Whether every release rejects the value.
pub fn is_malformed(value: &str) -> bool {
    !value.is_empty() && parse(value).is_none()
}

/// The node's own variable, or else the plain one. The new rules pass over an empty one.
fn in_force<'a>(
    gpu: &MergedGpu,
    overrides: &'a BTreeMap<String, String>,
    remarks: &mut Remarks,
) -> Option<(&'a String, &'a String)> {
    let own = gpu.probed.node.and_then(|node| overrides.get_key_value(&format!("{OVERRIDE}_{node}")));
    let set: Vec<(&String, &String)> = own.into_iter().chain(overrides.get_key_value(OVERRIDE)).collect();
    if let Some((name, value)) = set.first()
        && value.is_empty()
    {
        let message = format!(
            "ROCm will reject {name}=\"\" and find no GPU, unless it is a release after {LAST_WITH_OLD_RULES} that ignores it"
        );
        remarks.doubts.push(rejected(name, &message).cured_by(Some("unset the variable")));
    }
    set.into_iter().find(|(_, value)| !value.is_empty())
}

fn rename(
    gpu: &mut MergedGpu,
    version: [u8; 3],
    is_known: KnownChips,
    (name, value): (&str, &str),
    remarks: &mut Remarks,
) {
    let assignment = format!("{name}={value}");
    let Some(arch) = target(version) else {
        let message = format!("ROCm after {LAST_WITH_OLD_RULES} may refuse to start with {assignment}");
        return remarks.doubts.push(rejected(name, &message).cured_by(Some("unset the variable")));
    };
    if gpu.chip.as_ref() == Some(&arch) {
        return;
    }
    gpu.standing.naming = Naming::Fixed;
    let chip = gpu.chip.as_ref().map_or("an unknown chip", Arch::as_str);
    remarks.note(clean(&format!("{assignment} makes {chip} run code for {arch}")));
    if !is_known(&arch) || version[1..].iter().any(|&digit| digit > 0xf) {
        let message =
            format!("{assignment} names no chip that is known here, and ROCm hides the GPU unless it knows one");
        remarks.doubts.push(rejected(name, &message));
    } else if major(chip).is_some_and(|own| own != version[0]) {
        let message = format!(
            "{assignment} gives {chip} code for {arch}, of another generation: ROCm through {LAST_WITH_OLD_RULES} \
             loads it though it is unlikely to run, and later releases may refuse to start on any GPU"
        );
        let (subject, cure) = if name == OVERRIDE {
            (Subject::Gpu(chip.into()), format!("unset it, or set {OVERRIDE}_N for the node that needs it"))
        } else {
            let cure = "unset it, or check that its number is the `Node` that rocminfo shows for the GPU";
            (Subject::Variable(name.into()), cure.into())
        };
        remarks.doubts.push(Doubt::new(DoubtCode::OverrideAcrossGenerations, subject, message).cured_by(Some(cure)));
    }
    if gpu.probed.arch.as_ref() != Some(&arch) {
        // The chip's features say nothing about the target that replaces it.
        gpu.probed.features.clear();
        gpu.probed.arch = Some(arch);
    }
}

/// As ROCr scans it: white space and a sign may precede a number, and nothing may follow the last.
fn parse(value: &str) -> Option<[u8; 3]> {
    let number = |text: &str| u8::try_from(text.trim_ascii_start().parse::<i32>().ok()?).ok();
    let numbers: Option<Vec<u8>> = value.split('.').map(number).collect();
    numbers?.try_into().ok().filter(|[major, _, _]: &[u8; 3]| *major <= 63)
}

/// Under the old rules `0.0.0` means no override.
fn target([major, minor, step]: [u8; 3]) -> Option<Arch> {
    if [major, minor, step] == [0; 3] {
        return None;
    }
    format!("gfx{major}{minor:x}{step:x}").parse().ok()
}

/// The value that names `arch`.
pub fn value_for(arch: &Arch) -> Option<String> {
    let mut last_digits = arch.as_str().chars().rev().map(|digit| digit.to_digit(16));
    let (step, minor) = (last_digits.next()??, last_digits.next()??);
    Some(format!("{}.{minor}.{step}", major(arch.as_str())?))
}

/// The minor version and the step are one digit each.
pub fn major(chip: &str) -> Option<u8> {
    let version = chip.strip_prefix("gfx")?;
    version.get(..version.len().checked_sub(2)?)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_rocr_reads_them() {
        let named = |value| parse(value).map(|version| target(version).map(|arch| arch.to_string()));
        assert_eq!(named("9.0.10"), Some(Some("gfx90a".into())));
        assert_eq!(named(" 10. 3.-0"), Some(Some("gfx1030".into())));
        assert_eq!(named("0.0.0"), Some(None));
        for rejected in ["", "gfx1030", "10.3", "9.0.a", "10.3.0 ", "10.3.0.1", "64.0.0", "9.256.0", "-9.0.0"] {
            assert_eq!(named(rejected), None, "{rejected:?}");
        }
    }
}
