//! Compares the architecture that a source stated with the one that the device id has in the catalog.

use crate::catalog::Catalog;
use crate::model::doubt::{Doubt, DoubtCode};
use crate::model::merged_gpu::MergedGpu;
use crate::model::question::{Question, Remarks};
use crate::vendors::rules_of;

pub fn cross_check(
    mut gpus: Vec<MergedGpu>,
    catalog: &Catalog,
    question: Question,
    remarks: &mut Remarks,
) -> Vec<MergedGpu> {
    for gpu in &mut gpus {
        // A name is weaker evidence than an id, and counts only towards an override.
        let what = match (gpu.probed.device_id, &gpu.probed.name) {
            (Some(id), _) => format!("the device id {id}"),
            (None, Some(name)) if question.is_saved_output && gpu.probed.may_be_overridden() => {
                format!("the name {name}")
            }
            (None, _) => continue,
        };
        let (Some(stated), Some(by_id)) = (&gpu.chip, catalog.chip_of(&gpu.probed)) else { continue };
        if *stated == by_id {
            continue;
        }
        let is_alias = rules_of(&gpu.probed.vendor).is_alias(stated, &by_id);
        let disagreement = format!("{} says {stated}, but {what} is {by_id}'s", gpu.source);
        if gpu.probed.own_device_was_tested() && !question.is_saved_output {
            let message = format!("{disagreement}, and `whichgpu arch` goes by the id");
            remarks.doubt(Doubt::new(DoubtCode::SourcesDisagree, message));
        } else if is_alias || !question.is_saved_output {
            // Here the tool ran without overrides and to its end, so it knows better than a table.
        } else if gpu.probed.may_be_overridden() {
            remarks.note(format!("{disagreement}, so an override was probably set"));
            (gpu.chip, gpu.inferred) = (Some(by_id), true);
        } else {
            let cure = "check that the text is whole";
            remarks.doubt(Doubt::new(DoubtCode::SourcesDisagree, disagreement).cured_by(Some(cure)));
        }
    }
    gpus
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::{merged_gpus, on_linux, variables};

    /// The chip, and how many doubts there are.
    fn checked(gpu: &str, is_saved_output: bool) -> (String, usize) {
        let (variables, mut remarks) = (variables(&[]), Remarks::default());
        let question = Question { is_saved_output, ..on_linux(&variables) };
        let gpus = cross_check(merged_gpus(&[gpu]), &Catalog::built_in(), question, &mut remarks);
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
