//! Live cameras. The traits in `driver` are the seam: librealsense is on one side of them, and all that can be
//! tested without a camera is on the other.

mod camera;
mod capture;
mod connector;
mod driver;
#[cfg(any(feature = "realsense", test))]
mod modes;
#[cfg(feature = "realsense")]
mod realsense;
#[cfg(test)]
mod tests;
mod trouble;

use std::sync::Arc;

pub use camera::Camera;
pub use driver::{Attached, Driver};
#[cfg(test)]
pub use tests::fake;
pub use trouble::why_none;

use crate::Result;

/// The driver for real cameras.
#[cfg(feature = "realsense")]
pub fn driver() -> Result<Arc<dyn Driver>> {
    Ok(Arc::new(realsense::Sdk::new()?))
}

/// Fails, since this build has no driver for real cameras.
#[cfg(not(feature = "realsense"))]
pub fn driver() -> Result<Arc<dyn Driver>> {
    Err(crate::Error::Camera(
        "this build has no camera support. In the source folder, run `scripts/run camera`, which installs \
         librealsense and builds with it"
            .into(),
    ))
}
