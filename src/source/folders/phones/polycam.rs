//! Polycam's raw data: `depth/`, `confidence/`, `images/` and `cameras/` in `keyframes/`. Files are named by their
//! time in microseconds.

use serde_json::Value;

use super::export::{Export, Shot};
use super::numbered::{any_mentions, files_below, images_below};
use super::pixels::ConfidenceScale;
use super::{axes, json};
use crate::Result;
use crate::geometry::{Intrinsics, Pose, SensorKind};
use crate::source::folders::folder::Folder;

/// Depth belongs to the images as they were taken. The corrected ones are undistorted, and have black borders.
const CAMERA_FOLDERS: &[&str] = &["cameras", "corrected_cameras"];
const COLOUR_FOLDERS: &[&str] = &["images", "corrected_images"];
/// The corrected poses have had their loops closed. A long capture has none.
const POSE_FOLDERS: &[&str] = &["corrected_cameras", "cameras"];

/// The user may give the capture's folder, or `keyframes` itself.
pub fn recognise(folder: &Folder) -> bool {
    let inner = folder.subfolder(&["keyframes"]).unwrap_or_default();
    let cameras = files_below(inner.as_ref().unwrap_or(folder), CAMERA_FOLDERS, json::is_json);
    cameras.is_ok_and(|cameras| any_mentions(&cameras, "\"t_00\""))
}

pub fn read(folder: &Folder) -> Result<Export> {
    let inner = folder.subfolder(&["keyframes"])?;
    let keyframes = inner.as_ref().unwrap_or(folder);
    let cameras = files_below(keyframes, CAMERA_FOLDERS, json::is_json)?;
    let mut poses = files_below(keyframes, POSE_FOLDERS, json::is_json)?;
    if poses.is_empty() {
        poses = cameras.clone();
    }
    let mut confidence = images_below(keyframes, &["confidence"])?;
    let mut colour = images_below(keyframes, COLOUR_FOLDERS)?;
    let mut shots = Vec::new();
    for (number, depth) in images_below(keyframes, &["depth"])? {
        shots.push(Shot {
            number,
            stamp_s: Some(number as f64 / 1e6),
            depth,
            confidence: confidence.remove(&number),
            colour: colour.remove(&number),
            camera: camera(&json::read_or_empty(cameras.get(&number))),
            pose: pose(&json::read_or_empty(poses.get(&number))),
        });
    }
    Ok(Export {
        format: "Polycam export",
        shots,
        listed_frames: cameras.len(),
        poses_in: Some("their camera files".into()),
        has_gravity: true,
        confidence_scale: ConfidenceScale::Greys,
        sensor: Some(SensorKind::PhoneLidar),
        other_files: cameras.into_values().chain(poses.into_values()).collect(),
        ..Export::default()
    })
}

fn camera(file: &Value) -> Option<Intrinsics> {
    let [fx, fy, cx, cy] = ["fx", "fy", "cx", "cy"].map(|key| file[key].as_f64());
    Some(Intrinsics::new(json::size(file, ["width", "height"]), [fx?, fy?, cx?, cy?]))
}

fn pose(file: &Value) -> Option<Pose> {
    let cell = |at: usize| file[format!("t_{}{}", at / 4, at % 4)].as_f64();
    let rows: Vec<f64> = (0..12).map(cell).collect::<Option<_>>()?;
    Some(axes::from_y_up(axes::of_opengl_camera(axes::from_rows(&rows)?)))
}
