//! RealSense cameras through librealsense. `docs/camera.md` lists what this relies on in the SDK.

mod calibration;
mod controls;
mod device;
mod streaming;

use std::collections::HashSet;
use std::ffi::CString;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use realsense_rust::config::Config;
use realsense_rust::context::Context;
use realsense_rust::device::Device;
use realsense_rust::kind::{Rs2CameraInfo, Rs2Format, Rs2StreamKind};
use realsense_rust::pipeline::{ActivePipeline, InactivePipeline};

use super::driver::{Attached, Driver, Link};
use super::modes::{Cable, Mode, ModePair, ranked};
use super::trouble;
use crate::threads::locked;
use crate::{Error, Result};
use device::{failed, info, modes, sensor_of};
use streaming::Streaming;

/// This many modes with colour are tried before the scan goes without.
const COLOUR_ATTEMPTS: usize = 3;
/// An IMU that has given nothing after this long is given up.
const FIRST_FRAMES_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Sdk(Arc<Mutex<Context>>);

impl Sdk {
    pub fn new() -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(Context::new().map_err(failed)?))))
    }

    /// Makes a recording appear as an attached camera.
    #[cfg(test)]
    pub fn playing(path: &std::path::Path) -> Self {
        let sdk = Self::new().unwrap();
        // The device is leaked, since the context refers to it only weakly.
        std::mem::forget(locked(&sdk.0).add_device(path).unwrap());
        sdk
    }

    fn devices(&self) -> Vec<Device> {
        locked(&self.0).query_devices(HashSet::new())
    }

    fn start(&self, serial: &str, attempt: Attempt) -> anyhow::Result<ActivePipeline> {
        let mut config = Config::new();
        config.enable_device_from_serial(&CString::new(serial)?)?;
        let Mode { size: [width, height], rate_hz } = attempt.modes.depth;
        config.enable_stream(Rs2StreamKind::Depth, None, width, height, Rs2Format::Z16, rate_hz)?;
        if let Some(Mode { size: [width, height], rate_hz }) = attempt.modes.colour {
            config.enable_stream(Rs2StreamKind::Color, None, width, height, Rs2Format::Rgb8, rate_hz)?;
        }
        for &kind in attempt.motion {
            // The IMU's rates differ between production runs, and a rate of 0 takes any.
            config.enable_stream(kind, None, 0, 0, Rs2Format::MotionXyz32F, 0)?;
        }
        // The bindings ask `can_resolve` first, so this does not wait 15 s for a camera that has gone.
        let mut pipeline = InactivePipeline::try_from(&*locked(&self.0))?.start(Some(config))?;
        // The SDK gives nothing until every stream has delivered, and an IMU can start and stay silent.
        if !attempt.motion.is_empty() {
            pipeline.wait(Some(FIRST_FRAMES_TIMEOUT))?;
        }
        Ok(pipeline)
    }
}

impl Driver for Sdk {
    fn attached(&self) -> Vec<Attached> {
        // The SDK lists webcams and tracking cameras too.
        let has_depth = |device: &&Device| sensor_of(device, Rs2StreamKind::Depth).is_some();
        self.devices().iter().filter(has_depth).map(described).collect()
    }

    fn connect(&self, camera: &Attached, with_colour: bool) -> Result<Box<dyn Link>> {
        let is_wanted = |device: &Device| info(device, Rs2CameraInfo::SerialNumber) == camera.serial;
        let Some(device) = self.devices().into_iter().find(is_wanted) else {
            return Err(Error::Camera(trouble::why_none()));
        };
        let offer = Offer {
            colour: if with_colour {
                modes(&device, Rs2StreamKind::Color, Rs2Format::Rgb8)
            } else {
                Vec::new()
            },
            depth: modes(&device, Rs2StreamKind::Depth, Rs2Format::Z16),
            has_accelerometer: sensor_of(&device, Rs2StreamKind::Accel).is_some(),
            has_gyro: sensor_of(&device, Rs2StreamKind::Gyro).is_some(),
            cable: if camera.usb.starts_with('2') { Cable::Usb2 } else { Cable::Usb3 },
        };

        let mut last_error = "it offers no depth mode".to_owned();
        for attempt in offer.attempts() {
            match self.start(&camera.serial, attempt) {
                Ok(pipeline) => {
                    let rate_hz = attempt.modes.depth.rate_hz;
                    return Ok(Box::new(Streaming::new(
                        pipeline,
                        self.0.clone(),
                        rate_hz,
                        offer.notes(attempt),
                    )?));
                }
                Err(error) => last_error = error.to_string(),
            }
            // No other mode cures a camera that is busy or forbidden.
            if attempt.motion.is_empty() && trouble::explained(&last_error).is_some() {
                break;
            }
        }
        Err(failed(last_error))
    }
}

fn described(device: &Device) -> Attached {
    Attached {
        name: info(device, Rs2CameraInfo::Name),
        serial: info(device, Rs2CameraInfo::SerialNumber),
        usb: info(device, Rs2CameraInfo::UsbTypeDescriptor),
    }
}

/// The streams that a camera has and the user wants.
struct Offer {
    depth: Vec<Mode>,
    colour: Vec<Mode>,
    has_accelerometer: bool,
    has_gyro: bool,
    cable: Cable,
}

/// One set of streams to try to start.
#[derive(Clone, Copy)]
struct Attempt {
    modes: ModePair,
    /// These are the IMU's streams.
    motion: &'static [Rs2StreamKind],
}

impl Offer {
    /// What to try, with the best first.
    fn attempts(&self) -> Vec<Attempt> {
        let pairs = ranked(&self.depth, &self.colour, self.cable);
        let with_colour = pairs.iter().filter(|pair| pair.colour.is_some()).take(COLOUR_ATTEMPTS);
        let without_colour = pairs.iter().find(|pair| pair.colour.is_none());
        let mut attempts = Vec::new();
        for &modes in with_colour.chain(without_colour) {
            if self.has_accelerometer && self.has_gyro {
                attempts.push(Attempt { modes, motion: &[Rs2StreamKind::Accel, Rs2StreamKind::Gyro] });
            }
            if self.has_accelerometer {
                attempts.push(Attempt { modes, motion: &[Rs2StreamKind::Accel] });
            }
            // The IMU needs permissions of its own, and the scan can do without it.
            attempts.push(Attempt { modes, motion: &[] });
        }
        attempts
    }

    /// What the user should know about the attempt that `started`.
    fn notes(&self, started: Attempt) -> Vec<String> {
        let mut notes = Vec::new();
        if self.cable == Cable::Usb2 {
            notes.push(
                "the camera is on USB 2, which limits its resolution. Use a USB 3 port and cable".into(),
            );
        }
        if !self.colour.is_empty() && started.modes.colour.is_none() {
            notes.push("the colour stream would not start, so the scan has no colour".into());
        }
        if self.has_accelerometer && started.motion.is_empty() {
            notes.push("the accelerometer would not start, so the model may lean".into());
        }
        if self.has_gyro && !started.motion.contains(&Rs2StreamKind::Gyro) {
            notes.push("the gyro would not start, so turn the camera slowly".into());
        }
        notes
    }
}
