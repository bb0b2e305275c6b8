//! Files that are derived from others and checked in. `make regenerate` rewrites them.

use std::fs;

use sha2::{Digest, Sha256};
use wit_bindgen_core::{Files, WorldGenerator};

use crate::support::*;

const VERSIONS: &str = "tests/probe-versions.tsv";

fn is_regenerating() -> bool {
    std::env::var_os("WHICHGPU_REGENERATE").is_some()
}

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

#[track_caller]
fn assert_is_current(path: &str, wanted: &str) {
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
        runtime_path: Some("whichgpu_contract::runtime".into()),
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
fn the_wit_names_every_fact_and_every_kind_of_failure() {
    let wits = read("wit/probe.wit") + &read("wit/scanner/scanner.wit");
    let sources = read("probes/sdk/contract/src/facts.rs") + &read("probes/sdk/contract/src/failure.rs");
    let words = Vec::from_iter(sources.split('"').skip(1).step_by(2));
    assert!(words.contains(&"host:doubt:") && words.contains(&"several-hidden"));
    for word in words {
        let is_a_prefix = word.ends_with(':') && wits.contains(&format!("`{word}"));
        assert!(is_a_prefix || wits.contains(&format!("`{word}`")) || wits.contains(&format!("\"{word}\"")), "{word}");
    }
}

#[test]
fn the_examples_have_the_scaffolds_makefile() {
    let template = fs::read_to_string(repository("host/crates/kit/template/Makefile")).unwrap();
    for example in ["sycl-ls", "vulkaninfo", "xpu-smi"] {
        let folder = format!("examples/{example}");
        let manifest: toml::Table =
            fs::read_to_string(repository(&folder).join("Cargo.toml")).unwrap().parse().unwrap();
        let name = manifest["package"]["name"].as_str().unwrap();
        assert_is_current(&format!("{folder}/Makefile"), &template.replace("@NAME@", name));
    }
}

/// Of what the probe is compiled from, the SDK included.
fn digest_of_sources(probe: &str, manifest: &str) -> String {
    let sdk = if manifest.contains("whichgpu-scanner") { "scanner-sdk" } else { "sdk" };
    let mut hasher = Sha256::new();
    manifest.lines().filter(|line| !line.starts_with("version = ")).for_each(|line| hasher.update(line));
    for folder in [probe, sdk] {
        for file in glob::glob(repository(&format!("probes/{folder}/src/**/*.*")).to_str().unwrap()).unwrap() {
            hasher.update(fs::read(file.unwrap()).unwrap());
        }
    }
    format!("{:.16}", format!("{:x}", hasher.finalize()))
}

/// Otherwise a stale copy in a probes folder would get no warning.
#[test]
fn a_built_in_that_changes_gets_a_higher_version() {
    let table = fs::read_to_string(repository(VERSIONS)).unwrap();
    let numbers = |version: &str| Vec::from_iter(version.split('.').map(|part| part.parse::<u32>().unwrap()));
    let mut rows = String::from("# Each built-in, its version, and a digest of the sources that had that version.\n");
    for (probe, _) in built_in_probes() {
        let path = repository(&format!("probes/{probe}/Cargo.toml"));
        let manifest = fs::read_to_string(&path).unwrap();
        let mut version = manifest.parse::<toml::Table>().unwrap()["package"]["version"].as_str().unwrap().to_owned();
        let digest = digest_of_sources(&probe, &manifest);
        let recorded = table.lines().find_map(|row| row.strip_prefix(&format!("{probe}\t"))?.split_once('\t'));
        if let Some((old, _)) = recorded.filter(|&(old, old_digest)| (old, old_digest) != (&version, &digest))
            && numbers(&version) <= numbers(old)
        {
            assert!(is_regenerating(), "{probe} has changed since version {old}: `make regenerate` raises its version");
            let raised = format!("{}.{}.{}", numbers(old)[0], numbers(old)[1], numbers(old)[2] + 1);
            fs::write(path, manifest.replacen(&format!("\"{version}\""), &format!("\"{raised}\""), 1)).unwrap();
            version = raised;
        }
        rows += &format!("{probe}\t{version}\t{digest}\n");
    }
    assert_is_current(VERSIONS, &rows);
}
