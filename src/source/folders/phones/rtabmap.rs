//! The images that RTAB-Map exports from a database, named by their node's number or by their time.
//!
//! Its database viewer writes `rgb/`, `depth/`, `confidence/` and `calib/`. `rtabmap-export` puts the database's name
//! and an underscore before each of those, and before `poses.txt` and `camera_poses.txt`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::axes;
use super::export::{Export, Shot};
use super::numbered::{Numbered, files_below, images_below, mentions, number_of};
use super::pixels::ConfidenceScale;
use crate::geometry::Pose;
use crate::source::folders::calibration_files;
use crate::source::folders::folder::Folder;
use crate::source::folders::lines::{data_lines, fields, number};
use crate::{Result, files};

/// Only RTAB-Map's calibrations have this key. It holds the camera's pose on the robot.
const MOUNT_KEY: &str = "local_transform";
/// RTAB-Map adds nodes at this rate unless it is told otherwise.
const NODE_RATE_HZ: f64 = 1.0;

/// What the names of one export start with, and its calibrations.
struct Found {
    prefix: String,
    for_each_frame: Numbered,
    first: PathBuf,
}

pub fn recognise(folder: &Folder) -> bool {
    find(folder).is_some()
}

fn is_yaml(name: &str) -> bool {
    name.ends_with(".yaml")
}

fn find(folder: &Folder) -> Option<Found> {
    let prefixes = folder.entries().iter().filter_map(|entry| entry.name.strip_suffix("depth"));
    prefixes.filter(|prefix| prefix.is_empty() || prefix.ends_with('_')).find_map(|prefix| {
        let for_each_frame = files_below(folder, &[&format!("{prefix}calib")], is_yaml).ok()?;
        let beside = folder.entries().iter().filter(|entry| is_yaml(&entry.name)).map(|entry| &entry.path);
        let first =
            for_each_frame.values().take(3).chain(beside).find(|path| mentions(path, MOUNT_KEY))?.clone();
        let has_depth = !images_below(folder, &[&format!("{prefix}depth")]).ok()?.is_empty();
        has_depth.then(|| Found { prefix: prefix.into(), for_each_frame, first })
    })
}

pub fn read(folder: &Folder) -> Result<Export> {
    let mut export = Export {
        format: "RTAB-Map export",
        rate_hz: Some(NODE_RATE_HZ),
        confidence_scale: ConfidenceScale::Percent,
        ..Export::default()
    };
    let Some(found) = find(folder) else { return Ok(export) };
    let images = |name: &str| images_below(folder, &[&format!("{}{name}", found.prefix)]);
    let depth = images("depth")?;
    let mut confidence = images("confidence")?;
    let mut colour = images("rgb")?;
    if colour.is_empty() {
        colour = moved_colour(folder, &depth);
    }
    // Only phones give confidence. With another camera and no IMU, the world is level only by chance.
    export.has_gravity = !confidence.is_empty();
    let camera_in = |path: &Path| calibration_files::read(path).map(|mut cameras| cameras.swap_remove(0));
    let first_camera = match camera_in(&found.first) {
        Ok(camera) => {
            export.distortion = camera.distortion.unwrap_or_default();
            Some(camera.intrinsics)
        }
        Err(error) => {
            export.camera_error = Some(error);
            None
        }
    };
    let nodes = nodes(folder, &found, &mut export)?;
    for (number, depth) in depth {
        let own_camera = found.for_each_frame.get(&number).and_then(|path| camera_in(path).ok());
        let is_named_by_time = depth.file_stem().is_some_and(|stem| stem.to_string_lossy().contains('.'));
        let node = nodes.get(&number);
        export.shots.push(Shot {
            number,
            stamp_s: if is_named_by_time { Some(number as f64 / 1e6) } else { node.map(|node| node.stamp_s) },
            depth,
            confidence: confidence.remove(&number),
            colour: colour.remove(&number),
            camera: own_camera.map(|camera| camera.intrinsics).or(first_camera),
            pose: node.and_then(|node| node.pose),
        });
    }
    export.other_files.extend(found.for_each_frame.into_values().chain([found.first]));
    Ok(export)
}

/// Finds an `rgb` folder one level further down that has an image for exactly these depth images.
fn moved_colour(folder: &Folder, depth: &Numbered) -> Numbered {
    let inner = folder.entries().iter().filter_map(|entry| Folder::read(&entry.path).ok());
    let mut candidates = inner.filter_map(|inner| images_below(&inner, &["rgb"]).ok());
    candidates.find(|colour| colour.keys().eq(depth.keys())).unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Node {
    stamp_s: f64,
    pose: Option<Pose>,
}

/// Reads the poses, under both the node's number and its time in microseconds.
///
/// Only the default format is read, which is `stamp x y z qx qy qz qw id`. The others come in pairs that look the
/// same and have different axes.
fn nodes(folder: &Folder, found: &Found, export: &mut Export) -> Result<BTreeMap<u64, Node>> {
    let mut nodes = BTreeMap::new();
    let file = |name: &str| folder.find(&[&format!("{}{name}", found.prefix)]);
    let (path, file_from_camera) = match (file("camera_poses.txt"), file("poses.txt")) {
        (Some(path), _) => (path, Some(Pose::identity())),
        (None, Some(path)) => (path, mount(&found.first)),
        (None, None) => return Ok(nodes),
    };
    for line in data_lines(&files::read_text(path)?) {
        let words = fields(line.text);
        let [stamp, x, y, z, qx, qy, qz, qw, id] = words[..] else { continue };
        // A landmark has a negative number.
        let (Some(stamp_s), Ok(id)) = (number(stamp), id.parse()) else { continue };
        let value = |word| number(word).unwrap_or(f64::NAN);
        let pose = axes::from_quaternion([x, y, z].map(value), [qx, qy, qz, qw].map(value));
        let pose = pose.zip(file_from_camera).map(|(pose, file_from_camera)| pose * file_from_camera);
        let node = Node { stamp_s, pose: pose.map(axes::from_z_up) };
        nodes.insert(id, node);
        nodes.extend(number_of(&format!("{stamp_s:.6}")).map(|microseconds| (microseconds, node)));
    }
    if nodes.is_empty() {
        export.notes.push(format!(
            "{} is not used, since its lines are not `stamp x y z qx qy qz qw id`. Export with --poses_format 11, \
             or name it with --poses",
            path.display()
        ));
    } else {
        export.poses_in = Some(path.display().to_string());
    }
    export.other_files.push(path.to_owned());
    Ok(nodes)
}

fn mount(calibration: &Path) -> Option<Pose> {
    let tree = calibration_files::parse_yaml(&files::read_text(calibration).ok()?).ok()?;
    let cells = tree[MOUNT_KEY]["data"].as_array()?.iter().map(|cell| number(cell.as_str()?));
    axes::from_rows(&cells.collect::<Option<Vec<f64>>>()?)
}
