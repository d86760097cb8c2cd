//! Settling a recording's calibration from what its format states, what the user gave, and its images' sizes.

use std::path::Path;

use crate::config::SourceSettings;
use crate::geometry::{Calibration, ColourCamera, Distortion, Intrinsics};
use crate::source::contents::{Known, Streams};
use crate::source::description::Assumed;
use crate::threads::guarded;
use crate::{Error, Result};

/// Images whose aspect ratio is within this fraction of the calibration's are taken to be resized, not cropped.
const ASPECT_TOLERANCE: f64 = 0.02;

/// What a format's reader says about the cameras. The fields are those of `Contents`.
pub struct Stated {
    pub depth_camera: Result<Known<Intrinsics>>,
    pub depth_distortion: Distortion,
    pub depth_unit_m: Known<f64>,
    pub colour_camera: Option<ColourCamera>,
    pub warnings: Vec<String>,
}

/// The images that the calibration has to fit.
pub struct Images<'a> {
    pub streams: &'a dyn Streams,
    pub depth_count: usize,
    pub colour_count: usize,
}

pub struct Settled {
    pub calibration: Calibration,
    pub assumed: Assumed,
    pub notes: Vec<String>,
}

pub fn settle(name: &Path, stated: Stated, images: &Images, settings: &SourceSettings) -> Result<Settled> {
    let size = usual_size(images.depth_count, |index| Ok(images.streams.depth(index)?.size()))?
        .ok_or_else(|| Error::input(name, "there are no depth images in it"))?;
    let camera = match settings.intrinsics[..] {
        [fx, fy, cx, cy] => Known::stated(Intrinsics::new(size, [fx, fy, cx, cy])),
        _ => stated.depth_camera?,
    };
    let depth = fitted(camera.value, size).map_err(|problem| {
        Error::input(name, format!("{problem}. Give --intrinsics fx,fy,cx,cy in pixels"))
    })?;
    let unit_m = if settings.depth_scale == 0.0 {
        stated.depth_unit_m
    } else {
        Known::stated(1.0 / settings.depth_scale)
    };
    let mut calibration = Calibration {
        depth,
        depth_distortion: stated.depth_distortion,
        depth_unit_m: unit_m.value,
        colour: None,
    };
    let mut assumed = Assumed {
        intrinsics: camera.assumed,
        depth_unit: unit_m.assumed,
        colour_camera: None,
        times: images.streams.assumed_times(),
    };
    let mut notes = stated.warnings;
    if let Some(why) = &assumed.intrinsics {
        notes.insert(0, why.clone());
    }

    let colour_size = match usual_size(images.colour_count, |index| Ok(images.streams.colour(index)?.size)) {
        Ok(size) => size,
        Err(error) => {
            notes.push(format!("scanning without colour: {error}"));
            None
        }
    };
    if let Some(size) = colour_size {
        if let Some(camera) = stated.colour_camera {
            let intrinsics = fitted(camera.intrinsics, size)
                .map_err(|problem| Error::input(name, format!("for colour, {problem}. Use --depth-only")))?;
            calibration.colour = Some(ColourCamera { intrinsics, ..camera });
        } else {
            let registered = ColourCamera::coincident(depth.resized(size));
            calibration.colour = Some(ColourCamera { distortion: stated.depth_distortion, ..registered });
            assumed.colour_camera = Some("registered to depth".into());
        }
    }
    Ok(Settled { calibration, assumed, notes })
}

/// Finds the size of a stream's images from a few of them, so that one bad image cannot decide it.
/// It fails with the first image's error if none of those tried can be read.
fn usual_size(count: usize, size_of: impl Fn(usize) -> Result<[usize; 2]>) -> Result<Option<[usize; 2]>> {
    let mut sizes = Vec::new();
    let mut first_error = None;
    let first_few = 0..count.min(4);
    let spread = (4..count).step_by(count / 16 + 1);
    for index in first_few.chain(spread) {
        match guarded("decoder", || size_of(index)) {
            Ok(size) if sizes.contains(&size) => return Ok(Some(size)),
            Ok(size) => sizes.push(size),
            Err(error) if first_error.is_none() => first_error = Some(error),
            Err(_) => {}
        }
    }
    match first_error {
        Some(error) if sizes.is_empty() => Err(error),
        _ => Ok(sizes.first().copied()),
    }
}

/// Adapts `camera` to images of `size`, and checks it.
fn fitted(mut camera: Intrinsics, size: [usize; 2]) -> Result<Intrinsics, String> {
    // A negative fy (ICL-NUIM) describes the same upright image with the y axis pointing up.
    camera.fy = camera.fy.abs();
    let aspect = |[width, height]: [usize; 2]| width as f64 / height as f64;
    let [width, height] = size;
    if camera.width == 0 || camera.height == 0 {
        camera.width = width;
        camera.height = height;
    } else if camera.size() != size {
        let is_same_shape = (aspect(camera.size()) / aspect(size) - 1.0).abs() < ASPECT_TOLERANCE;
        if !is_same_shape {
            return Err(format!(
                "the calibration is for {}x{} images, but they are {width}x{height}",
                camera.width, camera.height
            ));
        }
        // The images were resized, or decimated, after calibration.
        camera = camera.resized(size);
    }
    camera.check()?;
    Ok(camera)
}
