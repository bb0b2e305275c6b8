//! The kinds of failure, and how the WIT contracts spell them.

/// Declares an enum with one word for each variant.
macro_rules! words {
    ($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($(#[$meaning])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// None for a word of a plugin's own, or of a later whichgpu.
            pub fn parse(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.as_ref() == word)
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl PartialEq<$name> for String {
            fn eq(&self, other: &$name) -> bool {
                self == other.as_ref()
            }
        }
    };
}
pub(crate) use words;

words! {
    /// Why a probe has no answer, a file was not read, or a GPU cannot be used.
    FailureKind {
        /// The input is not in this probe's format.
        Unrecognized = "unrecognized",
        /// The input is the tool's own complaint.
        ToolError = "tool-error",
        Truncated = "truncated",
        /// An unknown vendor or kind of device.
        Unsupported = "unsupported",
        Unreadable = "unreadable",
        /// The input was understood, but does not show which GPUs there are.
        Inconclusive = "inconclusive",
        /// Like `Inconclusive`, for more than one device.
        SeveralHidden = "several-hidden",
        BadSetting = "bad-setting",
        NoDriver = "no-driver",
        NoDevice = "no-device",
        Denied = "denied",
        /// The GPU is lent to a virtual machine.
        Passthrough = "passthrough",
    }
}

words! {
    /// Why a scanner has no answer.
    ScanFailureKind {
        Unrecognized = "unrecognized",
        Damaged = "damaged",
        Unsupported = "unsupported",
        Elsewhere = "elsewhere",
    }
}
