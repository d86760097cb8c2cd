//! A folder's intrinsics and depth unit: from its files, else from what its data set publishes.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::listing::DEPTH_LIST;
use super::{Files, Folder, Layout, data_lines, is_separator, names};
use crate::geometry::{ColourCamera, Intrinsics};
use crate::source::recording::Known;
use crate::{Error, Result, files};

const DEPTH_FILES: &[&str] = &[
    "intrinsic_depth.txt",
    "intrinsics_depth.txt",
    "calibration.txt",
    "camera-intrinsics.txt",
    "camera_intrinsics.txt",
    "camera_intrinsic.json",
    "camera_intrinsics.json",
    "intrinsic.json",
    "intrinsics.json",
    "cam_params.json",
    "camera_primesense.json",
    "camera.json",
    "intrinsics.txt",
    "intrinsic.txt",
    "camera.txt",
    "cam_k.txt",
    "k.txt",
];
const COLOUR_FILES: &[&str] = &["intrinsic_color.txt", "intrinsics_color.txt"];

/// The TUM RGB-D benchmark's calibration of each Kinect's colour camera, to which its depth is registered.
const TUM_CAMERAS: [[f64; 4]; 3] =
    [[517.3, 516.5, 318.6, 255.3], [520.9, 521.0, 325.1, 249.7], [535.4, 539.2, 320.1, 247.6]];
const ICL_NUIM_CAMERA: [f64; 4] = [481.2, -480.0, 319.5, 239.5];
const PRIMESENSE_CAMERA: [f64; 4] = [525.0, 525.0, 319.5, 239.5];
const TUM_UNITS_PER_METRE: f64 = 5000.0;

pub struct Found {
    pub depth_camera: Result<Known<Intrinsics>>,
    pub depth_unit_m: Known<f64>,
    pub colour_camera: Option<ColourCamera>,
}

pub fn find(folder: &Folder, files: &Files) -> Found {
    // ScanNet keeps its calibration in a subfolder; Replica and 7-Scenes keep it one or two levels up.
    let absolute = folder.path.canonicalize().unwrap_or_else(|_| folder.path.clone());
    let above = absolute.ancestors().skip(1).take(if files.layout == Layout::Flat { 2 } else { 0 });
    let inner = folder.subfolder(&["intrinsic", "intrinsics"]).ok().flatten();
    let others: Vec<Folder> =
        inner.into_iter().chain(above.filter_map(|path| Folder::read(path).ok())).collect();
    let locate = |names: &[&str]| {
        [folder].into_iter().chain(&others).find_map(|at| at.find(names).map(Path::to_owned))
    };

    let mut depth_unit_m = match files.layout {
        Layout::Listed => {
            Known::assumed(1.0 / TUM_UNITS_PER_METRE, "5000 units a metre, as in the TUM format")
        }
        Layout::Flat | Layout::Subfolders => Known::assumed(0.001, "millimetres, as is usual"),
    };
    let mut colour_camera = None;
    let mut from_file = |path: PathBuf| {
        let (camera, units_per_metre) = read(&path)?;
        if let Some(units) = units_per_metre {
            depth_unit_m = Known::stated(1.0 / units);
        }
        if let Some(path) = locate(COLOUR_FILES) {
            colour_camera = Some(ColourCamera::coincident(read(&path)?.0));
        }
        let is_outside = !path.starts_with(&folder.path);
        let assumed = is_outside.then(|| format!("using the intrinsics in {}", path.display()));
        Ok(Known { value: camera, assumed })
    };
    let depth_camera = match locate(DEPTH_FILES) {
        Some(path) => from_file(path),
        None => published(folder, &absolute, files).ok_or_else(|| missing(folder, files.layout)),
    };
    Found { depth_camera, depth_unit_m, colour_camera }
}

fn missing(folder: &Folder, layout: Layout) -> Error {
    let (name, content) = match layout {
        Layout::Listed => ("calibration.txt", "the line `fx fy cx cy`"),
        Layout::Flat => ("camera-intrinsics.txt", "the 3x3 camera matrix"),
        Layout::Subfolders => ("camera_intrinsic.json", "Open3D's `intrinsic_matrix`"),
    };
    let remedy = format!("Create this file with {content}, or give --intrinsics fx,fy,cx,cy");
    Error::input(folder.path.join(name), format!("the camera's intrinsics are missing. {remedy}"))
}

/// The camera of a public data set that ships with no calibration file.
fn published(folder: &Folder, absolute: &Path, files: &Files) -> Option<Known<Intrinsics>> {
    // A TUM list's header names the sequence, which survives renaming the folder.
    let list = folder.find(&[DEPTH_LIST]).and_then(|list| files::read_text(list).ok()).unwrap_or_default();
    let header: String = list.lines().take_while(|line| line.starts_with('#')).collect();
    let name = absolute.file_name()?.to_string_lossy().to_lowercase();
    let tum_in = |text: &str| {
        (1..=3).find(|n| text.contains(&format!("freiburg{n}")) || text.contains(&format!("fr{n}_")))
    };
    let is_icl =
        folder.entries.iter().any(|entry| entry.0.ends_with(".gt.freiburg")) || name.ends_with("frei_png");
    let first_image = files.depth.first()?.1.file_name()?.to_string_lossy();
    let (camera, whose) = match tum_in(&header).or(tum_in(&name)) {
        Some(n) if files.layout == Layout::Listed => {
            (TUM_CAMERAS[n - 1], format!("TUM's freiburg{n} camera"))
        }
        _ if is_icl && files.layout == Layout::Listed => (ICL_NUIM_CAMERA, "ICL-NUIM".into()),
        _ if names::is_redwood(&first_image) => (PRIMESENSE_CAMERA, "Redwood's PrimeSense camera".into()),
        _ => return None,
    };
    let [fx, fy, cx, cy] = camera;
    let why =
        format!("no calibration file, so using the published intrinsics of {whose}: {fx},{fy},{cx},{cy}");
    Some(Known::assumed(Intrinsics::new([640, 480], camera), why))
}

/// The camera in a calibration file, and the depth units in a metre if it states them.
fn read(path: &Path) -> Result<(Intrinsics, Option<f64>)> {
    let text = files::read_text(path)?;
    let parsed = if text.trim_start().starts_with('{') {
        parse_json(&text)
    } else {
        parse_text(&text).map(|camera| (camera, None))
    };
    parsed.map_err(|problem| {
        Error::input(path, format!("{problem}. Correct it, or give --intrinsics fx,fy,cx,cy"))
    })
}

/// `fx fy cx cy`, or a 3x3 camera matrix by rows or by columns, or a 3x4 or 4x4 one by rows.
fn camera_numbers(numbers: &[f64]) -> Result<[f64; 4], String> {
    match *numbers {
        [fx, fy, cx, cy] if fy != 0.0 => Ok([fx, fy, cx, cy]),
        [fx, 0.0, 0.0, _, fy, 0.0, cx, cy, 1.0]
        | [fx, _, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]
        | [fx, _, cx, _, 0.0, fy, cy, _, 0.0, 0.0, 1.0, _]
        | [fx, _, cx, _, 0.0, fy, cy, _, 0.0, 0.0, 1.0, _, _, _, _, _] => Ok([fx, fy, cx, cy]),
        _ => Err(format!("its {} numbers are neither `fx fy cx cy` nor a camera matrix", numbers.len())),
    }
}

pub fn parse_text(text: &str) -> Result<Intrinsics, String> {
    let mut numbers = Vec::new();
    for (number, line) in data_lines(text) {
        let line = line.split('#').next().unwrap_or_default();
        for word in line.split(|c| is_separator(c) || "[]\"".contains(c)).filter(|word| !word.is_empty()) {
            let shown: String = word.chars().take(40).collect();
            numbers.push(word.parse().map_err(|_| format!("{shown:?} on line {number} is not a number"))?);
        }
    }
    Ok(Intrinsics::new([0, 0], camera_numbers(&numbers)?))
}

/// Open3D's `intrinsic_matrix`, or named numbers as Replica and librealsense's tools write them.
fn parse_json(text: &str) -> Result<(Intrinsics, Option<f64>), String> {
    let root: Value =
        serde_json::from_str(text).map_err(|error| format!("this is not valid JSON: {error}"))?;
    let camera = root.get("camera").unwrap_or(&root);
    let number = |keys: &[&str]| keys.iter().find_map(|key| camera.get(key)?.as_f64());
    let numbers: Option<Vec<f64>> = match camera.get("intrinsic_matrix").and_then(Value::as_array) {
        Some(matrix) => matrix.iter().map(Value::as_f64).collect(),
        None => [&["fx"][..], &["fy"], &["cx", "ppx"], &["cy", "ppy"]].into_iter().map(number).collect(),
    };
    let numbers =
        numbers.ok_or("it has neither an `intrinsic_matrix` of numbers nor `fx`, `fy`, `cx` and `cy`")?;
    let size = [["width", "w"], ["height", "h"]].map(|keys| number(&keys).unwrap_or(0.0) as usize);
    // Open3D and Replica give units in a metre; librealsense gives metres in a unit. No sensor's unit is over 1 m.
    let scale =
        number(&["depth_scale", "scale"]).filter(|scale| *scale > 0.0).map(|scale| scale.max(1.0 / scale));
    Ok((Intrinsics::new(size, camera_numbers(&numbers)?), scale))
}
