//! `Name : value` from PowerShell or `Name=value` from wmic, with a gap between adapters.

use whichgpu_probe::{Fields, preamble, windows};

use crate::adapters::{Adapters, ID, NAMES};

/// The class's properties. Any other line, such as a prompt or a warning, is no part of an adapter.
const PROPERTIES: &str = "AcceleratorCapabilities AdapterCompatibility AdapterDACType AdapterRAM Availability \
    CapabilityDescriptions Caption ColorTableEntries ConfigManagerErrorCode ConfigManagerUserConfig CreationClassName \
    CurrentBitsPerPixel CurrentHorizontalResolution CurrentNumberOfColors CurrentNumberOfColumns CurrentNumberOfRows \
    CurrentRefreshRate CurrentScanMode CurrentVerticalResolution Description DeviceID DeviceSpecificPens DitherType \
    DriverDate DriverVersion ErrorCleared ErrorDescription ICMIntent ICMMethod InfFilename InfSection InstallDate \
    InstalledDisplayDrivers LastErrorCode MaxMemorySupported MaxNumberControlled MaxRefreshRate MinRefreshRate \
    Monochrome Name NumberOfColorPlanes NumberOfVideoPages PNPDeviceID PowerManagementCapabilities \
    PowerManagementSupported ProtocolSupported ReservedSystemPaletteEntries SpecificationVersion Status StatusInfo \
    SystemCreationClassName SystemName SystemPaletteEntries TimeOfLastReset VideoArchitecture VideoMemoryType \
    VideoMode VideoModeDescription VideoProcessor";
/// Nobody selects these neighbours of the id, so they mark a list of all properties.
const NEVER_SELECTED: [&str; 3] = ["LastErrorCode", "NumberOfVideoPages", "PowerManagementSupported"];
/// Such a list's first and last properties, in wmic's order and in PowerShell's.
const FIRST: [&str; 2] = ["AcceleratorCapabilities", "Caption"];
const LAST: [&str; 2] = ["VideoProcessor", "VideoModeDescription"];

struct Line<'a> {
    label: &'static str,
    value: &'a str,
    /// The most blank lines in a row since the property before it.
    gap: usize,
}

pub fn adapters(text: &str) -> Adapters<'_> {
    let lines = properties(text);
    // Through a pipe, wmic doubles every line end.
    let usual_gap = lines.iter().skip(1).map(|line| line.gap).min().unwrap_or(0);
    let mut records: Vec<Vec<(&str, &str)>> = Vec::new();
    for line in &lines {
        // A paste can lose its blank lines, so a repeated label starts the next adapter too.
        let continues =
            |record: &&mut Vec<_>| line.gap <= usual_gap && record.iter().all(|(own, _)| *own != line.label);
        match records.last_mut().filter(continues) {
            Some(record) => record.push((line.label, line.value)),
            None => records.push(vec![(line.label, line.value)]),
        }
    }
    let rows: Vec<Fields> = records.into_iter().map(Fields::from_iter).collect();
    Adapters { lacks_head: lacks_head(&rows, text), lacks_end: lacks_end(&rows, text), starts_over: false, rows }
}

fn properties(text: &str) -> Vec<Line<'_>> {
    let known: Vec<&str> = PROPERTIES.split(' ').collect();
    let (mut lines, mut blanks, mut gap) = (Vec::new(), 0, 0);
    for line in text.lines() {
        blanks = if line.trim_ascii().is_empty() { blanks + 1 } else { 0 };
        gap = gap.max(blanks);
        let Some((label, value)) = line.split_once([':', '=']) else { continue };
        let label = label.trim_ascii();
        if let Some(label) = known.iter().find(|known| known.eq_ignore_ascii_case(label)) {
            lines.push(Line { label, value: value.trim_ascii(), gap: std::mem::take(&mut gap) });
        }
    }
    lines
}

fn lacks_head(rows: &[Fields], text: &str) -> bool {
    let Some(first) = rows.first() else { return false };
    // Both tools begin with a blank line, and whoever trims that has asked for a name.
    let above = preamble(text, |line| first_label(first).is_some_and(|label| line.starts_with(label)));
    let follows_a_gap = above.lines().next_back().is_some_and(|line| line.trim_ascii().is_empty());
    let starts_below_the_name = !follows_a_gap && NAMES.iter().all(|label| first.raw(label).is_none());
    // A filter can leave the first adapters out too, but then the rest cannot say that there is no GPU.
    let starts_after_the_gpus = first.get("DeviceID").is_some_and(|id| id != "VideoController1")
        && !rows.iter().any(|row| row.get(ID).is_some_and(|id| windows::is_on_bus(id, "PCI")));
    starts_below_the_name
        || starts_after_the_gpus
        || is_of_all_properties_but(first, FIRST)
        || rows.iter().any(|row| first_label(row) != first_label(first))
}

fn lacks_end(rows: &[Fields], text: &str) -> bool {
    let Some(last) = rows.last() else { return false };
    let unfinished = text.rsplit('\n').next().unwrap_or_default().trim_ascii();
    let ends_in_a_label =
        !unfinished.is_empty() && first_label(last).is_some_and(|label| label.starts_with(unfinished));
    // A whole id is `BUS\DEVICE\INSTANCE`.
    let ends_in_an_id = unfinished.starts_with(ID) && unfinished.matches('\\').count() < 2;
    ends_in_a_label
        || ends_in_an_id
        || is_of_all_properties_but(last, LAST)
        || rows.iter().any(|row| last_label(row) != last_label(last))
}

fn first_label<'a>(adapter: &'a Fields) -> Option<&'a str> {
    adapter.iter().next().map(|(label, _)| label)
}

fn last_label<'a>(adapter: &'a Fields) -> Option<&'a str> {
    adapter.iter().last().map(|(label, _)| label)
}

fn is_of_all_properties_but(adapter: &Fields, outermost: [&str; 2]) -> bool {
    let has = |label: &&str| adapter.raw(label).is_some();
    NEVER_SELECTED.iter().any(has) && !outermost.iter().all(has)
}
