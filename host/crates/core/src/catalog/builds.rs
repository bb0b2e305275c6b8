//! Which builds of a package exist: `cu126` of torch 2.8 for Linux, and its targets.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Catalog;
use super::packages::{BuildRow, PackageRow, StatedToolkit};
use super::table::{BUILDS, Cell, parsed};
use crate::model::{Abi, Build, Origin, Toolkit, Version, names};
use crate::toml_file::TomlFile;

/// A build, and the releases of its package for which it exists with just these targets.
#[derive(Clone)]
pub struct KnownBuild {
    pub name: String,
    pub from: Option<Version>,
    pub before: Option<Version>,
    pub toolkit: Option<Toolkit>,
    pub availability: Availability,
    /// Empty means all.
    platforms: Vec<Abi>,
    targets: String,
}

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Availability {
    Usual,
    /// Installers may not know its name yet, so it is picked only where no other runs.
    LastResort,
    /// It may not have been published.
    Unconfirmed,
}

impl KnownBuild {
    fn built_in([_, from, before, name, toolkit, platforms, availability, targets]: [Cell; 8]) -> Option<Self> {
        Some(Self {
            name: name?.into(),
            from: parsed(from),
            before: parsed(before),
            toolkit: parsed(toolkit),
            availability: match availability? {
                "yes" => Availability::Usual,
                "last" => Availability::LastResort,
                "unconfirmed" => Availability::Unconfirmed,
                _ => return None,
            },
            platforms: platforms?.split(',').map(|platform| platform.parse().ok()).collect::<Option<_>>()?,
            targets: targets?.into(),
        })
    }

    fn added(build: &BuildRow, row: &PackageRow) -> Self {
        Self {
            name: build.name.get_ref().clone(),
            from: row.from.clone(),
            before: row.before.clone(),
            toolkit: build.toolkit.clone().map(|stated| stated.0),
            availability: Availability::Usual,
            platforms: build.platforms.clone(),
            targets: build.targets.get_ref().clone(),
        }
    }

    pub fn is_of(&self, version: &Version) -> bool {
        self.from.iter().all(|from| from <= version) && self.before.iter().all(|end| version < end)
    }

    pub fn is_for(&self, platform: &Abi) -> bool {
        self.platforms.is_empty() || self.platforms.contains(platform)
    }

    pub fn ends_before(&self, other: &Self) -> bool {
        self.before.as_ref().is_some_and(|own| other.before.as_ref().is_none_or(|others| own < others))
    }

    /// Whether all its releases come before the other's.
    pub fn precedes(&self, other: &Self) -> bool {
        self.before.is_some() && self.before <= other.from
    }

    /// `torch>=2.8,<2.15`
    pub fn requirement(&self, package: &str) -> String {
        let from = self.from.iter().map(|from| format!(">={from}"));
        let bounds: Vec<String> = from.chain(self.before.iter().map(|end| format!("<{end}"))).collect();
        format!("{package}{}", bounds.join(","))
    }

    /// None only if a later drop-in has taken away a chip that its targets name.
    pub fn build(&self, catalog: &Catalog) -> Option<Build> {
        let targets = catalog.build_from_list(&self.targets).ok()?.targets();
        let mut build = Build { toolkit: self.toolkit.clone(), ..Build::of_targets(targets, Origin::Prebuilt) };
        if self.availability == Availability::Unconfirmed {
            build.packages[0].caveat = Some("It is not confirmed that this build exists for that release.".into());
        }
        Some(build)
    }
}

/// `command` is a row's `install`.
pub fn fill_in(command: &str, pip: &str, packages: &str, build: &str) -> String {
    command.replace("{pip}", pip).replace("{packages}", packages).replace("{build}", build)
}

impl Catalog {
    /// In order of preference, with the last drop-in's foremost. `package` is in lower case, with `-` for `_`.
    pub(crate) fn builds(&self, package: &str) -> Vec<KnownBuild> {
        let mut builds = Vec::new();
        for row in self.added_packages.iter().rev().filter(|row| row.is_named(package)) {
            builds.extend(row.builds.iter().map(|build| KnownBuild::added(build, row)));
        }
        builds.extend(BUILDS.rows().filter(|row| row[0] == Some(package)).filter_map(KnownBuild::built_in));
        builds
    }

    pub(crate) fn packages_with_builds(&self) -> BTreeSet<String> {
        let mut packages: BTreeSet<String> = BUILDS.rows().filter_map(|[package]| package).map(String::from).collect();
        for row in self.added_packages.iter().filter(|row| !row.builds.is_empty()) {
            packages.extend(row.names.iter().map(ToString::to_string));
        }
        packages
    }

    /// A build's name goes into a shell's command.
    pub(super) fn check_builds(&self, row: &PackageRow, file: &TomlFile) -> Result<()> {
        for BuildRow { name, targets, toolkit, .. } in &row.builds {
            let (at_name, at_targets) = (name.span().start, targets.span().start);
            names::check(name.get_ref(), "a build's name").map_err(|error| file.fault(at_name, error))?;
            let build = self.build_from_list(targets.get_ref()).map_err(|error| file.fault(at_targets, error))?;
            if let Some(StatedToolkit(toolkit)) = toolkit
                && build.targets().iter().all(|target| target.vendor() != toolkit.vendor)
            {
                return Err(file.fault(at_targets, format!("{toolkit} builds none of these targets")));
            }
            if row.before.is_some() && row.from >= row.before {
                return Err(file.fault(at_name, "this row is for no release: `from` must be less than `before`"));
            }
            if row.install.as_ref().is_some_and(|command| fill_in(command, "", "", "").contains('{')) {
                return Err(file.fault(at_name, "`install` may have only {pip}, {packages} and {build} in braces"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_row_is_read_whole_and_ends_with_a_release() {
        let catalog = Catalog::built_in();
        for row @ [.., toolkit, _, _, _] in BUILDS.rows::<8>() {
            let known = KnownBuild::built_in(row).unwrap();
            assert!(known.from.is_some() && known.from < known.before && known.build(&catalog).is_some(), "{row:?}");
            assert_eq!(known.toolkit.map(|own| own.to_string()).as_deref(), toolkit);
        }
    }

    #[test]
    fn no_two_rows_state_the_same_build() {
        let builds = Catalog::built_in().builds("torch");
        for (position, one) in builds.iter().enumerate() {
            for other in builds[..position].iter().filter(|other| other.name == one.name) {
                let share_a_platform = one.platforms.iter().any(|platform| other.is_for(platform));
                let share_a_release = one.from < other.before && other.from < one.before;
                assert!(!(share_a_platform && share_a_release), "{} from {:?}", one.name, one.from);
            }
        }
    }

    #[test]
    fn a_drop_ins_fault_is_given_by_file_line_and_cause() {
        let faults = [
            ("name = '$(x)', targets = '8.0'", "a build's name"),
            ("name = 'a', targets = 'sm_8O'", "sm_8O"),
            ("name = 'a', targets = '8.0', toolkit = 'cu128'", "a toolkit"),
            ("name = 'a', targets = '8.0', platforms = ['plan9']", "a platform"),
            ("name = 'a'", "targets"),
            ("name = 'a', targets = 'gfx942', toolkit = 'cuda-12.6'", "builds none"),
        ];
        for (keys, cause) in faults {
            let row = format!("[[package]]\nnames = ['acme']\nbuilds = [{{ {keys} }}]");
            let error = Catalog::with_drop_in(&row).err().unwrap().to_string();
            assert!(error.starts_with("new.toml:3") && error.contains(cause), "{error}");
        }
    }
}
