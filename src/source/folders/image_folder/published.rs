//! The cameras of the public data sets that ship with no calibration file.

use super::layout::{Layout, Sequence};
use super::lists::DEPTH_LIST;
use super::numbered::Numbered;
use crate::files;
use crate::geometry::Intrinsics;
use crate::source::contents::Known;
use crate::source::folders::folder::Folder;

/// Each camera below is `[fx, fy, cx, cy]` for images of this size.
const SIZE: [usize; 2] = [640, 480];
/// The TUM RGB-D benchmark calibrated the colour camera of each of its Kinects, and registered depth to that.
const TUM_CAMERAS: [[f64; 4]; 3] =
    [[517.3, 516.5, 318.6, 255.3], [520.9, 521.0, 325.1, 249.7], [535.4, 539.2, 320.1, 247.6]];
const ICL_NUIM_CAMERA: [f64; 4] = [481.2, -480.0, 319.5, 239.5];
const PRIMESENSE_CAMERA: [f64; 4] = [525.0, 525.0, 319.5, 239.5];

/// Returns the published camera, if the folder is from a known data set.
pub fn camera(folder: &Folder, sequence: &Sequence) -> Option<Known<Intrinsics>> {
    let absolute = folder.path().canonicalize().ok()?;
    let folder_name = absolute.file_name()?.to_string_lossy().to_lowercase();
    let first_image = sequence.files.depth.first()?.path.file_name()?.to_string_lossy();
    if sequence.layout == Layout::Listed {
        // A TUM list's header names the sequence, which survives renaming the folder.
        if let Some(number) = tum_camera_in(&list_header(folder)).or_else(|| tum_camera_in(&folder_name)) {
            return Some(assumed(TUM_CAMERAS[number - 1], &format!("TUM's freiburg{number} camera")));
        }
        let has_icl_poses = folder.entries().iter().any(|entry| entry.name.ends_with(".gt.freiburg"));
        if has_icl_poses || folder_name.ends_with("frei_png") {
            return Some(assumed(ICL_NUIM_CAMERA, "ICL-NUIM"));
        }
    }
    if Numbered::of_file(&first_image).is_redwood() {
        return Some(assumed(PRIMESENSE_CAMERA, "Redwood's PrimeSense camera"));
    }
    None
}

/// Returns the comments at the top of the depth list.
fn list_header(folder: &Folder) -> String {
    let list = folder.find(&[DEPTH_LIST]).and_then(|list| files::read_text(list).ok()).unwrap_or_default();
    list.lines().take_while(|line| line.starts_with('#')).collect()
}

/// Finds which of TUM's cameras, counted from 1, a text names.
fn tum_camera_in(text: &str) -> Option<usize> {
    (1..=TUM_CAMERAS.len())
        .find(|number| text.contains(&format!("freiburg{number}")) || text.contains(&format!("fr{number}_")))
}

fn assumed(camera: [f64; 4], whose: &str) -> Known<Intrinsics> {
    let [fx, fy, cx, cy] = camera;
    let why =
        format!("no calibration file, so using the published intrinsics of {whose}: {fx},{fy},{cx},{cy}");
    Known::assumed(Intrinsics::new(SIZE, camera), why)
}
