//! A simple format needs no plugin: `settings.regex` makes a GPU of each match.

use regex::{Captures, RegexBuilder};
use whichgpu_probe::{Evidence, Failure, FailureKind, Findings, Gpu, hex, nvidia, pci};

whichgpu_probe::export!(parse);

const GROUPS: [&str; 4] = ["arch", "name", "pci", "device_id"];

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let bad_setting = |message: String| Failure::new(FailureKind::BadSetting, message);
    let source = evidence.setting("regex").ok_or_else(|| bad_setting("the setting `regex` is missing".into()))?;
    let regex = RegexBuilder::new(source).multi_line(true).build();
    let regex = regex.map_err(|error| bad_setting(format!("the setting `regex` is invalid: {error}")))?;
    let groups: Vec<&str> = regex.capture_names().flatten().collect();
    if groups.is_empty() || groups.iter().any(|group| !GROUPS.contains(group)) {
        return Err(bad_setting(format!("the setting `regex` needs named groups, all among {}", GROUPS.join(", "))));
    }
    // A pattern cannot tell an answer from an error message that quotes one.
    if evidence.status.is_some_and(|status| status != 0) {
        return Err(evidence.refusal("the pattern", &[]));
    }
    let files = evidence.files.iter().filter_map(|file| file.text.as_ref().ok());
    let matches = files.chain([&evidence.stdout]).flat_map(|text| regex.captures_iter(text));
    let gpus = matches.filter_map(|found| gpu(&found, evidence).transpose());
    let gpus: Vec<Gpu> = gpus.collect::<Result<_, _>>()?;
    if gpus.is_empty() {
        return Err(Failure::new(FailureKind::Unrecognized, "nothing matches the pattern"));
    }
    Ok(Findings::new(gpus))
}

fn gpu(found: &Captures, evidence: &Evidence) -> Result<Option<Gpu>, Failure> {
    let [arch, name, address, device_id] =
        GROUPS.map(|group| found.name(group).map(|text| text.as_str().trim()).filter(|text| !text.is_empty()));
    let vendor = evidence.setting("vendor").or_else(|| implied_vendor(arch, evidence));
    let named = match (vendor, arch) {
        (_, None) if name.or(address).or(device_id).is_none() => return Ok(None),
        (None | Some("amd"), Some(arch)) if arch.starts_with("gfx") => match Gpu::amd(Some(arch)) {
            // `gfx000` is the CPU, and a generic target repeats a chip.
            Gpu { arch: None, .. } => return Ok(None),
            gpu => gpu,
        },
        (None, Some(arch)) if arch.starts_with("sm_") => Gpu { arch: Some(arch.into()), ..Gpu::new("nvidia") },
        (Some("nvidia"), Some(arch)) => Gpu { arch: nvidia::arch(arch).or(Some(arch.into())), ..Gpu::new("nvidia") },
        (Some(vendor), arch) => Gpu { arch: arch.map(String::from), ..Gpu::new(vendor) },
        (None, _) => {
            return Err(Failure::new(
                FailureKind::BadSetting,
                "the setting `vendor` is needed unless the step is for one vendor or `arch` has a vendor's prefix",
            ));
        }
    };
    if let Some(arch) = named.arch.as_deref().filter(|arch| !is_an_architecture(arch)) {
        return Err(Failure::new(
            FailureKind::Inconclusive,
            format!("the pattern matches {arch:?}, which is not an architecture"),
        ));
    }
    Ok(Some(Gpu {
        name: name.map(String::from),
        pci: address.and_then(pci::parse_address),
        device_id: device_id.and_then(hex),
        ..named
    }))
}

/// As the contract spells one.
fn is_an_architecture(name: &str) -> bool {
    let is_allowed = |c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '.' | '-');
    name.len() <= 64 && name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_allowed)
}

/// A fork's names begin like AMD's or NVIDIA's, so any other vendor's step outweighs the prefix.
fn implied_vendor<'a>(arch: Option<&str>, evidence: &'a Evidence) -> Option<&'a str> {
    let of_step = evidence.vendor_of_step();
    match of_step {
        None | Some("amd" | "nvidia") => arch.and_then(|arch| evidence.vendor_of_arch(arch)).or(of_step),
        Some(_) => of_step,
    }
}
