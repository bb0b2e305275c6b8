//! A line, a quoted line or a record for each PCI function, brought to one form.

use whichgpu_probe::{hex, pci, preamble, sections, starts_mid_record};

/// What `-v`, `-k` and `-vmm` print about a function that other functions often lack.
const DETAILS: [&str; 9] = [
    "Kernel driver in use:",
    "Kernel modules:",
    "Subsystem:",
    "Capabilities:",
    "Memory at ",
    "I/O ports at ",
    "Expansion ROM at ",
    "Driver:\t",
    "Module:\t",
];

/// Each of `class`, `vendor` and `device` is a name, a number, or `name [number]`.
pub struct Function<'a> {
    pub address: String,
    pub class: &'a str,
    pub vendor: &'a str,
    /// In a plain line the vendor's name comes first, since nothing marks its end.
    pub device: &'a str,
    pub revision: Option<u8>,
    pub driver: Option<&'a str>,
}

pub struct Listing<'a> {
    /// None stands for one that was cut.
    pub functions: Vec<Option<Function<'a>>>,
    pub headless: bool,
}

/// Breaks the lines that Markdown has joined, and parts a GPU's entry from the words before it.
pub fn unjoined(text: &str, starts_with_gpu_class: impl Fn(&str) -> bool) -> String {
    let mut lines = String::new();
    for line in text.split_inclusive('\n') {
        let mut is_in_entry = starts_entry(line.trim_ascii());
        let mut end = 0;
        for word in line.split_inclusive(' ') {
            let (before, rest) = (&line[..end], &line[end + word.len()..]);
            let is_an_address = word.contains('.') && pci::parse_address(word.trim_ascii()).is_some();
            let is_amid_words = is_an_address && !before.trim_ascii().is_empty() && !rest.trim_ascii().is_empty();
            if is_amid_words && (is_in_entry || starts_with_gpu_class(rest)) {
                lines.push('\n');
                is_in_entry = true;
            }
            lines += word;
            end += word.len();
        }
    }
    lines
}

pub fn read(text: &str) -> Listing<'_> {
    let records: Vec<_> = sections(text, starts_record).map(from_record).collect();
    if !records.is_empty() {
        return Listing { functions: records, headless: is_headless(text, starts_record) };
    }
    let entries: Vec<&str> = sections(text, starts_entry).collect();
    let has_ids = |entry: &&str| entry.lines().next().is_some_and(|line| line.split(['[', ']']).any(is_id_pair));
    let numbered = entries.iter().any(has_ids);
    let mut functions: Vec<_> = entries.into_iter().map(|entry| from_entry(entry, numbered)).collect();
    let unfinished_line = text.rsplit('\n').next().unwrap_or_default();
    if unfinished_line.contains(':')
        && unfinished_line.bytes().all(|byte| byte.is_ascii_hexdigit() || b":.".contains(&byte))
    {
        functions.push(None);
    }
    Listing { functions, headless: is_headless(text, starts_entry) }
}

/// The number in `10de`, `NVIDIA Corporation [10de]`, `Device 2941` or `Class 1200`.
pub fn id(part: &str) -> Option<u16> {
    let digits = match part.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
        Some((_, digits)) => digits,
        None => ["Device ", "Class ", "Vendor "].iter().find_map(|word| part.strip_prefix(word)).unwrap_or(part),
    };
    if digits.len() == 4 { hex(digits) } else { None }
}

fn starts_record(line: &str) -> bool {
    line.starts_with("Slot:")
}

fn starts_entry(line: &str) -> bool {
    split_address(line).is_some()
}

fn is_headless(text: &str, is_heading: fn(&str) -> bool) -> bool {
    let is_detail = |line: &str| DETAILS.iter().any(|start| line.trim_start().starts_with(start));
    let above = preamble(text, is_heading);
    let last_above = above.trim_end().lines().next_back().unwrap_or_default();
    let follows_a_tab = last_above.starts_with('\t') && !text[above.len()..].starts_with('\t');
    let ends_an_entry = last_above.split_once(" (rev ").is_some_and(|(_, rest)| rest.get(2..3) == Some(")"))
        || last_above.contains("ontroller: ")
        || last_above.strip_suffix(']').and_then(|line| line.rsplit('[').next()).is_some_and(is_id_pair);
    follows_a_tab || ends_an_entry || above.lines().any(is_detail) || starts_mid_record(text, is_heading)
}

fn split_address(line: &str) -> Option<(String, &str)> {
    let (address, rest) = line.split_once(' ').unwrap_or((line, ""));
    Some((pci::parse_address(address)?, rest.trim()))
}

/// The value of the first line of `section` that has `label`.
fn value<'a>(section: &'a str, label: &str) -> Option<&'a str> {
    let value = section.lines().find_map(|line| line.trim_start().strip_prefix(label)?.strip_prefix(':'))?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

/// `-vmm`.
fn from_record(section: &str) -> Option<Function<'_>> {
    let is_half_a_number = |device: &str| device.len() < 4 && hex::<u16>(device).is_some();
    Some(Function {
        address: pci::parse_address(value(section, "Slot")?)?,
        class: value(section, "Class")?,
        vendor: value(section, "Vendor")?,
        device: value(section, "Device").filter(|device| !is_half_a_number(device))?,
        revision: value(section, "Rev").and_then(revision),
        driver: value(section, "Driver"),
    })
}

/// `numbered` says that the listing is from `-nn`. The lines below the first have an id pair of
/// their own, the subsystem's.
fn from_entry(section: &str, numbered: bool) -> Option<Function<'_>> {
    let (address, line) = split_address(section.lines().next()?.trim_end())?;
    if line.split(' ').any(ends_in_an_address) {
        return None;
    }
    let driver = value(section, "Kernel driver in use");
    if line.starts_with('"') {
        let parts: Vec<&str> = line.split('"').collect();
        let [_, class, _, vendor, _, device, options, ..] = parts[..] else { return None };
        let revision = options.split(' ').find_map(|option| revision(option.strip_prefix("-r")?));
        return Some(Function { address, class, vendor, device, revision, driver });
    }
    let (class, rest) = line.split_once(": ")?;
    let rest = rest.split(" (prog-if ").next()?;
    let (title, revision) = match rest.split_once(" (rev ") {
        Some((title, digits)) => (title, revision(digits.strip_suffix(')')?)),
        None => (rest, None),
    };
    if let Some((vendor, device)) =
        title.rsplit([' ', '[', ']']).find(|word| is_id_pair(word)).and_then(|pair| pair.split_once(':'))
    {
        return Some(Function { address, class, vendor, device, revision, driver });
    }
    // Plain output numbers only the classes that it has no name for, and it has one for every display.
    let should_have_ids = id(class).is_some_and(|number| numbered || class.len() == 4 || number >> 8 == 3);
    let is_unfinished = title.matches(['[', '(']).count() > title.matches([']', ')']).count();
    (!should_have_ids && !is_unfinished).then_some(Function {
        address,
        class,
        vendor: title,
        device: title,
        revision,
        driver,
    })
}

/// Where line ends were deleted, the next entry's address sticks to the last word of this one.
fn ends_in_an_address(word: &str) -> bool {
    let start = word.len().saturating_sub("00:00.0".len());
    start > 0 && word.contains('.') && word.get(start..).and_then(pci::parse_address).is_some()
}

fn is_id_pair(word: &str) -> bool {
    word.len() == "10de:2684".len()
        && word.split_once(':').is_some_and(|(vendor, device)| id(vendor).and(id(device)).is_some())
}

fn revision(digits: &str) -> Option<u8> {
    if digits.len() == 2 { hex(digits) } else { None }
}
