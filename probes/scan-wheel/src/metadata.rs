//! The toolkit that a wheel's `METADATA` names.

use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use whichgpu_scanner::{Failure, File, Member};

/// The headers come first, and a description of any length after them.
const MOST_READ: usize = 256 << 10;

pub fn is_its_name(name: &str) -> bool {
    name.strip_suffix(".dist-info/METADATA").is_some_and(|package| !package.contains('/'))
}

pub fn toolkit(file: File, member: &Member) -> Result<Option<String>, Failure> {
    let stored = file.part(member.offset, member.size, &member.name)?.head(2 * MOST_READ);
    let bytes = match member.inflated_size.map(|_| decompress_to_vec_with_limit(&stored, MOST_READ)) {
        None => stored,
        Some(Ok(whole)) => whole,
        Some(Err(stop)) if stop.status == TINFLStatus::HasMoreOutput => stop.output,
        Some(Err(_)) => return Err(Failure::damaged(format!("{} does not inflate", member.name))),
    };
    let text = String::from_utf8_lossy(&bytes);
    let headers = || text.lines().take_while(|line| !line.is_empty());
    let local = headers().find_map(|line| of_local_version(line.strip_prefix("Version:")?));
    Ok(local.or_else(|| headers().find_map(|line| of_requirement(line.strip_prefix("Requires-Dist:")?))))
}

/// `2.7.0+cu128`, `2.8.3+cu12torch2.8` or `2.8.0+rocm6.4`.
fn of_local_version(version: &str) -> Option<String> {
    let (_, local) = version.split_once('+')?;
    if let Some(rest) = local.strip_prefix("rocm") {
        // Without its dots, `rocm710` could be 7.1.0 or 7.10.
        let release = leading_version(rest).filter(|release| release.contains('.') || release.len() == 1)?;
        return Some(format!("rocm-{release}"));
    }
    let digits = leading_version(local.strip_prefix("cu")?)?.split('.').next()?;
    match digits.len() {
        2 if digits.starts_with('1') => Some(format!("cuda-{digits}")),
        length @ (2 | 3) => Some(format!("cuda-{}.{}", &digits[..length - 1], &digits[length - 1..])),
        _ => None,
    }
}

/// `cuda-toolkit[cudart]==13.2.2; platform_system == "Linux"`. What only an extra asks for is optional.
fn of_requirement(line: &str) -> Option<String> {
    let (requirement, marker) = line.split_once(';').unwrap_or((line, ""));
    let (package, version) = requirement.split_once("==")?;
    let name = package.trim().split(['[', ' ', '(']).next()?;
    if marker.contains("extra") || name.replace('_', "-") != "cuda-toolkit" {
        return None;
    }
    Some(format!("cuda-{}", leading_version(version.trim())?))
}

fn leading_version(text: &str) -> Option<&str> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    Some(numbers.trim_end_matches('.')).filter(|numbers| !numbers.is_empty())
}
