//! The file that CMake includes. A plain `set` would hide a list that the user gives with `-D`, long after we have run.

use super::format::Format;
use super::users_lists::models_for;
use crate::catalog::Catalog;
use crate::catalog::target_list::words;
use crate::compatibility::Checker;
use crate::model::{Gpu, GpuModel};
use crate::variables::Assignments;
use crate::vendors::BuildVariable;

/// With these, CMake and PyTorch say which kinds of code they want for a capability.
const ENDINGS: [&str; 4] = ["", "-real", "-virtual", "+PTX"];
/// With these, a capability's code is for one chip or one family alone.
const SUFFIXES: [&str; 3] = ["", "a", "f"];

pub fn render(variables: &Assignments, gpus: &[&Gpu], catalog: &Catalog) -> String {
    let set = |name: &str, value: &str| Format::Cmake.render(&[(name.into(), value.into())], &[]);
    let mut text = String::new();
    for (name, value) in variables {
        let Some(variable) = catalog.vendors().build_variable(name) else {
            text += &set(name, value);
            continue;
        };
        let models = models_for(name, gpus, catalog);
        let warnings =
            |chosen: &str| String::from_iter(models.iter().map(|model| warning(chosen, model, variable, catalog)));
        text += &format!("if(NOT \"${{{name}}}\" STREQUAL \"\")\n{}", warnings(name));
        for alias in variable.aliases.iter().map(|alias| alias.as_str()) {
            text += &take(name, &format!("${{{alias}}}"));
            // One that is printed too warns in its own lines.
            if catalog.vendors().build_variable(alias).is_none() {
                text += &warnings(alias);
            }
        }
        for other in variable.follows.iter().map(|other| other.as_str()) {
            text += &format!("elseif(\"${{{other}}}\" MATCHES \"[0-9]\")\n  {}", set(name, &format!("${{{other}}}")));
        }
        if variable.aliases.iter().any(|alias| alias.as_str() == "CUDAARCHS") {
            // It is the one list that CMake itself takes from the environment.
            text += &(take(name, "$ENV{CUDAARCHS}") + &warnings(name));
        }
        // Scripts find this line by its start.
        text += &format!("else()\n{}endif()\n", set(name, &Vec::from_iter(words(value)).join(variable.separator())));
    }
    text
}

fn take(name: &str, reference: &str) -> String {
    format!("elseif(NOT \"{reference}\" STREQUAL \"\")\n  set({name} \"{reference}\")\n")
}

/// A list without a digit is a word such as `native`, and PyTorch also takes names such as `Blackwell`.
fn warning(chosen: &str, gpu: &GpuModel, variable: &BuildVariable, catalog: &Catalog) -> String {
    let mut running = Vec::new();
    for spelt in catalog.spellings(gpu, variable) {
        for suffix in SUFFIXES {
            for ending in ENDINGS {
                let word = format!("{spelt}{suffix}{ending}");
                if Checker::runs_on(gpu, &word, catalog) == Some(true) {
                    running.push(word.replace('+', "[+]"));
                }
            }
        }
    }
    let (list, arch) = (format!("${{{chosen}}}"), &gpu.arch);
    let has_none = format!("NOT \";{list};\" MATCHES \"[;, ]({})[;, :+]\"", running.join("|"));
    let has_only_numbers = format!("\"{list}\" MATCHES \"[0-9]\" AND NOT \"{list}\" MATCHES \"[A-Z][a-z]\"");
    format!(
        "  if({has_only_numbers} AND {has_none})\n    message(WARNING \"{chosen} is {list}, which has no code for {arch}\")\n  endif()\n"
    )
}
