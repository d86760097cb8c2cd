//! What a source holds and what was assumed about it: the contents of `info --json`.

use std::time::Duration;

use serde::Serialize;

use super::live::Camera;
use super::{Captured, Frames};
use crate::geometry::{Calibration, Distortion, Intrinsics};
use crate::{Frame, Result};

/// Hand-held scans have a median depth between these. One outside them suggests a wrong unit.
const PLAUSIBLE_MEDIAN_M: std::ops::RangeInclusive<f32> = 0.3..=4.0;

#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub format: String,
    pub depth: StreamDescription,
    pub colour: Option<StreamDescription>,
    pub duration_s: Option<f64>,
    pub depth_unit_m: f64,
    pub depth_range_m: Option<DepthRange>,
    /// `[tx, ty, tz, qx, qy, qz, qw]`.
    pub colour_from_depth: Option<[f64; 7]>,
    pub has_gravity: bool,
    pub assumed: Assumed,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StreamDescription {
    pub name: String,
    pub frames: Option<usize>,
    pub rate_hz: Option<f64>,
    pub width: usize,
    pub height: usize,
    /// `[fx, fy, cx, cy]`.
    pub intrinsics: [f64; 4],
    pub distortion_model: Option<&'static str>,
    pub distortion: Vec<f64>,
}

/// For each thing that the source does not state, what was taken and why.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Assumed {
    pub intrinsics: Option<String>,
    pub depth_unit: Option<String>,
    pub colour_camera: Option<String>,
    pub times: Option<String>,
}

/// Over a sample of the frames.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct DepthRange {
    pub min: f32,
    pub median: f32,
    pub max: f32,
}

impl DepthRange {
    fn of(frames: &[Frame]) -> Option<Self> {
        // A prime step, so that the sample does not fall on a few columns.
        let sample = frames.iter().flat_map(|frame| {
            (0..frame.calibration.depth.pixels()).step_by(13).filter_map(|index| frame.depth_m(index))
        });
        let mut depths: Vec<f32> = sample.collect();
        depths.sort_unstable_by(f32::total_cmp);
        Some(Self { min: *depths.first()?, median: depths[depths.len() / 2], max: *depths.last()? })
    }
}

/// A stream's name, number of images and rate.
pub type Timing = (String, Option<usize>, Option<f64>);

impl StreamDescription {
    fn new((name, frames, rate_hz): Timing, camera: &Intrinsics, distortion: &Distortion) -> Self {
        let (Intrinsics { width, height, fx, fy, cx, cy }, lens) =
            (*camera, (*distortion != Distortion::None).then(|| distortion.in_ros()));
        let (distortion_model, distortion) =
            (lens.map(|lens| lens.0), lens.map(|lens| lens.1.to_vec()).unwrap_or_default());
        Self {
            name,
            frames,
            rate_hz,
            width,
            height,
            intrinsics: [fx, fy, cx, cy],
            distortion_model,
            distortion,
        }
    }
}

impl Description {
    /// With nothing assumed, and no notes.
    pub fn new(
        format: String,
        calibration: &Calibration,
        [depth, colour]: [Timing; 2],
        sample: &[Frame],
    ) -> Self {
        let numbers = |camera: crate::geometry::ColourCamera| {
            let (shift, turn) = (camera.colour_from_depth.translation, camera.colour_from_depth.rotation);
            [shift.x, shift.y, shift.z, turn.i, turn.j, turn.k, turn.w]
        };
        Self {
            format,
            duration_s: depth.1.zip(depth.2).map(|(count, rate_hz)| (count - 1) as f64 / rate_hz),
            depth: StreamDescription::new(depth, &calibration.depth, &calibration.depth_distortion),
            colour: calibration
                .colour
                .map(|camera| StreamDescription::new(colour, &camera.intrinsics, &camera.distortion)),
            depth_unit_m: calibration.depth_unit_m,
            depth_range_m: DepthRange::of(sample),
            colour_from_depth: calibration.colour.map(numbers),
            has_gravity: sample.iter().any(|frame| frame.down.is_some()),
            assumed: Assumed::default(),
            notes: Vec::new(),
        }
    }

    /// Looks at the camera's first frame, if that comes soon.
    pub fn of_camera(camera: &Camera, frames: &Frames) -> Result<Self> {
        let sample = match frames.receiver.recv_timeout(Duration::from_secs(5)) {
            Ok(Captured::Frame(frame)) => vec![frame],
            Ok(Captured::Failed(error)) => return Err(error),
            _ => Vec::new(),
        };
        let streams = ["Depth", "Color"].map(|name| (name.into(), None, Some(camera.rate_hz)));
        let format = format!("{}, serial number {}", camera.attached.name, camera.attached.serial);
        Ok(Self { notes: camera.notes.clone(), ..Self::new(format, &camera.calibration, streams, &sample) })
    }

    /// A warning, if the depth unit was assumed and makes the scene an unlikely size.
    pub fn doubt_about_unit(&self) -> Option<String> {
        let (why, median_m) = (self.assumed.depth_unit.as_ref()?, self.depth_range_m?.median);
        (!PLAUSIBLE_MEDIAN_M.contains(&median_m)).then(|| {
            format!(
                "the depth unit was assumed ({why}), which puts the scene {median_m:.2} m away. If that is wrong, give \
                 --depth-scale UNITS_PER_METRE, such as 1000 (mm), 4000 (L515), 5000 (TUM) or 10000 (D405)"
            )
        })
    }
}
