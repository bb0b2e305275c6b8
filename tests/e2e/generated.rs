//! Files that are derived from others and checked in. `make regenerate` rewrites them.

use std::fs;

use wit_bindgen_core::{Files, WorldGenerator};

use crate::support::*;

pub fn is_regenerating() -> bool {
    std::env::var_os("WHICHGPU_REGENERATE").is_some()
}

#[track_caller]
pub fn assert_is_current(path: &str, wanted: &str) {
    if is_regenerating() {
        fs::write(repository(path), wanted).unwrap();
    }
    assert!(fs::read_to_string(repository(path)).unwrap() == wanted, "{path} is out of date: run `make regenerate`");
}

fn bindings(wit: &str) -> String {
    let mut resolve = wit_parser::Resolve::default();
    let package = resolve.push_file(repository(wit)).unwrap();
    let world = resolve.select_world(&[package], None).unwrap();
    let options = wit_bindgen_rust::Opts {
        format: true,
        runtime_path: Some("crate::runtime".into()),
        pub_export_macro: true,
        export_macro_name: Some("export_component".into()),
        additional_derive_attributes: vec!["PartialEq".into()],
        ..Default::default()
    };
    let mut files = Files::default();
    options.build().generate(&mut resolve, world, &mut files).unwrap();
    String::from_utf8(files.iter().next().unwrap().1.into()).unwrap()
}

#[test]
fn the_sdks_bindings_are_those_of_the_wit() {
    assert_is_current("probes/sdk/src/bindings.rs", &bindings("wit/probe.wit"));
    assert_is_current("probes/scanner-sdk/src/bindings.rs", &bindings("wit/scanner/scanner.wit"));
}

#[test]
fn the_two_sdks_have_one_runtime() {
    assert_is_current(
        "probes/scanner-sdk/src/runtime.rs",
        &fs::read_to_string(repository("probes/sdk/src/runtime.rs")).unwrap(),
    );
}
