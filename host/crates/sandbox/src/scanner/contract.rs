//! Converts the scanner WIT's types into the host's own. A scanner's answer is distrusted here, once.

use serde::Serialize;
use whichgpu_contract::ScanFailureKind;
use whichgpu_core::model::{Bundle, Details, Entry};
use whichgpu_core::text::{clean, clean_up_to};
use whichgpu_core::{Toolkit, limits};

use super::bindings::formats as wit;
use crate::contract::About;

/// `wit/scanner/scanner.wit` explains the fields of this, of `Member` and of `Refusal`.
pub struct Contents {
    pub bundles: Vec<Bundle>,
    /// In the order of their bytes, which lie within the file and do not overlap.
    pub members: Vec<Member>,
    pub toolkits: Vec<Toolkit>,
    pub details: Details,
}

#[derive(Clone, Serialize)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub size: u64,
    pub inflated_size: Option<u64>,
    pub crc32: Option<u32>,
}

#[derive(Serialize)]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RefusalKind {
    Unrecognized,
    Damaged,
    Unsupported,
    Elsewhere,
    /// The host could not read what the scanner asked for.
    Unreadable,
}

impl From<wit::About> for About {
    fn from(about: wit::About) -> Self {
        Self { name: clean(&about.name), version: clean(&about.version), summary: clean(&about.summary) }
    }
}

impl Refusal {
    pub(super) fn new(kind: RefusalKind, message: &str) -> Self {
        Self { kind, message: clean(message) }
    }
}

impl From<wit::Failure> for Refusal {
    fn from(failure: wit::Failure) -> Self {
        let kind = match ScanFailureKind::parse(&failure.kind) {
            Some(ScanFailureKind::Unrecognized) => RefusalKind::Unrecognized,
            Some(ScanFailureKind::Damaged) => RefusalKind::Damaged,
            Some(ScanFailureKind::Elsewhere) => RefusalKind::Elsewhere,
            Some(ScanFailureKind::Unsupported) | None => RefusalKind::Unsupported,
        };
        Self::new(kind, &failure.message)
    }
}

/// Targets and ranges are copied from the file, so a wrong one is the file's fault and not the scanner's.
pub fn contents(answer: wit::Contents, details: Details, file_size: u64) -> Result<Contents, Refusal> {
    let bundles = answer.bundles.into_iter().filter(|bundle| !bundle.entries.is_empty());
    Ok(Contents {
        bundles: bundles.map(bundle).collect::<Result<_, _>>()?,
        members: members(answer.members, file_size)?,
        // A toolkit from a later version of the contract is unknown, not wrong.
        toolkits: answer.toolkits.iter().filter_map(|toolkit| toolkit.parse().ok()).collect(),
        details,
    })
}

fn bundle(bundle: wit::Bundle) -> Result<Bundle, Refusal> {
    match bundle.entries.into_iter().map(entry).collect() {
        Ok(entries) => Ok(Bundle { is_stub: bundle.stub, ..Bundle::new(entries) }),
        Err(error) => Err(Refusal::new(RefusalKind::Unsupported, &format!("of its GPU code, {error}"))),
    }
}

fn entry(entry: wit::Entry) -> Result<Entry, whichgpu_core::Error> {
    Ok(Entry {
        target: entry.target.parse()?,
        version: entry.ptx_version.as_deref().map(str::parse).transpose()?,
        is_compressed: entry.compressed,
    })
}

/// A name is never cut, since two members would then pass for one.
pub fn member_name(name: &str) -> Result<String, Refusal> {
    if name.len() > limits::MEMBER_NAME {
        let message = format!("a name is longer than the limit of {} bytes", limits::MEMBER_NAME);
        return Err(Refusal::new(RefusalKind::Unsupported, &message));
    }
    Ok(clean_up_to(name, limits::MEMBER_NAME))
}

fn members(mut listed: Vec<wit::Member>, file_size: u64) -> Result<Vec<Member>, Refusal> {
    listed.sort_by_key(|member| (member.offset, member.size));
    let (mut members, mut end) = (Vec::new(), 0);
    for wit::Member { name, offset, size, inflated_size, crc32 } in listed {
        let name = member_name(&name)?;
        if offset < end {
            let message = format!("its member {name} overlaps another, as in a zip bomb");
            return Err(Refusal::new(RefusalKind::Damaged, &message));
        }
        end = offset.saturating_add(size);
        if end > file_size {
            return Err(Refusal::new(RefusalKind::Damaged, &format!("its member {name} reaches past its end")));
        }
        members.push(Member { name, offset, size, inflated_size, crc32 });
    }
    Ok(members)
}
