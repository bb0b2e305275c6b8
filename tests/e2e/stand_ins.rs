//! The binary under the names of LLVM's and ROCm's tools.

use std::process::Command;

use crate::support::*;

fn call(scratch: &Scratch, name: &str, args: &[&str]) -> Ran {
    stand_in(scratch, name, args).run()
}

fn stand_in(scratch: &Scratch, name: &str, args: &[&str]) -> Command {
    let link = scratch.path(&format!("links/{name}"));
    if !std::fs::exists(&link).unwrap() {
        scratch.link(&format!("links/{name}"), BINARY);
    }
    scratch.command(&link, args)
}

#[test]
fn each_name_takes_its_own_flags_and_prints_its_own_output() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("rocminfo", &sample("parse-rocminfo", "card-apu-and-npu"));
    scratch.tool("nvidia-smi", "compute_cap\n9.0\n9.0\n");
    let (amd, nvidia) = ("gfx90a\ngfx1150\n", "sm_90\nsm_90\n");
    call(&scratch, "offload-arch", &[]).prints(&format!("{amd}{nvidia}"));
    call(&scratch, "offload-arch", &["--only=amdgpu"]).prints(amd);
    call(&scratch, "offload-arch-22", &["-only", "nvptx"]).prints(nvidia);
    for ignored in ["--hip-api-version=r0600", "-hip-api-version=auto", "--verbose", "-verbose=false", "--only=all"] {
        call(&scratch, "offload-arch", &[ignored, "--only=amdgpu"]).prints(amd);
    }
    call(&scratch, "offload-arch", &["--hip-api-version=r9"]).fails(2, &["r0600"]);
    for help in ["-h", "--help", "-help-list"] {
        assert_in_order(&call(&scratch, "offload-arch", &[help]).succeeds().stdout, &["--only"]);
    }
    call(&scratch, "amdgpu-arch", &[]).prints(amd);
    call(&scratch, "nvptx-arch", &[]).prints(nvidia);
    call(&scratch, "rocm_agent_enumerator", &["-t", "GPU"]).prints(amd);
    call(&scratch, "rocm_agent_enumerator", &["-name"]).prints("gfx90a:sramecc+:xnack-\ngfx1150\n");
}

#[test]
fn no_gpu_is_silence_and_success_but_not_knowing_is_a_failure() {
    let scratch = Scratch::without_sysfs();
    call(&scratch, "offload-arch", &[]).fails(3, &["could not tell"]);
    scratch.tool("rocminfo", &sample("parse-rocminfo", "cpu-only"));
    call(&scratch, "amdgpu-arch", &[]).prints("");
}

#[test]
fn a_hygon_card_is_printed_as_its_fork_of_the_tools_would_with_bwrap() {
    let scratch = Scratch::new();
    scratch.unpack("hygon-card");
    let call = |name| scratch.on_unpacked(&[], &[&scratch.link(&format!("links/{name}"), BINARY)]).run();
    for name in ["offload-arch", "amdgpu-arch", "rocm_agent_enumerator"] {
        call(name).prints("gfx928\n");
    }
}

#[test]
fn another_vendors_gpu_is_silence_with_bwrap() {
    let scratch = Scratch::new();
    scratch.unpack("intel-arc");
    let call = |name| scratch.on_unpacked(&[], &[&scratch.link(&format!("links/{name}"), BINARY)]).run();
    call("offload-arch").prints("xe-bmg-g21\nxe-adl-s\n");
    for name in ["amdgpu-arch", "nvptx-arch", "rocm_agent_enumerator"] {
        call(name).prints("");
    }
}

/// What clinfo prints for Intel GPUs with these device ids.
fn intel_gpus(ids: &[u16]) -> String {
    let device = |id| {
        format!(
            "  Device Name    Intel\n  Device Vendor ID    0x8086\n  Device Type    GPU\n  Device ID (Intel)    {id}\n\n"
        )
    };
    let devices: String = ids.iter().map(device).collect();
    format!(
        "Number of platforms    1\n\n  Platform Name    Intel\nNumber of devices    {}\n{devices}NULL platform behavior\n",
        ids.len()
    )
}

#[test]
fn intel_gpus_come_last_in_llvms_spelling() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("clinfo", &intel_gpus(&[0xe20b, 0xe20b]));
    call(&scratch, "offload-arch", &["--only=intel"]).prints("xe-bmg-g21\nxe-bmg-g21\n");
    scratch.tool("clinfo", &intel_gpus(&[0x0bd0]));
    call(&scratch, "offload-arch", &["--only=intel"]).prints("xe-pvc\n");
    let with_igpu = sample("parse-clinfo", "text-three-vendors");
    scratch.tool("clinfo", &with_igpu);
    assert_eq!(call(&scratch, "offload-arch", &[]).succeeds().stdout, "gfx1012\nsm_75\n");
    assert_eq!(call(&scratch, "offload-arch", &["--only=intel"]).succeeds().stdout, "xe-arl-h\n");
    // The IP version and the device id of an Arc B580.
    scratch.tool("clinfo", &with_igpu.replace("0x3128004", "0x5004000").replace("32081", "57867"));
    assert_eq!(call(&scratch, "offload-arch", &[]).succeeds().stdout, "gfx1012\nsm_75\nxe-bmg-g21\n");
    scratch.tool("clinfo", &intel_gpus(&[0xfff0]));
    call(&scratch, "offload-arch", &["--only=intel"]).fails(3, &["0xfff0"]);
}

#[test]
fn the_enumerators_target_list_replaces_detection_if_it_names_a_target() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("rocminfo", &sample("parse-rocminfo", "card-apu-and-npu"));
    let detected = "gfx90a\ngfx1150\n";
    let with_list = |path: &str, args: &[&str]| {
        let mut command = stand_in(&scratch, "rocm_agent_enumerator", args);
        command.env("ROCM_TARGET_LST", path);
        command
    };
    let list = scratch
        .write("wanted", "# gfx803\r\ngfx942:xnack-\r\n gfx900\ngfx\ngfx1201 # a card\ngfx942;$(x)\ngfx11-generic");
    let listed = "gfx942\ngfx1201\ngfx942\ngfx11-generic\n";
    with_list(&list, &[]).run().prints(listed);
    with_list(&list, &[])
        .envs([("HIP_VISIBLE_DEVICES", "1"), ("HSA_OVERRIDE_GFX_VERSION", "10.3.0")])
        .run()
        .prints(listed);
    with_list(&list, &["-name"]).run().prints("gfx90a:sramecc+:xnack-\ngfx1150\n");
    stand_in(&scratch, "amdgpu-arch", &[]).env("ROCM_TARGET_LST", &list).run().prints(detected);
    with_list(&scratch.write("huge", "gfx942\n".repeat(200_000)), &[]).run().fails(2, &["huge", "limit"]);

    scratch.write("links/target.lst", "gfx1030\n");
    call(&scratch, "rocm_agent_enumerator", &[]).prints("gfx1030\n");
    scratch.command("rocm_agent_enumerator", &[]).env("PATH", scratch.path("links")).run().prints("gfx1030\n");
    // The file beside the link is not tried while the variable is set.
    for useless in ["", "missing", "links", &scratch.write("comments", "# gfx942\n")] {
        with_list(useless, &[]).run().prints(detected);
    }
}

#[test]
fn offload_arch_native_picks_our_target_with_clang() {
    let compilers = [
        ("rocminfo", sample("parse-rocminfo", "card-apu-and-npu"), "hip", "\"-target-cpu\" \"gfx90a\""),
        ("nvidia-smi", "compute_cap\n8.6\n".into(), "cuda", "\"-target-cpu\" \"sm_86\""),
    ];
    for (tool, output, language, target) in compilers {
        let scratch = Scratch::without_sysfs();
        scratch.tool(tool, &output);
        let flag = format!("--offload-arch-tool={}", scratch.link("links/offload-arch", BINARY));
        let clang = scratch.system("sh", &["-c", "command -v clang-22"]).run().succeeds().stdout;
        let args = [
            "-x",
            language,
            "-nogpulib",
            "-nogpuinc",
            "--offload-arch=native",
            &flag,
            "-###",
            "-c",
            &scratch.write("kernel.cpp", ""),
        ];
        assert_in_order(&scratch.command(clang.trim(), &args).run().succeeds().stderr, &[target]);
    }
}
