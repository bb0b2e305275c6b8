//! An AMD code object, whose ELF header states its target.

use whichgpu_scanner::{Failure, Numbers};

const PROCESSORS: &str = include_str!("processors.txt");
const OS_ABI: usize = 7;
const MACHINE: usize = 18;
const FLAGS: usize = 48;
const HSA: u8 = 64;
/// These have the modes in code object 3, which cannot tell "off" from "not supported".
const SRAMECC_IN_VERSION_3: [&str; 3] = ["gfx906", "gfx908", "gfx90a"];
const XNACK_IN_VERSION_3: [&str; 3] = ["gfx801", "gfx810", "gfx101"];

pub fn recognizes(header: &[u8]) -> bool {
    header.starts_with(&object::elf::ELFMAG) && header.u16_at(MACHINE) == Ok(object::elf::EM_AMDGPU)
}

pub fn target(header: &[u8]) -> Result<String, Failure> {
    let ([os_abi, abi_version], flags) = (header.array_at(OS_ABI)?, header.u32_at(FLAGS)?);
    if os_abi != HSA {
        return Err(Failure::unsupported("it is AMD GPU code for a graphics driver, and not for HSA"));
    }
    let number = format!("{:02x} ", flags & 0xff);
    let processor = PROCESSORS.lines().find_map(|line| line.strip_prefix(&number)).ok_or_else(|| {
        Failure::unsupported(format!("the code object is for AMD processor {:#x}, which is not known", flags & 0xff))
    })?;
    let (sramecc, xnack) = match abi_version.saturating_add(2) {
        ..=3 => {
            let has_xnack =
                processor.starts_with("gfx9") || XNACK_IN_VERSION_3.iter().any(|name| processor.starts_with(name));
            (
                SRAMECC_IN_VERSION_3.contains(&processor).then_some(flags & 0x200 != 0),
                has_xnack.then_some(flags & 0x100 != 0),
            )
        }
        _ => (mode(flags >> 10), mode(flags >> 8)),
    };
    let spelt = |name, mode: Option<bool>| mode.map(|is_on| format!(":{name}{}", if is_on { '+' } else { '-' }));
    Ok([Some(processor.into()), spelt("sramecc", sramecc), spelt("xnack", xnack)].into_iter().flatten().collect())
}

/// Two bits: not supported, any, off, on.
fn mode(bits: u32) -> Option<bool> {
    (bits & 2 != 0).then_some(bits & 1 != 0)
}
