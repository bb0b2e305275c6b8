//! Finds each GPU's twin: the same GPU in another source's list.

use super::identity::{Identity, Match};
use crate::catalog::Catalog;
use crate::model::MergedGpu;

/// For each of `gpus`, the position of its twin among `others`.
pub fn twins_of_merged(gpus: &[MergedGpu], others: &[MergedGpu], catalog: &Catalog) -> Vec<Option<usize>> {
    let (mut own, mut theirs) = (Vec::new(), Vec::new());
    for gpu in gpus {
        // A GPU that the user declares in a variable is no device that another source could have seen.
        own.push(if gpu.probed.declared { None } else { Some(Identity::of(gpu, catalog)) });
    }
    for other in others {
        // Only a source that states its address can mean a card that a virtual machine has.
        let can_be_meant = !other.probed.is_passed_through()
            || (other.probed.pci.is_some() && gpus.iter().any(|gpu| gpu.probed.pci == other.probed.pci));
        theirs.push(if can_be_meant { Some(Identity::of(other, catalog)) } else { None });
    }
    twins(&own, &theirs)
}

/// For each of `gpus`, the position of its twin among `others`. An entry that is None pairs with nothing.
pub fn twins(gpus: &[Option<Identity>], others: &[Option<Identity>]) -> Vec<Option<usize>> {
    // The surest matches pair first, so that a vague one never takes a sure one's twin. Each round has the
    // matches that it accepts, and whether a twin can be shared, as a package is by its partitions.
    const ROUNDS: [(&[Match], bool); 7] = [
        (&[Match::Address], false),
        (&[Match::Slot], false),
        (&[Match::Address, Match::Slot], true),
        (&[Match::Uuid], false),
        (&[Match::DeviceId], false),
        (&[Match::Chip], false),
        (&[Match::Unrefuted], false),
    ];
    let (mut twins, mut is_taken) = (vec![None; gpus.len()], vec![false; others.len()]);
    for (accepted, may_share) in ROUNDS {
        for (gpu, twin) in gpus.iter().zip(&mut twins) {
            let (Some(gpu), None) = (gpu, &twin) else { continue };
            for (position, other) in others.iter().enumerate() {
                if let Some(other) = other
                    && (may_share || !is_taken[position])
                    && gpu.compare(other).is_some_and(|sureness| accepted.contains(&sureness))
                {
                    (*twin, is_taken[position]) = (Some(position), true);
                    break;
                }
            }
        }
    }
    twins
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::merged_gpus;

    fn pair(gpus: &[&str], others: &[&str]) -> Vec<Option<usize>> {
        twins_of_merged(&merged_gpus(gpus), &merged_gpus(others), &Catalog::built_in())
    }

    #[test]
    fn a_vague_match_never_takes_a_sure_ones_twin() {
        assert_eq!(pair(&["amd", "amd 03:00.0"], &["amd 03:00.0", "amd 04:00.0"]), [Some(1), Some(0)]);
        assert_eq!(pair(&["amd 0x744c", "amd 0x744c GPU-1"], &["amd 0x744c GPU-1"]), [None, Some(0)]);
    }

    #[test]
    fn like_cards_pair_one_to_one() {
        assert_eq!(pair(&["amd 0x744c"; 3], &["amd 0x744c"; 2]), [Some(0), Some(1), None]);
    }

    #[test]
    fn partitions_share_their_package_unless_the_other_list_has_them_too() {
        let partitions = ["amd 05:00.1", "amd 05:00.0", "amd 05:00.2"];
        assert_eq!(pair(&partitions, &["amd 05:00.0"]), [Some(0); 3]);
        assert_eq!(pair(&partitions, &["amd 05:00.0", "amd 05:00.1", "amd 05:00.2"]), [Some(1), Some(0), Some(2)]);
    }

    #[test]
    fn the_users_word_and_a_lent_card_have_no_twin() {
        assert_eq!(pair(&["amd gfx1100 declared"], &["amd gfx1100"]), [None]);
        assert_eq!(pair(&["amd 0x744c"], &["amd 0x744c passthrough", "amd 0x744c"]), [Some(1)]);
    }
}
