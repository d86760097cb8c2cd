//! Which sets of streams to ask a camera for, and in what order.

use realsense_rust::device::Device;
use realsense_rust::kind::{Rs2CameraInfo, Rs2Format, Rs2StreamKind};

use super::device::{info, modes, sensor_of};
use crate::source::live::modes::{Limits, Mode, ModePair, ranked};

/// This many modes with colour are tried before the scan goes without.
const COLOUR_ATTEMPTS: usize = 3;

/// The streams that a camera has and the user wants.
pub struct Offer {
    depth: Vec<Mode>,
    colour: Vec<Mode>,
    has_accelerometer: bool,
    has_gyro: bool,
    limits: Limits,
}

/// One set of streams to try to start.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub modes: ModePair,
    /// These are the IMU's streams.
    pub motion: &'static [Rs2StreamKind],
}

impl Attempt {
    /// Whether `later` is not worth waiting for, now that this attempt has stayed silent. The IMU is suspected first,
    /// and then the colour.
    pub fn rules_out(&self, later: &Self) -> bool {
        if self.motion.is_empty() {
            later.modes.colour.is_some() == self.modes.colour.is_some()
        } else {
            later.modes == self.modes && !later.motion.is_empty()
        }
    }
}

impl Offer {
    pub fn of(device: &Device, with_colour: bool) -> Self {
        let colour =
            if with_colour { modes(device, Rs2StreamKind::Color, Rs2Format::Rgb8) } else { Vec::new() };
        Self {
            depth: modes(device, Rs2StreamKind::Depth, Rs2Format::Z16),
            colour,
            has_accelerometer: sensor_of(device, Rs2StreamKind::Accel).is_some(),
            has_gyro: sensor_of(device, Rs2StreamKind::Gyro).is_some(),
            limits: Limits {
                is_on_usb2: info(device, Rs2CameraInfo::UsbTypeDescriptor).starts_with('2'),
                needs_equal_sizes: info(device, Rs2CameraInfo::Name).contains("D405"),
            },
        }
    }

    /// What to try, with the best first.
    pub fn attempts(&self) -> Vec<Attempt> {
        let pairs = ranked(&self.depth, &self.colour, self.limits);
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
    pub fn notes(&self, started: Attempt) -> Vec<String> {
        let mut notes = Vec::new();
        if self.limits.is_on_usb2 {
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
