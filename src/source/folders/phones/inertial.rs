//! An iPhone's gyro and accelerometer.

use nalgebra::Vector3;

use super::table::Table;
use crate::geometry::{GRAVITY_M_S2, Imu, Reading, down_from};
use crate::source::folders::stamps::median;

const COLUMNS: [&str; 7] = ["timestamp", "a_x", "a_y", "a_z", "alpha_x", "alpha_y", "alpha_z"];
/// Accelerations that are usually below this are in g, as some versions of the app write them.
const MAX_USUAL_IN_G: f64 = 3.0;
/// No phone's sensor reads more than this, in metres a second squared or in radians a second.
const MAX_READING: f64 = 1e3;
/// The mean acceleration from this long before a frame to this long after it is nearly all gravity.
const GRAVITY_WINDOW_S: f64 = 0.25;

/// The camera's image is upright when the phone lies on its left side, and the camera looks out of its back.
fn in_camera_axes([x, y, z]: [f64; 3]) -> Vector3<f64> {
    Vector3::new(-y, -x, -z)
}

/// Reads Stray Scanner's `imu.csv`, without the rows that are damaged.
pub fn parse(text: &str) -> Imu {
    let table = Table::parse(text, &COLUMNS);
    let mut rows: Vec<[f64; 7]> = table.rows().filter_map(|row| row.all(COLUMNS)).collect();
    rows.retain(|[_, values @ ..]| values.iter().all(|value| value.abs() < MAX_READING));
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
    rows.dedup_by_key(|row| row[0]);
    let usual = median(rows.iter().map(|&[_, x, y, z, ..]| Vector3::new(x, y, z).norm()).collect());
    let unit_m_s2 = if usual.is_some_and(|usual| usual < MAX_USUAL_IN_G) { GRAVITY_M_S2 } else { 1.0 };
    let mut imu = Imu::default();
    for [stamp_s, x, y, z, rate @ ..] in rows {
        imu.rates.push(Reading { stamp_s, value: in_camera_axes(rate) });
        // At rest, Apple's reading points along gravity, where other accelerometers' point against it.
        imu.accelerations.push(Reading { stamp_s, value: -unit_m_s2 * in_camera_axes([x, y, z]) });
    }
    imu
}

/// The direction of gravity at a moment, by the accelerometer alone.
pub fn down_at(imu: &Imu, stamp_s: f64) -> Option<Vector3<f64>> {
    let readings = imu.between(stamp_s - GRAVITY_WINDOW_S, stamp_s + GRAVITY_WINDOW_S).accelerations;
    let sum: Vector3<f64> = readings.iter().map(|reading| reading.value).sum();
    down_from(&(sum / readings.len().max(1) as f64))
}
