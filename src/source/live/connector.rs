//! Connecting to one particular camera, as often as it comes back.

use std::sync::{Arc, Mutex};

use super::driver::{Attached, Driver, Link};
use crate::config::SourceSettings;
use crate::geometry::{Calibration, Intrinsics};
use crate::threads::locked;
use crate::{Error, Result};

pub struct Connector {
    driver: Arc<dyn Driver>,
    serial: String,
    with_colour: bool,
    /// The link that opening the camera made waits here until a capture thread takes it.
    first_link: Mutex<Option<Box<dyn Link>>>,
}

impl Connector {
    pub fn new(
        driver: Arc<dyn Driver>,
        serial: String,
        with_colour: bool,
        first_link: Box<dyn Link>,
    ) -> Self {
        Self { driver, serial, with_colour, first_link: Mutex::new(Some(first_link)) }
    }

    /// Returns the first link and after that a new one, or `None` if the camera is unplugged.
    pub fn connect(&self) -> Result<Option<Box<dyn Link>>> {
        if let Some(link) = locked(&self.first_link).take() {
            return Ok(Some(link));
        }
        let Some(attached) = self.find() else { return Ok(None) };
        Ok(Some(self.driver.connect(&attached, self.with_colour)?))
    }

    pub fn is_unplugged(&self) -> bool {
        self.find().is_none()
    }

    fn find(&self) -> Option<Attached> {
        self.driver.attached().into_iter().find(|camera| camera.serial == self.serial)
    }
}

/// The calibration that `link` reports, with whatever the user gave in its place.
pub fn calibration_of(link: &dyn Link, settings: &SourceSettings) -> Result<Calibration> {
    let mut calibration = link.calibration();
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
