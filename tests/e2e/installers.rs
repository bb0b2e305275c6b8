//! `pick --package`, and `env` in the formats of installers. `packaging/check_installers.py` gives those to real ones.

use crate::support::*;

#[test]
fn one_line_picks_pytorch_on_every_kind_of_machine() {
    let torch = |name: &str| on(name, &["pick", "--package=torch==2.11.0", "--ignore-masks", "--default=cpu"]);
    let picks = [
        ("b200", "cu130"),
        ("gb10", "cu130"),
        ("small-geforce-before-large", "cu126"),
        ("eight-mi300x", "rocm7.2"),
        ("empty-mask", "rocm7.2"),
        ("intel-arc", "xpu"),
        ("apple-m3", "cpu"),
        ("server-with-aspeed-bmc", "cpu"),
    ];
    for (name, build) in picks {
        torch(name).prints(&format!("{build}\n"));
    }
    torch("dropped-radeon-beside-geforce").prints_and_warns("cu128\n", &["not surely on gfx803"]);
    torch("ryzen-igpu-before-radeon").prints_and_warns("rocm7.2\n", &["runs only under a mask"]);
    torch("nvidia-driver-470").prints_and_warns("cpu\n", &["no build runs", "cu118 of \"torch>=2.0,<2.8\""]);
    torch("windows-ryzen-igpu-before-radeon").prints_and_warns("cpu\n", &["no build runs"]);
    on("empty-mask", &["pick", "--package=torch"]).fails(1, &["hidden"]);
}

#[test]
fn a_later_release_could_not_be_told_unless_there_is_no_gpu() {
    on("b200", &["pick", "--package=torch==99.0"]).fails(3, &["the catalog does not say"]);
    on("server-with-aspeed-bmc", &["pick", "--package=torch==99.0"]).fails(1, &["no GPU"]);
    on("b200", &["pick", "--package=numpy"]).fails(2, &["no builds of numpy", "torch"]);
}

#[test]
fn a_gpu_that_comes_with_arm_gets_its_builds() {
    let words = ["pick", "--package=torch==2.8.0", "--gpu=gh200", "--driver=580.65"];
    Scratch::new().whichgpu(&words).run().prints("cu129\n");
}

#[test]
fn a_fleet_gets_one_build_unless_its_platforms_differ() {
    let with = |other: &str, flags: &[&str]| {
        on("b200", &[&["pick", "--package=torch==2.11.0", "--from", &machine(other)], flags].concat())
    };
    with("dropped-radeon-beside-geforce", &["--vendor=nvidia"]).prints("cu128\n");
    with("gb10", &[]).fails(2, &["--platform"]);
    with("gb10", &["--platform=linux-aarch64"]).prints("cu130\n");
}

#[test]
fn a_candidate_may_name_a_vendor_whose_architectures_are_not_known() {
    on("cards-of-smaller-vendors", &["pick", "cuda=sm_80", "maca=metax"]).prints("maca\n");
    on("apple-m3", &["pick", "xpu=intel", "old=apple-m1", "mps=apple"]).prints("mps\n");
    on("intel-arc", &["pick", "max=intel/pvc", "arc=bmg"]).prints("arc\n");
}

#[test]
fn conda_gets_the_oldest_gpu_and_driver_and_keeps_what_is_set() {
    let conda = ["env", "--format=conda"];
    on("small-geforce-before-large", &conda).prints("CONDA_OVERRIDE_CUDA=12.9\nCONDA_OVERRIDE_CUDA_ARCH=6.1\n");
    on("b200", &["env", "--format=conda", "--from", &machine("nvidia-driver-470")])
        .prints("CONDA_OVERRIDE_CUDA=11.4\nCONDA_OVERRIDE_CUDA_ARCH=7.0\n");
    on("one-radeon", &conda).prints("CONDA_OVERRIDE_AMDGPU=0\nCONDA_OVERRIDE_AMDGPU_ARCH=11.0.0\n");
    on("b200", &["env", "--format=conda", "--env=CONDA_OVERRIDE_CUDA="])
        .prints_and_warns("CONDA_OVERRIDE_CUDA=\nCONDA_OVERRIDE_CUDA_ARCH=10.0\n", &["stays", "13.0"]);
    let stated = Scratch::new().whichgpu(&["env", "--format=conda", "--gpu=H100"]).run();
    stated.prints_and_warns("CONDA_OVERRIDE_CUDA_ARCH=9.0\n", &["--driver"]);
}

#[test]
fn spack_gets_one_vendors_variants() {
    on("small-geforce-before-large", &["env", "--format=spack"]).prints("+cuda cuda_arch=61,89\n");
    on("unlike-amd-cards-through-amd-smi", &["env", "--format=spack"]).prints("+rocm amdgpu_target=gfx1100,gfx90a\n");
    on("amd-igpu-beside-nvidia", &["env", "--format=spack", "--all"])
        .prints_and_warns("+cuda cuda_arch=89\n", &["amd"]);
    on("b200", &["env", "--format=spack", "--select"]).fails(2, &["--select"]);
}

#[test]
fn wheel_variants_are_toml_with_all_the_code_that_loads() {
    let variants = |gpus: &str| -> toml::Table {
        let flags = ["env", "--format=wheel-variants", "--driver=570.26", "--gpu", gpus];
        Scratch::new().whichgpu(&flags).run().succeeds().stdout.parse().unwrap()
    };
    let words = |list: &toml::Value| {
        Vec::from_iter(list.as_array().unwrap().iter().map(|word| word.as_str().unwrap())).join(" ")
    };
    let all = variants("T4,RTX 4090,gfx1100,lnl-m");
    assert!(words(&all["nvidia"]["sm_arch"]).starts_with("89_real 86_real 80_real 89_virtual "));
    assert_in_order(&words(&all["nvidia"]["sm_arch"]), &["80_virtual", "50_virtual"]);
    assert!(words(&all["nvidia"]["cuda_version_lower_bound"]).starts_with("12.8 12.7 "));
    assert!(words(&all["nvidia"]["cuda_version_upper_bound"]).ends_with(" 12.10 12.9"));
    assert_eq!([words(&all["amd"]["gfx_arch"]), words(&all["intel"]["device_ip"])], ["gfx1100", "20.4.4 20.1.0"]);
    assert!(words(&variants("Orin")["nvidia"]["sm_arch"]).starts_with("87_real 87_virtual"));
}

fn pick_torch(flags: &str) -> Ran {
    Scratch::new().whichgpu(&["pick", "--package=torch"]).args(flags.split(' ')).run()
}

#[test]
fn an_earlier_release_that_runs_on_every_gpu_is_named_and_not_picked() {
    let ran = pick_torch("--gpu=V100 --gpu=5090 --driver=580.65.06");
    ran.prints_and_warns("cu126\n", &["cu128 of \"torch>=2.8,<2.11\" runs on every GPU"]);
}

#[test]
fn a_cure_is_one_that_would_do() {
    pick_torch("--gpu=5090 --driver=550.54.14").fails(1, &["cu132", "Update it to 580", "cu130", "Update it to 580"]);
    pick_torch("--gpu=H100 --driver=470.82.01").fails(1, &["cu126", "Update it to 525"]);
    pick_torch("--gpu=4090 --driver=580.65.06 --runtime=rocm-7.2").fails(1, &["a runtime from the GPU's own vendor"]);
}
