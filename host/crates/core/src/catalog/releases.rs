//! Reads the tables of releases.

use std::collections::BTreeMap;

use super::table::{CUDA_RELEASES, Cell, ROCM_RELEASES, parsed};
use crate::model::{Arch, CudaRelease, Releases, RocmRelease};

/// The built-in rows, each replaced by the last added row of its version, and the other added rows.
pub fn merged(added_cuda: &[CudaRelease], added_rocm: &[RocmRelease]) -> Releases {
    let mut cuda = BTreeMap::new();
    for row in CUDA_RELEASES.rows().filter_map(CudaRelease::parse).chain(added_cuda.to_vec()) {
        cuda.insert(row.version.clone(), row);
    }
    let built_in: Vec<RocmRelease> = ROCM_RELEASES.rows().filter_map(RocmRelease::parse).collect();
    let added: Vec<RocmRelease> = added_rocm.iter().map(|row| row.clone().filled_from(&built_in)).collect();
    let mut rocm = BTreeMap::new();
    for row in built_in.into_iter().chain(added) {
        rocm.insert(row.version.clone(), row);
    }
    Releases { cuda: cuda.into_values().collect(), rocm: rocm.into_values().collect() }
}

impl CudaRelease {
    fn parse([version, branch, ptx, linux, windows, targets]: [Cell; 6]) -> Option<Self> {
        Some(Self {
            version: parsed(version)?,
            branch: parsed(branch)?,
            ptx: parsed(ptx),
            min_driver_linux: parsed(linux),
            min_driver_windows: parsed(windows),
            targets: names(targets),
        })
    }
}

impl RocmRelease {
    /// Other releases depend on these two keys, so a row that leaves them out keeps those of the row that it replaces.
    fn filled_from(mut self, built_in: &[Self]) -> Self {
        if let Some(replaced) = built_in.iter().find(|row| row.version == self.version) {
            self.hip = self.hip.or(replaced.hip.clone());
            if self.generic_adds.is_empty() {
                self.generic_adds.clone_from(&replaced.generic_adds);
            }
        }
        self
    }

    fn parse([version, hip, generic, generic_adds, adds, targets]: [Cell; 6]) -> Option<Self> {
        Some(Self {
            version: parsed(version)?,
            hip: parsed(hip),
            generic_and_spirv: generic == Some("yes"),
            generic_adds: names(generic_adds),
            runtime_adds: if adds == Some("?") { None } else { Some(names(adds)) },
            targets: names(targets),
        })
    }
}

fn names(cell: Cell) -> Vec<Arch> {
    cell.unwrap_or_default().split(',').filter_map(|name| name.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    fn level(catalog: &Catalog, driver: &str) -> Option<String> {
        Some(catalog.releases().cuda_of_driver(&driver.parse().unwrap())?.version.to_string())
    }

    #[test]
    fn every_row_is_read_and_a_driver_has_the_level_of_its_branch() {
        let catalog = Catalog::built_in();
        assert_eq!(catalog.releases().cuda.len(), CUDA_RELEASES.rows::<1>().count());
        assert_eq!(catalog.releases().rocm.len(), ROCM_RELEASES.rows::<1>().count());
        let levels = ["390.157", "551.86", "566.36", "580.65.06"].map(|driver| level(&catalog, driver));
        assert_eq!(levels.each_ref().map(Option::as_deref), [None, Some("12.4"), Some("12.7"), Some("13.0")]);
    }

    #[test]
    fn a_drop_in_adds_a_release_or_replaces_one() {
        let rows = "cuda_release = [{ version = '19.0', branch = 900 }, { version = '12.4', branch = 552 }]";
        let catalog = Catalog::with_drop_in(rows).unwrap();
        assert_eq!([level(&catalog, "901.1").unwrap(), level(&catalog, "551.86").unwrap()], ["19.0", "12.3"]);
    }
}
