//! Setting the depth sensor's preset, emitter and exposure.

use realsense_rust::device::Device;
use realsense_rust::kind::{OptionSetError, Rs2CameraInfo, Rs2Option, Rs2StreamKind};
use realsense_rust::sensor::Sensor;

use super::device::{info, sensor_of};
use crate::config::{CameraPreset, CameraSettings};

/// Returns a message for each control that could not be set.
///
/// A camera keeps its options from the last program, so the emitter and the exposure are always set. Only a
/// failure to make a change from `before` is worth a message.
pub fn apply(device: &Device, controls: &CameraSettings, before: &CameraSettings) -> Vec<String> {
    let Some(mut sensor) = sensor_of(device, Rs2StreamKind::Depth) else { return Vec::new() };
    let mut problems = Vec::new();
    let is_d400 = info(device, Rs2CameraInfo::ProductLine) == "D400";
    let new_preset = if controls.preset == before.preset { None } else { preset_number(controls.preset) };

    // A preset overwrites other options, so it goes first.
    if let Some(number) = new_preset
        && is_d400
        && let Err(error) = set(&mut sensor, Rs2Option::VisualPreset, number)
    {
        problems.push(not_set("preset", &error));
    }

    let outcome = set(&mut sensor, Rs2Option::EmitterEnabled, if controls.emitter { 1.0 } else { 0.0 });
    if let Err(error) = outcome
        && controls.emitter != before.emitter
    {
        problems.push(not_set("emitter", &error));
    }

    // Setting an exposure turns the automatic one off.
    let outcome = match controls.exposure_us {
        0 => set(&mut sensor, Rs2Option::EnableAutoExposure, 1.0),
        exposure_us => set(&mut sensor, Rs2Option::Exposure, exposure_us as f32),
    };
    if let Err(error) = outcome
        && controls.exposure_us != before.exposure_us
    {
        problems.push(not_set("exposure", &error));
    }

    if new_preset.is_some() && !is_d400 {
        problems.push("presets are for D400 cameras only".into());
    }
    problems
}

/// The preset's number in the D400's `rs2_rs400_visual_preset`.
fn preset_number(preset: CameraPreset) -> Option<f32> {
    match preset {
        CameraPreset::Keep => None,
        CameraPreset::Default => Some(1.0),
        CameraPreset::HighAccuracy => Some(3.0),
        CameraPreset::HighDensity => Some(4.0),
        CameraPreset::MediumDensity => Some(5.0),
    }
}

/// Sets an option to the value in its range that is nearest to `value`.
fn set(sensor: &mut Sensor, option: Rs2Option, value: f32) -> Result<(), OptionSetError> {
    let value = sensor.get_option_range(option).map_or(value, |range| value.max(range.min).min(range.max));
    sensor.set_option(option, value)
}

fn not_set(control: &str, error: &OptionSetError) -> String {
    format!("this camera's {control} cannot be set: {error}")
}
