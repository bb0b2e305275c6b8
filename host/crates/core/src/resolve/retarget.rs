//! A runtime can be told to load code by another name than the chip's.

use crate::catalog::Catalog;
use crate::model::{MergedGpu, Remarks, System, Vendor, merged_gpu};
use crate::vendors::rules_of;

pub fn retarget(gpus: &mut [MergedGpu], present: &[Vendor], catalog: &Catalog, system: System, remarks: &mut Remarks) {
    for vendor in present {
        let mut own = merged_gpu::of_vendor(gpus, vendor);
        own.retain(|gpu| !gpu.probed.declared);
        if !own.is_empty() {
            rules_of(vendor).retarget(&mut own, &|name| catalog.chip(name).is_some(), system, remarks);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{DoubtCode, Os};
    use crate::resolve::fixtures::{labels, merged_gpus, variables, vendors};

    fn under(os: Os, assignments: &[(&str, &str)], gpus: &[&str]) -> (Vec<String>, Remarks) {
        let (variables, mut remarks) = (variables(assignments), Remarks::default());
        let (mut gpus, system) = (merged_gpus(gpus), System { os, variables: &variables });
        retarget(&mut gpus, &vendors(&["amd", "nvidia"]), &Catalog::built_in(), system, &mut remarks);
        (labels(&gpus), remarks)
    }

    #[test]
    fn an_override_changes_only_its_own_vendors_observed_gpus_and_only_on_linux() {
        let gpus = ["amd gfx1102", "amd gfx90a declared", "nvidia sm_90"];
        let set = [("HSA_OVERRIDE_GFX_VERSION", "11.0.0")];
        let (names, remarks) = under(Os::Linux, &set, &gpus);
        assert_eq!(names, ["amd gfx1100", "amd gfx90a", "nvidia sm_90"]);
        assert_eq!(remarks.notes, ["HSA_OVERRIDE_GFX_VERSION=11.0.0 makes gfx1102 run code for gfx1100"]);
        assert_eq!(under(Os::Windows, &set, &gpus).0[0], "amd gfx1102");
    }

    #[test]
    fn a_nodes_own_override_wins_and_needs_node_numbers() {
        let set = [("HSA_OVERRIDE_GFX_VERSION", "11.0.0"), ("HSA_OVERRIDE_GFX_VERSION_2", "10.3.0")];
        let numbered = ["amd gfx1102 node=1", "amd gfx1036 node=2"];
        assert_eq!(under(Os::Linux, &set, &numbered).0, ["amd gfx1100", "amd gfx1030"]);
        assert!(under(Os::Linux, &set, &["amd gfx1036"]).1.warnings()[0].contains("_2 is not applied"));
    }

    #[test]
    fn where_the_two_rule_sets_differ_there_is_a_doubt() {
        let outcome = |set: &[(&str, &str)]| {
            let (names, remarks) = under(Os::Linux, set, &["amd gfx1103 node=1"]);
            (names[0].clone(), remarks.doubts.iter().map(|doubt| doubt.code).collect::<Vec<_>>())
        };
        let (plain, own) = ("HSA_OVERRIDE_GFX_VERSION", "HSA_OVERRIDE_GFX_VERSION_1");
        assert_eq!(outcome(&[(plain, "11.0.0")]), ("amd gfx1100".into(), vec![]));
        assert_eq!(outcome(&[(plain, "10.3.0")]), ("amd gfx1030".into(), vec![DoubtCode::OverrideAcrossGenerations]));
        assert_eq!(outcome(&[(plain, "11.0.9")]), ("amd gfx1109".into(), vec![DoubtCode::OverrideRejected]));
        assert_eq!(outcome(&[(plain, "0.0.0")]), ("amd gfx1103".into(), vec![DoubtCode::OverrideRejected]));
        assert_eq!(outcome(&[(plain, "11.0.0"), (own, "")]), ("amd gfx1100".into(), vec![DoubtCode::OverrideRejected]));
    }

    #[test]
    fn a_variable_that_rocm_never_reads_is_no_doubt() {
        let unread = [
            ("HSA_OVERRIDE_GFX_VERSION", "x"),
            ("HSA_OVERRIDE_GFX_VERSION_5", "x"),
            ("HSA_OVERRIDE_GFX_VERSION_01", "x"),
        ];
        let set = [&unread[..], &[("HSA_OVERRIDE_GFX_VERSION_1", "11.0.0")]].concat();
        assert_eq!(under(Os::Linux, &set, &["amd gfx1103 node=1", "amd gfx90a denied"]).1.doubts[..], []);
    }

    #[test]
    fn a_malformed_override_warns_only_where_its_vendor_is_present() {
        let set = [("HSA_OVERRIDE_GFX_VERSION", "gfx1030")];
        assert!(under(Os::Linux, &set, &["amd gfx1031"]).1.warnings()[0].contains("will reject"));
        assert_eq!(under(Os::Linux, &set, &["nvidia sm_90"]).1.warnings(), [""; 0]);
    }
}
