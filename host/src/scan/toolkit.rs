//! Which toolkit built a library, from the signs that it shows.

use std::collections::BTreeSet;

use whichgpu_core::catalog::Catalog;
use whichgpu_core::model::build::{Bundle, Library};
use whichgpu_core::{Toolkit, Vendor, Version};

/// Code from an older toolkit may be linked in, but the newest asks most of the driver.
pub fn newest(signs: impl IntoIterator<Item = Toolkit>) -> Option<Toolkit> {
    signs.into_iter().max_by_key(|toolkit| (toolkit.version.clone(), toolkit.version.as_str().len()))
}

/// Passes over the signs of a vendor for which there is no code.
pub fn of_code(signs: Vec<Toolkit>, bundles: &[Bundle]) -> Option<Toolkit> {
    let vendors: BTreeSet<Vendor> =
        bundles.iter().flat_map(|bundle| &bundle.entries).map(|entry| entry.target.vendor()).collect();
    newest(signs.into_iter().filter(|toolkit| vendors.contains(&toolkit.vendor)))
}

pub fn with_what_ptx_shows(library: &Library, catalog: &Catalog) -> Option<Toolkit> {
    let entries = library.bundles.iter().flat_map(|bundle| &bundle.entries);
    let ptx = entries
        .filter(|entry| entry.target.vendor() == Vendor::NVIDIA)
        .filter_map(|entry| entry.version.as_ref())
        .max();
    newest(library.toolkit.clone().into_iter().chain(ptx.and_then(|ptx| writer_of(ptx, catalog))))
}

/// Where several releases write that version of PTX, only their major version is known.
fn writer_of(ptx: &Version, catalog: &Catalog) -> Option<Toolkit> {
    let mut writers = catalog.releases().cuda.iter().filter(|release| release.ptx.as_ref() == Some(ptx));
    let first = &writers.next()?.version;
    let version = if writers.next().is_none() { first.clone() } else { first.major().to_string().parse().ok()? };
    Some(Toolkit::new(Vendor::NVIDIA, version))
}
