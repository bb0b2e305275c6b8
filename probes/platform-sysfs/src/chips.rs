//! The `compatible` strings by which a device tree names a GPU or the chip that holds one.

use whichgpu_probe::Gpu;

/// The GPU's string, the chip's, the product and the target. Thor is missing because it is a PCI device.
const TEGRAS: [(&str, &[&str], &str, &str); 5] = [
    ("nvidia,gk20a", &["nvidia,tegra124", "nvidia,tegra132"], "Tegra K1", "sm_32"),
    ("nvidia,gm20b", &["nvidia,tegra210"], "Tegra X1", "sm_53"),
    ("nvidia,gp10b", &["nvidia,tegra186"], "Tegra X2", "sm_62"),
    ("nvidia,gv11b", &["nvidia,tegra194"], "Xavier", "sm_72"),
    ("nvidia,ga10b", &["nvidia,tegra234", "nvidia,tegra23x"], "Orin", "sm_87"),
];

/// What follows `apple,agx-` or, for the whole chip, `apple,`.
const APPLES: [(&str, &str); 20] = [
    ("t8103", "M1"),
    ("t6000", "M1 Pro"),
    ("t6001", "M1 Max"),
    ("t6002", "M1 Ultra"),
    ("t8112", "M2"),
    ("t6020", "M2 Pro"),
    ("t6021", "M2 Max"),
    ("t6022", "M2 Ultra"),
    ("t8122", "M3"),
    ("t6030", "M3 Pro"),
    ("t6031", "M3 Max"),
    ("t6034", "M3 Max"),
    ("t8132", "M4"),
    ("t6040", "M4 Pro"),
    ("t6041", "M4 Max"),
    ("g13g", "M1"),
    ("g13s", "M1 Pro"),
    ("g13c", "M1 Max"),
    ("g13d", "M1 Ultra"),
    ("g14g", "M2"),
];

/// The GPU that a device with this string is. One in no table has its vendor alone.
pub fn of_device(compatible: &str) -> Option<Gpu> {
    if let Some((_, _, product, arch)) = TEGRAS.iter().find(|(gpu, ..)| *gpu == compatible) {
        return Some(integrated("nvidia", Some(product), Some(arch)));
    }
    if let Some(model) = compatible.strip_prefix("apple,agx") {
        return Some(apple(|code| model.strip_prefix('-') == Some(code)));
    }
    // The same maker's display and camera processors are called Mali too.
    let is_mali_gpu = |model: &str| {
        ["t", "4", "bifrost", "valhall", "midgard", "utgard"].iter().any(|start| model.starts_with(start))
    };
    if compatible.strip_prefix("arm,mali-").is_some_and(is_mali_gpu) {
        return Some(integrated("arm", Some("Mali"), None));
    }
    // So is the unit that powers an Adreno: `qcom,adreno-gmu`.
    if ["qcom,adreno", "qcom,kgsl-3d0"].contains(&compatible) {
        Some(integrated("qualcomm", Some("Adreno"), None))
    } else {
        None
    }
}

/// The GPU in a chip whose tree has these strings at its root. They have lost the NULs between them.
pub fn of_board(compatible: &str) -> Option<Gpu> {
    if compatible.contains("apple,arm-platform") {
        return Some(apple(|code| compatible.contains(&format!("apple,{code}"))));
    }
    let (_, _, product, arch) =
        TEGRAS.iter().find(|(_, chips, ..)| chips.iter().any(|chip| compatible.contains(chip)))?;
    Some(integrated("nvidia", Some(product), Some(arch)))
}

fn apple(is_named: impl Fn(&str) -> bool) -> Gpu {
    let Some((_, product)) = APPLES.iter().find(|(code, _)| is_named(code)) else {
        return integrated("apple", None, None);
    };
    let generation = product.split(' ').next().unwrap_or(product).to_ascii_lowercase();
    integrated("apple", Some(&format!("Apple {product}")), Some(&format!("apple-{generation}")))
}

fn integrated(vendor: &str, name: Option<&str>, arch: Option<&str>) -> Gpu {
    Gpu { name: name.map(String::from), arch: arch.map(String::from), kind: Some(Gpu::kind(true)), ..Gpu::new(vendor) }
}
