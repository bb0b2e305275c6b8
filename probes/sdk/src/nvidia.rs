//! NVIDIA's names for its chips.

/// Names a compute capability: 8.6 is `sm_86` and 12.1 is `sm_121`.
pub fn arch(capability: &str) -> Option<String> {
    let (major, minor) = capability.split_once('.')?;
    let (major, minor): (u8, u8) = (major.parse().ok()?, minor.parse().ok()?);
    (major > 0 && minor < 10).then(|| format!("sm_{major}{minor}"))
}
