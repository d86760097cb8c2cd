//! A folder's intrinsics and depth unit: from its files, or else from what its data set publishes.

use std::path::Path;

use super::layout::{Layout, Sequence};
use super::published;
use crate::geometry::{ColourCamera, Intrinsics};
use crate::source::contents::Known;
use crate::source::folders::calibration_files;
use crate::source::folders::folder::Folder;
use crate::{Error, Result};

/// The depth camera's calibration is in the first of these files that is there.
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
const TUM_UNITS_PER_METRE: f64 = 5000.0;

pub struct Cameras {
    pub depth: Result<Known<Intrinsics>>,
    pub depth_unit_m: Known<f64>,
    pub colour: Option<ColourCamera>,
}

pub fn find(folder: &Folder, sequence: &Sequence) -> Cameras {
    let absolute = folder.path().canonicalize().unwrap_or_else(|_| folder.path().to_owned());
    let nearby = nearby_folders(folder, &absolute, sequence.layout);
    let locate = |names: &[&str]| std::iter::once(folder).chain(&nearby).find_map(|place| place.find(names));
    let mut depth_unit_m = usual_unit_m(sequence.layout);

    let Some(depth_file) = locate(DEPTH_FILES) else {
        let depth =
            published::camera(folder, &absolute, sequence).ok_or_else(|| missing(folder, sequence.layout));
        return Cameras { depth, depth_unit_m, colour: None };
    };
    let stated = match calibration_files::read(depth_file) {
        Ok(stated) => stated,
        Err(error) => return Cameras { depth: Err(error), depth_unit_m, colour: None },
    };
    if let Some(units) = stated.depth_units_per_metre {
        depth_unit_m = Known::stated(1.0 / units);
    }
    let colour = match locate(COLOUR_FILES).map(calibration_files::read) {
        Some(Ok(colour)) => Some(ColourCamera::coincident(colour.intrinsics)),
        Some(Err(error)) => return Cameras { depth: Err(error), depth_unit_m, colour: None },
        None => None,
    };
    let depth = if depth_file.starts_with(folder.path()) {
        Known::stated(stated.intrinsics)
    } else {
        Known::assumed(stated.intrinsics, format!("using the intrinsics in {}", depth_file.display()))
    };
    Cameras { depth: Ok(depth), depth_unit_m, colour }
}

/// ScanNet keeps its calibration in a subfolder; Replica and 7-Scenes keep it one or two levels up.
fn nearby_folders(folder: &Folder, absolute: &Path, layout: Layout) -> Vec<Folder> {
    let mut nearby = Vec::new();
    if let Ok(Some(inner)) = folder.subfolder(&["intrinsic", "intrinsics"]) {
        nearby.push(inner);
    }
    if layout == Layout::Flat {
        nearby.extend(absolute.ancestors().skip(1).take(2).filter_map(|path| Folder::read(path).ok()));
    }
    nearby
}

fn usual_unit_m(layout: Layout) -> Known<f64> {
    match layout {
        Layout::Listed => {
            Known::assumed(1.0 / TUM_UNITS_PER_METRE, "5000 units a metre, as in the TUM format")
        }
        Layout::Flat | Layout::Subfolders => Known::assumed(0.001, "millimetres, as is usual"),
    }
}

fn missing(folder: &Folder, layout: Layout) -> Error {
    let (name, content) = match layout {
        Layout::Listed => ("calibration.txt", "the line `fx fy cx cy`"),
        Layout::Flat => ("camera-intrinsics.txt", "the 3x3 camera matrix"),
        Layout::Subfolders => ("camera_intrinsic.json", "Open3D's `intrinsic_matrix`"),
    };
    let remedy = format!("Create this file with {content}, or give --intrinsics fx,fy,cx,cy");
    Error::input(folder.path().join(name), format!("the camera's intrinsics are missing. {remedy}"))
}
