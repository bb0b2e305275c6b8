//! What identifies a GPU, and how sure it is that two sources mean the same one.

use crate::catalog::Catalog;
use crate::model::{Arch, DeviceId, MergedGpu, PciAddress, Vendor};

/// As much as one source said. Few sources say it all.
pub struct Identity<'a> {
    vendor: &'a Vendor,
    pci: Option<PciAddress>,
    uuid: Option<&'a str>,
    device_id: Option<DeviceId>,
    /// As stated, or else by the device id.
    chip: Option<Arch>,
}

/// Why two identities may be one GPU, the surest reason first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Match {
    Address,
    /// The address but for its function, in which the kernel numbers a package's partitions.
    Slot,
    Uuid,
    DeviceId,
    Chip,
    /// They state nothing in common that could differ, as with AMD's clinfo and Windows's own list.
    Unrefuted,
}

impl<'a> Identity<'a> {
    pub fn of(gpu: &'a MergedGpu, catalog: &Catalog) -> Self {
        let probed = &gpu.probed;
        Self {
            vendor: &probed.vendor,
            pci: probed.pci,
            uuid: probed.uuid.as_deref(),
            device_id: probed.device_id,
            chip: gpu.chip.clone().or_else(|| catalog.device(&probed.vendor, probed.device_id?)?.chip),
        }
    }

    /// For a reading of a sensor, which counts by its address or else by its place in the list.
    pub fn by_address(vendor: &'a Vendor, pci: Option<PciAddress>) -> Self {
        Self { vendor, pci, uuid: None, device_id: None, chip: None }
    }

    /// None for different GPUs. The most exact thing that both state decides.
    pub fn compare(&self, other: &Self) -> Option<Match> {
        if self.vendor != other.vendor {
            return None;
        }
        if let (Some(one), Some(other)) = (self.pci, other.pci) {
            let sureness = if one.function == other.function { Match::Address } else { Match::Slot };
            return crate::model::pci::same_slot(one, other).then_some(sureness);
        }
        // Unlike UUIDs prove nothing, since a vendor's tools spell them differently.
        if self.uuid.is_some() && self.uuid == other.uuid {
            return Some(Match::Uuid);
        }
        if let (Some(one), Some(other)) = (self.device_id, other.device_id) {
            return (one == other).then_some(Match::DeviceId);
        }
        if let (Some(one), Some(other)) = (&self.chip, &other.chip) {
            return (one == other).then_some(Match::Chip);
        }
        Some(Match::Unrefuted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::merged_gpu;

    #[test]
    fn the_most_exact_thing_that_both_state_decides() {
        let table = [
            ("amd 0000:03:00.0", "amd 03:00.0", Some(Match::Address)),
            ("amd 0000:03:00.0", "amd 0000:03:00.5", Some(Match::Slot)),
            ("amd 0000:03:00.0 GPU-1", "amd 0001:03:00.0 GPU-1", None),
            ("amd 0000:03:00.0", "nvidia 0000:03:00.0", None),
            ("amd 0000:03:00.0 GPU-1", "amd GPU-1", Some(Match::Uuid)),
            ("amd GPU-1 0x744c", "amd GPU-2 0x744c", Some(Match::DeviceId)),
            ("amd gfx1100 0x744c", "amd gfx1100 0x7448", None),
            ("amd 0x744c", "amd gfx1100", Some(Match::Chip)),
            ("amd 0x744c", "amd gfx1036", None),
            ("amd 0xfff0", "amd gfx1036", Some(Match::Unrefuted)),
        ];
        let catalog = Catalog::built_in();
        for (one, other, expected) in table {
            let gpus = [one, other].map(merged_gpu);
            let [first, second] = gpus.each_ref().map(|gpu| Identity::of(gpu, &catalog));
            assert_eq!([first.compare(&second), second.compare(&first)], [expected; 2], "{one} and {other}");
        }
    }
}
