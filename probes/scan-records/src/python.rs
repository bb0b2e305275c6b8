//! What pip and uv write: a package's `METADATA`, `RECORD` and `direct_url.json`, and an environment's `pyvenv.cfg`.

use csv_core::{ReadRecordResult, Reader};
use serde::Deserialize;
use whichgpu_scanner::details::{Details, PackageRecord, RecordedFile, Requirement};
use whichgpu_scanner::{Failure, File};

/// The headers come first, and a description of any length after them.
const USUAL_HEADERS: usize = 256 << 10;
const LONGEST_ROW: usize = 8192;
const SOURCE_ENDINGS: [&[u8]; 6] = [b".py", b".pyc", b".pyi", b".h", b".hpp", b".cuh"];
const MOST_FILES: usize = 300_000;

#[derive(Deserialize)]
struct Origin {
    url: String,
    dir_info: Folder,
}

#[derive(Deserialize)]
struct Folder {
    #[serde(default)]
    editable: bool,
}

pub fn is_metadata(head: &str) -> bool {
    ["Metadata-Version:", "Name:", "Version:"].iter().any(|header| head.starts_with(header))
}

/// A row is a path, a digest and a size, of which an installer leaves out the last two for files that it made.
pub fn is_record(head: &str) -> bool {
    let row = head.lines().next().unwrap_or_default();
    row.contains(",sha256=") || (row.ends_with(",,") && row.matches(',').count() == 2 && row.contains(['/', '.']))
}

/// What `setup.py develop` leaves: the folder of the sources, and the way from there to `setup.py`.
pub fn is_egg_link(head: &str) -> bool {
    matches!(head.lines().collect::<Vec<_>>()[..], [folder, way] if folder.contains(['/', '\\']) && way.starts_with('.') && way.len() < 16)
}

pub fn read_egg_link(file: File) -> Result<Details, Failure> {
    let source_folder = String::from_utf8_lossy(&file.head(LONGEST_ROW)).lines().next().map(String::from);
    Ok(Details::PackageRecord(PackageRecord { source_folder, ..PackageRecord::default() }))
}

pub fn is_venv_settings(head: &str) -> bool {
    setting(head, "home").is_some() && setting(head, "include-system-site-packages").is_some()
}

pub fn read_metadata(file: File) -> Result<Details, Failure> {
    let mut bytes = file.head(USUAL_HEADERS);
    // A whole licence may stand among the headers, before the requirements.
    if bytes.len() == USUAL_HEADERS && !String::from_utf8_lossy(&bytes).lines().any(str::is_empty) {
        bytes = file.read(0, file.size(), "the package's metadata")?;
    }
    let mut record = PackageRecord::default();
    for line in String::from_utf8_lossy(&bytes).lines().take_while(|line| !line.is_empty()) {
        match line.split_once(':') {
            Some(("Name", name)) => record.name = name.trim().into(),
            Some(("Version", version)) => record.version = version.trim().into(),
            Some(("Requires-Dist", line)) => record.requirements.push(requirement(line.trim())),
            _ => {}
        }
    }
    Ok(Details::PackageRecord(record))
}

/// `cuda-toolkit[cudart]==13.2.2; platform_system == "Linux"`, or the older `numpy (==1.0)`.
fn requirement(line: &str) -> Requirement {
    let (wanted, marker) = line.split_once(';').unwrap_or((line, ""));
    let name = wanted.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next().unwrap_or_default();
    let pinned = wanted.split_once("==").map(|(_, version)| version.trim_matches([' ', ')', '*', '.']).into());
    Requirement { name: name.into(), pinned, optional: marker.contains("extra") }
}

pub fn read_record(file: File) -> Result<Details, Failure> {
    let bytes = file.read(0, file.size(), "the list of files")?;
    let (mut record, mut reader, mut last_top) = (PackageRecord::default(), Reader::new(), &b""[..]);
    let (mut row, mut start) = (vec![0; LONGEST_ROW], 0);
    for end in memchr::memchr_iter(b'\n', &bytes).chain([bytes.len()]) {
        let line = bytes[start..end].trim_ascii();
        start = end + 1;
        // Nearly all rows are sources, of which one for each module says enough.
        let path = &line[..memchr::memchr(b',', line).unwrap_or(line.len())];
        let top = &path[..memchr::memchr(b'/', path).unwrap_or(path.len())];
        if line.is_empty() || (top == last_top && SOURCE_ENDINGS.iter().any(|ending| path.ends_with(ending))) {
            continue;
        }
        if record.files.len() == MOST_FILES {
            return Err(Failure::unsupported(format!("its files are more than the limit of {MOST_FILES}")));
        }
        record.files.push(recorded_file(line, &mut reader, &mut row)?);
        last_top = top;
    }
    Ok(Details::PackageRecord(record))
}

/// `row` is room for the line's fields without their quotes.
fn recorded_file(line: &[u8], reader: &mut Reader, row: &mut [u8]) -> Result<RecordedFile, Failure> {
    let mut ends = [0; 3];
    let (_, _, written, fields) = reader.read_record(line, row, &mut ends);
    let (result, _, _, last) = reader.read_record(b"\n", &mut row[written..], &mut ends[fields..]);
    if result != ReadRecordResult::Record || fields + last != 3 {
        return Err(Failure::damaged("a row is not a path, a digest and a size"));
    }
    let field = |start: usize, end: usize| String::from_utf8_lossy(row.get(start..end).unwrap_or_default());
    Ok(RecordedFile {
        path: field(0, ends[0]).into(),
        size: field(ends[1], ends[2]).parse().ok(),
        digest: field(ends[0], ends[1]).into(),
    })
}

pub fn read_origin(file: File) -> Result<Details, Failure> {
    let bytes = file.read(0, file.size(), "the package's origin")?;
    let origin: Origin = serde_json::from_slice(&bytes).map_err(Failure::damaged)?;
    let mut record = PackageRecord::default();
    if origin.dir_info.editable
        && let Some(path) = origin.url.strip_prefix("file://")
    {
        // Windows's `/C:/project` has a slash too many.
        let path = if path.get(2..3) == Some(":") { path.trim_start_matches('/') } else { path };
        record.source_folder = Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into());
    }
    Ok(Details::PackageRecord(record))
}

pub fn read_venv_settings(file: File) -> Result<Details, Failure> {
    let bytes = file.read(0, file.size(), "the environment's settings")?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(match (setting(&text, "home"), setting(&text, "include-system-site-packages")) {
        (Some(home), Some(included)) if included.eq_ignore_ascii_case("true") => Details::BaseInterpreter(home.into()),
        _ => Details::Plain,
    })
}

fn setting<'a>(text: &'a str, wanted: &str) -> Option<&'a str> {
    let (_, value) = text.lines().filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == wanted)?;
    Some(value.trim())
}
