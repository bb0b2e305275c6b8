//! The report for people.

use console::{Style, measure_text_width, truncate_str};
use whichgpu_core::{Gpu, Report, State};

use super::columns::{cell, columns};
use super::terminal::Terminal;

/// So that each GPU of a usual server keeps its line.
const MOST_UNFOLDED: usize = 8;
/// A column goes before names are cut shorter than this.
const ROOM_FOR_A_NAME: usize = 26;
const GAP: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Mark,
    Index,
    Vendor,
    Arch,
    Name,
    Pci,
    Kind,
    Memory,
    Driver,
    Source,
    State,
}

const COLUMNS: [(Column, &str); 11] = [
    (Column::Mark, ""),
    (Column::Index, "INDEX"),
    (Column::Vendor, "VENDOR"),
    (Column::Arch, "ARCH"),
    (Column::Name, "NAME"),
    (Column::Pci, "PCI"),
    (Column::Kind, "KIND"),
    (Column::Memory, "MEMORY"),
    (Column::Driver, "DRIVER"),
    (Column::Source, "SOURCE"),
    (Column::State, "STATE"),
];
const LEAST_NEEDED_FIRST: [Column; 8] = [
    Column::Source,
    Column::Kind,
    Column::Pci,
    Column::Vendor,
    Column::Driver,
    Column::Memory,
    Column::Name,
    Column::Index,
];

/// One GPU, or several that differ only in their indices and addresses.
struct Row<'a> {
    /// Never empty.
    gpus: &'a [Gpu],
    is_primary: bool,
}

pub fn render(report: &Report, terminal: Option<Terminal>) -> String {
    if report.gpus.is_empty() {
        return String::new();
    }
    let notes = slices(report) + &String::from_iter(report.notes.iter().map(|note| format!("note: {note}\n")));
    match terminal {
        Some(terminal) => fitted(&folded(report), terminal) + &terminal.wrap(&notes),
        None => whole(&unfolded(report)) + &notes,
    }
}

fn slices(report: &Report) -> String {
    let mut lines = String::new();
    for gpu in &report.gpus {
        for slice in &gpu.slices {
            let owner = gpu.pci.map_or_else(|| arch(gpu), |address| address.to_string());
            let size = slice.memory_bytes.map(|bytes| format!(", {} GiB", bytes >> 30)).unwrap_or_default();
            let profile = slice.profile.as_ref().map(|profile| format!(", {profile}")).unwrap_or_default();
            lines += &format!("slice of {owner}: {}{profile}{size}\n", slice.uuid);
        }
    }
    lines
}

fn whole(rows: &[Row]) -> String {
    let with_reason = |row: &Row, column| match &row.gpus[0].reason {
        Some(reason) if column == Column::State => format!("{}: {reason}", row.cell(column)),
        _ => row.cell(column),
    };
    let lines = rows.iter().map(|row| COLUMNS.map(|(column, _)| with_reason(row, column)));
    columns([COLUMNS.map(|(_, heading)| heading.to_owned())].into_iter().chain(lines))
}

/// The reasons for the states stand below, where they can be wrapped.
fn fitted(rows: &[Row], terminal: Terminal) -> String {
    let width = |&(column, heading): &(Column, &str)| {
        rows.iter().map(|row| measure_text_width(&row.cell(column))).fold(heading.len().max(GAP), usize::max)
    };
    let beside_name = |shown: &[(Column, &str)]| -> usize {
        shown.iter().filter(|(column, _)| *column != Column::Name).map(|shown| width(shown) + GAP).sum()
    };
    let least_name = width(&(Column::Name, "NAME")).min(ROOM_FOR_A_NAME);
    let mut shown = COLUMNS.to_vec();
    for needless in LEAST_NEEDED_FIRST {
        let has_names = shown.iter().any(|(column, _)| *column == Column::Name);
        if beside_name(&shown) + if has_names { least_name } else { 0 } > terminal.width {
            shown.retain(|(column, _)| *column != needless);
        }
    }
    let room = terminal.width.saturating_sub(beside_name(&shown));
    let cut = |row: &Row, column| match column {
        Column::Name => truncate_str(&row.cell(column), room, "…").into_owned(),
        _ => row.cell(column),
    };
    let header = Vec::from_iter(shown.iter().map(|(_, heading)| heading.to_string()));
    let lines = rows.iter().map(|row| Vec::from_iter(shown.iter().map(|&(column, _)| cut(row, column))));
    let table = columns([header].into_iter().chain(lines));
    let styles = [Style::new().bold()].into_iter().chain(rows.iter().map(Row::style));
    let painted: String = table.lines().zip(styles).map(|(line, style)| terminal.line(line, style)).collect();
    painted + &terminal.wrap(&reasons(rows))
}

fn reasons(rows: &[Row]) -> String {
    let gpus = || rows.iter().flat_map(|row| row.gpus);
    let mut lines: Vec<String> = Vec::new();
    for (gpu, reason) in rows.iter().filter_map(|row| Some((&row.gpus[0], row.gpus[0].reason.as_ref()?))) {
        let alike = || gpus().filter(|other| arch(other) == arch(gpu));
        let subject = match (alike().filter(|other| other.reason == gpu.reason).count(), alike().count()) {
            (concerned, all) if concerned == all => format!("{} is", arch(gpu)),
            (1, all) => format!("1 of the {all} {} is", arch(gpu)),
            (concerned, all) => format!("{concerned} of the {all} {} are", arch(gpu)),
        };
        lines.extend(Some(format!("{subject} {}: {reason}\n", gpu.state)).filter(|line| !lines.contains(line)));
    }
    lines.concat()
}

fn unfolded(report: &Report) -> Vec<Row<'_>> {
    let rows = report.gpus.chunks(1).enumerate();
    rows.map(|(position, gpus)| Row { gpus, is_primary: report.primary == Some(position) }).collect()
}

/// The primary GPU is the first of its line.
fn folded(report: &Report) -> Vec<Row<'_>> {
    let (before, rest) = report.gpus.split_at(report.primary.unwrap_or(0));
    let runs = before.chunk_by(follows_its_like).chain(rest.chunk_by(follows_its_like));
    let lines = runs.flat_map(|run| run.chunks(if run.len() > MOST_UNFOLDED { run.len() } else { 1 }));
    let is_primary = |gpu| report.primary_gpu().is_some_and(|primary| std::ptr::eq(primary, gpu));
    lines.map(|gpus| Row { gpus, is_primary: is_primary(&gpus[0]) }).collect()
}

fn follows_its_like(earlier: &Gpu, later: &Gpu) -> bool {
    let cell = |gpu, column| Row { gpus: std::slice::from_ref(gpu), is_primary: false }.cell(column);
    let mut telling = COLUMNS.iter().filter(|(column, _)| !matches!(column, Column::Index | Column::Pci));
    earlier.index.map(|index| index + 1) == later.index
        && earlier.reason == later.reason
        && telling.all(|&(column, _)| cell(earlier, column) == cell(later, column))
}

impl Row<'_> {
    fn cell(&self, column: Column) -> String {
        let (gpu, last) = (&self.gpus[0], &self.gpus[self.gpus.len() - 1]);
        match column {
            Column::Mark => if self.is_primary { "*" } else { "" }.into(),
            Column::Index if gpu.index != last.index => format!("{}-{}", cell(gpu.index), cell(last.index)),
            Column::Index => cell(gpu.index),
            Column::Vendor => gpu.vendor.to_string(),
            Column::Arch if self.gpus.len() > 1 => format!("{} × {}", self.gpus.len(), arch(gpu)),
            Column::Arch => arch(gpu),
            Column::Name => cell(gpu.name.as_ref()),
            Column::Pci if self.gpus.iter().any(|other| other.pci != gpu.pci) => "several".into(),
            Column::Pci => cell(gpu.pci),
            Column::Kind => cell(gpu.kind),
            Column::Memory => cell(gpu.memory_bytes.map(memory)),
            Column::Driver => cell(gpu.driver.as_ref().or(gpu.extra.get(whichgpu_core::model::facts::KERNEL_DRIVER.0))),
            Column::Source => format!("{}{}", gpu.source, if gpu.inferred { "+catalog" } else { "" }),
            Column::State => gpu.state.to_string(),
        }
    }

    fn style(&self) -> Style {
        match self.gpus[0].state {
            State::Usable if self.is_primary => Style::new().green(),
            State::Usable => Style::new(),
            State::Masked => Style::new().dim(),
            _ => Style::new().yellow(),
        }
    }
}

fn arch(gpu: &Gpu) -> String {
    match (&gpu.arch, gpu.overridden_chip()) {
        (Some(arch), Some(chip)) => format!("{arch} (chip {chip})"),
        (arch, _) => arch.as_ref().map_or("unknown".into(), ToString::to_string),
    }
}

/// A driver keeps a little for itself, so a 24 GiB card reports 23.99.
fn memory(bytes: u64) -> String {
    let mebibytes = bytes >> 20;
    if mebibytes < 1024 {
        return format!("{mebibytes} MiB");
    }
    format!("{} GiB", format!("{:.1}", mebibytes as f64 / 1024.0).trim_end_matches(".0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_reads_as_on_the_box() {
        let sizes = [512, 1536, 24_560, 81_559, 102_400].map(|mebibytes| memory(mebibytes << 20));
        assert_eq!(sizes, ["512 MiB", "1.5 GiB", "24 GiB", "79.6 GiB", "100 GiB"]);
    }
}
