//! Signs of the toolkit that built a file.

use whichgpu_scanner::File;

/// The major release is in the name of its runtime.
const RUNTIMES: [(&str, &str); 4] =
    [("libcudart.so.", "cuda"), ("cudart64_", "cuda"), ("libamdhip64.so.", "rocm"), ("amdhip64_", "rocm")];
const LONGEST_NOTE: usize = 4096;

pub fn of_library(name: &str) -> Option<String> {
    let (number, toolkit) = RUNTIMES.iter().find_map(|(start, toolkit)| Some((name.strip_prefix(start)?, toolkit)))?;
    // CUDA 11 and older add the minor: `libcudart.so.11.0` for all of 11, and `cudart64_110.dll`.
    let major = version_at(number)?.split('.').next()?;
    let has_minor = name.starts_with("cudart64_") && (major.len() == 3 || !major.starts_with('1'));
    Some(format!("{toolkit}-{}", &major[..major.len() - usize::from(has_minor)]))
}

/// `AMD clang version 19.0.0git (… roc-6.4.4 …)`, perhaps after other compilers' lines.
pub fn of_comment(comment: File) -> Option<String> {
    version_after(comment, " roc-").map(|release| format!("rocm-{release}"))
}

/// `Cuda compilation tools, release 12.9, V12.9.86`.
pub fn of_tool_note(note: File) -> Option<String> {
    version_after(note, "release ").map(|release| format!("cuda-{release}"))
}

/// 118 is CUDA 11.8.
pub fn of_cuda_number(number: u32) -> Option<String> {
    if (50..1000).contains(&number) { Some(format!("cuda-{}.{}", number / 10, number % 10)) } else { None }
}

fn version_after(text: File, mark: &str) -> Option<String> {
    let bytes = text.head(LONGEST_NOTE);
    version_at(String::from_utf8_lossy(&bytes).split_once(mark)?.1).map(String::from)
}

fn version_at(text: &str) -> Option<&str> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    Some(numbers.trim_end_matches('.')).filter(|numbers| numbers.starts_with(|c: char| c.is_ascii_digit()))
}
