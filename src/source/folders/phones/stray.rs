//! Stray Scanner's folders: `depth/`, `confidence/`, `rgb.mp4`, `camera_matrix.csv`, `odometry.csv` and `imu.csv`.

use std::collections::BTreeMap;
use std::path::Path;

use super::export::{Export, Shot};
use super::numbered::images_below;
use super::table::{Row, Table};
use super::{axes, inertial};
use crate::geometry::{Intrinsics, SensorKind};
use crate::source::folders::calibration_files;
use crate::source::folders::folder::Folder;
use crate::{Result, files};

const CAMERA_FILE: &str = "camera_matrix.csv";
const ODOMETRY_FILE: &str = "odometry.csv";
const VIDEO_FILE: &str = "rgb.mp4";
const IMU_FILE: &str = "imu.csv";
const COLUMNS: [&str; 9] = ["timestamp", "frame", "x", "y", "z", "qx", "qy", "qz", "qw"];
/// Where the video is gone, its frames may have been saved in one of these.
const COLOUR_FOLDERS: &[&str] = &["rgb", "color", "colour", "images"];

/// Any one of the app's files may be missing.
pub fn recognise(folder: &Folder) -> bool {
    let has = |name: &&str| folder.find(&[*name]).is_some();
    has(&"depth") && [CAMERA_FILE, ODOMETRY_FILE, VIDEO_FILE].into_iter().filter(has).count() >= 2
}

pub fn read(folder: &Folder) -> Result<Export> {
    let text_of = |name| folder.find(&[name]).map(files::read_text).transpose();
    let odometry = Table::parse(&text_of(ODOMETRY_FILE)?.unwrap_or_default(), &COLUMNS);
    let rows = rows_by_frame(&odometry);
    let (last_camera, camera_error) = match folder.find(&[CAMERA_FILE]).map(calibration_files::read) {
        Some(Ok(cameras)) => (cameras.first().map(|camera| camera.intrinsics), None),
        Some(Err(error)) => (None, Some(error)),
        None => (None, None),
    };
    let mut confidence = images_below(folder, &["confidence"])?;
    let mut colour = images_below(folder, COLOUR_FOLDERS)?;
    let mut shots = Vec::new();
    for (number, depth) in images_below(folder, &["depth"])? {
        let row = rows.get(&number);
        let own_camera = row.and_then(|row| row.all(["fx", "fy", "cx", "cy"]));
        // The app has already turned the camera's axes, but not the world's.
        let pose = row.and_then(|row| {
            axes::from_quaternion(row.all(["x", "y", "z"])?, row.all(["qx", "qy", "qz", "qw"])?)
        });
        shots.push(Shot {
            number,
            stamp_s: row.and_then(|row| row.get("timestamp")),
            depth,
            confidence: confidence.remove(&number),
            colour: colour.remove(&number),
            camera: own_camera.map(|numbers| Intrinsics::new([0, 0], numbers)).or(last_camera),
            pose: pose.map(axes::from_y_up),
        });
    }
    let path_of = |name| folder.find(&[name]).map(Path::to_owned);
    Ok(Export {
        format: "Stray Scanner recording",
        shots,
        listed_frames: rows.len(),
        camera_error,
        poses_in: Some(ODOMETRY_FILE.into()),
        has_gravity: true,
        imu: text_of(IMU_FILE)?.map(|text| inertial::parse(&text)),
        video: path_of(VIDEO_FILE),
        sensor: Some(SensorKind::PhoneLidar),
        other_files: [CAMERA_FILE, ODOMETRY_FILE, IMU_FILE].into_iter().filter_map(path_of).collect(),
        ..Export::default()
    })
}

/// A table with no column of frame numbers has a row for each frame, in order.
fn rows_by_frame(odometry: &Table) -> BTreeMap<u64, Row<'_>> {
    if odometry.has("frame") {
        return odometry.rows().filter_map(|row| Some((row.get("frame")? as u64, row))).collect();
    }
    (0..).zip(odometry.rows()).collect()
}
