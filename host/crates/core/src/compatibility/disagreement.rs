//! A verdict on pasted text stands only if the other tools in that text would not overturn it.

use super::build::{NamedBuild, judge_all};
use super::checked_machine::CheckedMachine;
use super::checker::Checker;
use super::judge::Judge;
use crate::model::verdict::all_run;
use crate::model::{GpuModel, Neighbours, OtherReading};

impl Checker<'_> {
    /// Why there is no verdict on this machine, if its readings come to different ones.
    pub(super) fn disagreement(&self, machine: &CheckedMachine, builds: &[NamedBuild]) -> Option<String> {
        for OtherReading { probe, gpus } in &machine.other_readings {
            let required = machine.gpus.iter().filter(|gpu| gpu.is_required);
            let own = all_run(required.map(|gpu| self.runs(gpu.model.as_ref()?, machine, builds)));
            let theirs = all_run(gpus.iter().map(|gpu| self.runs(gpu, machine, builds)));
            let differs = match own {
                // A build for one vendor is not expected to suit a tool that sees only another's.
                Some(true) => theirs != own && gpus.iter().any(|gpu| machine.lists(&gpu.vendor)),
                Some(false) => theirs == Some(true),
                None => false,
            };
            if differs {
                let archs = Vec::from_iter(gpus.iter().map(|gpu| gpu.arch.as_str())).join(", ");
                return Some(format!(
                    "In another tool's output, {probe} finds {archs}, and the verdict differs there. Pass only the \
                     output that is about the GPUs in question."
                ));
            }
        }
        None
    }

    /// More is known of a GPU that the machine's own list has too.
    fn runs(&self, model: &GpuModel, machine: &CheckedMachine, builds: &[NamedBuild]) -> Option<bool> {
        let (mut gpu, mut neighbours) = (model, &Neighbours::default());
        for listed in &machine.gpus {
            if let Some(own) = listed.model.as_ref().filter(|own| own.arch == model.arch) {
                (gpu, neighbours) = (own, &listed.neighbours);
                break;
            }
        }
        let (platform, commands) = (&machine.platform, &self.commands);
        let judge = Judge { gpu, neighbours, platform, commands, processor: self.processor, catalog: self.catalog };
        judge_all(builds, &judge).verdict.runs
    }
}
