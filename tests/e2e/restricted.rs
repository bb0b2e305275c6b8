//! Places that forbid almost everything.

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::plugins::Plugin;
use crate::support::*;

const MACHINE: &str = "one-radeon";

/// Makes `calls` fail with EPERM, as systemd's filters do; with `flag`, only where their third argument has it.
fn forbid<'a>(command: &'a mut Command, calls: &[libc::c_long], flag: Option<libc::c_int>) -> &'a mut Command {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};

    let step = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = Vec::new();
    for &call in calls {
        filter.extend([
            step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
            step(BPF_JMP | BPF_JEQ, call as u32, 3),
            step(BPF_LD | BPF_W | BPF_ABS, 32, 0),
            flag.map_or(step(BPF_JMP | BPF_JGE, 0, 1), |flag| step(BPF_JMP | BPF_JSET, flag as u32, 1)),
            step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
        ]);
    }
    filter.push(step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    // SAFETY: two system calls on memory that the closure owns, and no allocation.
    unsafe {
        command.pre_exec(move || {
            let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
            let failed = libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
                || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) != 0;
            if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
        })
    }
}

/// Built-in and plugin: the plugin adds an AMD GPU to a machine with an NVIDIA card.
fn with_a_plugin() -> Scratch {
    let scratch = Scratch::without_sysfs();
    scratch.write("config/probes/parse-rocminfo.wasm", Plugin::default().component());
    scratch.tool("rocminfo", "");
    scratch.tool("nvidia-smi", "compute_cap\n8.6\n");
    scratch
}

#[test]
fn an_unprivileged_user_gets_the_answer_and_is_told_of_the_render_group() {
    let scratch = Scratch::new();
    scratch.unpack(MACHINE);
    scratch.unprivileged(&["arch", "--root", "root"]).run().prints("gfx1100\n");
    scratch.chmod("root/dev/kfd", 0o400);
    scratch
        .unprivileged(&["arch", "--root", "root"])
        .run()
        .prints_and_warns("gfx1100\n", &["/dev/kfd is denied", "`render`"]);
}

#[test]
fn a_read_only_system_an_empty_environment_and_no_proc_with_bwrap() {
    let scratch = Scratch::new();
    scratch.unpack(MACHINE);
    scratch.on_unpacked(&["--clearenv"], &[BINARY, "arch"]).run().prints("gfx1100\n");
    scratch.on_unpacked(&["--clearenv", "--tmpfs", "/proc"], &[BINARY, "arch"]).run().prints("gfx1100\n");
    let scratch = with_a_plugin();
    scratch.unpack(MACHINE);
    let ask = || scratch.on_unpacked(&["--tmpfs", "/proc"], &[BINARY, "arch", "--all"]).run().prints("gfx90a\nsm_86\n");
    ask();
    // Now with the plugin in the cache.
    scratch.whichgpu(&["arch"]).run().succeeds();
    ask();
}

#[test]
fn no_sys_leaves_the_tools_or_else_no_verdict_with_bwrap() {
    let scratch = Scratch::new();
    scratch.unpack(MACHINE);
    let ask = || {
        scratch
            .on_unpacked(
                &["--tmpfs", "/sys", "--tmpfs", "/opt", "--setenv", "PATH", &scratch.path("bin")],
                &[BINARY, "arch"],
            )
            .run()
    };
    ask().fails(3, &["could not tell", "pci: nothing matches"]);
    scratch.tool("rocminfo", &sample("parse-rocminfo", "card-apu-and-npu"));
    ask().prints("gfx90a\n");
}

#[test]
fn a_small_address_space_is_enough() {
    let scratch = with_a_plugin();
    scratch
        .command("/bin/sh", &["-c", "ulimit -v 262144 && exec \"$0\" arch --all", BINARY])
        .run()
        .prints("gfx90a\nsm_86\n");
}

#[test]
fn the_interpreter_takes_over_where_executable_memory_is_denied() {
    let scratch = with_a_plugin();
    let calls = [libc::SYS_mprotect, libc::SYS_pkey_mprotect];
    forbid(&mut scratch.whichgpu(&["arch", "--all"]), &calls, Some(libc::PROT_EXEC)).run().prints("gfx90a\nsm_86\n");
    let engines = |command: &mut Command| {
        let ran = command.run();
        ["rocminfo", "nvidia-smi"].map(|step| ran.step(step)["probe"]["engine"].clone())
    };
    // A built-in probe may be part of the binary's own code, which needs no permission.
    assert_eq!(
        engines(forbid(&mut scratch.whichgpu(&["explain", "--json"]), &calls, Some(libc::PROT_EXEC)))[0],
        "pulley"
    );
    let mut interpreted = scratch.whichgpu(&["explain", "--json"]);
    assert_eq!(engines(forbid(interpreted.env("WHICHGPU_NO_JIT", "1"), &calls, Some(libc::PROT_EXEC))), ["pulley"; 2]);
    assert_eq!(engines(&mut scratch.whichgpu(&["explain", "--json"])), ["native"; 2]);
}

#[test]
fn no_new_process_or_thread_is_needed() {
    let mut calls = vec![libc::SYS_clone, libc::SYS_clone3];
    #[cfg(target_arch = "x86_64")]
    calls.extend([libc::SYS_fork, libc::SYS_vfork]);
    let scratch = Scratch::new();
    scratch.unpack(MACHINE);
    forbid(&mut scratch.whichgpu(&["arch", "--root", "root"]), &calls, None).run().prints("gfx1100\n");
    scratch.write("config/probes/kfd-topology.wasm", Plugin::default().component());
    forbid(&mut scratch.whichgpu(&["arch", "--root", "root"]), &calls, None)
        .run()
        .prints_and_warns("gfx90a\n", &["does not list it"]);
    let scratch = with_a_plugin();
    forbid(&mut scratch.whichgpu(&["arch"]), &calls, None).run().fails(3, &["rocminfo could not be run"]);
    forbid(&mut scratch.whichgpu(&["arch", "--env", "WHICHGPU_FALLBACK_ARCH=sm_90"]), &calls, None)
        .run()
        .prints_and_warns("sm_90\n", &["could not be run"]);
}

#[test]
fn a_closed_stdout_is_success_and_a_full_one_is_not() {
    let scratch = Scratch::new();
    let recording = machine(MACHINE);
    for command in [
        &["arch"][..],
        &["--json"],
        &["explain"],
        &["capture"],
        &["policy", "show"],
        &["generate", "man"],
        &["temp", "--watch", "1"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let machine = if matches!(command[0], "policy" | "generate") { &[][..] } else { &["--from", &recording] };
        scratch.whichgpu(command).args(machine).stdout(writer).run().prints("");
    }
    let full = std::fs::File::create("/dev/full").unwrap();
    scratch.whichgpu(&["arch", "--from", &recording]).stdout(full).run().fails(2, &["cannot write to standard output"]);
}

#[test]
fn under_a_root_no_link_leads_outside_and_no_fifo_blocks() {
    let properties = format!("root/{NODES}/1/properties");
    let outside = "cpu_cores_count 0\nsimd_count 4\ngfx_target_version 90010\n";
    let ask = |scratch: &Scratch| scratch.whichgpu(&["arch", "--root", "root"]).run();
    for relative in [true, false] {
        let scratch = Scratch::new();
        let target = scratch.write("outside/1/properties", outside);
        scratch.link(&properties, if relative { "../../../../../../../../outside/1/properties" } else { &target });
        assert_eq!(scratch.read(&properties), outside);
        ask(&scratch).fails(3, &["leads outside the root"]);
    }
    let scratch = Scratch::new();
    scratch.write("outside/1/properties", outside);
    scratch.link(&format!("root/{NODES}"), &scratch.path("outside"));
    ask(&scratch).fails(3, &["leads outside the root"]);

    let scratch = Scratch::new();
    scratch.write(&format!("root/{NODES}/1/name"), "");
    scratch.system("mkfifo", &[&properties]).run().succeeds();
    ask(&scratch).fails(3, &["not a regular file"]);

    // The real sysfs is full of links that stay inside.
    let scratch = Scratch::new();
    scratch.write("root/sys/devices/virtual/kfd/kfd/topology/nodes/1/properties", outside);
    scratch.link("root/sys/class/kfd/kfd", "../../devices/virtual/kfd/kfd");
    ask(&scratch).prints("gfx90a\n");
}
