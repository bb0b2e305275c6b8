//! The program's allocator. Where memory runs out, as under `ulimit -v`, Rust would abort with a core dump.

#![expect(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

const MESSAGE: &[u8] = b"whichgpu: this input needs more memory than the limit of this process (`ulimit -v`) allows\n";
const STATUS_FOR_BAD_INPUT: i32 = 2;

struct EndsWithAMessage;

#[global_allocator]
static ALLOCATOR: EndsWithAMessage = EndsWithAMessage;

// SAFETY: each call is the system allocator's, with the caller's own arguments.
unsafe impl GlobalAlloc for EndsWithAMessage {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(old, layout, size) })
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        unsafe { System.dealloc(old, layout) }
    }
}

#[inline(never)]
fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        // SAFETY: the message is a constant. Neither call allocates or unwinds.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(STATUS_FOR_BAD_INPUT);
        }
    }
    memory
}
