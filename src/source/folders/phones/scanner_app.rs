//! 3D Scanner App's "All Data": `depth_N.png`, `conf_N.png` and `frame_N.json`, and `frame_N.jpg` for some frames.

use super::export::{Export, Shot};
use super::numbered::{any_mentions, files_in};
use super::{axes, json};
use crate::Result;
use crate::geometry::SensorKind;
use crate::images::is_image_name;
use crate::source::folders::calibration_files::intrinsics_from;
use crate::source::folders::folder::Folder;

const POSE_KEY: &str = "cameraPoseARFrame";

pub fn recognise(folder: &Folder) -> bool {
    any_mentions(&files_in(folder, "frame_", json::is_json), POSE_KEY)
}

pub fn read(folder: &Folder) -> Result<Export> {
    let descriptions = files_in(folder, "frame_", json::is_json);
    let mut confidence = files_in(folder, "conf_", is_image_name);
    let mut colour = files_in(folder, "frame_", is_image_name);
    let mut shots = Vec::new();
    for (number, depth) in files_in(folder, "depth_", is_image_name) {
        let frame = json::read_or_empty(descriptions.get(&number));
        let pose = axes::from_rows(&json::numbers(&frame[POSE_KEY]));
        shots.push(Shot {
            number,
            stamp_s: frame["time"].as_f64(),
            depth,
            confidence: confidence.remove(&number),
            colour: colour.remove(&number),
            camera: intrinsics_from([0, 0], &json::numbers(&frame["intrinsics"])).ok(),
            pose: pose.map(axes::of_opengl_camera).map(axes::from_y_up),
        });
    }
    Ok(Export {
        format: "3D Scanner App export",
        shots,
        listed_frames: descriptions.len(),
        poses_in: Some("their frame_N.json".into()),
        has_gravity: true,
        sensor: Some(SensorKind::PhoneLidar),
        other_files: descriptions.into_values().collect(),
        ..Export::default()
    })
}
