//! What must hold on every machine, tried on generated ones.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::fixtures::{absent, failed, found, on_linux, step, tool, variables};
use super::{Observations, resolve, skip_reason};
use crate::catalog::Catalog;
use crate::model::{Attempt, CauseKind, Outcome, Purpose, Report, Request, Role, State, Step};

/// Cards and integrated GPUs, supported and dropped. The last two ids are in no table.
const MODELS: [(&str, &str, &str); 11] = [
    ("amd", "0x744c", "gfx1100"),
    ("amd", "0x164e", "gfx1036"),
    ("amd", "0x67df", "gfx803"),
    ("amd", "0x74a1", "gfx942"),
    ("nvidia", "0x2684", "sm_89"),
    ("nvidia", "0x1d01", "sm_61"),
    ("nvidia", "0x20b2", "sm_80"),
    ("intel", "0xe20b", "bmg-g21"),
    ("intel", "0x4680", "adl-s"),
    ("amd", "0xfff0", "gfx1990"),
    ("nvidia", "0xfff0", "sm_199"),
];

#[derive(Debug, Clone)]
struct Card {
    model: (&'static str, &'static str, &'static str),
    is_ours: bool,
}

/// What NVIDIA's tool does.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Tool {
    Works,
    IsMissing,
    Hangs,
    OmitsTheFirst,
}

#[derive(Debug, Clone)]
struct Machine {
    cards: Vec<Card>,
    has_procfs: bool,
    tool: Tool,
    variables: Vec<(&'static str, &'static str)>,
}

fn machines() -> impl Strategy<Value = Machine> {
    let card = (select(&MODELS[..]), prop::bool::weighted(0.8)).prop_map(|(model, is_ours)| Card { model, is_ours });
    let variable = select(vec![
        ("CUDA_VISIBLE_DEVICES", "1"),
        ("CUDA_VISIBLE_DEVICES", "1,0"),
        ("CUDA_VISIBLE_DEVICES", "GPU-2"),
        ("CUDA_DEVICE_ORDER", "PCI_BUS_ID"),
        ("ROCR_VISIBLE_DEVICES", "0"),
        ("HSA_OVERRIDE_GFX_VERSION", "11.0.0"),
        ("ZE_AFFINITY_MASK", "1"),
    ]);
    let tool = select(vec![Tool::Works, Tool::Works, Tool::IsMissing, Tool::Hangs, Tool::OmitsTheFirst]);
    (prop::collection::vec(card, 0..6), any::<bool>(), tool, prop::collection::vec(variable, 0..3))
        .prop_map(|(cards, has_procfs, tool, variables)| Machine { cards, has_procfs, tool, variables })
}

impl Machine {
    /// What `step` would say, by its name.
    fn attempt<'a>(&self, step: &'a Step) -> Attempt<'a> {
        let mut gpus = Vec::new();
        for (slot, Card { model: (vendor, id, arch), is_ours }) in self.cards.iter().enumerate() {
            let on_bus = format!("{vendor} {id} 0000:0{slot}:00.0");
            let denied = if *is_ours { "" } else { " denied" };
            gpus.extend(match (step.name.as_str(), *vendor) {
                ("bus" | "second bus", _) => Some(format!("{on_bus}{denied}")),
                ("procfs", "nvidia") => Some(format!("nvidia 0000:0{slot}:00.0 GPU-{slot} host:device{denied}")),
                ("kfd", "amd") => is_ours.then(|| format!("{on_bus} {arch} rank={slot}")),
                ("smi", "nvidia") => is_ours.then(|| format!("{on_bus} {arch} GPU-{slot}")),
                ("opencl", _) => is_ours.then(|| format!("{vendor} {id} 0{slot}:00.0 {arch}")),
                _ => None,
            });
        }
        let gpus: Vec<&str> = gpus.iter().map(String::as_str).collect();
        match (step.name.as_str(), self.tool) {
            ("procfs", _) if !self.has_procfs => absent(step),
            ("smi", Tool::IsMissing) => absent(step),
            ("smi", Tool::Hangs) => failed(step, CauseKind::Hung, "smi hung"),
            ("smi", Tool::OmitsTheFirst) => found(step, gpus.get(1..).unwrap_or_default()),
            _ => found(step, &gpus),
        }
    }

    fn report(&self, further: Option<Step>, purpose: Purpose) -> Report {
        let mut steps = vec![
            step("bus", Role::Inventory, &[]),
            step("procfs", Role::Inventory, &["nvidia"]),
            step("kfd", Role::Detect, &["amd"]),
            tool("smi", &["nvidia"]),
        ];
        steps.extend(further);
        let (catalog, variables) = (Catalog::built_in(), variables(&self.variables));
        let mut seen = Observations::new(&catalog, &steps, &Request { purpose, ..Request::default() });
        for step in &steps {
            seen.add(match skip_reason(step, &seen, on_linux(&variables), |_| false) {
                Some(reason) => Attempt::new(step, Outcome::Skipped(reason)),
                None => self.attempt(step),
            });
        }
        resolve(&seen, on_linux(&variables), false).report
    }
}

fn further_sources() -> impl Strategy<Value = Step> {
    select(vec![step("second bus", Role::Inventory, &[]), tool("opencl", &[])])
}

/// The architecture, or the kind of failure, and what a build should target.
fn answer(report: &Report) -> impl PartialEq + std::fmt::Debug + use<> {
    let mut targets: Vec<_> = report.answering_gpus().iter().map(|gpu| (gpu.pci, gpu.arch.clone())).collect();
    targets.sort();
    (report.arch().cloned(), report.failure.as_ref().map(|failure| failure.kind), targets)
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_further_source_that_agrees_changes_no_answer(machine in machines(), further in further_sources()) {
        let machine = Machine { tool: Tool::Works, ..machine };
        let [without, with] = [None, Some(further)].map(|further| machine.report(further, Purpose::List));
        prop_assert_eq!(answer(&without), answer(&with));
    }

    #[test]
    fn every_gpu_is_listed_once(machine in machines(), further in further_sources()) {
        let mut slots: Vec<usize> =
            machine.report(Some(further), Purpose::List).gpus.iter().map(|gpu| gpu.pci.unwrap().bus.into()).collect();
        slots.sort_unstable();
        prop_assert_eq!(slots, (0..machine.cards.len()).collect::<Vec<_>>());
    }

    #[test]
    fn arch_agrees_with_the_whole_report(machine in machines()) {
        let [quick, thorough] = [Purpose::Arch, Purpose::List].map(|purpose| machine.report(None, purpose));
        prop_assert_eq!(answer(&quick), answer(&thorough));
    }

    #[test]
    fn a_gpu_that_is_not_ours_or_whose_driver_hangs_is_never_usable(machine in machines()) {
        for gpu in machine.report(None, Purpose::List).gpus.iter().filter(|gpu| gpu.state == State::Usable) {
            prop_assert!(machine.cards[usize::from(gpu.pci.unwrap().bus)].is_ours);
            prop_assert!(gpu.vendor.as_str() != "nvidia" || machine.tool != Tool::Hangs);
        }
    }

    #[test]
    fn a_vendors_usable_gpus_are_numbered_from_zero(machine in machines()) {
        let report = machine.report(None, Purpose::List);
        for vendor in report.gpus.iter().map(|gpu| &gpu.vendor) {
            let own = report.gpus.iter().filter(|gpu| gpu.vendor == *vendor);
            let mut indices: Vec<usize> = own.filter_map(|gpu| gpu.index).collect();
            indices.sort_unstable();
            prop_assert_eq!(&indices, &(0..indices.len()).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_tool_that_fails_never_changes_the_architecture_in_silence(machine in machines()) {
        let sound = Machine { tool: Tool::Works, ..machine.clone() }.report(None, Purpose::List);
        let spoilt = machine.report(None, Purpose::List);
        let could_not_tell = spoilt.failure.as_ref().is_some_and(|failure| failure.kind == crate::FailureKind::CouldNotTell);
        prop_assert!(spoilt.arch() == sound.arch() || could_not_tell || !spoilt.doubts.is_empty());
    }
}
