//! Live cameras. The traits in `driver` are the seam: librealsense, OpenNI and a Foxglove bridge are on one side of
//! them, and all that they have in common is on the other.

mod bridge;
mod camera;
mod capture;
mod clock;
mod connector;
mod driver;
mod health;
mod local;
mod modes;
mod openni;
mod outbox;
#[cfg(feature = "realsense")]
mod realsense;
mod rules;
#[cfg(test)]
mod tests;
mod trouble;
mod usb;

use std::path::Path;
use std::sync::Arc;

pub use camera::Camera;
pub use driver::{Attached, Driver, Kind};
pub use health::Health;
pub use local::driver;
pub use rules::install_rules;
#[cfg(test)]
pub use tests::fake;

use crate::{Config, Result};

/// Whether a source is `camera`, `camera:SERIAL`, `camera:FILE` or a bridge's address.
pub fn is_live(name: &Path) -> bool {
    name.to_str().is_some_and(|name| name.split(':').next() == Some("camera") || bridge::is_address(name))
}

/// The driver that a live source needs, and the serial number to ask it for.
pub fn driver_for(name: &Path) -> Result<(Arc<dyn Driver>, &str)> {
    let name = name.to_str().unwrap_or_default();
    if bridge::is_address(name) {
        return Ok((Arc::new(bridge::Bridge::at(name)?), ""));
    }
    let (_, serial) = name.split_once(':').unwrap_or_default();
    let file = Path::new(serial);
    let is_named_as_recording = file
        .extension()
        .is_some_and(|extension| ["bag", "oni"].iter().any(|own| extension.eq_ignore_ascii_case(own)));
    if is_named_as_recording || file.is_file() {
        return Ok((local::playing(file)?, ""));
    }
    Ok((driver()?, serial))
}

pub fn open(name: &Path, config: &Config) -> Result<Camera> {
    let (driver, serial) = driver_for(name)?;
    Camera::open(driver, serial, config)
}
