//! The vendors that the host's catalog knows, which can be more than this SDK does.

use crate::{Evidence, Findings, Pair, facts, pci};

impl Evidence {
    /// The vendor that has this PCI id.
    pub fn vendor_of_pci_id(&self, vendor_id: u32) -> Option<&str> {
        let listed = self.vendors_by("pci-vendor:").find(|(id, _)| crate::hex(id) == Some(vendor_id));
        listed.map(|(_, vendor)| vendor).or(pci::vendor_name(vendor_id))
    }

    /// The vendor whose architectures begin as `arch` does; the longest prefix decides.
    pub fn vendor_of_arch(&self, arch: &str) -> Option<&str> {
        let fitting = self.vendors_by("arch-prefix:").filter(|(prefix, _)| arch.starts_with(prefix) && arch != *prefix);
        fitting.max_by_key(|(prefix, _)| prefix.len()).map(|(_, vendor)| vendor)
    }

    /// The vendor that the step is for, if it names exactly one.
    pub fn vendor_of_step(&self) -> Option<&str> {
        self.vendors_by("step-vendor").map(|(_, vendor)| vendor).next()
    }

    /// A host that tells of no vendor would also pass over [`Gpu::if_in_catalog`](crate::Gpu::if_in_catalog).
    pub(crate) fn host_has_catalog(&self) -> bool {
        self.vendors_by("pci-vendor:").next().is_some()
    }

    /// What follows `key` in each fact of that kind, and its vendor.
    fn vendors_by(&self, key: &'static str) -> impl Iterator<Item = (&str, &str)> {
        self.extra.iter().filter_map(move |fact| Some((fact.key.strip_prefix(key)?, fact.value.as_str())))
    }
}

impl Findings {
    /// For an inventory: says that it looked for every PCI id that the host told it of. Only then
    /// is an added vendor's step skipped where the list has none of its GPUs.
    pub fn having_sought_all_vendors(mut self, evidence: &Evidence) -> Self {
        let vendors: Vec<&str> = evidence.vendors_by("pci-vendor:").map(|(_, vendor)| vendor).collect();
        if !vendors.is_empty() {
            self.extra.push(Pair::new(facts::SOUGHT, vendors.join(",")));
        }
        self
    }
}
