//! A tool that lacks a DLL shows a dialog and waits for a click, unless the error mode that it inherits forbids that.

use windows_sys::Win32::System::Diagnostics::Debug::{GetErrorMode, SEM_FAILCRITICALERRORS, SetErrorMode};

/// For the command line only: the mode is the whole process's. The job object already ties each tool to this process.
#[expect(unsafe_code)]
pub fn act_as_the_command_line() {
    // SAFETY: both calls take and give plain numbers.
    unsafe { SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS) };
}
