//! Intel's IP versions, under the names that `ocloc -device` takes.
//! `packaging/rebuild_tables.py` writes the list.

/// Of an IP version such as `20.1.0`, by its first two numbers.
pub fn arch(major: u32, minor: u32) -> Option<String> {
    let name = match (major, minor) {
        (8, 0) => "bdw",
        (9, 0) => "skl",
        (9, 1) => "kbl",
        (9, 2) => "cfl",
        (9, 3) => "apl",
        (9, 4) => "glk",
        (9, 5) => "whl",
        (9, 6) => "aml",
        (9, 7) => "cml",
        (11, 0) => "icllp",
        (11, 1) => "lkf",
        (11, 2) => "ehl",
        (12, 0) => "tgllp",
        (12, 1) => "rkl",
        (12, 2) => "adl-s",
        (12, 3) => "adl-p",
        (12, 4) => "adl-n",
        (12, 10) => "dg1",
        (12, 55) => "acm-g10",
        (12, 56) => "acm-g11",
        (12, 57) => "acm-g12",
        (12, 60) => "pvc",
        (12, 61) => "pvc-vg",
        (12, 70) => "mtl-u",
        (12, 71) => "mtl-h",
        (12, 74) => "arl-h",
        (20, 1) => "bmg-g21",
        (20, 2) => "bmg-g31",
        (20, 4) => "lnl-m",
        (30, 0) => "ptl-h",
        (30, 1) => "ptl-u",
        (30, 3) => "wcl",
        (30, 4) => "nvl-s",
        (30, 5) => "nvl-u",
        (35, 10) => "nvl-p",
        (35, 11) => "cri",
        _ => return None,
    };
    Some(name.into())
}
