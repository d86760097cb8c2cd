//! Live cameras. [`Driver`] and [`Link`] are the seam: librealsense is on one side of it, and all that can be
//! tested without a camera is on the other.

#[cfg(test)]
pub mod fake;
#[expect(clippy::module_inception, reason = "it is the live stream")]
mod live;
#[cfg(any(feature = "realsense", test))]
mod modes;
#[cfg(feature = "realsense")]
mod realsense;
#[cfg(test)]
mod tests;
mod trouble;

use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::recorder::Feeder;
use crate::config::{CameraSettings, SourceSettings};
use crate::geometry::{Calibration, Intrinsics};
use crate::threads::locked;
use crate::{Config, Error, Frame, Result};
pub use trouble::why_none;

#[derive(Clone, Debug, Default)]
pub struct Attached {
    pub name: String,
    pub serial: String,
    /// The USB version that it is connected by, such as "3.2"; empty if that is unknown.
    pub usb: String,
}

pub trait Driver: Send + Sync {
    fn attached(&self) -> Vec<Attached>;
    /// Starts streaming in the best mode that the camera and its cable allow.
    fn connect(&self, camera: &Attached, with_colour: bool) -> Result<Box<dyn Link>>;
}

/// A camera that is streaming. Dropping it releases the camera.
pub trait Link: Send {
    fn calibration(&self) -> Calibration;
    fn rate_hz(&self) -> f64;
    /// What the user should know about the mode.
    fn notes(&self) -> Vec<String>;
    /// The next new frame, on the camera's clock; `None` if none came in time.
    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>>;
    /// Returns what could not be set.
    fn apply(&mut self, controls: &CameraSettings) -> Vec<String>;
}

/// The driver for real cameras.
pub fn driver() -> Result<Arc<dyn Driver>> {
    #[cfg(feature = "realsense")]
    return Ok(Arc::new(realsense::Sdk::new()?));
    #[cfg(not(feature = "realsense"))]
    Err(Error::Camera(
        "this build has no camera support. In the source folder, run `scripts/run camera`, which installs librealsense and builds with it".into(),
    ))
}

/// An open camera, shared by its capture thread and whoever controls it.
pub struct Camera {
    pub attached: Attached,
    pub calibration: Calibration,
    pub rate_hz: f64,
    pub notes: Vec<String>,
    pub settings: SourceSettings,
    /// Frames that were replaced by newer ones before the scanner took them.
    pub dropped: AtomicUsize,
    /// It has been unplugged, or has stalled.
    pub away: AtomicBool,
    /// Takes effect at the next frame.
    pub controls: Mutex<CameraSettings>,
    /// Gets every frame, also those that the scanner has no time for.
    pub recorder: Mutex<Option<Feeder>>,
    driver: Arc<dyn Driver>,
    /// The connection made by opening, until a capture thread takes it.
    link: Mutex<Option<Box<dyn Link>>>,
}

impl Camera {
    /// Connects to the camera with `serial`, or if that is empty, to the first one.
    pub fn open(driver: Arc<dyn Driver>, serial: &str, config: &Config) -> Result<Self> {
        let (all, settings) = (driver.attached(), config.settings.source.clone());
        let list = || {
            all.iter()
                .map(|camera| format!("camera:{} ({})", camera.serial, camera.name))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let attached = match all.iter().find(|camera| serial.is_empty() || camera.serial == serial) {
            Some(camera) => camera.clone(),
            None if all.is_empty() => return Err(Error::Camera(why_none())),
            None => {
                return Err(Error::Camera(format!(
                    "no camera has the serial number {serial}. Attached: {}",
                    list()
                )));
            }
        };
        let link = driver.connect(&attached, settings.colour)?;
        let mut notes = link.notes();
        notes.extend((serial.is_empty() && all.len() > 1).then(|| format!("using the first of {}", list())));
        Ok(Self {
            calibration: overridden(link.calibration(), &settings)?,
            rate_hz: link.rate_hz(),
            controls: Mutex::new(config.settings.camera.clone()),
            link: Mutex::new(Some(link)),
            dropped: AtomicUsize::new(0),
            away: AtomicBool::new(false),
            recorder: Mutex::default(),
            attached,
            notes,
            settings,
            driver,
        })
    }

    /// The connection made by opening, or a new one if the camera is there.
    fn connect(&self) -> Result<Option<Box<dyn Link>>> {
        if let Some(link) = locked(&self.link).take() {
            return Ok(Some(link));
        }
        self.find().map(|attached| self.driver.connect(&attached, self.settings.colour)).transpose()
    }

    fn find(&self) -> Option<Attached> {
        self.driver.attached().into_iter().find(|camera| camera.serial == self.attached.serial)
    }
}

/// The device's calibration, with what the user gave in its place.
fn overridden(mut calibration: Calibration, settings: &SourceSettings) -> Result<Calibration> {
    if let [fx, fy, cx, cy] = settings.intrinsics[..] {
        calibration.depth = Intrinsics::new(calibration.depth.size(), [fx, fy.abs(), cx, cy]);
    }
    if settings.depth_scale > 0.0 {
        calibration.depth_unit_m = 1.0 / settings.depth_scale;
    }
    calibration.depth.check().map_err(|problem| {
        Error::Camera(format!("{problem}. Check --intrinsics, or recalibrate the camera"))
    })?;
    Ok(calibration)
}
