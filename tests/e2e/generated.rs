//! Files that are derived from others and checked in. `make regenerate` rewrites them.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};
use wasmparser::{DataKind, Operator, Parser, Payload};
use wit_bindgen_core::{Files, WorldGenerator};

use crate::support::*;

const VERSIONS: &str = "tests/probe-versions.tsv";
const BUNDLE: &str = "host/crates/sandbox/bundled";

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
    assert!(read(path) == wanted, "{path} is out of date: run `make regenerate`");
}

fn bindings(wit: &str, world: &str, export_macro: &str) -> String {
    let mut resolve = wit_parser::Resolve::default();
    let package = resolve.push_str("contract.wit", wit).unwrap();
    let world = resolve.select_world(&[package], Some(world)).unwrap();
    let options = wit_bindgen_rust::Opts {
        format: true,
        runtime_path: Some("whichgpu_contract::runtime".into()),
        pub_export_macro: true,
        export_macro_name: Some(export_macro.into()),
        additional_derive_attributes: vec!["PartialEq".into()],
        ..Default::default()
    };
    let mut files = Files::default();
    options.build().generate(&mut resolve, world, &mut files).unwrap();
    String::from_utf8(files.iter().next().unwrap().1.into()).unwrap()
}

#[test]
fn the_sdks_bindings_are_those_of_the_wit() {
    assert_is_current("probes/sdk/src/bindings.rs", &bindings(&read("wit/probe.wit"), "probe", "export_component"));
    let scanner = read("wit/scanner/scanner.wit") + "world only-details { export details; }";
    assert_is_current("probes/scanner-sdk/src/bindings.rs", &bindings(&scanner, "scanner", "export_component"));
    let details = bindings(&scanner, "only-details", "export_details");
    assert_is_current("probes/scanner-sdk/src/details_bindings.rs", &details);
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
    let template = read("host/crates/kit/template/Makefile");
    for example in ["sycl-ls", "vulkaninfo", "xpu-smi"] {
        let folder = format!("examples/{example}");
        let manifest: toml::Table = read(&format!("{folder}/Cargo.toml")).parse().unwrap();
        let name = manifest["package"]["name"].as_str().unwrap();
        assert_is_current(&format!("{folder}/Makefile"), &template.replace("@NAME@", name));
    }
}

/// The links that bring `source` into the sandbox's package, each with its target.
fn add_links(source: &Path, links: &mut BTreeMap<PathBuf, PathBuf>) {
    let folder = repository("").join(source);
    // Cargo packages no folder that has a `Cargo.toml`, so a crate gets a link for each of its parts.
    if source == "probes" || folder.join("Cargo.toml").exists() {
        for entry in fs::read_dir(folder).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            // An editor or `probe build` may have left these.
            if !name.starts_with(['.', '#']) && !name.ends_with('~') && !name.ends_with(".wasm") {
                add_links(&source.join(name), links);
            }
        }
        return;
    }
    let mut link = Path::new(BUNDLE).join(source);
    if link.ends_with("Cargo.toml") {
        link.add_extension("bundled");
    }
    let way_up = "../".repeat(link.components().count() - 1);
    links.insert(repository("").join(link), Path::new(&way_up).join(source));
}

#[test]
fn the_sandboxs_package_has_a_link_to_each_source() {
    let mut wanted = BTreeMap::new();
    for source in ["Cargo.toml", "Cargo.lock", "probes", "wit"] {
        add_links(source.as_ref(), &mut wanted);
    }
    if is_regenerating() {
        fs::remove_dir_all(repository(BUNDLE)).unwrap();
        for (link, target) in &wanted {
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(target, link).unwrap();
        }
    }
    for entry in walkdir::WalkDir::new(repository(BUNDLE)) {
        let entry = entry.unwrap();
        if !entry.file_type().is_dir() {
            let is_wanted = entry.path_is_symlink() && wanted.remove(entry.path()) == entry.path().read_link().ok();
            assert!(is_wanted, "{} is out of date: run `make regenerate`", entry.path().display());
        }
    }
    assert!(wanted.is_empty(), "{:?} are missing: run `make regenerate`", wanted.keys());
}

fn digest(bytes: &[u8]) -> String {
    format!("{:.16}", format!("{:x}", Sha256::digest(bytes)))
}

/// Of what the probe is compiled from, but for its version and for lines that are only a comment.
fn digest_of_sources(probe: &str, manifest: &str) -> String {
    let sdk = if manifest.contains("whichgpu-scanner") { "scanner-sdk" } else { "sdk" };
    let mut text = manifest.to_owned();
    for folder in [probe, sdk, "sdk/contract"] {
        for file in glob::glob(repository(&format!("probes/{folder}/src/**/*.*")).to_str().unwrap()).unwrap() {
            text += &fs::read_to_string(file.unwrap()).unwrap();
        }
    }
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with("//") && !line.starts_with("version = "));
    digest(String::from_iter(lines).as_bytes())
}

/// Of the compiled probe, but for the lines and columns that its panics name, which any comment shifts.
fn digest_of_module(probe: &str) -> String {
    let mut bytes = component(probe);
    let listed = Scratch::new().whichgpu(&["probe", "list", "--json"]).run().stdout;
    assert!(listed.contains(&digest(&bytes)), "another build has replaced the module of {probe}: build again");
    for (address, range) in data_segments(&bytes) {
        let data = bytes[range.clone()].to_vec();
        // Such a place is four numbers: the address and the length of a file's name, the line and the column.
        for (index, [start, length, ..]) in data.as_chunks::<4>().0.array_windows::<4>().enumerate() {
            let start = (u32::from_le_bytes(*start) as usize).wrapping_sub(address);
            let name = data.get(start..start.saturating_add(u32::from_le_bytes(*length) as usize));
            if name.unwrap_or_default().ends_with(b".rs") {
                bytes[range.start + 4 * index..][8..16].fill(0);
            }
        }
    }
    digest(&bytes)
}

/// Each with its address in the module's memory, and its place in the file.
fn data_segments(component: &[u8]) -> Vec<(usize, Range<usize>)> {
    let mut segments = Vec::new();
    for payload in Parser::new(0).parse_all(component) {
        let Payload::DataSection(section) = payload.unwrap() else { continue };
        for segment in section.into_iter().flatten() {
            if let DataKind::Active { offset_expr, .. } = segment.kind
                && let Ok(Operator::I32Const { value }) = offset_expr.get_operators_reader().read()
            {
                segments.push((value as usize, segment.range.end - segment.data.len()..segment.range.end));
            }
        }
    }
    segments
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map(|part| part.parse().unwrap()).collect()
}

/// Otherwise a stale copy in a probes folder would get no warning.
///
/// Another compiler makes other modules, so the test compares only the sources. Where those have changed,
/// `make regenerate` compares the modules, and raises the version of each that differs.
#[test]
fn a_built_in_that_changes_gets_a_higher_version() {
    let table = read(VERSIONS);
    let compiler = Command::new("rustc").arg("--version").run().stdout;
    let heading =
        format!("# Each built-in, its version, and digests of its sources and of its module under {compiler}");
    let mut rows = heading.clone();
    for (probe, _) in built_in_probes() {
        let path = format!("probes/{probe}/Cargo.toml");
        let manifest = read(&path);
        let mut version = manifest.parse::<toml::Table>().unwrap()["package"]["version"].as_str().unwrap().to_owned();
        let sources = digest_of_sources(&probe, &manifest);
        let row = table.lines().find(|row| row.starts_with(&format!("{probe}\t"))).unwrap_or_default();
        if !is_regenerating() {
            let is_current = row.starts_with(&format!("{probe}\t{version}\t{sources}\t"));
            assert!(is_current, "{probe} has changed: `make regenerate` raises its version if its module has");
            continue;
        }
        let module = digest_of_module(&probe);
        if let [_, old, old_sources, old_module] = Vec::from_iter(row.split('\t'))[..] {
            assert!(numbers(&version) >= numbers(old), "the version of {probe} has fallen below {old}");
            if version == old && sources != old_sources && module != old_module {
                let advice = "run `make regenerate` without your change first";
                assert!(table.starts_with(&heading), "{VERSIONS} has another compiler's modules: {advice}");
                let [major, minor, patch] = numbers(old)[..] else { panic!("{old} is no version") };
                version = format!("{major}.{minor}.{}", patch + 1);
                let raised = manifest.replacen(&format!("\"{old}\""), &format!("\"{version}\""), 1);
                fs::write(repository(&path), raised).unwrap();
            }
        }
        rows += &format!("{probe}\t{version}\t{sources}\t{module}\n");
    }
    if is_regenerating() {
        fs::write(repository(VERSIONS), rows).unwrap();
    }
}
