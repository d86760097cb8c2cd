//! A folder's intrinsics and depth unit: from its files, or else from what its data set publishes.

use super::calibration_search::Found;
use super::layout::{Layout, Remarks, Sequence};
use super::published;
use crate::geometry::{ColourCamera, Depth, Distortion, Intrinsics};
use crate::source::contents::{Known, Stream};
use crate::source::folders::calibration_files::DepthScale;
use crate::source::folders::folder::Folder;
use crate::source::folders::roles::has_word;
use crate::{Error, Result};

const TUM_UNITS_PER_METRE: f64 = 5000.0;
/// Cameras whose numbers are within this fraction of each other's are one, as when a phone focuses again.
const SAME_CAMERA_TOLERANCE: f64 = 0.02;
pub const REMEDY: &str = "If that is the depth camera's, give --intrinsics fx,fy,cx,cy and --depth-scale";

pub struct Cameras {
    pub depth: Result<Known<Intrinsics>>,
    pub depth_distortion: Distortion,
    pub depth_unit_m: Known<f64>,
    pub colour: Option<ColourCamera>,
}

/// `sample` is one of the depth images, if any can be read.
pub fn settle(
    folder: &Folder,
    sequence: &mut Sequence,
    found: Result<Vec<Found>>,
    sample: Option<&Depth>,
) -> Cameras {
    let is_float = matches!(sample, Some(Depth::Floats(_)));
    let mut cameras = Cameras {
        depth: Err(missing(folder)),
        depth_distortion: Distortion::None,
        depth_unit_m: usual_unit_m(sequence.layout, is_float),
        colour: None,
    };
    let found = match found {
        Ok(found) => found,
        Err(error) => return Cameras { depth: Err(error), ..cameras },
    };
    let first_for = |stream| found.iter().find(|found| found.camera.stream == stream);
    let own = first_for(Some(Stream::Depth)).or_else(|| first_for(None));
    let colour = first_for(Some(Stream::Colour));
    let is_aligned = own.zip(colour).is_some_and(|(own, colour)| is_aligned(own, colour, sequence, sample));
    let Some(chosen) = own.filter(|_| !is_aligned).or(colour) else {
        if let Some(published) = published::camera(folder, sequence) {
            cameras.depth = Ok(published);
        }
        return cameras;
    };

    let remarks = &mut sequence.remarks;
    remarks.warnings.extend(rival_warning(chosen, &found));
    let intrinsics = chosen.camera.intrinsics;
    let path = chosen.path.display();
    cameras.depth_distortion = distortion(chosen, remarks);
    cameras.depth = Ok(if chosen.camera.stream == Some(Stream::Colour) {
        Known::assumed(
            intrinsics,
            format!("taking depth to be aligned to colour, whose intrinsics are in {path}"),
        )
    } else if chosen.is_sure {
        Known::stated(intrinsics)
    } else {
        Known::assumed(intrinsics, format!("using the intrinsics in {path}"))
    });
    if let Some(colour) = colour.filter(|_| chosen.camera.stream != Some(Stream::Colour)) {
        let coincident = ColourCamera::coincident(colour.camera.intrinsics);
        cameras.colour = Some(ColourCamera { distortion: distortion(colour, remarks), ..coincident });
    }
    let scale = |found: &Found| Some(stated_unit_m(found, found.camera.depth_scale?, is_float));
    if let Some(unit_m) = scale(chosen).or_else(|| found.iter().find_map(scale)) {
        cameras.depth_unit_m = unit_m;
    }
    cameras
}

/// Depth that was aligned to colour is often saved with both cameras' intrinsics, and then colour's apply.
fn is_aligned(own: &Found, colour: &Found, sequence: &Sequence, sample: Option<&Depth>) -> bool {
    let size = sample.map(Depth::size);
    let has_colours_size =
        size == Some(colour.camera.intrinsics.size()) && size != Some(own.camera.intrinsics.size());
    let is_named_so = sequence.files.depth.first().is_some_and(|first| {
        let mut names = first.path.iter().rev().take(2).map(|name| name.to_string_lossy().to_lowercase());
        names.any(|name| name.contains("depth") && has_word(&name, &["aligned", "registered"]))
    });
    let is_own_aligned = own.path.file_name().is_some_and(|name| name.to_string_lossy().contains("aligned"));
    (has_colours_size && own.camera.intrinsics.width > 0) || (is_named_so && !is_own_aligned)
}

/// Warns if the files give another camera for the same stream, or another unit.
fn rival_warning(chosen: &Found, all: &[Found]) -> Option<String> {
    let numbers = |found: &Found| {
        let Intrinsics { width, fx, fy, cx, cy, .. } = found.camera.intrinsics;
        let per_pixel =
            if width > 0 && chosen.camera.intrinsics.width > 0 { 1.0 / width as f64 } else { 1.0 };
        [fx, fy, cx, cy].map(|pixels| pixels.abs() * per_pixel)
    };
    let differs = |other: &&Found| {
        let mut pairs = numbers(other).into_iter().zip(numbers(chosen));
        let scales = other.camera.depth_scale.zip(chosen.camera.depth_scale);
        pairs.any(|(a, b)| (a - b).abs() > SAME_CAMERA_TOLERANCE * b) || scales.is_some_and(|(a, b)| a != b)
    };
    let is_rival =
        |other: &&Found| other.camera.stream == chosen.camera.stream && other.is_sure == chosen.is_sure;
    let rival = all.iter().filter(is_rival).find(differs)?;
    let Intrinsics { fx, fy, cx, cy, .. } = chosen.camera.intrinsics;
    Some(format!(
        "the intrinsics {fx},{fy},{cx},{cy} from {} are used for every frame, but {} has a calibration that differs. \
         {REMEDY}",
        chosen.path.display(),
        if rival.path == chosen.path { "it also".into() } else { rival.path.display().to_string() }
    ))
}

fn distortion(found: &Found, remarks: &mut Remarks) -> Distortion {
    match &found.camera.distortion {
        Ok(distortion) => *distortion,
        Err(problem) => {
            remarks.warnings.push(format!(
                "{}: {problem}, so the images are taken as undistorted. If they are not, rectify them first",
                found.path.display()
            ));
            Distortion::None
        }
    }
}

fn stated_unit_m(found: &Found, scale: DepthScale, is_float: bool) -> Known<f64> {
    let path = found.path.display();
    match scale {
        // A script that converts depth to metres often saves the sensor's own scale beside it.
        DepthScale::Metres(unit_m) if is_float => {
            Known::assumed(unit_m, format!("the depth scale in {path}, though the images hold floats"))
        }
        DepthScale::Metres(unit_m) => Known::stated(unit_m),
        DepthScale::NearOne(1.0) if is_float => Known::assumed(
            1.0,
            format!("metres, since the images hold floats and the depth scale in {path} is 1"),
        ),
        DepthScale::NearOne(unit_mm) => Known::assumed(
            unit_mm * 1e-3,
            format!("{unit_mm} mm, reading the depth scale in {path} as BOP does"),
        ),
    }
}

fn usual_unit_m(layout: Layout, is_float: bool) -> Known<f64> {
    match layout {
        _ if is_float => Known::assumed(1.0, "metres, as is usual for floats"),
        Layout::Listed => {
            Known::assumed(1.0 / TUM_UNITS_PER_METRE, "5000 units a metre, as in the TUM format")
        }
        Layout::Flat | Layout::Subfolders => Known::assumed(0.001, "millimetres, as is usual"),
    }
}

fn missing(folder: &Folder) -> Error {
    let problem = "the camera's intrinsics are missing: no file here has them. Add calibration.txt with the line \
                   `fx fy cx cy`, Open3D's camera_intrinsic.json or a ROS or OpenCV camera.yaml, or give \
                   --intrinsics fx,fy,cx,cy";
    Error::input(folder.path(), problem)
}
