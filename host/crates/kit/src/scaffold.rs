//! Writes a probe's or a scanner's crate. With its own copy of the SDK, most build anywhere and offline.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};
use whichgpu_core::model::{ProbeRef, Step};

use crate::manifest::Manifest;
use crate::sources;

const TEMPLATE_DROP_IN: &str = include_str!("../template/drop-in.toml");
const TEMPLATE_MAKEFILE: &str = include_str!("../template/Makefile");
const SDK_FOLDER: &str = "vendored/sdk";
/// The one crate that both SDKs need. Its copy lies within the SDK's.
const CONTRACT_PACKAGE: &str = "whichgpu-contract";
const CONTRACT_SOURCE: &str = "probes/sdk/contract/";
const CONTRACT_FOLDER: &str = "contract";
const FIRST_VERSION: &str = "0.1.0";
/// The SDK counts on the host of its own release, so an older whichgpu must pass over the drop-in.
const FIRST_KEYS: &str = concat!("version = 1\nneeds_whichgpu = \"", env!("CARGO_PKG_VERSION"), "\"\n");

type Files = Vec<(String, Vec<u8>)>;

/// What the two kinds of plugin start from.
pub struct Kind {
    name: &'static str,
    sdk_package: &'static str,
    sdk_source: &'static str,
    template: [(&'static str, &'static [u8]); 3],
    native_test: &'static str,
    description: &'static str,
    /// Whether it runs only where a step of the policy names it.
    needs_a_step: bool,
}

pub const PROBE: Kind = Kind {
    name: "probe",
    sdk_package: "whichgpu-probe",
    sdk_source: "probes/sdk/",
    template: [
        ("src/lib.rs", include_bytes!("../template/lib.rs")),
        ("cases/two-cards/input.txt", include_bytes!("../template/input.txt")),
        ("cases/two-cards/expected.json", include_bytes!("../template/expected.json")),
    ],
    native_test: include_str!("../template/native.rs"),
    description: "Say here in one line what this probe parses",
    needs_a_step: true,
};

pub const SCANNER: Kind = Kind {
    name: "scanner",
    sdk_package: "whichgpu-scanner",
    sdk_source: "probes/scanner-sdk/",
    template: [
        ("src/lib.rs", include_bytes!("../template/scanner/lib.rs")),
        ("cases/two-targets/input.bin", b"KERNPACK\x06\0\x04\0gfx942code\x05\0\x04\0sm_90code"),
        ("cases/two-targets/expected.json", include_bytes!("../template/scanner/expected.json")),
    ],
    native_test: include_str!("../template/scanner/native.rs"),
    description: "Say here in one line what this scanner reads",
    needs_a_step: false,
};

/// A built-in that needs nothing but its SDK.
const PLAIN_MODEL: &str = "fallback";

/// Rust's keywords, its own crates, the folders that cargo makes beside a library, and the SDKs.
const RESERVED_NAMES: &str = "abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static \
    struct super trait true try type typeof unsafe unsized use virtual where while yield \
    alloc core proc_macro std test build deps examples incremental \
    whichgpu_contract whichgpu_probe whichgpu_scanner";

pub fn check_name(name: &str) -> Result<()> {
    ensure!(
        matches!(name.as_bytes(), [b'a'..=b'z', ..])
            && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_')),
        "{name:?} is not a probe's name: use lower-case letters, digits, dashes and underscores"
    );
    ensure!(
        !RESERVED_NAMES.split_ascii_whitespace().any(|reserved| reserved == name.replace('-', "_")),
        "`{name}` has a meaning to Rust or cargo, so no crate can have that name; choose another, such as parse-{name}"
    );
    Ok(())
}

/// Without a `kind`, it is that of `like`, or else a probe. Returns whether it needs crates from the registry.
pub fn create(
    folder: &Path,
    kind: Option<&Kind>,
    like: Option<&str>,
    vendors_the_sdk: bool,
    built_in_steps: &[Step],
) -> Result<bool> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    check_name(name)?;
    ensure!(!folder.exists(), "{} already exists", folder.display());
    let is_like_a_scanner = whichgpu_sandbox::builtin_scanner_names().any(|scanner| like == Some(scanner));
    let kind = kind.unwrap_or(if is_like_a_scanner { &SCANNER } else { &PROBE });

    let mut files = Files::new();
    let drop_in = match like {
        Some(builtin) => {
            let builtins: Vec<&str> = if kind.needs_a_step {
                whichgpu_sandbox::builtin_names().collect()
            } else {
                whichgpu_sandbox::builtin_scanner_names().collect()
            };
            ensure!(
                builtins.contains(&builtin),
                "there is no built-in {} `{builtin}`; there are {}",
                kind.name,
                builtins.join(", ")
            );
            for part in ["src/", "cases/"] {
                files.extend(sources::copy(&format!("probes/{builtin}/{part}"), part));
            }
            drop_in_like(name, builtin, built_in_steps)
        }
        None => {
            files.extend(kind.template.map(|(path, bytes)| (path.into(), bytes.into())));
            TEMPLATE_DROP_IN.replace("NAME", name)
        }
    };
    let (cargo_files, needs_no_registry) = cargo_files(name, kind, like, vendors_the_sdk)?;
    files.extend(cargo_files);
    files.push(("Makefile".into(), TEMPLATE_MAKEFILE.replace("@NAME@", name).into()));
    files.push(("tests/native.rs".into(), kind.native_test.replace("PROBE_CRATE", &name.replace('-', "_")).into()));
    if kind.needs_a_step {
        files.push((format!("policy.d/50-{name}.toml"), [FIRST_KEYS, &drop_in].concat().into()));
    }
    files.push((".gitignore".into(), b"/target\n/*.wasm\n".into()));
    for (path, bytes) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(!needs_no_registry)
}

/// A built-in's manifest under a new name, its lock file, and the SDK if it is vendored. The flag says that it needs no more.
fn cargo_files(name: &str, kind: &Kind, like: Option<&str>, vendors_the_sdk: bool) -> Result<(Files, bool)> {
    let mut manifest = Manifest::of(&format!("probes/{}/", like.unwrap_or(PLAIN_MODEL)))?;
    manifest.stand_alone(vendors_the_sdk.then_some(SDK_FOLDER))?;
    manifest.package.insert("name".into(), name.into());
    // A copy in its original's place keeps the version, by which whichgpu sees when it has fallen behind.
    if like != Some(name) {
        manifest.package.insert("version".into(), FIRST_VERSION.into());
    }
    if like.is_none() {
        manifest.package.insert("description".into(), kind.description.into());
        manifest.dependencies = Table::from_iter([(kind.sdk_package.into(), Table::new().into())]);
    }

    let (mut sdk, contract) = (Manifest::of(kind.sdk_source)?, Manifest::of(CONTRACT_SOURCE)?);
    let needs_only_the_sdk = manifest.dependencies.len() == 1;
    let source = dependency(&mut manifest, kind.sdk_package)?;
    source.remove("path");
    source.remove("version");
    let needs_no_registry = vendors_the_sdk && needs_only_the_sdk && source.is_empty();
    let mut files = Files::new();
    if vendors_the_sdk {
        source.insert("path".into(), SDK_FOLDER.into());
        dependency(&mut sdk, CONTRACT_PACKAGE)?.insert("path".into(), CONTRACT_FOLDER.into());
        let contract_folder = format!("{SDK_FOLDER}/{CONTRACT_FOLDER}");
        for (source, folder, manifest) in
            [(kind.sdk_source, SDK_FOLDER, &sdk), (CONTRACT_SOURCE, &contract_folder, &contract)]
        {
            files.extend(sources::copy(source, &format!("{folder}/")));
            files.push((format!("{folder}/Cargo.toml"), manifest.text()?.into()));
        }
    } else {
        source.insert("version".into(), sdk.package["version"].clone());
    }
    // From ours, cargo drops what the crate does not use, and keeps the versions that are known to work.
    let lock = if needs_no_registry {
        lock_file(&[&manifest, &sdk, &contract]).into()
    } else {
        sources::file("Cargo.lock")?.into()
    };
    files.extend([("Cargo.toml".into(), manifest.text()?.into()), ("Cargo.lock".into(), lock)]);
    Ok((files, needs_no_registry))
}

fn dependency<'a>(manifest: &'a mut Manifest, name: &str) -> Result<&'a mut Table> {
    manifest.dependencies.get_mut(name).and_then(Value::as_table_mut).context(format!("no dependency on {name}"))
}

/// Exactly as cargo would write it, so that `--locked` holds from the start. Each crate depends on the next alone.
fn lock_file(crates: &[&Manifest]) -> String {
    let mut entries = Vec::new();
    for (position, Manifest { package, .. }) in crates.iter().enumerate() {
        let mut entry = format!("\n[[package]]\nname = {}\nversion = {}\n", package["name"], package["version"]);
        if let Some(next) = crates.get(position + 1) {
            entry += &format!("dependencies = [\n {},\n]\n", next.package["name"]);
        }
        entries.push(entry);
    }
    entries.sort();
    let heading =
        "# This file is automatically @generated by Cargo.\n# It is not intended for manual editing.\nversion = 4\n";
    [heading, &entries.concat()].concat()
}

/// Points the built-in's steps at the new probe, or else starts a step for it.
fn drop_in_like(name: &str, builtin: &str, built_in_steps: &[Step]) -> String {
    let mut tables = String::new();
    for step in built_in_steps {
        if step.probe == ProbeRef::Name(builtin.into()) {
            tables += &format!("\n[[step]]\nname = \"{}\"\nprobe = \"{name}\"\n", step.name);
        }
    }
    if tables.is_empty() { TEMPLATE_DROP_IN.replace("NAME", name) } else { tables }
}
