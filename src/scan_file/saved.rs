//! What every version of the file is read into and written from.

use crate::config::SensorSettings;
use crate::finish::Recipe;
use crate::geometry::ObjectBox;
use crate::map::SavedMap;

/// All of a scan but its model, which can be fused again from this. It shares its bulk with the scanner, so it is
/// cheap to make, and can be written on another thread.
pub struct SavedScan {
    /// The settings that shaped the scan, each as `section.key=value`.
    pub settings: Vec<String>,
    /// The sensor's part of those settings.
    pub sensor: SensorSettings,
    /// How many frames the scanner was given.
    pub frames: usize,
    /// How often tracking came back after being lost.
    pub recoveries: usize,
    pub object: Option<ObjectBox>,
    pub map: SavedMap,
    pub recipe: Recipe,
}
