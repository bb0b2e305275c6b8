//! Which release of ROCm is meant by a version that may be missing, cut short or HIP's own.

use std::fmt;
use std::ops::RangeInclusive;

use crate::model::{Releases, RocmRelease, Software, Version};

/// A major and a minor version.
pub type Number = (u32, u32);

pub const LATEST: Number = (u32::MAX, u32::MAX);

/// The releases that a runtime can be, from the oldest to the newest.
pub struct Release {
    version: Option<Version>,
    pub oldest: Number,
    pub newest: Number,
}

impl Release {
    pub fn of(version: Option<&Version>, releases: &Releases) -> Self {
        let Some(stated) = version else {
            return Self { version: None, oldest: (0, 0), newest: LATEST };
        };
        let version = rocm_version(stated, releases);
        let major = version.major();
        // From ROCm 10 on, HIP's libraries still have the major version 7.
        let last_with_its_hip = releases.rocm.iter().rfind(|row| row.hip.as_ref().map(Version::major) == Some(major));
        let (oldest, newest) = match (version.minor(), last_with_its_hip) {
            (None, None) => ((major, 0), (major, u32::MAX)),
            (None, Some(_)) => ((major, 0), LATEST),
            (Some(_), Some(last)) if Some(version) > last.hip.as_ref() => {
                let (major, minor) = last.version.release();
                ((major, minor.saturating_add(1)), LATEST)
            }
            (Some(_), _) => (version.release(), version.release()),
        };
        Self { version: Some(version.clone()), oldest, newest }
    }

    pub fn is_known(&self) -> bool {
        self.version.is_some()
    }

    /// None if some of the releases that it can be are in `range`, and some are not.
    pub fn is_in(&self, range: RangeInclusive<Number>) -> Option<bool> {
        if range.contains(&self.oldest) && range.contains(&self.newest) {
            return Some(true);
        }
        if self.newest < *range.start() || self.oldest > *range.end() { Some(false) } else { None }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            None => formatter.write_str("a ROCm of unknown release"),
            Some(version) if self.newest == LATEST => write!(formatter, "a ROCm with HIP {version}"),
            Some(version) if version.minor().is_none() => write!(formatter, "ROCm {version}.x"),
            Some(version) => write!(formatter, "ROCm {version}"),
        }
    }
}

/// ROCm's own version, where the `stated` one is that of its HIP.
fn rocm_version<'a>(stated: &'a Version, releases: &'a Releases) -> &'a Version {
    for row in &releases.rocm {
        if stated.minor().is_some() && row.hip.as_ref().map(Version::release) == Some(stated.release()) {
            return &row.version;
        }
    }
    stated
}

/// A library's name and PyTorch state HIP's version, which is not always ROCm's.
pub fn correct_versions(found: &mut Vec<Software>, releases: &Releases) {
    let mut hip_majors = Vec::new();
    for software in found.iter_mut().filter(|software| software.name == Software::ROCM) {
        software.version = rocm_version(&software.version, releases).clone();
        let own_row = releases.rocm.iter().find(|row| row.version.release() == software.version.release());
        if let Some(RocmRelease { hip: Some(hip), .. }) = own_row {
            hip_majors.push(hip.major());
        }
    }
    // `libamdhip64.so.7` is a link to a library that has been counted.
    found.retain(|software| {
        let is_only_a_major = software.name == Software::ROCM && software.version.minor().is_none();
        !(is_only_a_major && hip_majors.contains(&software.version.major()))
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn a_version_stands_for_every_release_that_could_show_it() {
        let catalog = Catalog::built_in();
        let is_7 = |version: &str| {
            Release::of(version.parse().ok().as_ref(), catalog.releases()).is_in((7, 0)..=(7, u32::MAX))
        };
        assert_eq!(["7.0.2", "7.14"].map(is_7), [Some(true); 2]);
        assert_eq!(["6", "6.4", "7.16", "7.40", "10"].map(is_7), [Some(false); 5]);
        assert_eq!(["7", "unknown"].map(is_7), [None; 2]);
    }
}
