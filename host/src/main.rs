#![deny(unsafe_code)]

#[cfg(unix)]
mod allocator;

/// The program itself is `cli::run`.
fn main() -> std::process::ExitCode {
    whichgpu::run_command_line()
}
