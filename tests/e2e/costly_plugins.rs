//! Plugins that are costly to compile.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::plugins::Plugin;
use crate::support::*;

/// Nested loops around as many variables. The compiler's time and memory grow with the square of `depth`.
fn tangled(depth: usize) -> Vec<u8> {
    let add = |local| format!("(local.set {0} (i32.add (local.get {0}) (local.get {local})))", local + 1);
    let body = [
        "(local i32)".repeat(depth + 1),
        "(loop ".repeat(depth),
        (0..depth).map(add).collect(),
        format!("(br_if 0 (local.get {depth})))").repeat(depth),
    ];
    Plugin { items: format!("(func {})", body.concat()).leak(), ..Plugin::default() }.component()
}

/// A few bytes, for each of which the compiler lays out a large table.
fn with_tables() -> Vec<u8> {
    let table =
        |number| format!("(table $t{number} 1048576 funcref) (elem (table $t{number}) (i32.const 1048570) func $gpus)");
    Plugin { items: String::from_iter((0..99).map(table)).leak(), ..Plugin::default() }.component()
}

fn with_indirect_calls() -> Vec<u8> {
    let function = format!("(func i32.const 0 {} drop)", "call_indirect (type $number) ".repeat(21_000));
    let items = format!("(type $number (func (result i32))) (table 1 funcref) {}", function.repeat(11));
    Plugin { items: items.leak(), ..Plugin::default() }.component()
}

/// Past the bound for compiling within the process, and yet cheap.
fn wide() -> Vec<u8> {
    Plugin { items: format!("(func {})", "nop ".repeat(70_000)).leak(), ..Plugin::default() }.component()
}

/// The plugin takes the place of the probe that reads AMD's driver.
fn with_plugin(plugin: Vec<u8>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("config/probes/kfd-topology.wasm", plugin);
    scratch
}

#[test]
fn one_that_passes_a_limit_fails_its_step_and_the_next_runs() {
    for plugin in [tangled(3000), with_tables()] {
        let scratch = with_plugin(plugin);
        let ran = scratch.whichgpu(&["arch", "--from", &machine("eight-mi300x")]).run();
        ran.prints_and_warns("gfx942\n", &["kfd-topology.wasm", "limit of 15 s or 768 MiB"]);
    }
}

#[test]
fn without_a_process_a_costly_one_is_not_tried() {
    for plugin in [tangled(1000), with_tables(), with_indirect_calls()] {
        let scratch = with_plugin(plugin);
        let ran = scratch.whichgpu(&["arch", "--no-exec", "--from", &machine("eight-mi300x")]).run();
        ran.prints_and_warns("gfx942\n", &["kfd-topology.wasm", "needs a process"]);
    }
}

#[test]
fn one_that_only_looks_costly_needs_a_process_once() {
    let scratch = with_plugin(wide());
    let ask =
        |args: &[&str]| scratch.whichgpu(&["arch", "--from", &machine("renoir-reported-as-90002")]).args(args).run();
    assert_in_order(&ask(&["--no-exec"]).stderr, &["needs a process", "cache fill"]);
    ask(&[]).prints("gfx90a\n");
    ask(&["--no-exec"]).prints("gfx90a\n");
}

#[test]
fn the_library_compiles_only_an_ordinary_one() {
    let scratch = with_plugin(Plugin::default().component());
    let mut options = options();
    options.from = vec![machine("renoir-reported-as-90002").into()];
    options.env.insert("WHICHGPU_CONFIG_DIRS".into(), scratch.path("config"));
    options.env.insert("WHICHGPU_CACHE_DIR".into(), String::new());
    assert_eq!(whichgpu::detect_with(&options).unwrap().arch().unwrap().to_string(), "gfx90a");
    scratch.write("config/probes/kfd-topology.wasm", wide());
    assert_in_order(&whichgpu::detect_with(&options).unwrap().warnings.concat(), &["needs a process", "cache fill"]);
}

#[test]
fn the_binary_finds_itself_as_a_stand_in_and_without_proc_with_bwrap() {
    for mounts in [&[][..], &["--tmpfs", "/proc"]] {
        let scratch = with_plugin(wide());
        scratch.unpack("renoir-reported-as-90002");
        let ran = scratch.on_unpacked(mounts, &[&scratch.link("bin/amdgpu-arch", BINARY)]).run();
        assert_eq!(ran.succeeds().stdout, "gfx90a\n");
    }
}

#[test]
fn the_binary_finds_itself_after_its_file_was_replaced() {
    let scratch = with_plugin(wide());
    let mut command = scratch.command(&scratch.install(BINARY, "whichgpu"), &["arch", "--from", "-"]);
    let mut ours = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It compiles nothing before it has read the recording.
    fs::rename(scratch.script("another", "exit 1"), scratch.path("whichgpu")).unwrap();
    ours.stdin.take().unwrap().write_all(&fs::read(machine("renoir-reported-as-90002")).unwrap()).unwrap();
    Ran::from(ours.wait_with_output().unwrap()).prints("gfx90a\n");
}

#[test]
fn the_compilers_own_complaint_comes_back_from_its_process() {
    let scratch = Scratch::new();
    let items = format!("(func (result i32) {})", "nop ".repeat(70_000)).leak();
    let module = wat::parse_str(format!("(component (core module {items}))")).unwrap();
    scratch.write("input", "");
    let ran = scratch.whichgpu(&["parse", "--probe", &scratch.write("x.wasm", module), "input"]).run();
    ran.fails(2, &["not a valid component", "type mismatch"]);
}

#[test]
fn the_largest_built_ins_would_need_no_process_as_plugins() {
    let scratch = Scratch::new();
    for probe in ["pattern", "scan-binary", "parse-rocm-smi"] {
        scratch.write(&format!("config/probes/{probe}.wasm"), component(probe));
    }
    assert_eq!(scratch.whichgpu(&["probe", "list", "--no-exec"]).run().succeeds().stderr, "");
}

fn child_of(parent: u32) -> Option<String> {
    let mut pids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let status = |pid: &String| fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    pids.find(|pid| status(pid).contains(&format!("PPid:\t{parent}\n")))
}

#[test]
fn the_compiling_process_ends_with_ours() {
    let scratch = with_plugin(tangled(3000));
    let mut ours = scratch.whichgpu(&["arch", "--from", &machine("eight-mi300x")]).spawn().unwrap();
    let mut compiler = String::new();
    // It limits itself after it has tied itself to its parent.
    eventually(|| {
        compiler = child_of(ours.id()).unwrap_or_default();
        let limits = fs::read_to_string(format!("/proc/{compiler}/limits")).unwrap_or_default();
        limits.lines().any(|line| line.starts_with("Max cpu time") && line.contains(" 15 "))
    });
    // So that it cannot end by reaching a limit.
    kill_process(Pid::from_raw(compiler.parse().unwrap()).unwrap(), Signal::STOP).unwrap();
    ours.kill().unwrap();
    ours.wait().unwrap();
    eventually(|| has_ended(&compiler));
}

#[test]
fn one_that_fails_is_compiled_once_with_strace() {
    let scratch = Scratch::new();
    let invalid = wat::parse_str("(component (core module (func (result i32))))").unwrap();
    scratch.write("config/probes/parse-rocminfo.wasm", invalid);
    let flags = ["-e", "trace=clone,clone3,fork,vfork", "-o", "calls", BINARY, "policy", "check"];
    let ran = scratch.system("strace", &flags).run();
    ran.fails(2, &["`rocminfo`", "type mismatch", "`rocminfo-override`", "type mismatch"]);
    assert_eq!(scratch.read("calls").lines().filter(|call| call.contains('(')).count(), 1, "{}", scratch.read("calls"));
}
