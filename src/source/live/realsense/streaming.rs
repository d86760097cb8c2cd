//! Turning the SDK's sets of frames into ours.

use std::sync::Arc;
use std::time::{Duration, Instant};

use nalgebra::Vector3;
use realsense_rust::frame::{
    AccelFrame, ColorFrame, CompositeFrame, DepthFrame, FrameEx, GyroFrame, ImageFrame,
};
use realsense_rust::kind::{Rs2CameraInfo, Rs2Option, Rs2StreamKind};

use super::device::{info, sensor_of};
use super::running::Running;
use super::{calibration, controls};
use crate::Result;
use crate::config::{CameraSettings, Config};
use crate::geometry::{Calibration, Colour, Frame, Imu, Reading, SensorKind, down_from};
use crate::source::live::driver::{Attached, Link};
use crate::source::pixels::Raw;
use crate::source::sensors;

/// Each new reading has this share in the accelerometer's running mean, which evens out a hand's tremor.
const ACCELERATION_SHARE: f64 = 0.1;
/// A set of frames repeats the last colour image while that stream is stalled. One older than this is not used.
const MAX_COLOUR_AGE_S: f64 = 0.125;
/// Each frame has the IMU's readings of this long, so that none is lost with a frame that is dropped.
const KEPT_READINGS_S: f64 = 1.0;
/// A D455's colour calibration follows its temperature, which the SDK reads this often.
const RECALIBRATION_INTERVAL: Duration = Duration::from_secs(2);
/// For this long after the depth unit has changed, a frame may be in either unit.
const UNIT_SETTLING: Duration = Duration::from_millis(300);

pub struct Streaming {
    running: Running,
    _claim: Arc<Attached>,
    calibrated_at: Instant,
    unit_changed_at: Option<Instant>,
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
    pub fn new(running: Running, claim: Arc<Attached>, rate_hz: usize, notes: Vec<String>) -> Result<Self> {
        if let Some(mut sensor) = sensor_of(running.device(), Rs2StreamKind::Color) {
            // This keeps the colour rate up in dim light. Cameras without the option do that anyway.
            let _ = sensor.set_option(Rs2Option::AutoExposurePriority, 0.0);
        }
        Ok(Self {
            calibration: Arc::new(calibration::read(&running.pipeline)?),
            sensor: sensors::of_realsense(&info(running.device(), Rs2CameraInfo::Name)),
            running,
            _claim: claim,
            calibrated_at: Instant::now(),
            unit_changed_at: None,
            rate_hz,
            notes,
            last_depth_number: None,
            mean_acceleration: None,
            imu: Imu::default(),
            applied: Config::default().settings.camera,
        })
    }

    /// A reading that fails leaves the calibration as it was.
    fn follow_colour_camera(&mut self) {
        if self.calibrated_at.elapsed() < RECALIBRATION_INTERVAL {
            return;
        }
        self.calibrated_at = Instant::now();
        if let Ok(colour) = calibration::colour(&self.running.pipeline) {
            Arc::make_mut(&mut self.calibration).colour = colour;
        }
    }

    /// A preset can rewrite the unit.
    fn follow_depth_unit(&mut self) {
        if let Some(unit_m) = calibration::depth_unit_m(&self.running.pipeline)
            && unit_m != self.calibration.depth_unit_m
        {
            Arc::make_mut(&mut self.calibration).depth_unit_m = unit_m;
            self.unit_changed_at = Some(Instant::now());
        }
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
        if self.unit_changed_at.is_some_and(|changed| changed.elapsed() < UNIT_SETTLING) {
            return None;
        }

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
        self.follow_colour_camera();
        let deadline = Instant::now() + timeout;
        while let Some(set) = self.running.set_before(deadline)? {
            if let Some(frame) = self.frame(&set) {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }

    fn has_gone(&self) -> bool {
        self.running.has_gone()
    }

    fn apply(&mut self, wanted: &CameraSettings) -> Vec<String> {
        let problems = controls::apply(self.running.device(), wanted, &self.applied);
        if wanted.preset != self.applied.preset {
            self.follow_depth_unit();
        }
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
