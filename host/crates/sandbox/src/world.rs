//! The two kinds of component, and how to tell them apart.

use anyhow::{Result, bail};
use wasmparser::{Parser, Payload};
use wasmtime::component::Component;
use whichgpu_core::limits::{self, MiB};

pub const PROBE_WIT: &str = include_str!(concat!(env!("WHICHGPU_WIT"), "/probe.wit"));
pub const SCANNER_WIT: &str = include_str!(concat!(env!("WHICHGPU_WIT"), "/scanner/scanner.wit"));
const MAJOR_VERSION: u32 = 1;

pub struct World {
    name: &'static str,
    /// The one that it exports.
    interface: &'static str,
    pub answer: MiB,
    /// The rule that a call to any other import breaks.
    pub imports: &'static str,
}

pub const PROBE: World =
    World { name: "probe", interface: "parser", answer: limits::ANSWER, imports: "a probe may call no import" };
pub const SCANNER: World = World {
    name: "scanner",
    interface: "formats",
    answer: limits::SCAN_ANSWER,
    imports: "a scanner may call no import but `read`",
};

/// Of a component or a core module. It needs no compiler.
pub fn is_scanner(wasm: &[u8]) -> bool {
    SCANNER.is_named_in(wasm)
}

impl World {
    /// Imports come first in a file, so they tell even one that is cut.
    fn is_named_in(&self, wasm: &[u8]) -> bool {
        let package = format!("whichgpu:{}/", self.name);
        Parser::new(0).parse_all(wasm).map_while(Result::ok).any(|payload| match payload {
            Payload::ComponentImportSection(imports) => {
                imports.into_iter().map_while(Result::ok).any(|import| import.name.name.starts_with(&package))
            }
            Payload::ComponentExportSection(exports) => {
                exports.into_iter().map_while(Result::ok).any(|export| export.name.name.starts_with(&package))
            }
            Payload::ExportSection(exports) => {
                exports.into_iter().map_while(Result::ok).any(|export| export.name.starts_with(&package))
            }
            _ => false,
        })
    }

    pub fn check_version(&self, component: &Component) -> Result<()> {
        let Self { name, interface, .. } = self;
        let interface = format!("whichgpu:{name}/{interface}@");
        let component_type = component.component_type();
        let exports = component_type.exports(component.engine());
        let versions: Vec<&str> = exports.filter_map(|(export, _)| export.strip_prefix(&interface)).collect();
        let major = |version: &str| version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        match versions.first() {
            _ if versions.iter().any(|version| major(version) == Some(MAJOR_VERSION)) => Ok(()),
            Some(version) if major(version) > Some(MAJOR_VERSION) => {
                bail!("it is written for version {version} of the {name} interface, which needs a newer whichgpu")
            }
            Some(version) => {
                bail!(
                    "it is written for version {version} of the {name} interface; rebuild it for version {MAJOR_VERSION}"
                )
            }
            None => bail!("it is a component of the wrong world: it does not export {interface}{MAJOR_VERSION}.0.0"),
        }
    }
}
