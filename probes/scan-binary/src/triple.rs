//! How clang names what an entry is for: a triple such as `amdgcn-amd-amdhsa`, and mostly a processor beside it.

use whichgpu_scanner::{Failure, File};

use crate::{code_object, elf};

/// OpenMP and SYCL also offload to processors, and to Intel's GPUs and FPGAs. Their triples start so.
const OTHER_DEVICES: [&str; 20] = [
    "aarch64",
    "amd64",
    "arm",
    "fpga",
    "hexagon",
    "i386",
    "i486",
    "i586",
    "i686",
    "intel_gpu",
    "loongarch",
    "mips",
    "native_cpu",
    "powerpc",
    "ppc",
    "riscv",
    "s390x",
    "sparc",
    "systemz",
    "x86_64",
];
/// What may stand between a triple's system and the processor in an id.
const ENVIRONMENTS: [&str; 2] = ["unknown", "llvm"];

/// `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`. None for an entry that is the host's, or another vendor's.
pub fn target_of_id(id: &[u8], code: Option<File>) -> Result<Option<String>, Failure> {
    let id = String::from_utf8_lossy(id);
    let (kind, triple) = id.split_once('-').unwrap_or((&id, ""));
    if kind == "host" || (matches!(kind, "openmp" | "sycl") && is_for_another_device(triple)) {
        return Ok(None);
    }
    let after_the_system = triple.split_once("-amdhsa").or(triple.split_once("-nvidia-cuda"));
    let Some((_, rest)) = after_the_system else {
        return Err(Failure::unsupported(format!("an offload bundle has code for {id:?}, which is not known")));
    };
    let mut arch = rest.trim_start_matches('-');
    let (environment, after_the_environment) = arch.split_once('-').unwrap_or((arch, ""));
    if ENVIRONMENTS.contains(&environment) {
        arch = after_the_environment;
    }
    match gpu_target(triple, arch, code)? {
        Some(target) => Ok(Some(target)),
        None => Err(Failure::unsupported(format!("the entry {id:?} of an offload bundle names no target"))),
    }
}

/// The target of an offload binary's entry. None for one that is a processor's, or another vendor's.
pub fn target_of_strings(triple: &str, arch: &str, code: Option<File>) -> Result<Option<String>, Failure> {
    if is_for_another_device(triple) {
        return Ok(None);
    }
    if !is_amd_or_nvidia(triple) {
        return Err(Failure::unsupported(format!("an offload binary has code for {triple:?}, which is not known")));
    }
    match gpu_target(triple, arch, code)? {
        Some(target) => Ok(Some(target)),
        None => Err(Failure::unsupported(format!("an offload binary's entry for {triple:?} names no target"))),
    }
}

fn is_amd_or_nvidia(triple: &str) -> bool {
    ["amdgcn", "amdgpu", "nvptx"].iter().any(|start| triple.starts_with(start)) || is_amd_spirv(triple)
}

fn is_amd_spirv(triple: &str) -> bool {
    triple.starts_with("spirv") && triple.split('-').nth(1) == Some("amd")
}

fn is_for_another_device(triple: &str) -> bool {
    // SPIR and SPIR-V serve any vendor, so the rest of the triple decides.
    if triple.starts_with("spir") {
        return !triple.split('-').any(|part| matches!(part, "amd" | "amdhsa" | "nvidia" | "cuda"));
    }
    // NEC's vector engine has a name too short to serve as a prefix.
    triple.starts_with("ve-") || OTHER_DEVICES.iter().any(|start| triple.starts_with(start))
}

/// None if nothing names the processor.
fn gpu_target(triple: &str, arch: &str, code: Option<File>) -> Result<Option<String>, Failure> {
    // Clang writes "generic" where it was given no processor.
    if !matches!(arch, "" | "generic") {
        return Ok(Some(arch.into()));
    }
    if is_amd_spirv(triple) {
        return Ok(Some("amdgcnspirv".into()));
    }
    // Before code object 4, only the code itself may tell. It also has the modes, which a triple lacks.
    let header = code.map(|code| code.head(elf::HEADER_SIZE)).unwrap_or_default();
    if code_object::recognizes(&header) {
        return code_object::target(&header).map(Some);
    }
    // The host reads `amdgpu9.0a` as gfx90a.
    Ok(triple.split('-').next().filter(|name| name.starts_with("amdgpu") && *name != "amdgpu").map(String::from))
}
