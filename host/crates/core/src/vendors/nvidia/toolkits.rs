//! Which releases of CUDA can have built a bundle, as far as its targets show.

use crate::model::{Capability, Code, CudaRelease, Reach, Target, Version};
use crate::vendors::bundle_query::BundleQuery;

const FIRST_WITH_ONE_CHIP: (u32, u32) = (12, 0);
const FIRST_WITH_FAMILY: (u32, u32) = (12, 9);

pub struct Possible<'a> {
    pub oldest: &'a Version,
    pub newest: &'a Version,
    /// What rules out the releases before `oldest`. None if the catalog has none before it.
    pub newest_target: Option<&'a Target>,
}

/// The releases that have a toolkit, oldest first. Some exist only as a level of the driver.
pub fn all<'a>(query: BundleQuery<'a>) -> Vec<&'a CudaRelease> {
    query.catalog.releases().cuda.iter().filter(|row| !row.targets.is_empty()).collect()
}

/// None if the catalog has no release.
pub fn possible(query: BundleQuery) -> Option<Possible> {
    let releases = all(query);
    let (mut oldest, mut newest, mut newest_target) = (0, releases.len().checked_sub(1)?, None);
    for entry in query.entries {
        let (Code::Cubin(built) | Code::Ptx(built)) = entry.target.0 else { continue };
        let first = match releases.iter().position(|release| builds(release, built)) {
            Some(first) => first,
            None if is_beyond(built, &releases) => releases.len() - 1,
            None => continue,
        };
        if first > oldest {
            (oldest, newest_target) = (first, Some(&entry.target));
        }
        newest = newest.min(releases.iter().rposition(|release| builds(release, built)).unwrap_or(newest));
    }
    // A list may have been put together from several builds.
    let newest = newest.max(oldest);
    Some(Possible { oldest: &releases[oldest].version, newest: &releases[newest].version, newest_target })
}

fn builds(release: &CudaRelease, capability: Capability) -> bool {
    let knows_the_suffix = match capability.reach {
        Reach::Plain => true,
        Reach::OneChip => release.version.release() >= FIRST_WITH_ONE_CHIP,
        Reach::Family => release.version.release() >= FIRST_WITH_FAMILY,
    };
    knows_the_suffix && capability.gpu_name().is_some_and(|name| release.targets.contains(&name))
}

/// Whether it is newer than every GPU that the releases list.
fn is_beyond(capability: Capability, releases: &[&CudaRelease]) -> bool {
    let mut listed = releases.iter().flat_map(|release| &release.targets).filter_map(Capability::of_gpu);
    listed.all(|gpu| gpu.number() < capability.number())
}
