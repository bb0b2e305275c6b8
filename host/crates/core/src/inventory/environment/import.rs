//! Imports one package in thought: what it imports first, what it preloads, and then its own libraries.

use std::collections::BTreeMap;

use super::installed::{Installed, Role, found};
use super::process::Process;
use super::search::{Found, Search};
use crate::catalog::Catalog;
use crate::catalog::pattern::Pattern;
use crate::inventory::names::without_targets;
use crate::inventory::scanned_package::Member;
use crate::limits;
use crate::model::Importance;

pub struct Import<'a> {
    pub package: usize,
    pub process: Process,
    /// The libraries before this position were loaded by the packages that it imports.
    pub start: usize,
    /// Its own libraries, and those that it opens by name. What it only preloads may never be called.
    pub roots: Vec<usize>,
    /// The names that it opens in vain.
    pub unopened: Vec<&'a String>,
    /// The alternatives that do not load, while another does.
    pub passed_over: Vec<&'a Member>,
    pub imported: Vec<usize>,
}

/// What keeps one of several alternatives from loading, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lack {
    Nothing,
    OtherLibrary,
    GpuLibrary,
}

#[derive(Clone, Copy)]
pub struct Importer<'a> {
    pub installed: &'a Installed<'a>,
    pub search: &'a Search<'a>,
    pub catalog: &'a Catalog,
}

impl<'a> Importer<'a> {
    pub fn import(self, package: usize) -> Import<'a> {
        // The deepest import runs first.
        let (mut order, mut next) = (vec![package], 0);
        while let Some(&importing) = order.get(next) {
            let new: Vec<usize> = self
                .installed
                .imports_of(importing, self.catalog)
                .into_iter()
                .filter(|other| !order.contains(other))
                .collect();
            order.extend(new);
            next += 1;
            if order.len() > limits::IMPORTS_FOLLOWED {
                break;
            }
        }
        let mut process = Process::default();
        for &earlier in order[1..].iter().rev() {
            process = self.load_package(earlier, process).process;
        }
        Import { imported: order.split_off(1), ..self.load_package(package, process) }
    }

    fn load_package(self, package: usize, process: Process) -> Import<'a> {
        let (roots, unopened, passed_over, imported) = Default::default();
        let mut import =
            Import { package, start: process.libraries.len(), process, roots, unopened, passed_over, imported };
        let scanned = &self.installed.packages[package];
        let fallback = |name: &str| self.fallback(name, package);
        for patterns in scanned.row.preloads.iter().flatten() {
            if let Some(member) = patterns.iter().find_map(|pattern| self.preloaded(pattern, package)) {
                import.process.load(found(member), self.search, &fallback);
            }
        }
        for mut alternatives in self.own_libraries(package) {
            // Of those that load equally well the last is taken.
            alternatives.sort_by_key(|member| self.names_an_installed_torch(member));
            let mut best = alternatives[0];
            if alternatives.len() > 1 {
                let lacks: Vec<Lack> = alternatives.iter().map(|member| self.what_it_lacks(member, &import)).collect();
                let least = lacks.iter().min().copied().unwrap_or(Lack::Nothing);
                for (member, lack) in alternatives.iter().zip(lacks) {
                    if lack == least { best = member } else { import.passed_over.push(member) }
                }
            }
            import.roots.push(import.process.load(found(best), self.search, &fallback));
        }
        let asking = import.roots.clone();
        for name in scanned.opens(self.search.abi.os) {
            match import.process.open(name, &asking, self.search, &fallback) {
                Some(position) => import.roots.push(position),
                None => import.unopened.push(name),
            }
        }
        import
    }

    /// Each is a list of alternatives, and mostly of one. Those that others link to come last, as they inherit a path.
    fn own_libraries(self, package: usize) -> Vec<Vec<&'a Member>> {
        let mut groups: BTreeMap<(Importance, String), Vec<&Member>> = BTreeMap::new();
        for member in &self.installed.packages[package].members {
            // The tools that copy libraries into a wheel put them there, for its own to link to.
            let is_a_copy = member.name.split('/').next().is_some_and(|folder| folder.ends_with(".libs"));
            if member.importance != Importance::Optional
                && !is_a_copy
                && member.file.binary().is_some_and(|binary| binary.abi == self.search.abi)
            {
                let name = without_targets(&member.name).unwrap_or(member.name.clone());
                groups.entry((member.importance, name)).or_default().push(member);
            }
        }
        groups.into_values().collect()
    }

    /// A package with a build for each release of torch takes the one for the release that is here.
    fn names_an_installed_torch(self, member: &Member) -> bool {
        let Some(torch) = self.installed.named("torch") else { return false };
        let release: String = self.installed.packages[torch].record.version.split('.').take(2).collect();
        member.name.replace(['.', '_', '-'], "").contains(&format!("torch{release}"))
    }

    fn what_it_lacks(self, member: &Member, import: &Import) -> Lack {
        let mut process = import.process.clone();
        let root = process.load(found(member), self.search, &|name| self.fallback(name, import.package));
        let mut worst = Lack::Nothing;
        for name in process.closure(root).into_iter().flat_map(|position| &process.libraries[position].missing) {
            worst = worst.max(match self.catalog.library(name) {
                Some(row) if row.is_drivers() => Lack::Nothing,
                Some(_) => Lack::GpuLibrary,
                None => Lack::OtherLibrary,
            });
        }
        worst
    }

    fn preloaded(self, pattern: &Pattern, package: usize) -> Option<&'a Member> {
        let holders = [package]
            .into_iter()
            .chain(self.installed.with_role(Role::Toolkit))
            .chain(self.installed.with_role(Role::Loader));
        holders.flat_map(|holder| &self.installed.packages[holder].members).find(|member| pattern.matches(&member.name))
    }

    /// A library of that name which the package could know of. Whether its code would really find it is judged later.
    fn fallback(self, name: &str, package: usize) -> Option<Found> {
        let (installed, row) = (self.installed, self.catalog.library(name));
        // What a package has under such a name is a stub.
        if row.is_some_and(|row| row.is_drivers()) {
            return None;
        }
        let is_offered = |provider: usize| match installed.roles[provider] {
            _ if installed.packages[package].requires(&installed.packages[provider], true) => true,
            Role::Bystander => false,
            // Nobody looks for a vendor's library among the private copies of an extension.
            Role::Loader => {
                !(row.is_some_and(|row| row.is_vendors()) && installed.packages[provider].has_python_extension())
            }
            Role::Toolkit => true,
        };
        // The file that a lost link led to is of no use under that name.
        let loser = installed.lost_by(name).map(|(loser, _)| loser);
        let providers: Vec<_> =
            installed.providers_of(name).iter().filter(|(provider, _)| Some(*provider) != loser).collect();
        let own = providers.iter().find(|(provider, _)| *provider == package);
        match own.or(providers.iter().find(|(provider, _)| is_offered(*provider))) {
            Some((_, member)) => Some(found(member)),
            None => row.and_then(|_| self.search.in_toolkits(name)),
        }
    }
}
