//! The binary under the names of LLVM's and ROCm's tools.

use crate::support::*;

fn call(scratch: &Scratch, name: &str, args: &[&str]) -> Ran {
    let link = scratch.path(&format!("links/{name}"));
    if !std::fs::exists(&link).unwrap() {
        scratch.link(&format!("links/{name}"), BINARY);
    }
    scratch.command(&link, args).run()
}

#[test]
fn each_name_takes_its_own_flags_and_prints_its_own_output() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("rocminfo", &sample("parse-rocminfo", "card-apu-and-npu"));
    scratch.tool("nvidia-smi", &sample("parse-nvidia-smi", "csv"));
    let (amd, nvidia) = ("gfx90a\ngfx1150\n", "sm_90\nsm_121\n");
    call(&scratch, "offload-arch", &[]).prints(&format!("{amd}{nvidia}"));
    call(&scratch, "offload-arch", &["--only=amdgpu"]).prints(amd);
    call(&scratch, "offload-arch-22", &["-only", "nvptx"]).prints(nvidia);
    call(&scratch, "offload-arch", &["--only=intel"]).prints("");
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
    // Only an Intel GPU.
    scratch.tool(
        "clinfo",
        &sample("parse-clinfo", "text-three-vendors").replace("0x10de", "0x8086").replace("0x1002", "0x8086"),
    );
    for name in ["offload-arch", "amdgpu-arch", "nvptx-arch", "rocm_agent_enumerator"] {
        call(&scratch, name, &[]).prints("");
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
