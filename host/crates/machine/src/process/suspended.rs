//! Lets a process run that was started suspended. The standard library keeps the handle of its thread to itself, so
//! the thread is looked up.

#![expect(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};
use std::process::Child;

use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::Threading::{OpenThread, ResumeThread, THREAD_SUSPEND_RESUME};

pub fn resume(child: &Child) -> io::Result<()> {
    let mut outcome = Err(io::Error::other("it has no thread"));
    // A virus scanner may have added a thread, which need not be open to us.
    for thread in threads_of(child.id())? {
        outcome = outcome.or(resume_thread(thread));
    }
    outcome
}

fn threads_of(process: u32) -> io::Result<Vec<u32>> {
    // SAFETY: the call takes plain numbers, and gives a handle that is ours to close, or the invalid one.
    let snapshot = unsafe { HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)) };
    let snapshot = OwnedHandle::try_from(snapshot).map_err(|_| io::Error::last_os_error())?;
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    let mut threads = Vec::new();
    // SAFETY: the snapshot is open, and `entry` states its own size.
    let mut has_entry = unsafe { Thread32First(snapshot.as_raw_handle(), &mut entry) } != 0;
    while has_entry {
        if entry.th32OwnerProcessID == process {
            threads.push(entry.th32ThreadID);
        }
        // SAFETY: as above.
        has_entry = unsafe { Thread32Next(snapshot.as_raw_handle(), &mut entry) } != 0;
    }
    Ok(threads)
}

fn resume_thread(id: u32) -> io::Result<()> {
    // SAFETY: the call takes plain numbers, and gives a handle that is ours to close, or null.
    let thread = unsafe { HandleOrNull::from_raw_handle(OpenThread(THREAD_SUSPEND_RESUME, 0, id)) };
    let thread = OwnedHandle::try_from(thread).map_err(|_| io::Error::last_os_error())?;
    // SAFETY: the thread is open.
    if unsafe { ResumeThread(thread.as_raw_handle()) } == u32::MAX {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
