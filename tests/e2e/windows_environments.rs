//! An environment for Windows is judged by Windows's rules on any host.

use crate::gpu_files::*;
use crate::installed::*;
use crate::support::*;
use crate::targets::targets;

fn environment(cudart: &str, exports: &[&str]) -> Env {
    let env = Env { site: "env/Lib/site-packages", ..Env::new() };
    let core = dll(&[80], &[("CUDART64_12.DLL", &[]), ("KERNEL32.dll", &["Sleep"])], exports);
    env.install_files(
        "torch 2.8.0+cu128",
        &[("torch/lib/torch_cuda.dll", core), ("torch/lib/cudart64_12.dll", dll(&[], &[], &[]))],
    );
    let extension =
        dll(&[80], &[("torch_cuda.dll", &["?zeros@at@@YAXXZ"]), (cudart, &[]), ("python311.dll", &["Py_Init"])], &[]);
    env.install_files("acme 1.0", &[("acme/_C.pyd", extension)]);
    env
}

#[test]
fn a_dll_is_found_in_any_case_and_through_torch() {
    environment("cudart64_12.dll", &["?zeros@at@@YAXXZ"]).assert_is_healthy(&[]);
}

#[test]
fn a_missing_dll_and_a_missing_export_are_blamed_on_the_extension() {
    assert_eq!(environment("cudart64_110.dll", &["?zeros@at@@YAXXZ"]).problems(&[]), ["error missing-library acme"]);
    assert_eq!(environment("cudart64_12.dll", &["?ones@at@@YAXXZ"]).problems(&[]), ["error missing-symbol acme"]);
}

#[test]
fn the_last_of_many_dlls_is_looked_for_or_the_file_is_refused() {
    let needing = |count| {
        let mut needs: Vec<(&str, &[&str])> = vec![("KERNEL32.dll", &[]); count];
        needs.push(("cudart64_110.dll", &[]));
        dll(&[80], &needs, &[])
    };
    let env = environment("cudart64_12.dll", &["?zeros@at@@YAXXZ"]);
    env.install_files("other 1.0", &[("other/_C.pyd", needing(300))]);
    assert_eq!(env.problems(&[]), ["error missing-library other"]);
    targets(&needing(4096), &[]).fails(2, &["more libraries than the limit of 4096"]);
}

#[test]
fn a_machine_with_linux_is_the_wrong_platform() {
    let env = environment("cudart64_12.dll", &["?zeros@at@@YAXXZ"]);
    let problems = env.problems(&[&format!("--from={}", machine("amd-igpu-beside-nvidia")), "--vendor=nvidia"]);
    assert_eq!(problems, ["error wrong-platform acme", "error wrong-platform torch"]);
}
