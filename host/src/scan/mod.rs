//! Finds the GPU code in a file. Sandboxed scanners parse it; the host only reads and inflates.

mod member;
mod walk;

use std::path::Path;

use whichgpu_config::files::open_regular;
use whichgpu_core::catalog::Catalog;
use whichgpu_core::compatibility::NamedBuild;
use whichgpu_core::model::build::{from_libraries, libraries, libraries_mut};
use whichgpu_core::{Error, ErrorKind, text, toolkit_signs};
use whichgpu_sandbox::Sandbox;
use whichgpu_sandbox::scanner::Window;

pub(crate) use self::walk::Progress;
use self::walk::Walk;

/// All of the file's GPU code, or an error. A file that shows none gives an empty build that says why.
pub(crate) fn scan(
    path: &Path,
    sandbox: &Sandbox,
    catalog: &Catalog,
    progress: &mut dyn FnMut(Progress),
) -> Result<NamedBuild, Error> {
    let name = path.display().to_string();
    let shown = text::clean(&name);
    let file = match open_regular(path).and_then(Window::of_file) {
        Ok(file) => file,
        Err(error) => return Err(Error::of_kind(ErrorKind::UnreadableFile, format!("cannot read {shown}: {error}"))),
    };
    let why_empty = match Walk::new(sandbox.scanners()?, file.size(), progress).build(&file) {
        Ok(build) if libraries(&build).is_empty() => format!("{shown} shows no GPU code"),
        Ok(mut build) => {
            for library in libraries_mut(&mut build) {
                library.toolkit = toolkit_signs::with_what_ptx_shows(library, catalog);
            }
            return Ok(NamedBuild::new(&name, build));
        }
        // A scanner ends the walk so where it sees that the code lies in other files.
        Err(error) if error.kind() == ErrorKind::NoGpuCode => format!("cannot list the targets of {shown}: {error}"),
        Err(error) => return Err(Error::of_kind(error.kind(), format!("cannot list the targets of {shown}: {error}"))),
    };
    Ok(NamedBuild { name, build: from_libraries(Vec::new(), None), why_empty: Some(why_empty) })
}
