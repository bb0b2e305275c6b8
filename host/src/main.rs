#![deny(unsafe_code)]

#[cfg(unix)]
mod allocator;

fn main() -> std::process::ExitCode {
    whichgpu::run_command_line()
}
