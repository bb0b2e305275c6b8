//! A scratch folder with its own `PATH`, drop-ins and cache, so that no test sees the real machine.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// Set the variable to test a release or installed binary.
pub const BINARY: &str = match option_env!("WHICHGPU_BINARY") {
    Some(path) => path,
    None => env!("CARGO_BIN_EXE_whichgpu"),
};
pub const NODES: &str = "sys/class/kfd/kfd/topology/nodes";
const NOBODY: u32 = 65534;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// Never none, so that a loop over them cannot pass without running. Only `pattern` can hold wildcards.
pub fn files_matching(pattern: &str) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(repository("").to_str().unwrap());
    let found = glob::glob(Path::new(&root).join(pattern).to_str().unwrap()).unwrap();
    let files: Vec<_> = found.map(Result::unwrap).collect();
    assert!(!files.is_empty(), "nothing matches {pattern}");
    files
}

pub fn recordings() -> Vec<PathBuf> {
    files_matching("tests/machines/*.json")
}

pub fn machine(name: &str) -> String {
    repository(&format!("tests/machines/{name}.json")).display().to_string()
}

/// Runs whichgpu on the recorded machine of this name.
pub fn on(name: &str, args: &[&str]) -> Ran {
    Scratch::new().whichgpu(&["--from", &machine(name)]).args(args).run()
}

/// The input of one of the built-in probes' golden cases.
pub fn sample(probe: &str, case: &str) -> String {
    fs::read_to_string(repository(&format!("probes/{probe}/cases/{case}/input.txt"))).unwrap()
}

/// Each one's name, and the folder of its golden cases.
pub fn built_in_probes() -> Vec<(String, String)> {
    let listed = Scratch::new().whichgpu(&["probe", "list", "--json"]).run().succeeds().json();
    let names = listed.as_array().unwrap().iter().map(|probe| probe["name"].as_str().unwrap());
    names.map(|name| (name.into(), repository(&format!("probes/{name}/cases")).display().to_string())).collect()
}

/// A built-in probe, as the build leaves it for packagers.
pub fn component(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("../probes/components/{name}.wasm"))).unwrap()
}

/// For the library, without the drop-ins of whoever runs the tests.
pub fn options() -> whichgpu::Options {
    let mut options = whichgpu::Options::default();
    options.env.insert("WHICHGPU_CONFIG_DIRS".into(), String::new());
    options
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn reads_an_absolute_path(step: &toml::Value) -> bool {
    let lists = ["files", "links", "exists"].into_iter().filter_map(|key| step.get(key)?.as_array());
    lists.flatten().any(|pattern| pattern.as_str().unwrap().starts_with('/'))
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    /// For tests that give `--root` or `--from`: the policy is the built-in one.
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.chmod("", 0o755);
        scratch
    }

    /// For tests that run stand-in tools: the real sysfs and `/opt/rocm` are out of the policy.
    pub fn without_sysfs() -> Self {
        let scratch = Self::new();
        let policy: toml::Table = fs::read_to_string(repository("host/data/policy.toml")).unwrap().parse().unwrap();
        let mut drop_in = String::new();
        for step in policy["step"].as_array().unwrap() {
            if step.get("command").is_some() {
                drop_in += &format!("[[step]]\nname = {}\nsearch = []\n", step["name"]);
            } else if reads_an_absolute_path(step) {
                drop_in += &format!("[[step]]\nname = {}\nenabled = false\n", step["name"]);
            }
        }
        scratch.write("config/policy.d/00-isolate.toml", drop_in);
        scratch
    }

    pub fn path(&self, relative: &str) -> String {
        self.0.path().join(relative).display().to_string()
    }

    pub fn chmod(&self, relative: &str, mode: u32) {
        fs::set_permissions(self.path(relative), Permissions::from_mode(mode)).unwrap();
    }

    /// With modes that the trust rule accepts, whatever the umask.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> String {
        let folder = Path::new(relative).parent().unwrap();
        fs::create_dir_all(self.0.path().join(folder)).unwrap();
        folder.ancestors().for_each(|folder| self.chmod(folder.to_str().unwrap(), 0o755));
        fs::write(self.path(relative), contents).unwrap();
        self.chmod(relative, 0o644);
        self.path(relative)
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn link(&self, relative: &str, target: &str) -> String {
        fs::create_dir_all(self.0.path().join(relative).parent().unwrap()).unwrap();
        symlink(target, self.path(relative)).unwrap();
        self.path(relative)
    }

    pub fn script(&self, relative: &str, body: &str) -> String {
        let source = self.write(&format!("{relative}.source"), format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n"));
        self.install(&source, relative)
    }

    /// By another process: a file that we have open for writing cannot be run while a test forks.
    pub fn install(&self, source: &str, relative: &str) -> String {
        Command::new("install").args(["-D", source, &self.path(relative)]).run().succeeds();
        self.path(relative)
    }

    /// A tool on `PATH` that prints `output`.
    pub fn tool(&self, name: &str, output: &str) {
        let output = self.write(&format!("output/{name}"), output);
        self.script(&format!("bin/{name}"), &format!("cat '{output}'"));
    }

    /// Lays a recording's files, links and devices out under `root/`.
    pub fn unpack(&self, name: &str) -> String {
        let recording: Value = serde_json::from_str(&fs::read_to_string(machine(name)).unwrap()).unwrap();
        for (path, text) in recording["files"].as_object().unwrap() {
            self.write(&format!("root{path}"), text.as_str().unwrap());
        }
        for (path, target) in recording["links"].as_object().unwrap() {
            match target.as_str().unwrap() {
                // An entry without a target is one of which a step asks only whether it exists.
                "" => self.write(&format!("root{path}"), ""),
                target => self.link(&format!("root{path}"), target),
            };
        }
        for path in recording["devices"].as_object().unwrap().keys() {
            self.chmod(&self.write(&format!("root{path}"), ""), 0o666);
        }
        self.path("root")
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.path("")).env_clear().env("WHICHGPU_SYSTEM_CACHE_DIR", "");
        command.envs(
            [("PATH", "bin"), ("WHICHGPU_CONFIG_DIRS", "config"), ("WHICHGPU_CACHE_DIR", "cache")]
                .map(|(name, folder)| (name, self.path(folder))),
        );
        command
    }

    pub fn whichgpu(&self, args: &[&str]) -> Command {
        self.command(BINARY, args)
    }

    /// Like `command`, with the system's programs on `PATH` after the scratch folder's.
    pub fn system(&self, program: &str, args: &[&str]) -> Command {
        let mut command = self.command(program, args);
        command.env("PATH", format!("{}:{}", self.path("bin"), std::env::var("PATH").unwrap()));
        command
    }

    /// As a user to whom file modes apply.
    pub fn unprivileged(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.install(BINARY, "installed/whichgpu"), args);
        if is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// Runs a copy of whichgpu, which any user can reach, on this system with bubblewrap's `mounts` on top.
    pub fn with_mounts(&self, mounts: &[&str], args: &[&str]) -> Command {
        let binary = self.install(BINARY, "installed/whichgpu");
        self.system("bwrap", &[&["--dev-bind", "/", "/"], mounts, &[&binary], args].concat())
    }

    /// Runs `command` on a read-only system whose `/sys` and `/dev` are those that `unpack` laid out.
    pub fn on_unpacked(&self, bwrap_options: &[&str], command: &[&str]) -> Command {
        let (sys, dev) = (self.path("root/sys"), self.path("root/dev"));
        let mounts = ["--ro-bind", "/", "/", "--ro-bind", &sys, "/sys", "--bind", &dev, "/dev"];
        self.system("bwrap", &[&mounts, bwrap_options, command].concat())
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn run(&mut self) -> Ran;
}

impl Run for Command {
    fn run(&mut self) -> Ran {
        self.output().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", self.get_program())).into()
    }
}

/// The screen's side and the program's.
fn open_terminal(columns: u16) -> (File, OwnedFd) {
    let screen = File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open("/dev/ptmx").unwrap();
    let size = libc::winsize { ws_row: 24, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(&screen);
    // SAFETY: the descriptor is open, the size outlives its call, and the new descriptor is nobody else's.
    unsafe {
        assert_eq!((libc::unlockpt(descriptor), libc::ioctl(descriptor, libc::TIOCSWINSZ, &size)), (0, 0));
        let program = libc::ioctl(descriptor, libc::TIOCGPTPEER, libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC);
        assert!(program >= 0);
        (screen, OwnedFd::from_raw_fd(program))
    }
}

/// All that the screen shows, from either stream, is in `stdout`.
pub fn run_on_terminal(mut command: Command, columns: u16) -> Ran {
    let (mut screen, stream) = open_terminal(columns);
    let mut child = command.stderr(stream.try_clone().unwrap()).stdout(stream).spawn().unwrap();
    // Reading ends, with an error, only once the last copy of the program's side is closed.
    drop(command);
    let mut shown = Vec::new();
    screen.read_to_end(&mut shown).unwrap_err();
    let stdout = String::from_utf8(shown).unwrap().replace("\r\n", "\n");
    Ran { status: child.wait().unwrap().code(), stdout, stderr: String::new() }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Exactly this, and nothing on stderr.
    #[track_caller]
    pub fn prints(&self, stdout: &str) {
        assert_eq!((self.status, self.stdout.as_str(), self.stderr.as_str()), (Some(0), stdout, ""));
    }

    #[track_caller]
    pub fn prints_and_warns(&self, stdout: &str, words: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (Some(0), stdout), "{}", self.stderr);
        assert_in_order(&self.stderr, &[&["warning"], words].concat());
    }

    /// With nothing on stdout, and `words` in this order on stderr.
    #[track_caller]
    pub fn fails(&self, status: i32, words: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (Some(status), ""), "{}", self.stderr);
        assert_in_order(&self.stderr, words);
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// One step of `explain --json`.
    #[track_caller]
    pub fn step(&self, name: &str) -> Value {
        self.json()["steps"].as_array().unwrap().iter().find(|step| step["name"] == name).unwrap().clone()
    }
}

#[track_caller]
pub fn assert_in_order(text: &str, words: &[&str]) {
    let mut rest = text;
    for word in words {
        rest = rest.split_once(word).unwrap_or_else(|| panic!("{word:?} is missing or out of order in:\n{text}")).1;
    }
}

/// Polls until `holds`, however slow the machine; the bound only keeps a failure from hanging.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("the condition never came true");
}

/// A zombie has ended too.
pub fn has_ended(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim())).map_or(true, |stat| stat.contains(") Z "))
}
