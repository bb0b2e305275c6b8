//! What every layout is read into.

use whichgpu_probe::Fields;

pub const ID: &str = "PNPDeviceID";
pub const NAMES: [&str; 3] = ["Name", "Caption", "Description"];
pub const VERSION: &str = "DriverVersion";

#[derive(Default)]
pub struct Adapters<'a> {
    pub rows: Vec<Fields<'a>>,
    pub lacks_head: bool,
    pub lacks_end: bool,
    /// A further table follows the first.
    pub starts_over: bool,
}
