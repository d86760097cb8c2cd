//! What a source holds and what was assumed about it: the contents of `info --json`.

use serde::Serialize;

use crate::Frame;
use crate::geometry::{Calibration, Distortion, Imu, Intrinsics, Pose, SensorKind};

/// The step between sampled pixels is a prime, so that the sample does not fall on a few columns.
const SAMPLE_STEP: usize = 13;

#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub format: String,
    pub depth: StreamDescription,
    pub colour: Option<StreamDescription>,
    pub duration_s: Option<f64>,
    pub depth_unit_m: f64,
    pub depth_range_m: Option<DepthRange>,
    /// The order is `[tx, ty, tz, qx, qy, qz, qw]`.
    pub colour_from_depth: Option<[f64; 7]>,
    pub has_gravity: bool,
    /// This says where the frames' given poses are from, if they have any.
    pub poses: Option<String>,
    pub has_gyro: bool,
    pub has_accelerometer: bool,
    pub has_confidence: bool,
    pub sensor: SensorKind,
    pub assumed: Assumed,
    /// This is all that the user should be told, the warnings included.
    pub notes: Vec<String>,
    /// These are the notes that say why the result may be wrong.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StreamDescription {
    pub name: String,
    pub frames: Option<usize>,
    pub rate_hz: Option<f64>,
    pub width: usize,
    pub height: usize,
    /// The order is `[fx, fy, cx, cy]`.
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

/// The spread of the depths in a sample of the frames.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct DepthRange {
    pub min: f32,
    pub median: f32,
    pub max: f32,
}

impl DepthRange {
    fn of(frames: &[Frame]) -> Option<Self> {
        let mut depths = Vec::new();
        for frame in frames {
            let sampled = (0..frame.calibration.depth.pixels()).step_by(SAMPLE_STEP);
            depths.extend(sampled.filter_map(|index| frame.depth_m(index)));
        }
        depths.sort_unstable_by(f32::total_cmp);
        Some(Self { min: *depths.first()?, median: depths[depths.len() / 2], max: *depths.last()? })
    }
}

/// A stream's name, with its number of images and its rate where those are known.
pub struct Timing {
    pub name: String,
    pub frames: Option<usize>,
    pub rate_hz: Option<f64>,
}

impl Timing {
    fn duration_s(&self) -> Option<f64> {
        let rate_hz = self.rate_hz?;
        Some((self.frames? - 1) as f64 / rate_hz)
    }
}

impl StreamDescription {
    fn new(timing: Timing, camera: &Intrinsics, distortion: &Distortion) -> Self {
        let mut description = Self {
            name: timing.name,
            frames: timing.frames,
            rate_hz: timing.rate_hz,
            width: camera.width,
            height: camera.height,
            intrinsics: [camera.fx, camera.fy, camera.cx, camera.cy],
            distortion_model: None,
            distortion: Vec::new(),
        };
        if *distortion != Distortion::None {
            let (model, coefficients) = distortion.in_ros();
            description.distortion_model = Some(model);
            description.distortion = coefficients.to_vec();
        }
        description
    }
}

fn translation_and_quaternion(pose: &Pose) -> [f64; 7] {
    let Pose { translation, rotation } = pose;
    [translation.x, translation.y, translation.z, rotation.i, rotation.j, rotation.k, rotation.w]
}

impl Description {
    /// Takes note of the kinds of reading that a frame has.
    pub fn add_imu(&mut self, imu: Option<&Imu>) {
        self.has_gyro |= imu.is_some_and(|imu| !imu.rates.is_empty());
        self.has_accelerometer |= imu.is_some_and(|imu| !imu.accelerations.is_empty());
    }

    /// Describes a source about which nothing was assumed, and which needs no notes.
    pub fn new(
        format: String,
        calibration: &Calibration,
        depth: Timing,
        colour: Timing,
        sample: &[Frame],
    ) -> Self {
        let colour_camera = calibration.colour;
        Self {
            format,
            duration_s: depth.duration_s(),
            depth: StreamDescription::new(depth, &calibration.depth, &calibration.depth_distortion),
            colour: colour_camera
                .map(|camera| StreamDescription::new(colour, &camera.intrinsics, &camera.distortion)),
            depth_unit_m: calibration.depth_unit_m,
            depth_range_m: DepthRange::of(sample),
            colour_from_depth: colour_camera
                .map(|camera| translation_and_quaternion(&camera.colour_from_depth)),
            has_gravity: sample.iter().any(|frame| frame.down.is_some()),
            poses: None,
            has_gyro: false,
            has_accelerometer: false,
            has_confidence: sample.iter().any(|frame| frame.confidence.is_some()),
            sensor: sample.first().map(|frame| frame.sensor).unwrap_or_default(),
            assumed: Assumed::default(),
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }
}
