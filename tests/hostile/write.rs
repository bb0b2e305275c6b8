//! Writes the hostile plugins into the given folder, for the benchmark, each beside the words that it must end in.

mod plugins;

fn main() -> std::io::Result<()> {
    let folder = std::path::PathBuf::from(std::env::args_os().nth(1).expect("usage: write-hostile-plugins FOLDER"));
    for (name, cause, bytes) in plugins::hostile() {
        std::fs::write(folder.join(format!("{name}.txt")), cause)?;
        std::fs::write(folder.join(format!("{name}.wasm")), bytes)?;
    }
    std::fs::write(folder.join("escape-codes.txt"), "Red Card")?;
    std::fs::write(folder.join("escape-codes.wasm"), plugins::with_escape_codes())
}
