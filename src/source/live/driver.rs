//! What a kind of camera must provide.

use std::fmt;
use std::time::Duration;

use crate::Result;
use crate::config::{CameraSettings, SourceSettings};
use crate::geometry::{Calibration, Frame};
use crate::source::description::Description;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    RealSense,
    OpenNi,
    Bridge,
}

/// A camera that is plugged in.
#[derive(Clone, Debug, Default)]
pub struct Attached {
    pub kind: Kind,
    pub name: String,
    /// A bridge has its address here.
    pub serial: String,
    /// This is the USB version that it is connected by, such as "3.2", or empty if that is unknown.
    pub usb: String,
    /// It is a recording that its driver plays as a camera, from the start at each connection.
    pub is_file: bool,
}

impl Attached {
    /// Whether a connection starts the sensor, whose exposure then has to settle.
    pub fn needs_warm_up(&self) -> bool {
        self.kind != Kind::Bridge && !self.is_file
    }
}

impl fmt::Display for Attached {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, serial, usb, .. } = self;
        let prefix = if self.kind == Kind::Bridge { "" } else { "camera:" };
        let connection = if usb.is_empty() { String::new() } else { format!(" (USB {usb})") };
        write!(out, "{prefix}{serial}: {name}{connection}")
    }
}

pub struct Request<'a> {
    pub settings: &'a SourceSettings,
    /// A driver asks this while it waits, and gives up with `Error::Cancelled` once it is true.
    pub is_called_off: &'a dyn Fn() -> bool,
}

pub trait Driver: Send + Sync {
    /// Lists the cameras that can be used, and those that this driver is streaming from.
    fn attached(&self) -> Vec<Attached>;
    /// Says why none is listed.
    fn why_none(&self) -> String;
    /// Starts streaming in the best mode that the camera and its cable allow.
    fn connect(&self, camera: &Attached, request: &Request) -> Result<Box<dyn Link>>;
}

/// What a link has to report besides its frames.
#[derive(Default)]
pub struct News {
    pub warnings: Vec<String>,
    /// This many frames were dropped because they were stale.
    pub dropped: usize,
}

/// A camera that is streaming. Dropping it releases the camera.
pub trait Link: Send {
    /// This is the calibration as it is now. Each frame has its own.
    fn calibration(&self) -> Calibration;
    fn rate_hz(&self) -> f64;
    /// What the user should know about the mode.
    fn notes(&self) -> Vec<String>;
    /// A link that had to choose and assume, as the reader of a recording does, says here what it did.
    fn description(&self) -> Option<Description> {
        None
    }
    /// The next new frame, stamped by the camera's clock, or `None` if none came in time.
    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>>;
    /// Whether the camera is known to have been unplugged.
    fn has_gone(&self) -> bool;
    /// Sets the camera's controls, and returns a message for each that could not be set.
    fn apply(&mut self, _controls: &CameraSettings) -> Vec<String> {
        Vec::new()
    }
    /// What has happened since it was last asked.
    fn news(&mut self) -> News {
        News::default()
    }
}
