//! How the binary is linked, what `make install` installs, and what the packages' metadata repeats.

use std::fs;
use std::process::Command;

use crate::support::*;

#[test]
fn the_binary_is_position_independent_with_read_only_relocations() {
    let headers =
        Scratch::new().system("readelf", &["--wide", "--segments", "--dynamic", BINARY]).run().succeeds().stdout;
    assert_in_order(&headers, &["type is DYN", "GNU_RELRO", "BIND_NOW"]);
    assert!(!headers.contains("RWE") && !headers.contains("TEXTREL"), "{headers}");
}

#[test]
fn install_takes_what_make_release_builds_and_never_a_leftover() {
    let scratch = Scratch::new();
    let cargo = scratch.script("cargo", "printf '#!/bin/sh\\n# fresh\\n' > $CARGO_TARGET_DIR/release/whichgpu");
    let install = |cargo: &str| {
        scratch.script("target/release/whichgpu", "# a leftover");
        let mut make = Command::new("make");
        make.args(["install", &format!("CARGO={cargo}"), &format!("PREFIX={}", scratch.path("prefix"))]);
        make.current_dir(repository("")).env("CARGO_TARGET_DIR", scratch.path("target")).run().succeeds();
        scratch.read("prefix/bin/whichgpu")
    };
    assert_eq!(install(&cargo), "#!/bin/sh\n# fresh\n");
    // As under sudo, where there is no cargo.
    assert_eq!(install("false"), "#!/bin/sh\n# fresh\n");
}

/// Installs the binary under test into `prefix`.
fn installed() -> Scratch {
    let scratch = Scratch::new();
    let release = format!("RELEASE={BINARY}");
    let mut make = Command::new("make");
    make.args(["install", &release, "--assume-old", BINARY, &format!("PREFIX={}", scratch.path("prefix"))]);
    make.current_dir(repository("")).run().succeeds();
    scratch
}

#[test]
fn the_reports_schema_is_installed() {
    let schema = fs::read_to_string(repository("docs/report.schema.json")).unwrap();
    assert_eq!(installed().read("prefix/share/whichgpu/report.schema.json"), schema);
}

#[test]
fn the_readme_finds_its_pages_in_a_staging_folder_with_a_space() {
    let scratch = Scratch::new();
    let (release, staging) = (format!("RELEASE={BINARY}"), format!("DESTDIR={}", scratch.path("my stage")));
    let mut make = Command::new("make");
    make.args(["install", &release, "--assume-old", BINARY, "PREFIX=/usr", &staging]);
    make.current_dir(repository("")).run().succeeds();
    assert!(scratch.read("my stage/usr/share/doc/whichgpu/README.md").contains("(docs/cmake.md)"));
    assert!(fs::exists(scratch.path("my stage/usr/share/doc/whichgpu/docs/cmake.md")).unwrap());
    assert!(fs::exists(scratch.path("my stage/etc/whichgpu/policy.d")).unwrap());
}

#[test]
fn a_binary_that_is_gone_or_a_misspelt_word_is_named_with_cmake() {
    let scratch = Scratch::new();
    let module = repository("examples/cmake/WhichGPU.cmake");
    for (word, cause) in [("REQUIRED", "cannot run /gone"), ("REQIRED", "not REQIRED")] {
        scratch.write("detect.cmake", format!("include({})\nwhichgpu_detect({word})\n", module.display()));
        scratch.system("cmake", &["-DWHICHGPU_EXECUTABLE=/gone", "-P", "detect.cmake"]).run().fails(1, &[cause]);
    }
}

#[test]
fn find_package_finds_the_installed_module_and_its_binary_with_cmake() {
    let scratch = installed();
    scratch.script("bin/whichgpu", "echo another installation >&2; exit 2");
    let configure = |version: &str| {
        let project = format!(
            "cmake_minimum_required(VERSION 3.21)
            project(user LANGUAGES NONE)
            find_package(WhichGPU {version} REQUIRED)
            whichgpu_detect(REQUIRED)
            message(STATUS \"${{WHICHGPU_EXECUTABLE}} gives ${{CMAKE_CUDA_ARCHITECTURES}}\")"
        );
        scratch.write("user/CMakeLists.txt", project);
        let prefix = format!("-DCMAKE_PREFIX_PATH={}", scratch.path("prefix"));
        let options = format!("-DWHICHGPU_OPTIONS=--from;{}", machine("b200"));
        scratch.system("cmake", &["-S", "user", "-B", &format!("build {version}"), &prefix, &options]).run()
    };
    for version in ["", "0.1", "0.1...<999", concat!(env!("CARGO_PKG_VERSION"), " EXACT")] {
        assert_in_order(&configure(version).succeeds().stdout, &["prefix/bin/whichgpu gives 100"]);
    }
    assert_eq!(["0.0.1...<0.1", "0.0.1...0.0.9"].map(|range| configure(range).status), [Some(1); 2]);
    let too_new = configure("999");
    assert_eq!(too_new.status, Some(1));
    assert_in_order(&too_new.stderr, &["999", env!("CARGO_PKG_VERSION")]);
}

#[test]
fn the_rpm_spec_has_this_version_and_each_allowed_licence() {
    let read = |path| fs::read_to_string(repository(path)).unwrap();
    let spec = read("packaging/rpm/whichgpu.spec");
    let tag = |name| spec.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
    assert_eq!(tag("Version:"), env!("CARGO_PKG_VERSION"));

    let deny: toml::Table = read("deny.toml").parse().unwrap();
    let allowed: Vec<String> = deny["licenses"]["allow"].clone().try_into().unwrap();
    assert_eq!(tag("License:"), format!("({}) AND {}", env!("CARGO_PKG_LICENSE"), allowed.join(" AND ")));
}
