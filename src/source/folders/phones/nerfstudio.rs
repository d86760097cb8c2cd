//! nerfstudio's `transforms.json`, where its frames have a `depth_file_path`, or a `depth_path` as in Instant NGP.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::export::{Export, Shot};
use super::numbered::mentions;
use super::{axes, json};
use crate::source::contents::Known;
use crate::source::folders::calibration_files::{self, StatedCamera};
use crate::source::folders::folder::Folder;
use crate::{Error, Result};

const LIST_FILES: &[&str] = &["transforms.json", "transforms_train.json"];
const DEPTH_KEYS: [&str; 2] = ["depth_file_path", "depth_path"];
/// Each of these may be given once for all frames, or by a frame for itself.
const CAMERA_KEYS: [&str; 13] =
    ["fl_x", "fl_y", "cx", "cy", "w", "h", "camera_model", "k1", "k2", "k3", "k4", "p1", "p2"];
/// Instant NGP lets a path leave out its extension.
const EXTENSIONS: [&str; 4] = ["", ".png", ".jpg", ".jpeg"];

pub fn recognise(folder: &Folder) -> bool {
    folder.find(LIST_FILES).is_some_and(|path| DEPTH_KEYS.iter().any(|key| mentions(path, key)))
}

pub fn read(folder: &Folder) -> Result<Export> {
    let path = folder.find(LIST_FILES);
    let path = path.ok_or_else(|| Error::input(folder.path(), "transforms.json is missing. Restore it"))?;
    let list = json::read(path)?;
    let frames = list["frames"].as_array().map(Vec::as_slice).unwrap_or_default();
    let mut export = Export {
        format: "nerfstudio data set",
        listed_frames: frames.len(),
        poses_in: Some(path.display().to_string()),
        // Importers that know which way is up say so with this. The others' worlds are arbitrary.
        has_gravity: list["orientation_override"] == "none",
        depth_unit_m: Some(depth_unit_m(&list)),
        other_files: vec![path.to_owned()],
        ..Export::default()
    };
    for frame in frames {
        let Some(depth) = DEPTH_KEYS.iter().find_map(|key| file(folder.path(), &frame[key])) else {
            continue;
        };
        let camera = camera(&list, frame);
        if let Some(camera) = camera.as_ref().filter(|_| export.shots.is_empty()) {
            export.distortion = camera.distortion.clone().unwrap_or_default();
        }
        let pose = axes::from_rows(&json::numbers(&frame["transform_matrix"]));
        export.shots.push(Shot {
            depth,
            colour: file(folder.path(), &frame["file_path"]),
            camera: camera.map(|camera| camera.intrinsics),
            pose: pose.map(axes::of_opengl_camera).map(axes::from_z_up),
            ..Shot::default()
        });
    }
    // Structure from motion lists frames in any order, while their names follow the order of taking.
    export.shots.sort_by_cached_key(|shot| (shot.depth.as_os_str().len(), shot.depth.clone()));
    if list.get("applied_transform").is_some() && !export.has_gravity {
        export.notes.push(
            "the poses seem to come from photographs alone, so their scale may not be the depth's. If the model is \
             smeared, use --use-poses none"
                .into(),
        );
    }
    Ok(export)
}

fn depth_unit_m(list: &Value) -> Known<f64> {
    match list["integer_depth_scale"].as_f64().filter(|unit_m| (1e-9..=1.0).contains(unit_m)) {
        Some(unit_m) => Known::stated(unit_m),
        None => Known::assumed(0.001, "millimetres, as nerfstudio has it"),
    }
}

fn file(root: &Path, name: &Value) -> Option<PathBuf> {
    let name = name.as_str()?.replace('\\', "/");
    let name = name.trim_start_matches("./");
    EXTENSIONS.iter().map(|extension| root.join(format!("{name}{extension}"))).find(|path| path.is_file())
}

fn camera(list: &Value, frame: &Value) -> Option<StatedCamera> {
    let field = |key: &str| Some((key.to_owned(), frame.get(key).or(list.get(key))?.clone()));
    let fields: Map<String, Value> = CAMERA_KEYS.into_iter().filter_map(field).collect();
    calibration_files::cameras_in_tree(&fields.into()).ok()?.pop()
}
