//! Finding the files that hold a folder's calibration.

use std::path::{Path, PathBuf};

use super::layout::{Layout, Sequence};
use crate::Result;
use crate::source::contents::Stream;
use crate::source::folders::calibration_files::{self, StatedCamera};
use crate::source::folders::folder::{Entry, Folder};
use crate::source::folders::roles::{has_word, stream_named};

/// The data sets' own names come before any other file, in this order.
const USUAL_FILES: &[&str] = &[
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
    "scene_camera.json",
    "camera.json",
    "intrinsics.txt",
    "intrinsic.txt",
    "camera.txt",
    "cam_k.txt",
    "k.txt",
];
const USUAL_COLOUR_FILES: &[&str] = &["intrinsic_color.txt", "intrinsics_color.txt"];
const CALIBRATION_FOLDERS: &[&str] = &["intrinsic", "intrinsics", "calib", "calibration", "camera_info"];
/// A file with one of these in its name is meant as a calibration, so what is wrong with it is reported.
const CALIBRATION_WORDS: &[&str] = &["calib", "intrinsic", "camera", "cam_"];
/// A file with one of these is not a calibration. `report.json` is Depthloom's own.
const OTHER_WORDS: &[&str] = &["extrinsic", "pose", "traj", "stamp", "report", "imu"];
/// Some tools write a file for each frame, and only the first few are looked into.
const MAX_FILES_TRIED: usize = 32;

/// A camera, and the file that it is from.
#[derive(Clone)]
pub struct Found {
    pub path: PathBuf,
    pub camera: StatedCamera,
    /// This is false if the file's name or place leaves a doubt that it is meant for these images.
    pub is_sure: bool,
}

/// Returns the cameras with the likeliest first. `root` is the folder that the user gave, which is `folder` or
/// one above it. An error is that of a file which is meant as the calibration.
pub fn cameras(root: &Path, folder: &Folder, sequence: &Sequence) -> Result<Vec<Found>> {
    let inside = folders_inside(folder, sequence);
    let above = folders_above(root, folder, sequence.layout);
    let own = || std::iter::once(folder).chain(&inside);
    let usual = own().find_map(|place| place.find(USUAL_FILES));
    if usual.is_none() {
        let found = likely_cameras(own(), folder.path())?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    let Some(path) = usual.or_else(|| above.iter().find_map(|place| place.find(USUAL_FILES))) else {
        let given = above.iter().filter(|place| place.path().starts_with(in_full(root)));
        return likely_cameras(given, folder.path());
    };
    let mut found = cameras_in(path, None, usual.is_some())?;
    if let Some(path) = own().chain(&above).find_map(|place| place.find(USUAL_COLOUR_FILES)) {
        found.extend(cameras_in(path, Some(Stream::Colour), true)?);
    }
    Ok(found)
}

fn cameras_in(path: &Path, stream: Option<Stream>, is_sure: bool) -> Result<Vec<Found>> {
    let found = |camera: StatedCamera| Found {
        path: path.to_owned(),
        camera: StatedCamera { stream: camera.stream.or(stream), ..camera },
        is_sure,
    };
    Ok(calibration_files::read(path)?.into_iter().map(found).collect())
}

/// Looks into every file that could be a calibration, whatever it is called.
fn likely_cameras<'a>(places: impl Iterator<Item = &'a Folder>, recording: &Path) -> Result<Vec<Found>> {
    let mut entries: Vec<&Entry> =
        places.flat_map(Folder::entries).filter(|entry| is_likely(entry)).collect();
    entries.sort_by_key(|entry| !is_meant(entry));
    let mut found = Vec::new();
    let mut first_error = None;
    for entry in entries.into_iter().take(MAX_FILES_TRIED) {
        let below = entry.path.strip_prefix(recording).ok();
        let name = below.map_or(entry.name.clone(), |path| path.to_string_lossy().to_lowercase());
        match cameras_in(&entry.path, stream_named(&name), is_meant(entry) && below.is_some()) {
            Ok(cameras) => found.extend(cameras),
            Err(error) if is_meant(entry) && first_error.is_none() => first_error = Some(error),
            Err(_) => {}
        }
    }
    match first_error {
        // Colour's camera is no stand-in for a depth camera whose file is broken.
        Some(error) if found.iter().all(|found| found.camera.stream == Some(Stream::Colour)) => Err(error),
        _ => Ok(found),
    }
}

fn is_meant(entry: &Entry) -> bool {
    CALIBRATION_WORDS.iter().any(|word| entry.name.contains(word)) || has_word(&entry.name, &["k"])
}

fn is_likely(entry: &Entry) -> bool {
    let is_other =
        OTHER_WORDS.iter().any(|word| entry.name.contains(word)) && !entry.name.contains("intrinsic");
    let is_candidate = match entry.name.rsplit_once('.') {
        Some((_, "yaml" | "yml" | "json")) => true,
        Some((stem, "txt" | "csv" | "tsv" | "ini" | "cfg")) => {
            is_meant(entry) || has_word(stem, &["info", "cam"])
        }
        _ => false,
    };
    is_candidate && !is_other
}

/// ScanNet and RTAB-Map keep their calibration in a subfolder, and others keep it beside the images.
fn folders_inside(folder: &Folder, sequence: &Sequence) -> Vec<Folder> {
    let mut paths: Vec<&Path> = CALIBRATION_FOLDERS.iter().filter_map(|name| folder.find(&[name])).collect();
    for first in [sequence.files.depth.first(), sequence.files.colour.first()].into_iter().flatten() {
        for path in first.path.ancestors().skip(1).take(2) {
            if path.starts_with(folder.path()) && path != folder.path() && !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    paths.into_iter().filter_map(|path| Folder::read(path).ok()).collect()
}

fn in_full(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Replica and 7-Scenes keep their calibration one or two levels up. For other layouts, the search stays within
/// the folder that the user gave.
fn folders_above(root: &Path, folder: &Folder, layout: Layout) -> Vec<Folder> {
    let root = in_full(root);
    let absolute = in_full(folder.path());
    let above = absolute.ancestors().skip(1).take(2);
    let searched = above.filter(|path| layout == Layout::Flat || path.starts_with(&root));
    searched.filter_map(|path| Folder::read(path).ok()).collect()
}
