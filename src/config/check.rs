//! What makes a setting valid, and the words for one that is not.

use std::ops::RangeInclusive;

use toml::{Table, Value};

use super::settings::{SensorSettings, Settings};

/// The allowed range of every numeric key, as `config.toml` states it.
pub const RANGES: &[(&str, RangeInclusive<f64>)] = &[
    ("source.depth_scale", 0.0..=1e6),
    ("source.start", 0.0..=1e9),
    ("source.frames", 0.0..=1e9),
    ("source.stride", 1.0..=1e6),
    ("source.max_colour_gap_s", 0.0..=10.0),
    ("source.min_confidence", 0.0..=2.0),
    ("camera.exposure_us", 0.0..=2e5),
    ("camera.warm_up_s", 0.0..=10.0),
    ("sensor.min_depth_m", 0.01..=100.0),
    ("sensor.max_depth_m", 0.01..=100.0),
    ("sensor.noise_m", 1e-5..=0.1),
    ("sensor.noise_growth_per_m", 0.0..=0.1),
    ("volume.voxel_m", 0.001..=0.2),
    ("volume.truncation_voxels", 2.0..=12.0),
    ("volume.max_weight", 1.0..=256.0),
    ("volume.device_budget_mb", 0.0..=1e6),
    ("tracking.max_pixels", 4800.0..=4e6),
    ("tracking.photometric_weight", 0.0..=100.0),
    ("features.threshold", 0.0..=1e6),
    ("features.octaves", 1.0..=8.0),
    ("features.layers", 1.0..=8.0),
    ("mapping.fragment_wait_s", 0.0..=1e6),
    ("mapping.memory_mb", 0.0..=1e6),
    ("object.distance_m", 0.0..=100.0),
    ("finish.memory_mb", 1500.0..=1e6),
    ("viewer.autosave_s", 0.0..=1e6),
    ("kiosk.attract_s", 0.0..=86400.0),
    ("kiosk.countdown_s", 0.01..=3600.0),
    ("kiosk.scan_s", 0.0..=3600.0),
    ("kiosk.showcase_s", 0.01..=3600.0),
    ("kiosk.keep_mb", 1.0..=1e7),
    ("kiosk.share_s", 1.0..=31_536_000.0),
    ("kiosk.share_mb", 1.0..=1e7),
];

/// New blocks are named relative to the camera in 10 bits an axis, so a ray may span 511 blocks of 8
/// voxels. This leaves room for the corners of a wide lens, which are further away than their depth.
const MAX_RANGE_VOXELS: f32 = 2000.0;

/// The allowed range of the key `name`, if it is a number.
pub fn range_of(name: &str) -> Option<&'static RangeInclusive<f64>> {
    RANGES.iter().find(|(key, _)| *key == name).map(|(_, range)| range)
}

/// The message for a key that does not exist, which lists those of `known` that might be meant.
pub fn unknown_key(known: &Table, name: &str) -> String {
    let list = |table: &Table| table.keys().cloned().collect::<Vec<_>>().join(", ");
    let section = name.split('.').next().unwrap_or_default();
    match known.get(section).and_then(Value::as_table) {
        Some(keys) => format!("unknown setting `{name}`. [{section}] has: {}", list(keys)),
        None => {
            format!("unknown setting `{name}`. Every key belongs in one of the sections: {}", list(known))
        }
    }
}

/// Returns `new` as the type of `old`, if it can be that and is in range.
pub fn value(name: &str, old: &Value, new: Value) -> Result<Value, String> {
    let accepted =
        converted(&new, old).ok_or_else(|| format!("`{name}` must be {}, not {new}", type_name(old)))?;
    if let Some(range) = range_of(name)
        && let Some(given) = as_number(&accepted)
        && !range.contains(&given)
    {
        return Err(format!("`{name}` must be between {} and {}, not {given}", range.start(), range.end()));
    }
    Ok(accepted)
}

fn as_number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

/// Converts `new` to the type that `old` has.
fn converted(new: &Value, old: &Value) -> Option<Value> {
    match old {
        Value::Float(_) => as_number(new).map(Value::Float),
        Value::Integer(_) => new.as_integer().map(Value::Integer),
        Value::Boolean(_) => new.as_bool().map(Value::Boolean),
        Value::Array(_) => {
            let numbers: Option<Vec<f64>> = new.as_array()?.iter().map(as_number).collect();
            numbers.map(Value::from)
        }
        // A device index or a serial number is often written without quotes.
        _ => new.as_str().map(Value::from).or(new.as_integer().map(|whole| whole.to_string().into())),
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Float(_) => "a number",
        Value::Integer(_) => "a whole number",
        Value::Boolean(_) => "true or false",
        Value::Array(_) => "a list of numbers",
        _ => "text",
    }
}

/// The longest range that voxels of this size allow, with room for rounding.
pub fn most_range_m(voxel_m: f32) -> f32 {
    voxel_m * (MAX_RANGE_VOXELS + 1.0)
}

/// Whether these are settings that could have been given. It is for those that come from a saved scan's own record.
pub fn is_possible_sensor(sensor: &SensorSettings) -> bool {
    let values = [
        ("sensor.min_depth_m", sensor.min_depth_m),
        ("sensor.max_depth_m", sensor.max_depth_m),
        ("sensor.noise_m", sensor.noise_m),
        ("sensor.noise_growth_per_m", sensor.noise_growth_per_m),
    ];
    let is_in_range = |(name, value): &(&str, f32)| {
        RANGES
            .iter()
            .any(|(key, range)| key == name && (*range.start() as f32..=*range.end() as f32).contains(value))
    };
    values.iter().all(is_in_range) && sensor.min_depth_m < sensor.max_depth_m
}

/// Checks the rules that span several keys or values.
pub fn together(settings: &Settings) -> Result<(), String> {
    let Settings { sensor, source, object, .. } = settings;
    let voxel_m = settings.volume.voxel_m;
    if sensor.min_depth_m >= sensor.max_depth_m {
        return Err("`sensor.min_depth_m` must be less than `sensor.max_depth_m`".into());
    }
    if sensor.max_depth_m / voxel_m > MAX_RANGE_VOXELS + 0.5 {
        return Err(format!(
            "with `volume.voxel_m` = {voxel_m}, `sensor.max_depth_m` can be at most {:.2}. Lower the range, \
             or use a larger voxel",
            voxel_m * MAX_RANGE_VOXELS
        ));
    }
    if source.depth_scale > 0.0 && source.depth_scale < 0.001 {
        return Err("`source.depth_scale` is in units a metre, such as 1000 for millimetres".into());
    }
    if object.size_m.len() != 3 || !object.size_m.iter().all(|side| (0.01..=100.0).contains(side)) {
        return Err("`object.size_m` must be a width, a height and a depth, each between 0.01 and 100".into());
    }
    match source.intrinsics[..] {
        [] => Ok(()),
        [fx, fy, cx, cy] if fx >= 1.0 && fy.abs() >= 1.0 && (fx + fy + cx + cy).is_finite() => Ok(()),
        _ => {
            Err("`source.intrinsics` must be four numbers in pixels, fx,fy,cx,cy, with real focal lengths"
                .into())
        }
    }
}
