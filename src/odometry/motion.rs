//! Predicting the camera's next pose from its last motion.

use crate::geometry::{Pose, scaled_motion};

/// A velocity is not carried further than this many times the interval over which it was measured.
const MAX_EXTRAPOLATION: f64 = 2.0;
/// Where the view leaves motion open, the prediction is all there is. Fading it makes the camera coast to a stop.
const COASTING_DECAY: f64 = 0.8;

/// A constant-velocity model on the frames' own stamps.
#[derive(Clone, Copy, Debug)]
pub struct Motion {
    /// World from camera at the last tracked frame.
    pub pose: Pose,
    stamp_s: f64,
    /// The camera at the frame before from the camera at that frame.
    step: Pose,
    /// The time that the step took.
    interval_s: f64,
}

impl Motion {
    pub fn at_rest(pose: Pose, stamp_s: f64) -> Self {
        Self { pose, stamp_s, step: Pose::identity(), interval_s: 0.0 }
    }

    /// The camera now from the camera `duration_s` later, or earlier if that is negative.
    pub fn over(&self, duration_s: f64) -> Pose {
        if self.interval_s <= 0.0 {
            return Pose::identity();
        }
        scaled_motion(&self.step, (duration_s / self.interval_s).clamp(-MAX_EXTRAPOLATION, MAX_EXTRAPOLATION))
    }

    pub fn predict(&self, stamp_s: f64) -> Pose {
        self.pose * self.over(stamp_s - self.stamp_s)
    }

    /// The motion after a frame at `pose`, whose step may have been unmeasured in some direction.
    pub fn moved_to(&self, pose: Pose, stamp_s: f64, is_uncertain: bool) -> Self {
        let decay = if is_uncertain { COASTING_DECAY } else { 1.0 };
        let step = scaled_motion(&(self.pose.inverse() * pose), decay);
        Self { pose, stamp_s, step, interval_s: stamp_s - self.stamp_s }
    }
}
