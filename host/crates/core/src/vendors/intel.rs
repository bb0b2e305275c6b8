//! Level Zero and SYCL: their order, and the syntax of their masks. Both masks only filter.

use super::rules::{Rules, sort_by_rank, sort_if_all_have};
use super::selection::{Device, Selection, c_integer};
use crate::model::merged_gpu::{MergedGpu, Order};
use crate::model::report::Kind;
use crate::variables::Variables;

const AFFINITY_MASK: &str = "ZE_AFFINITY_MASK";
const BUS_ORDER: &str = "ZE_ENABLE_PCI_ID_DEVICE_ORDER";
const HIERARCHY: &str = "ZE_FLAT_DEVICE_HIERARCHY";
/// The back ends through which SYCL reaches Intel's GPUs.
const BACK_ENDS: [&str; 2] = ["level_zero", "opencl"];

pub struct LevelZero;

impl Rules for LevelZero {
    fn reads(&self, variable: &str) -> bool {
        [BUS_ORDER, HIERARCHY].contains(&variable)
    }

    fn sort(&self, gpus: &mut [&mut MergedGpu], variables: &Variables) -> Order {
        if sort_by_rank(gpus) == Order::Known {
            return Order::Known;
        }
        let by_address = sort_if_all_have(gpus, |gpu| gpu.probed.pci);
        if variables.get(BUS_ORDER).as_deref() == Some("1") {
            return by_address;
        }
        gpus.sort_by_key(|gpu| gpu.probed.kind == Some(Kind::Integrated));
        let kinds_decide = matches!(gpus, [card, other] if card.probed.kind != other.probed.kind);
        if kinds_decide { Order::Known } else { by_address }
    }
}

fn is_ponte_vecchio(device: &Device) -> bool {
    device.arch.is_some_and(|arch| arch.starts_with("pvc"))
}

/// Only Ponte Vecchio has several, and not each of its products.
fn tiles(device: &Device) -> Option<usize> {
    match device.name {
        _ if !is_ponte_vecchio(device) => Some(1),
        Some(name) if name.contains("Max 1550") => Some(2),
        Some(name) if name.contains("Max 1100") => Some(1),
        _ => None,
    }
}

fn counts_tiles(devices: &[Device], variables: &Variables) -> bool {
    match variables.get(HIERARCHY).as_deref() {
        Some("FLAT" | "COMBINED") => true,
        Some("COMPOSITE") => false,
        _ => devices.first().is_some_and(is_ponte_vecchio),
    }
}

/// For each number that the runtime gives out, the position of its GPU.
fn numbering(devices: &[Device], variables: &Variables) -> Option<Vec<usize>> {
    let mut owners = Vec::new();
    for (position, device) in devices.iter().enumerate() {
        let count = if counts_tiles(devices, variables) { tiles(device)? } else { 1 };
        owners.extend(std::iter::repeat_n(position, count));
    }
    Some(owners)
}

fn keep_those(devices: &[Device], is_kept: impl Fn(&usize) -> bool) -> Selection {
    Selection::Chosen((0..devices.len()).filter(is_kept).collect())
}

/// `ZE_AFFINITY_MASK`: `card` or `card.tile`. An entry out of range is skipped, and a word stops the program.
pub fn level_zero(value: &str, devices: &[Device], variables: &Variables) -> Selection {
    if matches!(value, "" | "default") {
        return keep_those(devices, |_| true);
    }
    let Some(owners) = numbering(devices, variables) else { return Selection::NotUnderstood };
    let mut chosen = Vec::new();
    for entry in value.split_terminator(',').map(str::trim).filter(|entry| entry.parse::<i64>().unwrap_or(0) >= 0) {
        let numbers: Option<Vec<usize>> = entry.split('.').map(c_integer).collect();
        match numbers.as_deref() {
            Some([number]) => chosen.extend(owners.get(*number)),
            Some(_) if counts_tiles(devices, variables) => {}
            Some([card, tile, ..]) => {
                let has_tile = |device| tiles(device).is_none_or(|count| *tile < count);
                chosen.extend(devices.get(*card).is_some_and(has_tile).then_some(card));
            }
            _ => return Selection::NotUnderstood,
        }
    }
    keep_those(devices, |position| chosen.contains(position))
}

/// `ONEAPI_DEVICE_SELECTOR`: `backend:devices` terms, of which those with `!` take away.
pub fn sycl(value: &str, devices: &[Device], variables: &Variables) -> Selection {
    let value = value.to_ascii_lowercase();
    let (refusals, wishes): (Vec<&str>, Vec<&str>) =
        value.split(';').map(str::trim).filter(|term| !term.is_empty()).partition(|term| term.starts_with('!'));
    let wishes = if wishes.is_empty() { vec!["*:*"] } else { wishes };
    // Which tiles the mask before this one left is not kept.
    let owners = numbering(devices, variables)
        .filter(|owners| owners.len() == devices.len() || variables.get(AFFINITY_MASK).is_none());

    let Some(owners) = owners else {
        let names_a_number = value.contains(|c: char| c.is_ascii_digit());
        let by_card: Vec<usize> = (0..devices.len()).collect();
        return if names_a_number { Selection::NotUnderstood } else { filter(&wishes, &refusals, &by_card, devices) };
    };
    filter(&wishes, &refusals, &owners, devices)
}

/// A GPU stays if any back end still offers any of its numbers.
fn filter(wishes: &[&str], refusals: &[&str], owners: &[usize], devices: &[Device]) -> Selection {
    let mut chosen = Vec::new();
    for back_end in BACK_ENDS {
        for (number, owner) in owners.iter().enumerate() {
            let any =
                |terms: &[&str]| terms.iter().try_fold(false, |any, term| Some(any | names(term, back_end, number)?));
            match any(wishes).zip(any(refusals)) {
                Some((true, false)) => chosen.push(*owner),
                Some(_) => {}
                None => return Selection::NotUnderstood,
            }
        }
    }
    keep_those(devices, |position| chosen.contains(position))
}

/// Whether `term` names this GPU of this back end; None if that cannot be told.
fn names(term: &str, back_end: &str, number: usize) -> Option<bool> {
    let (own_back_end, list) = term.trim_start_matches('!').split_once(':')?;
    if own_back_end != back_end && own_back_end != "*" {
        return [&BACK_ENDS[..], &["cuda", "hip", "native_cpu"]].concat().contains(&own_back_end).then_some(false);
    }
    let mut is_named = false;
    for entry in list.split(',') {
        is_named |= match entry.trim().split('.').next()? {
            "*" | "gpu" => true,
            "cpu" | "fpga" => false,
            // OpenCL numbers processors too, and we do not know which it has.
            _ if back_end == "opencl" => return None,
            index => index.parse::<usize>().ok()? == number,
        };
    }
    Some(is_named)
}

#[cfg(test)]
mod tests {
    use super::*;

    type Rule = fn(&str, &[Device], &Variables) -> Selection;

    fn chosen(rule: Rule, value: &str, products: &[&'static str], set: &[(&str, &str)]) -> Option<Vec<usize>> {
        let device = |name: &&'static str| Device {
            name: Some(name),
            arch: Some(if name.contains("Max") { "pvc" } else { "dg1" }),
            ..Device::default()
        };
        let variables = set.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        match rule(value, &products.iter().map(device).collect::<Vec<_>>(), &variables) {
            Selection::Chosen(positions) => Some(positions),
            _ => None,
        }
    }

    #[test]
    fn the_affinity_mask_filters_and_skips_what_is_out_of_range() {
        let table: [(&str, Option<&[usize]>); 8] = [
            ("", Some(&[0, 1, 2])),
            ("default", Some(&[0, 1, 2])),
            ("2,0", Some(&[0, 2])),
            ("7,-1,1", Some(&[1])),
            ("-1", Some(&[])),
            ("010,0x2", Some(&[2])),
            ("0.0,1.1", Some(&[0])),
            ("all", None),
        ];
        for (value, expected) in table {
            assert_eq!(chosen(level_zero, value, &["Arc"; 3], &[]).as_deref(), expected, "{value:?}");
        }
    }

    #[test]
    fn ponte_vecchio_counts_tiles_unless_told_otherwise() {
        let cards = ["Max 1550"; 2];
        assert_eq!(chosen(level_zero, "1", &cards, &[]), Some(vec![0]));
        assert_eq!(chosen(level_zero, "1.1,3", &cards, &[]), Some(vec![1]));
        assert_eq!(chosen(level_zero, "1.1", &cards, &[(HIERARCHY, "COMPOSITE")]), Some(vec![1]));
        assert_eq!(chosen(level_zero, "1", &["Max 1100"; 2], &[]), Some(vec![1]));
        assert_eq!(chosen(level_zero, "1", &["Max 9999"; 2], &[]), None);
        assert_eq!(chosen(sycl, "level_zero:2", &cards, &[]), Some(vec![1]));
        assert_eq!(chosen(sycl, "level_zero:2", &cards, &[(AFFINITY_MASK, "1,2,3")]), None);
        assert_eq!(chosen(sycl, "level_zero:gpu", &cards, &[(AFFINITY_MASK, "1,2,3")]), Some(vec![0, 1]));
    }

    #[test]
    fn the_selector_keeps_a_gpu_that_any_back_end_offers() {
        let table: [(&str, Option<&[usize]>); 10] = [
            ("", Some(&[0, 1])),
            ("level_zero:1", Some(&[1])),
            ("LEVEL_ZERO:gpu;!level_zero:0", Some(&[1])),
            ("!level_zero:*", Some(&[0, 1])),
            ("!*:gpu", Some(&[])),
            ("opencl:cpu", Some(&[])),
            ("cuda:0;level_zero:0.0", Some(&[0])),
            ("opencl:1", None),
            ("level_zero", None),
            ("vulkan:*", None),
        ];
        for (value, expected) in table {
            assert_eq!(chosen(sycl, value, &["Arc"; 2], &[]).as_deref(), expected, "{value:?}");
        }
    }
}
