//! Turning the SDK's sets of frames into ours.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nalgebra::Vector3;
use realsense_rust::context::Context;
use realsense_rust::frame::{
    AccelFrame, ColorFrame, CompositeFrame, DepthFrame, FrameEx, GyroFrame, ImageFrame,
};
use realsense_rust::kind::{Rs2CameraInfo, Rs2Option, Rs2StreamKind};
use realsense_rust::pipeline::{ActivePipeline, FrameWaitError};

use super::device::{failed, info, sensor_of};
use super::{calibration, controls};
use crate::Result;
use crate::config::{CameraSettings, Config};
use crate::geometry::{Calibration, Colour, Frame, Imu, Reading, SensorKind, down_from};
use crate::source::live::driver::Link;
use crate::source::pixels::Raw;
use crate::source::sensors;

/// Each new reading has this share in the accelerometer's running mean, which evens out a hand's tremor.
const ACCELERATION_SHARE: f64 = 0.1;
/// A set of frames repeats the last colour image while that stream is stalled. One older than this is not used.
const MAX_COLOUR_AGE_S: f64 = 0.125;
/// Each frame has the IMU's readings of this long, so that none is lost with a frame that is dropped.
const KEPT_READINGS_S: f64 = 1.0;

pub struct Streaming {
    /// Dropping the pipeline stops the streams.
    pipeline: ActivePipeline,
    _context: Arc<Mutex<Context>>,
    calibration: Arc<Calibration>,
    rate_hz: usize,
    notes: Vec<String>,
    last_depth_number: Option<u64>,
    mean_acceleration: Option<Vector3<f64>>,
    imu: Imu,
    sensor: SensorKind,
    applied: CameraSettings,
}

impl Streaming {
    pub fn new(
        pipeline: ActivePipeline,
        context: Arc<Mutex<Context>>,
        rate_hz: usize,
        notes: Vec<String>,
    ) -> Result<Self> {
        if let Some(mut sensor) = sensor_of(pipeline.profile().device(), Rs2StreamKind::Color) {
            // This keeps the colour rate up in dim light. Cameras without the option do that anyway.
            let _ = sensor.set_option(Rs2Option::AutoExposurePriority, 0.0);
        }
        Ok(Self {
            calibration: Arc::new(calibration::read(&pipeline)?),
            sensor: sensors::of_realsense(&info(pipeline.profile().device(), Rs2CameraInfo::Name)),
            pipeline,
            _context: context,
            rate_hz,
            notes,
            last_depth_number: None,
            mean_acceleration: None,
            imu: Imu::default(),
            applied: Config::default().settings.camera,
        })
    }

    /// Returns `None` if the set has no new depth image, for the SDK sends a set whenever any stream has news.
    fn frame(&mut self, set: &CompositeFrame) -> Option<Frame> {
        for reading in set.frames_of_type::<AccelFrame>() {
            let reading = Vector3::from(*reading.acceleration()).cast();
            self.mean_acceleration =
                Some(self.mean_acceleration.map_or(reading, |mean| mean.lerp(&reading, ACCELERATION_SHARE)));
        }
        let depth_frame = set.frames_of_type::<DepthFrame>().pop()?;
        // The SDK has turned the readings into the depth camera's axes.
        for gyro in set.frames_of_type::<GyroFrame>() {
            keep(&mut self.imu.rates, stamp_beside(&gyro, &depth_frame), gyro.rotational_velocity());
        }
        for accelerometer in set.frames_of_type::<AccelFrame>() {
            let stamp_s = stamp_beside(&accelerometer, &depth_frame);
            keep(&mut self.imu.accelerations, stamp_s, accelerometer.acceleration());
        }
        if self.last_depth_number == Some(depth_frame.frame_number()) {
            return None;
        }
        self.last_depth_number = Some(depth_frame.frame_number());

        // An image that was cut short on the cable costs one frame.
        let depth = raw(&depth_frame, "z16").depth().ok()?;
        if depth.size() != self.calibration.depth.size() {
            return None;
        }
        Some(Frame {
            colour: self.colour(set, &depth_frame).map(Arc::new),
            down: self.mean_acceleration.as_ref().and_then(down_from),
            imu: (!self.imu.is_empty()).then(|| Arc::new(self.imu.clone())),
            sensor: self.sensor,
            ..Frame::of_depth(stamp_s(&depth_frame), self.calibration.clone(), depth)
        })
    }

    /// The set's colour image, if it is whole and was taken at about the time of `depth`.
    fn colour(&self, set: &CompositeFrame, depth: &DepthFrame) -> Option<Colour> {
        let colour = set.frames_of_type::<ColorFrame>().pop()?;
        let colour_s = stamp_beside(&colour, depth);
        let image = raw(&colour, "rgb8").colour().ok()?;
        let is_whole = image.size == self.calibration.colour?.intrinsics.size();
        let is_fresh = (colour_s - stamp_s(depth)).abs() < MAX_COLOUR_AGE_S;
        (is_whole && is_fresh).then_some(Colour { stamp_s: colour_s, image })
    }
}

impl Link for Streaming {
    fn calibration(&self) -> Calibration {
        *self.calibration
    }

    fn rate_hz(&self) -> f64 {
        self.rate_hz as f64
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>> {
        let deadline = Instant::now() + timeout;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let set = match self.pipeline.wait(Some(left)) {
                Ok(set) => set,
                Err(FrameWaitError::DidTimeoutBeforeFrameArrival) => break,
                Err(error) => return Err(failed(error)),
            };
            if let Some(frame) = self.frame(&set) {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }

    fn apply(&mut self, wanted: &CameraSettings) -> Vec<String> {
        let problems = controls::apply(self.pipeline.profile().device(), wanted, &self.applied);
        self.applied = wanted.clone();
        problems
    }
}

/// The SDK stamps frames in milliseconds.
fn stamp_s(frame: &impl FrameEx) -> f64 {
    frame.timestamp() / 1e3
}

/// Without the kernel's metadata support, streams can be on different clocks. Then depth's stamp stands in.
fn stamp_beside(frame: &impl FrameEx, depth: &DepthFrame) -> f64 {
    if frame.timestamp_domain() == depth.timestamp_domain() { stamp_s(frame) } else { stamp_s(depth) }
}

/// Adds a reading, or replaces it if a set repeats it, and forgets those that are old or from before a clock's reset.
fn keep(readings: &mut Vec<Reading>, stamp_s: f64, value: &[f32; 3]) {
    readings.retain(|kept| (stamp_s - KEPT_READINGS_S..stamp_s).contains(&kept.stamp_s));
    readings.push(Reading { stamp_s, value: Vector3::from(*value).cast() });
}

#[expect(unsafe_code, reason = "the bindings give a frame's pixels as a pointer and a length")]
fn raw<'a, Kind>(image: &'a ImageFrame<Kind>, encoding: &'a str) -> Raw<'a> {
    // SAFETY: the SDK keeps this many bytes at this address for as long as the frame is held.
    let data = unsafe {
        std::slice::from_raw_parts(std::ptr::from_ref(image.get_data()).cast(), image.get_data_size())
    };
    Raw { encoding, size: [image.width(), image.height()], step: image.stride(), big_endian: false, data }
}
