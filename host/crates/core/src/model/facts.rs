//! What a probe tells the host in `extra`. The keys and their forms are shared with the SDK.

use std::collections::BTreeMap;

use whichgpu_contract::codec::{Pairs, Reason};
pub use whichgpu_contract::facts::*;

use crate::model::cause::{Cause, CauseKind};
use crate::model::findings::{Findings, ProbedGpu};
use crate::model::names::Vendor;

/// A warning of a probe's own kind. It does not say that the probe's list is partial.
#[derive(Debug, Clone, PartialEq)]
pub struct OwnDoubt {
    pub code: String,
    pub message: String,
    pub cure: Option<String>,
}

pub fn pairs(extra: &BTreeMap<String, String>) -> impl Pairs<'_> {
    extra.iter().map(|(key, value)| (key.as_str(), value.as_str()))
}

impl ProbedGpu {
    pub fn pci_revision(&self) -> Option<u8> {
        PCI_REVISION.decode(pairs(&self.extra))
    }

    pub fn may_be_overridden(&self) -> bool {
        MAY_BE_OVERRIDDEN.decode(pairs(&self.extra))
    }

    /// Whether its driver said which device is this GPU's own, and that one was tested.
    pub fn own_device_was_tested(&self) -> bool {
        OWN_DEVICE.decode(pairs(&self.extra)).is_some()
    }

    pub fn kernel_driver(&self) -> Option<&str> {
        KERNEL_DRIVER.decode(pairs(&self.extra))
    }

    pub fn is_asleep(&self) -> bool {
        ASLEEP.decode(pairs(&self.extra))
    }

    pub fn counts_only_if_in_catalog(&self) -> bool {
        IF_IN_CATALOG.decode(pairs(&self.extra))
    }

    /// Whether the runtime's releases differ in what they call it.
    pub fn is_named_by_release(&self) -> bool {
        NAMED_BY_RELEASE.decode(pairs(&self.extra))
    }

    /// Why no program would start on it, although its own device is within reach.
    pub fn cannot_start(&self) -> Option<Cause> {
        cause(CANNOT_START, &self.extra)
    }

    pub fn may_not_start(&self) -> Option<Cause> {
        cause(MAY_NOT_START, &self.extra)
    }

    pub fn may_not_start_until_detected(&self) -> Option<Cause> {
        cause(MAY_NOT_START_UNTIL_DETECTED, &self.extra)
    }

    pub fn is_in_mig_mode(&self) -> bool {
        MIG_ENABLED.decode(pairs(&self.extra))
    }

    /// Whether `mig_slices` would have any slice that there is.
    pub fn mig_slices_were_listed(&self) -> bool {
        MIG_LISTED.decode(pairs(&self.extra))
    }

    /// The UUID of each slice.
    pub fn mig_slices(&self) -> Vec<&str> {
        MIG_SLICES.decode(pairs(&self.extra)).unwrap_or_default()
    }

    pub fn mig_profiles(&self) -> Vec<&str> {
        MIG_PROFILES.decode(pairs(&self.extra)).unwrap_or_default()
    }
}

impl Findings {
    /// Whether the probe says that it looked for `vendor`, which the host had told it of.
    pub fn sought(&self, vendor: &Vendor) -> bool {
        SOUGHT.decode(pairs(&self.extra)).unwrap_or_default().contains(&vendor.as_str())
    }

    /// Whether the probe says that it looked for every vendor's GPUs.
    pub fn sought_everyone(&self) -> bool {
        SOUGHT.decode(pairs(&self.extra)).is_some()
    }

    pub fn is_cut(&self) -> bool {
        CUT.decode(pairs(&self.extra)).is_some()
    }

    /// Something that the list leaves out, and that may be a GPU.
    pub fn unjudged(&self) -> Option<&str> {
        UNJUDGED.decode(pairs(&self.extra))
    }

    /// Why programs may not start on any GPU of the step's vendors.
    pub fn may_not_start(&self) -> Option<Cause> {
        cause(MAY_NOT_START, &self.extra)
    }

    /// In the order in which the probe raised them. The sandbox has checked their codes.
    pub fn own_doubts(&self) -> Vec<OwnDoubt> {
        let mut doubts = Vec::new();
        for doubt in DOUBTS.decode(pairs(&self.extra)) {
            let cure = doubt.cure.map(String::from);
            doubts.push(OwnDoubt { code: doubt.code.into(), message: doubt.message.into(), cure });
        }
        doubts
    }
}

fn cause(fact: Reason, extra: &BTreeMap<String, String>) -> Option<Cause> {
    let (message, cure) = fact.decode(pairs(extra))?;
    Some(Cause { hint: cure.map(String::from), ..Cause::new(CauseKind::NoDevice, message) })
}
