//! Level Zero and SYCL: their order, and the syntax of their masks. Both masks only filter.

use std::collections::BTreeSet;

use super::rules::{Rules, sort_by_rank, sort_if_all_have};
use super::selection::{Device, Selection, c_integer};
use crate::model::{Kind, MergedGpu, Order};
use crate::text::is_digit;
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

/// How many tiles the GPU has, if that is known. Only some products of Ponte Vecchio have several.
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

/// `ZE_AFFINITY_MASK`: `card` or `card.tile`. An entry out of range is skipped, and a word stops the program.
pub fn level_zero(value: &str, devices: &[Device], variables: &Variables) -> Selection {
    if matches!(value, "" | "default") {
        return Selection::Chosen((0..devices.len()).collect());
    }
    let Some(owners) = numbering(devices, variables) else { return Selection::NotUnderstood };
    let mut chosen = BTreeSet::new();
    for entry in value.split_terminator(',').map(str::trim).filter(|entry| entry.parse::<i64>().unwrap_or(0) >= 0) {
        let numbers: Option<Vec<usize>> = entry.split('.').map(c_integer).collect();
        match numbers.as_deref() {
            None => return Selection::NotUnderstood,
            Some(&[number]) if number < owners.len() => chosen.insert(owners[number]),
            Some(&[card, tile, ..]) if !counts_tiles(devices, variables) && may_have_tile(devices.get(card), tile) => {
                chosen.insert(card)
            }
            Some(_) => continue,
        };
    }
    Selection::Chosen(chosen.into_iter().collect())
}

fn may_have_tile(device: Option<&Device>, tile: usize) -> bool {
    device.is_some_and(|device| tiles(device).is_none_or(|count| tile < count))
}

/// `ONEAPI_DEVICE_SELECTOR`: `backend:devices` terms, of which those with `!` take away.
pub fn sycl(value: &str, devices: &[Device], variables: &Variables) -> Selection {
    let value = value.to_ascii_lowercase();
    let terms = value.split(';').map(str::trim).filter(|term| !term.is_empty());
    let (excluding, including): (Vec<&str>, Vec<&str>) = terms.partition(|term| term.starts_with('!'));
    let including = if including.is_empty() { vec!["*:*"] } else { including };
    let owners = match numbering(devices, variables) {
        // We do not keep track of which tiles the affinity mask has left, so their numbers are unknown under it.
        Some(owners) if owners.len() == devices.len() || variables.get(AFFINITY_MASK).is_none() => owners,
        _ if value.contains(is_digit) => return Selection::NotUnderstood,
        _ => (0..devices.len()).collect(),
    };
    // A GPU stays if any back end still offers any of its numbers.
    let mut chosen = BTreeSet::new();
    for back_end in BACK_ENDS {
        for (number, owner) in owners.iter().enumerate() {
            match (is_named(&including, back_end, number), is_named(&excluding, back_end, number)) {
                (None, _) | (_, None) => return Selection::NotUnderstood,
                (Some(true), Some(false)) => chosen.insert(*owner),
                _ => continue,
            };
        }
    }
    Selection::Chosen(chosen.into_iter().collect())
}

/// Whether one of `terms` names this GPU of this back end; None if that cannot be told.
fn is_named(terms: &[&str], back_end: &str, number: usize) -> Option<bool> {
    let mut is_named = false;
    for term in terms {
        let list = match term.trim_start_matches('!').split_once(':')? {
            (own, list) if own == back_end || own == "*" => list,
            ("level_zero" | "opencl" | "cuda" | "hip" | "native_cpu", _) => continue,
            _ => return None,
        };
        for entry in list.split(',') {
            is_named |= match entry.trim().split('.').next()? {
                "*" | "gpu" => true,
                "cpu" | "fpga" => false,
                // OpenCL numbers processors too, and we do not know which it has.
                _ if back_end == "opencl" => return None,
                index => index.parse::<usize>().ok()? == number,
            };
        }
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
