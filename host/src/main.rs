fn main() -> std::process::ExitCode {
    whichgpu::run_command_line()
}
