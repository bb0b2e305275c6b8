//! `/system/sysctl`: on Apple silicon the only GPU is the processor's own.

use whichgpu_probe::{Evidence, Failure, FailureKind, Findings, Gpu, apple};

whichgpu_probe::export!(parse);

const FOLDER: &str = "/system/sysctl/";

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    if !evidence.files.iter().any(|file| file.path.starts_with(FOLDER)) {
        return Err(Failure::new(FailureKind::Unrecognized, format!("this probe reads {FOLDER}")));
    }
    let brand = value(evidence, "machdep.cpu.brand_string")?.unwrap_or_default();
    let is_virtual = value(evidence, "kern.hv_vmm_present")?.is_some_and(|flag| flag != "0")
        || value(evidence, "hw.model")?.is_some_and(|model| model.starts_with("VirtualMac"))
        || brand.contains("(Virtual)");
    // A guest's paravirtual GPU can lack what its host's chip has.
    if is_virtual {
        return Err(Failure::new(
            FailureKind::Inconclusive,
            "this is a virtual machine, whose GPU is not its processor's",
        ));
    }
    let Some(arch) = apple::arch(brand) else {
        return Err(Failure::new(FailureKind::Inconclusive, format!("the processor `{brand}` does not tell the GPU")));
    };
    let gpu = Gpu { arch: Some(arch), name: Some(brand.into()), kind: Some(Gpu::kind(true)), ..Gpu::new("apple") };
    Ok(Findings::new(vec![gpu]).having_sought_all_vendors(evidence))
}

/// None for a name that this release of macOS lacks.
fn value<'a>(evidence: &'a Evidence, name: &str) -> Result<Option<&'a str>, Failure> {
    let file = evidence.files.iter().find(|file| file.path.strip_prefix(FOLDER) == Some(name));
    let text = file.map(|file| file.text.as_deref().map(str::trim)).transpose();
    text.map_err(|failure| Failure::new(FailureKind::Unreadable, format!("cannot read {name}: {}", failure.message)))
}
