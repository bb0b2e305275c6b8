//! Each GPU once, from text that names it many times, as a log of several runs does.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Findings, Gpu};

/// Whether one of the records' numbers or addresses comes twice.
pub fn repeats<T: Ord>(keys: impl IntoIterator<Item = T>) -> bool {
    let mut seen = BTreeSet::new();
    !keys.into_iter().all(|key| seen.insert(key))
}

/// The first of each set of GPUs that are alike in every field.
pub fn without_repeats(gpus: impl IntoIterator<Item = Gpu>) -> Vec<Gpu> {
    without_repeats_by(gpus, Gpu::eq)
}

/// The first of each set of GPUs that are the same by `is_same`. It is unreachable if any of its set is.
pub fn without_repeats_by(gpus: impl IntoIterator<Item = Gpu>, is_same: fn(&Gpu, &Gpu) -> bool) -> Vec<Gpu> {
    let mut kept: Vec<Gpu> = Vec::new();
    for gpu in gpus {
        match kept.iter_mut().find(|known| is_same(known, &gpu)) {
            Some(known) => known.unreachable = known.unreachable.take().or(gpu.unreachable),
            None => kept.push(gpu),
        }
    }
    kept
}

/// Joins the GPUs that share a UUID, an address or a number, where each mention may state other details.
#[derive(Default)]
pub struct DistinctGpus {
    /// Each with its number, if the text has one.
    gpus: Vec<(Option<u32>, Gpu)>,
    /// The position of the first GPU with each UUID, address and number.
    positions: BTreeMap<String, usize>,
    has_repeats: bool,
}

impl DistinctGpus {
    /// A GPU that contradicts its namesake stays apart: it is another machine's, or the UUIDs were blanked out.
    pub fn add(&mut self, number: Option<u32>, gpu: Gpu) {
        let keys = [gpu.uuid.clone(), gpu.pci.clone(), number.map(|number| number.to_string())];
        for key in keys.iter().flatten() {
            let Some(&position) = self.positions.get(key) else { continue };
            self.has_repeats = true;
            let (known_number, known) = &mut self.gpus[position];
            if !differ(known_number, &number) && !differ(&known.uuid, &gpu.uuid) && !contradict(known, &gpu) {
                fill_in(known, gpu);
                return;
            }
        }
        for key in keys.into_iter().flatten() {
            self.positions.entry(key).or_insert(self.gpus.len());
        }
        self.gpus.push((number, gpu));
    }

    /// With a warning if any GPU came twice.
    pub fn findings(self) -> Findings {
        Findings::new(self.gpus.into_iter().map(|(_, gpu)| gpu).collect()).several_outputs_if(self.has_repeats)
    }
}

fn differ<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
    one.is_some() && other.is_some() && one != other
}

/// Whether the two cannot be the same product in the same place, under the same driver.
pub(crate) fn contradict(one: &Gpu, other: &Gpu) -> bool {
    differ(&one.pci, &other.pci)
        || differ(&one.name, &other.name)
        || differ(&one.arch, &other.arch)
        || differ(&one.device_id, &other.device_id)
        || differ(&one.driver, &other.driver)
}

/// A later query may have asked for other columns, and a GPU may get lost while it is logged.
fn fill_in(known: &mut Gpu, later: Gpu) {
    known.uuid = known.uuid.take().or(later.uuid);
    known.pci = known.pci.take().or(later.pci);
    known.name = known.name.take().or(later.name);
    known.arch = known.arch.take().or(later.arch);
    known.device_id = known.device_id.or(later.device_id);
    known.memory_bytes = known.memory_bytes.or(later.memory_bytes);
    known.driver = known.driver.take().or(later.driver);
    known.unreachable = known.unreachable.take().or(later.unreachable);
    if known.temperatures.is_empty() {
        known.temperatures = later.temperatures;
    }
    if known.extra.is_empty() {
        known.extra = later.extra;
    }
}
