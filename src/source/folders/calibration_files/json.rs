//! A camera in JSON: Open3D's `intrinsic_matrix`, or named numbers as Replica and librealsense's tools write them.

use serde_json::Value;

use super::camera::{StatedCamera, intrinsics_from};
use crate::source::bytes::Parsed;

pub fn recognise(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

pub fn parse(text: &str) -> Parsed<StatedCamera> {
    let root: Value =
        serde_json::from_str(text).map_err(|error| format!("this is not valid JSON: {error}"))?;
    let camera = root.get("camera").unwrap_or(&root);
    let numbers = camera_numbers(camera)
        .ok_or("it has neither an `intrinsic_matrix` of numbers nor `fx`, `fy`, `cx` and `cy`")?;
    let width = number(camera, &["width", "w"]).unwrap_or(0.0) as usize;
    let height = number(camera, &["height", "h"]).unwrap_or(0.0) as usize;
    let scale = number(camera, &["depth_scale", "scale"]).filter(|scale| *scale > 0.0);
    Ok(StatedCamera {
        intrinsics: intrinsics_from([width, height], &numbers)?,
        // Open3D and Replica give units in a metre, and librealsense gives metres in a unit. No sensor's unit is
        // over 1 m, which tells the two apart.
        depth_units_per_metre: scale.map(|scale| scale.max(1.0 / scale)),
    })
}

fn camera_numbers(camera: &Value) -> Option<Vec<f64>> {
    if let Some(matrix) = camera.get("intrinsic_matrix").and_then(Value::as_array) {
        return matrix.iter().map(Value::as_f64).collect();
    }
    Some(vec![
        number(camera, &["fx"])?,
        number(camera, &["fy"])?,
        number(camera, &["cx", "ppx"])?,
        number(camera, &["cy", "ppy"])?,
    ])
}

/// Returns the number under the first of `keys` that has one.
fn number(object: &Value, keys: &[&str]) -> Option<f64> {
    keys.iter().find_map(|key| object.get(key)?.as_f64())
}
