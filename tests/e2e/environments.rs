//! `whichgpu check` on environments for Linux: each fault, and each thing that only looks like one.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::gpu_files::*;
use crate::installed::*;
use crate::support::*;

const WHEELS: &str = "$ORIGIN/../../nvidia/cu13/lib:$ORIGIN/../../nvidia/nccl/lib:$ORIGIN";
const ZEROS: &str = "_ZN2at5zerosEv";

/// torch for CUDA 13 with its wheels, laid out as the real ones are.
fn with_torch(version: &str) -> Env {
    let env = Env::new();
    let toolkit = "libcudart.so.13 libcusparse.so.12 libnccl.so.2";
    let torch = [
        lib("torch/lib/libtorch_global_deps.so").needs(toolkit).rpath(WHEELS),
        lib("torch/lib/libtorch_cpu.so").defines(&format!("{ZEROS} _ZN2at4onesEv")),
        lib("torch/lib/libtorch_cuda.so").code(&[75, 80, 90]).needs(toolkit).calls("ncclSend ncclShrink").rpath(WHEELS),
        lib("torch/_C.cpython-311.so").needs("libtorch_cuda.so libtorch_cpu.so").calls("PyInit").rpath("$ORIGIN/lib"),
    ];
    env.install(&format!("torch {version} cuda-toolkit==13.0.2 nvidia-nccl-cu13==2.28.9"), &torch);
    env.install("nvidia-cuda-runtime 13.0.96", &[lib("nvidia/cu13/lib/libcudart.so.13")]);
    let cusparse = lib("nvidia/cu13/lib/libcusparse.so.12").code(&[75, 80, 90]).needs("libnvJitLink.so.13");
    env.install("nvidia-cusparse 12.6.3", &[cusparse.calls("nvJitLinkCreate nvJitLinkVersion").runpath("$ORIGIN")]);
    env.install(
        "nvidia-nvjitlink 13.0.88",
        &[lib("nvidia/cu13/lib/libnvJitLink.so.13").defines("nvJitLinkCreate nvJitLinkVersion")],
    );
    env.install("nvidia-nccl-cu13 2.28.9", &[lib("nvidia/nccl/lib/libnccl.so.2").defines("ncclSend ncclShrink")]);
    env
}

/// It has no search path, and relies on torch being imported first.
fn extension(needs: &str) -> Lib {
    lib("acme/_C.so").code(&[80, 90]).needs(&format!("libtorch_cpu.so {needs}")).calls(ZEROS)
}

#[test]
fn a_healthy_environment_gets_two_lines() {
    let env = with_torch("2.11.0");
    env.install("acme 1.0", &[extension("libcudart.so.13"), lib("acme/libacme_video.so").needs("libavcodec.so.58")]);
    env.install("numbers 2.0", &[lib("numbers/_core.so").needs("libnowhere.so.1").calls("undefined")]);
    env.install("mpi 5.0", &[lib("mpi/libmpi_cuda_plugin.so").needs("libcudart.so.11.0")]);
    let lines =
        "sm_80, driver 580.65.06. env has 8 packages, 6 for the GPU.\nyes: torch 2.11.0, acme 1.0 and 4 more.\n";
    env.check(&["--strict"]).prints(lines);
}

#[test]
fn a_package_on_pythons_path_hides_the_environments_own() {
    let mut env = with_torch("2.11.0");
    env.install("acme 1.0", &[extension("libcudart.so.13")]);
    env.site = "modules";
    env.install("acme 0.9", &[extension("libcudart.so.12")]);
    env.scratch.write("modules/acme-0.9.dist-info/INSTALLER", "pip\n");
    env.scratch.write("project/old.so", extension("libcudart.so.12").build());
    env.assert_is_healthy(&["--env=PYTHONPATH=project:missing", "--env=VIRTUAL_ENV=env"]);
    env.assert_is_healthy(&["--env=PYTHONPATH=modules", "--env=VIRTUAL_ENV=project"]);
    let flags = ["--env=PYTHONPATH=project:modules", "--env=VIRTUAL_ENV=env"];
    assert_eq!(env.problems(&flags), ["error missing-library acme"]);
    assert_in_order(&env.check(&flags).stdout, &["PYTHONPATH comes first, and has acme 0.9.", "no: acme 0.9"]);
}

#[test]
fn a_bare_check_takes_the_active_environment_or_else_the_one_here() {
    let env = with_torch("2.11.0");
    let bare = || env.scratch.whichgpu(&["check", "--gpu=sm_80"]);
    bare().run().fails(2, &["no virtual or conda environment is active", "hint"]);
    for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
        assert_in_order(&bare().env(variable, "env").run().succeeds().stdout, &["env has 5 packages"]);
    }
    fs::rename(env.scratch.path("env"), env.scratch.path(".venv")).unwrap();
    assert_in_order(&bare().run().succeeds().stdout, &[".venv has 5 packages"]);
}

#[test]
fn an_extension_for_another_cuda_is_blamed_first_with_its_cure() {
    let env = with_torch("2.11.0");
    env.install("acme 1.0", &[extension("libcudart.so.12")]);
    let fault = "no: acme 1.0 needs libcudart.so.12, and nothing here provides it. torch 2.11.0 brought CUDA 13.\n  Install the acme";
    assert_in_order(&env.check(&[]).stdout, &[fault, "yes: torch 2.11.0"]);
    let answer = env.check(&["--json"]).json();
    assert_eq!((&answer["problems"][0]["file"], &answer["runs"]), (&json!("acme/_C.so"), &json!(false)));
    assert_eq!(
        answer["needs"],
        json!([{"library": "libcudart.so.12", "package": "nvidia-cuda-runtime-cu12", "optional": false}])
    );
}

#[test]
fn an_extension_for_another_torch_lacks_a_symbol() {
    let env = with_torch("2.11.0");
    env.install("acme 1.0", &[extension("").calls(&format!("{ZEROS} _ZN2at3oldEv PyLong_FromLong"))]);
    assert_eq!(env.problems(&[]), ["error missing-symbol acme"]);
    assert_in_order(&env.check(&[]).stdout, &["libtorch_cpu.so lacks _ZN2at3oldEv.", "built for torch 2.11.0"]);
}

#[test]
fn an_old_library_first_on_the_path_wins_unless_the_package_preloads_its_own() {
    for (version, expected) in [("2.5.1", vec!["error missing-symbol torch"]), ("2.11.0", vec![])] {
        let env = with_torch(version);
        // Under 2.11.0 only the preloading loads cuSPARSE, as the real one's first library does not.
        if expected.is_empty() {
            env.scratch
                .write(&format!("{SITE}/torch/lib/libtorch_global_deps.so"), lib("libtorch_global_deps.so").build());
            fs::remove_file(env.path("torch-2.11.0.dist-info/RECORD")).unwrap();
        }
        env.scratch.write("old/libnvJitLink.so.13", lib("libnvJitLink.so.13").defines("nvJitLinkCreate").build());
        // RPATH comes before the variable, so this one is harmless.
        env.scratch.write("old/libnccl.so.2", lib("libnccl.so.2").defines("ncclSend").build());
        assert_eq!(env.problems(&["--env", &format!("LD_LIBRARY_PATH={}", env.scratch.path("old"))]), expected);
    }
}

#[test]
fn a_package_that_overwrites_anothers_library_is_blamed_and_the_other_gets_no_yes() {
    let env = with_torch("2.11.0");
    env.install("nvidia-nccl-cu12 2.19.3", &[lib("nvidia/nccl/lib/libnccl.so.2").defines("ncclSend").code(&[80])]);
    assert_eq!(env.problems(&[]), ["error overwritten-file nvidia-nccl-cu12", "error missing-symbol nvidia-nccl-cu12"]);
    assert!(!env.check(&[]).stdout.contains("yes: torch"));
}

#[test]
fn a_leftover_toolkit_does_no_harm_though_its_code_does_not_load() {
    let env = with_torch("2.11.0");
    env.install("nvidia-cublas-cu12 12.1.3", &[lib("nvidia/cublas/lib/libcublas.so.12").code(&[60, 70])]);
    env.assert_is_healthy(&[]);
}

#[test]
fn a_file_that_is_gone_or_cut_is_its_owners_fault() {
    let env = with_torch("2.11.0");
    let path = env.path("nvidia/cu13/lib/libcusparse.so.12");
    let whole = fs::read(&path).unwrap();
    for kept in [whole.len() / 2, 0] {
        fs::write(&path, &whole[..kept]).unwrap();
        assert_eq!(env.problems(&[]), ["error damaged-file nvidia-cusparse"]);
        env.scratch.whichgpu(&["targets", "env"]).run().fails(2, &["nvidia-cusparse", "cut short"]);
    }
    fs::write(&path, [&whole[..], b"patched"].concat()).unwrap();
    assert_eq!(env.problems(&[]), ["warning damaged-file nvidia-cusparse"]);
    fs::remove_file(&path).unwrap();
    assert_eq!(env.problems(&[]), ["error missing-library nvidia-cusparse"]);
}

#[test]
fn the_package_without_code_for_the_gpu_is_named_with_a_build_to_install() {
    let env = with_torch("2.11.0");
    env.install("acme 1.0", &[extension("libcudart.so.13")]);
    assert_eq!(env.problems(&["--gpu=sm_75"]), ["error no-code acme"]);
    assert_in_order(
        &env.check(&["--gpu=sm_75"]).stdout,
        &["does not run on sm_75, because of _C.so", "Install a build that has code for sm_75"],
    );
    assert!(env.problems(&["--gpu=sm_80", "--driver=550.54.15"]).contains(&"error old-driver torch".into()));
}

#[test]
fn the_cure_for_torch_is_a_command_that_keeps_its_release_and_its_companions() {
    let env = with_torch("2.11.0");
    env.install("torchvision 0.26.0+cu130", &[lib("torchvision/_C.so").code(&[75, 80, 90])]);
    env.install("acme 1.0", &[extension("")]);
    let cures = |gpu: &str, driver: &str| {
        let answer = env.check(&["--json", "--gpu", gpu, "--driver", driver]).json();
        let cure =
            |problem: &serde_json::Value| format!("{}: {}\n", problem["package"], problem["cure"].as_str().unwrap());
        String::from_iter(answer["problems"].as_array().unwrap().iter().map(cure))
    };
    let on_pascal = cures("GTX 1080", "580.65.06");
    let command = "`uv pip install --force-reinstall torch==2.11.0 torchvision==0.26.0 --index-url \
                   https://download.pytorch.org/whl/cu126`";
    assert_eq!((on_pascal.matches(command).count(), on_pascal.lines().count()), (2, 3), "{on_pascal}");
    assert!(!on_pascal.contains("ARCH"), "{on_pascal}");
    assert_in_order(&cures("A100", "550.54.15"), &["CUDA 11.0 to 12.9", "cu128"]);
    env.install("pip 25.0", &[]);
    assert_in_order(
        &cures("K80", "470.256.02"),
        &["`pip install --force-reinstall \"torch>=2.0,<2.8\" torchvision ", "cu118"],
    );
}

#[test]
fn bitsandbytes_takes_the_library_for_torchs_release() {
    let libraries = |releases: [&str; 2]| {
        releases.map(|release| {
            lib(&format!("bitsandbytes/libbitsandbytes_cuda{release}.so"))
                .code(&[80])
                .needs(&format!("libcudart.so.{}", &release[..2]))
        })
    };
    with_torch("2.11.0").install("bitsandbytes 0.51.0", &libraries(["128", "132"])).assert_is_healthy(&[]);
    let env = with_torch("2.11.0");
    assert_eq!(
        env.install("bitsandbytes 0.46.1", &libraries(["128", "132"])).problems(&[]),
        ["error missing-library bitsandbytes"]
    );
}

#[test]
fn of_an_unknown_packages_alternatives_one_must_find_its_libraries_and_have_the_code() {
    let one = |release: u32, capability| {
        lib(&format!("acme/cu{release}/_C.so")).code(&[capability]).needs(&format!("libcudart.so.{release}"))
    };
    with_torch("2.11.0").install("acme 1.0 torch", &[one(12, 80), one(13, 80)]).assert_is_healthy(&[]);
    assert_eq!(
        with_torch("2.11.0").install("acme 1.0 torch", &[one(12, 80), one(13, 90)]).problems(&[]),
        ["error no-code acme"]
    );
}

#[test]
fn an_add_on_is_needed_only_if_the_packages_kernels_depend_on_it() {
    let core = lib("acme/_core.so").code(&[80]).needs("libcudart.so.13");
    let provider = lib("acme/libacme_trt.so").code(&[80]).needs("libnvinfer.so.10");
    with_torch("2.11.0").install("acme 1.0 torch", &[core, provider.clone()]).assert_is_healthy(&[]);
    assert_eq!(
        with_torch("2.11.0").install("acme 1.0 torch", &[provider]).problems(&[]),
        ["error missing-library acme"]
    );
}

#[test]
fn a_library_off_the_path_counts_by_what_is_known_of_the_package() {
    let with_row = |package: &str, row: &str| {
        let env = Env::new();
        env.install("nvidia-cublas 13.1.0", &[lib("nvidia/cu13/lib/libcublas.so.13")]);
        env.install(package, &[lib("acme/_C.so").code(&[80]).needs("libcublas.so.13")]);
        env.scratch.write("config/catalog.d/acme.toml", format!("[[package]]\nnames = ['acme']\n{row}"));
        env.problems(&[])
    };
    assert_eq!(with_row("acme 1.0", ""), ["warning missing-library acme"]);
    assert_eq!(with_row("acme 1.0 nvidia-cublas", ""), [""; 0]);
    assert_eq!(with_row("acme 1.0 nvidia-cublas", "finds = 'loader'"), ["error missing-library acme"]);
    assert_eq!(with_row("acme 1.0", "preloads = [['nvidia/*/libcublas.so.*']]"), [""; 0]);
    assert_eq!(with_row("acme 1.0", "finds = 'anywhere'\nopens = ['libcufft.so.12']"), ["error missing-library acme"]);
}

#[test]
fn the_builtins_of_another_nvrtc_are_preloaded_in_vain() {
    let env = with_torch("2.11.0");
    let nvrtc = |folder: &str, release: &str| {
        let major = &release[..2];
        [
            lib(&format!("nvidia/{folder}/lib/libnvrtc.so.{major}")),
            lib(&format!("nvidia/{folder}/lib/libnvrtc-builtins.so.{release}")),
        ]
    };
    env.install("nvidia-cuda-nvrtc 13.0.88", &nvrtc("cu13", "13.0"));
    env.scratch
        .write(&format!("{SITE}/torch/lib/libjit.so"), lib("libjit.so").needs("libnvrtc.so.13").rpath(WHEELS).build());
    fs::remove_file(env.path("torch-2.11.0.dist-info/RECORD")).unwrap();
    env.assert_is_healthy(&[]);
    env.install("nvidia-cuda-nvrtc-cu12 12.8.93", &nvrtc("cuda_nvrtc", "12.8"));
    assert_eq!(env.problems(&[]), ["error missing-library nvidia-cuda-nvrtc-cu12"]);
}

#[test]
fn a_compiler_that_is_here_must_know_the_gpu() {
    let env = Env::new();
    env.install("cupy-cuda12x 14.2.0", &[lib("cupy/_cub.so").code(&[80, 120]).needs("libcudart.so.12")]);
    env.install("nvidia-cuda-runtime-cu12 12.4.127", &[lib("nvidia/cuda_runtime/lib/libcudart.so.12")]);
    assert_eq!(env.problems(&[]), ["warning compiles-at-run-time cupy-cuda12x"]);
    env.install("nvidia-cuda-nvrtc-cu12 12.4.127", &[lib("nvidia/cuda_nvrtc/lib/libnvrtc.so.12")]);
    env.assert_is_healthy(&[]);
    assert_eq!(env.problems(&["--gpu=sm_120"]), ["error compiles-at-run-time cupy-cuda12x"]);
}

#[test]
fn a_build_for_the_cpu_is_a_warning_unless_that_is_usual() {
    let env = Env::new();
    env.install("numbers 2.0", &[lib("numbers/_core.so")]);
    assert_eq!(env.check(&[]).status, Some(3));
    env.install("torch 2.11.0+cpu", &[lib("torch/lib/libtorch_cpu.so")]);
    assert_eq!(env.problems(&[]), ["warning cpu-only torch"]);
    assert_eq!(env.check(&["--strict"]).status, Some(1));
    with_torch("2.11.0").install("onnxruntime 1.23.2", &[lib("onnxruntime/_state.so")]).assert_is_healthy(&[]);
}

#[test]
fn a_package_for_another_processor_is_blamed() {
    let env = with_torch("2.11.0");
    let foreign = patched(&extension("").build(), 18, &243_u16.to_le_bytes());
    assert_eq!(env.install_files("acme 1.0", &[("acme/_C.so", foreign)]).problems(&[]), ["error wrong-platform acme"]);
}

#[test]
fn a_machine_that_runs_nothing_is_blamed_and_not_the_packages() {
    let env = with_torch("2.11.0");
    let recording = format!("--from={}", machine("nvidia-version-mismatch"));
    assert_eq!(env.problems(&[&recording, "--driver=580.65.06"])[0], "error unusable-gpu -");
}

#[test]
fn condas_python_leads_a_wheel_to_condas_libraries() {
    let scratch = Scratch::new();
    let cublas = lib("libcublas.so.12").code(&[80]).build();
    let paths = json!([
        {"_path": "lib/libcublas.so.12.9", "path_type": "hardlink", "size_in_bytes": cublas.len()},
        {"_path": "lib/libcublas.so.12", "path_type": "softlink", "size_in_bytes": 1},
    ]);
    let record = json!({"build_number": 0, "name": "libcublas", "version": "12.9", "paths_data": {"paths": paths}});
    scratch.write("env/conda-meta/libcublas-12.9-0.json", record.to_string());
    scratch.write("env/lib/libcublas.so.12.9", cublas);
    scratch.link("env/lib/libcublas.so.12", "libcublas.so.12.9");
    scratch.link("env/lib/python3.1", "python3.11");
    let env = Env { scratch, site: SITE };
    env.install("ctranslate2 4.7.1", &[lib("ctranslate2/_ext.so").code(&[80])]);
    assert_eq!(env.problems(&[]), ["error missing-library ctranslate2"]);
    env.scratch.write("env/bin/python", lib("python").rpath("$ORIGIN/../lib").build());
    env.assert_is_healthy(&[]);
    assert_in_order(&env.check(&[]).stdout, &["2 packages, 2 for the GPU"]);
}

#[test]
fn the_bases_packages_and_an_editable_install_count_too() {
    let env = with_torch("2.11.0");
    fs::rename(env.scratch.path("env"), env.scratch.path("base")).unwrap();
    env.scratch.write(
        "env/pyvenv.cfg",
        format!("home = {}\ninclude-system-site-packages = true\n", env.scratch.path("base/bin")),
    );
    env.install("acme 1.0", &[]);
    let origin = json!({"url": format!("file://{}", env.scratch.path("source")), "dir_info": {"editable": true}});
    env.scratch.write(&format!("{SITE}/acme-1.0.dist-info/direct_url.json"), origin.to_string());
    env.scratch.write("source/acme/__init__.py", "");
    env.scratch.write("source/acme/_C.so", extension("libcudart.so.13").build());
    env.assert_is_healthy(&[]);
    assert_eq!(env.problems(&["--gpu=sm_75"]), ["error no-code acme"]);
}

#[test]
fn a_wheel_has_needs_and_no_missing_library() {
    let scratch = Scratch::new();
    let metadata = deflated("acme-1.0.dist-info/METADATA", b"Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n");
    scratch.write("a.whl", zip(&[deflated("acme/_C.so", &extension("libcublas.so.12 libm.so.6").build()), metadata]));
    let ran = scratch.whichgpu(&["check", "a.whl", "--gpu=sm_80"]).run().succeeds();
    assert_in_order(&ran.stdout, &["sm_80: yes.", "It needs libcublas.so.12 and libtorch_cpu.so from elsewhere."]);
}

#[test]
fn a_fleet_states_the_parts_once_for_like_gpus() {
    let env = with_torch("2.11.0");
    for (name, recording) in
        [("a", "container-with-one-of-eight-nvidia"), ("b", "container-with-one-of-eight-nvidia"), ("c", "b200")]
    {
        env.scratch.write(&format!("fleet/{name}.json"), fs::read(machine(recording)).unwrap());
    }
    let answer = env.check(&["--from=fleet", "--driver=580.65.06", "--json"]).json();
    let with_parts = answer["gpus"].as_array().unwrap().iter().filter(|gpu| gpu["parts"] != json!([])).count();
    assert_eq!((with_parts, &answer["gpus"][1]["same_as"], &answer["failing_machines"]), (2, &json!(0), &json!(["c"])));
}

#[test]
fn rust_gets_the_same_problems() {
    let env = with_torch("2.11.0");
    env.install("acme 1.0", &[extension("libcudart.so.12")]);
    let mut options = options();
    options.gpus = vec!["sm_80".parse().unwrap()];
    let check = whichgpu::check_paths(&[Path::new(&env.scratch.path("env"))], &options).unwrap();
    assert_eq!(
        (check.problems[0].code, check.problems[0].package.as_deref()),
        (whichgpu::ProblemCode::MissingLibrary, Some("acme"))
    );
    let scanned = whichgpu::scan(env.scratch.path("env"), &options).unwrap();
    assert_eq!(whichgpu::check(&scanned, &options).unwrap().problems, check.problems);
}

#[test]
fn an_extension_that_no_record_lists_is_judged_too() {
    let homemade = lib("_C.so").code(&[90]).build();
    let places = [("ops-0.1-py3.11.egg/ops/_C.so", "ops"), ("amp_C.cpython-311.so", "amp_C"), ("ops/_C.so", "ops")];
    for (path, name) in places {
        let env = Env::new();
        env.scratch.write(&format!("{SITE}/{path}"), &homemade);
        assert_eq!(env.problems(&[]), [format!("error no-code {name}")]);
    }
    let env = Env::new();
    env.scratch.write("source/ops_cuda.cpython-311.so", &homemade);
    env.scratch.write(&format!("{SITE}/ops.egg-link"), env.scratch.path("source") + "\n.");
    assert_eq!(env.problems(&[]), ["error no-code ops"]);
}

#[test]
fn a_prefix_is_judged_with_its_other_libraries() {
    let env = with_torch("2.11.0");
    fs::remove_file(env.scratch.path("env/pyvenv.cfg")).unwrap();
    env.assert_is_healthy(&[]);
    env.scratch.write("env/bin/engine-1.2", lib("engine").code(&[90]).build());
    assert_eq!(env.problems(&[]), [format!("error no-code {}", env.scratch.path("env/bin"))]);
}

#[test]
fn a_library_of_a_required_package_is_taken_to_be_preloaded() {
    let env = Env::new();
    env.install("logger 1.0", &[lib("logger/lib64/liblogger.so")]);
    env.install("acme 1.0 logger", &[lib("acme/_C.so").code(&[80]).needs("liblogger.so")]).assert_is_healthy(&[]);
    env.install("other 1.0", &[lib("other/_C.so").code(&[80]).needs("liblogger.so")]);
    assert_eq!(env.problems(&[]), ["error missing-library other"]);
}

#[test]
fn a_requirement_counts_after_a_licence_of_any_length() {
    let env = Env::new();
    env.install("logger 1.0", &[lib("logger/lib64/liblogger.so")]);
    env.install("acme 1.0", &[lib("acme/_C.so").code(&[80]).needs("liblogger.so")]);
    let licence = "        and so on\n".repeat(20_000);
    let metadata = format!("Name: acme\nVersion: 1.0\nLicense: Long\n{licence}Requires-Dist: logger\n");
    fs::write(env.path("acme-1.0.dist-info/METADATA"), metadata).unwrap();
    env.assert_is_healthy(&[]);
}

#[test]
fn a_library_for_each_release_of_ffmpeg_needs_none_of_them() {
    let cores = [6, 7]
        .map(|major| lib(&format!("acme/libcore{major}.so")).code(&[80]).needs(&format!("libavutil.so.9{major}")));
    Env::new().install("acme 1.0", &cores).assert_is_healthy(&[]);
    let [sound, broken] = cores;
    assert_eq!(
        Env::new().install("acme 1.0", &[sound, broken.needs("libcudart.so.12")]).problems(&[]),
        ["error missing-library acme"]
    );
}

#[test]
fn a_private_copy_serves_neither_under_its_soname_nor_another_package() {
    let env = with_torch("2.11.0");
    let copy = ("acme.libs/libcudart.e8e8b82a.so.12", lib("libcudart.so.12").build());
    env.install_files("acme 1.0", &[("acme/_C.so", extension("libcudart.so.12").build()), copy]);
    assert_eq!(env.problems(&[]), ["error missing-library acme"]);

    let env = Env::new();
    env.install("one 1.0", &[lib("one/_C.so").code(&[80]).needs("libcudnn.so.9"), lib("one/libcudnn.so.9")]);
    env.install("onnxruntime-gpu 1.23.2", &[lib("onnxruntime/libprovider.so").code(&[80]).needs("libcudnn.so.9")]);
    assert_eq!(env.problems(&[]), ["error missing-library onnxruntime-gpu"]);
}

#[test]
fn a_version_that_a_system_library_lacks_is_missing_too() {
    let env = Env::new();
    let link = |output: &str, source: &str, more: &[&str]| {
        env.scratch.write("a.c", source);
        env.scratch.system("cc", &["-shared", "-fPIC", "-nostdlib", "-o", output, "a.c"]).args(more).run().succeeds();
    };
    let runtime = |version: &str| {
        env.scratch.write("versions", format!("{version} {{ global: *; }};"));
        link("libruntime.so.6", "void wait_for(void) {}", &["-Wl,-soname,libruntime.so.6,--version-script=versions"]);
    };
    runtime("RUNTIME_30");
    let code = Vec::from_iter(fatbin(&[cubin_entry(80, 0)]).iter().map(u8::to_string)).join(",");
    let source = format!(
        "__attribute__((section(\".nv_fatbin\"))) const unsigned char code[] = {{{code}}}; void wait_for(void); void f(void) {{ wait_for(); }}"
    );
    link("_C.so", &source, &["libruntime.so.6"]);
    env.install_files("acme 1.0", &[("acme/_C.so", fs::read(env.scratch.path("_C.so")).unwrap())]);
    let path = format!("--env=LD_LIBRARY_PATH={}", env.scratch.path(""));
    env.assert_is_healthy(&[&path]);
    runtime("RUNTIME_29");
    assert_in_order(&env.check(&[&path]).stdout, &["no: acme 1.0 would load", "which lacks RUNTIME_30."]);
}

#[test]
fn a_library_that_torch_pins_is_not_blamed_for_anothers_wishes() {
    let env = with_torch("2.11.0");
    env.install("acme 1.0", &[extension("libnccl.so.2").calls("ncclSend ncclNew")]);
    assert_eq!(env.problems(&[]), ["error missing-symbol acme"]);
    assert_in_order(&env.check(&[]).stdout, &["yes: torch"]);
}

#[test]
fn the_wheels_that_came_with_torch_do_not_repeat_its_fault() {
    assert_eq!(with_torch("2.11.0").problems(&["--gpu=sm_61"]), ["error no-code torch"]);
}

#[test]
fn a_build_for_the_cpu_stays_one_beside_the_wheels_that_another_system_requires() {
    let env = Env::new();
    env.install("nvidia-cuda-runtime-cu12 12.8.90", &[lib("nvidia/cuda_runtime/lib/libcudart.so.12")]);
    env.install("torch 2.8.0 nvidia-cuda-runtime-cu12", &[lib("torch/lib/libtorch_cpu.so")]);
    assert_in_order(&env.check(&[]).stdout, &["on the CPU alone: torch 2.8.0."]);
}

#[test]
fn the_only_extension_that_leads_to_the_kernels_must_load() {
    let kernels = lib("acme/libk.so").code(&[80]);
    let binding = |needs: &str| lib("acme/_C.so").needs(needs).rpath("$ORIGIN");
    for members in
        [[binding("libk.so libnvinfer.so.10"), kernels.clone()], [binding("libmpi.so.940").code(&[80]), kernels]]
    {
        assert_eq!(Env::new().install("acme 1.0", &members).problems(&[]), ["error missing-library acme"]);
    }
    let series = [80, 90].map(|one| lib(&format!("acme/k_sm{one}.so")).code(&[one]).needs("libmpi.so.940"));
    assert_eq!(Env::new().install("acme 1.0", &series).problems(&[]), ["error missing-library acme"]);
}

#[test]
fn a_package_without_kernels_needs_a_driver_for_its_runtime() {
    let env = Env::new();
    env.install("nvidia-cuda-runtime 13.0.96", &[lib("nvidia/cu13/lib/libcudart.so.13")]);
    env.install("acme 1.0 nvidia-cuda-runtime", &[lib("acme/_C.so").needs("libcudart.so.13")]).assert_is_healthy(&[]);
    assert_eq!(env.problems(&["--gpu=sm_80", "--driver=535.183.01"]), ["error old-driver acme"]);
}

#[test]
fn a_package_that_has_lost_its_only_gpu_file_is_still_blamed() {
    let with_acme = || {
        let env = with_torch("2.11.0");
        env.install("acme-gpu 1.0", &[lib("acme/_C.so").code(&[80])]);
        env
    };
    assert_eq!(
        with_acme().install("acme 1.0", &[lib("acme/_C.so").defines("a b c")]).problems(&[]),
        ["error overwritten-file acme"]
    );
    let env = with_acme();
    fs::remove_file(env.path("acme/_C.so")).unwrap();
    assert_eq!(env.problems(&[]), ["error damaged-file acme-gpu"]);
    let env = with_torch("2.11.0");
    env.install("vision 1.0", &[lib("cv/_cv.so")])
        .install("vision-headless 1.0", &[lib("cv/_cv.so").defines("a")])
        .assert_is_healthy(&[]);
}

#[test]
fn no_package_gets_a_yes_while_one_that_it_loads_fails() {
    let env = with_torch("2.11.0");
    env.install("acme 1.0", &[extension("libtorch_cuda.so").code(&[61])]);
    assert!(!env.check(&["--gpu=sm_61"]).stdout.contains("yes"));
    fs::remove_file(env.path("nvidia/nccl/lib/libnccl.so.2")).unwrap();
    assert!(!env.check(&[]).stdout.contains("yes: torch"));
}

#[test]
fn a_packages_program_is_judged_and_its_scripts_are_not() {
    let env = Env::new();
    let program = lib("server").code(&[90]).build();
    env.install_files("app 1.0", &[("app/bin/server", program), ("app/bin/start", vec![b'#'; 5000])]);
    fs::write(env.path("app/bin/start"), "rewritten").unwrap();
    assert_eq!(env.problems(&[]), ["error no-code app"]);
}

#[test]
fn only_the_builds_for_this_python_and_this_torch_count() {
    let (sound, broken) = (extension("libcudart.so.13"), extension("libcudart.so.11.0"));
    let by_python = [("acme/_C.cpython-310.so", broken.build()), ("acme/_C.cpython-311.so", sound.build())];
    with_torch("2.11.0").install_files("acme 1.0", &by_python).assert_is_healthy(&[]);
    let older = extension("").calls(&format!("{ZEROS} _ZN2at3oldEv"));
    let by_torch = [("acme/torch211/_C.so", sound.build()), ("acme/torch28/_C.so", older.build())];
    with_torch("2.11.0").install_files("acme 1.0", &by_torch).assert_is_healthy(&[]);
}

#[test]
fn each_fault_names_its_environment_and_its_machines() {
    let env = with_torch("2.11.0");
    fs::rename(env.scratch.path("env"), env.scratch.path("other")).unwrap();
    env.scratch.write("env/pyvenv.cfg", "");
    env.install("acme 1.0", &[lib("acme/_C.so").code(&[90])]);
    assert_in_order(&env.check(&["other"]).stdout, &["no: acme 1.0 in env does not run", "yes: torch 2.11.0 in other"]);
    let fleet = ["b200", "container-with-one-of-eight-nvidia"].map(|name| format!("--from={}", machine(name)));
    assert_in_order(&env.check(&[&fleet[0], &fleet[1]]).stdout, &["does not run on sm_100", "\n  On b200.\n"]);
}
