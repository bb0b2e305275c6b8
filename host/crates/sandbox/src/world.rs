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
    /// The interface that such a component exports.
    interface: &'static str,
    /// The limit on the size of its answer.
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

/// Takes a component or a core module, and needs no compiler. Imports come first, so they tell even a file that is cut.
pub fn is_scanner(wasm: &[u8]) -> bool {
    let mut payloads = Parser::new(0).parse_all(wasm);
    while let Some(Ok(payload)) = payloads.next() {
        let names: Vec<&str> = match payload {
            Payload::ComponentImportSection(imports) => imports.into_iter().flatten().map(|it| it.name.name).collect(),
            Payload::ComponentExportSection(exports) => exports.into_iter().flatten().map(|it| it.name.name).collect(),
            Payload::ExportSection(exports) => exports.into_iter().flatten().map(|it| it.name).collect(),
            _ => continue,
        };
        if names.iter().any(|name| name.starts_with("whichgpu:scanner/")) {
            return true;
        }
    }
    false
}

impl World {
    pub fn check_version(&self, component: &Component) -> Result<()> {
        let Self { name, interface, .. } = self;
        let interface = format!("whichgpu:{name}/{interface}@");
        let component_type = component.component_type();
        let exports = component_type.exports(component.engine());
        let versions: Vec<&str> = exports.filter_map(|(export, _)| export.strip_prefix(&interface)).collect();
        if versions.iter().any(|version| major(version) == MAJOR_VERSION) {
            return Ok(());
        }
        let Some(version) = versions.first() else {
            bail!("it is a component of the wrong world: it does not export {interface}{MAJOR_VERSION}.0.0");
        };
        if major(version) > MAJOR_VERSION {
            bail!("it is written for version {version} of the {name} interface, which needs a newer whichgpu");
        }
        bail!("it is written for version {version} of the {name} interface; rebuild it for version {MAJOR_VERSION}")
    }
}

fn major(version: &str) -> u32 {
    version.split('.').next().unwrap_or_default().parse().unwrap_or(0)
}
