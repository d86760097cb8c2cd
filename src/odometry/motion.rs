//! Predicting the camera's next pose from its last motion.

use super::weighing::Posterior;
use crate::geometry::{Pose, scaled_motion};

/// A velocity is not carried further than this many times the interval over which it was measured.
const MAX_EXTRAPOLATION: f64 = 2.0;
/// Where the view leaves motion open, the prediction is all there is. Fading it makes the camera coast to a stop.
const COASTING_DECAY: f64 = 0.8;
/// A step differs from the one before it by about this much, and by what a hand's acceleration adds.
const USUAL_SURPRISE_M: f64 = 0.03;
pub const USUAL_ACCELERATION_M_S2: f64 = 3.0;
/// A step that is longer than the camera's recent speed makes it, by this and by what this acceleration adds, is more
/// often a slip than a motion. That speed is the highest of late, and fades over this long.
const JERK_M: f64 = 0.06;
const JERK_M_S2: f64 = 1.5;
const SPEED_FADING_S: f64 = 1.0;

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
    recent_speed_m_s: f64,
}

impl Motion {
    pub fn at_rest(pose: Pose, stamp_s: f64) -> Self {
        Self { pose, stamp_s, step: Pose::identity(), interval_s: 0.0, recent_speed_m_s: 0.0 }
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

    /// Whether coming to `pose` would take a sharper start than a hand often makes. A camera whose speed is not known
    /// yet can have any.
    pub fn is_jerked_to(&self, pose: &Pose, stamp_s: f64) -> bool {
        let interval_s = (stamp_s - self.stamp_s).abs();
        let usual_m = JERK_M + (self.recent_speed_m_s + JERK_M_S2 * interval_s) * interval_s;
        self.interval_s > 0.0 && (pose.translation.vector - self.pose.translation.vector).norm() > usual_m
    }

    /// The motion after a frame at `posterior`. A shift that is only weakly known changes the speed only in part, so
    /// that one slip is not carried on.
    pub fn moved_to(&self, posterior: &Posterior, stamp_s: f64) -> Self {
        let pose = posterior.estimate.pose;
        let mut interval_s = stamp_s - self.stamp_s;
        let expected = self.over(interval_s).translation.vector;
        let usual_m = USUAL_SURPRISE_M + USUAL_ACCELERATION_M_S2 * interval_s * interval_s;
        let gain = 1.0 / (1.0 + (posterior.estimate.position_sigma_m() / usual_m).powi(4));
        let mut step = self.pose.inverse() * pose;
        step.translation.vector = expected.lerp(&step.translation.vector, gain);
        if posterior.is_uncertain {
            step = scaled_motion(&step, COASTING_DECAY);
        }
        let faded_m_s = self.recent_speed_m_s * (-interval_s.abs() / SPEED_FADING_S).exp();
        // Where frames come unevenly, a short step is eked out with the end of the one before, to predict a long one.
        let borrowed_s = self.interval_s / MAX_EXTRAPOLATION - interval_s;
        if borrowed_s > 0.0 && interval_s > 0.0 {
            step = self.over(borrowed_s) * step;
            interval_s += borrowed_s;
        }
        let speed_m_s = if interval_s > 0.0 { step.translation.vector.norm() / interval_s } else { 0.0 };
        Self { pose, stamp_s, step, interval_s, recent_speed_m_s: speed_m_s.max(faded_m_s) }
    }
}
