//! Version 2 is version 1 with a third JSON record: the sensor's settings for each run of kept frames.
//!
//! A scan needs it only if it was resumed with other settings. In version 1, those in the manifest hold for all.

mod schema;

use super::saved::SavedScan;
use crate::config::{SensorSettings, is_possible_sensor};
use schema::Run;
pub use schema::Sensors;

/// Returns `None` if version 1 can hold the scan.
pub fn to_file(scan: &SavedScan) -> Option<Sensors> {
    let kept = &scan.map.state.atlas.kept;
    if kept.iter().all(|kept| kept.frame.sensor == scan.sensor) {
        return None;
    }
    let mut sensors = Vec::new();
    for run in kept.chunk_by(|a, b| a.frame.sensor == b.frame.sensor) {
        let SensorSettings { min_depth_m, max_depth_m, noise_m, noise_growth_per_m } = run[0].frame.sensor;
        sensors.push(Run { kept_frames: run.len(), min_depth_m, max_depth_m, noise_m, noise_growth_per_m });
    }
    Some(Sensors { sensors })
}

/// Gives each kept frame its settings. The error says what is wrong with the record.
pub fn from_file(record: &Sensors, scan: &mut SavedScan) -> Result<(), &'static str> {
    const WRONG_COUNT: &str = "its sensor settings are not for its kept frames";
    let mut kept = scan.map.state.atlas.kept.iter_mut();
    for &Run { kept_frames, min_depth_m, max_depth_m, noise_m, noise_growth_per_m } in &record.sensors {
        let sensor = SensorSettings { min_depth_m, max_depth_m, noise_m, noise_growth_per_m };
        if !is_possible_sensor(&sensor) {
            return Err("a kept frame's sensor settings are impossible");
        }
        for _ in 0..kept_frames {
            kept.next().ok_or(WRONG_COUNT)?.frame.sensor = sensor;
        }
    }
    if kept.next().is_some() {
        return Err(WRONG_COUNT);
    }
    Ok(())
}
