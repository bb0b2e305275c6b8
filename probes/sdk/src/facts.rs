//! What a probe can tell the host beyond the contract's records. Each fact is a pair in `extra`
//! whose key starts with `host:`. It stays out of the report, and an older host passes over it.

use crate::{Failure, Findings, Gpu, Pair};

const PCI_REVISION: &str = "host:pci-revision";
const MAY_BE_OVERRIDDEN: &str = "host:may-be-overridden";
const DEVICE: &str = "host:device";
const ASLEEP: &str = "host:asleep";
const IF_IN_CATALOG: &str = "host:if-in-catalog";
const NAMED_BY_RELEASE: &str = "host:named-by-release";
const CANNOT_START: &str = "host:cannot-start";
const MAY_NOT_START: &str = "host:may-not-start";
const UNTIL_DETECTED: &str = "host:may-not-start-until-detected";
const UNJUDGED: &str = "host:unjudged";
const VERSION: &str = "host:version";
const FORWARD_VERSION: &str = "host:forward-version";
pub(crate) const SOUGHT: &str = "host:sought";
pub(crate) const CUT: &str = "host:cut";

impl Gpu {
    /// Products that share a device id differ in this.
    pub fn with_pci_revision(mut self, revision: Option<u8>) -> Self {
        self.extra.extend(revision.map(|revision| Pair::new(PCI_REVISION, format!("{revision:02x}"))));
        self
    }

    /// For a source whose `arch` would reflect `HSA_OVERRIDE_GFX_VERSION`. The device id then names the chip.
    pub fn maybe_overridden(self) -> Self {
        self.with_fact(MAY_BE_OVERRIDDEN, "yes")
    }

    /// Says that the driver names `path` as this GPU's own device, so that `unreachable` needs no tool to confirm it.
    pub fn with_own_device(self, path: &str) -> Self {
        self.with_fact(DEVICE, path)
    }

    /// Says that reading its sensors would wake it.
    pub fn marked_asleep(self) -> Self {
        self.with_fact(ASLEEP, "yes")
    }

    /// Says that the runtime's releases differ in what they call it.
    pub fn named_by_release(self) -> Self {
        self.with_fact(NAMED_BY_RELEASE, "yes")
    }

    /// Says `why` no program would start on it, although its own device is within reach. Unlike `unreachable`, this
    /// leaves it among the GPUs to build for.
    pub fn cannot_start(mut self, why: Failure) -> Self {
        add_reason(&mut self.extra, CANNOT_START, why);
        self
    }

    /// Like [`Gpu::cannot_start`], where that is not sure. It gives a warning.
    pub fn may_not_start(mut self, why: Failure) -> Self {
        add_reason(&mut self.extra, MAY_NOT_START, why);
        self
    }

    /// Like [`Gpu::may_not_start`], for an inventory's GPU, unless a vendor's own step lists it too.
    pub fn may_not_start_until_detected(mut self, why: Failure) -> Self {
        add_reason(&mut self.extra, UNTIL_DETECTED, why);
        self
    }

    /// For a device that is a GPU only if the catalog lists its id.
    pub fn if_in_catalog(self) -> Self {
        self.with_fact(IF_IN_CATALOG, "yes")
    }

    /// Takes back [`Gpu::if_in_catalog`].
    pub fn surely_a_gpu(mut self) -> Self {
        self.extra.retain(|fact| fact.key != IF_IN_CATALOG);
        self
    }

    /// Whether it is a GPU whatever the catalog says.
    pub fn is_surely_a_gpu(&self) -> bool {
        self.extra.iter().all(|fact| fact.key != IF_IN_CATALOG)
    }

    fn with_fact(mut self, key: &str, value: &str) -> Self {
        self.extra.push(Pair::new(key, value));
        self
    }
}

impl Findings {
    /// For a source that cannot show that there is no GPU, and says `why` instead.
    pub fn never_empty(self, why: &str) -> Result<Self, Failure> {
        match self.gpus.iter().any(Gpu::is_surely_a_gpu) {
            true => Ok(self),
            false if self.gpus.is_empty() => Err(Failure::new("inconclusive", why)),
            false => Ok(self.leaving_out(why)),
        }
    }

    /// Says that the list leaves out `what`, which may be a GPU.
    pub fn leaving_out(mut self, what: &str) -> Self {
        self.extra.push(Pair::new(UNJUDGED, what));
        self
    }

    /// Like [`Gpu::may_not_start`], for every GPU of the step's vendors.
    pub fn may_not_start(mut self, why: Failure) -> Self {
        add_reason(&mut self.extra, MAY_NOT_START, why);
        self
    }

    /// States that the software `name`, such as `rocm`, has this version: numbers with dots between them. `source` is
    /// the file that says so, or empty. Of one name, the first is the one in force.
    pub fn with_version(self, name: &str, version: &str, source: &str) -> Self {
        self.with_numbered(VERSION, format!("{name} {version} {source}"))
    }

    /// Like [`Findings::with_version`], for a library that may stand in for an older driver.
    pub fn with_forward_version(self, name: &str, version: &str, source: &str) -> Self {
        self.with_numbered(FORWARD_VERSION, format!("{name} {version} {source}"))
    }

    /// The host sorts pairs by their keys.
    fn with_numbered(mut self, key: &str, value: String) -> Self {
        self.extra.push(Pair::new(&format!("{key}:{:02}", self.extra.len()), value));
        self
    }
}

fn add_reason(extra: &mut Vec<Pair>, key: &str, why: Failure) {
    extra.push(Pair::new(key, why.message));
    extra.extend(why.hint.map(|hint| Pair::new(&format!("{key}:hint"), hint)));
}
