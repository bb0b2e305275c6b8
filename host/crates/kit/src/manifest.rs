//! One of the project's manifests, as it must read outside the workspace.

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
    /// With what it inherits written out.
    pub fn of(crate_folder: &str) -> Result<Self> {
        let mut others: Table = toml::from_slice(sources::file(&format!("{crate_folder}Cargo.toml"))?)?;
        let workspace = &root()?["workspace"];
        let mut inheriting = |section: &str| -> Result<Table> {
            let entries: Table = others.remove(section).map(Value::try_into).transpose()?.unwrap_or_default();
            Ok(entries
                .into_iter()
                .map(|(key, own)| (key.clone(), inherit(own, workspace[section].get(&key))))
                .collect())
        };
        Ok(Self { package: inheriting("package")?, dependencies: inheriting("dependencies")?, others })
    }

    /// Makes it the root of a workspace of its own, with the profile that the built-ins have.
    pub fn stand_alone(&mut self, excluded: Option<&str>) -> Result<()> {
        let mut release = root()?["profile"]["probe"].as_table().cloned().context("no profile")?;
        release.remove("inherits");
        release.insert("strip".into(), true.into());
        self.others.insert("profile".into(), Table::from_iter([("release".into(), release.into())]).into());
        // Cargo would look up even the optional dependencies of a member, which it cannot do offline.
        let workspace = Table::from_iter(excluded.map(|folder| ("exclude".into(), vec![folder].into())));
        self.others.insert("workspace".into(), workspace.into());
        Ok(())
    }

    pub fn text(&self) -> Result<String> {
        let mut all = self.others.clone();
        all.insert("package".into(), self.package.clone().into());
        all.remove("dependencies");
        // Left to itself, each dependency would get a section.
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

fn inherit(own: Value, of_workspace: Option<&Value>) -> Value {
    let (Some(own), Some(inherited)) = (own.as_table().filter(|own| own.contains_key("workspace")), of_workspace)
    else {
        return own;
    };
    let additions = Table::from_iter(own.clone().into_iter().filter(|(key, _)| key != "workspace"));
    if additions.is_empty() {
        return inherited.clone();
    }
    let mut merged =
        inherited.as_table().cloned().unwrap_or_else(|| Table::from_iter([("version".into(), inherited.clone())]));
    merged.extend(additions);
    merged.into()
}
