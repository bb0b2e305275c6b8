//! A plugin in a built-in's place hides every later fix to it, so an older one gets a warning.

use whichgpu_core::Version;

use crate::builtin::Builtin;

pub fn warning(origin: &str, version: &str, replaced: &Builtin) -> Option<String> {
    let Builtin { name, version: ours, .. } = replaced;
    match (rank(version), rank(ours)) {
        (Some(theirs), Some(built_in)) if theirs >= built_in => None,
        (Some(_), _) => Some(format!(
            "{origin} is version {version} and replaces the newer built-in {name} {ours}, whose fixes it may lack"
        )),
        (None, _) => {
            Some(format!("{origin} replaces the built-in {name} {ours}, and its version `{version}` may be older"))
        }
    }
}

/// As in semantic versioning, `1.0-rc1` precedes `1.0`, and `1.0+site` equals it.
fn rank(version: &str) -> Option<(Version, bool)> {
    let version = version.trim_start_matches('v').split('+').next()?;
    let (numbers, is_final) = version.split_once('-').map_or((version, true), |(numbers, _)| (numbers, false));
    Some((numbers.parse().ok()?, is_final))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_rank_by_their_numbers() {
        let ranks = ["0.1.0", "0.1.2-rc1", "0.1.2", "0.1.10", "v1"].map(|version| rank(version).unwrap());
        assert!(ranks.windows(2).all(|pair| pair[0] < pair[1]));
        assert_eq!((rank("0.2+deb-1"), rank("latest")), (rank("0.2.0"), None));
    }
}
