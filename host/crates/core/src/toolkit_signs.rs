//! Which toolkit built a library, from the signs that it shows.

use std::collections::BTreeSet;

use crate::catalog::Catalog;
use crate::model::{Bundle, Entry, Library, Toolkit, Vendor, Version};

/// Code from an older toolkit may be linked in, but the newest asks most of the driver.
pub fn newest(signs: impl IntoIterator<Item = Toolkit>) -> Option<Toolkit> {
    signs.into_iter().max_by_key(|toolkit| (toolkit.version.clone(), toolkit.version.as_str().len()))
}

/// Passes over the signs of a vendor for which there is no code.
pub fn of_code(mut signs: Vec<Toolkit>, bundles: &[Bundle]) -> Option<Toolkit> {
    let vendors: BTreeSet<Vendor> = entries(bundles).map(|entry| entry.target.vendor()).collect();
    signs.retain(|toolkit| vendors.contains(&toolkit.vendor));
    newest(signs)
}

/// The library's own toolkit, or a newer one if its version of PTX shows that.
pub fn with_what_ptx_shows(library: &Library, catalog: &Catalog) -> Option<Toolkit> {
    let mut newest_ptx = None;
    for entry in entries(&library.bundles) {
        if entry.target.vendor() == Vendor::NVIDIA {
            newest_ptx = newest_ptx.max(entry.version.as_ref());
        }
    }
    let Some(ptx) = newest_ptx else { return library.toolkit.clone() };
    newest([library.toolkit.clone(), writer_of(ptx, catalog)].into_iter().flatten())
}

fn entries(bundles: &[Bundle]) -> impl Iterator<Item = &Entry> {
    bundles.iter().flat_map(|bundle| &bundle.entries)
}

/// Where several releases write that version of PTX, only their major version is known.
fn writer_of(ptx: &Version, catalog: &Catalog) -> Option<Toolkit> {
    let mut writers = catalog.releases().cuda.iter().filter(|release| release.ptx.as_ref() == Some(ptx));
    let first = &writers.next()?.version;
    let version = if writers.next().is_none() { first.clone() } else { first.major().to_string().parse().ok()? };
    Some(Toolkit { vendor: Vendor::NVIDIA, version })
}
