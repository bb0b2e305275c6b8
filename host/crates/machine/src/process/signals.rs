//! A tool has its own process group, which the terminal's Ctrl-C does not reach. So while one runs,
//! a fatal signal waits until the tool has been killed.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::{flag, low_level};

static IS_THE_COMMAND_LINE: AtomicBool = AtomicBool::new(false);

struct Handlers {
    no_tool_runs: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let handlers = Handlers { no_tool_runs: Arc::new(true.into()), signal: Arc::default() };
    // While SIGCHLD is ignored, no exit status can be had, by us or by the tool. Any handler ends that.
    if is_ignored(SIGCHLD) {
        let _ = flag::register(SIGCHLD, Arc::default());
    }
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
        // Where a sandbox refuses handlers, detection is still worth more than the clean-up.
        if !is_ignored(signal) && flag::register_conditional_default(signal, handlers.no_tool_runs.clone()).is_ok() {
            let _ = flag::register_usize(signal, handlers.signal.clone(), signal as usize);
        }
    }
    handlers
});

/// A signal that the caller ignores, as `nohup` does, must stay ignored.
#[expect(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// For the command line only: a library must leave its program's signals and children alone.
pub fn act_as_the_command_line() {
    IS_THE_COMMAND_LINE.store(true, SeqCst);
}

/// Whether this process is the command line, which runs one tool at a time and starts nothing else meanwhile.
pub fn is_the_command_line() -> bool {
    IS_THE_COMMAND_LINE.load(SeqCst)
}

/// Holds signals back until it is dropped.
pub struct Deferred(());

impl Deferred {
    pub fn begin() -> Self {
        if is_the_command_line() {
            HANDLERS.no_tool_runs.store(false, SeqCst);
        }
        Self(())
    }

    pub fn arrived(&self) -> bool {
        is_the_command_line() && HANDLERS.signal.load(SeqCst) != 0
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        if is_the_command_line() {
            HANDLERS.no_tool_runs.store(true, SeqCst);
        }
        if self.arrived() {
            let _ = low_level::emulate_default_handler(HANDLERS.signal.load(SeqCst) as i32);
        }
    }
}
