use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::amd::masks::{hip_on_linux, hip_on_windows, rocr};
use super::nvidia::cuda;
use super::selection::{Device, Selection};

type Rule = fn(&str, &[Device]) -> Selection;

const RULES: [Rule; 4] = [rocr, hip_on_linux, hip_on_windows, cuda];
const UUIDS: [&str; 4] =
    ["GPU-aa00000000000000", "GPU-ab11111111111111", "GPU-c222222222222222", "GPU-d333333333333333"];

fn four_gpus() -> Vec<Device<'static>> {
    UUIDS.iter().map(|uuid| Device { uuid: Some(uuid), ..Device::default() }).collect()
}

fn chosen(rule: Rule, value: &str) -> Vec<usize> {
    match rule(value, &four_gpus()) {
        Selection::Chosen(positions) => positions,
        other => panic!("{value:?} is {other:?}"),
    }
}

fn joined(tokens: impl IntoIterator<Item = impl ToString>) -> String {
    tokens.into_iter().map(|token| token.to_string()).collect::<Vec<_>>().join(",")
}

#[test]
fn each_runtime_has_its_own_syntax() {
    // ROCr, HIP on Linux, HIP on Windows, CUDA.
    let table: &[(&str, [&[usize]; 4])] = &[
        ("", [&[], &[], &[], &[]]),
        (" ", [&[], &[], &[], &[]]),
        ("2,0", [&[2, 0], &[2, 0], &[0, 2], &[2, 0]]),
        ("0,0,1", [&[0], &[0, 1], &[0, 1], &[]]),
        ("1,7,2", [&[1], &[1], &[1], &[1]]),
        ("0, 1", [&[0, 1], &[0], &[0], &[0, 1]]),
        ("-1", [&[], &[], &[], &[]]),
        ("all", [&[], &[], &[], &[]]),
        ("0,2,-1,1", [&[0, 2], &[0, 2], &[0, 2], &[0, 2]]),
        ("01", [&[1], &[], &[1], &[1]]),
        ("+1", [&[1], &[], &[], &[1]]),
        ("0x1", [&[1], &[], &[], &[0]]),
        ("4294967297", [&[1], &[], &[], &[1]]),
        ("-0", [&[0], &[], &[], &[0]]),
        ("18446744073709551617", [&[], &[], &[], &[]]),
        ("08", [&[], &[], &[], &[]]),
        ("1,", [&[1], &[1], &[1], &[1]]),
        ("0,,1", [&[], &[0], &[0, 1], &[0]]),
        ("0,1,2,3,,", [&[0, 1, 2, 3], &[0, 1, 2, 3], &[0, 1, 2, 3], &[0, 1, 2, 3]]),
        ("\"1,2\"", [&[], &[1, 2], &[1, 2], &[]]),
        ("1gpu2,2ampere", [&[], &[], &[], &[1, 2]]),
    ];
    for (value, expected) in table {
        assert_eq!(RULES.map(|rule| chosen(rule, value)), *expected, "{value:?}");
    }
}

#[test]
fn each_runtime_matches_uuids_in_its_own_way() {
    // ROCr, HIP on Linux, CUDA.
    let table: &[(&str, [&[usize]; 3])] = &[
        ("GPU-c2", [&[2], &[2], &[2]]),
        ("gpu-C2", [&[2], &[], &[]]),
        ("GPU-a", [&[], &[0], &[]]),
        ("GPU-XX", [&[], &[], &[]]),
        ("GPU-d,0", [&[3, 0], &[3, 0], &[3]]),
        ("GPU-d,GPU-d3", [&[3], &[3], &[]]),
        ("GPU-c2222222222222222", [&[], &[], &[]]),
    ];
    for (value, expected) in table {
        assert_eq!([rocr, hip_on_linux, cuda].map(|rule| chosen(rule, value)), *expected, "{value:?}");
    }
}

#[test]
fn cuda_reads_a_uuid_as_hex_digits_after_either_prefix() {
    let table: &[(&str, &[usize])] = &[
        ("GPU-C2", &[2]),
        ("GPU--c-2", &[2]),
        ("MIG-c2,GPU-d3", &[2, 3]),
        (" GPU-c2", &[]),
        ("GPU-c2 ", &[]),
        ("GPU-c2, GPU-d3", &[2]),
        ("GPU-", &[]),
    ];
    for (value, expected) in table {
        assert_eq!(chosen(cuda, value), *expected, "{value:?}");
    }
    let whole = [Device { uuid: Some("GPU-01234567-89ab-cdef-0123-456789abcdef"), ..Device::default() }];
    assert_eq!(cuda("GPU-0123456789ABCDEF0123456789abcdef and more", &whole), Selection::Chosen(vec![0]));
}

#[test]
fn a_uuid_is_undecidable_only_where_the_source_is_silent() {
    let silent = [Device::default(), Device::default()];
    assert!(RULES.iter().all(|rule| rule("GPU-aa", &silent) == Selection::Undecidable));
    let without = [Device { has_no_uuid: true, ..Device::default() }];
    assert_eq!(rocr("GPU-aa", &without), Selection::Chosen(vec![]));
    assert_eq!(hip_on_linux("GPU-XX", &without), Selection::Chosen(vec![0]));
}

#[test]
fn a_mig_slice_stands_for_its_gpu() {
    let mut gpus = four_gpus();
    assert_eq!(cuda("MIG-GPU-c222222222222222/1/0", &gpus), Selection::Chosen(vec![2]));
    assert_eq!(cuda("MIG-01", &gpus), Selection::Undecidable);
    assert_eq!(cuda("MIG-01", &gpus[..1]), Selection::Chosen(vec![0]));
    assert_eq!(cuda("MIG-01", &[Device { arch: Some("sm_89"), ..gpus[0].clone() }]), Selection::Chosen(vec![]));
    gpus.iter_mut().for_each(|gpu| gpu.mig_slices_were_listed = true);
    assert_eq!(cuda("MIG-GPU-c222222222222222/1/0", &gpus), Selection::Chosen(vec![]));
    gpus[3].mig_slices = vec!["MIG-01", "MIG-02"];
    assert_eq!(cuda("MIG-02,MIG-01", &gpus), Selection::Chosen(vec![3]));
    assert_eq!(cuda("MIG-03", &gpus), Selection::Chosen(vec![]));
}

fn distinct_positions() -> impl Strategy<Value = Vec<usize>> {
    subsequence(vec![0, 1, 2, 3], 1..=4).prop_shuffle()
}

proptest! {
    #[test]
    fn any_value_selects_each_gpu_at_most_once(value in "([0-9, x+\"-]|GPU-|MIG-|[a-d]|\\PC){0,12}", count in 0..=4usize) {
        for rule in RULES {
            if let Selection::Chosen(positions) = rule(&value, &four_gpus()[..count]) {
                let distinct: std::collections::BTreeSet<_> = positions.iter().filter(|&&position| position < count).collect();
                prop_assert_eq!(distinct.len(), positions.len());
            }
        }
    }

    #[test]
    fn a_plain_list_selects_itself_and_only_windows_keeps_the_old_order(positions in distinct_positions()) {
        let mut sorted = positions.clone();
        sorted.sort();
        prop_assert_eq!(RULES.map(|rule| chosen(rule, &joined(&positions))), [positions.clone(), positions.clone(), sorted, positions]);
    }

    #[test]
    fn uuids_select_what_indices_do(positions in distinct_positions(), length in 6..=20usize) {
        let value = joined(positions.iter().map(|&position| &UUIDS[position][..length]));
        for rule in [rocr, hip_on_linux, cuda] {
            prop_assert_eq!(&chosen(rule, &value), &positions);
        }
    }

    #[test]
    fn nothing_after_a_bad_entry_counts(positions in distinct_positions(), bad in select(vec!["-1", "4", "99", "all", "none"]), rest in "[0-9,]{0,8}") {
        let good = joined(&positions);
        for rule in RULES {
            prop_assert_eq!(chosen(rule, &format!("{good},{bad},{rest}")), chosen(rule, &good));
        }
    }

    #[test]
    fn a_repeat_stops_rocr_is_skipped_by_hip_and_empties_cuda(positions in distinct_positions()) {
        let value = joined([&positions[..1], &positions].concat());
        prop_assert_eq!(chosen(rocr, &value), &positions[..1]);
        prop_assert_eq!(chosen(cuda, &value), [0; 0]);
        prop_assert_eq!(chosen(hip_on_linux, &value), positions);
    }
}
