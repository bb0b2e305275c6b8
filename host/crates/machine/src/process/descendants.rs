//! Kills what a tool started outside its process group, as `timeout` and `setsid` do.
//!
//! Each process is stopped as soon as it is found, and all are killed at the end. A stopped one can neither start
//! another nor end, which would cut its children off from the tree and free its id for a stranger.

use std::collections::HashSet;
use std::fs;

use rustix::process::{Pid, RawPid, Signal, getpid, kill_process, kill_process_group};

/// Two are usual. The limit is for a process that we may not stop and that keeps starting others.
const MOST_SEARCHES: usize = 32;

/// `has_orphans` says that this process has children, and that all of them are the tool's.
pub fn kill(group: Pid, has_orphans: bool) {
    let has_members = kill_process_group(group, Signal::STOP).is_ok();
    // After a healthy run nothing is left, and /proc is not read.
    if !(has_members || has_orphans) || !proc_has_our_ids() {
        return;
    }
    let own_id = getpid().as_raw_pid();
    let mut stopped = HashSet::new();
    for _ in 0..MOST_SEARCHES {
        let known = stopped.len();
        for process in processes() {
            let Some((parent, its_group)) = parent_and_group(process) else { continue };
            let is_adopted = has_orphans && parent == own_id;
            let descends = its_group == group.as_raw_pid() || is_adopted || stopped.contains(&parent);
            if descends && stopped.insert(process) {
                send(process, Signal::STOP);
            }
        }
        if stopped.len() == known {
            break;
        }
    }
    for process in stopped {
        send(process, Signal::KILL);
    }
}

/// A sandbox may have the /proc of another namespace, in which the same ids are other processes.
fn proc_has_our_ids() -> bool {
    fs::read_link("/proc/self").is_ok_and(|own| own.as_os_str() == getpid().as_raw_pid().to_string().as_str())
}

fn processes() -> impl Iterator<Item = RawPid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn parent_and_group(process: RawPid) -> Option<(RawPid, RawPid)> {
    let stat = fs::read(format!("/proc/{process}/stat")).ok()?;
    // The program's name is in brackets and may hold any byte. The state follows it, and then these two.
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(1);
    Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}

/// Failure is no error: the process may have ended, or be another user's.
fn send(process: RawPid, signal: Signal) {
    if let Some(process) = Pid::from_raw(process) {
        let _ = kill_process(process, signal);
    }
}
