//! Rewrites one of the project's `Cargo.toml` files so that it works outside the workspace.

use anyhow::{Context, Result};
use toml::{Table, Value};

use crate::sources;

const SECTIONS: [&str; 6] = ["package", "lib", "features", "dependencies", "workspace", "profile"];

pub struct Manifest {
    pub package: Table,
    pub dependencies: Table,
    others: Table,
}

impl Manifest {
    /// Reads a built-in crate's manifest, and writes out what it inherits from the workspace.
    pub fn of(crate_folder: &str) -> Result<Self> {
        let mut others: Table = toml::from_slice(sources::file(&format!("{crate_folder}Cargo.toml"))?)?;
        let workspace = &root()?["workspace"];
        let mut package = inherit(others.remove("package"), workspace.get("package"));
        // These say only how a built-in is embedded, and that it is not published by itself.
        package.remove("metadata");
        package.remove("publish");
        let dependencies = inherit(others.remove("dependencies"), workspace.get("dependencies"));
        Ok(Self { package, dependencies, others })
    }

    /// Makes it the root of a workspace of its own, with the profile that the built-ins have.
    pub fn stand_alone(&mut self, excluded: Option<&str>) -> Result<()> {
        let mut release = root()?["profile"]["probe"].as_table().cloned().context("no profile")?;
        release.remove("inherits");
        release.insert("strip".into(), true.into());
        self.others.insert("profile".into(), Table::from_iter([("release".into(), release.into())]).into());
        // Cargo would look up even the optional dependencies of a member, which it cannot do offline.
        let workspace = if let Some(folder) = excluded { toml::toml!(exclude = [folder]) } else { Table::new() };
        self.others.insert("workspace".into(), workspace.into());
        Ok(())
    }

    pub fn text(&self) -> Result<String> {
        let mut all = self.others.clone();
        all.insert("package".into(), self.package.clone().into());
        all.remove("dependencies");
        // The serializer would give each dependency a section of its own.
        let listed = String::from_iter(self.dependencies.iter().map(|(name, source)| format!("{name} = {source}\n")));
        let mut sections = Vec::new();
        for key in SECTIONS {
            match all.remove(key) {
                Some(section) => sections.push(toml::to_string(&Table::from_iter([(key.into(), section)]))?),
                None if key == "dependencies" => sections.push(format!("[{key}]\n{listed}")),
                None => {}
            }
        }
        Ok(sections.join("\n"))
    }
}

fn root() -> Result<Table> {
    Ok(toml::from_slice(sources::file("Cargo.toml")?)?)
}

/// Replaces each `workspace = true` in a section with the workspace's own entry.
fn inherit(section: Option<Value>, of_workspace: Option<&Value>) -> Table {
    let Some(Value::Table(mut section)) = section else { return Table::new() };
    let Some(of_workspace) = of_workspace else { return section };
    for (key, entry) in &mut section {
        let (Value::Table(own), Some(inherited)) = (&mut *entry, of_workspace.get(key)) else { continue };
        if own.remove("workspace").is_none() {
            continue;
        }
        let mut merged = match inherited {
            Value::Table(table) => table.clone(),
            version => Table::from_iter([("version".into(), version.clone())]),
        };
        merged.extend(own.clone());
        *entry = if own.is_empty() { inherited.clone() } else { merged.into() };
    }
    section
}
