//! The cache of compiled plugins.

use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::drop_ins::with_replaced_probe;
use crate::plugins::Plugin;
use crate::support::*;

fn cache_entry(scratch: &Scratch) -> String {
    let entries: Vec<_> =
        fs::read_dir(scratch.path("cache")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(entries.len(), 1, "{entries:?}");
    format!("cache/{}", entries[0].display())
}

#[test]
fn the_cache_is_reused_and_a_damaged_or_untrusted_entry_is_a_miss() {
    let (scratch, recording) = with_replaced_probe();
    let ask = || scratch.whichgpu(&["arch", "--from", &recording]).run();
    ask().prints("gfx90a\n");
    let entry = cache_entry(&scratch);
    let inode = || fs::metadata(scratch.path(&entry)).unwrap().ino();
    let (sound, first_inode) = (fs::read(scratch.path(&entry)).unwrap(), inode());
    ask().prints("gfx90a\n");
    assert_eq!(inode(), first_inode);

    let mut flipped = sound.clone();
    flipped[sound.len() / 3] ^= 1;
    for damaged in [&flipped[..], &sound[..sound.len() / 2], &[]] {
        fs::write(scratch.path(&entry), damaged).unwrap();
        ask().prints("gfx90a\n");
        assert!(fs::read(scratch.path(&entry)).unwrap() == sound);
    }
    scratch.chmod(&entry, 0o666);
    ask().prints_and_warns("gfx90a\n", &[&entry, "passed over"]);
    ask().prints("gfx90a\n");
}

#[test]
fn the_cache_is_keyed_by_content_and_engine() {
    let (scratch, recording) = with_replaced_probe();
    let mut ask = scratch.whichgpu(&["arch", "--from", &recording]);
    ask.run().prints("gfx90a\n");
    scratch.write(
        "config/probes/kfd-topology.wasm",
        Plugin::running("(i32.store8 (i32.const 37) (i32.const 0x38))").component(),
    );
    ask.run().prints("gfx908\n");
    ask.env("WHICHGPU_NO_JIT", "1").run().prints("gfx908\n");
    assert_eq!(fs::read_dir(scratch.path("cache")).unwrap().count(), 3);
}

#[test]
fn a_plugin_works_with_no_writable_home() {
    let (scratch, recording) = with_replaced_probe();
    let home = scratch.write("not-a-folder", "");
    scratch
        .whichgpu(&["arch", "--from", &recording])
        .env_remove("WHICHGPU_CACHE_DIR")
        .env("HOME", home)
        .run()
        .prints("gfx90a\n");
}

#[test]
fn two_hundred_copies_at_once_share_a_cold_cache() {
    let (scratch, recording) = with_replaced_probe();
    let piped = std::process::Stdio::piped;
    let start = |_| scratch.whichgpu(&["arch", "--from", &recording]).stdout(piped()).stderr(piped()).spawn().unwrap();
    for copy in (0..200).map(start).collect::<Vec<_>>() {
        Ran::from(copy.wait_with_output().unwrap()).prints("gfx90a\n");
    }
    assert!(!cache_entry(&scratch).contains(".tmp"));
}

#[test]
fn an_entry_may_be_overwritten_while_its_plugin_is_in_use() {
    let scratch = Scratch::new();
    scratch.write("config/probes/mine.wasm", Plugin::default().component());
    let step = |name| format!("[[step]]\nname = '{name}'\nprobe = 'mine'\nwhen = 'detail'\ncommand = ['{name}']\n");
    scratch.write("p.toml", step("first") + &step("second"));
    scratch.tool("first", "");
    scratch.whichgpu(&["arch", "--policy", "p.toml"]).run().prints("gfx90a\n");
    let entry = cache_entry(&scratch);
    scratch.script("bin/second", &format!(": > {entry}"));
    assert_eq!(
        scratch.whichgpu(&["--json", "--policy", "p.toml"]).run().succeeds().json()["gpus"][0]["arch"],
        "gfx90a"
    );
    assert_eq!(scratch.read(&entry), "");
}

#[test]
fn a_limit_on_file_size_only_turns_the_cache_off() {
    let (scratch, recording) = with_replaced_probe();
    let limited = "ulimit -f 1 && exec \"$0\" arch --from \"$1\"";
    scratch.command("/bin/sh", &["-c", limited, BINARY, &recording]).run().prints("gfx90a\n");
    assert!(!fs::exists(scratch.path("cache")).unwrap());
}
