//! The vendors that the host's catalog knows, which can be more than this SDK does.

use whichgpu_contract::facts::{ARCH_PREFIXES, PCI_VENDORS, SOUGHT, STEP_VENDOR};

use crate::facts::pairs;
use crate::{Evidence, Findings, pci};

impl Evidence {
    /// The vendor that has this PCI id.
    pub fn vendor_of_pci_id(&self, vendor_id: u32) -> Option<&str> {
        match PCI_VENDORS.decode(pairs(&self.extra)).find(|(id, _)| *id == vendor_id) {
            Some((_, vendor)) => Some(vendor),
            None => pci::built_in_vendor(vendor_id),
        }
    }

    /// The vendor whose architectures begin as `arch` does; the longest prefix decides.
    pub fn vendor_of_arch(&self, arch: &str) -> Option<&str> {
        let (mut longest, mut found) = (0, None);
        for (prefix, vendor) in ARCH_PREFIXES.decode(pairs(&self.extra)) {
            if arch.starts_with(prefix) && arch != prefix && prefix.len() >= longest {
                (longest, found) = (prefix.len(), Some(vendor));
            }
        }
        found
    }

    /// The vendor that the step is for, if it names exactly one.
    pub fn vendor_of_step(&self) -> Option<&str> {
        STEP_VENDOR.decode(pairs(&self.extra))
    }
}

impl Findings {
    /// For an inventory: says that it looked for every PCI id that the host told it of. Only then
    /// is an added vendor's step skipped where the list has none of its GPUs.
    pub fn having_sought_all_vendors(self, evidence: &Evidence) -> Self {
        let vendors = Vec::from_iter(PCI_VENDORS.decode(pairs(&evidence.extra)).map(|(_, vendor)| vendor));
        if vendors.is_empty() { self } else { self.with_fact(SOUGHT.encode(&vendors)) }
    }
}
