//! RealSense cameras through librealsense. `docs/camera.md` lists what this relies on in the SDK.

mod calibration;
mod controls;
mod device;
mod offer;
mod running;
mod streaming;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use realsense_rust::context::Context;
use realsense_rust::device::Device;
use realsense_rust::kind::{Rs2CameraInfo, Rs2ProductLine, Rs2StreamKind};

use super::driver::{Attached, Driver, Kind, Link, Request};
use super::trouble;
use crate::threads::{guarded, locked};
use crate::{Error, Result};
use device::{failed, info, sensor_of};
use offer::Offer;
use running::Running;
use streaming::Streaming;

const TOO_NEW: &str = "this librealsense offers a format that version 2.56 did not have, and Depthloom cannot read it. \
    Use librealsense 2.56";

pub struct Sdk {
    context: Arc<Mutex<Context>>,
    /// The libusb back end cannot open a camera twice, so one that is streaming is missing from the SDK's list.
    streaming: Mutex<Vec<Weak<Attached>>>,
    /// A recording that plays as a camera. The context refers to it only weakly.
    played: Option<Mutex<Device>>,
}

impl Sdk {
    /// With a `file`, that is its only camera.
    pub fn new(file: Option<&Path>) -> Result<Self> {
        let mut context = Context::new().map_err(failed)?;
        let mut played = None;
        if let Some(file) = file {
            let refusal = |error| Error::input(file, format!("librealsense cannot play it: {error}"));
            played = Some(Mutex::new(context.add_device(file).map_err(refusal)?));
        }
        Ok(Self { context: Arc::new(Mutex::new(context)), streaming: Mutex::default(), played })
    }

    fn devices(&self) -> Vec<Device> {
        // Any wider mask brings webcams, whose formats make the bindings panic.
        locked(&self.context).query_devices(HashSet::from([Rs2ProductLine::AnyIntel]))
    }

    fn offer_of(&self, camera: &Attached, with_colour: bool) -> Result<Offer> {
        let is_wanted = |device: &Device| info(device, Rs2CameraInfo::SerialNumber) == camera.serial;
        let Some(device) = self.devices().into_iter().find(is_wanted) else {
            return Err(Error::Camera(self.why_none()));
        };
        guarded("camera", || Ok(Offer::of(&device, with_colour))).map_err(|_| Error::Camera(TOO_NEW.into()))
    }

    /// Lists `camera` for as long as the result is held.
    fn claim(&self, camera: &Attached) -> Arc<Attached> {
        let claim = Arc::new(camera.clone());
        let mut streaming = locked(&self.streaming);
        streaming.retain(|old| old.strong_count() > 0);
        streaming.push(Arc::downgrade(&claim));
        claim
    }
}

impl Driver for Sdk {
    fn attached(&self) -> Vec<Attached> {
        if let Some(device) = &self.played {
            return vec![Attached { is_file: true, ..described(&locked(device)) }];
        }
        let mut cameras: Vec<Attached> = locked(&self.streaming)
            .iter()
            .filter_map(|claim| Some(Attached::clone(&*claim.upgrade()?)))
            .collect();
        for camera in self.devices().iter().filter(|device| may_have_depth(device)).map(described) {
            if cameras.iter().all(|other| other.serial != camera.serial) {
                cameras.push(camera);
            }
        }
        cameras
    }

    fn why_none(&self) -> String {
        trouble::why_none(None, None)
    }

    fn connect(&self, camera: &Attached, request: &Request) -> Result<Box<dyn Link>> {
        let offer = self.offer_of(camera, request.settings.colour)?;
        let claim = self.claim(camera);
        let mut attempts = VecDeque::from(offer.attempts());
        let mut last_error = "it offers no depth mode".to_owned();
        while let Some(attempt) = attempts.pop_front() {
            let mut running = match Running::start(&self.context, &camera.serial, &attempt) {
                Ok(running) => running,
                Err(error) => {
                    last_error = error.to_string();
                    // No other mode cures a camera that is busy or forbidden.
                    if attempt.motion.is_empty() && trouble::explained(&last_error).is_some() {
                        break;
                    }
                    continue;
                }
            };
            // The SDK gives nothing until every stream has delivered, and one can start and stay silent.
            if running.delivers(request.is_called_off)? {
                let rate_hz = attempt.modes.depth.rate_hz;
                return Ok(Box::new(Streaming::new(running, claim, rate_hz, offer.notes(attempt))?));
            }
            last_error = "it starts, but sends no frames. Plug it in again, or try another cable".into();
            attempts.retain(|later| !attempt.rules_out(later));
        }
        Err(failed(last_error))
    }
}

/// A camera whose formats cannot be read is listed, so that opening it says why.
fn may_have_depth(device: &Device) -> bool {
    guarded("camera", || Ok(sensor_of(device, Rs2StreamKind::Depth).is_some())).unwrap_or(true)
}

fn described(device: &Device) -> Attached {
    Attached {
        kind: Kind::RealSense,
        name: Some(info(device, Rs2CameraInfo::Name))
            .filter(|name| !name.is_empty())
            .unwrap_or("RealSense".into()),
        serial: info(device, Rs2CameraInfo::SerialNumber),
        usb: info(device, Rs2CameraInfo::UsbTypeDescriptor),
        is_file: false,
    }
}
