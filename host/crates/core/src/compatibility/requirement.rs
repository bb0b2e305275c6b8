//! A package and its release, as a requirement or an installed package states them.

use crate::catalog::builds::{Availability, KnownBuild};
use crate::error::Error;
use crate::inventory::normalized;
use crate::model::{Abi, Version};

pub struct Requirement {
    /// In lower case, with `-` for `_`.
    pub package: String,
    pub version: PackageVersion,
    /// What follows the `+` of its version, which names one build.
    pub label: Option<String>,
}

pub enum PackageVersion {
    /// Whichever is the newest that a build exists for, which is what an installer takes from that build's index.
    Newest,
    /// Also an index's older releases, for whoever will pin the one that is found.
    Any,
    Numbered(Version),
    /// A nightly or a release candidate, whose targets may be any.
    Unlisted,
}

impl Requirement {
    /// `torch`, `torch==2.11.0` or `torch==2.11.*`
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (name, requirement) = match text.split_once("==") {
            Some((name, version)) => (name.trim(), Self::of(name.trim(), version.trim())),
            None => (text.trim(), Some(Self::newest(text.trim()))),
        };
        let is_a_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        match requirement {
            Some(requirement) if is_a_name => Ok(requirement),
            _ => Err(Error::misspelt(text, "a package such as torch, torch==2.11.0 or torch==2.11.*")),
        }
    }

    pub fn newest(package: &str) -> Self {
        Self { package: normalized(package), version: PackageVersion::Newest, label: None }
    }

    pub fn any(package: &str) -> Self {
        Self { version: PackageVersion::Any, ..Self::newest(package) }
    }

    pub fn of(package: &str, version: &str) -> Option<Self> {
        let (public, label) = match version.split_once('+') {
            Some((public, label)) => (public, Some(label.to_ascii_lowercase())),
            None => (version, None),
        };
        let numbers = Version::at_start_of(public)?;
        let version = match &public[numbers.as_str().len()..] {
            ".*" if numbers.precision() == 2 => {
                PackageVersion::Numbered(format!("{numbers}.{}", u32::MAX).parse().ok()?)
            }
            rest if rest.contains('*') => return None,
            rest if rest.is_empty() || rest.starts_with(".post") => PackageVersion::Numbered(numbers),
            rest if ["a", "b", "rc", ".dev"].iter().any(|mark| rest.starts_with(mark)) => PackageVersion::Unlisted,
            _ => return None,
        };
        Some(Self { package: normalized(package), version, label })
    }

    /// Those of `all` that meet it: each name once for a release, in order of preference.
    pub fn builds(&self, all: &[KnownBuild], platform: &Abi) -> Vec<KnownBuild> {
        let mut fitting: Vec<&KnownBuild> = all.iter().filter(|build| build.is_for(platform)).collect();
        fitting.retain(|build| self.label.as_ref().is_none_or(|label| *label == build.name));
        match &self.version {
            PackageVersion::Newest | PackageVersion::Any => {
                fitting.retain(|build| build.availability != Availability::Unconfirmed);
                fitting.sort_by(|one, other| one.ends_before(other).cmp(&other.ends_before(one)));
            }
            PackageVersion::Numbered(version) => fitting.retain(|build| build.is_of(version)),
            PackageVersion::Unlisted => fitting.clear(),
        }
        let mut builds: Vec<KnownBuild> = Vec::new();
        for build in fitting {
            let is_apart = |earlier| matches!(self.version, PackageVersion::Any) && build.precedes(earlier);
            if builds.iter().all(|earlier| earlier.name != build.name || is_apart(earlier)) {
                builds.push(build.clone());
            }
        }
        builds.sort_by_key(|build| build.availability);
        builds
    }
}
