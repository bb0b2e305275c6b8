//! The GPU code that a build holds: as a list of targets names it, or as a scanner found it in a file.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::model::names::Vendor;
use crate::model::target::{Capability, Code, Target};
use crate::model::version::Version;

/// These stand for lists that depend on a toolkit, a machine or a release of PyTorch.
const NOT_LISTS: &str = "all all-major native auto common maxwell pascal volta turing ampere hopper blackwell";

/// The GPU code of a library, a wheel, or a build that is only named by its targets.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Build {
    /// A wheel has one for each member with GPU code; anything else has one.
    pub(crate) libraries: Vec<Library>,
    /// The toolkit that the caller or a wheel's metadata names. It outweighs what a library shows, and is also
    /// taken for the ROCm runtime, since wheels bring their own.
    pub toolkit: Option<Toolkit>,
}

/// Code that is loaded together.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Library {
    /// Its path in a wheel.
    pub member: Option<String>,
    pub bundles: Vec<Bundle>,
    /// What built it, as far as it shows.
    pub toolkit: Option<Toolkit>,
    /// A program loads the file itself, for one GPU at a time.
    pub is_module: bool,
}

/// A fatbin or an offload bundle: one source file's code, from which the runtime takes one entry.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bundle {
    pub entries: Vec<Entry>,
    /// It has no kernels, as the fatbin that nvcc's link step adds. It is listed, and not judged.
    pub is_stub: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub target: Target,
    /// Of PTX, the version of the language. In a compressed offload bundle, that of the compression, from 3 on.
    pub version: Option<Version>,
    /// It is compressed by zstd in a fatbin, or is in a compressed offload bundle. Some runtimes are too old for that.
    pub is_compressed: bool,
}

/// A release of CUDA or of ROCm, written `cuda-12.8` or `rocm-6.4`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Toolkit {
    /// Whose it is.
    pub vendor: Vendor,
    /// It may be a major version alone.
    pub version: Version,
}

impl Build {
    /// Reads a list in any spelling in use: `gfx90a:xnack+;gfx11-generic`, `sm_80,compute_90`, PyTorch's
    /// `8.0 8.6+PTX`, or CMake's `80-real;90a;100f-virtual`.
    pub fn from_list(list: &str) -> Result<Self, Error> {
        // Brackets and quotation marks come with what Python prints.
        let words = list.split(|c: char| c.is_whitespace() || ";,[]'\"".contains(c)).filter(|word| !word.is_empty());
        let mut entries = Vec::new();
        for word in words {
            let Some(targets) = targets_of(&word.to_ascii_lowercase()) else { return Err(misspelt(word)) };
            entries.extend(targets.into_iter().map(Entry::new));
        }
        if entries.is_empty() {
            return Err(Error::misspelt(list, "a list of targets: it is empty"));
        }
        let bundles = vec![Bundle { entries, is_stub: false }];
        Ok(from_libraries(vec![Library { bundles, ..Library::default() }], None))
    }

    /// Each once, in their natural order.
    pub fn targets(&self) -> Vec<Target> {
        let bundles = self.libraries.iter().flat_map(|library| &library.bundles);
        let targets: BTreeSet<&Target> =
            bundles.flat_map(|bundle| &bundle.entries).map(|entry| &entry.target).collect();
        targets.into_iter().cloned().collect()
    }
}

// These are not methods, because `Build` and `Toolkit` are in the stable API and `Library` is not.
pub fn from_libraries(libraries: Vec<Library>, toolkit: Option<Toolkit>) -> Build {
    Build { libraries, toolkit }
}

pub fn libraries(build: &Build) -> &[Library] {
    &build.libraries
}

pub fn libraries_mut(build: &mut Build) -> &mut [Library] {
    &mut build.libraries
}

impl Entry {
    pub fn new(target: Target) -> Self {
        Self { target, version: None, is_compressed: false }
    }
}

fn targets_of(word: &str) -> Option<Vec<Target>> {
    if let Ok(target) = word.parse() {
        return Some(vec![target]);
    }
    if let Some(number) = word.strip_suffix("-real") {
        return Some(vec![Target(Code::Cubin(Capability::parse(number)?))]);
    }
    if let Some(number) = word.strip_suffix("-virtual") {
        return Some(vec![Target(Code::Ptx(Capability::parse(number)?))]);
    }
    let (built, has_ptx) = match word.strip_suffix("+ptx").unwrap_or(word).split_once('.') {
        Some((_, minor)) if minor.trim_end_matches(['a', 'f']).len() != 1 => return None,
        Some((major, minor)) => (Capability::parse(&format!("{major}{minor}"))?, word.ends_with("+ptx")),
        None => (Capability::parse(word)?, true),
    };
    let (cubin, ptx) = (Target(Code::Cubin(built)), Target(Code::Ptx(built)));
    Some(if has_ptx { vec![cubin, ptx] } else { vec![cubin] })
}

fn misspelt(word: &str) -> Error {
    let expected = if NOT_LISTS.split(' ').any(|name| name.eq_ignore_ascii_case(word)) {
        "a target: it depends on the toolkit or the machine, so name the targets themselves"
    } else {
        "a target such as gfx90a:xnack+, sm_90, compute_90, 8.6+PTX or 80-real"
    };
    Error::misspelt(word, expected)
}

impl FromStr for Toolkit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, version) = text.split_once('-').unwrap_or_default();
        match (name.to_ascii_lowercase().as_str(), version.parse()) {
            ("cuda", Ok(version)) => Ok(Self { vendor: Vendor::NVIDIA, version }),
            ("rocm", Ok(version)) => Ok(Self { vendor: Vendor::AMD, version }),
            _ => Err(Error::misspelt(text, "a toolkit such as cuda-12.8 or rocm-6.4")),
        }
    }
}

impl fmt::Display for Toolkit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", if self.vendor == Vendor::AMD { "rocm" } else { "cuda" }, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn each_spelling_holds_what_its_tool_would_build() {
        let lists = [
            ("gfx90a:xnack+;GFX11-generic, amdgcnspirv", "amdgcnspirv gfx90a:xnack+ gfx11-generic"),
            ("amdgpu9.50 amdgpu9.0a amdgpu10.3 amdgpu11", "gfx90a gfx950 gfx10-3-generic gfx11-generic"),
            ("['sm_80', 'compute_90']", "compute_90 sm_80"),
            ("8.0 12.0f 9.0a+PTX", "compute_90a sm_80 sm_90a sm_120f"),
            ("80-real;90a;100f-virtual;", "compute_90a compute_100f sm_80 sm_90a"),
        ];
        for (list, targets) in lists {
            let build = Build::from_list(list).unwrap();
            assert!(build.targets().iter().map(Target::to_string).eq(targets.split(' ')), "{list}");
        }
    }

    #[test]
    fn a_list_with_one_wrong_word_is_refused_whole() {
        let lists = [
            ("sm_80;native", "depends on"),
            ("8.10", "8.10"),
            ("86+PTX", "86+PTX"),
            ("8.6-real", "real"),
            (";", "empty"),
        ];
        for (list, cause) in lists {
            let error = Build::from_list(list).unwrap_err();
            assert!(error.kind() == ErrorKind::BadSpelling && error.to_string().contains(cause), "{error}");
        }
    }
}
