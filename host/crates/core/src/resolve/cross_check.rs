//! Compares the architecture that a source stated with the one that the device id has in the catalog.

use crate::catalog::Catalog;
use crate::model::{Arch, Doubt, DoubtCode, MergedGpu, Remarks, Subject};
use crate::vendors::rules_of;

/// A tool that ran without overrides and to its end knows better than a table, so it is believed. But where files
/// name the GPU, `arch` does not ask the tool, and the two commands would differ in silence.
pub fn on_a_machine(gpus: &[MergedGpu], catalog: &Catalog, remarks: &mut Remarks) {
    for gpu in gpus {
        if gpu.probed.device_id.is_some()
            && gpu.probed.own_device_was_tested()
            && let Some((_, doubt)) = disagreement(gpu, catalog)
        {
            let message = format!("{}, and `whichgpu arch` goes by the id", doubt.message);
            remarks.doubts.push(Doubt { message, ..doubt });
        }
    }
}

/// Saved output may have been made under an override, or be damaged.
pub fn in_saved_output(gpus: &mut [MergedGpu], catalog: &Catalog, remarks: &mut Remarks) {
    for gpu in gpus {
        // A name is weaker evidence than an id, and counts only towards an override.
        if gpu.probed.device_id.is_none() && !gpu.probed.may_be_overridden() {
            continue;
        }
        let Some((in_catalog, doubt)) = disagreement(gpu, catalog) else { continue };
        if gpu.chip.as_ref().is_some_and(|stated| rules_of(&gpu.probed.vendor).is_alias(stated, &in_catalog)) {
            continue;
        }
        if gpu.probed.may_be_overridden() {
            remarks.note(format!("{}, so an override was probably set", doubt.message));
            (gpu.chip, gpu.inferred) = (Some(in_catalog), true);
        } else {
            remarks.doubts.push(doubt.cured_by(Some("check that the text is whole")));
        }
    }
}

/// The catalog's chip and a doubt that says so, if that is not the chip that the source stated.
fn disagreement(gpu: &MergedGpu, catalog: &Catalog) -> Option<(Arch, Doubt)> {
    let (what, subject) = match gpu.probed.device_id {
        Some(id) => ("device id", id.to_string()),
        None => ("name", gpu.probed.name.clone()?),
    };
    let (stated, in_catalog) = (gpu.chip.as_ref()?, catalog.chip_of(&gpu.probed)?);
    if *stated == in_catalog {
        return None;
    }
    let message = format!("{} says {stated}, but the {what} {subject} is {in_catalog}'s", gpu.source);
    Some((in_catalog, Doubt::new(DoubtCode::SourcesDisagree, Subject::Gpu(subject), message)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::merged_gpus;

    /// The chip, and how many doubts there are.
    fn checked(gpu: &str, is_saved_output: bool) -> (String, usize) {
        let (mut gpus, mut remarks) = (merged_gpus(&[gpu]), Remarks::default());
        if is_saved_output {
            in_saved_output(&mut gpus, &Catalog::built_in(), &mut remarks);
        } else {
            on_a_machine(&gpus, &Catalog::built_in(), &mut remarks);
        }
        (gpus[0].chip.as_ref().unwrap().to_string(), remarks.doubts.len())
    }

    #[test]
    fn in_saved_output_the_id_shows_an_override_or_a_damaged_name() {
        assert_eq!(checked("amd gfx1100 0x7480 host:may-be-overridden", true), ("gfx1102".into(), 0));
        assert_eq!(checked("amd gfx900 0x738c", true), ("gfx900".into(), 1));
        assert_eq!(checked("amd gfx941 0x74a1 host:may-be-overridden", true), ("gfx941".into(), 0));
    }

    #[test]
    fn on_a_machine_the_tool_is_believed_and_doubted_only_where_arch_would_not_ask_it() {
        assert_eq!(checked("amd gfx1100 0x7480 host:may-be-overridden", false), ("gfx1100".into(), 0));
        assert_eq!(checked("nvidia sm_90 0x2684 host:device", false), ("sm_90".into(), 1));
    }
}
