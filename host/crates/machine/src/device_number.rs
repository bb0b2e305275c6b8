//! The kernel knows a device by its number. Its name is whatever a container's maker chose.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// It is written `226:128`, as sysfs does.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DeviceNumber {
    major: u32,
    pub minor: u32,
}

impl DeviceNumber {
    #[cfg(target_os = "linux")]
    pub fn of(device: &Path) -> Option<Self> {
        use std::os::unix::fs::{FileTypeExt, MetadataExt};

        let metadata = device.metadata().ok().filter(|metadata| metadata.file_type().is_char_device())?;
        Some(Self { major: rustix::fs::major(metadata.rdev()), minor: rustix::fs::minor(metadata.rdev()) })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn of(_: &Path) -> Option<Self> {
        None
    }
}

impl From<DeviceNumber> for String {
    fn from(number: DeviceNumber) -> Self {
        format!("{}:{}", number.major, number.minor)
    }
}

impl TryFrom<String> for DeviceNumber {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (major, minor) = text.split_once(':').unwrap_or_default();
        match (major.parse(), minor.parse()) {
            (Ok(major), Ok(minor)) => Ok(Self { major, minor }),
            _ => Err(format!("{text:?} is not a device's number, such as 226:128")),
        }
    }
}
