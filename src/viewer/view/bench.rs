//! The 3D view, as a tool needs it.

use egui::Response;

use super::marks::Marks;
use crate::geometry::{Surface, Units};
use crate::session::ScanState;

pub struct Bench<'a> {
    pub view: &'a Response,
    /// These draw in the scan's world.
    pub marks: &'a Marks,
    pub scan: &'a ScanState,
    /// A few points of the model that is shown.
    pub sample: &'a Surface,
    pub units: Units,
}
