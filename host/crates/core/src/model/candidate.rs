//! A GPU on its way from the probes' findings to the report.

use crate::model::facts;
use crate::model::findings::Sighting;
use crate::model::names::{Arch, Vendor};
use crate::model::report::{Gpu, State};
use crate::model::slice::Slice;
use crate::model::standing::{Naming, Standing};
use crate::model::step::{Role, Step};
use crate::model::trouble::Trouble;

#[derive(Clone)]
pub struct Candidate {
    pub seen: Sighting,
    pub chip: Option<Arch>,
    pub source: String,
    pub inferred: bool,
    /// Its source ran under the override, so `seen.arch` already reflects it.
    pub saw_override: bool,
    /// No `detect` step saw it.
    pub only_in_inventory: bool,
    /// The inventory offers it, yet its vendor's step leaves it out.
    pub is_left_out: bool,
    /// Why no program would start on a GPU that files offer. `arch` may never hear of this, so it
    /// changes the state and not the answer.
    pub fault: Option<Trouble>,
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

impl Candidate {
    pub fn new(seen: &Sighting, step: &Step) -> Self {
        Self {
            chip: seen.arch.as_ref().filter(|_| !step.keep_override).map(Arch::chip),
            seen: seen.clone(),
            source: step.name.clone(),
            inferred: false,
            saw_override: step.keep_override,
            only_in_inventory: step.role == Role::Inventory,
            is_left_out: false,
            fault: None,
            speed: None,
            selector: None,
            place_if_reachable: None,
            order: Order::Unknown,
            masked_by: None,
            index: None,
            answers: false,
            standing: Standing {
                naming: if seen.is_named_by_release() { Naming::Unknown } else { Naming::Fixed },
                ..Standing::default()
            },
        }
    }

    /// Why no program would start on it.
    pub fn obstacle(&self) -> Option<&Trouble> {
        self.seen.unreachable.as_ref().or(self.fault.as_ref())
    }

    /// Regardless of a `fault`.
    pub fn state(&self) -> State {
        match (&self.masked_by, &self.seen.unreachable) {
            (Some(_), _) => State::Masked,
            (None, Some(_)) => State::Unreachable,
            (None, None) => State::Usable,
        }
    }

    /// Whether it is a display of an unlisted maker, and nothing names it.
    pub fn is_unidentified(&self) -> bool {
        self.seen.vendor.is_unlisted() && self.seen.arch.is_none()
    }

    /// Whether it could be built for.
    pub fn is_for_compute(&self) -> bool {
        !self.seen.is_passed_through() && !self.is_unidentified()
    }

    /// Records why no program would start on it, although its driver still counts it. An earlier fault stays.
    pub fn fails_to_start(&mut self, why: Option<Trouble>) {
        if self.fault.is_none() && why.is_some() {
            (self.fault, self.standing.keeps_its_number) = (why, true);
        }
    }

    /// Takes from another sighting of the same GPU whatever this one lacks.
    pub fn fill_from(&mut self, other: &Self) {
        macro_rules! fill {
            ($($field:ident),*) => { $(self.seen.$field = self.seen.$field.take().or_else(|| other.seen.$field.clone());)* };
        }
        if self.seen.arch.is_none() && other.seen.arch.is_some() {
            self.source.clone_from(&other.source);
            self.seen.features.clone_from(&other.seen.features);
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
        for (key, value) in &other.seen.extra {
            self.seen.extra.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }

    /// `amd gfx942 at 0000:05:00.0`, for messages.
    pub fn label(&self) -> String {
        let Sighting { vendor, arch, device_id, pci, .. } = &self.seen;
        let what = match (arch, device_id) {
            (Some(arch), _) => arch.to_string(),
            (None, Some(id)) => format!("device {id}"),
            (None, None) => "GPU".into(),
        };
        let named = if what.starts_with(vendor.as_str()) { what } else { format!("{vendor} {what}") };
        format!("{named}{}", pci.map(|address| format!(" at {address}")).unwrap_or_default())
    }

    pub fn into_report(self, family: Option<String>, generic: Option<Arch>) -> Gpu {
        let obstacle = self.obstacle().map(|trouble| trouble.message.clone());
        let state = if self.state() == State::Usable && obstacle.is_some() { State::Unreachable } else { self.state() };
        let place = if self.order == Order::Known { self.index.or(self.place_if_reachable) } else { None };
        let seen = self.seen;
        let mut profiles = seen.mig_profiles().into_iter();
        let slices = Vec::from_iter(seen.mig_slices().into_iter().map(|uuid| Slice::new(uuid, profiles.next())));
        Gpu {
            standing: Standing { place, ..self.standing },
            slices,
            family,
            generic,
            vendor: seen.vendor,
            arch: seen.arch,
            chip: self.chip,
            features: seen.features,
            name: seen.name,
            pci: seen.pci,
            kind: seen.kind,
            state,
            reason: self.masked_by.map(|mask| format!("{mask} hides it")).or(obstacle),
            answers: self.answers,
            index: self.index.filter(|_| state == State::Usable),
            source: self.source,
            inferred: self.inferred,
            device_id: seen.device_id,
            uuid: seen.uuid,
            revision: seen.revision,
            compute_units: seen.compute_units,
            wavefront: seen.wavefront,
            memory_bytes: seen.memory_bytes,
            driver: seen.driver,
            extra: seen.extra.into_iter().filter(|(key, _)| !key.starts_with(facts::PREFIX)).collect(),
        }
    }
}

pub fn of_vendor<'a>(gpus: &'a mut [Candidate], vendor: &Vendor) -> Vec<&'a mut Candidate> {
    gpus.iter_mut().filter(|gpu| gpu.seen.vendor == *vendor).collect()
}
