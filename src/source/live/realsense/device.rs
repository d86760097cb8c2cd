//! Asking a RealSense device about itself.

use realsense_rust::device::Device;
use realsense_rust::kind::{Rs2CameraInfo, Rs2Format, Rs2StreamKind};
use realsense_rust::sensor::Sensor;
use realsense_rust::stream_profile::StreamProfile;

use crate::Error;
use crate::source::live::modes::Mode;
use crate::source::live::trouble;

/// Turns an error of the SDK into one for the user, with its cause and remedy if they are known.
pub fn failed(error: impl std::fmt::Display) -> Error {
    let text = error.to_string();
    match trouble::explained(&text) {
        Some(explanation) => Error::Camera(explanation),
        None => Error::Camera(format!("the RealSense camera failed: {text}")),
    }
}

/// The answer is empty if the device does not give one.
pub fn info(device: &Device, what: Rs2CameraInfo) -> String {
    device.info(what).map(|text| text.to_string_lossy().into_owned()).unwrap_or_default()
}

/// The sensor that makes a stream. On a D405 one sensor makes both depth and colour.
pub fn sensor_of(device: &Device, kind: Rs2StreamKind) -> Option<Sensor> {
    device
        .sensors()
        .into_iter()
        .find(|sensor| sensor.stream_profiles().iter().any(|profile| profile.kind() == kind))
}

pub fn modes(device: &Device, kind: Rs2StreamKind, format: Rs2Format) -> Vec<Mode> {
    let Some(sensor) = sensor_of(device, kind) else { return Vec::new() };
    sensor
        .stream_profiles()
        .iter()
        .filter(|profile| profile.kind() == kind && profile.format() == format)
        .filter_map(mode_of)
        .collect()
}

fn mode_of(profile: &StreamProfile) -> Option<Mode> {
    let lens = profile.intrinsics().ok()?;
    Some(Mode { size: [lens.width(), lens.height()], rate_hz: usize::try_from(profile.framerate()).ok()? })
}
