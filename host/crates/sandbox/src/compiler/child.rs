//! Compiles in a child process, which the kernel stops at the limits on processor time and memory.
//!
//! The child is the `whichgpu` binary, started anew. It limits itself, prints `GREETING`, reads the plugin from its
//! standard input, and prints `code LENGTH` or `error LENGTH` on a line and then that many bytes. Its exit status plays
//! no part, since that is lost where SIGCHLD is ignored.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, bail};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use whichgpu_core::limits;

use super::cranelift;

/// The child's first argument. The target and the seconds of processor time follow.
const FLAG: &str = "--internal-compile-plugin";
/// Shows that the child is whichgpu, and that its code will suit our engine.
const GREETING: &str = concat!("whichgpu compiler ", env!("WHICHGPU_ENGINE_FINGERPRINT"), "\n");

/// A program that only embeds the library must not be started anew: it would do its own work twice.
static UNDERSTANDS_FLAG: AtomicBool = AtomicBool::new(false);

/// In a child, this compiles and exits. In any other process, it allows `compile` to start one.
pub fn init() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == FLAG) {
        let target = arguments.next().unwrap_or_default();
        let seconds = arguments.next().unwrap_or_default();
        let has_served = serve(&target.to_string_lossy(), &seconds.to_string_lossy()).is_ok();
        std::process::exit(if has_served { 0 } else { 2 });
    }
    UNDERSTANDS_FLAG.store(true, Ordering::Relaxed);
}

/// None if no child can be started.
pub fn compile(target: &str, wasm: &[u8], time: Duration) -> Result<Option<Vec<u8>>> {
    if !UNDERSTANDS_FLAG.load(Ordering::Relaxed) {
        return Ok(None);
    }
    for program in paths_of_this_program() {
        let mut command = Command::new(program);
        command.arg0("whichgpu").args([FLAG, target, &time.as_secs().to_string()]);
        // Its errors go to a pipe that is closed at once, because a sandbox may have no null device.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let Ok(mut child) = command.spawn() else { continue };
        drop(child.stderr.take());
        let answer = ask(&mut child, wasm, time);
        let _ = child.kill();
        let _ = child.wait();
        if let Some(code) = answer? {
            return Ok(Some(code));
        }
    }
    Ok(None)
}

/// The first stays this very program even if its file is replaced. The second serves without `/proc`.
#[cfg(target_os = "linux")]
fn paths_of_this_program() -> [PathBuf; 2] {
    use std::os::unix::ffi::OsStrExt;

    let started_as = std::ffi::OsStr::from_bytes(rustix::param::linux_execfn().to_bytes());
    ["/proc/self/exe".into(), PathBuf::from(".").join(started_as)]
}

#[cfg(not(target_os = "linux"))]
fn paths_of_this_program() -> Vec<PathBuf> {
    Vec::from_iter(env::current_exe())
}

/// None if the child is another program, such as the dynamic loader through which we were started.
fn ask(child: &mut Child, wasm: &[u8], time: Duration) -> Result<Option<Vec<u8>>> {
    let (Some(mut input), Some(mut output)) = (child.stdin.take(), child.stdout.take()) else { return Ok(None) };
    let mut greeting = [0; GREETING.len()];
    if output.read_exact(&mut greeting).is_err() || greeting != GREETING.as_bytes() {
        return Ok(None);
    }
    // This fails only if the child has ended, which its missing answer will show.
    let _ = input.write_all(wasm);
    drop(input);

    let (mut heading, mut body) = (String::new(), Vec::new());
    let mut output = BufReader::new(output);
    output.read_line(&mut heading)?;
    output.read_to_end(&mut body)?;
    if heading == format!("code {}\n", body.len()) {
        return Ok(Some(body));
    }
    if heading == format!("error {}\n", body.len()) {
        bail!("{}", String::from_utf8_lossy(&body));
    }
    let memory = match getrlimit(Resource::As).current {
        Some(callers_limit) if callers_limit < memory_limit() => "`ulimit -v`".into(),
        _ => limits::COMPILING_MEMORY.to_string(),
    };
    bail!("compiling it needs more than the limit of {} s or {memory}", time.as_secs())
}

fn serve(target: &str, seconds: &str) -> Result<()> {
    // A parent that ends before this call has sent no plugin yet, so nothing is left running then either.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
    lower_limit(Resource::Cpu, seconds.parse()?)?;
    let _ = lower_limit(Resource::Core, 0);
    // macOS refuses a limit on memory, and the one on time still holds.
    let _ = lower_limit(Resource::As, memory_limit());

    let (mut output, mut wasm) = (io::stdout(), Vec::new());
    output.write_all(GREETING.as_bytes())?;
    io::stdin().read_to_end(&mut wasm)?;
    let (kind, body) = match cranelift::compile(&cranelift::engine(target)?, &wasm) {
        Ok(code) => ("code", code),
        Err(error) => ("error", format!("{error:#}").into()),
    };
    writeln!(output, "{kind} {}", body.len())?;
    output.write_all(&body)?;
    Ok(output.flush()?)
}

fn lower_limit(resource: Resource, most: u64) -> rustix::io::Result<()> {
    let most = Some(most.min(getrlimit(resource).current.unwrap_or(u64::MAX)));
    setrlimit(resource, Rlimit { current: most, maximum: most })
}

/// The kernel also counts what is already mapped, such as the program itself. Without `/proc` that is taken as 0.
fn memory_limit() -> u64 {
    let sizes = fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages: u64 = sizes.split(' ').next().unwrap_or_default().parse().unwrap_or(0);
    pages * rustix::param::page_size() as u64 + limits::COMPILING_MEMORY.bytes() as u64
}
