//! The library without its features, as `examples/installer` uses it.

use std::path::Path;
use std::process::Command;

use crate::plugins::Plugin;
use crate::support::*;

/// In our own target folder, where the build script's dependencies are compiled already.
fn target_folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

fn cargo(args: &[&str]) -> Ran {
    let mut command = Command::new(env!("CARGO"));
    command.args(args).arg("--locked").current_dir(repository("examples/installer"));
    command.env("CARGO_TARGET_DIR", target_folder()).run().succeeds()
}

#[test]
fn it_links_no_compiler_and_no_command_line() {
    let tree = cargo(&["tree", "--edges=normal,no-proc-macro", "--prefix=none"]).stdout;
    let linked: Vec<&str> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(linked.contains(&"wasmtime"), "{tree}");
    for heavy in ["cranelift-codegen", "clap", "wit-component", "whichgpu-kit"] {
        assert!(!linked.contains(&heavy), "{heavy} is in {tree}");
    }
}

#[test]
fn it_runs_the_built_in_probes_and_a_plugin_that_the_binary_has_compiled() {
    cargo(&["build"]);
    let scratch = Scratch::new();
    let installer = target_folder().join("debug/installer");
    let ask = |name| scratch.command(installer.to_str().unwrap(), &[&machine(name)]);
    ask("b200").run().prints("the build for sm_100\n");
    ask("b200").env("WHICHGPU_NO_JIT", "1").run().prints("the build for sm_100\n");
    ask("npu-only").run().prints("the build for the CPU\n");

    // This plugin takes the machine's gfx90c for a gfx90a.
    scratch.write("config/probes/kfd-topology.wasm", Plugin::default().component());
    let mut with_plugin = ask("renoir-reported-as-90002");
    with_plugin.run().prints_and_warns("the build for gfx90c\n", &["no compiler", "`whichgpu cache fill`"]);
    scratch.whichgpu(&["policy", "check"]).run().succeeds();
    with_plugin.run().prints("the build for gfx90a\n");
}

#[test]
fn threads_detect_at_the_same_time_with_their_own_detectors_or_with_one() {
    let mut options = options();
    options.from = vec![machine("eight-mi300x").into()];
    let (shared, build) = (whichgpu::Detector::new(&options).unwrap(), whichgpu::Build::from_list("gfx942").unwrap());
    let expected = whichgpu::detect_with(&options).unwrap();
    assert_eq!(expected.gpus.len(), 8);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for _ in 0..5 {
                    assert_eq!(whichgpu::detect_with(&options).unwrap(), expected);
                    assert_eq!(shared.detect().unwrap(), expected);
                    assert_eq!(shared.check(&build).unwrap().runs, Some(true));
                }
            });
        }
    });
}
