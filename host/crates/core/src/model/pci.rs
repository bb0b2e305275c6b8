//! Addresses and ids on the PCI bus.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::error::Error;

/// Where a GPU sits on the bus. It displays as `0000:03:00.0`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct PciAddress {
    /// None where no source stated it; it then displays as `0000`.
    pub domain: Option<u32>,
    /// The bus number.
    pub bus: u8,
    /// The slot on that bus.
    pub device: u8,
    /// The function in that slot.
    pub function: u8,
}

impl FromStr for PciAddress {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse_address(text).ok_or_else(|| Error::misspelt(text, "a PCI address"))
    }
}

fn parse_address(text: &str) -> Option<PciAddress> {
    let (slot, function) = text.split_once('.')?;
    let (domain, bus, device) = match slot.split(':').collect::<Vec<_>>()[..] {
        [bus, device] => (None, bus, device),
        [domain, bus, device] => (Some(u32::from_str_radix(domain, 16).ok()?), bus, device),
        _ => return None,
    };
    let [bus, device, function] = [bus, device, function].map(|digits| u8::from_str_radix(digits, 16).ok());
    let address = PciAddress { domain, bus: bus?, device: device?, function: function? };
    (address.device < 32 && address.function < 8).then_some(address)
}

/// Ignores the function, in which the kernel numbers partitions, and an unstated domain.
pub fn same_slot(one: PciAddress, other: PciAddress) -> bool {
    let domains_agree = one.domain.is_none() || other.domain.is_none() || one.domain == other.domain;
    domains_agree && (one.bus, one.device) == (other.bus, other.device)
}

impl fmt::Display for PciAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:04x}:{:02x}:{:02x}.{}", self.domain.unwrap_or(0), self.bus, self.device, self.function)
    }
}

impl Serialize for PciAddress {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A PCI device id. It displays as `0x744c`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeviceId(pub u16);

impl fmt::Display for DeviceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#06x}", self.0)
    }
}

impl Serialize for DeviceId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
