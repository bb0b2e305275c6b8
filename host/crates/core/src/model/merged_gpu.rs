//! A GPU on its way from the probes' findings to the report.

use crate::model::cause::Cause;
use crate::model::facts;
use crate::model::findings::ProbedGpu;
use crate::model::names::{Arch, Vendor};
use crate::model::report::{Gpu, State};
use crate::model::slice::Slice;
use crate::model::standing::{Naming, Standing};

#[derive(Clone)]
pub struct MergedGpu {
    /// What its sources said, with the gaps of one filled from the others.
    pub probed: ProbedGpu,
    pub chip: Option<Arch>,
    pub source: String,
    pub inferred: bool,
    /// Its source ran under the override, so `probed.arch` already reflects it.
    pub saw_override: bool,
    /// No `detect` step saw it.
    pub only_in_inventory: bool,
    /// The inventory offers it, yet its vendor's step leaves it out.
    pub is_left_out: bool,
    /// Why no program would start on a GPU that files offer. `arch` may never hear of this, so it
    /// changes the state and not the answer.
    pub not_working: Option<Cause>,
    /// Its rank among its vendor's devices; the higher, the faster.
    pub speed: Option<u32>,
    /// The variable, and its value, under which a program would see it alone.
    pub selector: Option<(String, usize)>,
    /// Where the runtime would put it, while none of its vendor's GPUs is reachable.
    pub place_if_reachable: Option<usize>,
    /// What its `index` rests on.
    pub order: Order,
    /// The variable and value that hide it.
    pub masked_by: Option<String>,
    pub index: Option<usize>,
    pub answers: bool,
    pub standing: Standing,
}

/// How sure it is that GPUs stand in their runtime's order.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Order {
    Known,
    /// The runtime puts the fastest first, by a rule that is not published.
    FastestFirst,
    /// They stand in their source's order.
    Unknown,
}

impl MergedGpu {
    /// `source` is the name of the step that saw it.
    pub fn new(probed: &ProbedGpu, source: &str) -> Self {
        Self {
            chip: probed.arch.as_ref().map(Arch::chip),
            probed: probed.clone(),
            source: source.into(),
            inferred: false,
            saw_override: false,
            only_in_inventory: false,
            is_left_out: false,
            not_working: None,
            speed: None,
            selector: None,
            place_if_reachable: None,
            order: Order::Unknown,
            masked_by: None,
            index: None,
            answers: false,
            standing: Standing {
                naming: if probed.is_named_by_release() { Naming::Unknown } else { Naming::Fixed },
                ..Standing::default()
            },
        }
    }

    /// Why no program would start on it.
    pub fn why_unusable(&self) -> Option<&Cause> {
        self.probed.unreachable.as_ref().or(self.not_working.as_ref())
    }

    /// The state by which the answer is chosen, which `not_working` does not change.
    pub fn state(&self) -> State {
        match (&self.masked_by, &self.probed.unreachable) {
            (Some(_), _) => State::Masked,
            (None, Some(_)) => State::Unreachable,
            (None, None) => State::Usable,
        }
    }

    /// Whether it is a display of an unlisted maker, and nothing names it.
    pub fn is_unlisted_display(&self) -> bool {
        self.probed.vendor.is_unlisted() && self.probed.arch.is_none()
    }

    /// Whether it could be built for.
    pub fn is_for_compute(&self) -> bool {
        !self.probed.is_passed_through() && !self.is_unlisted_display()
    }

    /// Records why no program would start on it, although its driver still counts it. An earlier cause stays.
    pub fn fails_to_start(&mut self, why: Option<Cause>) {
        if self.not_working.is_none() && why.is_some() {
            (self.not_working, self.standing.keeps_its_number) = (why, true);
        }
    }

    /// Takes whatever this GPU lacks from what another step said of it.
    pub fn fill_from(&mut self, other: &Self) {
        macro_rules! fill {
            ($($field:ident),*) => { $(self.probed.$field = self.probed.$field.take().or_else(|| other.probed.$field.clone());)* };
        }
        if self.probed.arch.is_none() && other.probed.arch.is_some() {
            self.source.clone_from(&other.source);
            self.probed.features.clone_from(&other.probed.features);
            self.saw_override = other.saw_override;
        }
        self.chip = self.chip.take().or_else(|| other.chip.clone());
        fill!(
            arch,
            name,
            pci,
            device_id,
            uuid,
            revision,
            kind,
            compute_units,
            wavefront,
            memory_bytes,
            driver,
            rank,
            node
        );
        for (key, value) in &other.probed.extra {
            self.probed.extra.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }

    /// `amd gfx942 at 0000:05:00.0`, for messages.
    pub fn label(&self) -> String {
        let ProbedGpu { vendor, arch, device_id, pci, .. } = &self.probed;
        let what = match (arch, device_id) {
            (Some(arch), _) => arch.to_string(),
            (None, Some(id)) => format!("device {id}"),
            (None, None) => "GPU".into(),
        };
        let named = if what.starts_with(vendor.as_str()) { what } else { format!("{vendor} {what}") };
        match pci {
            Some(address) => format!("{named} at {address}"),
            None => named,
        }
    }

    pub fn into_report(self, family: Option<String>, generic: Option<Arch>) -> Gpu {
        let (state, reason, index) = match (&self.masked_by, self.why_unusable()) {
            (Some(mask), _) => (State::Masked, Some(format!("{mask} hides it")), None),
            (None, Some(cause)) => (State::Unreachable, Some(cause.message.clone()), None),
            (None, None) => (State::Usable, None, self.index),
        };
        let place = if self.order == Order::Known { self.index.or(self.place_if_reachable) } else { None };
        let probed = self.probed;
        let mut profiles = probed.mig_profiles().into_iter();
        let slices = Vec::from_iter(probed.mig_slices().into_iter().map(|uuid| Slice::new(uuid, profiles.next())));
        Gpu {
            standing: Standing { place, ..self.standing },
            slices,
            family,
            generic,
            vendor: probed.vendor,
            arch: probed.arch,
            chip: self.chip,
            features: probed.features,
            name: probed.name,
            pci: probed.pci,
            kind: probed.kind,
            state,
            reason,
            answers: self.answers,
            index,
            source: self.source,
            inferred: self.inferred,
            device_id: probed.device_id,
            uuid: probed.uuid,
            revision: probed.revision,
            compute_units: probed.compute_units,
            wavefront: probed.wavefront,
            memory_bytes: probed.memory_bytes,
            driver: probed.driver,
            extra: probed.extra.into_iter().filter(|(key, _)| !key.starts_with(facts::PREFIX)).collect(),
        }
    }
}

pub fn of_vendor<'a>(gpus: &'a mut [MergedGpu], vendor: &Vendor) -> Vec<&'a mut MergedGpu> {
    gpus.iter_mut().filter(|gpu| gpu.probed.vendor == *vendor).collect()
}
