//! Finds each GPU's twin: the same GPU in another source's list.

use super::identity::{Identity, Match};
use crate::catalog::Catalog;
use crate::model::merged_gpu::MergedGpu;

/// For each of `gpus`, the position of its twin among `others`.
///
/// The surest matches pair first, so that a vague one never takes a sure one's twin.
pub fn twins(gpus: &[MergedGpu], others: &[MergedGpu], catalog: &Catalog) -> Vec<Option<usize>> {
    let mut pairing = Pairing::new(gpus, others, catalog);
    pairing.pair_one_to_one(Match::Address);
    pairing.pair_one_to_one(Match::Slot);
    pairing.let_partitions_share_their_package();
    for sureness in [Match::Uuid, Match::DeviceId, Match::Chip, Match::Unrefuted] {
        pairing.pair_one_to_one(sureness);
    }
    pairing.twins
}

struct Pairing<'a> {
    /// The GPUs that have no twin yet, with their positions.
    single: Vec<(usize, Identity<'a>)>,
    others: Vec<Other<'a>>,
    twins: Vec<Option<usize>>,
}

struct Other<'a> {
    position: usize,
    identity: Identity<'a>,
    is_taken: bool,
}

impl<'a> Pairing<'a> {
    fn new(gpus: &'a [MergedGpu], others: &'a [MergedGpu], catalog: &Catalog) -> Self {
        // The user's word stands for no device.
        let observed = gpus.iter().enumerate().filter(|(_, gpu)| !gpu.probed.declared);
        // Only a source that states its address can mean a card that a virtual machine has.
        let is_meant =
            |lent: &MergedGpu| lent.probed.pci.is_some() && gpus.iter().any(|gpu| gpu.probed.pci == lent.probed.pci);
        let ours = others.iter().enumerate().filter(|(_, gpu)| !gpu.probed.is_passed_through() || is_meant(gpu));
        Self {
            single: observed.map(|(position, gpu)| (position, Identity::of(gpu, catalog))).collect(),
            others: ours
                .map(|(position, gpu)| Other { position, identity: Identity::of(gpu, catalog), is_taken: false })
                .collect(),
            twins: vec![None; gpus.len()],
        }
    }

    fn pair_one_to_one(&mut self, sureness: Match) {
        self.pair_where(|gpu, other| !other.is_taken && gpu.compare(&other.identity) == Some(sureness));
    }

    fn let_partitions_share_their_package(&mut self) {
        self.pair_where(|gpu, other| matches!(gpu.compare(&other.identity), Some(Match::Address | Match::Slot)));
    }

    fn pair_where(&mut self, fits: impl Fn(&Identity, &Other) -> bool) {
        for (position, identity) in std::mem::take(&mut self.single) {
            match self.others.iter_mut().find(|other| fits(&identity, other)) {
                Some(twin) => {
                    twin.is_taken = true;
                    self.twins[position] = Some(twin.position);
                }
                None => self.single.push((position, identity)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::fixtures::merged_gpus;

    fn pair(gpus: &[&str], others: &[&str]) -> Vec<Option<usize>> {
        twins(&merged_gpus(gpus), &merged_gpus(others), &Catalog::built_in())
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
