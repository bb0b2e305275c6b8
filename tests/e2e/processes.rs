//! Signals, suspension and pipes, as daemons, schedulers and wrappers leave them.

use std::io::{Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::*;

/// Says that it has started, and waits for the file `go`.
const WAITING: &str = "echo $$ > draft; mv draft pids; until [ -e go ]; do sleep 0.02; done";

/// Its `rocminfo` runs `script`, in which `PRINT` stands for printing a gfx90a and a gfx1150.
fn with_rocminfo(script: &str) -> Scratch {
    let scratch = Scratch::without_sysfs();
    let output = scratch.write("out.txt", sample("parse-rocminfo", "card-apu-and-npu"));
    scratch.script("bin/rocminfo", &script.replace("PRINT", &format!("cat {output}")));
    scratch
}

fn start(scratch: &Scratch, command: &mut Command) -> Child {
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| std::fs::exists(scratch.path("pids")).unwrap());
    child
}

fn finish(scratch: &Scratch, child: Child) -> Ran {
    scratch.write("go", "");
    child.wait_with_output().unwrap().into()
}

fn with_action(command: &mut Command, signal: Signal, action: libc::sighandler_t) -> &mut Command {
    // SAFETY: one system call, and no allocation.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal.as_raw(), action);
            Ok(())
        })
    }
}

#[test]
fn with_sigchld_ignored_a_tool_still_answers_and_has_its_status() {
    let ask = |scratch: &Scratch| with_action(&mut scratch.whichgpu(&["arch"]), Signal::CHILD, libc::SIG_IGN).run();
    ask(&with_rocminfo("PRINT")).prints("gfx90a\n");
    ask(&with_rocminfo("exit 7")).fails(3, &["exit status 7"]);
}

#[test]
fn an_ignored_signal_stays_ignored() {
    for signal in [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM] {
        let scratch = with_rocminfo(&format!("{WAITING}; PRINT"));
        let child = start(&scratch, with_action(&mut scratch.whichgpu(&["arch"]), signal, libc::SIG_IGN));
        kill_process(Pid::from_child(&child), signal).unwrap();
        finish(&scratch, child).prints("gfx90a\n");
    }
}

#[test]
fn time_spent_suspended_does_not_count() {
    let scratch = with_rocminfo(&format!("{WAITING}; PRINT"));
    scratch.write("config/policy.d/hasty.toml", "[[step]]\nname = 'rocminfo'\ntimeout = 4\n");
    let child = start(&scratch, &mut scratch.whichgpu(&["arch"]));
    let tool = Pid::from_raw(scratch.read("pids").trim().parse().unwrap()).unwrap();
    for (signal, pause) in [(Signal::STOP, 5000), (Signal::CONT, 100)] {
        kill_process(Pid::from_child(&child), signal).unwrap();
        kill_process_group(tool, signal).unwrap();
        sleep(Duration::from_millis(pause));
    }
    finish(&scratch, child).prints("gfx90a\n");
}

#[test]
fn a_hung_tool_and_its_children_end_with_us() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        // Only after more than a pipe holds is it sure that whichgpu has got as far as reading.
        let hang = "trap '' INT TERM IO; head -c 99999 /dev/zero; sleep 600 & echo $$ $! > draft; mv draft pids; wait";
        let scratch = with_rocminfo(hang);
        // A script's background job, as these tests may be, has SIGINT ignored.
        let mut child = start(&scratch, with_action(&mut scratch.whichgpu(&["arch"]), signal, libc::SIG_DFL));
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        eventually(|| scratch.read("pids").split(' ').all(has_ended));
    }
}

#[test]
fn a_wrappers_logger_may_finish_after_the_wrapper() {
    let scratch = with_rocminfo("(while kill -0 $$ 2>&-; do :; done; sleep 0.05; PRINT) &");
    scratch.whichgpu(&["arch", "--all"]).run().prints("gfx90a\ngfx1150\n");
}

#[test]
fn what_a_tool_printed_before_it_hung_counts_also_in_a_recording() {
    let scratch = with_rocminfo("PRINT; exec sleep 600");
    scratch.write("config/policy.d/hasty.toml", "[[step]]\nname = 'rocminfo'\ntimeout = 2\n");
    scratch.whichgpu(&["arch"]).run().prints_and_warns("gfx90a\n", &["timed out"]);
    scratch.write("r.json", scratch.whichgpu(&["capture"]).run().succeeds().stdout);
    scratch.whichgpu(&["arch", "--from", "r.json"]).run().prints_and_warns("gfx90a\n", &["timed out"]);

    let no_gpu = scratch.write("none.txt", sample("parse-rocminfo", "cpu-only"));
    scratch.script("bin/rocminfo", &format!("cat {no_gpu}; exec sleep 600"));
    scratch.whichgpu(&["arch"]).run().fails(3, &["timed out"]);
}

#[test]
fn a_recorded_time_out_is_a_hang_without_output() {
    let scratch = Scratch::new();
    let stored = machine("nvidia-smi-wedged");
    assert!(std::fs::read_to_string(&stored).unwrap().contains(r#""timed-out": 10.0"#));
    let recaptured = scratch.whichgpu(&["capture", "--from", &stored]).run().succeeds();
    let hang = serde_json::json!({"hung": {"stdout": "", "stderr": "", "seconds": 10.0}});
    assert_eq!(recaptured.json()["commands"][0]["result"], hang);
    let [old, new] = [stored, scratch.write("r.json", recaptured.stdout)]
        .map(|recording| scratch.whichgpu(&["arch", "--from", &recording]).run());
    assert_in_order(&old.stderr, &["timed out at the limit of 10 s"]);
    assert_eq!((old.status, old.stdout, old.stderr), (new.status, new.stdout, new.stderr));
}

#[test]
fn a_watch_starts_a_hung_tool_only_once() {
    let scratch = with_rocminfo("PRINT");
    scratch.write("config/policy.d/hasty.toml", "[[step]]\nname = 'amd-smi-temp'\ntimeout = 2\n");
    scratch.script("bin/amd-smi", "[ $1 = metric ] && echo >> starts && exec sleep 600");
    let mut watch = scratch.whichgpu(&["temp", "--json", "--watch", "0.1"]);
    let mut child = watch.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let samples = std::io::BufRead::lines(std::io::BufReader::new(child.stdout.take().unwrap()));
    assert_eq!(samples.take(4).count(), 4);
    child.wait().unwrap();
    assert_eq!(scratch.read("starts"), "\n");
}

#[test]
fn a_non_blocking_pipe_is_waited_for() {
    let text = sample("parse-rocminfo", "card-apu-and-npu");
    let scratch = with_rocminfo("PRINT; yes | head -n 100000");
    let (mut reader, writer) = std::io::pipe().unwrap();
    rustix::io::ioctl_fionbio(&writer, true).unwrap();
    let mut child = scratch.whichgpu(&["capture"]).stdout(writer).spawn().unwrap();
    eventually(|| rustix::io::ioctl_fionread(&reader).unwrap() > 0);
    sleep(Duration::from_millis(200));
    let mut recording = String::new();
    reader.read_to_string(&mut recording).unwrap();
    assert!(child.wait().unwrap().success() && recording.ends_with("}\n"));

    let (reader, mut writer) = std::io::pipe().unwrap();
    rustix::io::ioctl_fionbio(&reader, true).unwrap();
    let child = scratch.whichgpu(&["parse", "-"]).stdin(reader).stdout(Stdio::piped()).spawn().unwrap();
    let (head, rest) = text.split_at(10);
    writer.write_all(head.as_bytes()).unwrap();
    eventually(|| rustix::io::ioctl_fionread(&writer).unwrap() == 0);
    sleep(Duration::from_millis(200));
    writer.write_all(rest.as_bytes()).unwrap();
    drop(writer);
    assert_in_order(&Ran::from(child.wait_with_output().unwrap()).succeeds().stdout, &["gfx90a", "gfx1150"]);
}

#[test]
fn a_child_that_left_the_tools_group_ends_with_the_tool() {
    let start = "(setsid sh -c 'echo $$ > draft; mv draft pids; exec sleep 600' &)";
    let scratch = with_rocminfo(&format!("{start}; until [ -e pids ]; do sleep 0.02; done; PRINT"));
    scratch.whichgpu(&["arch"]).run().prints("gfx90a\n");
    eventually(|| has_ended(scratch.read("pids").trim()));
}
