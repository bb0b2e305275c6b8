//! Shows a file to the scanners, and then each file that they find within it.

use whichgpu_core::model::Library;
use whichgpu_core::{Build, Error, ErrorKind, Toolkit, limits, toolkit_signs};
use whichgpu_sandbox::Crash;
use whichgpu_sandbox::scanner::{Contents, HEAD_SIZE, Member, RefusalKind, Scanner, ScannerInstance, Window};

use super::member::{self, refused};

/// A scanner is asked about this many members in one call.
const BATCH_SIZE: usize = 256;

/// How far the inflating of an archive has come, in bytes. `total` grows with each archive found within it.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line shows it"))]
pub(crate) struct Progress<'a> {
    pub member: &'a str,
    pub done: u64,
    pub total: u64,
}

pub struct Walk<'a> {
    scanners: &'a [Scanner],
    progress: &'a mut dyn FnMut(Progress),
    /// The limits on inflating and on fuel grow with it.
    file_size: u64,
    /// The names of the members that lead to the file being scanned.
    path: Vec<String>,
    libraries: Vec<Library>,
    totals: Totals,
}

#[derive(Default)]
struct Totals {
    entries: usize,
    members: usize,
    inflated: u64,
    to_inflate: u64,
    fuel_used: u64,
}

impl<'a> Walk<'a> {
    pub fn new(scanners: &'a [Scanner], file_size: u64, progress: &'a mut dyn FnMut(Progress)) -> Self {
        Self { scanners, progress, file_size, path: Vec::new(), libraries: Vec::new(), totals: Totals::default() }
    }

    pub fn build(mut self, file: &Window) -> Result<Build, Error> {
        let head = file.read_at(0, HEAD_SIZE).map_err(member::unreadable)?;
        let scanners = self.scanners_for(&[head])?.concat();
        let Some(contents) = self.scan(&scanners, file)? else {
            let what = if file.size() == 0 { "it is empty" } else { "no scanner knows its format" };
            let hint = "give a library, program, object, code object, PTX file or wheel";
            return Err(refused(format!("{what}\nhint: {hint}")));
        };
        let toolkit = self.add(file, contents)?;
        self.libraries.sort_by(|one, other| one.member.cmp(&other.member));
        Ok(whichgpu_core::model::build::from_libraries(self.libraries, toolkit))
    }

    /// For each head, the scanners that recognise it.
    fn scanners_for(&mut self, heads: &[Vec<u8>]) -> Result<Vec<Vec<&'a Scanner>>, Error> {
        let mut recognizing = vec![Vec::new(); heads.len()];
        for scanner in self.scanners {
            let answers = self.call(scanner, |instance| instance.recognizes(heads))?;
            for (scanners, recognizes) in recognizing.iter_mut().zip(answers) {
                if recognizes {
                    scanners.push(scanner);
                }
            }
        }
        Ok(recognizing)
    }

    /// What the first scanner that takes the file finds in it. None if each finds that the format is not its own.
    fn scan(&mut self, scanners: &[&Scanner], file: &Window) -> Result<Option<Contents>, Error> {
        for scanner in scanners {
            let refusal = match self.call(scanner, |instance| instance.scan(file))? {
                Ok(contents) => return Ok(Some(contents)),
                Err(refusal) => refusal,
            };
            let (kind, prefix) = match refusal.kind {
                RefusalKind::Unrecognized => continue,
                RefusalKind::Damaged => (ErrorKind::RefusedFile, "it is cut or damaged: "),
                RefusalKind::Unsupported => (ErrorKind::RefusedFile, ""),
                RefusalKind::Elsewhere => (ErrorKind::NoGpuCode, ""),
                RefusalKind::Unreadable => (ErrorKind::UnreadableFile, ""),
            };
            return Err(Error::of_kind(kind, format!("{prefix}{}", refusal.message)));
        }
        Ok(None)
    }

    /// Calls a fresh instance of the scanner, and counts its fuel against this walk.
    fn call<T>(
        &mut self,
        scanner: &Scanner,
        function: impl FnOnce(&mut ScannerInstance) -> Result<T, Crash>,
    ) -> Result<T, Error> {
        let answer = scanner.start().and_then(|mut instance| {
            let answer = function(&mut instance);
            self.totals.fuel_used += instance.fuel_used();
            answer
        });
        answer.map_err(|crash| refused(format!("the scanner {} {}", scanner.name, crash.describe())))
    }

    /// Adds the file's GPU code and that of its members. Returns the toolkit that an archive names.
    fn add(&mut self, file: &Window, contents: Contents) -> Result<Option<Toolkit>, Error> {
        let Contents { bundles, members, toolkits, is_module } = contents;
        self.check_limits(&members)?;
        for batch in members.chunks(BATCH_SIZE) {
            let mut heads = Vec::new();
            for member in batch {
                heads.push(member::head(file, member).map_err(|error| within(member, error))?);
            }
            for (member, scanners) in batch.iter().zip(self.scanners_for(&heads)?) {
                self.add_member(file, member, &scanners).map_err(|error| within(member, error))?;
                self.check_fuel()?;
            }
        }
        if bundles.is_empty() {
            return Ok(if members.is_empty() { None } else { toolkit_signs::newest(toolkits) });
        }
        self.totals.entries += bundles.iter().map(|bundle| bundle.entries.len()).sum::<usize>();
        if self.totals.entries > limits::SCAN_ENTRIES {
            return Err(refused(format!("the entries are more than the limit of {}", limits::SCAN_ENTRIES)));
        }
        let member = if self.path.is_empty() { None } else { Some(self.path.join("/")) };
        self.libraries.push(Library {
            member,
            toolkit: toolkit_signs::of_code(toolkits, &bundles),
            bundles,
            is_module,
        });
        Ok(None)
    }

    /// Goes by the stated sizes, so that a bomb is refused before any of it is inflated.
    fn check_limits(&mut self, members: &[Member]) -> Result<(), Error> {
        if self.path.len() >= limits::ARCHIVE_DEPTH && !members.is_empty() {
            return Err(refused(format!("archives are nested deeper than the limit of {}", limits::ARCHIVE_DEPTH)));
        }
        self.totals.members += members.len();
        if self.totals.members > limits::SCAN_MEMBERS {
            return Err(refused(format!("the members are more than the limit of {}", limits::SCAN_MEMBERS)));
        }
        self.totals.to_inflate = members.iter().map(member::size).fold(self.totals.to_inflate, u64::saturating_add);
        let earned = self.file_size.saturating_mul(limits::INFLATION_RATIO);
        let most = earned.saturating_add(limits::BASE_INFLATION.bytes() as u64).min(limits::MOST_INFLATION_GIB << 30);
        if self.totals.to_inflate > most {
            let (size, limit) = (self.totals.to_inflate.div_ceil(1 << 20), most >> 20);
            return Err(refused(format!(
                "it would inflate to {size} MiB, like a zip bomb; the limit for a file of its size is {limit} MiB"
            )));
        }
        Ok(())
    }

    /// Each member gets fuel of its own, so a small file of many could otherwise take hours.
    fn check_fuel(&self) -> Result<(), Error> {
        let most = self.file_size.saturating_mul(limits::ARCHIVE_FUEL_PER_BYTE).saturating_add(limits::MOST_SCAN_FUEL);
        if self.totals.fuel_used > most {
            return Err(refused(format!("its members take more than the limit of {most} instructions")));
        }
        Ok(())
    }

    fn add_member(&mut self, archive: &Window, member: &Member, scanners: &[&Scanner]) -> Result<(), Error> {
        let totals = &mut self.totals;
        let mut advance = |count: usize| {
            totals.inflated += count as u64;
            (self.progress)(Progress { member: &member.name, done: totals.inflated, total: totals.to_inflate });
        };
        if scanners.is_empty() {
            return member::verify(archive, member, &mut advance);
        }
        let file = member::extract(archive, member, &mut advance)?;
        let Some(contents) = self.scan(scanners, &file)? else { return Ok(()) };
        self.path.push(member.name.clone());
        self.add(&file, contents)?;
        self.path.pop();
        Ok(())
    }
}

fn within(member: &Member, error: Error) -> Error {
    Error::of_kind(error.kind(), format!("{}: {error}", member.name))
}
