//! Names that are checked once, and are then safe in any shell, Makefile or terminal.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind};

macro_rules! checked_name {
    ($(#[$doc:meta])* $name:ident, $what:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(Cow<'static, str>);

        impl $name {
            /// The name, which matches `[a-z][a-z0-9_.-]{0,63}`.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self, Error> {
                check(&text, $what)?;
                Ok(Self(text.into()))
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                text.to_owned().try_into()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }
    };
}

checked_name!(
    /// What a compiler calls a GPU: `gfx942`, `sm_90`, `bmg-g21`, `apple-m3`.
    Arch,
    "an architecture such as gfx942 or sm_90"
);

checked_name!(
    /// A GPU's maker. A plugin can report one that has no constant here.
    Vendor,
    "a vendor such as amd or nvidia"
);

impl Arch {
    /// The silicon's name: `-strict` marks a stepping of the same chip.
    pub(crate) fn chip(&self) -> Self {
        let Some(chip) = self.0.strip_suffix("-strict") else { return self.clone() };
        Self(chip.to_owned().into())
    }
}

impl Vendor {
    /// `amd`
    pub const AMD: Self = Self(Cow::Borrowed("amd"));
    /// `nvidia`
    pub const NVIDIA: Self = Self(Cow::Borrowed("nvidia"));
    /// `intel`
    pub const INTEL: Self = Self(Cow::Borrowed("intel"));
    /// `apple`
    pub const APPLE: Self = Self(Cow::Borrowed("apple"));
    /// `hygon`
    pub const HYGON: Self = Self(Cow::Borrowed("hygon"));

    /// The probe contract names these, so an inventory need not say that it looked for them.
    pub(crate) fn is_known_to_every_probe(&self) -> bool {
        [Self::AMD, Self::NVIDIA, Self::INTEL, Self::APPLE].contains(self)
    }

    /// Whether it is only a PCI id that no catalog row has, such as `pci-1ec8`.
    pub(crate) fn is_unlisted(&self) -> bool {
        self.0.starts_with("pci-")
    }
}

pub fn check(text: &str, what: &str) -> Result<(), Error> {
    let is_plain = text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.' | b'-'));
    if is_plain && text.len() <= 64 && matches!(text.bytes().next(), Some(b'a'..=b'z')) {
        return Ok(());
    }
    let shown: String = text.chars().take(80).collect();
    Err(Error::of_kind(ErrorKind::Usage, format!("{shown:?} is not {what}: it must match [a-z][a-z0-9_.-]{{0,63}}")))
}
