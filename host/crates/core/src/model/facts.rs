//! What a probe tells the host in `extra`, under keys that `docs/probe-reference.md` lists.

use crate::model::findings::{Findings, Sighting};
use crate::model::names::Vendor;

/// Such a key is for the host, and stays out of the report.
pub const PREFIX: &str = "host:";

impl Sighting {
    pub fn pci_revision(&self) -> Option<u8> {
        u8::from_str_radix(self.extra.get("host:pci-revision")?, 16).ok()
    }

    pub fn may_be_overridden(&self) -> bool {
        self.extra.contains_key("host:may-be-overridden")
    }

    /// Whether its driver said which device is this GPU's own, and that one was tested.
    pub fn own_device_was_tested(&self) -> bool {
        self.extra.contains_key("host:device")
    }

    pub fn kernel_driver(&self) -> Option<&str> {
        self.extra.get("kernel_driver").map(String::as_str)
    }

    pub fn is_asleep(&self) -> bool {
        self.extra.contains_key("host:asleep")
    }

    pub fn counts_only_if_in_catalog(&self) -> bool {
        self.extra.contains_key("host:if-in-catalog")
    }
}

impl Findings {
    /// Its facts alone, which may state versions.
    pub fn versions(&self) -> Self {
        Self { extra: self.extra.clone(), ..Self::default() }
    }

    /// Whether the probe says that it looked for `vendor`, which the host had told it of.
    pub fn sought(&self, vendor: &Vendor) -> bool {
        self.extra.get("host:sought").is_some_and(|names| names.split(',').any(|name| name == vendor.as_str()))
    }

    /// Whether the probe says that it looked for every vendor's GPUs.
    pub fn sought_everyone(&self) -> bool {
        self.extra.contains_key("host:sought")
    }

    pub fn is_cut(&self) -> bool {
        self.extra.contains_key("host:cut")
    }

    /// Something that the list leaves out, and that may be a GPU.
    pub fn unjudged(&self) -> Option<&str> {
        self.extra.get("host:unjudged").map(String::as_str)
    }
}
