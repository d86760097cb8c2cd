//! Record3D's two exports. "EXR + JPG" has `metadata.json`, `depth/N.exr` and `rgb/N.jpg`. An `.r3d` archive has
//! `metadata`, and `N.depth`, `N.conf` and `N.jpg` in `rgbd/`.

use serde_json::Value;

use super::export::{Export, Shot};
use super::numbered::{files_below, images_below};
use super::pixels::Encoding;
use super::{axes, json};
use crate::geometry::{Pose, SensorKind};
use crate::source::folders::calibration_files::intrinsics_from;
use crate::source::folders::folder::Folder;
use crate::{Error, Result, files};

const METADATA_FILES: &[&str] = &["metadata", "metadata.json"];
/// The `cameraType` of the LiDAR. The other camera is the front one, which projects a pattern.
const LIDAR: u64 = 1;
/// A pose within this of the identity, in metres and radians, was put there and not measured.
const IDENTITY_TOLERANCE: f64 = 1e-4;

/// The keys come in any order, so the whole file is searched.
pub fn recognise(folder: &Folder) -> bool {
    let Some(path) = folder.find(METADATA_FILES).filter(|path| path.is_file()) else { return false };
    let is_the_apps = |text: String| ["\"K\"", "\"fps\"", "\"w\""].iter().all(|key| text.contains(key));
    let has_packed_depth =
        files_below(folder, &["rgbd"], is_packed_depth).is_ok_and(|files| !files.is_empty());
    has_packed_depth || (folder.find(&["depth"]).is_some() && files::read_text(path).is_ok_and(is_the_apps))
}

fn is_packed_depth(name: &str) -> bool {
    name.ends_with(".depth")
}

pub fn read(folder: &Folder) -> Result<Export> {
    let path = folder.find(METADATA_FILES);
    let path = path.ok_or_else(|| Error::input(folder.path(), "its metadata is missing. Export it again"))?;
    let metadata = json::read(path)?;
    let colour_size = json::size(&metadata, ["w", "h"]);
    let mut depth = files_below(folder, &["rgbd"], is_packed_depth)?;
    let mut confidence = files_below(folder, &["rgbd"], |name| name.ends_with(".conf"))?;
    let mut colour = images_below(folder, &["rgbd", "rgb"])?;
    let mut encoding = match json::size(&metadata, ["dw", "dh"]) {
        [0, 0] => Encoding::Lzfse { shape: colour_size },
        shape => Encoding::Lzfse { shape },
    };
    if depth.is_empty() {
        depth = images_below(folder, &["depth"])?;
        confidence = images_below(folder, &["confidence", "conf"])?;
        encoding = Encoding::Images;
    }

    let poses: Vec<Option<Pose>> = metadata["poses"].as_array().into_iter().flatten().map(pose).collect();
    // The front camera is not tracked, and has the identity for every pose.
    let is_tracked = poses.iter().any(|pose| !pose.as_ref().is_some_and(is_identity));
    // Early versions give poses relative to the first, which hides gravity.
    let has_gravity = poses.iter().flatten().next().is_some_and(|first| !is_identity(first));
    let camera_of = |value: &Value| intrinsics_from(colour_size, &json::numbers(value)).ok();
    let first_camera = camera_of(&metadata["K"]);
    let mut shots = Vec::new();
    for (number, depth) in depth {
        let index = number as usize;
        let pose = poses.get(index).copied().flatten().filter(|_| is_tracked);
        shots.push(Shot {
            number,
            stamp_s: metadata["frameTimestamps"][index].as_f64(),
            depth,
            confidence: confidence.remove(&number),
            colour: colour.remove(&number),
            camera: camera_of(&metadata["perFrameIntrinsicCoeffs"][index]).or(first_camera),
            pose: pose.map(axes::of_opengl_camera).map(axes::from_y_up),
        });
    }
    let sensor = |kind| if kind == LIDAR { SensorKind::PhoneLidar } else { SensorKind::StructuredLight };
    Ok(Export {
        format: "Record3D export",
        shots,
        listed_frames: poses.len(),
        rate_hz: metadata["fps"].as_f64().filter(|rate_hz| (0.1..=1000.0).contains(rate_hz)),
        poses_in: is_tracked.then(|| "the metadata".into()),
        has_gravity,
        encoding,
        sensor: metadata["cameraType"].as_u64().map(sensor),
        other_files: vec![path.to_owned()],
        ..Export::default()
    })
}

fn pose(value: &Value) -> Option<Pose> {
    let [qx, qy, qz, qw, x, y, z] = json::numbers(value)[..] else { return None };
    axes::from_quaternion([x, y, z], [qx, qy, qz, qw])
}

fn is_identity(pose: &Pose) -> bool {
    pose.translation.vector.norm() < IDENTITY_TOLERANCE && pose.rotation.angle() < IDENTITY_TOLERANCE
}
