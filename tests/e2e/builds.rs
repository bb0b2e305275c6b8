//! `whichgpu env` and `examples/`, each read by its real consumer.

use crate::support::*;

/// A recording of two unlike AMD cards, an AMD iGPU and three NVIDIA cards of two kinds.
fn mixed_machine(scratch: &Scratch) -> String {
    let amd = sample("parse-amd-smi", "json-array-after-cpu-records")
        + &sample("parse-amd-smi", "json-gpu-data-after-advice");
    scratch.tool("amd-smi", &amd);
    scratch.tool("nvidia-smi", "compute_cap, name\n8.6, A10\n12.0, RTX 5090\n8.6, A10\n");
    scratch.write("mixed.json", scratch.whichgpu(&["capture"]).run().succeeds().stdout)
}

fn env(scratch: &Scratch, recording: &str, args: &[&str]) -> Ran {
    scratch.whichgpu(&["env", "--from", recording]).args(args).run()
}

const NAMES: [&str; 9] = [
    "GPU_VENDOR",
    "GPU_ARCH",
    "GPU_COUNT",
    "GPU_TARGETS",
    "CMAKE_HIP_ARCHITECTURES",
    "PYTORCH_ROCM_ARCH",
    "CMAKE_CUDA_ARCHITECTURES",
    "TORCH_CUDA_ARCH_LIST",
    "CUDAARCHS",
];
const MIXED: &str =
    "amd|gfx90a|5|gfx90a;gfx1103;gfx950|gfx90a;gfx1103;gfx950|gfx90a;gfx1103;gfx950|120;86|12.0;8.6|120;86\n";

fn all_variables(reference: fn(&str) -> String) -> String {
    NAMES.map(reference).join("|")
}

#[test]
fn sh_and_make_read_the_variables() {
    let scratch = Scratch::without_sysfs();
    let recording = mixed_machine(&scratch);
    scratch.write("gpu.sh", env(&scratch, &recording, &[]).stdout);
    scratch
        .system("sh", &["-c", &format!(". ./gpu.sh; echo \"{}\"", all_variables(|name| format!("${name}")))])
        .run()
        .prints(MIXED);
    scratch.write("gpu.mk", env(&scratch, &recording, &["--format", "make"]).stdout);
    scratch
        .write("Makefile", format!("include gpu.mk\nall:\n\t@echo '{}'\n", all_variables(|name| format!("$({name})"))));
    scratch.system("make", &[]).run().prints(MIXED);
}

#[test]
fn the_variables_are_read_with_cmake() {
    let scratch = Scratch::without_sysfs();
    let settings = env(&scratch, &mixed_machine(&scratch), &["--format", "cmake"]).stdout;
    scratch.write("show.cmake", format!("{settings}message(\"{}\")\n", all_variables(|name| format!("${{{name}}}"))));
    assert_eq!(scratch.system("cmake", &["-P", "show.cmake"]).run().succeeds().stderr, MIXED);
}

#[test]
fn an_integrated_gpu_beside_a_card_is_left_out_unless_asked_for() {
    let scratch = Scratch::new();
    let recording = machine("amd-igpu-beside-nvidia");
    let nvidia = "$env:GPU_VENDOR = 'nvidia'\n$env:GPU_ARCH = 'sm_89'\n$env:GPU_COUNT = '1'\n$env:CMAKE_CUDA_ARCHITECTURES = '89'\n$env:TORCH_CUDA_ARCH_LIST = '8.9'\n$env:CUDAARCHS = '89'\n$env:CUDA_COMPUTE_CAP = '89'\n";
    env(&scratch, &recording, &["--format", "powershell"]).prints(nvidia);
    assert_in_order(
        &env(&scratch, &recording, &["--all"]).stdout,
        &["GPU_COUNT=2", "GPU_TARGETS=gfx1036", "ARCHITECTURES=89"],
    );
    assert_eq!(env(&scratch, &recording, &["--vendor", "amd", "--json"]).json()["GPU_TARGETS"], "gfx1036");
    assert_in_order(&env(&scratch, &machine("image-build"), &[]).stdout, &["GPU_COUNT=0", "GPU_TARGETS=gfx942\n"]);
    env(&scratch, &machine("npu-only"), &[]).fails(1, &["found no GPU"]);
}

#[test]
fn the_example_makefile_picks_its_compiler() {
    let scratch = Scratch::new();
    for compiler in ["hipcc", "nvcc"] {
        scratch.script(&format!("bin/{compiler}"), &format!("echo {compiler} \"$@\""));
    }
    scratch.write("kernel.cu", "");
    let makefile = repository("examples/makefile/Makefile").display().to_string();
    let make = |name, args: &[&str]| {
        scratch
            .system("make", &["-s", "-f", &makefile, &format!("WHICHGPU='{BINARY}' --from '{}'", machine(name))])
            .args(args)
            .run()
    };
    make("ryzen-igpu-before-radeon", &[])
        .prints("hipcc --offload-arch=gfx1036 --offload-arch=gfx1100 -o kernel kernel.cu\n");
    make("b200", &[]).prints("nvcc -gencode=arch=compute_100,code=sm_100 -o kernel kernel.cu\n");
    make("amd-igpu-beside-nvidia", &[]).prints("nvcc -gencode=arch=compute_89,code=sm_89 -o kernel kernel.cu\n");
    make("amd-igpu-beside-nvidia", &["TARGET=AMD"]).prints("hipcc --offload-arch=gfx1036 -o kernel kernel.cu\n");
    make("b200", &["CUDAARCHS=native"]).prints("nvcc -gencode=arch=compute_100,code=sm_100 -o kernel kernel.cu\n");
    make("npu-only", &[]).prints("nvcc -o kernel kernel.cu\n");
    make("npu-only", &["TARGET=AMD"]).prints("hipcc -o kernel kernel.cu\n");
}

#[test]
fn the_example_module_sets_the_architectures_with_cmake() {
    let configure = |name, args: &[&str]| {
        let source = repository("examples/cmake").display().to_string();
        let [binary, options] =
            [format!("-DWHICHGPU_EXECUTABLE={BINARY}"), format!("-DWHICHGPU_OPTIONS=--from;{}", machine(name))];
        Scratch::new().system("cmake", &["-S", &source, "-B", "build", &binary, &options]).args(args).run().succeeds()
    };
    assert_in_order(
        &configure("unlike-amd-cards-through-amd-smi", &[]).stdout,
        &["vendor amd, HIP [gfx1100;gfx90a], CUDA []"],
    );
    assert_in_order(&configure("b200", &[]).stdout, &["vendor nvidia, HIP [], CUDA [100]"]);
    assert_in_order(&configure("b200", &["-DCMAKE_CUDA_ARCHITECTURES=80"]).stdout, &["CUDA [80]"]);
    assert_in_order(&configure("eight-mi300x", &["-DGPU_TARGETS=gfx90a"]).stdout, &["HIP [gfx90a]"]);
    assert_in_order(&configure("b200", &["-DGPU_TARGETS=gfx90a"]).stdout, &["HIP [], CUDA [100]"]);
    assert_in_order(&configure("eight-mi300x", &["-DGPU_TARGETS=all"]).stdout, &["HIP [gfx942]"]);
    let chosen = configure("one-radeon", &["-DAMDGPU_TARGETS=gfx90a;gfx942"]);
    assert_in_order(&chosen.stdout, &["HIP [gfx90a;gfx942]"]);
    assert_eq!((chosen.stderr.matches("CMake Warning").count(), chosen.stderr.contains("gfx1100")), (1, true));
    assert_eq!(configure("amd-igpu-beside-nvidia", &["-DCMAKE_CUDA_ARCHITECTURES=75;80"]).stderr, "");
    assert_in_order(&configure("npu-only", &[]).stderr, &["found no GPU"]);
}

#[test]
fn an_included_file_leaves_the_users_list_with_cmake() {
    let scratch = Scratch::new();
    let settings = env(&scratch, &machine("one-radeon"), &["--format", "cmake"]).stdout;
    scratch.write("show.cmake", settings + "message(STATUS \"${GPU_TARGETS}|${CMAKE_HIP_ARCHITECTURES}\")\n");
    let with = |definition: &str| scratch.system("cmake", &[definition, "-P", "show.cmake"]).run();
    let lacking = with("-DAMDGPU_TARGETS=gfx90a");
    assert_in_order(
        &(lacking.stdout + &lacking.stderr),
        &["-- gfx90a|gfx90a\n", "AMDGPU_TARGETS is gfx90a", "gfx1100"],
    );
    with("-DCMAKE_HIP_ARCHITECTURES=gfx90a;gfx1100").prints("-- gfx90a;gfx1100|gfx90a;gfx1100\n");
    with("-DGPU_TARGETS=gfx11-generic").prints("-- gfx11-generic|gfx11-generic\n");
    assert_in_order(&with("-DGPU_TARGETS=gfx12-generic").stderr, &["no code for gfx1100"]);
    with("-DGPU_TARGETS=all").prints("-- all|gfx1100\n");
    with("-DGPU_TARGETS=").prints("-- gfx1100|gfx1100\n");
}

#[test]
fn a_list_for_another_chip_alone_is_warned_of_with_cmake() {
    let scratch = Scratch::new();
    scratch.write("gpu.cmake", scratch.whichgpu(&["env", "--format=cmake", "--gpu=sm_103"]).run().succeeds().stdout);
    for (list, lacks_it) in [("90a", true), ("100a-real", true), ("103a-real", false), ("100f", false), ("90", false)] {
        let defined =
            scratch.system("cmake", &[&format!("-DCMAKE_CUDA_ARCHITECTURES={list}"), "-P", "gpu.cmake"]).run();
        let exported = scratch.system("cmake", &["-P", "gpu.cmake"]).env("CUDAARCHS", list).run();
        for ran in [defined, exported] {
            assert_eq!(ran.succeeds().stderr.contains("sm_103"), lacks_it, "{list}");
        }
    }
    let named = scratch.system("cmake", &["-DTORCH_CUDA_ARCH_LIST=Blackwell;8.0", "-P", "gpu.cmake"]).run();
    assert_eq!(named.succeeds().stderr, "");
}

#[test]
fn a_list_in_the_environment_stays_and_is_warned_of_only_if_it_lacks_the_gpu() {
    let scratch = Scratch::new();
    let with = |name: &str, value: &str, format: &str| {
        let flags = ["env", "--from", &machine("amd-igpu-beside-nvidia"), "--all", "--format", format];
        let ran = scratch.whichgpu(&flags).env(name, value).run().succeeds();
        (ran.stdout, ran.stderr)
    };
    let (lines, warnings) = with("TORCH_CUDA_ARCH_LIST", "7.5 8.0+PTX", "sh");
    assert_in_order(&lines, &["CMAKE_CUDA_ARCHITECTURES=89\n", "TORCH_CUDA_ARCH_LIST='7.5 8.0+PTX'\n"]);
    assert_eq!(warnings, "");
    assert!(!with("TORCH_CUDA_ARCH_LIST", "7.5 8.0", "make").0.contains("TORCH_CUDA"));
    let (lines, warnings) = with("CUDAARCHS", "90", "powershell");
    assert_in_order(&lines, &["CMAKE_CUDA_ARCHITECTURES = '90'", "TORCH_CUDA_ARCH_LIST = '8.9'", "CUDAARCHS = '90'"]);
    assert_eq!(warnings.matches("CUDAARCHS is set to 90, which stays and has no code for sm_89").count(), 1);
    assert_in_order(&with("AMDGPU_TARGETS", "gfx90a gfx1036", "sh").0, &["GPU_TARGETS='gfx90a;gfx1036'"]);
    assert_in_order(&with("TORCH_CUDA_ARCH_LIST", "Pascal 7.0", "sh").1, &["may have no code for sm_89"]);
    assert_eq!(with("CUDAARCHS", "native", "sh").1, "");
    assert_in_order(&with("GPU_TARGETS", " ", "sh").0, &["GPU_TARGETS=gfx1036"]);
    for format in ["sh", "make", "cmake", "powershell"] {
        let (lines, warnings) = with("PYTORCH_ROCM_ARCH", "a'\"$(touch x)\n", format);
        assert!(!lines.contains("PYTORCH_ROCM_ARCH") && warnings.contains("no list"), "{lines}");
    }
}

#[test]
fn stated_gpus_are_built_for_and_held_to_this_machines_toolkit() {
    let scratch = Scratch::without_sysfs();
    scratch.write("cuda-13/version.txt", "CUDA Version 13.0.2");
    let env = |gpus: &str| scratch.whichgpu(&["env", "--gpu", gpus]).env("CUDA_HOME", scratch.path("cuda-13")).run();
    let ran = env("H100,8.6,Arc B580").succeeds();
    assert_in_order(
        &ran.stdout,
        &["GPU_ARCH=sm_90", "CUDAARCHS='90;86'", "CUDA_COMPUTE_CAP=86", "XPU_ARCH_LIST=bmg-g21"],
    );
    assert_eq!(ran.stderr, "");
    assert_in_order(&env("V100").succeeds().stderr, &["CUDA 13.0.2 cannot build for sm_70", "CUDA 12.9 or older"]);
    assert_in_order(&env("sm_107").succeeds().stderr, &["cannot build for sm_107", "CUDA 13.4 or newer"]);
    let chosen = scratch
        .whichgpu(&["env", "--gpu=H100", "--env=CUDAARCHS=70;90"])
        .env("CUDA_HOME", scratch.path("cuda-13"))
        .run();
    assert_in_order(&chosen.stderr, &["cannot build for sm_70"]);
    scratch.tool("nvcc", "Cuda compilation tools, release 12.4, V12.4.131\n");
    assert_in_order(
        &scratch.whichgpu(&["env", "--gpu=B200"]).run().stderr,
        &["CUDA 12.4 cannot build for sm_100 (nvcc)"],
    );
    assert_in_order(&env("sm_860").succeeds().stderr, &["did you mean sm_86?"]);
}

fn with_example_drop_in(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "config/policy.d/example.toml",
        std::fs::read(repository(&format!("examples/policy.d/{name}.toml"))).unwrap(),
    );
    scratch
}

#[test]
fn the_example_drop_in_puts_amd_smi_first() {
    let scratch = with_example_drop_in("amd-smi-first");
    for (name, source) in [("eight-mi300x", "amd-smi"), ("renoir-reported-as-90002", "kfd"), ("b200", "nvidia-smi")] {
        assert_eq!(
            scratch.whichgpu(&["--json", "--from", &machine(name)]).run().succeeds().json()["gpus"][0]["source"],
            source
        );
    }
}

#[test]
fn the_example_drop_in_makes_a_hard_override() {
    let scratch = with_example_drop_in("hard-override");
    for (name, detected) in [("eight-mi300x", "gfx942\n"), ("b200", "sm_100\n")] {
        let ask = |value: &str| {
            scratch.whichgpu(&["arch", "--from", &machine(name), "--env", &format!("FORCE_GPU_ARCH={value}")]).run()
        };
        ask("").prints(detected);
        ask("gfx1151").prints("gfx1151\n");
        ask("sm_75").prints("sm_75\n");
        ask("942").prints_and_warns(detected, &["FORCE_GPU_ARCH"]);
    }
}
