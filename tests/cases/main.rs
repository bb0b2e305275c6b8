//! A test for each recorded machine, each golden case and each kind of released file, under its own name.

#[cfg(target_os = "linux")]
mod combinations;
mod golden;
#[cfg(target_os = "linux")]
mod machines;
#[cfg(target_os = "linux")]
mod released;
#[cfg(target_os = "linux")]
mod spoilt;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
#[path = "../e2e/support.rs"]
mod support;

fn main() {
    #[cfg(target_os = "linux")]
    {
        let trials =
            [machines::trials(), golden::trials(), released::trials(), spoilt::trials(), combinations::trials()]
                .into_iter()
                .flatten()
                .collect();
        libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
    }
}
