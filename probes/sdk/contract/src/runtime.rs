//! What the generated bindings need, so that the SDKs need nothing from a registry and build offline.

use std::alloc::Layout;

/// Memory for a list in an answer. The bindings leak it, and free it once the host has read it.
pub struct Cleanup;

impl Cleanup {
    pub fn new(layout: Layout) -> (*mut u8, Option<Self>) {
        (allocate(layout), Some(Self))
    }

    pub fn forget(self) {}
}

fn allocate(layout: Layout) -> *mut u8 {
    if layout.size() == 0 {
        return std::ptr::without_provenance_mut(layout.align());
    }
    // SAFETY: the size is not zero.
    let start = unsafe { std::alloc::alloc(layout) };
    if start.is_null() { std::alloc::handle_alloc_error(layout) } else { start }
}

/// How the host gets room for the arguments.
#[cfg(target_arch = "wasm32")]
#[unsafe(no_mangle)]
unsafe extern "C" fn cabi_realloc(old: *mut u8, old_size: usize, align: usize, size: usize) -> *mut u8 {
    let (Ok(layout), Ok(old_layout)) = (Layout::from_size_align(size, align), Layout::from_size_align(old_size, align))
    else {
        std::process::abort()
    };
    let new = allocate(layout);
    if old_size > 0 {
        // SAFETY: the host passes back a block that it got here, with its size and alignment.
        unsafe {
            new.copy_from_nonoverlapping(old, old_size.min(size));
            std::alloc::dealloc(old, old_layout);
        }
    }
    new
}

/// Nothing to do: `cabi_realloc` is linked in because it is exported.
pub fn maybe_link_cabi_realloc() {}

/// The bindings call this at the start of each export.
#[cfg(target_arch = "wasm32")]
pub fn run_ctors_once() {
    unsafe extern "C" {
        safe fn __wasm_call_ctors();
    }

    static STARTED: std::sync::Once = std::sync::Once::new();
    STARTED.call_once(|| {
        __wasm_call_ctors();
        std::panic::set_hook(Box::new(panic_note::leave));
    });
}

/// A component without imports cannot print. It leaves a panic's message in its memory, behind a
/// mark that the host looks for after the trap.
#[cfg(target_arch = "wasm32")]
mod panic_note {
    use std::io::Write;
    use std::sync::Mutex;

    #[repr(C)]
    struct Note {
        mark: [u8; 16],
        text: [u8; 512],
    }

    static NOTE: Mutex<Note> = Mutex::new(Note { mark: *b"\xffwhichgpu:panic\xff", text: [0; 512] });

    pub fn leave(panic: &std::panic::PanicHookInfo) {
        let (Ok(mut note), Some(place)) = (NOTE.try_lock(), panic.location()) else { return };
        let [room @ .., _terminator] = &mut note.text;
        // What does not fit is left out.
        let _ = write!(&mut room[..], "{place}\n{}", panic.payload_as_str().unwrap_or_default());
        // Nothing in the module reads it, so the compiler would drop it.
        std::hint::black_box(&*note);
    }
}
