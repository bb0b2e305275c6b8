//! Which of the files in `/dev` stand between this process and a GPU.

use whichgpu_contract::facts::DEVICE_NUMBERS;

use crate::facts::pairs;
use crate::{Access, Device, Evidence, Failure, FailureKind, Fields};

/// The names that end in their device's minor number, each with its major number.
const NUMBERED_NAMES: [(&str, &str); 2] = [("/dev/dri/renderD", "226:"), ("/dev/nvidia", "195:")];
const NVIDIA_MEMORY: &str = "/dev/nvidia-uvm";

impl Evidence {
    /// The name under which this process has the device that the kernel calls `path`. None if that name is another's.
    pub(crate) fn name_here<'a>(&'a self, path: &'a str) -> Option<&'a str> {
        let mut is_anothers = false;
        for (name, number) in DEVICE_NUMBERS.decode(pairs(&self.extra)) {
            for (stem, major) in NUMBERED_NAMES {
                let Some(minor) = number.strip_prefix(major) else { continue };
                if path.strip_prefix(stem) == Some(minor) && !self.has_own_name(path) {
                    return Some(name);
                }
                is_anothers |= name == path;
            }
        }
        (!is_anothers).then_some(path)
    }

    fn has_own_name(&self, path: &str) -> bool {
        self.devices.iter().any(|device| device.path == path)
            && !DEVICE_NUMBERS.decode(pairs(&self.extra)).any(|(name, _)| name == path)
    }

    /// Why a runtime that opens `path` by its name may not find it.
    pub fn renaming_trouble(&self, path: &str) -> Option<Failure> {
        let name = self.name_here(path).filter(|name| *name != path)?;
        let trouble =
            Failure::new(FailureKind::NoDevice, format!("the runtime looks for {path}, which is called {name} here"));
        Some(trouble.with_hint("give the container that device under its own name"))
    }

    /// Why CUDA cannot use the device through which it manages memory. nvidia-smi works without it.
    pub fn nvidia_memory_trouble(&self) -> Option<Failure> {
        let trouble = self.device_trouble(NVIDIA_MEMORY)?;
        Some(match self.device(NVIDIA_MEMORY)? {
            Access::Denied => trouble,
            _ => trouble.with_hint(
                "run `nvidia-modprobe -u -c 0` on the host; give a container that device, as the `compute` capability does",
            ),
        })
    }

    /// Whether the device is there, within reach or not.
    pub fn has_device(&self, path: &str) -> bool {
        self.device(path).is_some_and(|access| access != Access::Missing)
    }

    /// Why the GPU's render node cannot be used. `files` are those in its sysfs folder, where
    /// `drm/renderDN` names its own. Without that entry, any node will do.
    pub fn render_node_trouble(&self, files: &Fields) -> Option<Failure> {
        let own = files.iter().find_map(|(path, _)| path.strip_prefix("drm/renderD")?.split('/').next());
        match own {
            Some(number) => self.device_trouble(&format!("/dev/dri/renderD{number}")),
            None => self.trouble_with_all(self.numbered_devices("/dev/dri/renderD"), "/dev/dri/renderD*"),
        }
    }

    /// Why no one of NVIDIA's `cards` is surely ours, for a source that does not say which `/dev/nvidiaN` is whose.
    pub fn nvidia_node_trouble(&self, cards: usize) -> Option<Failure> {
        let nodes = self.numbered_devices("/dev/nvidia");
        let offered = nodes.iter().filter(|node| node.access == Access::Present).count();
        if (1..cards).contains(&offered) {
            let message =
                format!("this process may use {offered} of the {cards} cards, and only nvidia-smi can tell which");
            return Some(Failure::new(FailureKind::NoDevice, message));
        }
        self.trouble_with_all(nodes, "/dev/nvidia0")
    }

    /// The devices whose path is `stem` and a number.
    pub fn numbered_devices(&self, stem: &str) -> Vec<&Device> {
        let is_numbered = |path: &str| path.strip_prefix(stem).is_some_and(|number| number.parse::<u32>().is_ok());
        self.devices.iter().filter(|device| device.access != Access::Missing && is_numbered(&device.path)).collect()
    }

    fn trouble_with_all(&self, nodes: Vec<&Device>, if_none: &str) -> Option<Failure> {
        let best = nodes.iter().find(|node| node.access == Access::Present).or(nodes.first());
        self.device_trouble(best.map_or(if_none, |node| &node.path))
    }
}
