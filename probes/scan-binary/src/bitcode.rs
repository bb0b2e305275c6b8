//! LLVM's bitcode, as `-flto` leaves it. Its GPU code is not read, so one that has some must not pass for one without.

use whichgpu_scanner::{Failure, File};

pub const MAGIC: &[u8] = b"BC\xc0\xde";
/// Host code calls CUDA's or HIP's function of this name, and bitcode keeps names as plain bytes.
const REGISTERS_GPU_CODE: &[u8] = b"RegisterFatBinary";
/// Clang's new offload driver keeps offload binaries in a variable of this name, and registers them only at the link.
const HOLDS_GPU_CODE: &[u8] = b"llvm.embedded.object";
/// The names come last.
const LONGEST_SEARCH: u64 = 16 << 20;

pub fn refuse_gpu_code(file: File) -> Result<(), Failure> {
    let end = file.after(file.size().saturating_sub(LONGEST_SEARCH));
    let bytes = end.read(0, end.size(), "the bitcode's names")?;
    if contains(&bytes, REGISTERS_GPU_CODE) || contains(&bytes, HOLDS_GPU_CODE) {
        return Err(Failure::unsupported("its GPU code is within LLVM bitcode; ask about what it is linked into"));
    }
    Ok(())
}

fn contains(bytes: &[u8], name: &[u8]) -> bool {
    // Testing the first byte alone saves a call for nearly every position.
    bytes.windows(name.len()).any(|window| window[0] == name[0] && window == name)
}
