//! The probes and scanners that the build script compiled and embedded.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, anyhow};
use zstd::zstd_safe::{DCtx, get_error_name};

use crate::calls;

pub struct Builtin {
    pub name: &'static str,
    pub version: &'static str,
    pub sha256: &'static str,
    /// Text of the probe's format has at least one of these. None if its manifest does not say.
    pub keywords: Option<&'static [&'static str]>,
    /// None for one that is only interpreted.
    pub native: Option<&'static Embedded>,
    pub pulley: &'static Embedded,
    /// Where its component lies in `ARCHIVE`.
    archived: Range<usize>,
}

pub enum Embedded {
    /// Ready to run, for the few probes that ordinary runs need.
    #[allow(dead_code, reason = "a target may have no native code")]
    Plain(&'static [u8]),
    /// `size` bytes, compressed by zstd with the code of `base` as its dictionary.
    Compressed { bytes: &'static [u8], size: usize, base: Option<&'static Embedded>, has_x86_calls: bool },
}

impl Builtin {
    /// The component itself, with its functions' names.
    pub fn wasm(&self) -> Result<Vec<u8>> {
        Ok(ARCHIVE.code()?[self.archived.clone()].into())
    }
}

/// The workspace's manifest and lock file, and all of `probes`, by their paths.
pub fn builtin_sources() -> Result<BTreeMap<&'static str, Vec<u8>>> {
    let archive = SOURCE_ARCHIVE.code()?;
    Ok(SOURCES.iter().map(|(path, place)| (*path, archive[place.clone()].into())).collect())
}

impl Embedded {
    pub fn code(&self) -> Result<Cow<'static, [u8]>> {
        let (bytes, size, base, has_x86_calls) = match *self {
            Self::Plain(code) => return Ok(code.into()),
            Self::Compressed { bytes, size, base, has_x86_calls } => (bytes, size, base, has_x86_calls),
        };
        let dictionary = base.map(Self::code).transpose()?.unwrap_or_default();
        let mut code = Vec::with_capacity(size);
        DCtx::create()
            .decompress_using_dict(&mut code, bytes, &dictionary)
            .map_err(|error| anyhow!(get_error_name(error)))?;
        if has_x86_calls {
            calls::convert(&mut code, u32::wrapping_sub);
        }
        Ok(code.into())
    }
}

/// Whether plain code lies among the binary's own and can run from there. Copying it to fresh
/// pages takes a third of a run's time. Other targets guard their code in ways that forbid this.
pub const RUNS_IN_PLACE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

#[allow(dead_code, reason = "a target may have no native code")]
#[repr(C, align(4096))]
struct PageAligned<Bytes: ?Sized>(Bytes);

#[allow(unused_macros, reason = "a target may have no native code")]
macro_rules! native_code {
    ($path:literal) => {{
        // Only `loader` ever jumps into these bytes.
        #[allow(unsafe_code)]
        #[cfg_attr(all(target_os = "linux", target_arch = "x86_64"), unsafe(link_section = ".text.whichgpu_probes"))]
        static CODE: PageAligned<[u8; include_bytes!($path).len()]> = PageAligned(*include_bytes!($path));
        Embedded::Plain(&CODE.0)
    }};
}

// Defines the tables `BUILTINS`, `SCANNERS` and `SCANNER_VERSIONS` and the `ARCHIVE` of their components, and the
// table `SOURCES` with its `SOURCE_ARCHIVE`.
include!(concat!(env!("OUT_DIR"), "/builtins.rs"));
