#![expect(unsafe_code)]

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use windows_sys::Win32::System::Diagnostics::Debug::{
    GetErrorMode, SEM_FAILCRITICALERRORS, SEM_NOOPENFILEERRORBOX, SetErrorMode,
};

use super::{PATIENCE, copy_of_this_test, eventually, in_own_process, role, run};
use crate::invocation::Run;
use crate::process::act_as_the_command_line;
use crate::stopwatch::Stopwatch;

fn stdout_of(ran: Run) -> String {
    let Run::Finished { stdout, status: Some(0), .. } = ran else { panic!("{ran:?}") };
    stdout
}

/// This looks at our own mode, since Wine does not hand it to a child as Windows does.
#[test]
fn only_the_command_line_turns_dialogs_off() {
    if role().as_deref() == Some("tool") {
        return println!("the answer");
    }
    in_own_process(|| {
        // SAFETY: it takes a plain number.
        unsafe { SetErrorMode(SEM_NOOPENFILEERRORBOX) };
        assert!(stdout_of(run(copy_of_this_test("tool"))).contains("the answer"));
        // SAFETY: it takes nothing.
        let mode = || unsafe { GetErrorMode() };
        assert_eq!(mode(), SEM_NOOPENFILEERRORBOX);
        act_as_the_command_line();
        assert_eq!(mode(), SEM_NOOPENFILEERRORBOX | SEM_FAILCRITICALERRORS);
    });
}

#[test]
fn a_child_that_keeps_the_pipes_is_not_waited_for_and_is_killed() {
    // The child's lock on this file shows that it lives.
    match role().as_deref() {
        Some("child") => {
            let file = File::create("lock").unwrap();
            file.lock().unwrap();
            File::create("locked").unwrap();
            std::thread::sleep(PATIENCE * 2);
        }
        Some(_) => {
            drop(copy_of_this_test("child").spawn());
            eventually(|| std::fs::exists("locked").unwrap());
            println!("the answer");
        }
        None => {
            let folder = tempfile::tempdir().unwrap();
            let mut tool = copy_of_this_test("tool");
            tool.current_dir(&folder);
            let mut watch = Stopwatch::start(PATIENCE);
            assert!(stdout_of(crate::process::run(tool, &mut watch)).contains("the answer"));
            assert!(!watch.has_run_out());
            let file = File::open(folder.path().join("lock")).unwrap();
            eventually(|| file.try_lock().is_ok());
        }
    }
}

#[test]
fn a_tool_is_given_up_at_either_limit() {
    match role().as_deref() {
        Some("hung") => std::thread::sleep(PATIENCE),
        Some(_) => while std::io::stdout().write_all(&[b'\n'; 1 << 16]).is_ok() {},
        None => {
            let ran = crate::process::run(copy_of_this_test("hung"), &mut Stopwatch::start(Duration::from_millis(300)));
            assert!(matches!(ran, Run::Hung { .. }), "{ran:?}");
            let ran = run(copy_of_this_test("endless"));
            assert!(matches!(&ran, Run::Failed(reason) if reason.contains("printed more")), "{ran:?}");
        }
    }
}
