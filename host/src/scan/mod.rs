//! Finds the GPU code in a file. Sandboxed scanners parse it; the host only reads and inflates.

mod member;
mod toolkit;
mod walk;

use std::io;
use std::path::Path;

use whichgpu_config::Config;
use whichgpu_config::files::open_regular;
use whichgpu_core::{Build, Error, ErrorKind, text};
use whichgpu_sandbox::Sandbox;
use whichgpu_sandbox::scanner::Window;

pub(crate) use self::walk::Progress;
use self::walk::Walk;

/// All of the file's GPU code, or an error.
pub(crate) fn scan(
    sandbox: &Sandbox,
    config: &Config,
    path: &Path,
    progress: &mut dyn FnMut(Progress),
) -> Result<Build, Error> {
    let name = text::clean(&path.to_string_lossy());
    let unreadable =
        |error: io::Error| Error::of_kind(ErrorKind::UnreadableFile, format!("cannot read {name}: {error}"));
    let file = open_regular(path).and_then(Window::of_file).map_err(unreadable)?;
    let scanners = sandbox.scanners()?;
    let mut build = Walk::new(&scanners, file.size(), progress)
        .build(&file)
        .map_err(|error| Error::of_kind(error.kind(), format!("cannot list the targets of {name}: {error}")))?;
    if whichgpu_core::model::build::libraries(&build).is_empty() {
        return Err(Error::of_kind(ErrorKind::NoGpuCode, format!("{name} shows no GPU code")));
    }
    let catalog = config.catalog()?;
    for library in whichgpu_core::model::build::libraries_mut(&mut build) {
        library.toolkit = toolkit::with_what_ptx_shows(library, &catalog);
    }
    Ok(build)
}
