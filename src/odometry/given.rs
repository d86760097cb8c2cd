//! Poses from outside, such as a phone's or a robot's. They are trusted for steps, not for place.

use crate::geometry::estimate::{Estimate, variances};
use crate::geometry::{Frame, Pose, SensorKind, StampedPose};

/// A view is expected to be about this many sigmas from a right step: the root of its six degrees of freedom.
const USUAL_SIGMAS: f64 = 2.45;
/// Each frame moves the distrust by this power of its own surprise, so it follows over about ten frames.
const LEARNING_POWER: f64 = 0.2;
/// With variances this many times the usual, the steps are of no more use than steady motion.
const MAX_DISTRUST: f64 = 400.0;
const CONTRADICTED_DISTRUST: f64 = 25.0;

/// How fast the error of some odometry grows. Each field is one sigma, in metres and then in radians.
struct Drift {
    /// After a metre of travel.
    by_distance: [f64; 2],
    /// After a radian of turning.
    by_turn: [f64; 2],
    /// After a second.
    by_time: [f64; 2],
    /// In every step, however short.
    jitter: [f64; 2],
}

/// A phone's poses belong to its frames exactly, and drift by about 1% of a short walk.
const PHONE: Drift = Drift {
    by_distance: [0.01, 0.002],
    by_turn: [0.005, 0.003],
    by_time: [0.003, 0.001],
    jitter: [0.0, 0.0],
};
/// Of other poses nothing is known, and their clock and their mounting are seldom exactly the camera's.
const OTHER: Drift =
    Drift { by_distance: [0.04, 0.02], by_turn: [0.02, 0.03], by_time: [0.02, 0.02], jitter: [0.005, 0.005] };

/// The last frame that was tracked and had a given pose.
#[derive(Clone, Copy)]
struct Anchor {
    given: Pose,
    placed: StampedPose,
}

pub struct GivenPoses {
    anchor: Option<Anchor>,
    /// Multiplies the steps' variances. It rises while the depth disagrees with them.
    distrust: f64,
    compared: usize,
    contradicted: usize,
}

impl Default for GivenPoses {
    fn default() -> Self {
        Self { anchor: None, distrust: 1.0, compared: 0, contradicted: 0 }
    }
}

impl GivenPoses {
    /// Where the anchor was placed, and the given step from there to `frame`.
    pub fn step_to(&self, frame: &Frame) -> Option<(StampedPose, Estimate)> {
        let anchor = self.anchor?;
        let pose = anchor.given.inv_mul(&frame.given_pose?);
        let drift = if frame.sensor == SensorKind::PhoneLidar { PHONE } else { OTHER };
        let [shift, turn] = [0, 1].map(|part| {
            drift.by_distance[part].powi(2) * pose.translation.vector.norm()
                + drift.by_turn[part].powi(2) * pose.rotation.angle()
                + drift.by_time[part].powi(2) * (frame.stamp_s - anchor.placed.stamp_s).abs()
                + drift.jitter[part].powi(2)
        });
        Some((anchor.placed, Estimate { pose, covariance: variances(shift, turn) * self.distrust }))
    }

    /// The next steps are counted from `frame`, if it has a given pose.
    pub fn anchor_at(&mut self, frame: &Frame, world_from_camera: Pose) {
        if let Some(given) = frame.given_pose {
            let placed = StampedPose { stamp_s: frame.stamp_s, world_from_camera };
            self.anchor = Some(Anchor { given, placed });
        }
    }

    pub fn drop_anchor(&mut self) {
        self.anchor = None;
    }

    pub fn shift(&mut self, new_from_old: &Pose) {
        if let Some(Anchor { placed, .. }) = &mut self.anchor {
            placed.world_from_camera = new_from_old * placed.world_from_camera;
        }
    }

    /// Learns from a view that convinced, and was so many `sigmas` from where the given step led.
    pub fn compare(&mut self, sigmas: f64) {
        let surprise = (sigmas / USUAL_SIGMAS).clamp(0.5, 10.0);
        self.distrust = (self.distrust * surprise.powf(2.0 * LEARNING_POWER)).clamp(1.0, MAX_DISTRUST);
        self.compared += 1;
        if self.distrust > CONTRADICTED_DISTRUST {
            self.contradicted += 1;
        }
    }

    pub fn warning(&self) -> Option<String> {
        if 5 * self.contradicted <= self.compared {
            return None;
        }
        Some(format!(
            "the depth contradicted the given poses in {} of {} frames, and was followed there. Check that they are \
             the depth camera's own, on its clock, or ignore them with --use-poses none",
            self.contradicted, self.compared
        ))
    }
}
