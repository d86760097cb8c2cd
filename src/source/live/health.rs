//! Streaming from a camera for a moment, to see how well it works.

use std::time::{Duration, Instant};

use super::driver::{Attached, Driver, Request};
use crate::config::SourceSettings;
use crate::geometry::{Frame, Reading};
use crate::{Error, Result, interrupt};

const FIRST_FRAME_TIMEOUT: Duration = Duration::from_secs(3);
const MEASURING_TIME: Duration = Duration::from_secs(2);
const WAIT: Duration = Duration::from_millis(100);
/// A camera works if it gives this share of its rate, and depth in this share of its image.
const MIN_RATE_SHARE: f64 = 0.8;
const MIN_DEPTH_SHARE: f64 = 0.2;

pub struct Health {
    pub depth_size: [usize; 2],
    pub colour_size: Option<[usize; 2]>,
    pub nominal_hz: f64,
    /// This is 0 if only one frame came.
    pub measured_hz: f64,
    /// These are shares of the pixels that have depth, and of the frames that have colour.
    pub depth_share: f64,
    pub colour_share: f64,
    pub has_gyro: bool,
    /// This is the strength of the accelerometer's last reading, which at rest is gravity's.
    pub acceleration_m_s2: Option<f64>,
    pub notes: Vec<String>,
}

fn depth_share(frame: &Frame) -> f64 {
    let pixels = frame.calibration.depth.pixels();
    (0..pixels).filter(|&index| frame.depth_m(index).is_some()).count() as f64 / pixels as f64
}

impl Health {
    pub fn measure(driver: &dyn Driver, camera: &Attached, settings: &SourceSettings) -> Result<Self> {
        let mut link = driver.connect(camera, &Request { settings, is_called_off: &interrupt::has_come })?;
        let mut deadline = Instant::now() + FIRST_FRAME_TIMEOUT;
        let mut stamps_s = Vec::new();
        let mut coloured = 0;
        let mut last = None;
        while Instant::now() < deadline {
            let Some(frame) = link.next(WAIT)? else { continue };
            if stamps_s.is_empty() {
                deadline = Instant::now() + MEASURING_TIME;
            }
            stamps_s.push(frame.stamp_s);
            coloured += usize::from(frame.colour.is_some());
            last = Some(frame);
        }
        let last = last.ok_or_else(|| {
            Error::Camera("it starts, but sends no frames. Try another cable or port".into())
        })?;
        let span_s = last.stamp_s - stamps_s[0];
        let imu = last.imu.as_deref().cloned().unwrap_or_default();
        Ok(Self {
            depth_size: last.calibration.depth.size(),
            colour_size: last.calibration.colour.map(|colour| colour.intrinsics.size()),
            nominal_hz: link.rate_hz(),
            measured_hz: if span_s > 0.0 { (stamps_s.len() - 1) as f64 / span_s } else { 0.0 },
            // The last frame has had the longest for its exposure to settle.
            depth_share: depth_share(&last),
            colour_share: coloured as f64 / stamps_s.len() as f64,
            has_gyro: !imu.rates.is_empty(),
            acceleration_m_s2: imu.accelerations.last().map(|Reading { value, .. }| value.norm()),
            notes: link.notes(),
        })
    }

    /// What would spoil a scan, with its remedy.
    pub fn faults(&self) -> Vec<&'static str> {
        let mut faults = Vec::new();
        if self.measured_hz < MIN_RATE_SHARE * self.nominal_hz {
            faults.push("it loses frames. Use a short cable and no hub, or for a bridge, a faster network");
        }
        if self.depth_share < MIN_DEPTH_SHARE {
            faults.push("little of the image has depth. Point it at something matt, about a metre away, and check again");
        }
        faults
    }
}
