//! Loads the built-in policy as a user's is loaded, and stores the steps as JSON. Every run reads them, and parsing
//! the TOML would take a quarter of its instructions.

use std::path::Path;
use std::{env, fs};

use anyhow::Result;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use whichgpu_core::model::Step;
use whichgpu_core::policy::PolicyFile;
use whichgpu_core::toml_file::TomlFile;

const POLICY: &str = "data/policy.toml";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={POLICY}");
    let file = TomlFile::new(Path::new(POLICY), &fs::read(POLICY)?);
    let mut steps = Vec::new();
    PolicyFile { file: &file, folder: Path::new(""), is_drop_in: false }.merge_into::<IgnoredAny>(&mut steps)?;

    // Most keys have their default, and are quicker to fill in than to read.
    let defaults = serde_json::to_value(Step::default())?;
    let mut stored = Vec::new();
    for step in steps {
        let mut keys: Map<String, Value> = serde_json::from_value(serde_json::to_value(&*step)?)?;
        keys.retain(|key, value| *value != defaults[key]);
        stored.push(keys);
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("steps.json"), serde_json::to_string(&stored)?)?)
}
