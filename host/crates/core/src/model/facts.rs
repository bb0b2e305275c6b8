//! What a probe tells the host in `extra`, under keys that `docs/probe-reference.md` lists.

use std::collections::BTreeMap;

use crate::model::cause::{Cause, CauseKind};
use crate::model::findings::{Findings, ProbedGpu};
use crate::model::names::Vendor;

/// Such a key is for the host, and stays out of the report.
pub const PREFIX: &str = "host:";
const MAY_NOT_START: &str = "host:may-not-start";

impl ProbedGpu {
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

    /// Whether the runtime's releases differ in what they call it.
    pub fn is_named_by_release(&self) -> bool {
        self.extra.contains_key("host:named-by-release")
    }

    /// Why no program would start on it, although its own device is within reach.
    pub fn cannot_start(&self) -> Option<Cause> {
        cause_in(&self.extra, "host:cannot-start")
    }

    pub fn may_not_start(&self) -> Option<Cause> {
        cause_in(&self.extra, MAY_NOT_START)
    }

    pub fn may_not_start_until_detected(&self) -> Option<Cause> {
        cause_in(&self.extra, "host:may-not-start-until-detected")
    }

    pub fn is_in_mig_mode(&self) -> bool {
        self.extra.get("mig_mode").is_some_and(|mode| mode == "enabled")
    }

    /// Whether `mig_slices` would have any slice that there is.
    pub fn mig_slices_were_listed(&self) -> bool {
        self.extra.contains_key("host:mig-listed")
    }

    /// Their UUIDs.
    pub fn mig_slices(&self) -> Vec<&str> {
        self.list("mig")
    }

    pub fn mig_profiles(&self) -> Vec<&str> {
        self.list("host:mig-profiles")
    }

    fn list(&self, key: &str) -> Vec<&str> {
        self.extra.get(key).map(|list| list.split(',').collect()).unwrap_or_default()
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

    /// Why programs may not start on any GPU of the step's vendors.
    pub fn may_not_start(&self) -> Option<Cause> {
        cause_in(&self.extra, MAY_NOT_START)
    }
}

fn cause_in(extra: &BTreeMap<String, String>, key: &str) -> Option<Cause> {
    let message = extra.get(key)?;
    let hint = extra.get(&format!("{key}:hint")).cloned();
    Some(Cause { hint, ..Cause::new(CauseKind::NoDevice, message) })
}
