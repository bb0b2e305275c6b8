//! What a person at a terminal sees, and a pipe does not.

use crate::support::*;

fn on_terminal(columns: u16, args: &[&str], variables: &[(&str, &str)]) -> String {
    let scratch = Scratch::new();
    let mut command = scratch.whichgpu(args);
    command.env("TERM", "xterm").envs(variables.iter().copied());
    run_on_terminal(command, columns).stdout
}

fn plain(columns: u16, args: &[&str]) -> String {
    on_terminal(columns, args, &[("NO_COLOR", "1")])
}

/// A word that is longer than a line stays whole.
fn assert_fits(text: &str, columns: u16) {
    let fits = |line: &str| line.chars().count() <= columns.into() || !line.trim_start().contains(' ');
    assert!(text.lines().all(fits), "{text}");
}

#[test]
fn every_machines_table_and_warnings_fit_every_width_and_keep_its_architectures() {
    for recording in recordings() {
        let args = ["--from", recording.to_str().unwrap()];
        let report = Scratch::new().whichgpu(&args).arg("--json").run().json();
        for columns in [40, 80] {
            let table = plain(columns, &args);
            assert_fits(&table, columns);
            let mut archs = report["gpus"].as_array().unwrap().iter().filter_map(|gpu| gpu["arch"].as_str());
            assert!(archs.all(|arch| table.contains(arch)), "{table}");
        }
    }
}

#[test]
fn colour_is_for_a_terminal_that_wants_it() {
    for args in [&["--from", &machine("b200")][..], &["--help"]] {
        assert!(on_terminal(80, args, &[]).contains('\x1b'));
        assert!(on_terminal(80, args, &[("NO_COLOR", "")]).contains('\x1b'));
        assert!(!plain(80, args).contains('\x1b') && !on_terminal(80, args, &[("TERM", "dumb")]).contains('\x1b'));
        assert!(!Scratch::new().whichgpu(args).env("TERM", "xterm").run().succeeds().stdout.contains('\x1b'));
    }
}

#[test]
fn the_list_of_probes_fits_and_names_each_plugins_file() {
    let scratch = Scratch::new();
    scratch.write("site/probes/parse-rocminfo.wasm", component("parse-rocminfo"));
    let list =
        on_terminal(80, &["probe", "list"], &[("NO_COLOR", "1"), ("WHICHGPU_CONFIG_DIRS", &scratch.path("site"))]);
    assert_fits(&list, 80);
    assert_in_order(
        &list,
        &["SUMMARY", "parse-rocminfo", "from", "site/probes/parse-rocminfo.wasm", "shadows", "sha256"],
    );
    assert_eq!(list.matches("sha256").count(), 1);
}
