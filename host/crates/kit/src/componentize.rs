//! Wraps a core module from any compiler as a component, so that authors need no other tool.

use anyhow::{Context, Result};
use whichgpu_sandbox::{PROBE_WIT, SCANNER_WIT};
use wit_component::{ComponentEncoder, StringEncoding};

pub fn wrap(mut module: Vec<u8>) -> Result<Vec<u8>> {
    let (name, wit) =
        if whichgpu_sandbox::is_scanner(&module) { ("scanner", SCANNER_WIT) } else { ("probe", PROBE_WIT) };
    let mut resolve = wit_parser::Resolve::default();
    let package = resolve.push_str(format!("{name}.wit"), wit)?;
    let world = resolve.select_world(&[package], None)?;
    wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
    let component = ComponentEncoder::default().validate(true).module(&module).and_then(|mut encoder| encoder.encode());
    component.with_context(|| format!("the module does not implement the world whichgpu:{name}"))
}
