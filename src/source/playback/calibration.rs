//! Settling a recording's calibration from what its format states, what the user gave, and its images' sizes.

use std::path::Path;

use super::fitting::{self, Remarks, Target};
use crate::config::SourceSettings;
use crate::geometry::{Calibration, ColourCamera, Distortion, Intrinsics};
use crate::source::contents::{Known, Stream, Streams};
use crate::source::description::Assumed;
use crate::threads::guarded;
use crate::{Error, Result};

/// What a format's reader says about the cameras. The fields are those of `Contents`.
pub struct Stated {
    pub depth_camera: Result<Known<Intrinsics>>,
    pub depth_distortion: Distortion,
    pub depth_unit_m: Known<f64>,
    pub colour_camera: Option<ColourCamera>,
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
    /// This is true if the colour camera is the source's own, and not a guess.
    pub is_colour_stated: bool,
}

pub fn settle(
    name: &Path,
    stated: Stated,
    images: &Images,
    settings: &SourceSettings,
    remarks: &mut Remarks,
) -> Result<Settled> {
    let streams = images.streams;
    let size = usual_size(images.depth_count, |index| Ok(streams.depth(index)?.size()))?
        .ok_or_else(|| Error::input(name, "there are no depth images in it"))?;
    let colour_size = || usual_size(images.colour_count, |index| Ok(streams.colour(index)?.size));
    let mut assumed = Assumed { times: streams.assumed_times(), ..Assumed::default() };

    let depth = if let [fx, fy, cx, cy] = settings.intrinsics[..] {
        fitting::given(Intrinsics::new(size, [fx, fy, cx, cy]), remarks)
    } else {
        let camera = stated.depth_camera?;
        assumed.intrinsics = camera.assumed;
        let other_size = &|| colour_size().unwrap_or_default();
        let target =
            Target { stream: "depth", size, other_size, is_cropped: streams.is_cropped(Stream::Depth) };
        fitting::fitted(camera.value, target, remarks)
    };
    let depth = depth
        .map_err(|misfit| Error::input(name, format!("{}; {}", misfit.cause, misfit.remedy("depth"))))?;
    let unit_m = if settings.depth_scale == 0.0 {
        stated.depth_unit_m
    } else {
        Known::stated(1.0 / settings.depth_scale)
    };
    assumed.depth_unit = unit_m.assumed;
    let depth_distortion = fitting::unfolded(stated.depth_distortion, &depth, "depth", remarks);
    let mut calibration = Calibration { depth, depth_distortion, depth_unit_m: unit_m.value, colour: None };

    let mut is_colour_stated = false;
    match if settings.colour { colour_size() } else { Ok(None) } {
        Ok(Some(colour_size)) => {
            let is_cropped = streams.is_cropped(Stream::Colour);
            let target =
                Target { stream: "colour", size: colour_size, other_size: &|| Some(size), is_cropped };
            calibration.colour =
                stated.colour_camera.and_then(|camera| fitted_colour(camera, target, remarks));
            is_colour_stated = calibration.colour.is_some();
            if !is_colour_stated {
                let registered = ColourCamera::coincident(fitting::registered(&depth, colour_size, remarks));
                calibration.colour = Some(ColourCamera { distortion: depth_distortion, ..registered });
                assumed.colour_camera = Some("registered to depth".into());
            }
        }
        Ok(None) => {}
        Err(error) => remarks.warnings.push(format!("scanning without colour: {error}")),
    }
    Ok(Settled { calibration, assumed, is_colour_stated })
}

/// A colour camera that cannot belong to its images is set aside, since the depth is still of use.
fn fitted_colour(camera: ColourCamera, target: Target, remarks: &mut Remarks) -> Option<ColourCamera> {
    match fitting::fitted(camera.intrinsics, target, remarks) {
        Ok(intrinsics) => {
            let distortion = fitting::unfolded(camera.distortion, &intrinsics, "colour", remarks);
            Some(ColourCamera { intrinsics, distortion, ..camera })
        }
        Err(misfit) => {
            remarks.warnings.push(format!(
                "for colour, {}, so it is taken to be registered to depth. If it is not, {}",
                misfit.cause,
                misfit.remedy("colour")
            ));
            None
        }
    }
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
