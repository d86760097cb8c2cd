//! One rising time for all of a camera's connections.

use std::sync::Arc;
use std::time::Instant;

use crate::geometry::{Frame, Imu};

/// A camera's clock that leaps by more than this against the computer's has been reset.
const MAX_CLOCK_LEAP_S: f64 = 5.0;

/// Keeps stamps rising when the camera's own clock starts again, as it does on a new connection.
#[derive(Default)]
pub struct SteadyClock {
    /// This is added to the camera's stamps.
    offset_s: f64,
    last: Option<Arrival>,
}

struct Arrival {
    stamp_s: f64,
    at: Instant,
}

impl SteadyClock {
    pub fn restamped(&mut self, mut frame: Frame) -> Frame {
        if let Some(last) = &self.last {
            let stamp_s = frame.stamp_s + self.offset_s;
            let expected_s = last.stamp_s + last.at.elapsed().as_secs_f64().max(1e-3);
            if stamp_s <= last.stamp_s || stamp_s > expected_s + MAX_CLOCK_LEAP_S {
                self.offset_s = expected_s - frame.stamp_s;
            }
        }
        frame.stamp_s += self.offset_s;
        if let Some(colour) = &mut frame.colour {
            Arc::make_mut(colour).stamp_s += self.offset_s;
        }
        if let Some(imu) = &mut frame.imu {
            let Imu { rates, accelerations } = Arc::make_mut(imu);
            for reading in rates.iter_mut().chain(accelerations) {
                reading.stamp_s += self.offset_s;
            }
        }
        self.last = Some(Arrival { stamp_s: frame.stamp_s, at: Instant::now() });
        frame
    }
}
