//! Connecting to one particular camera, as often as it comes back.

use std::sync::{Arc, Mutex};

use super::driver::{Driver, Link, Request};
use crate::config::SourceSettings;
use crate::geometry::{Calibration, Intrinsics};
use crate::threads::locked;
use crate::{Error, Result};

pub struct Connector {
    driver: Arc<dyn Driver>,
    serial: String,
    /// The link that opening the camera made waits here until a capture thread takes it.
    first_link: Mutex<Option<Box<dyn Link>>>,
}

impl Connector {
    pub fn new(driver: Arc<dyn Driver>, serial: String, first_link: Option<Box<dyn Link>>) -> Self {
        Self { driver, serial, first_link: Mutex::new(first_link) }
    }

    /// Returns the first link and after that a new one, or `None` if the camera is unplugged.
    pub fn connect(&self, request: &Request) -> Result<Option<Box<dyn Link>>> {
        if let Some(link) = locked(&self.first_link).take() {
            return Ok(Some(link));
        }
        match self.driver.attached().iter().find(|camera| camera.serial == self.serial) {
            Some(attached) => Ok(Some(self.driver.connect(attached, request)?)),
            None => Ok(None),
        }
    }
}

/// A camera's own calibration, with whatever the user gave in its place.
pub fn overridden(mut calibration: Calibration, settings: &SourceSettings) -> Result<Calibration> {
    if let [fx, fy, cx, cy] = settings.intrinsics[..] {
        calibration.depth = Intrinsics::new(calibration.depth.size(), [fx, fy.abs(), cx, cy]);
    }
    if settings.depth_scale > 0.0 {
        calibration.depth_unit_m = 1.0 / settings.depth_scale;
    }
    if let Err(problem) = calibration.depth.check() {
        return Err(Error::Camera(format!("{problem}. Check --intrinsics, or recalibrate the camera")));
    }
    Ok(calibration)
}
