//! What a kind of camera must provide.

use std::time::Duration;

use crate::Result;
use crate::config::CameraSettings;
use crate::geometry::{Calibration, Frame};

/// A camera that is plugged in.
#[derive(Clone, Debug, Default)]
pub struct Attached {
    pub name: String,
    pub serial: String,
    /// This is the USB version that it is connected by, such as "3.2", or empty if that is unknown.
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
    /// The next new frame, stamped by the camera's clock, or `None` if none came in time.
    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>>;
    /// Sets the camera's controls, and returns a message for each that could not be set.
    fn apply(&mut self, controls: &CameraSettings) -> Vec<String>;
}
